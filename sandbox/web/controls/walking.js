// Turns keys, the thumb stick and a clicked goal into the held input, and predicts where it leads.

import { byId } from "../hud/dom.js";
import { WALK_M_PER_S, isSolid } from "../rules.js";
import { onKey } from "./keys.js";

/**
 * To the right and ahead, as the camera looks.
 * @type {Record<string, number[]>}
 */
const KEYS = { KeyW: [0, 1], KeyS: [0, -1], KeyA: [-1, 0], KeyD: [1, 0] };
Object.assign(KEYS, { ArrowUp: KEYS.KeyW, ArrowDown: KEYS.KeyS });
Object.assign(KEYS, { ArrowLeft: KEYS.KeyA, ArrowRight: KEYS.KeyD });

/** Steering has its own timer, so that it does not depend on the frame rate. */
const STEER_MS = 50;
/** The camera follows the prediction, so a late frame from the server is eased in slowly. */
const CORRECTION_MS = 250;
/** A goal is reached this near, and given up after this long with no headway. */
const [ARRIVED_M, STUCK_MS] = [1, 700];

export class Walking {
  #game;
  #camera;
  /** @type {Set<string>} */
  #keys = new Set();
  #stick = [0, 0];
  /** @type {{at: number[], nearest: number, since: number} | undefined} */
  #goal;

  /** @param {import("../rules.js").Game} game @param {import("../view/camera.js").Camera} camera */
  constructor(game, camera) {
    this.#game = game;
    this.#camera = camera;
    this.whereAmI = game.predict(
      (position, { walk: [x, z] }, seconds) =>
        game.world.walk(position, [x * WALK_M_PER_S, z * WALK_M_PER_S], seconds, { isSolid }),
      { correctionMs: CORRECTION_MS },
    );
    onKey((code) => code in KEYS && (this.#keys.add(code), this.#steer(), true));
    addEventListener("keyup", ({ code }) => this.#keys.delete(code) && this.#steer());
    // A key that is let go in another window is never heard of.
    addEventListener("blur", () => this.#stop());
    game.on("match", () => this.#stop());
    this.#listenToStick();
    const timer = setInterval(() => this.#steer(), STEER_MS);
    game.on("close", () => clearInterval(timer));
  }

  /** @param {number[]} at */
  goTo(at) {
    this.#goal = { at, nearest: Infinity, since: 0 };
  }

  #stop() {
    this.#keys.clear();
    this.#goal = undefined;
    this.#steer();
  }

  #listenToStick() {
    const [pad, knob] = [byId("stick"), byId("knob")];
    /** @param {number} x @param {number} y */
    const tilt = (x, y) => {
      const length = Math.max(1, Math.hypot(x, y));
      this.#stick = [x / length, -y / length];
      knob.style.translate = `${(70 * x) / length}% ${(70 * y) / length}%`;
      this.#steer();
    };
    pad.onpointerdown = pad.onpointermove = ({ type, pointerId, clientX, clientY }) => {
      if (type === "pointerdown") pad.setPointerCapture(pointerId);
      if (!pad.hasPointerCapture(pointerId)) return;
      const { x, y, width } = pad.getBoundingClientRect();
      tilt((3 * (clientX - x)) / width - 1.5, (3 * (clientY - y)) / width - 1.5);
    };
    pad.onpointerup = pad.onpointercancel = () => tilt(0, 0);
  }

  /** The way to the goal, while there is one. */
  #wayToGoal() {
    const [goal, from, now] = [this.#goal, this.#game.me?.position, performance.now()];
    if (!goal || !from) return [0, 0];
    const [x, z] = [goal.at[0] - from[0], goal.at[2] - from[2]];
    const left = Math.hypot(x, z);
    if (left < goal.nearest - 0.1) [goal.nearest, goal.since] = [left, now];
    if (left > ARRIVED_M && now - goal.since < STUCK_MS) return [x, z];
    this.#goal = undefined;
    return [0, 0];
  }

  #steer() {
    const pushes = [this.#stick, ...[...this.#keys].map((code) => KEYS[code])];
    const [right, ahead] = [0, 1].map((axis) => pushes.reduce((sum, it) => sum + it[axis], 0));
    if (right || ahead) this.#goal = undefined;
    const [sin, cos] = [Math.sin(this.#camera.yaw), Math.cos(this.#camera.yaw)];
    const way = this.#goal
      ? this.#wayToGoal()
      : [ahead * sin - right * cos, ahead * cos + right * sin];
    // Rounded, so that a steady hand repeats an input, which is not sent.
    const [x, z] = way.map((it) => Math.round((100 * it) / Math.max(1, Math.hypot(...way))) / 100);
    this.#game.input({ walk: [x, z] });
  }
}
