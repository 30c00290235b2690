// What was built and dug, from above.

import { colourOf } from "./colours.js";
import { picture } from "./paint.js";
import { TILE_M } from "./scene.js";

/** @typedef {[x: number, z: number, y: number, block: number, built: number]} Column */

/** @param {{palette: string[], columns: Column[]}} answer */
function paint({ palette, columns }) {
  const byIndex = new Map(columns.map((it) => [(it[1] % TILE_M) * TILE_M + (it[0] % TILE_M), it]));
  const colours = palette.map(colourOf);
  const image =
    columns.length > 0 &&
    picture(TILE_M, TILE_M, (set) => {
      // A hole is darker the deeper it is, and a block in the shadow of a higher one.
      byIndex.forEach(([, , y, block, built], index) => {
        const rise = y - (byIndex.get(index - TILE_M)?.[2] ?? y);
        set(
          index,
          colours[block],
          built > y ? Math.max(0.4, 0.8 - 0.08 * (built - y)) : 1 + 0.1 * Math.sign(rise),
        );
      });
    });
  return { palette, byIndex, image };
}

export class Blocks {
  /** @param {import("./scene.js").Scene} scene */
  constructor(scene) {
    this.tiles = scene.liveTiles("/map/blocks", 200, paint);
  }

  /**
   * @param {import("./paint.js").Pen} pen
   * @param {import("./camera.js").Camera} camera
   * @param {import("./tiles.js").Square[]} squares
   */
  draw(pen, camera, squares) {
    this.tiles.want(squares);
    for (const [x, z, side] of squares) {
      const image = this.tiles.get([x, z, side])?.image;
      if (image) pen.drawImage(image, ...camera.pixels([x, z, side, side]));
    }
  }

  /**
   * A column's top block and its highest edit, if it has any.
   * @param {number} x
   * @param {number} z
   */
  at(x, z) {
    const tile = this.tiles.get([x - (x % TILE_M), z - (z % TILE_M), TILE_M]);
    const column = tile?.byIndex.get((z % TILE_M) * TILE_M + (x % TILE_M));
    return tile && column && { y: column[2], block: tile.palette[column[3]], built: column[4] };
  }
}
