// The generated ground, shaded as if lit from the top left. It never changes.

import { get } from "../api.js";
import { groundColour } from "./colours.js";
import { picture } from "./paint.js";
import { Tiles } from "./tiles.js";

/** @typedef {{step: number, width: number, depth: number, palette: string[], heights: number[], blocks: number[]}} Samples */

/** Along a tile's side. */
const SAMPLES = 128;
/** A sample is drawn no smaller than this. */
const SAMPLE_PX = 1.4;

/** @param {Samples} samples */
function shade({ step, width, depth, palette, heights, blocks }) {
  const colours = palette.map(groundColour);
  /**
   * The rise a metre along one axis.
   * @param {number} index
   * @param {number} at
   * @param {number} count
   * @param {number} stride
   */
  const slope = (index, at, count, stride) => {
    const [back, on] = [Math.min(1, at), Math.min(1, count - 1 - at)];
    return (
      (heights[index + on * stride] - heights[index - back * stride]) / (step * (back + on) || 1)
    );
  };
  return picture(width, depth, (set) => {
    heights.forEach((height, index) => {
      const tilt =
        slope(index, index % width, width, 1) +
        slope(index, Math.floor(index / width), depth, width);
      set(
        index,
        colours[blocks[index]],
        0.66 + 0.3 * Math.tanh(height / 16) + 0.2 * Math.tanh(tilt * (step > 1 ? 1.5 : 0.6)),
      );
    });
  });
}

export class Terrain {
  /** @param {import("./scene.js").Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.widest = SAMPLES * 2 ** Math.max(0, Math.ceil(Math.log2(scene.world.size / SAMPLES)));
    /** @type {Tiles<Samples & {image: HTMLCanvasElement}>} */
    this.tiles = new Tiles(scene, Infinity, async ([x, z, side]) => {
      const samples = await get("/map/terrain", { x, z, step: side / SAMPLES, zone: scene.match });
      return { ...samples, image: shade(samples) };
    });
  }

  /** @param {import("./paint.js").Pen} pen @param {import("./camera.js").Camera} camera */
  draw(pen, camera) {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(SAMPLE_PX / camera.scale)));
    const finest = Math.min(this.widest, SAMPLES * step);
    const wanted = camera.squares(finest);
    this.tiles.want([[0, 0, this.widest], ...wanted]);
    // Coarser tiles stand in for those that have yet to come.
    for (
      let side = wanted.every((it) => this.tiles.get(it)) ? finest : this.widest;
      side >= finest;
      side /= 2
    ) {
      for (const [x, z] of camera.squares(side)) {
        const tile = this.tiles.get([x, z, side]);
        if (tile)
          pen.drawImage(
            tile.image,
            ...camera.pixels([x, z, tile.width * tile.step, tile.depth * tile.step]),
          );
      }
    }
  }

  /**
   * A column's top block, if its exact tile is at hand.
   * @param {number} x
   * @param {number} z
   */
  at(x, z) {
    const tile = this.tiles.get([x - (x % SAMPLES), z - (z % SAMPLES), SAMPLES]);
    return tile && tile.palette[tile.blocks[(z % SAMPLES) * tile.width + (x % SAMPLES)]];
  }

  /** @param {number} x @param {number} z @returns {Promise<number>} */
  async height(x, z) {
    return (await get("/map/terrain", { x, z, samples: 1, zone: this.scene.match })).heights[0];
  }
}
