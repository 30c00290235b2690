// One world on the map, open or a match's: its layers, and the time that they show.

import { getText } from "../api.js";
import { Blocks } from "./blocks.js";
import { Borders } from "./borders.js";
import { Crowd } from "./crowd.js";
import { Scenery } from "./scenery.js";
import { Terrain } from "./terrain.js";
import { Tiles } from "./tiles.js";

/** The most that one request for blocks or scenery covers. */
export const TILE_M = 256;
/** When more of the world than this is in view, only terrain and entities are fetched. */
const DETAIL_M = 2304;

export class Scene {
  #closing = new AbortController();
  signal = this.#closing.signal;
  /** The ground must be drawn again. */
  hasChanged = true;
  /**
   * A recorded tick that is shown in place of the present.
   * @type {{recording: string, tick: number} | null}
   */
  viewed = null;
  showsDetail = true;
  /** A tile has held more than the server would tell. */
  isTruncated = false;

  /**
   * @param {import("../answers.js").World} world
   * @param {number | null} match
   * @param {import("./camera.js").Camera} camera
   */
  constructor(world, match, camera) {
    this.world = world;
    this.match = match;
    /** @type {Terrain} */
    this.terrain = new Terrain(this);
    /** @type {Scenery} */
    this.scenery = new Scenery(this);
    /** @type {Blocks} */
    this.blocks = new Blocks(this);
    /** @type {Crowd} */
    this.crowd = new Crowd(this, camera);
    this.borders = new Borders(world);
  }

  get query() {
    return { zone: this.match, ...this.viewed };
  }

  /** The past does not change and costs a zone more to show, so it is asked for less often. */
  get patience() {
    return this.viewed ? 10 : 1;
  }

  /**
   * Tiles that are asked for again and again, and painted when the answer differs.
   * @template {object} T
   * @param {string} route
   * @param {number} pauseMs
   * @param {(answer: any) => T} paint
   * @returns {Tiles<T & {text: string}>}
   */
  liveTiles(route, pauseMs, paint) {
    return new Tiles(this, pauseMs, async ([x, z, size], old) => {
      const text = await getText(route, { x, z, size, ...this.query });
      if (text === old?.text) return old;
      const answer = JSON.parse(text);
      this.isTruncated ||= answer.truncated;
      // A zone that is down keeps its last picture.
      return old && answer.missing_zones.length ? old : { ...paint(answer), text };
    });
  }

  /**
   * @param {import("./paint.js").Pen} pen
   * @param {import("./camera.js").Camera} camera
   * @param {boolean} isMoving
   */
  drawGround(pen, camera, isMoving) {
    const [width, depth] = [camera.width, camera.height].map((px) =>
      Math.min(this.world.size, px / camera.scale),
    );
    this.showsDetail = width * depth <= DETAIL_M ** 2;
    const squares = this.showsDetail ? camera.squares(TILE_M) : [];
    pen.imageSmoothingEnabled = false;
    this.terrain.draw(pen, camera);
    // Smoothing keeps what is smaller than a pixel. It is slow, so it waits for the view to rest.
    pen.imageSmoothingEnabled = !isMoving && camera.scale * devicePixelRatio < 1;
    this.scenery.draw(pen, camera, squares);
    this.blocks.draw(pen, camera, squares);
    this.hasChanged = isMoving;
  }

  close() {
    this.#closing.abort();
  }
}
