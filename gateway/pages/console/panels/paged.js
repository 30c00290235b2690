// A list that the server gives a page at a time.

import { get } from "../api.js";
import { button } from "../controls.js";
import { h, show } from "../dom.js";
import { list, live, missing } from "./parts.js";

/**
 * @template Row
 * @param {AbortSignal} signal
 * @param {object} source
 * @param {string} source.route
 * @param {import("../api.js").Query} [source.query]
 * @param {string} source.key Where a page has its rows.
 * @param {(row: Row) => import("../dom.js").Content} source.draw
 * @param {string} source.ifNone
 * @param {(rows: Row[], page: any) => import("../dom.js").Content | void} [source.heard] Gives what goes above them.
 */
export function paged(signal, { route, query, key, draw, ifNone, heard }) {
  /**
   * @param {Row[]} earlier
   * @param {string} [cursor]
   * @returns {Promise<import("../dom.js").Content>}
   */
  const more = async (earlier, cursor) => {
    const page = await get(route, { ...query, limit: 50, cursor });
    const rows = [...earlier, ...page[key]];
    const next =
      page.next && button("Show more", async () => show(element, await more(rows, page.next)));
    const above = (!signal.aborted && heard?.(rows, page)) || null;
    return h(
      "div",
      { class: "stack" },
      missing(page.missing_zones ?? []),
      above,
      list(rows.map(draw), ifNone),
      next,
    );
  };
  const element = live(signal, 0, async (stop) => {
    const content = await more([]);
    stop();
    return content;
  });
  return element;
}
