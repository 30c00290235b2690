// One undo, redo or preview: what it changes, what it spares, and how far it has come.

import { go } from "../address.js";
import { get, path, post } from "../api.js";
import { button } from "../controls.js";
import { h } from "../dom.js";
import { counted, when, whole } from "../format.js";
import { blockAt } from "../map/map.js";
import { holderName } from "./entries.js";
import { jobName, jobPill, selection } from "./jobs.js";
import {
  actions,
  aside,
  empty,
  facts,
  heading,
  items,
  link,
  list,
  live,
  notice,
  section,
  spot,
} from "./parts.js";

/** @typedef {import("../answers.js").Job} Job */
/** @typedef {import("../map/screen.js").Mark} Mark */

/** @param {Job} job */
const isOver = ({ state }) => ["done", "cancelled", "failed"].includes(state);

/** @param {Job} job @returns {Mark[]} */
const marksOf = ({ places: { side, squares }, conflicts }) => [
  ...squares.map(([x, z]) => /** @type {Mark} */ ({ area: [x, z, side, side], tone: "good" })),
  ...conflicts.flatMap(({ at }) =>
    at ? [/** @type {Mark} */ ({ area: blockAt(at), tone: "bad" })] : [],
  ),
];

/**
 * What can be done next.
 * @param {Job} job
 */
function choices(job) {
  const { id, kind, dry_run, filter, reverses, reversed_by, state, edits } = job;
  /** @param {string} route @param {object} [body] */
  const start = (route, body) => async () => go("undo", { id: (await post(route, body)).id });
  if (!isOver(job))
    return button("Cancel", () => post(path`/undos/${id}/cancel`), { class: "danger" });
  if (kind === "purge" || state === "failed" || !edits) return null;
  if (!dry_run)
    return !reversed_by && button("Reverse it…", start(path`/undos/${id}/redo`, { dry_run: true }));
  const run = reverses ? start(path`/undos/${reverses}/redo`) : start("/undos", { filter });
  return state === "done" && button(`Run this ${kind}`, run, { class: "primary" });
}

/** @param {Job} job @param {import("../map/map.js").WorldMap} map */
function describe(job, map) {
  const { dry_run, edits, total_edits, applied, skipped, conflicts, reverses, reversed_by } = job;
  /** @param {string} name @param {number} count @param {string} tone */
  const figure = (name, count, tone) =>
    h("div", { class: tone }, h("dt", {}, name), h("dd", {}, whole(count)));
  /** @param {Job["conflicts"][0]} it */
  const conflict = ({ at, entity, by }) =>
    h(
      "p",
      { class: "row" },
      at
        ? spot(map, holderName({ at }), at)
        : link(holderName({ entity }), "entity", { id: entity }),
      aside(by ? `later work by ${by}` : "cannot be changed"),
    );
  const shortfall = items(job.shortfall);
  return [
    heading(jobName(job), jobPill(job), aside(dry_run && "nothing has changed yet")),
    h("p", {}, selection(job)),
    h(
      "dl",
      { class: "figures" },
      figure("Edits", edits, ""),
      figure(dry_run ? "To put right" : "Put right", applied, "good"),
      figure("Left alone", skipped, "bad"),
    ),
    h(
      "div",
      { class: "stack" },
      !isOver(job) && [
        h("progress", { max: total_edits || 1, value: total_edits ? edits : undefined }),
        aside(`${job.stage}: ${whole(edits)} of ${counted(total_edits, "edit")}`),
      ],
      job.error && notice(job.error, "bad"),
      job.waiting.map(({ zone, reason }) => notice(`Waiting for zone ${zone}: ${reason}`)),
      job.past_horizon && notice("The filter reaches back to edits that history no longer has."),
      job.state === "done" && !edits && empty("The filter selects nothing that is left to undo."),
      facts({
        Repaid: items(job.repaid),
        Shortfall: shortfall && [shortfall, aside("used up, or passed to another player")],
        Started: `${when(job.started)}, by ${job.operator}`,
        Reverses: reverses && link(`job ${reverses}`, "undo", { id: reverses }),
        "Reversed by": reversed_by && link(`job ${reversed_by}`, "undo", { id: reversed_by }),
      }),
    ),
    actions(choices(job)),
    skipped > 0 &&
      section(
        "Conflicts",
        list(conflicts.map(conflict), ""),
        skipped > conflicts.length && aside(`and ${whole(skipped - conflicts.length)} more`),
      ),
  ];
}

/** @type {import("../panels.js").Panel} */
export function job({ map, query, signal }) {
  map.enter(null);
  return live(signal, 250, async (stop) => {
    /** @type {Job} */
    const job = await get(path`/undos/${query.id}`);
    signal.throwIfAborted();
    const marks = marksOf(job);
    map.mark(marks);
    map.refresh();
    if (isOver(job)) {
      map.frame(marks.map((it) => it.area));
      stop();
    }
    return describe(job, map);
  });
}
