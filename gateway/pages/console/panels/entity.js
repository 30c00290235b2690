// One entity, as it is now.

import { get, path } from "../api.js";
import { h } from "../dom.js";
import { FIRST_MATCH, place, zoneName } from "../format.js";
import { blockAt } from "../map/map.js";
import { actions, aside, data, facts, heading, items, link, live, spot, thing } from "./parts.js";

/**
 * Gives a function that takes the map to a body: at first, and whenever it has changed worlds.
 * @param {import("../panels.js").Context} context
 */
export function follower({ map, signal }) {
  let shown = NaN;
  /** @param {string} id @param {import("../answers.js").Body} body */
  return async (id, { zone, position }) => {
    signal.throwIfAborted();
    map.choose(id);
    const world = zone < FIRST_MATCH ? 0 : zone;
    if (world === shown) return;
    await map.enter(zone);
    map.frame([blockAt(position)]);
    shown = world;
  };
}

/** @param {import("../answers.js").Body} body @param {import("../map/map.js").WorldMap} map */
export const bodyFacts = ({ zone, position, inventory = {}, fields = {} }, map) => ({
  Position: [
    spot(map, place(position), position),
    aside(zone < FIRST_MATCH ? zoneName(zone) : link(zoneName(zone), "match", { zone })),
  ],
  Holds: items(inventory) || "nothing",
  Fields: Object.keys(fields).length > 0 && data(fields),
});

/** @type {import("../panels.js").Panel} */
export function entity(context) {
  const follow = follower(context);
  return live(context.signal, 1000, async () => {
    /** @type {import("../answers.js").Entity} */
    const entity = await get(path`/entities/${context.query.id}`);
    const { id, kind, asset, position, zone } = entity;
    await follow(id, entity);
    return [
      heading(thing(kind), aside(`entity ${id}`)),
      facts({
        ...bodyFacts(entity, context.map),
        Asset: asset && link(h("code", {}, asset), "assets", { asset }),
      }),
      zone < FIRST_MATCH &&
        actions(
          link(
            "History here",
            "history",
            { at: position.map(Math.floor).join(), radius: 1 },
            "button",
          ),
        ),
    ];
  });
}
