// Signs the player in, and starts the game. A page has one session: to play again, it reloads.

import { connect, lastPlayer } from "/everzone.js";
import { byId } from "./hud/dom.js";
import { icon } from "./hud/icons.js";
import { play } from "./play.js";
import { BLOCKS, VERSION } from "./rules.js";
import { Renderer } from "./view/renderer.js";

const gateway = new URL(".", location.href);
const [door, problem] = [byId("door"), byId("door-problem")];
const [form, name] = [byId("join", HTMLFormElement), byId("name", HTMLInputElement)];
const fields = byId("join-fields", HTMLFieldSetElement);
const view = byId("view", HTMLCanvasElement);
// Without a GPU, smooth edges would cost most of each frame.
const gl =
  view.getContext("webgl2", { alpha: false, failIfMajorPerformanceCaveat: true }) ??
  view.getContext("webgl2", { alpha: false, antialias: false });

/** @param {string} reason */
function showDoor(reason) {
  problem.textContent = reason.replace(/^./, (first) => first.toUpperCase());
  [door.hidden, byId("hud").hidden, fields.disabled] = [false, true, !gl];
  name.focus();
}

/** @param {WebGL2RenderingContext} gl */
async function join(gl) {
  [fields.disabled, problem.textContent] = [true, ""];
  const options = { name: name.value.trim(), storage: localStorage, version: VERSION };
  /** @type {import("./rules.js").Game | void} */
  const game = await connect(gateway, options).catch((error) => showDoor(error.message));
  if (!game) return;
  [door.hidden, byId("hud").hidden] = [true, false];
  game.on("close", (error) => {
    showDoor(`the game has stopped: ${error.message}`);
    [form.hidden, byId("again").hidden] = [true, false];
  });
  play(game, new Renderer(gl));
}

byId("door-blocks").append(...BLOCKS.slice(0, 5).map(icon));
byId("again").onclick = () => location.reload();
view.addEventListener("webglcontextlost", (event) => event.preventDefault());
view.addEventListener("webglcontextrestored", () => location.reload());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (gl) join(gl);
});
// After "Change name", the last player is offered but does not join.
const isAsking = sessionStorage.getItem("sandbox asks") !== null;
sessionStorage.removeItem("sandbox asks");
byId("change-name").onclick = () => {
  sessionStorage.setItem("sandbox asks", "");
  location.reload();
};
name.value = lastPlayer(gateway, localStorage) ?? "";
if (gl && name.value && !isAsking) join(gl);
else showDoor(gl ? "" : "this game needs WebGL 2, which this browser lacks or has turned off");
