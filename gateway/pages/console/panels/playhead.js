// Where a recording stands. A seek moves the zone itself; a look moves only this page.

import { Problem, get, path, post } from "../api.js";

/** @typedef {import("../answers.js").Recording} Recording */

export class Playhead extends EventTarget {
  /** @type {Recording | undefined} */
  status;
  /**
   * The tick that only this page shows.
   * @type {number | null}
   */
  #looked = null;
  #lookSpeed = 0;
  #followed = 0;
  /**
   * Where the operator has dragged to, until the zone is there.
   * @type {number | null}
   */
  #wanted = null;
  #isSeeking = false;
  /** Counts commands, so that a status from before one is not taken for its result. */
  #commands = 0;
  #prefersLooking = false;
  /** @type {{tick: number, slices: Record<string, unknown>} | undefined} */
  #seen;

  /**
   * @param {string} id
   * @param {import("../map/map.js").WorldMap} map
   * @param {AbortSignal} signal
   */
  constructor(id, map, signal) {
    super();
    this.id = id;
    this.route = path`/recordings/${id}`;
    this.map = map;
    this.signal = signal;
  }

  get onlyLooks() {
    return this.#prefersLooking || Boolean(this.status?.watch_only);
  }

  set onlyLooks(value) {
    this.#prefersLooking = value;
    this.#look(null, 0);
  }

  /** Null in the present. */
  get tick() {
    return this.#wanted ?? this.#looked ?? this.status?.paused_at ?? null;
  }

  get speed() {
    return this.onlyLooks ? this.#lookSpeed : (this.status?.speed ?? 0);
  }

  /** Reads the status again, and plays a look on. */
  async follow() {
    const commands = this.#commands;
    /** @type {Recording} */
    const status = await get(this.route);
    this.signal.throwIfAborted();
    if (commands === this.#commands) this.#hear(status);
    const [now, last] = [performance.now(), this.#followed];
    this.#followed = now;
    if (this.#looked !== null)
      this.#look(
        this.#looked + (this.#lookSpeed * this.map.world.tick_hz * (now - last)) / 1000,
        this.#lookSpeed,
      );
    return status;
  }

  /**
   * At the tick that is shown.
   * @param {number} zone
   * @returns {Promise<Record<string, unknown>>}
   */
  async slices(zone) {
    const tick = this.#looked;
    if (tick === null) return get(path`/zones/${zone}/slices`);
    try {
      if (this.#seen?.tick !== tick)
        this.#seen = { tick, slices: (await get(`${this.route}/ticks/${tick}`)).slices };
    } catch (error) {
      // The tick has just left the recording, and the next status moves the look on.
      if (!(error instanceof Problem && error.status === 422)) throw error;
    }
    return this.#seen?.slices ?? {};
  }

  /**
   * A drag asks faster than a zone answers, so only the latest tick is sent.
   * @param {number} tick
   */
  async moveTo(tick) {
    if (this.onlyLooks) return this.#look(tick, 0);
    this.#wanted = this.#within(tick);
    this.dispatchEvent(new Event("change"));
    if (this.#isSeeking) return;
    this.#isSeeking = true;
    try {
      for (let sent; sent !== this.#wanted; )
        await this.#command("seek", { tick: (sent = this.#wanted) });
    } finally {
      [this.#isSeeking, this.#wanted] = [false, null];
    }
  }

  /**
   * From the present, playing forward starts at the beginning.
   * @param {number} speed
   */
  async play(speed) {
    if (!this.status) return;
    const { first_tick, last_tick } = this.status;
    if (speed > 0 && (this.tick ?? last_tick) >= last_tick) await this.moveTo(first_tick);
    if (this.onlyLooks) this.#look(this.tick ?? last_tick, speed);
    else await this.#command("playback", { speed });
  }

  resume() {
    return this.#command("resume");
  }

  async cancel() {
    this.#look(null, 0);
    if (this.status?.paused_at !== null) await this.#command("cancel");
  }

  /** @param {string} name @param {object} [body] */
  async #command(name, body) {
    await post(`${this.route}/${name}`, body);
    this.#commands++;
    this.#hear(await get(this.route));
  }

  /** @param {Recording} status */
  #hear(status) {
    if (status.paused_at !== this.status?.paused_at) this.map.refresh();
    this.status = status;
    this.dispatchEvent(new Event("change"));
  }

  /** @param {number} tick */
  #within(tick) {
    const { first_tick = 0, last_tick = 0 } = this.status ?? {};
    return Math.max(first_tick, Math.min(last_tick, Math.round(tick)));
  }

  /**
   * It stops at either end.
   * @param {number | null} tick
   * @param {number} speed
   */
  #look(tick, speed) {
    this.#looked = tick === null ? null : this.#within(tick);
    this.#lookSpeed = tick !== null && this.#looked === Math.round(tick) ? speed : 0;
    this.map.view(this.#looked === null ? null : { recording: this.id, tick: this.#looked });
    this.dispatchEvent(new Event("change"));
  }
}
