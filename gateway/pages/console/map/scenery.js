// Static entities. From afar each tile's are one picture, so their number costs a frame nothing.

import { colourOf, cssColour } from "./colours.js";
import { picture } from "./paint.js";
import { TILE_M } from "./scene.js";

/** @typedef {[id: string, kind: number, x: number, z: number]} Prop */

/** From this scale on they are drawn one by one, and can be clicked. */
const CLOSE_PX_PER_M = 7;
const RADIUS_M = 0.4;

/** @param {{palette: string[], entities: Prop[]}} answer */
function paint({ palette, entities }) {
  const colours = palette.map(colourOf);
  const image = picture(TILE_M, TILE_M, (set) => {
    for (const [, kind, x, z] of entities)
      set(Math.floor(z % TILE_M) * TILE_M + Math.floor(x % TILE_M), colours[kind], 0.8);
  });
  return {
    palette,
    image,
    byKind: palette.map((_, kind) => entities.filter((it) => it[1] === kind)),
  };
}

export class Scenery {
  /** @param {import("./scene.js").Scene} scene */
  constructor(scene) {
    this.tiles = scene.liveTiles("/map/scenery", 2500, paint);
  }

  /**
   * @param {import("./paint.js").Pen} pen
   * @param {import("./camera.js").Camera} camera
   * @param {import("./tiles.js").Square[]} squares
   */
  draw(pen, camera, squares) {
    const radius = RADIUS_M * camera.scale;
    this.tiles.want(squares);
    pen.save();
    // They are the background to what players do.
    pen.globalAlpha = Math.min(0.55, 0.25 + 0.05 * camera.scale);
    for (const [x, z, side] of squares) {
      const tile = this.tiles.get([x, z, side]);
      if (tile && camera.scale < CLOSE_PX_PER_M)
        pen.drawImage(tile.image, ...camera.pixels([x, z, side, side]));
      else
        tile?.byKind.forEach((props, kind) => {
          pen.fillStyle = cssColour(tile.palette[kind]);
          for (const prop of props) {
            const [left, top] = [camera.left(prop[2]), camera.top(prop[3])];
            if (!camera.shows(left, top, radius)) continue;
            pen.beginPath();
            pen.arc(left, top, radius, 0, 2 * Math.PI);
            pen.fill();
          }
        });
    }
    pen.restore();
  }

  /** @param {number} x @param {number} z @param {number} scale */
  at(x, z, scale) {
    const tile =
      scale < CLOSE_PX_PER_M
        ? undefined
        : this.tiles.get([x - (x % TILE_M), z - (z % TILE_M), TILE_M]);
    const prop = tile?.byKind.flat().find((it) => Math.hypot(it[2] - x, it[3] - z) <= RADIUS_M);
    return tile && prop && { id: prop[0], kind: tile.palette[prop[1]] };
  }
}
