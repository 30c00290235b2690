// The models of what moves: players, drones, piles of items and assets' instances.

import { ITEMS } from "../rules.js";
import { WHITE } from "./mesh.js";
import { COLOURS, TEAM_COLOURS, TILE, noise, rgb } from "./tiles.js";

/** @typedef {import("/everzone.js").Entity} Entity */
/** @typedef {import("./mesh.js").Mesh} Mesh */
/** @typedef {import("./mesh.js").Stance} Stance */

const SHIRTS = [0xf2683c, 0x3d8bfd, 0x9b6bf2, 0xf5b82e, 0x19b8a6, 0xf06595, 0xf4f1ea].map(rgb);
const SKINS = [0xf6cfa6, 0xe0ac7e, 0xb57c50, 0x7f5234].map(rgb);
const HAIRS = [0x3a2a20, 0x7a4a21, 0xe0b34c, 0x1f2230, 0xb5482a].map(rgb);
const [TROUSERS, DARK, METAL] = [0x39466b, 0x20232e, 0xe8ecf2].map(rgb);

/**
 * Always the same choice for the same text.
 * @template T @param {T[]} choices @param {string} text
 */
function pick(choices, text) {
  const key = [...text].reduce((sum, it) => (sum * 31 + it.charCodeAt(0)) | 0, 7);
  return choices[Math.floor(noise(key, choices.length) * choices.length)];
}

/**
 * @param {Mesh} mesh @param {Entity} entity @param {Stance} stance
 * @param {number} stride The swing of the legs, in radians.
 */
export function person(mesh, { player = "", fields }, stance, stride) {
  const shirt = { colour: TEAM_COLOURS[fields.team] ?? pick(SHIRTS, player) };
  const [skin, hair] = [SKINS, HAIRS].map((colours) => ({ colour: pick(colours, player) }));
  mesh.box(stance, [0, 0.62, 0], [0.54, 0.64, 0.32], shirt);
  mesh.box(stance, [0, 1.26, 0], [0.5, 0.46, 0.48], skin);
  mesh.box(stance, [0, 1.62, 0], [0.55, 0.18, 0.53], hair);
  mesh.box(stance, [0, 1.32, -0.17], [0.55, 0.3, 0.19], hair);
  for (const side of [-1, 1]) {
    const leg = { ...stance, swing: side * stride, hinge: 0.62 };
    const arm = { ...stance, swing: -side * stride, hinge: 1.18 };
    mesh.box(leg, [0.14 * side, 0, 0], [0.25, 0.62, 0.27], { colour: TROUSERS });
    mesh.box(arm, [0.37 * side, 0.84, 0], [0.19, 0.4, 0.22], shirt);
    mesh.box(arm, [0.37 * side, 0.64, 0], [0.17, 0.2, 0.2], skin);
    mesh.box(stance, [0.11 * side, 1.43, 0.24], [0.08, 0.11, 0.02], { colour: DARK });
  }
}

/** @param {Mesh} mesh @param {Entity} entity @param {Stance} stance @param {number} time */
export function drone(mesh, { fields }, stance, time) {
  mesh.box(stance, [0, 0, 0], [0.8, 0.45, 0.8], { colour: TEAM_COLOURS[fields.team] ?? METAL });
  mesh.box(stance, [0, 0.13, 0.4], [0.5, 0.18, 0.06], { colour: WHITE, glows: true });
  mesh.box(stance, [0, 0.45, 0], [0.14, 0.25, 0.14], { colour: DARK });
  for (const blade of [0, Math.PI / 2])
    mesh.box({ ...stance, yaw: 14 * time + blade }, [0, 0.7, 0], [1.7, 0.04, 0.16], {
      colour: METAL,
    });
}

/** @param {Mesh} mesh @param {Entity} entity @param {Stance} stance @param {number} time */
export function pile(mesh, { inventory }, { at }, time) {
  ITEMS.filter((item) => inventory[item]).forEach((item, nth) => {
    const base = [0, 0.2 + 0.38 * nth + 0.07 * Math.sin(3 * time), 0];
    mesh.box({ at, yaw: 1.5 * time + nth }, base, [0.32, 0.32, 0.32], { colour: COLOURS[item] });
  });
}

/**
 * A picture on a stand, or a statue for an asset that is no picture.
 * @param {Mesh} mesh @param {Entity} entity @param {Stance} stance
 * @param {number | undefined} tile The picture's layer.
 */
export function instance(mesh, { asset = "" }, stance, tile) {
  mesh.box(stance, [0, 0, 0], [0.9, 0.3, 0.9], { colour: WHITE, tile: TILE.stone });
  if (tile === undefined) {
    const colour = pick(SHIRTS, asset);
    return mesh.box({ ...stance, swing: 0.8, hinge: 1.1 }, [0, 0.75, 0], [0.7, 0.7, 0.7], {
      colour,
    });
  }
  mesh.box(stance, [0, 0.3, 0], [2.1, 2.1, 0.12], { colour: COLOURS.wood });
  mesh.box(stance, [0, 0.42, 0], [1.86, 1.86, 0.16], { colour: WHITE, tile, glows: true });
}
