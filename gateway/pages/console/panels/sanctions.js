// Kicks, mutes and bans: those in force, and the form that imposes one.

import { get, path, post, remove } from "../api.js";
import { button, field, form, toast, valuesOf } from "../controls.js";
import { h } from "../dom.js";
import { when } from "../format.js";
import { actions, aside, heading, list, live, pill, playerLink, section } from "./parts.js";

/** @typedef {import("../answers.js").Sanction} Sanction */

const KINDS = [
  ["kick", "Kick", "kicked"],
  ["mute", "Mute", "muted"],
  ["ban", "Ban", "banned"],
];

/** @param {Sanction} sanction */
function row({ id, kind, player, address, reason, operator, until }) {
  const lift = async () => {
    await remove(path`/sanctions/${id}`);
    toast(`The ${kind} of ${player ?? address} is lifted.`);
  };
  return [
    h(
      "p",
      { class: "row" },
      h("b", {}, player ? playerLink(player) : address),
      pill(kind, kind === "ban" ? "bad" : "warn"),
      aside(`by ${operator}, until ${until ? when(until) : "lifted"}`),
      button("Lift", lift, { class: "small" }),
    ),
    reason && h("p", { class: "hint" }, reason),
  ];
}

/**
 * @param {AbortSignal} signal
 * @param {string} [player] Without one, everybody's.
 */
const inForce = (signal, player) =>
  live(signal, 1000, async () =>
    list((await get("/sanctions", { player })).sanctions.map(row), "No mute or ban is in force."),
  );

/** @param {string} [player] Without one, it asks for an address. */
function imposeForm(player) {
  /** @param {string[]} kind */
  const impose = ([kind, verb, done]) =>
    button(
      verb,
      async () => {
        const { address, reason, duration } = valuesOf(fields);
        const lasts = (kind !== "kick" && duration) || undefined;
        await post("/sanctions", { kind, player, address, reason, duration: lasts });
        toast(`${player ?? address} is ${done}${lasts ? ` for ${lasts}` : ""}.`);
      },
      { class: kind === "ban" && "danger" },
    );
  /** @type {HTMLFormElement} */
  const fields = form(
    // Enter does not say which of the three is meant.
    () => {},
    !player && field("Address or range", "address", { placeholder: "192.0.2.0/24" }),
    h(
      "div",
      { class: "inline" },
      field("Reason", "reason"),
      field("Duration", "duration", { placeholder: "2h, or until lifted" }),
    ),
    actions(KINDS.map(impose)),
  );
  return fields;
}

/** @param {AbortSignal} signal @param {string} player */
export const moderation = (signal, player) =>
  section("Kick, mute and ban", imposeForm(player), inForce(signal, player));

/** @type {import("../panels.js").Panel} */
export const sanctions = ({ signal }) => [
  heading("Sanctions", aside("For a player, open their page")),
  inForce(signal),
  section("By address", imposeForm()),
];
