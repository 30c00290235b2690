// Each zone's ground: its outline, its name, and a wash of colour when something is amiss.

import { zoneName } from "../format.js";
import { condition } from "../statuses.js";
import { TONES } from "./colours.js";
import { label } from "./paint.js";

/** @typedef {import("../answers.js").Rectangle} Rectangle */

/** A restart may be over between two statuses, so it is shown for this long. */
const RESTART_MS = 2500;

/**
 * The lines around a zone's rectangles. Where two touch, their sides cancel out.
 * @param {Rectangle[]} rectangles
 * @returns {number[][]} The x and z of each end.
 */
function outline(rectangles) {
  return [0, 1].flatMap((axis) => {
    /**
     * For each line across the axis, the points at which an odd number of sides end.
     * @type {Map<number, Set<number>>}
     */
    const lines = new Map();
    for (const it of rectangles) {
      for (const line of [it[axis], it[axis] + it[axis + 2]]) {
        const ends = lines.get(line) ?? new Set();
        for (const end of [it[1 - axis], it[1 - axis] + it[3 - axis]])
          ends.delete(end) || ends.add(end);
        lines.set(line, ends);
      }
    }
    return [...lines].flatMap(([line, ends]) => {
      const sorted = [...ends].sort((a, b) => a - b);
      return sorted.flatMap((from, nth) => {
        if (nth % 2) return [];
        return axis ? [[from, line, sorted[nth + 1], line]] : [[line, from, line, sorted[nth + 1]]];
      });
    });
  });
}

export class Borders {
  /** @type {Map<number, {status: import("../answers.js").Zone, restarted: number}>} */
  #known = new Map();

  /** @param {import("../answers.js").World} world */
  constructor(world) {
    this.zones = world.zones.map(({ id, rectangles }) => {
      const [largest] = [...rectangles].sort((a, b) => b[2] * b[3] - a[2] * a[3]);
      return { id, rectangles, largest, lines: outline(rectangles) };
    });
  }

  /** @param {import("../answers.js").Zone[]} statuses */
  hear(statuses) {
    for (const status of statuses) {
      const old = this.#known.get(status.id);
      const hasRestarted = old && status.restarts > old.status.restarts;
      this.#known.set(status.id, {
        status,
        restarted: hasRestarted ? performance.now() : (old?.restarted ?? -Infinity),
      });
    }
  }

  /** @param {number} x @param {number} z */
  at(x, z) {
    return this.zones.find((zone) =>
      zone.rectangles.some(
        (it) => x >= it[0] && z >= it[1] && x < it[0] + it[2] && z < it[1] + it[3],
      ),
    )?.id;
  }

  /**
   * @param {import("./paint.js").Pen} pen
   * @param {import("./camera.js").Camera} camera
   * @param {number} now
   */
  draw(pen, camera, now) {
    for (const { id, rectangles, largest, lines } of this.zones) {
      const known = this.#known.get(id);
      const glow = known ? 1 - (now - known.restarted) / RESTART_MS : 0;
      const [word, tone] = known ? condition(known.status) : ["", /** @type {const} */ ("good")];
      const [note, colour] =
        tone === "good"
          ? [glow > 0 && "restarted", glow > 0 ? TONES.bad : TONES.plain]
          : [word, TONES[tone]];
      Object.assign(pen, {
        fillStyle: colour,
        strokeStyle: colour,
        lineWidth: note ? 3 : 1.5,
        lineCap: "square",
      });
      pen.globalAlpha = 0.4 * (tone === "bad" ? 1 : Math.max(0, Math.min(1, glow)));
      if (pen.globalAlpha) rectangles.forEach((it) => pen.fillRect(...camera.pixels(it)));
      pen.globalAlpha = note ? 1 : 0.45;
      pen.beginPath();
      for (const [x0, z0, x1, z1] of lines) {
        pen.moveTo(camera.left(x0), camera.top(z0));
        pen.lineTo(camera.left(x1), camera.top(z1));
      }
      pen.stroke();
      pen.globalAlpha = 1;
      const [left, top, width, height] = camera.pixels(largest);
      const name = width < 70 ? String(id) : note ? `${zoneName(id)} · ${note}` : zoneName(id);
      if (width > 20)
        label(
          pen,
          name,
          left + width / 2,
          top + Math.min(height / 2, 18),
          glow > 0 || tone === "bad" ? TONES.plain : colour,
          13,
        );
    }
  }
}
