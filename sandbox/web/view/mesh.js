// Collects quads. Everything on the screen is made of them.

import { TILE } from "./tiles.js";

/** @typedef {import("./tiles.js").Colour} Colour */

/**
 * @typedef {object} Paint
 * @property {Colour} colour
 * @property {number} [tile] A layer of the texture.
 * @property {number} [alpha]
 * @property {boolean} [glows] It is as bright on every side.
 */

/**
 * @typedef {object} Stance How a model stands in the world. Angles are in radians.
 * @property {number[]} at
 * @property {number} [yaw]
 * @property {number} [scale]
 * @property {number} [swing] About the x axis, at the height of `hinge`.
 * @property {number} [hinge]
 */

/** Position, texture coordinates and layer, and colour with alpha. */
export const VERTEX_FLOATS = 10;

/** @type {Colour} */
export const WHITE = [1, 1, 1];

/** A unit cube's faces, with their corners anticlockwise from the bottom left. The top is first. */
export const FACES = [
  { normal: [0, 1, 0], corners: ["011", "111", "110", "010"] },
  { normal: [0, -1, 0], corners: ["000", "100", "101", "001"] },
  { normal: [1, 0, 0], corners: ["101", "100", "110", "111"] },
  { normal: [-1, 0, 0], corners: ["000", "001", "011", "010"] },
  { normal: [0, 0, 1], corners: ["001", "101", "111", "011"] },
  { normal: [0, 0, -1], corners: ["100", "000", "010", "110"] },
].map(({ normal, corners }) => ({ normal, corners: corners.map((it) => [...it].map(Number)) }));

/** @param {number[]} normal */
export const sunlight = ([x, y, z]) => 0.78 - 0.11 * x + 0.22 * y - 0.06 * z;

export class Mesh {
  #floats = new Float32Array(1024 * VERTEX_FLOATS);
  #length = 0;

  get vertices() {
    return this.#floats.subarray(0, this.#length);
  }

  clear() {
    this.#length = 0;
    return this;
  }

  /**
   * @param {number[][]} corners Anticlockwise from the bottom left.
   * @param {Paint} paint @param {number[]} lights For each corner.
   */
  quad(corners, { colour, tile = TILE.plain, alpha = 1 }, lights = [1, 1, 1, 1]) {
    if (this.#length === this.#floats.length) {
      const full = this.#floats;
      (this.#floats = new Float32Array(2 * full.length)).set(full);
    }
    // Split along the brighter diagonal, or one dark corner would streak across the quad.
    const first = lights[0] + lights[2] < lights[1] + lights[3] ? 1 : 0;
    const floats = this.#floats;
    for (let turn = 0; turn < 4; turn++) {
      const corner = (first + turn) % 4;
      for (let axis = 0; axis < 3; axis++) floats[this.#length++] = corners[corner][axis];
      floats[this.#length++] = corner === 1 || corner === 2 ? 1 : 0;
      floats[this.#length++] = corner < 2 ? 1 : 0;
      floats[this.#length++] = tile;
      for (let part = 0; part < 3; part++) floats[this.#length++] = colour[part] * lights[corner];
      floats[this.#length++] = alpha;
    }
  }

  /**
   * @param {Stance} stance
   * @param {number[]} base The middle of its floor, within the model.
   * @param {number[]} size @param {Paint} paint
   */
  box({ at, yaw = 0, scale = 1, swing = 0, hinge = 0 }, base, size, paint) {
    const [sy, cy, ss, cs] = [Math.sin(yaw), Math.cos(yaw), Math.sin(swing), Math.cos(swing)];
    /** @param {number} x @param {number} y @param {number} z */
    const turned = (x, y, z) => {
      const ahead = y * ss + z * cs;
      return [x * cy + ahead * sy, y * cs - z * ss, ahead * cy - x * sy];
    };
    /** @param {number[]} corner */
    const placed = ([u, v, w]) => {
      const [x, z] = [base[0] + (u - 0.5) * size[0], base[2] + (w - 0.5) * size[2]];
      const it = turned(x, base[1] + v * size[1] - hinge, z);
      return [at[0] + it[0] * scale, at[1] + (it[1] + hinge) * scale, at[2] + it[2] * scale];
    };
    for (const { normal, corners } of FACES) {
      // The camera is always above.
      if (normal[1] < 0 && !swing) continue;
      const light = paint.glows ? 1 : sunlight(turned(normal[0], normal[1], normal[2]));
      this.quad(corners.map(placed), paint, [light, light, light, light]);
    }
  }

  /**
   * A level rectangle, just above the ground.
   * @param {number[]} centre @param {number} width @param {number} depth @param {Paint} paint
   */
  decal([x, y, z], width, depth, paint) {
    /** @param {number[]} corner */
    const placed = ([u, , w]) => [x + (u - 0.5) * width, y + 0.02, z + (w - 0.5) * depth];
    this.quad(FACES[0].corners.map(placed), paint);
  }
}
