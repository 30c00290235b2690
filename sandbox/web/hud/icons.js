// Small pictures of blocks, items and the pick.

import { TILES, TILE_PX, tilesOf } from "../view/tiles.js";
import { make } from "./dom.js";

const SIDE_PX = 96;

/**
 * Paths on a square of 24, each with its fill.
 * @type {Record<string, [string, string][]>}
 */
const DRAWINGS = {
  pick: [
    ["M3 19.5 15 7.5l1.8 1.8L4.8 21.3z", "#c08a4d"],
    ["M5 4.5C12 1.5 17 3 19 5s3.5 7 .5 14C19 13 17.5 10.5 15.5 8.5S11 5 5 4.5z", "#dde3ec"],
  ],
  fire: [
    ["M12 1c1 5 8 8 8 14a8 8 0 0 1-16 0c0-3 1.5-5 3-6.5.3 2 1 3 2 3.5 0-4 .5-8 3-11z", "#ff6a26"],
    ["M12 11c1 3 4 4.5 4 7.5a4 4 0 0 1-8 0c0-3 3-4.5 4-7.5z", "#ffd84f"],
  ],
  gold: [
    ["M2 12a10 10 0 1 0 20 0 10 10 0 1 0-20 0", "#e09b18"],
    ["M4.5 12a7.5 7.5 0 1 0 15 0 7.5 7.5 0 1 0-15 0", "#ffd54a"],
    ["M10.5 7.5h3v9h-3z", "#e09b18"],
  ],
  gem: [
    ["M6 3h12l5 6.5L12 22 1 9.5z", "#2fb9d4"],
    ["M6 3h12l5 6.5H1z", "#8ff0fa"],
    ["M12 3l4.5 6.5L12 22 7.5 9.5z", "#5fdcee"],
  ],
  apple: [
    ["M12 7c5-3 9 0 9 5s-4 12-9 10C7 24 3 17 3 12s4-8 9-5z", "#f0483e"],
    ["M12 7c0-4 2-6 6-6 0 4-2 6-6 6z", "#6cc24a"],
  ],
};

/** The top, left and right of a cube on the same square: each one's transform and shade. */
const CUBE = [
  { matrix: [10, 5.5, -10, 5.5, 12, 0.5], shade: 0 },
  { matrix: [10, 5.5, 0, 12, 2, 6], shade: 0.1 },
  { matrix: [10, -5.5, 0, 12, 12, 11.5], shade: 0.3 },
];

/** @param {string} name A block, an item or "pick". */
export function icon(name) {
  const canvas = make("canvas", { className: "icon", width: SIDE_PX, height: SIDE_PX });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(SIDE_PX / 24, SIDE_PX / 24);
  pen.imageSmoothingEnabled = false;
  for (const [path, fill] of DRAWINGS[name] ?? []) {
    pen.fillStyle = fill;
    pen.fill(new Path2D(path));
  }
  if (name in DRAWINGS) return canvas;
  const [top, side] = tilesOf(name);
  for (const {
    matrix: [a, b, c, d, e, f],
    shade,
  } of CUBE) {
    pen.save();
    pen.transform(a, b, c, d, e, f);
    pen.drawImage(TILES[shade ? side : top], 0, 0, TILE_PX, TILE_PX, 0, 0, 1, 1);
    pen.fillStyle = `rgb(0 0 0 / ${shade})`;
    pen.fillRect(0, 0, 1, 1);
    pen.restore();
  }
  return canvas;
}
