// The fragment names the panel that is open, so links and the back button work.

import { queryString } from "./api.js";

/** @param {string} panel @param {import("./api.js").Query} query */
export const href = (panel, query = {}) => `#/${panel}${queryString(query)}`;

/**
 * Opens a panel, afresh if it is the open one.
 * @param {string} panel
 * @param {import("./api.js").Query} [query]
 */
export function go(panel, query) {
  if (location.hash !== href(panel, query)) history.pushState(null, "", href(panel, query));
  dispatchEvent(new Event("hashchange"));
}

export function here() {
  const [, panel = "", query] = location.hash.match(/^#\/([^?]*)(.*)/) ?? [];
  return { panel, query: Object.fromEntries(new URLSearchParams(query)) };
}
