// Turns a cell's blocks into the faces that can be seen.

import { isSolid, roundOf } from "../rules.js";
import { FACES, WHITE, sunlight } from "./mesh.js";
import { TEAM_COLOURS, TILE, rgb, tilesOf } from "./tiles.js";

/** @typedef {import("/everzone.js").Vec3} Vec3 */
/** @typedef {import("../rules.js").Game} Game */
/** @typedef {import("./mesh.js").Mesh} Mesh */

export const CELL_M = 16;
/** A cell with a rim of its neighbours' columns. */
const SIDE = CELL_M + 2;
/** How far down the cliff at the world's edge is drawn. */
const CLIFF_Y = -4;
/** The paved square's radius, in town. */
const SQUARE_M = 8.4;
/** The light in a corner, by how many blocks crowd it. */
const CORNER_LIGHT = [1, 0.8, 0.68, 0.58];
/** What is left of the light under a roof. */
const SHADE = 0.8;
const BORDER = { colour: rgb(0xffffff), alpha: 0.45 };

/**
 * The blocks of a cell and its rim, over the heights at which any has a face to show.
 * @param {Game["world"]} world @param {number} x0 @param {number} z0
 */
function survey(world, x0, z0) {
  const columns = Array.from({ length: SIDE * SIDE }, (_, index) => {
    const [x, z] = [x0 - 1 + (index % SIDE), z0 - 1 + Math.floor(index / SIDE)];
    const isOutside = Math.min(x, z) < 0 || Math.max(x, z) >= world.size;
    return isOutside ? [{ block: "air", from: CLIFF_Y, to: Infinity }] : world.column(x, z);
  });
  const spans = columns.flatMap((column) => column ?? []);
  const low = spans.reduce((y, it) => (isSolid(it.block) ? y : Math.min(y, it.from)), 192) - 3;
  const high = spans.reduce((y, it) => (it.block === "air" ? y : Math.max(y, it.to)), low) + 1;
  const height = high - low + 1;
  // What has not come counts as ground, so that no wall is drawn against it.
  const blocks = Array(SIDE * SIDE * height).fill("stone");
  const roofs = columns.map((column, index) => {
    for (const { block, from, to } of column ?? []) {
      const [start, end] = [from, to + 1].map((y) => Math.min(Math.max(y - low, 0), height));
      blocks.fill(block, index * height + start, index * height + end);
    }
    return column?.filter((it) => isSolid(it.block)).at(-1)?.to ?? -Infinity;
  });
  /** @param {number} x @param {number} z */
  const column = (x, z) => (z - z0 + 1) * SIDE + x - x0 + 1;
  return {
    low,
    high,
    /** @param {number} x @param {number} y @param {number} z @returns {string} */
    block: (x, y, z) => blocks[column(x, z) * height + y - low],
    /** @param {number} x @param {number} z */
    roof: (x, z) => roofs[column(x, z)],
  };
}

/** @typedef {ReturnType<typeof survey>} Survey */

/**
 * Whether a column is in a match's field, or in the town square.
 * @param {Game} game @param {number} x @param {number} z
 */
export function isPaved(game, x, z) {
  const [field, middle] = [roundOf(game)?.field, game.world.size / 2];
  if (field) return Math.min(x, z) >= field.from && Math.max(x, z) <= field.to;
  return game.world.match === null && Math.hypot(x + 0.5 - middle, z + 0.5 - middle) < SQUARE_M;
}

/**
 * The paint of a block's top, and of its other faces.
 * @param {Game} game @param {Survey} land @param {Vec3} at @param {string} block
 * @returns {import("./mesh.js").Paint[]}
 */
function paintsOf(game, land, at, block) {
  const [[x, y, z], { world }] = [at, game];
  const colour = TEAM_COLOURS[world.blockEntity(at)?.fields.team];
  if (colour)
    return Array(2).fill({ colour, tile: block === "wood" ? TILE.paleWood : TILE.paleStone });
  // Grass grows on dirt that has not been dug into.
  const isSod = block === "dirt" && y >= 0 && !isSolid(land.block(x, y + 1, z));
  if (!isSod || land.block(x, y - 1, z) !== "dirt" || land.block(x, y - 2, z) !== "dirt") {
    return tilesOf(block).map((tile) => ({ colour: WHITE, tile }));
  }
  if (isPaved(game, x, z)) return Array(2).fill({ colour: WHITE, tile: TILE.paving });
  const dry = 0.05 * (Math.sin(x / 5 + Math.sin(z / 7)) + Math.sin(z / 6 + Math.sin(x / 9)));
  // Terraces differ a little, so that a step down can be seen from above.
  const light = 1 - 0.06 * (y % 2);
  /** @type {import("./tiles.js").Colour} */
  const meadow = [light + dry, light + dry / 5, light - dry / 2];
  return [TILE.grass, TILE.turf].map((tile) => ({ colour: meadow, tile }));
}

/**
 * The light at each corner of a face, which is less where blocks crowd it.
 * @param {Survey} land @param {Vec3} at @param {(typeof FACES)[number]} face
 */
function lightsOf(land, at, { normal, corners }) {
  const open = at.map((it, axis) => it + normal[axis]);
  const [u, v] = [0, 1, 2].filter((axis) => normal[axis] === 0);
  const sun = sunlight(normal) * (land.roof(open[0], open[2]) > open[1] ? SHADE : 1);
  /** @param {number} alongU @param {number} alongV */
  const filled = (alongU, alongV) => {
    const it = [...open];
    it[u] += alongU;
    it[v] += alongV;
    return Number(isSolid(land.block(it[0], it[1], it[2])));
  };
  return corners.map((corner) => {
    const [a, b] = [2 * corner[u] - 1, 2 * corner[v] - 1];
    const sides = filled(a, 0) + filled(0, b);
    return sun * CORNER_LIGHT[sides === 2 ? 3 : sides + filled(a, b)];
  });
}

/**
 * A dashed line along the cell's low edges, where another zone begins.
 * @param {Game} game @param {Survey} land @param {import("/everzone.js").Cell} cell
 * @param {Mesh} clear
 */
function markBorders({ world }, land, cell, clear) {
  const [x0, z0] = [cell.x * CELL_M, cell.z * CELL_M];
  for (const [dx, dz] of [
    [0, 1],
    [1, 0],
  ]) {
    if ((world.cellAt(x0 - dz, z0 - dx)?.zone ?? cell.zone) === cell.zone) continue;
    for (let along = 0; along < CELL_M; along++) {
      const [x, z] = [x0 + dx * along, z0 + dz * along];
      const centre = [x + (dx ? 0.5 : 0.05), land.roof(x, z) + 1, z + (dz ? 0.5 : 0.05)];
      clear.decal(centre, dx ? 0.6 : 0.1, dz ? 0.6 : 0.1, BORDER);
    }
  }
}

/**
 * Returns the fires, which are drawn anew each frame, and the heights that it spans.
 * @param {Game} game @param {import("/everzone.js").Cell} cell
 * @param {Mesh} solid @param {Mesh} clear
 */
export function meshBlocks(game, cell, solid, clear) {
  const [x0, z0] = [cell.x * CELL_M, cell.z * CELL_M];
  const land = survey(game.world, x0, z0);
  /** @type {Vec3[]} */
  const fires = [];

  /** @param {number} x @param {number} y @param {number} z */
  const add = (x, y, z) => {
    const block = land.block(x, y, z);
    if (block === "air") return;
    if (block === "fire") return void fires.push([x, y, z]);
    let paints;
    for (const face of FACES) {
      const { normal } = face;
      const beside = land.block(x + normal[0], y + normal[1], z + normal[2]);
      if (isSolid(beside) || beside === block) continue;
      const top = block === "water" && land.block(x, y + 1, z) !== block ? 0.88 : 1;
      const corners = face.corners.map(([u, v, w]) => [x + u, y + v * top, z + w]);
      const lights = lightsOf(land, [x, y, z], face);
      paints ??= paintsOf(game, land, [x, y, z], block);
      const paint = paints[normal[1] > 0 ? 0 : 1];
      if (block === "water") clear.quad(corners, { ...paint, alpha: 0.72 }, lights);
      else solid.quad(corners, paint, lights);
    }
  };
  for (let z = z0; z < z0 + CELL_M; z++) {
    for (let x = x0; x < x0 + CELL_M; x++) {
      for (let y = land.low + 2; y < land.high; y++) add(x, y, z);
    }
  }
  markBorders(game, land, cell, clear);
  return { fires, low: land.low, high: land.high };
}
