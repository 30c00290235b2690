// The textures, painted a pixel at a time.

/** @typedef {[number, number, number]} Colour Red, green and blue, from 0 to 1. */

export const TILE_PX = 16;

/** @param {number} hex @returns {Colour} */
export const rgb = (hex) => [(hex >> 16) / 255, ((hex >> 8) & 255) / 255, (hex & 255) / 255];

/**
 * From 0 up to 1, and always the same for the same numbers.
 * @param {number} a @param {number} b
 */
export function noise(a, b = 0) {
  const mixed = Math.imul(Math.imul(a, 0x27d4eb2d) ^ Math.imul(b + 77, 0x165667b1), 0x85ebca6b);
  return (Math.imul(mixed ^ (mixed >>> 15), 0xc2b2ae35) >>> 8) / 2 ** 24;
}

/** @typedef {(x: number, y: number) => [hex: number, light: number]} Painter */

/** @param {number} x @param {number} y @param {number} depth */
const grain = (x, y, depth) => 1 - depth * noise(x, y);

/** @param {number} hex @returns {Painter} */
const planks = (hex) => (x, y) => {
  const isSeam = y % 4 === 3 || x === ((y >> 2) * 7 + 3) % 16;
  return [hex, isSeam ? 0.76 : grain(x >> 2, y, 0.1)];
};

/** @param {number} hex @param {number} mortar @returns {Painter} */
const bricks = (hex, mortar) => (x, y) => {
  const along = (x + (y >> 3) * 4) % 16;
  const isSeam = y % 8 === 7 || along % 8 === 7;
  return [hex, isSeam ? mortar : grain(along >> 3, y >> 3, 0.09) * grain(x, y, 0.05)];
};

/** @param {number} x @param {number} y */
const isRim = (x, y) => x % 15 === 0 || y % 15 === 0;

const [GRASS, DIRT, CHEST, TNT] = [0x7fc24f, 0x9a6b45, 0xc9862f, 0xe5412f];
const LETTERS = ["### #  # ###", " #  ## #  # ", " #  # ##  # ", " #  #  #  # "];

/** @type {Record<string, Painter>} */
const PAINTERS = {
  plain: () => [0xffffff, 1],
  rough: (x, y) => [0xffffff, grain(x >> 1, y >> 1, 0.16)],
  grass: (x, y) => [GRASS, grain(x >> 1, y >> 1, 0.07)],
  turf: (x, y) => (y < 4 + 3 * noise(x >> 1) ? [GRASS, 0.95] : PAINTERS.dirt(x, y)),
  dirt: (x, y) => [DIRT, grain(x >> 1, y >> 1, 0.16)],
  paving: bricks(0xe3d3ae, 0.86),
  stone: bricks(0xb4bac4, 0.74),
  wood: planks(0xdba561),
  paleStone: bricks(0xffffff, 0.74),
  paleWood: planks(0xffffff),
  water: (x, y) => [0x3f9be8, (x + 5 * y) % 16 < 3 && y % 4 === 1 ? 1.3 : 1],
  chestTop: (x, y) => (isRim(x, y) ? [0x5c3a17, 1] : [CHEST, y % 5 ? grain(x >> 2, y, 0.1) : 0.8]),
  chest: (x, y) => {
    if (x > 5 && x < 10 && y > 3 && y < 9) return [0xffe27a, x > 6 && x < 9 && y === 6 ? 0.3 : 1];
    return y === 5 ? [0x5c3a17, 1] : PAINTERS.chestTop(x, y);
  },
  tntTop: (x, y) =>
    Math.hypot(x - 7.5, y - 7.5) < 2 ? [0x33302e, 1] : [TNT, x % 4 && y % 4 ? 1 : 0.8],
  tnt: (x, y) => {
    if (y < 5 || y > 10) return [TNT, x % 4 === 3 ? 0.78 : 1];
    return [LETTERS[y - 6]?.[x - 2] === "#" ? 0x26221f : 0xfaf3e3, 1];
  },
};

/** Each tile's layer in the texture. */
export const TILE = Object.fromEntries(Object.keys(PAINTERS).map((name, layer) => [name, layer]));

/** By layer. */
export const TILES = Object.values(PAINTERS).map((painter) => {
  const image = new ImageData(TILE_PX, TILE_PX);
  for (let at = 0; at < TILE_PX * TILE_PX; at++) {
    const [hex, light] = painter(at % TILE_PX, Math.floor(at / TILE_PX));
    image.data.set([...rgb(hex).map((part) => 255 * part * light), 255], 4 * at);
  }
  const canvas = Object.assign(document.createElement("canvas"), {
    width: TILE_PX,
    height: TILE_PX,
  });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
});

/**
 * The layers of a block's top and sides.
 * @param {string} block
 */
export function tilesOf(block) {
  const side = TILE[block] ?? TILE.rough;
  return [TILE[`${block}Top`] ?? side, side];
}

/** @type {Record<string, Colour>} */
export const TEAM_COLOURS = {
  red: rgb(0xff6257),
  blue: rgb(0x4f9dff),
  green: rgb(0x3ed598),
  yellow: rgb(0xffd447),
};

/** @type {Record<string, Colour>} */
export const COLOURS = {
  dirt: rgb(DIRT),
  stone: rgb(0xb4bac4),
  wood: rgb(0xdba561),
  chest: rgb(CHEST),
  tnt: rgb(TNT),
  fire: rgb(0xff8a2b),
  water: rgb(0x3f9be8),
  gold: rgb(0xffcf3f),
  gem: rgb(0x5fe3f0),
  apple: rgb(0xf0483e),
};
