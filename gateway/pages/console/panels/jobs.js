// The undos, redos and purges that the world remembers.

import { get } from "../api.js";
import { h } from "../dom.js";
import { counted, when } from "../format.js";
import { aside, heading, link, list, live, missing, pill } from "./parts.js";

/** @typedef {import("../answers.js").Job} Job */

/** @param {Job} job */
export const jobName = ({ kind, dry_run }) =>
  `${kind[0].toUpperCase()}${kind.slice(1)}${dry_run ? " preview" : ""}`;

/** @param {Job} job */
export function jobPill({ state, dry_run, reversed_by }) {
  if (reversed_by) return pill("reversed");
  if (state === "done") return pill(dry_run ? "ready" : state, "good");
  return pill(state, { failed: "bad", cancelled: "" }[state] ?? "warn");
}

/** @param {Job} job */
export const selection = ({ filter }) =>
  filter.all
    ? "everything"
    : Object.entries(filter)
        .map(
          ([key, value]) =>
            `${key} ${["since", "until"].includes(key) ? when(String(value)) : value}`,
        )
        .join(" · ");

/** @param {Job} job */
const row = (job) => [
  h(
    "p",
    { class: "row" },
    link(h("b", {}, jobName(job)), "undo", { id: job.id }),
    jobPill(job),
    aside(when(job.started)),
  ),
  h(
    "p",
    { class: "row" },
    selection(job),
    aside(`${counted(job.edits, "edit")}, by ${job.operator}`),
  ),
];

/** @type {import("../panels.js").Panel} */
export const jobs = ({ signal }) => [
  heading("Undos", link("New undo", "history", {}, "button small")),
  live(signal, 2000, async () => {
    /** @type {{undos: Job[], missing_zones: number[]}} */
    const { undos, missing_zones } = await get("/undos");
    const real = undos.filter((job) => !job.dry_run);
    return [
      missing(missing_zones),
      list(
        real.map(row),
        "Nothing has been undone. Filter the history, and preview an undo there.",
      ),
    ];
  }),
];
