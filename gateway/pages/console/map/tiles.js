// Keeps one layer's squares in view fetched and fresh, with one request at a time.

import { poll } from "../poll.js";

/** @typedef {[x: number, z: number, side: number]} Square */

/** Tiles kept out of view. The least recently wanted go first. */
const SPARE = 64;

/** @template T */
export class Tiles {
  /** @type {Map<string, {tile: T, asked: number}>} */
  #held = new Map();
  /** @type {Square[]} */
  #wanted = [];
  #staleBefore = 0;

  /**
   * @param {import("./scene.js").Scene} scene
   * @param {number} pauseMs What each tile in view adds to the time between refreshes.
   * @param {(square: Square, old: T | undefined) => Promise<T>} load Gives `old` if nothing has changed.
   */
  constructor(scene, pauseMs, load) {
    const fetchDue = async () => {
      for (let square; !scene.signal.aborted && (square = this.#due(pauseMs * scene.patience)); ) {
        const [asked, old] = [performance.now(), this.get(square)];
        const tile = await load(square, old);
        this.#held.set(String(square), { tile, asked });
        scene.hasChanged ||= tile !== old;
      }
    };
    poll(scene.signal, 40, fetchDue);
  }

  /** @param {Square} square */
  get(square) {
    return this.#held.get(String(square))?.tile;
  }

  /** @param {Square[]} squares */
  want(squares) {
    this.#wanted = squares;
    for (const key of squares.map(String)) {
      const held = this.#held.get(key);
      if (held && this.#held.delete(key)) this.#held.set(key, held);
    }
    [...this.#held.keys()]
      .slice(0, -squares.length - SPARE)
      .forEach((key) => this.#held.delete(key));
  }

  refresh() {
    this.#staleBefore = performance.now();
  }

  /** @param {number} pauseMs */
  #due(pauseMs) {
    const asked = (/** @type {Square} */ square) => this.#held.get(String(square))?.asked ?? -1;
    const stale = Math.max(
      this.#staleBefore,
      performance.now() - pauseMs * Math.max(4, this.#wanted.length),
    );
    return this.#wanted.filter((it) => asked(it) < stale).sort((a, b) => asked(a) - asked(b))[0];
  }
}
