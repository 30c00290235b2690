// What the layers paint with.

import { h } from "../dom.js";
import { TONES } from "./colours.js";

/** @typedef {CanvasRenderingContext2D} Pen */

/** @param {number} width @param {number} height */
export const newPen = (width, height) =>
  /** @type {Pen} */ (h("canvas", { width, height }).getContext("2d"));

/**
 * An image that is painted pixel by pixel.
 * @param {number} width
 * @param {number} height
 * @param {(set: (index: number, colour: import("./colours.js").Colour, light: number) => void) => void} paint
 */
export function picture(width, height, paint) {
  const [pen, image] = [newPen(width, height), new ImageData(width, height)];
  const { data } = image;
  paint((index, colour, light) => {
    for (let part = 0; part < 3; part++) data[4 * index + part] = colour[part] * light;
    data[4 * index + 3] = 255;
  });
  pen.putImageData(image, 0, 0);
  return pen.canvas;
}

/**
 * Centred, and outlined to be read on any ground.
 * @param {Pen} pen
 * @param {string} text
 * @param {number} left
 * @param {number} top
 */
export function label(pen, text, left, top, colour = TONES.plain, px = 11) {
  Object.assign(pen, {
    font: `600 ${px}px system-ui, sans-serif`,
    textAlign: "center",
    textBaseline: "middle",
  });
  Object.assign(pen, {
    lineWidth: 3,
    lineJoin: "round",
    strokeStyle: `${TONES.dark}c0`,
    fillStyle: colour,
  });
  pen.strokeText(text, left, top);
  pen.fillText(text, left, top);
}

/**
 * Leaves out any that would cover an earlier one.
 * @param {Pen} pen
 * @param {[text: string, left: number, top: number][]} wanted
 */
export function labels(pen, wanted) {
  const [letterPx, linePx] = [7, 12];
  /** @type {typeof wanted} */
  const shown = [];
  for (const [text, left, top] of wanted) {
    const covers = shown.some(
      ([other, x, y]) =>
        Math.abs(y - top) < linePx && 2 * Math.abs(x - left) < (text + other).length * letterPx,
    );
    if (covers) continue;
    shown.push([text, left, top]);
    label(pen, text, left, top);
  }
}
