// The tabs, and the panels under each. A tab opens its first.

import { assets } from "./panels/assets.js";
import { audit } from "./panels/audit.js";
import { entity } from "./panels/entity.js";
import { history } from "./panels/history.js";
import { job } from "./panels/job.js";
import { jobs } from "./panels/jobs.js";
import { match, matches } from "./panels/matches.js";
import { player } from "./panels/player.js";
import { players } from "./panels/players.js";
import { recording } from "./panels/recording.js";
import { recordings } from "./panels/recordings.js";
import { sanctions } from "./panels/sanctions.js";
import { zones } from "./panels/zones.js";

/**
 * @typedef {object} Context
 * @property {import("./map/map.js").WorldMap} map
 * @property {import("./statuses.js").Statuses} statuses
 * @property {Record<string, string>} query From the address.
 * @property {AbortSignal} signal Aborts when the panel closes.
 */

/** @typedef {(context: Context) => import("./dom.js").Content} Panel */

/** @type {{name: string, panels: Record<string, Panel>}[]} */
export const TABS = [
  { name: "Zones", panels: { zones, entity } },
  { name: "Players", panels: { players, player } },
  { name: "History", panels: { history } },
  { name: "Undos", panels: { undos: jobs, undo: job } },
  { name: "Recordings", panels: { recordings, recording } },
  { name: "Matches", panels: { matches, match } },
  { name: "Assets", panels: { assets } },
  { name: "Sanctions", panels: { sanctions } },
  { name: "Audit", panels: { audit } },
];
