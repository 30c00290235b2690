// Wires a session to the view, the controls and the panels, and runs the frames.

import { Pointer } from "./controls/pointer.js";
import { Tools } from "./controls/tools.js";
import { Walking } from "./controls/walking.js";
import { Bag } from "./hud/bag.js";
import { startChat } from "./hud/chat.js";
import { startChecklist } from "./hud/checklist.js";
import { Hotbar } from "./hud/hotbar.js";
import { Labels } from "./hud/labels.js";
import { startLobby } from "./hud/lobby.js";
import { notify } from "./hud/notices.js";
import { Rewind } from "./hud/rewind.js";
import { updateScoreboard } from "./hud/scoreboard.js";
import { Status } from "./hud/status.js";
import { Camera } from "./view/camera.js";
import { Scene } from "./view/scene.js";

/** The panels follow the world at this pace, whatever the frame rate. */
const PANEL_MS = 100;

/** @param {import("./rules.js").Game} game @param {import("./view/renderer.js").Renderer} renderer */
export function play(game, renderer) {
  const tick = startChecklist(game);
  /** @type {import("./rules.js").Act} */
  const act = (action) =>
    game.act(action).then(
      () => (tick(action.type), true),
      (error) => (notify(error.message), false),
    );

  const camera = new Camera(renderer.canvas);
  const [scene, labels] = [new Scene(game, renderer, camera), new Labels(game, camera)];
  const [walking, bag] = [new Walking(game, camera), new Bag(game, act)];
  const tools = new Tools(game, act, camera, new Hotbar(), bag, walking);
  const pointer = new Pointer(camera, (press) => tools.use(press));
  const [status, rewind] = [new Status(game), new Rewind(game)];
  startChat(game, act);
  startLobby(game, act, camera);

  const updatePanels = () => {
    for (const panel of [status, bag, rewind]) panel.update();
    updateScoreboard(game);
  };
  const panels = setInterval(updatePanels, PANEL_MS);
  game.on("close", () => clearInterval(panels));

  let before = performance.now();
  requestAnimationFrame(function frame(now) {
    if (game.state === "closed") return;
    requestAnimationFrame(frame);
    if (renderer.isBusy) return;
    const seconds = Math.max(0, now - before) / 1000;
    before = now;
    const me = walking.whereAmI(now);
    camera.follow(me, seconds);
    labels.update(scene.draw(now, seconds, me, tools.aim(pointer.hover)), now);
  });
}
