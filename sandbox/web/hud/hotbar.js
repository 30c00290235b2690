// The row of blocks to build with, and the pick.

import { onKey } from "../controls/keys.js";
import { BLOCKS } from "../rules.js";
import { byId, make } from "./dom.js";
import { icon } from "./icons.js";

export const PICK = "pick";
const TOOLS = [...BLOCKS, PICK];

/** @param {string} name */
export const titleOf = (name) => (name === "tnt" ? "TNT" : name);

export class Hotbar {
  tool = TOOLS[0];
  #slots = TOOLS.map((tool, nth) => {
    const title = tool === PICK ? "break" : titleOf(tool);
    const key = make("kbd", { className: "mouse" }, `${nth + 1}`);
    const properties = { ariaLabel: title, onclick: () => this.#choose(tool) };
    return make("button", properties, key, icon(tool), make("span", {}, title));
  });

  constructor() {
    byId("hotbar").append(...this.#slots);
    this.#choose(this.tool);
    onKey((code) => {
      const tool = TOOLS.find((_, nth) => code === `Digit${nth + 1}`);
      if (tool) this.#choose(tool);
      return tool;
    });
  }

  /** @param {string} tool */
  #choose(tool) {
    this.tool = tool;
    this.#slots.forEach((slot, nth) => (slot.ariaPressed = `${TOOLS[nth] === tool}`));
  }
}
