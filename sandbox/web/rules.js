// What the page knows of the sandbox's rules. docs/sandbox.md has them all.

/** @typedef {import("/everzone.js").Vec3} Vec3 */

/**
 * @typedef {{type: "place", at: Vec3, block: string}
 *   | {type: "break" | "ignite", at: Vec3}
 *   | {type: "put" | "take", at: Vec3, item: string, count: number}
 *   | {type: "drop" | "pickup" | "eat", item: string, count: number}
 *   | {type: "say", text: string}
 *   | {type: "go_to_town"}
 *   | {type: "start_match", options: Record<string, number>}
 *   | {type: "join_match", match: number}} Action
 */

/** @typedef {import("/everzone.js").Client<Action, {walk: [number, number]}>} Game */

/**
 * Carries out an action, and says whether it was applied. The player is told why not.
 * @typedef {(action: Action) => Promise<boolean>} Act
 */

/**
 * @typedef {object} Round The slice `match-round`.
 * @property {"waiting" | "warmup" | "playing" | "over"} phase
 * @property {number | null} ends_at
 * @property {number} tick_hz
 * @property {{from: number, to: number, height: number}} field
 * @property {string | null} winner
 */

export const VERSION = 1;
export const WALK_M_PER_S = 5;
/** A little short of the server's 8 m, because the player may be walking away. */
export const REACH_M = 7.7;
export const BLOCKS = ["wood", "stone", "dirt", "chest", "tnt", "fire", "water"];
export const ITEMS = ["gold", "gem", "apple"];

/** @param {string} block */
export const isSolid = (block) => block !== "air" && block !== "water" && block !== "fire";

/** @param {number[]} a @param {number[]} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** @param {Game} game @param {Vec3} block */
export function canReach({ me }, block) {
  const from = me?.position;
  const nearest = from?.map((it, axis) => Math.min(Math.max(it, block[axis]), block[axis] + 1));
  return !!from && !!nearest && distance(from, nearest) <= REACH_M;
}

/** @param {Game} game @returns {Round | undefined} */
export const roundOf = (game) => game.world.slices.get("match-round");
