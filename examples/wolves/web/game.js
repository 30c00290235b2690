import { act, draw, join, write } from "./view.js";

/** @type {Record<string, string>} */
const COLOURS = { wolf: "#b42318", pine: "#2f6b46", stone: "#555", player: "#1d4ed8" };

const game = await join();

game.on("you", ({ fields, inventory }) => write("status", `Health: ${fields.health}. Pelts: ${inventory.pelt ?? 0}`));
game.on("message", (_, player) => write("notice", `${player} was eaten`));

draw(game, ({ kind }) => COLOURS[kind] ?? "black", { snow: "#e8f0f5" }, (x, z) => {
  act(game, { type: "throw", toward: [x, z] });
});
