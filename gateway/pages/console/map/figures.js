// How a dynamic entity is drawn.

import { TONES, cssColour } from "./colours.js";

/** @typedef {[figure: import("../answers.js").Figure, left: number, top: number]} Placed */

/** More than this in view are drawn as plain squares, which are quick even without a GPU. */
const SHAPED = 250;
const SQUARE_PX = 5;

/** @param {import("../answers.js").Figure} figure */
const colour = ({ kind, player }) => (player ? TONES.plain : cssColour(kind));

/**
 * A disc for a player, and a diamond for anything else.
 * @param {import("./paint.js").Pen} pen
 * @param {Placed[]} placed
 * @param {number} radius
 */
export function drawFigures(pen, placed, radius) {
  if (placed.length > SHAPED) return drawSquares(pen, placed);
  Object.assign(pen, { strokeStyle: TONES.dark, lineWidth: radius / 3 });
  for (const [figure, left, top] of placed) {
    pen.beginPath();
    if (figure.player) pen.arc(left, top, 0.85 * radius, 0, 2 * Math.PI);
    else
      [0, 1, 0, -1].forEach((x, nth) =>
        pen.lineTo(left + x * radius, top + [1, 0, -1, 0][nth] * radius),
      );
    pen.closePath();
    pen.fillStyle = colour(figure);
    pen.fill();
    pen.stroke();
  }
}

/**
 * @param {import("./paint.js").Pen} pen
 * @param {Placed[]} placed
 */
function drawSquares(pen, placed) {
  /** @param {Placed} it @param {number} side */
  const square = ([, left, top], side) =>
    pen.fillRect(Math.round(left) - (side >> 1), Math.round(top) - (side >> 1), side, side);
  pen.fillStyle = TONES.dark;
  placed.forEach((it) => square(it, SQUARE_PX));
  let last;
  for (const it of placed) {
    const look = it[0].player ? "" : it[0].kind;
    if (look !== last) [last, pen.fillStyle] = [look, colour(it[0])];
    square(it, SQUARE_PX - 2);
  }
}
