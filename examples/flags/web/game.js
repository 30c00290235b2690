import { act, draw, join, write } from "./view.js";

const TEAMS = ["#ff5a4d", "#5aa9ff"];

const game = await join();

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const bar = element("bar");

element("host").onclick = () => act(game, { type: "host" });
element("join").onclick = () => act(game, { type: "join" });
element("resume").onclick = () => game.resume();
element("cancel").onclick = () => game.cancel();
bar.oninput = () => game.seek(bar.valueAsNumber);

game.on("match", (match) => (element("lobby").hidden = match !== null));
game.on("slice", (_, score) => write("status", score ? `Red ${score.captures.join(" : ")} Blue` : ""));
game.on("recording", (recording) => {
  element("rewind").hidden = !game.isHost;
  if (!recording) return;
  [bar.min, bar.max] = [`${recording.first_tick}`, `${recording.last_tick}`];
  if (recording.paused_at === null) bar.value = bar.max;
});

const ground = { paving: "#4b5563", red: "#5c2b2b", blue: "#26405c" };
draw(game, ({ kind, fields }) => TEAMS[Number(fields.team)] ?? (kind === "prop" ? "#6b7280" : "white"), ground, () => {});
