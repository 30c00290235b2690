// Players, instances and other dynamic entities, which glide from one answer to the next.

import { get } from "../api.js";
import { poll } from "../poll.js";
import { TONES, cssColour } from "./colours.js";
import { label, labels, newPen } from "./paint.js";

/** @typedef {import("../answers.js").Figure & {from: number[], sprite: HTMLCanvasElement}} Walker */

const PAUSE_MS = 500;
/** Anything that went further was teleported. */
const GLIDE_M = 24;
/** Players are named while no more are in view. */
const NAMED = 40;
const REACH_PX = 9;
const SPRITE_PX = 32;

/** @type {Map<string, HTMLCanvasElement>} */
const sprites = new Map();

/**
 * A disc for a player, and a diamond for anything else.
 * @param {import("../answers.js").Figure} figure
 */
function spriteOf({ kind, player }) {
  const key = player ? "" : kind;
  const known = sprites.get(key);
  if (known) return known;
  const [pen, half] = [newPen(SPRITE_PX, SPRITE_PX), SPRITE_PX / 2];
  Object.assign(pen, {
    fillStyle: player ? TONES.plain : cssColour(kind),
    strokeStyle: TONES.dark,
    lineWidth: 5,
  });
  pen.translate(half, half);
  pen.rotate(Math.PI / 4);
  if (player) pen.arc(0, 0, half - 3, 0, 2 * Math.PI);
  else pen.rect(-9, -9, 18, 18);
  pen.fill();
  pen.stroke();
  sprites.set(key, pen.canvas);
  return pen.canvas;
}

export class Crowd {
  /** @type {Map<string, Walker>} */
  #walkers = new Map();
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
        return [figure.id, { ...figure, from: glides ? from : [x, z], sprite: spriteOf(figure) }];
      }),
    );
    [this.#glideMs, this.#arrived, this.isTruncated] = [
      Math.min(2 * PAUSE_MS, now - this.#arrived),
      now,
      truncated,
    ];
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
    const px = Math.max(this.#walkers.size > 500 ? 6 : 9, Math.min(22, 7 + camera.scale * 0.7));
    /** @type {[name: string, left: number, top: number][]} */
    const names = [];
    for (const walker of this.#walkers.values()) {
      const [x, z] = this.#where(walker, now);
      const [left, top] = [camera.left(x), camera.top(z)];
      if (!camera.shows(left, top, px)) continue;
      pen.drawImage(walker.sprite, left - px / 2, top - px / 2, px, px);
      if (walker.player && walker.id !== chosen)
        names.push([walker.player, left, top - px / 2 - 7]);
    }
    if (names.length <= NAMED) labels(pen, names);
    const walker = this.#walkers.get(chosen ?? "");
    if (!walker) return;
    const [x, z] = this.#where(walker, now);
    label(
      pen,
      walker.player ?? walker.kind,
      camera.left(x),
      camera.top(z) - px / 2 - 13,
      TONES.good,
    );
    pen.beginPath();
    pen.arc(camera.left(x), camera.top(z), px / 2 + 4, 0, 2 * Math.PI);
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
