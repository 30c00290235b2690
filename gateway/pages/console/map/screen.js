// Draws a scene on two canvases: the ground when it changes, and over it whatever moves.

import { h } from "../dom.js";
import { TONES } from "./colours.js";
import { newPen } from "./paint.js";

/** @typedef {{area: import("../answers.js").Rectangle, tone: keyof TONES}} Mark */

/** A mark stays this large from afar. */
const MARK_PX = 6;
/** While nothing moves, the overlay is drawn only this often. */
const REST_MS = 150;
const EXPLAIN_MS = 80;

export class Screen {
  /** @type {Mark[]} */
  marks = [];
  /** @type {string | undefined} */
  chosen;
  #ground = newPen(1, 1);
  #overlay = newPen(1, 1);
  #advanced = 0;
  #drawn = 0;
  #explained = 0;
  element = h(
    "div",
    { class: "map-screen", tabindex: 0, role: "application", "aria-label": "Map" },
    this.#ground.canvas,
    this.#overlay.canvas,
  );

  /**
   * @param {import("./camera.js").Camera} camera
   * @param {import("./scene.js").Scene} scene
   * @param {() => void} explain
   */
  constructor(camera, scene, explain) {
    this.camera = camera;
    this.scene = scene;
    new ResizeObserver(([{ contentRect }]) => {
      camera.resize(contentRect.width, contentRect.height);
      this.#draw(performance.now());
    }).observe(this.element);
    const frame = (/** @type {number} */ now) => {
      requestAnimationFrame(frame);
      this.#draw(now);
      if (now < this.#explained + EXPLAIN_MS) return;
      this.#explained = now;
      explain();
    };
    requestAnimationFrame(frame);
  }

  /**
   * Empties a canvas, and has it take CSS pixels.
   * @param {import("./paint.js").Pen} pen
   */
  #wipe(pen) {
    const [width, height] = [this.camera.width, this.camera.height].map((px) =>
      Math.round(px * devicePixelRatio),
    );
    if (pen.canvas.width !== width || pen.canvas.height !== height)
      Object.assign(pen.canvas, { width, height });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);
    return pen;
  }

  /** @param {number} now */
  #draw(now) {
    const { camera, scene } = this;
    const hasMoved = camera.advance(Math.max(0, now - this.#advanced));
    this.#advanced = now;
    if (hasMoved || scene.hasChanged) scene.drawGround(this.#wipe(this.#ground), camera, hasMoved);
    if (!hasMoved && !scene.crowd.isMoving(now) && now < this.#drawn + REST_MS) return;
    this.#drawn = now;
    const pen = this.#wipe(this.#overlay);
    for (const { area, tone } of this.marks) {
      const [left, top, width, height] = camera.pixels(area);
      const grow = Math.max(0, MARK_PX - width) / 2;
      /** @type {import("../answers.js").Rectangle} */
      const box = [left - grow, top - grow, width + 2 * grow, height + 2 * grow];
      Object.assign(pen, {
        fillStyle: `${TONES[tone]}38`,
        strokeStyle: TONES[tone],
        lineWidth: 1.5,
      });
      pen.fillRect(...box);
      pen.strokeRect(...box);
    }
    scene.crowd.draw(pen, camera, now, this.chosen);
    scene.borders.draw(pen, camera, now);
  }
}
