// A disc for a player, and a diamond for any other kind of entity.

import { TONES, cssColour } from "./colours.js";
import { newPen } from "./paint.js";

/** Pictures of one size. Copied pixel for pixel, thousands are quick even without a GPU. */
export class Sprites {
  /** @type {Map<string, HTMLCanvasElement>} */
  #drawn = new Map();

  /** @param {number} side In the screen's own pixels. */
  constructor(side) {
    this.side = side;
  }

  /** @param {import("../answers.js").Figure} figure */
  of({ kind, player }) {
    const key = player ? "" : kind;
    const known = this.#drawn.get(key);
    if (known) return known;
    const pen = newPen(this.side, this.side);
    const fillStyle = player ? TONES.plain : cssColour(kind);
    Object.assign(pen, { fillStyle, strokeStyle: TONES.dark, lineWidth: 0.3 });
    pen.scale(this.side / 2, this.side / 2);
    pen.translate(1, 1);
    pen.rotate(Math.PI / 4);
    if (player) pen.arc(0, 0, 0.82, 0, 2 * Math.PI);
    else pen.rect(-0.56, -0.56, 1.12, 1.12);
    pen.fill();
    pen.stroke();
    this.#drawn.set(key, pen.canvas);
    return pen.canvas;
  }
}
