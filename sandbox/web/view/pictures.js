// Fetches the assets in view, and paints those that are images into spare layers of the texture.

import { LAYERS } from "./renderer.js";
import { TILES } from "./tiles.js";

/** A larger asset is not downloaded. */
const PICTURE_BYTES = 4 << 20;

export class Pictures {
  #game;
  #renderer;
  /**
   * By hash. Each holds a layer while it is fetched, and keeps it if it is an image.
   * @type {Map<string, {layer?: number, isPainted?: boolean}>}
   */
  #assets = new Map();
  #free = Array.from({ length: LAYERS - TILES.length }, (_, nth) => TILES.length + nth);

  /** @param {import("../rules.js").Game} game @param {import("./renderer.js").Renderer} renderer */
  constructor(game, renderer) {
    this.#game = game;
    this.#renderer = renderer;
    game.on("leave", ({ asset }) => {
      if (!asset || [...game.world.entities.values()].some((it) => it.asset === asset)) return;
      this.#release(this.#assets.get(asset) ?? {});
      this.#assets.delete(asset);
    });
  }

  /**
   * The layer that shows an asset, once one does.
   * @param {string} asset
   */
  layerOf(asset) {
    const known = this.#assets.get(asset);
    if (!known && this.#free.length) this.#load(asset);
    return known?.isPainted ? known.layer : undefined;
  }

  /** @param {{layer?: number}} picture */
  #release(picture) {
    if (picture.layer !== undefined) this.#free.push(picture.layer);
    picture.layer = undefined;
  }

  /** @param {string} asset */
  async #load(asset) {
    const picture = { layer: this.#free.pop(), isPainted: false };
    this.#assets.set(asset, picture);
    const image = await fetchImage(this.#game.assetUrl(asset)).catch(() => undefined);
    if (image && picture.layer !== undefined) {
      this.#renderer.paint(picture.layer, [image]);
      picture.isPainted = true;
    } else this.#release(picture);
    image?.close();
  }
}

/** @param {string} url */
async function fetchImage(url) {
  const response = await fetch(url);
  if (Number(response.headers.get("content-length")) > PICTURE_BYTES) {
    return void response.body?.cancel();
  }
  // It decodes only pixels, so nothing in a stranger's bytes is run.
  return createImageBitmap(await response.blob());
}
