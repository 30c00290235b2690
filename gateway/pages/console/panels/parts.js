// What panels are made of.

import { href } from "../address.js";
import { button } from "../controls.js";
import { h, show, svg } from "../dom.js";
import { whole } from "../format.js";
import { cssColour } from "../map/colours.js";
import { blockAt } from "../map/map.js";
import { poll } from "../poll.js";

/** @typedef {import("../dom.js").Content} Content */

/** Of one of a game's maps or lists. */
const ROWS = 100;

/** @param {Content} title @param {Content[]} beside */
export const heading = (title, ...beside) =>
  h("div", { class: "heading" }, h("h2", {}, title), ...beside);

/** @param {string} title @param {Content[]} content */
export const section = (title, ...content) =>
  h("section", { "aria-label": title }, h("h3", {}, title), ...content);

/** @param {Content[]} content */
export const actions = (...content) => h("div", { class: "actions" }, ...content);

/** @param {string} text @param {string} tone */
export const pill = (text, tone = "") => h("span", { class: `pill ${tone}` }, text);

/** @param {string} text @param {string} tone */
export const notice = (text, tone = "warn") => h("p", { class: `notice ${tone}` }, text);

/** @param {Content[]} content */
export const aside = (...content) => h("span", { class: "aside" }, ...content);

/** @param {string} text */
export const empty = (text) => h("p", { class: "empty" }, text);

/**
 * @param {Content} text
 * @param {string} panel
 * @param {import("../api.js").Query} [query]
 * @param {string} [look]
 */
export const link = (text, panel, query, look) =>
  h("a", { href: href(panel, query), class: look }, text);

/**
 * Text that takes the map to a place.
 * @param {import("../map/map.js").WorldMap} map
 * @param {string} text
 * @param {import("../answers.js").Point} at
 */
export const spot = (map, text, at) =>
  button(text, () => map.frame([blockAt(at)]), { class: "plain", title: "Show it on the map" });

/** @param {string} name */
export const playerLink = (name) => link(name, "player", { name });

/** @param {Content[]} rows @param {string} ifNone */
export const list = (rows, ifNone) =>
  rows.length
    ? h(
        "ul",
        { class: "list" },
        rows.map((row) => h("li", {}, row)),
      )
    : empty(ifNone);

/**
 * Leaves out those with no value.
 * @param {Record<string, Content>} values
 */
export const facts = (values) =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(values).map(([name, value]) =>
      value ? [h("dt", {}, name), h("dd", {}, value)] : [],
    ),
  );

/**
 * A block, item or kind of entity, with its colour.
 * @param {string} name
 * @param {string} text
 */
export const thing = (name, text = name) =>
  h(
    "span",
    { class: "thing" },
    svg(
      "svg",
      { viewBox: "0 0 10 10" },
      svg("rect", { width: 10, height: 10, fill: cssColour(name) }),
    ),
    text,
  );

/** @param {import("../answers.js").Inventory} counts */
export const items = (counts) =>
  Object.keys(counts).length > 0 &&
  h(
    "span",
    { class: "items" },
    Object.entries(counts).map(([item, count]) => thing(item, `${whole(count)} ${item}`)),
  );

/**
 * A game's own values, whatever their shape.
 * @param {unknown} value
 * @returns {Content}
 */
export function data(value) {
  if (typeof value !== "object" || value === null) return String(value ?? "none");
  if (Array.isArray(value) && value.every((it) => typeof it !== "object"))
    return value.join(", ") || "none";
  const entries = Object.entries(value);
  const shown = entries.slice(0, ROWS).map(([key, it]) => [key, data(it)]);
  if (entries.length > ROWS) shown.push(["…", `${whole(entries.length - ROWS)} more`]);
  return entries.length ? facts(Object.fromEntries(shown)) : "none";
}

/** @param {Record<string, unknown>} snapshots */
export const slices = (snapshots) =>
  section(
    "Slices",
    list(
      Object.entries(snapshots).map(([id, value]) =>
        h("div", {}, h("b", {}, id), h("div", {}, data(value))),
      ),
      "The game keeps no slices here.",
    ),
  );

/**
 * Says that an answer lacks these zones' parts.
 * @param {number[]} zones
 */
export const missing = (zones) =>
  zones.length > 0 && notice(`This is incomplete: no answer from zone ${zones.join(", ")}.`);

/**
 * A part of a panel that keeps itself up to date, and says why when it cannot.
 * @param {AbortSignal} signal
 * @param {number} pauseMs
 * @param {(stop: () => void) => Promise<Content>} load
 */
export function live(signal, pauseMs, load) {
  const element = h("div", { class: "stack" }, empty("Loading…"));
  let goesOn = true;
  const step = async () => {
    show(element, await load(() => (goesOn = false)));
    return goesOn;
  };
  poll(signal, pauseMs, step, ({ status, message }) => {
    // A lost connection has its own banner, and asking again will not cure a 4xx.
    if (status) show(element, notice(message, "bad"));
    return status === 0 || status >= 500;
  });
  return element;
}
