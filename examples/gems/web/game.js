import { act, draw, join, write } from "./view.js";

const game = await join();

game.on("you", ({ inventory }) => write("status", `Gems: ${inventory.gem ?? 0}`));

draw(game, ({ kind }) => (kind === "gem" ? "#6ee7ff" : "white"), { grass: "#3f8f4f", brick: "#b5533c" }, (x, z) => {
  act(game, { type: "build", at: [Math.floor(x), 1, Math.floor(z)] });
});
