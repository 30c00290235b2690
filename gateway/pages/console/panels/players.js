// Finds players by the start of their names.

import { href } from "../address.js";
import { field, form, valuesOf } from "../controls.js";
import { h } from "../dom.js";
import { place, zoneName } from "../format.js";
import { paged } from "./paged.js";
import { aside, heading, pill, playerLink } from "./parts.js";

/** @param {boolean} online */
export const presence = (online) => (online ? pill("online", "good") : pill("offline"));

/** @param {{name: string} & Partial<import("../answers.js").Player>} player */
const row = ({ name, online = false, zone, position }) =>
  h(
    "p",
    { class: "row" },
    h("b", {}, playerLink(name)),
    position && zone !== undefined
      ? [presence(online), aside(`${zoneName(zone)} · ${place(position.map(Math.floor))}`)]
      : aside("their zone does not answer"),
  );

/** @type {import("../panels.js").Panel} */
export function players({ query, signal }) {
  const results = h("div");
  let searching = new AbortController();
  const find = () => {
    const { search, online } = valuesOf(filter);
    searching.abort();
    searching = new AbortController();
    history.replaceState(null, "", href("players", { search, online }));
    const ifNone = search
      ? `No ${online ? "online " : ""}player's name starts with “${search}”.`
      : online
        ? "Nobody is online."
        : "Nobody has joined yet.";
    results.replaceChildren(
      paged(searching.signal, {
        route: "/players",
        query: { search, online },
        key: "players",
        draw: row,
        ifNone,
      }),
    );
  };
  const filter = form(
    find,
    h(
      "div",
      { class: "inline" },
      field("Name starts with", "search", { type: "search", value: query.search }),
      field("Online only", "online", {
        type: "checkbox",
        value: "true",
        checked: Boolean(query.online),
      }),
    ),
  );
  filter.oninput = find;
  signal.onabort = () => searching.abort();
  find();
  return [heading("Players"), filter, results];
}
