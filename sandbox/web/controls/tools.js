// What a press on the world means, given the tool in hand and the block under it.

import { byId, setText } from "../hud/dom.js";
import { PICK, titleOf } from "../hud/hotbar.js";
import { canReach, isSolid } from "../rules.js";
import { COLOURS, rgb } from "../view/tiles.js";

/** @typedef {import("./pointer.js").Press} Press */

/**
 * @typedef {object} Intent
 * @property {import("/everzone.js").Vec3} at The block to light up.
 * @property {import("../view/tiles.js").Colour} [colour]
 * @property {string} label
 * @property {() => void} run
 */

const SIGHT_M = 100;
const BREAKING = rgb(0xff4d40);

export class Tools {
  #game;
  #act;
  #camera;
  #hotbar;
  #bag;
  #walking;

  /**
   * @param {import("../rules.js").Game} game @param {import("../rules.js").Act} act
   * @param {import("../view/camera.js").Camera} camera
   * @param {import("../hud/hotbar.js").Hotbar} hotbar @param {import("../hud/bag.js").Bag} bag
   * @param {import("./walking.js").Walking} walking
   */
  constructor(game, act, camera, hotbar, bag, walking) {
    this.#game = game;
    this.#act = act;
    this.#camera = camera;
    this.#hotbar = hotbar;
    this.#bag = bag;
    this.#walking = walking;
  }

  /** @param {Press} press */
  use(press) {
    this.#intent(press)?.run();
  }

  /**
   * Says beside the mouse what a click would do.
   * @param {Press | undefined} hover
   */
  aim(hover) {
    const [intent, hint] = [hover && this.#intent(hover), byId("hint")];
    setText(hint, intent?.label ?? "");
    if (hover) hint.style.translate = `${hover.x}px ${hover.y}px`;
    return intent;
  }

  /** @param {Press} press @returns {Intent | undefined} */
  #intent({ x, y, isSecondary, isShifted }) {
    const [game, act, tool] = [this.#game, this.#act, this.#hotbar.tool];
    const isBreaking = isSecondary || tool === PICK;
    const [eye, ray] = [this.#camera.lens.eye, this.#camera.ray(x, y)];
    // Only breaking aims at water and fire.
    const hit = game.world.raycast(eye, ray, SIGHT_M, isBreaking ? {} : { isSolid });
    if (!hit || game.isPaused) return undefined;

    const { at, block, before } = hit;
    if (!canReach(game, at) || !canReach(game, before)) {
      return { at, label: "Walk here", run: () => this.#walking.goTo(at.map((it) => it + 0.5)) };
    }
    if (isBreaking) {
      const label = `Break ${titleOf(block)}`;
      return { at, colour: BREAKING, label, run: () => act({ type: "break", at }) };
    }
    if (block === "chest" && !isShifted) {
      return { at, label: "Open chest", run: () => this.#bag.open(at) };
    }
    if ((block === "tnt" || (block === "wood" && tool === "fire")) && !isShifted) {
      const label = `Light ${titleOf(block)}`;
      return { at, colour: COLOURS.fire, label, run: () => act({ type: "ignite", at }) };
    }
    const run = () => act({ type: "place", at: before, block: tool });
    return { at: before, colour: COLOURS[tool], label: `Place ${titleOf(tool)}`, run };
  }
}
