// The seek bar. The host steers it, and everyone else watches it move.

import { byId, clockFace, setText } from "./dom.js";

/** The speed of each playback button. */
const SPEEDS = { backward: -2, pause: 0, forward: 1 };

export class Rewind {
  #game;
  #bar = byId("seek", HTMLInputElement);
  /** While the host holds the bar, it stays under their finger. */
  #isHeld = false;

  /** @param {import("../rules.js").Game} game */
  constructor(game) {
    this.#game = game;
    this.#bar.oninput = () => game.seek(this.#bar.valueAsNumber);
    this.#bar.onpointerdown = () => (this.#isHeld = true);
    for (const type of ["pointerup", "pointercancel"])
      addEventListener(type, () => (this.#isHeld = false));
    for (const [id, speed] of Object.entries(SPEEDS)) byId(id).onclick = () => game.playback(speed);
    byId("resume").onclick = () => game.resume();
    byId("cancel").onclick = () => game.cancel();
  }

  update() {
    const { world, isHost, isPaused, welcome } = this.#game;
    const [panel, recording] = [byId("rewind", HTMLFieldSetElement), world.recording];
    panel.hidden = !recording || !(isHost || isPaused);
    panel.disabled = !isHost;
    document.body.classList.toggle("paused", isPaused);
    if (!recording) return;

    const { first_tick, last_tick, paused_at, speed, host } = recording;
    const shown = paused_at ?? last_tick;
    if (!this.#isHeld) Object.assign(this.#bar, { min: first_tick, max: last_tick, value: shown });
    const part = (this.#bar.valueAsNumber - first_tick) / Math.max(1, last_tick - first_tick);
    this.#bar.style.setProperty("--part", `${100 * part}%`);
    setText(
      byId("behind"),
      isPaused ? `−${clockFace((last_tick - shown) / welcome.tick_hz)}` : "live",
    );
    const advice = isPaused
      ? "Everyone sees this moment."
      : "You are the host. Drag back to rewind.";
    setText(byId("rewind-advice"), isHost ? advice : `${host ?? "An operator"} is rewinding.`);
    for (const [id, its] of Object.entries(SPEEDS))
      byId(id).ariaPressed = `${isPaused && speed === its}`;
  }
}
