// A camera that orbits the player.

import { distance } from "../rules.js";

/** @typedef {import("/everzone.js").Vec3} Vec3 */

/** The tangent of half the angle of view, along the screen's longer and its shorter side at least. */
const [WIDE, NARROW] = [0.7, 0.42];
/** A longer move is a teleport, which the camera does not glide along. */
const JUMP_M = 12;

/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @param {number} value @param {number} least @param {number} most */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export class Camera {
  /** In radians. A yaw of zero looks along +z. */
  yaw = 0.6;
  pitch = 0.66;
  /** Metres from the focus. */
  range = 17;
  /** @type {Vec3} */
  focus = [0, 0, 0];
  #canvas;

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.lens = this.#aim();
  }

  /** @param {number} yaw @param {number} pitch */
  turn(yaw, pitch) {
    this.yaw += yaw;
    this.pitch = clamp(this.pitch + pitch, 0.2, 1.45);
  }

  /** @param {number} factor */
  zoom(factor) {
    this.range = clamp(this.range * factor, 5, 40);
  }

  /** @param {Vec3 | undefined} feet @param {number} seconds Since the last frame. */
  follow(feet, seconds) {
    if (feet) {
      const [x, y, z] = feet;
      const isJump = distance(feet, this.focus) > JUMP_M;
      // Only height is eased, which takes the jolt out of steps.
      const lag = isJump ? 0 : (this.focus[1] - y - 1.2) * Math.exp(-7 * seconds);
      this.focus = [x, y + 1.2 + lag, z];
    }
    this.lens = this.#aim();
  }

  #aim() {
    const [sy, cy] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [sp, cp] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    const ahead = [sy * cp, -sp, cy * cp];
    const [width, height] = [this.#canvas.clientWidth, this.#canvas.clientHeight];
    const pixels = Math.min(Math.max(width, height) / WIDE, Math.min(width, height) / NARROW) / 2;
    return {
      eye: /** @type {Vec3} */ (this.focus.map((it, axis) => it - ahead[axis] * this.range)),
      right: [-cy, 0, sy],
      up: [sy * sp, cp, cy * sp],
      ahead,
      width,
      height,
      /** What a metre measures on the screen, from a metre away. */
      pixels,
    };
  }

  /**
   * Where a point is on the screen in CSS pixels, and how far ahead in metres.
   * @param {number[]} point
   * @returns {Vec3}
   */
  project(point) {
    const { eye, right, up, ahead, width, height, pixels } = this.lens;
    const from = point.map((it, axis) => it - eye[axis]);
    const depth = dot(from, ahead);
    const scale = pixels / depth;
    return [width / 2 + dot(from, right) * scale, height / 2 - dot(from, up) * scale, depth];
  }

  /**
   * Whether any of a sphere may be on the screen.
   * @param {number[]} centre @param {number} radius
   */
  sees(centre, radius) {
    const { eye, right, up, ahead, width, height, pixels } = this.lens;
    const from = centre.map((it, axis) => it - eye[axis]);
    /** @param {number[]} across @param {number} side */
    const isWithin = (across, side) => {
      const slope = side / 2 / pixels;
      return Math.abs(dot(from, across)) - dot(from, ahead) * slope < radius * Math.hypot(1, slope);
    };
    return isWithin(right, width) && isWithin(up, height);
  }

  /**
   * The direction from the eye through a point on the screen.
   * @param {number} x @param {number} y
   */
  ray(x, y) {
    const { right, up, ahead, width, height, pixels } = this.lens;
    const [across, above] = [(x - width / 2) / pixels, (height / 2 - y) / pixels];
    return /** @type {Vec3} */ (ahead.map((it, n) => it + right[n] * across + up[n] * above));
  }
}
