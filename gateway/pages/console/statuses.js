// Every zone's status, second by second.

import { get } from "./api.js";
import { poll } from "./poll.js";

/** @typedef {import("./answers.js").Zone} Zone */

export const SAMPLES = 60;

export class Statuses extends EventTarget {
  /**
   * Each zone's last statuses, oldest first.
   * @type {Map<number, Zone[]>}
   */
  past = new Map();
  /** @type {Zone[]} */
  zones = [];

  constructor() {
    super();
    poll(new AbortController().signal, 1000, () => this.refresh());
  }

  async refresh() {
    this.zones = (await get("/zones")).zones;
    this.past = new Map(
      this.zones.map((zone) => [
        zone.id,
        [...(this.past.get(zone.id) ?? []), zone].slice(-SAMPLES),
      ]),
    );
    this.dispatchEvent(new Event("change"));
  }

  /**
   * Calls `listener` now and at each change.
   * @param {AbortSignal | undefined} signal
   * @param {(zones: Zone[]) => void} listener
   */
  watch(signal, listener) {
    this.addEventListener("change", () => listener(this.zones), { signal });
    if (this.zones.length) listener(this.zones);
  }
}

/**
 * How a zone is, in a word and a tone.
 * @param {Zone} zone
 * @returns {[string, "good" | "warn" | "bad"]}
 */
export function condition({ state, recording }) {
  if (state !== "running") return [state, "bad"];
  if (recording?.paused_at != null) return ["paused", "warn"];
  return recording?.walled ? ["walled", "warn"] : [state, "good"];
}
