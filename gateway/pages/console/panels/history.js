// Who did what: a filter, the edits that it selects, and the way to their undo.

import { go } from "../address.js";
import { Problem, get, post } from "../api.js";
import { button, field, form, submit, valuesOf } from "../controls.js";
import { h } from "../dom.js";
import { place, readPlace, when } from "../format.js";
import { entryMarks, entryRow } from "./entries.js";
import { paged } from "./paged.js";
import { actions, aside, data, facts, heading, items, link, live, notice, thing } from "./parts.js";

/** Each key of a filter, with its label and an example. */
const KEYS = [
  ["player", "Player", "ada"],
  ["since", "Since", "2h"],
  ["at", "At", "x, y, z"],
  ["operator", "Operator", "admin"],
  ["until", "Until", "10m"],
  ["radius", "Radius", "metres"],
  ["cause", "Cause", "explosion"],
  ["block", "Block", "tnt"],
  ["item", "Item", "gold"],
];
/** This many of them are always in view. */
const COMMON = 3;

/**
 * The keys that are given, as the API takes them.
 * @param {Record<string, string>} values
 */
const filterOf = (values) =>
  Object.fromEntries(
    KEYS.filter(([key]) => values[key]).map(([key]) => [
      key,
      (key === "at" && readPlace(values.at)?.join()) || values[key],
    ]),
  );

/** @param {import("../answers.js").Point} at */
async function blockNow(at) {
  const [x, y, z] = at.map(Math.floor);
  const { block, inventory = {}, fields = {} } = await get("/blocks", { x, y, z });
  const now = {
    [place([x, y, z])]: thing(block),
    Holds: items(inventory),
    Fields: Object.keys(fields).length > 0 && data(fields),
  };
  return h("div", { class: "card" }, facts(now));
}

/** @type {import("../panels.js").Panel} */
export function history({ map, query, signal }) {
  const filter = filterOf(query);
  const [at, radius] = [readPlace(filter.at ?? ""), Number(filter.radius) || 0];
  /** @type {import("../map/screen.js").Mark[]} */
  const cube = at
    ? [
        {
          area: [
            Math.floor(at[0]) - radius,
            Math.floor(at[2]) - radius,
            2 * radius + 1,
            2 * radius + 1,
          ],
          tone: "good",
        },
      ]
    : [];
  map.enter(null);
  map.mark(cube);
  map.frame(cube.map((it) => it.area));

  const preview = async () => {
    const filter = filterOf(valuesOf(search));
    if (!Object.keys(filter).length)
      throw new Problem(400, "Fill in a part of the filter first, such as the player.");
    go("undo", { id: (await post("/undos", { filter, dry_run: true })).id });
  };
  /** @param {string[][]} keys */
  const fields = (keys) =>
    h(
      "div",
      { class: "fields" },
      keys.map(([key, label, placeholder]) =>
        field(label, key, { placeholder, value: filter[key] }),
      ),
    );
  const search = form(
    (values) => go("history", filterOf(values)),
    fields(KEYS.slice(0, COMMON)),
    h(
      "details",
      { open: KEYS.slice(COMMON).some(([key]) => filter[key]) },
      h("summary", {}, "More filters"),
      fields(KEYS.slice(COMMON)),
    ),
    actions(
      submit("Search"),
      button("Preview undo", preview),
      Object.keys(filter).length > 0 && link("Clear", "history", {}, "button quiet"),
    ),
  );
  const edits = paged(signal, {
    route: "/history",
    query: filter,
    key: "entries",
    draw: (/** @type {import("../answers.js").Entry} */ entry) => entryRow(entry, map),
    ifNone: Object.keys(filter).length
      ? "No edit matches this filter."
      : "Nothing has been edited yet.",
    heard(entries, { past_horizon, horizon }) {
      const marks = entryMarks(entries);
      map.mark([...marks, ...cube]);
      if (!at && Object.keys(filter).length) map.frame(marks.map((it) => it.area));
      return (
        past_horizon && notice(`Edits from up to ${when(horizon)} may have expired or been purged.`)
      );
    },
  });
  return [
    heading("History", aside("or click a block on the map")),
    search,
    at && live(signal, 2000, () => blockNow(at)),
    edits,
  ];
}
