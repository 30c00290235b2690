// Which part of the ground the map shows. x runs to the right, and z down.

/** @typedef {import("../answers.js").Rectangle} Rectangle */

const CLOSEST_PX_PER_M = 48;
/** A glide covers 63% of what is left in this time. */
const GLIDE_MS = 90;

export class Camera {
  /** The middle of the view, in metres. */
  x = 0;
  z = 0;
  /** CSS pixels a metre. */
  scale = 1;
  width = 1;
  height = 1;
  /** The world's side. */
  size = 1;
  /**
   * What is kept in view through resizes, until the operator moves it.
   * @type {Rectangle | null}
   */
  #framed = null;
  #isGliding = false;
  #hasMoved = true;

  /** @param {number} x */
  left = (x) => (x - this.x) * this.scale + this.width / 2;
  /** @param {number} z */
  top = (z) => (z - this.z) * this.scale + this.height / 2;

  /** @param {number} left @param {number} top @returns {[x: number, z: number]} */
  ground(left, top) {
    return [
      this.x + (left - this.width / 2) / this.scale,
      this.z + (top - this.height / 2) / this.scale,
    ];
  }

  /**
   * In whole pixels, so that neighbours leave no seam.
   * @param {Rectangle} rectangle
   * @returns {Rectangle}
   */
  pixels([x, z, width, depth]) {
    const [left, top] = [Math.round(this.left(x)), Math.round(this.top(z))];
    return [
      left,
      top,
      Math.round(this.left(x + width)) - left,
      Math.round(this.top(z + depth)) - top,
    ];
  }

  /**
   * Whether a point is within `margin` pixels of the view.
   * @param {number} left
   * @param {number} top
   * @param {number} margin
   */
  shows(left, top, margin) {
    return (
      left > -margin && top > -margin && left < this.width + margin && top < this.height + margin
    );
  }

  /**
   * The squares of a grid that are in view, as x, z and side.
   * @param {number} side
   */
  squares(side) {
    const cell = (/** @type {number} */ metres) =>
      Math.floor(Math.max(0, Math.min(this.size - 1, metres)) / side) * side;
    const [x0, z0, x1, z1] = [...this.ground(0, 0), ...this.ground(this.width, this.height)].map(
      cell,
    );
    /** @type {import("./tiles.js").Square[]} */
    const squares = [];
    for (let z = z0; z <= z1; z += side)
      for (let x = x0; x <= x1; x += side) squares.push([x, z, side]);
    return squares;
  }

  /** @param {number} width @param {number} height */
  resize(width, height) {
    [this.width, this.height, this.#hasMoved] = [Math.max(1, width), Math.max(1, height), true];
    if (this.#framed && !this.#isGliding) this.#approach(this.#framed, 1);
  }

  /** @param {Rectangle} rectangle @param {boolean} glides */
  frame(rectangle, glides) {
    this.#framed = rectangle;
    this.#isGliding = glides && !matchMedia("(prefers-reduced-motion)").matches;
    if (!this.#isGliding) this.#approach(rectangle, 1);
  }

  /**
   * By pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    const within = (/** @type {number} */ metres) => Math.max(0, Math.min(this.size, metres));
    [this.x, this.z] = [within(this.x - right / this.scale), within(this.z - down / this.scale)];
    [this.#framed, this.#isGliding, this.#hasMoved] = [null, false, true];
  }

  /**
   * Keeps the ground under a pixel where it is.
   * @param {number} factor
   */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [x, z] = this.ground(left, top);
    const furthest = Math.min(this.width, this.height) / this.size / 2;
    this.scale = Math.min(CLOSEST_PX_PER_M, Math.max(furthest, this.scale * factor));
    this.pan(left - this.left(x), top - this.top(z));
  }

  /**
   * Glides on. Returns whether the view has changed since the last call.
   * @param {number} ms
   */
  advance(ms) {
    if (this.#isGliding && this.#framed)
      this.#isGliding = this.#approach(this.#framed, 1 - Math.exp(-ms / GLIDE_MS));
    const hasMoved = this.#hasMoved;
    this.#hasMoved = false;
    return hasMoved;
  }

  /**
   * Goes a part of the way, and returns whether any is left.
   * @param {Rectangle} rectangle
   * @param {number} part
   */
  #approach([x, z, width, depth], part) {
    const scale = Math.min(
      CLOSEST_PX_PER_M,
      0.94 * Math.min(this.width / width, this.height / depth),
    );
    const [dx, dz, dm] = [
      x + width / 2 - this.x,
      z + depth / 2 - this.z,
      1 / scale - 1 / this.scale,
    ];
    const isFar = Math.hypot(dx, dz, dm * this.width) * scale > 2;
    const step = isFar ? part : 1;
    [this.x, this.z, this.scale] = [
      this.x + dx * step,
      this.z + dz * step,
      1 / (1 / this.scale + dm * step),
    ];
    this.#hasMoved = true;
    return isFar;
  }
}

/**
 * The smallest rectangle around these, grown to a side of `least`.
 * @param {Rectangle[]} rectangles
 * @returns {Rectangle}
 */
export function around(rectangles, least = 48) {
  const [[x, width], [z, depth]] = [0, 1].map((axis) => {
    const from = Math.min(...rectangles.map((it) => it[axis]));
    const to = Math.max(...rectangles.map((it) => it[axis] + it[axis + 2]));
    const side = Math.max(least, to - from);
    return [(from + to - side) / 2, side];
  });
  return [x, z, width, depth];
}
