// Flames, fuses, chips and explosions. They change nothing in the world.

import { WHITE } from "./mesh.js";
import { COLOURS, noise, rgb } from "./tiles.js";

/** @typedef {import("./mesh.js").Mesh} Mesh */
/** @typedef {import("./tiles.js").Colour} Colour */

/**
 * @typedef {object} Spark
 * @property {number[]} from @property {number[]} velocity @property {number} gravity
 * @property {number} born @property {number} life @property {number} size @property {Colour} colour
 */

/** An undo changes thousands of blocks at once. Past this many sparks, the rest get none. */
const SPARKS = 400;
const FLAMES = [0xff5a1f, 0xff9a2b, 0xffdf5a].map(rgb);
const SMOKE = rgb(0x6b6a70);

export class Effects {
  /** @type {Spark[]} */
  #sparks = [];

  /** @param {import("../rules.js").Game} game */
  constructor(game) {
    game.on("block", (at, block, before) => {
      const [colour, centre] = [COLOURS[before], at.map((it) => it + 0.5)];
      if (block !== "air" || !colour || game.isPaused || this.#sparks.length > SPARKS) return;
      this.#burst(centre, 4, 3, { colour, size: 0.24, life: 0.6, gravity: 14 });
    });
    game.on("event", (name, _, at) => {
      if (name !== "explosion" || this.#sparks.length > 2 * SPARKS) return;
      for (const colour of FLAMES)
        this.#burst(at, 10, 6, { colour, size: 1.5, life: 0.55, gravity: 0 });
      this.#burst(at, 12, 2.2, { colour: SMOKE, size: 1.2, life: 1.4, gravity: -3 });
    });
  }

  /**
   * @param {number[]} from @param {number} count @param {number} speed
   * @param {Pick<Spark, "colour" | "size" | "life" | "gravity">} look
   */
  #burst(from, count, speed, look) {
    const born = performance.now() / 1000;
    for (let nth = 0; nth < count; nth++) {
      const velocity = [-1, -0.3, -1].map((least) => speed * (least + 2 * Math.random()));
      this.#sparks.push({ ...look, from, velocity, born });
    }
  }

  /** @param {Mesh} mesh @param {number} time In seconds. */
  draw(mesh, time) {
    this.#sparks = this.#sparks.filter(({ born, life }) => time < born + life);
    for (const { from, velocity, gravity, born, life, size, colour } of this.#sparks) {
      const age = Math.max(0, time - born);
      const at = from.map((it, axis) => it + velocity[axis] * age);
      at[1] -= (gravity * age * age) / 2;
      const stance = { at, yaw: velocity[0], scale: size * (1 - age / life) };
      mesh.box(stance, [0, -0.5, 0], [1, 1, 1], { colour });
    }
  }
}

/** @param {Mesh} mesh @param {number[]} block @param {number} time */
export function flame(mesh, [x, y, z], time) {
  FLAMES.forEach((colour, nth) => {
    const phase = 7 * noise(x + 31 * y, z + nth);
    const [width, height] = [
      0.8 - 0.24 * nth,
      0.45 + 0.33 * nth + 0.15 * Math.sin(11 * time + phase),
    ];
    const stance = { at: [x + 0.5, y, z + 0.5], yaw: phase + 0.4 * Math.sin(5 * time + phase) };
    mesh.box(stance, [0, 0, 0], [width, height, width], { colour, glows: true });
  });
}

/**
 * A coat of light on a block.
 * @param {Mesh} clear @param {number[]} block @param {number} alpha @param {Colour} colour
 */
export function glow(clear, [x, y, z], alpha, colour = WHITE) {
  const size = [1.03, 1.03, 1.03];
  clear.box({ at: [x + 0.5, y, z + 0.5] }, [0, -0.015, 0], size, { colour, alpha, glows: true });
}
