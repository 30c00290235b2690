// How each zone is doing.

import { path, post } from "../api.js";
import { button, confirm, toast } from "../controls.js";
import { h, show } from "../dom.js";
import { bytes, counted, milliseconds, short, whole, zoneName } from "../format.js";
import { condition } from "../statuses.js";
import { actions, aside, empty, notice, pill } from "./parts.js";
import { plot } from "./plot.js";

/** @typedef {import("../answers.js").Zone} Zone */

/** @param {Zone[]} past @param {number} tickHz */
function plots(past, tickHz) {
  const { slots } = past[past.length - 1];
  /** @type {[string, (zone: Zone) => number, (value: number) => string, number?][]} */
  const figures = [
    ["Tick time", (it) => it.tick_ms, milliseconds, 1000 / tickHz],
    ["Deltas/tick", (it) => it.deltas_per_tick, short],
    ["Bytes/tick", (it) => it.bytes_per_tick, bytes],
    [`Slots of ${short(slots)}`, (it) => it.dynamic_entities, whole, slots || Infinity],
    ["Journal lag", (it) => it.journal_lag_ms, milliseconds, 1000],
    ["Journal size", (it) => it.journal_bytes, bytes],
    ["Mail backlog", (it) => it.mail_backlog, short],
    ["Restarts", (it) => it.restarts, whole],
  ];
  return h(
    "dl",
    { class: "plots" },
    figures.map(([name, read, format, limit = Infinity]) =>
      plot(name, past.map(read), format, limit),
    ),
  );
}

/** @param {Zone} zone */
const troubles = ({ state, problems, broken_slices, quarantined }) =>
  state === "down"
    ? ["It does not answer. These are its last known figures.", ...problems]
    : [
        ...(state === "backlogged"
          ? ["Its disk is not keeping up, so it has stopped playing."]
          : []),
        ...problems,
        ...Object.entries(broken_slices).map(([id, fault]) => `Slice ${id} is failing: ${fault}`),
        ...(quarantined.length
          ? [
              `Quarantined: ${counted(quarantined.length, "entity", "entities")}, such as ${quarantined[0]}`,
            ]
          : []),
      ];

/** @type {import("../panels.js").Panel} */
export function zones({ map, statuses, signal }) {
  /** @param {Zone} zone */
  const card = (zone) => {
    const name = zoneName(zone.id);
    const snapshot = async () => {
      await post(path`/zones/${zone.id}/snapshot`);
      toast(`${name} has written a snapshot.`);
    };
    const crash = async () => {
      const consequence =
        "It panics, and restarts from its journal. Its players wait a moment and lose nothing that was acknowledged. Any recording of it ends.";
      if (!(await confirm(`Crash ${name.toLowerCase()}?`, consequence, "Crash it"))) return;
      await post(path`/zones/${zone.id}/crash`);
      toast(`${name} has crashed, and is restarting.`);
      await statuses.refresh();
    };
    return h(
      "article",
      { class: "card", "aria-label": name },
      h(
        "div",
        { class: "heading" },
        h(
          "h2",
          {},
          button(name, () => map.frameZone(zone.id), {
            class: "plain",
            title: "Show it on the map",
          }),
        ),
        pill(...condition(zone)),
        aside(counted(zone.players, "player")),
        actions(
          button("Snapshot", snapshot, { class: "small" }),
          button("Crash", crash, { class: "small danger" }),
        ),
      ),
      plots(statuses.past.get(zone.id) ?? [zone], map.world.tick_hz),
      troubles(zone).map((text) => notice(text)),
    );
  };
  const cards = h("div", { class: "stack tight" }, empty("Loading…"));
  map.enter(null);
  statuses.watch(signal, (zones) => show(cards, zones.map(card)));
  return cards;
}
