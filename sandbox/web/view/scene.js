// Puts a frame together from the terrain, the figures and the effects.

import { distance, isSolid } from "../rules.js";
import { Effects, flame, glow } from "./effects.js";
import { drone, instance, person, pile } from "./figures.js";
import { Mesh } from "./mesh.js";
import { Pictures } from "./pictures.js";
import { HAZE_M } from "./renderer.js";
import { Terrain } from "./terrain.js";

/** @typedef {import("/everzone.js").Entity} Entity */
/** @typedef {import("/everzone.js").Vec3} Vec3 */
/** @typedef {{entity: Entity, at: Vec3, yaw: number, pace: number, phase: number}} Figure */

/** In a crowd, only the nearest are drawn. */
const FIGURES = 150;
/** @type {import("./mesh.js").Paint} */
const SHADOW = { colour: [0.05, 0.12, 0.1], alpha: 0.22 };

export class Scene {
  #game;
  #renderer;
  #camera;
  #terrain;
  #pictures;
  #effects;
  /** @type {Map<Entity, Figure>} */
  #figures = new Map();
  /** What is solid, the player, and what is see-through. */
  #meshes = [new Mesh(), new Mesh(), new Mesh()];
  /** @type {import("./renderer.js").Model[]} */
  #models = [];
  #age = 0;

  /**
   * @param {import("../rules.js").Game} game @param {import("./renderer.js").Renderer} renderer
   * @param {import("./camera.js").Camera} camera
   */
  constructor(game, renderer, camera) {
    this.#game = game;
    this.#renderer = renderer;
    this.#camera = camera;
    this.#terrain = new Terrain(game, renderer);
    this.#pictures = new Pictures(game, renderer);
    this.#effects = new Effects(game);
    game.on("leave", (entity) => this.#figures.delete(entity));
    game.on("enter", (entity) => {
      if (entity.isStatic) return;
      this.#figures.set(entity, { entity, at: [...entity.position], yaw: 0, pace: 0, phase: 0 });
    });
  }

  /**
   * Returns the figures that it drew, nearest first.
   * @param {number} now @param {number} seconds Since the last frame.
   * @param {Vec3 | undefined} me @param {import("../controls/tools.js").Intent | undefined} intent
   */
  draw(now, seconds, me, intent) {
    const [game, camera, time] = [this.#game, this.#camera, now / 1000];
    const [solid, , clear] = this.#meshes.map((mesh) => mesh.clear());
    // A slow machine has few frames, so each does more of the work.
    const patches = this.#terrain.update(camera, Math.min(Math.max(6, 400 * seconds), 100));
    for (const { cell, fires } of patches) {
      for (const at of fires) flame(solid, at, time);
      for (const [at, { fields }] of cell.blockEntities())
        if (fields.lit) glow(clear, at, 0.4 + 0.35 * Math.sin(16 * time));
    }
    if (intent) glow(clear, intent.at, 0.38, intent.colour);
    this.#effects.draw(solid, time);

    for (const figure of this.#figures.values()) {
      const { position, rotation } = game.interpolate(figure.entity, now);
      move(figure, (figure.entity === game.me && me) || position, rotation[0], seconds);
    }
    /** @param {Figure} figure */
    const range = ({ at }) => distance(at, camera.focus);
    const seen = [...this.#figures.values()]
      .filter((it) => range(it) < HAZE_M[1] && camera.sees(it.at, 3))
      .sort((a, b) => range(a) - range(b))
      .slice(0, FIGURES);
    for (const figure of seen) this.#drawFigure(figure, time);

    this.#age += (Number(game.isPaused) - this.#age) * (1 - Math.exp(-8 * seconds));
    this.#models = this.#meshes.map((mesh, nth) => this.#renderer.upload(mesh, this.#models[nth]));
    this.#renderer.draw(camera, this.#age, {
      solid: [this.#models[0], ...patches.map((it) => it.solid)],
      me: this.#models[1],
      clear: [...patches.map((it) => it.clear).reverse(), this.#models[2]],
    });
    return seen;
  }

  /** @param {Figure} figure @param {number} time */
  #drawFigure({ entity, at, yaw, pace, phase }, time) {
    const [[solid, me, clear], stance] = [this.#meshes, { at, yaw }];
    if (entity.player)
      person(entity === this.#game.me ? me : solid, entity, stance, pace * Math.sin(phase));
    else if (entity.kind === "drone") drone(solid, entity, stance, time);
    else if (entity.kind === "pile") pile(solid, entity, stance, time);
    else {
      const picture = entity.asset ? this.#pictures.layerOf(entity.asset) : undefined;
      instance(solid, entity, { at, yaw: picture ? this.#camera.yaw : time }, picture);
    }
    const ground = this.#game.world.raycast([at[0], at[1] + 0.5, at[2]], [0, -1, 0], 12, {
      isSolid,
    });
    if (ground) clear.decal([at[0], ground.at[1] + 1, at[2]], 0.8, 0.8, SHADOW);
  }
}

/**
 * Eases a figure's turns and steps, and swings its legs as it covers ground.
 * @param {Figure} figure @param {Vec3} to @param {number} degrees @param {number} seconds
 */
function move(figure, [x, y, z], degrees, seconds) {
  const [ease, { at }] = [1 - Math.exp(-16 * seconds), figure];
  const covered = Math.hypot(x - at[0], z - at[2]);
  const turn = (degrees * Math.PI) / 180 - figure.yaw;
  figure.yaw += Math.atan2(Math.sin(turn), Math.cos(turn)) * ease;
  figure.pace += ((covered > 0.5 * seconds ? 0.8 : 0) - figure.pace) * ease;
  figure.phase += 2.4 * covered;
  figure.at = [x, Math.abs(y - at[1]) > 2 ? y : at[1] + (y - at[1]) * ease, z];
}
