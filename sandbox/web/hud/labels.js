// Names over heads, and what each player has just said.

import { distance } from "../rules.js";
import { byId, make, setText } from "./dom.js";

/** @typedef {import("/everzone.js").Entity} Entity */

const [LABELS, LABEL_M] = [30, 34];
const BUBBLE_MS = 6000;

export class Labels {
  #camera;
  /** @type {Map<Entity, HTMLElement>} */
  #shown = new Map();
  /** @type {WeakMap<Entity, {text: string, until: number}>} */
  #said = new WeakMap();

  /** @param {import("../rules.js").Game} game @param {import("../view/camera.js").Camera} camera */
  constructor(game, camera) {
    this.#camera = camera;
    game.on("event", (name, chat) => {
      if (name !== "chat") return;
      const speaker = [...game.world.entities.values()].find((it) => it.player === chat.from);
      if (speaker)
        this.#said.set(speaker, { text: chat.text, until: performance.now() + BUBBLE_MS });
    });
  }

  /** @param {import("../view/scene.js").Figure[]} figures Nearest first. @param {number} now */
  update(figures, now) {
    const [camera, old] = [this.#camera, this.#shown];
    this.#shown = new Map();
    for (const { entity, at } of figures) {
      const name = entity.player ?? (entity.asset && `asset ${entity.asset.slice(0, 6)}`);
      const [x, y, depth] = camera.project([at[0], at[1] + (entity.asset ? 2.6 : 2.05), at[2]]);
      if (!name || depth < 1 || distance(at, camera.focus) > LABEL_M) continue;
      const label =
        old.get(entity) ??
        byId("labels").appendChild(
          make("div", {}, make("q", { dir: "auto" }), make("bdi", {}, name)),
        );
      const said = this.#said.get(entity);
      setText(label.children[0], said && now < said.until ? said.text : "");
      label.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
      old.delete(entity);
      if (this.#shown.set(entity, label).size === LABELS) break;
    }
    for (const label of old.values()) label.remove();
  }
}
