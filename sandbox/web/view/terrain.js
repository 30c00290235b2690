// Keeps a model of each cell in view, and remakes those that change, nearest first.

import { CELL_M, meshBlocks } from "./blocks.js";
import { Mesh } from "./mesh.js";
import { HAZE_M } from "./renderer.js";
import { meshScenery } from "./scenery.js";

/** @typedef {import("/everzone.js").Cell} Cell */
/** @typedef {import("./renderer.js").Model} Model */
/** @typedef {ReturnType<typeof meshBlocks> & {cell: Cell, solid: Model, clear: Model}} Patch */

/** From a cell's middle to its corner. */
const CORNER_M = CELL_M / Math.SQRT2;
/** How far scenery stands above the blocks. */
const TREE_M = 4;

export class Terrain {
  #game;
  #renderer;
  /** @type {Map<Cell, Patch>} */
  #patches = new Map();
  /** @type {Set<Cell>} */
  #stale = new Set();
  #meshes = [new Mesh(), new Mesh()];

  /** @param {import("../rules.js").Game} game @param {import("./renderer.js").Renderer} renderer */
  constructor(game, renderer) {
    this.#game = game;
    this.#renderer = renderer;
    game.on("chunk", ({ x, z }) => this.#touch([x * CELL_M, 0, z * CELL_M], CELL_M));
    game.on("block", (at) => this.#touch(at, 1));
    game.on("blockEntity", (at) => this.#touch(at, 0));
    for (const type of /** @type {const} */ (["enter", "leave"]))
      game.on(type, (entity) => entity.isStatic && this.#touch(entity.position, 0));
    // It says where the field is paved.
    game.on("slice", (id) => {
      if (id === "match-round") for (const cell of this.#patches.keys()) this.#stale.add(cell);
    });
    game.on("unload", (cell) => {
      const patch = this.#patches.get(cell);
      if (patch) for (const model of [patch.solid, patch.clear]) renderer.free(model);
      this.#patches.delete(cell);
      this.#stale.delete(cell);
    });
  }

  /** @param {number[]} at @param {number} reach How far around it faces may have changed. */
  #touch([x, , z], reach) {
    for (const dx of [-reach, 0, reach]) {
      for (const dz of [-reach, 0, reach]) {
        const cell = this.#game.world.cellAt(x + dx, z + dz);
        if (cell?.isLoaded) this.#stale.add(cell);
      }
    }
  }

  /**
   * What the camera sees, nearest first.
   * @param {import("./camera.js").Camera} camera
   * @param {number} budgetMs For remaking. One cell is remade however long that takes.
   */
  update(camera, budgetMs) {
    const [[x, , z], deadline] = [camera.focus, performance.now() + budgetMs];
    /** @param {Cell} cell */
    const range = (cell) => Math.hypot((cell.x + 0.5) * CELL_M - x, (cell.z + 0.5) * CELL_M - z);
    /** @param {Iterable<Cell>} cells */
    const nearest = (cells) =>
      [...cells]
        .filter((it) => range(it) < HAZE_M[1] + CORNER_M)
        .sort((a, b) => range(a) - range(b));
    for (const cell of nearest(this.#stale)) {
      this.#remake(cell);
      if (performance.now() > deadline) break;
    }
    const patches = nearest(this.#patches.keys()).flatMap((cell) => this.#patches.get(cell) ?? []);
    return patches.filter(({ cell, low, high }) => {
      const half = (high + TREE_M - low) / 2;
      const centre = [(cell.x + 0.5) * CELL_M, low + half, (cell.z + 0.5) * CELL_M];
      return camera.sees(centre, Math.hypot(CORNER_M, half));
    });
  }

  /** @param {Cell} cell */
  #remake(cell) {
    const [solid, clear] = this.#meshes.map((mesh) => mesh.clear());
    const blocks = meshBlocks(this.#game, cell, solid, clear);
    for (const entity of cell.entities) if (entity.isStatic) meshScenery(this.#game, entity, solid);
    const old = this.#patches.get(cell);
    this.#patches.set(cell, {
      ...blocks,
      cell,
      solid: this.#renderer.upload(solid, old?.solid),
      clear: this.#renderer.upload(clear, old?.clear),
    });
    this.#stale.delete(cell);
  }
}
