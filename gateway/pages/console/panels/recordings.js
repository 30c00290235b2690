// Which zones are recording, and the way to start.

import { go } from "../address.js";
import { path, post } from "../api.js";
import { button, confirm } from "../controls.js";
import { h, show } from "../dom.js";
import { FIRST_MATCH, clock, zoneName } from "../format.js";
import { aside, empty, heading, link, list, pill } from "./parts.js";

/** @param {number} zone @param {boolean} watch_only */
export async function record(zone, watch_only) {
  const consequence =
    "So that it can be rewound, nothing crosses its borders until the recording stops. That is after ten minutes at most.";
  if (
    !watch_only &&
    zone < FIRST_MATCH &&
    !(await confirm(`Wall zone ${zone} and record it?`, consequence, "Wall and record"))
  )
    return;
  go("recording", { id: (await post(path`/zones/${zone}/recordings`, { watch_only })).id });
}

/** @param {import("../answers.js").Recording} recording */
export const recordingPill = ({ paused_at, watch_only }) =>
  paused_at === null ? pill(watch_only ? "watching" : "recording", "good") : pill("paused", "warn");

/** @type {import("../panels.js").Panel} */
export function recordings({ map, statuses, signal }) {
  /** @param {import("../answers.js").Zone} zone */
  const row = ({ id, recording, state }) =>
    h(
      "p",
      { class: "row" },
      h("b", {}, zoneName(id)),
      state === "down"
        ? pill(state, "bad")
        : recording
          ? [
              recordingPill(recording),
              aside(clock((recording.last_tick - recording.first_tick) / map.world.tick_hz)),
              link("Open", "recording", { id: recording.id }, "button small primary"),
            ]
          : [
              aside(),
              button("Watch only", () => record(id, true), { class: "small" }),
              button("Record", () => record(id, false), { class: "small" }),
            ],
    );
  const rows = h("div", {}, empty("Loading…"));
  statuses.watch(signal, (zones) => show(rows, list(zones.map(row), "")));
  return [
    heading("Recordings"),
    h(
      "p",
      { class: "hint" },
      "A recording keeps a zone's last ten minutes, so that you can rewind it for everyone there. With watch only, you can look back and players notice nothing.",
    ),
    rows,
  ];
}
