// A view from above, with keys to walk. It knows nothing of any one game.

import { connect, lastPlayer } from "/everzone.js";

/** @typedef {import("/everzone.js").Client} Client */
/** @typedef {import("/everzone.js").Entity} Entity */

const PIXELS_A_METRE = 24;
/** @type {Record<string, [number, number]>} */
const KEYS = {
  KeyW: [0, -1], KeyA: [-1, 0], KeyS: [0, 1], KeyD: [1, 0],
  ArrowUp: [0, -1], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowRight: [1, 0],
};

const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/** @param {string} id @param {string} text */
export function write(id, text) {
  /** @type {HTMLElement} */ (document.getElementById(id)).textContent = text;
}

/** Joins as this tab's last player, or as a new one. Its input is `[x, z]`. */
export async function join() {
  const name = lastPlayer(location.origin, sessionStorage) ?? `guest-${Math.random().toString(36).slice(2, 8)}`;
  const game = await connect(location.origin, { name, storage: sessionStorage });
  game.on("state", (state) => write("notice", state === "playing" ? "" : state));
  /** @type {Map<string, [number, number]>} */
  const held = new Map();
  const steer = () => game.input([...held.values()].reduce(([x, z], [dx, dz]) => [x + dx, z + dz], [0, 0]));
  onkeydown = onkeyup = ({ type, code }) => {
    const way = KEYS[code];
    if (way && type === "keydown") held.set(code, way);
    else held.delete(code);
    steer();
  };
  onblur = () => (held.clear(), steer());
  return game;
}

/**
 * Sends an action, and shows the reason if it is refused.
 * @param {Client} game
 * @param {object} action
 */
export function act(game, action) {
  game.act(action).then(() => write("notice", ""), (error) => write("notice", error.message));
}

/**
 * Draws the world in every frame.
 * @param {Client} game
 * @param {(entity: Entity) => string} colourOf
 * @param {Record<string, string>} blocks Their colours.
 * @param {(x: number, z: number) => void} click
 */
export function draw(game, colourOf, blocks, click) {
  let [left, top] = [0, 0];
  canvas.onclick = ({ offsetX, offsetY }) => click(left + offsetX / PIXELS_A_METRE, top + offsetY / PIXELS_A_METRE);
  requestAnimationFrame(function frame(now) {
    requestAnimationFrame(frame);
    if (!game.me) return;
    [canvas.width, canvas.height] = [innerWidth, innerHeight];
    const [width, depth] = [innerWidth / PIXELS_A_METRE, innerHeight / PIXELS_A_METRE];
    const [x, , z] = game.interpolate(game.me, now).position;
    [left, top] = [x - width / 2, z - depth / 2];
    pen.scale(PIXELS_A_METRE, PIXELS_A_METRE);
    pen.translate(-left, -top);
    for (let x = Math.floor(left); x < left + width; x++) {
      for (let z = Math.floor(top); z < top + depth; z++) {
        const ground = game.world.column(x, z)?.filter(({ block }) => block !== "air").at(-1);
        pen.fillStyle = ground ? blocks[ground.block] ?? "grey" : "transparent";
        pen.fillRect(x, z, 0.97, 0.97);
      }
    }
    pen.font = "0.5px system-ui";
    pen.textAlign = "center";
    for (const entity of game.world.entities.values()) {
      const [x, , z] = game.interpolate(entity, now).position;
      pen.fillStyle = colourOf(entity);
      pen.beginPath();
      pen.arc(x, z, entity.isStatic ? 0.25 : 0.4, 0, 2 * Math.PI);
      pen.fill();
      if (entity.player) pen.fillText(entity.player, x, z - 0.6);
    }
  });
}
