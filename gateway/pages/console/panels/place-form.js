// Asks for a position, typed or clicked on the map.

import { Problem } from "../api.js";
import { button, field, form, submit } from "../controls.js";
import { h } from "../dom.js";
import { place, readPlace } from "../format.js";
import { blockAt } from "../map/map.js";

/**
 * @param {import("../map/map.js").WorldMap} map
 * @param {string} verb
 * @param {(position: import("../answers.js").Point) => Promise<void>} action
 */
export function placeForm(map, verb, action) {
  const input = field("Position", "position", { placeholder: "x, y, z", required: true });
  const pick = () =>
    map.pick((point) => {
      /** @type {HTMLInputElement} */ (input.control).value = place(point);
      map.mark([{ area: blockAt(point), tone: "good" }]);
    });
  /** @param {Record<string, string>} values */
  const send = async ({ position }) => {
    const point = readPlace(position);
    if (!point) throw new Problem(400, "A position is three numbers: x, y and z, where y is up.");
    await action(point);
    map.mark([]);
    map.refresh();
  };
  return form(
    send,
    h("div", { class: "inline" }, input, button("Pick on map", pick), submit(verb, "")),
  );
}
