// Players, instances and other dynamic entities, which glide from one answer to the next.

import { get } from "../api.js";
import { poll } from "../poll.js";
import { TONES } from "./colours.js";
import { drawFigures } from "./figures.js";
import { label, labels } from "./paint.js";

/** @typedef {import("../answers.js").Figure & {from: number[]}} Walker */

const PAUSE_MS = 500;
/** Anything that went further was teleported. */
const GLIDE_M = 24;
/** Players are named while no more are in view. */
const NAMED = 40;
const REACH_PX = 9;

export class Crowd {
  /** @type {Map<string, Walker>} */
  #walkers = new Map();
  #stillAt = 0;
  #askAt = 0;
  #arrived = 0;
  #glideMs = PAUSE_MS;
  isTruncated = false;

  /** @param {import("./scene.js").Scene} scene @param {import("./camera.js").Camera} camera */
  constructor(scene, camera) {
    poll(scene.signal, 40, async () => {
      if (performance.now() < this.#askAt) return;
      this.#askAt = performance.now() + PAUSE_MS * scene.patience;
      // Twice the view, so that a pan finds them there.
      const reach = Math.max(camera.width, camera.height) / camera.scale;
      const [x, z] = [camera.x, camera.z].map((middle) =>
        Math.max(0, Math.floor((middle - reach) / 16) * 16),
      );
      const size = Math.min(scene.world.size, Math.ceil(reach / 8 + 1) * 16);
      this.#receive(await get("/map/entities", { x, z, size, ...scene.query }));
    });
  }

  refresh() {
    this.#askAt = 0;
  }

  /** @param {{entities: import("../answers.js").Figure[], truncated: boolean}} answer */
  #receive({ entities, truncated }) {
    const now = performance.now();
    // Players come last, to be drawn on top.
    entities.sort((a, b) => Number("player" in a) - Number("player" in b));
    this.#walkers = new Map(
      entities.map((figure) => {
        const [old, [x, , z]] = [this.#walkers.get(figure.id), figure.position];
        const from = old ? this.#where(old, now) : [x, z];
        const glides = Math.hypot(from[0] - x, from[1] - z) < GLIDE_M;
        return [figure.id, { ...figure, from: glides ? from : [x, z] }];
      }),
    );
    this.#glideMs = Math.min(2 * PAUSE_MS, now - this.#arrived);
    [this.#arrived, this.isTruncated] = [now, truncated];
    const hasMoved = (/** @type {Walker} */ it) =>
      it.from[0] !== it.position[0] || it.from[1] !== it.position[2];
    if ([...this.#walkers.values()].some(hasMoved)) this.#stillAt = now + this.#glideMs;
  }

  /** @param {number} now */
  isMoving(now) {
    return now < this.#stillAt;
  }

  /** @param {Walker} walker @param {number} now */
  #where({ from, position }, now) {
    const part = Math.max(0, Math.min(1, (now - this.#arrived) / this.#glideMs));
    return [from[0] + (position[0] - from[0]) * part, from[1] + (position[2] - from[1]) * part];
  }

  /**
   * @param {import("./paint.js").Pen} pen
   * @param {import("./camera.js").Camera} camera
   * @param {number} now
   * @param {string | undefined} chosen The entity that the panel is about.
   */
  draw(pen, camera, now, chosen) {
    const radius = Math.min(11, 4 + camera.scale / 3);
    /** @type {import("./figures.js").Placed[]} */
    const placed = [];
    for (const walker of this.#walkers.values()) {
      const [x, z] = this.#where(walker, now);
      const [left, top] = [camera.left(x), camera.top(z)];
      if (camera.shows(left, top, radius)) placed.push([walker, left, top]);
    }
    drawFigures(pen, placed, radius);
    const named = placed.filter(([{ id, player }]) => player && id !== chosen);
    if (named.length <= NAMED)
      labels(
        pen,
        named.map(([{ player = "" }, left, top]) => [player, left, top - radius - 7]),
      );
    const walker = this.#walkers.get(chosen ?? "");
    if (!walker) return;
    const [x, z] = this.#where(walker, now);
    label(
      pen,
      walker.player ?? walker.kind,
      camera.left(x),
      camera.top(z) - radius - 13,
      TONES.good,
    );
    pen.beginPath();
    pen.arc(camera.left(x), camera.top(z), radius + 4, 0, 2 * Math.PI);
    Object.assign(pen, { strokeStyle: TONES.good, lineWidth: 2 }).stroke();
  }

  /**
   * The nearest within reach of a click.
   * @param {number} x
   * @param {number} z
   * @param {number} scale
   */
  at(x, z, scale) {
    let [reach, now] = [REACH_PX / scale, performance.now()];
    /** @type {Walker | undefined} */
    let nearest;
    for (const walker of this.#walkers.values()) {
      const at = this.#where(walker, now);
      const distance = Math.hypot(at[0] - x, at[1] - z);
      if (distance <= reach) [nearest, reach] = [walker, distance];
    }
    return nearest;
  }
}
