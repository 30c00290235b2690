// The matches that are running, and one of them.

import { go } from "../address.js";
import { Problem, get, path, post, remove } from "../api.js";
import { button, confirm, field, form, submit, toast } from "../controls.js";
import { h } from "../dom.js";
import { counted, zoneName } from "../format.js";
import {
  actions,
  aside,
  data,
  facts,
  heading,
  link,
  list,
  live,
  notice,
  playerLink,
  section,
  slices,
} from "./parts.js";
import { record } from "./recordings.js";

/** @typedef {import("../answers.js").Match} Match */

/** @param {string} text @returns {unknown} */
function readOptions(text) {
  try {
    return JSON.parse(text || "{}");
  } catch (error) {
    throw new Problem(400, `The options are not JSON. ${error}`);
  }
}

/** @param {Record<string, string>} values */
async function start({ players, host, options }) {
  const names = players
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  const { zone } = await post("/matches", {
    players: names,
    host: host || null,
    options: readOptions(options),
  });
  go("match", { zone });
}

/** @param {Match} match */
const row = ({ zone, host, players }) =>
  h(
    "p",
    { class: "row" },
    link(h("b", {}, zoneName(zone)), "match", { zone }),
    counted(players.length, "player"),
    aside(host && `hosted by ${host}`),
  );

/** @type {import("../panels.js").Panel} */
export const matches = ({ signal }) => [
  heading("Matches"),
  live(signal, 2000, async () => {
    const { matches, partial } = await get("/matches");
    return [
      partial && notice("This is incomplete: a zone did not answer."),
      list(matches.map(row), "No match is running."),
    ];
  }),
  section(
    "Start one",
    form(
      start,
      h(
        "div",
        { class: "inline" },
        field("Players", "players", { placeholder: "ada, bob" }),
        field("Host", "host", { placeholder: "optional" }),
      ),
      h(
        "div",
        { class: "inline" },
        field("Options, as JSON", "options", { placeholder: "{}" }),
        submit("Start match"),
      ),
    ),
  ),
];

/** @type {import("../panels.js").Panel} */
export function match({ map, statuses, query, signal }) {
  const zone = Number(query.zone);
  const end = async () => {
    if (
      !(await confirm(
        `End match ${zone}?`,
        "Its players go home, and its arena and recording are gone for good.",
        "End it",
      ))
    )
      return;
    await remove(path`/matches/${zone}`);
    toast(`Match ${zone} has ended.`);
    go("matches");
  };
  const rewind = async () => {
    await statuses.refresh();
    const id = statuses.zones.find((it) => it.id === zone)?.recording?.id;
    return id ? go("recording", { id }) : record(zone, false);
  };
  /** @param {string} name */
  const member = (name) =>
    h(
      "p",
      { class: "row" },
      playerLink(name),
      aside(),
      button("Send home", () => remove(path`/matches/${zone}/players/${name}`), { class: "small" }),
    );
  const state = live(signal, 1000, async () => {
    /** @type {[Match, Record<string, unknown>]} */
    const [{ host, options, players }, snapshots] = [
      await get(path`/matches/${zone}`),
      await get(path`/zones/${zone}/slices`),
    ];
    signal.throwIfAborted();
    await map.enter(zone);
    return [
      facts({ Host: host ? playerLink(host) : "none", Options: data(options) }),
      actions(button("Rewind…", rewind), button("End match", end, { class: "danger" })),
      section("Players", list(players.map(member), "Nobody is in it.")),
      slices(snapshots),
    ];
  });
  const invite = form(
    ({ player }) => post(path`/matches/${zone}/players`, { player }),
    h(
      "div",
      { class: "inline" },
      field("Add a player", "player", { required: true }),
      submit("Bring in", ""),
    ),
  );
  return [heading(zoneName(zone)), invite, state];
}
