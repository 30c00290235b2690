// An edit in history, in words.

import { h } from "../dom.js";
import { place, when, whole } from "../format.js";
import { blockAt } from "../map/map.js";
import { aside, link, pill, spot, thing } from "./parts.js";

/** @typedef {import("../answers.js").Entry} Entry */

/** @type {Record<string, string | undefined>} */
const COMINGS = {
  spawn: "spawned",
  despawn: "despawned",
  arrive: "crossed in",
  depart: "crossed out",
  wake: "came online",
  save: "went offline",
};

/** @param {import("../answers.js").Holder} holder */
export const holderName = ({ player, at, entity }) =>
  player ?? (at ? `the block at ${place(at)}` : `entity ${entity}`);

/** @param {Entry} entry @returns {import("../dom.js").Content} */
function change(entry) {
  const { kind, at, before, after, added, item = "", count = 0, from, to, field } = entry;
  /** @param {import("../answers.js").Holder} it */
  const end = (it) => (String(it.at) === String(at) ? "the block" : holderName(it));
  switch (kind) {
    case "block":
      return [thing(String(before)), " → ", thing(String(after))];
    case "block_entity":
      return added ? "made a block entity" : "removed a block entity";
    case "items":
      return [
        thing(item, `${whole(count)} ${item}`),
        from && ` from ${end(from)}`,
        to && ` to ${end(to)}`,
      ];
    case "field":
      return `${field}: ${JSON.stringify(before ?? null)} → ${JSON.stringify(after ?? null)}`;
    case "move":
      return `moved from ${place(/** @type {number[]} */ (before))}`;
    default:
      return `${entry.entity_kind} ${COMINGS[kind] ?? kind}`;
  }
}

/** @param {Entry} entry @param {import("../map/map.js").WorldMap} map */
export function entryRow(entry, map) {
  const { author, author_kind, cause, time, at, undone, undone_by, abandoned } = entry;
  return h(
    "div",
    { class: undone || abandoned ? "entry undone" : "entry" },
    h(
      "p",
      { class: "row" },
      author_kind === "world"
        ? h("b", {}, author)
        : link(h("b", {}, author), "history", { [author_kind]: author }),
      pill(cause),
      undone_by && link("undone", "undo", { id: undone_by }, "pill warn"),
      abandoned && pill("rewound", "warn"),
      aside(when(time)),
    ),
    h(
      "p",
      { class: "row" },
      h("span", { class: "change" }, change(entry)),
      aside(spot(map, place(at), at)),
    ),
  );
}

/**
 * What a map can show of some entries.
 * @param {Entry[]} entries
 * @returns {import("../map/screen.js").Mark[]}
 */
export const entryMarks = (entries) =>
  [...new Map(entries.map(({ at }) => [String(blockAt(at)), at])).values()].map((at) => ({
    area: blockAt(at),
    tone: "plain",
  }));
