// The controls of a playhead.

import { attempt, button, field } from "../controls.js";
import { h, show } from "../dom.js";
import { clock } from "../format.js";

const SPEEDS = [-4, -1, 0.25, 1, 4, 16];

/** @param {import("./playhead.js").Playhead} head @param {number} tickHz */
export function seekBar(head, tickHz) {
  const slider = h("input", { type: "range", "aria-label": "Tick" });
  slider.oninput = () => attempt(() => head.moveTo(slider.valueAsNumber));
  const speed = h(
    "select",
    { "aria-label": "Speed" },
    SPEEDS.map((it) => h("option", { value: it, selected: it === 1 }, `${it}×`)),
  );
  speed.onchange = () => attempt(() => head.speed && head.play(Number(speed.value)));
  const play = button("Play", () => head.play(head.speed ? 0 : Number(speed.value)), {
    class: "play",
  });
  const looks = field("Only look", "looks", {
    type: "checkbox",
    onchange: (event) => (head.onlyLooks = event.target.checked),
  });
  looks.title = "Shows the past on this page alone, without pausing the zone";
  const resume = button("Resume from here", () => head.resume(), {
    class: "primary",
    title: "The game goes on from this tick",
  });
  const cancel = button("Back to the present", () => head.cancel());
  const time = h("output");

  head.addEventListener("change", () => {
    if (!head.status) return;
    const [{ first_tick, last_tick, paused_at, watch_only }, { tick }] = [head.status, head];
    Object.assign(slider, { min: first_tick, max: last_tick, value: tick ?? last_tick });
    show(
      time,
      h("b", {}, tick === null ? "Live" : `−${clock((last_tick - tick) / tickHz)}`),
      ` tick ${tick ?? last_tick}`,
    );
    show(play, head.speed ? "Pause" : "Play");
    looks.hidden = resume.hidden = watch_only;
    resume.disabled = paused_at === null || head.onlyLooks;
    cancel.disabled = tick === null;
  });
  return h(
    "div",
    { class: "seek-bar" },
    h("div", { class: "row" }, slider, time),
    h(
      "div",
      { class: "actions" },
      play,
      speed,
      looks,
      h("div", { class: "actions" }, cancel, resume),
    ),
  );
}
