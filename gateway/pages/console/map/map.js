// The live map: what panels may ask of it, and what a click on it does.

import { go } from "../address.js";
import { get } from "../api.js";
import { attempt, button } from "../controls.js";
import { h, show } from "../dom.js";
import { FIRST_MATCH, zoneName } from "../format.js";
import { Camera, around } from "./camera.js";
import { steer } from "./gestures.js";
import { Scene } from "./scene.js";
import { Screen } from "./screen.js";

/** @typedef {import("../answers.js").Point} Point */
/** @typedef {import("../answers.js").Rectangle} Rectangle */

/** @param {Point} point @returns {Rectangle} */
export const blockAt = ([x, , z]) => [Math.floor(x), Math.floor(z), 1, 1];

export class WorldMap {
  #camera = new Camera();
  #note = h("p", { class: "map-note" });
  #readout = h("p", { class: "map-readout" });
  /** @type {((point: Point) => void) | null} */
  #picker = null;
  /** @type {[left: number, top: number] | null} */
  #pointer = null;
  /**
   * The match that was last asked for, which may still be on its way.
   * @type {number | null}
   */
  #bound = null;
  /** Under the map, for a panel's use. */
  dock = h("div", { class: "map-dock" });

  /**
   * @param {import("../answers.js").World} world
   * @param {import("../statuses.js").Statuses} statuses
   */
  constructor(world, statuses) {
    const camera = this.#camera;
    this.world = world;
    this.screen = new Screen(camera, new Scene(world, null, camera), () => this.#explain());
    this.#frameAll(false);
    /** @type {(number | null)[]} */
    let listed = [];
    statuses.watch(undefined, (zones) => {
      const wasListed = listed.includes(this.#bound);
      listed = zones.map((it) => it.id);
      this.screen.scene.borders.hear(zones);
      // The match that is shown has ended.
      if (wasListed && !listed.includes(this.#bound)) this.enter(null);
    });
    const { element } = this.screen;
    steer(element, camera, {
      click: (left, top) => attempt(() => this.#click(...camera.ground(left, top))),
      hover: (left, top) => (this.#pointer = [left, top]),
    });
    element.onpointerleave = () => (this.#pointer = null);
    addEventListener("keydown", ({ key }) => key === "Escape" && this.pick(null));
    const zoom = h(
      "div",
      { class: "map-zoom" },
      button("+", () => camera.zoom(2), { "aria-label": "Zoom in" }),
      button("−", () => camera.zoom(0.5), { "aria-label": "Zoom out" }),
      button("□", () => this.#frameAll(true), {
        "aria-label": "Show the whole world",
        title: "Show the whole world",
      }),
    );
    this.element = h(
      "section",
      { class: "map" },
      h("div", { class: "map-view" }, element, zoom, this.#note, this.#readout),
      this.dock,
    );
  }

  /** Forgets what the last panel asked for. */
  clear() {
    this.screen.marks = [];
    this.screen.chosen = undefined;
    this.dock.replaceChildren();
    this.pick(null);
    this.view(null);
  }

  /**
   * Shows the world that a zone is in; with null, the open world.
   * @param {number | null} zone
   */
  async enter(zone) {
    const match = zone !== null && zone >= FIRST_MATCH ? zone : null;
    this.#bound = match;
    if (match === this.screen.scene.match) return;
    const world = match === null ? this.world : await get("/world", { zone: match });
    if (match !== this.#bound || match === this.screen.scene.match) return;
    this.screen.scene.close();
    this.screen.scene = new Scene(world, match, this.#camera);
    this.#frameAll(false);
  }

  /** @param {Rectangle[]} rectangles */
  frame(rectangles) {
    if (rectangles.length) this.#camera.frame(around(rectangles), true);
  }

  /** @param {number} zone */
  async frameZone(zone) {
    await this.enter(zone);
    this.frame(this.screen.scene.world.zones.find((it) => it.id === zone)?.rectangles ?? []);
  }

  /** @param {import("./screen.js").Mark[]} marks */
  mark(marks) {
    this.screen.marks = marks;
  }

  /**
   * Rings an entity.
   * @param {string} id
   */
  choose(id) {
    this.screen.chosen = id;
  }

  /**
   * Shows a recorded tick, or the present.
   * @param {Scene["viewed"]} viewed
   */
  view(viewed) {
    const { scene } = this.screen;
    if (viewed?.tick === scene.viewed?.tick) return;
    scene.viewed = viewed;
    this.refresh();
  }

  /** Something is known to have changed. */
  refresh() {
    this.screen.scene.blocks.tiles.refresh();
    this.screen.scene.crowd.refresh();
  }

  /**
   * Gives the next click to `picker`, as a place to stand.
   * @param {((point: Point) => void) | null} picker
   */
  pick(picker) {
    this.#picker = picker;
    this.screen.element.classList.toggle("picking", Boolean(picker));
  }

  /** @param {boolean} glides */
  #frameAll(glides) {
    const { size } = this.screen.scene.world;
    this.#camera.size = size;
    this.#camera.frame([0, 0, size, size], glides);
  }

  /**
   * What is at a point of the ground, if that is in the world.
   * @param {number} x
   * @param {number} z
   */
  #find(x, z) {
    const [{ scene }, { scale }] = [this.screen, this.#camera];
    const [zone, column] = [scene.borders.at(x, z), scene.blocks.at(Math.floor(x), Math.floor(z))];
    /** @type {{id: string, kind: string, player?: string} | undefined} */
    const entity =
      scene.crowd.at(x, z, scale) ?? (column ? undefined : scene.scenery.at(x, z, scale));
    return zone === undefined ? null : { zone, column, entity, x: Math.floor(x), z: Math.floor(z) };
  }

  /** @param {[x: number, z: number]} ground */
  async #click(...ground) {
    const [found, picker, { scene }] = [this.#find(...ground), this.#picker, this.screen];
    if (!found) return;
    const { x, z, column, entity } = found;
    if (entity && !picker)
      return entity.player
        ? go("player", { name: entity.player })
        : go("entity", { id: entity.id });
    const y = column?.y ?? (await scene.terrain.height(x, z));
    this.pick(null);
    if (picker) picker([x + 0.5, y + 1, z + 0.5]);
    // History does not cover matches. On bare ground, what was undone lay just above.
    else if (scene.match === null)
      go("history", { at: `${x},${column?.built ?? y},${z}`, radius: column ? null : 1 });
  }

  /** Says what is under the pointer, and what is not shown. */
  #explain() {
    const { scene } = this.screen;
    const found = this.#pointer && this.#find(...this.#camera.ground(...this.#pointer));
    const what =
      found &&
      (found.entity?.player ??
        found.entity?.kind ??
        found.column?.block ??
        scene.terrain.at(found.x, found.z));
    show(
      this.#readout,
      found && [what && h("b", {}, what), `x ${found.x}, z ${found.z} · ${zoneName(found.zone)}`],
    );
    const notes = [
      this.#picker && "Click the place on the map",
      scene.viewed && `Looking at tick ${scene.viewed.tick}. Players see the present`,
      !scene.showsDetail && "Zoom in to see blocks and scenery",
      scene.isTruncated && "Some places have more blocks or scenery than the map shows",
      scene.crowd.isTruncated && "Zoom in to see every entity",
    ];
    show(this.#note, notes.find(Boolean));
  }
}
