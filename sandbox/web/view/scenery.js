// The static world's trees, rocks, bushes and flowers.

import { isSolid } from "../rules.js";
import { isPaved } from "./blocks.js";
import { TILE, noise, rgb } from "./tiles.js";

const LEAVES = [0x3f9a4b, 0x4daa4a, 0x2f8a55, 0x62b445, 0x3f9a4b, 0xe0a33a].map(rgb);
const PETALS = [0xffffff, 0xffd84a, 0xff8fb1, 0xb69cff].map(rgb);
const [BARK, ROCK, STEM] = [0x7d5636, 0xb9bdc6, 0x4c9a3c].map(rgb);

/**
 * @param {import("../rules.js").Game} game @param {import("/everzone.js").Entity} entity
 * @param {import("./mesh.js").Mesh} solid
 */
export function meshScenery(game, { id, kind, position: at, rotation }, solid) {
  // It has no part in the rules, so it gives way to whatever is built or dug there.
  const { world } = game;
  if (isPaved(game, Math.floor(at[0]), Math.floor(at[2]))) return;
  const ground = world.block([at[0], at[1] - 1, at[2]]);
  if (world.block(at) !== "air" || !ground || !isSolid(ground)) return;
  const [size, hue] = [noise(Number(id), 1), noise(Number(id), 2)];
  const stance = { at, yaw: (rotation[0] * Math.PI) / 180, scale: 0.75 + 0.45 * size };
  const leaves = { colour: LEAVES[Math.floor(hue * LEAVES.length)], tile: TILE.rough };
  if (kind === "tree") {
    solid.box(stance, [0, 0, 0], [0.36, 1.7, 0.36], { colour: BARK, tile: TILE.rough });
    solid.box(stance, [0, 1.6, 0], [1.8, 1.2, 1.8], leaves);
    solid.box(stance, [0, 2.8, 0], [1.1, 0.75, 1.1], leaves);
  } else if (kind === "bush") {
    solid.box(stance, [0, 0, 0], [0.75, 0.55, 0.75], leaves);
  } else if (kind === "flower") {
    solid.box(stance, [0, 0, 0], [0.05, 0.26, 0.05], { colour: STEM });
    solid.box(stance, [0, 0.26, 0], [0.2, 0.1, 0.2], { colour: PETALS[Math.floor(hue * 4)] });
  } else {
    solid.box(stance, [0, 0, 0], [0.65, 0.35, 0.5], { colour: ROCK, tile: TILE.rough });
  }
}
