// A figure, over a small plot of its last minute.

import { h, svg } from "../dom.js";
import { SAMPLES } from "../statuses.js";

/**
 * @param {string} name
 * @param {number[]} values Oldest first.
 * @param {(value: number) => string} format
 * @param {number} limit Near this, the figure is shown as a warning.
 */
export function plot(name, values, format, limit) {
  const [last, most] = [values[values.length - 1], Math.max(...values)];
  // The plot fills its width from the start, and its scale from zero.
  const shown = values.length > 1 ? values : [last, last];
  const points = shown.map(
    (value, nth) =>
      `${((100 * nth) / (shown.length - 1)).toFixed(1)},${(19 - (16 * value) / (most || 1)).toFixed(1)}`,
  );
  return h(
    "div",
    {
      class: last >= 0.9 * limit ? "plot warn" : "plot",
      title: `At most ${format(most)} in the last ${SAMPLES} s`,
    },
    h("dt", {}, name),
    h(
      "dd",
      {},
      format(last),
      svg(
        "svg",
        { viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" },
        svg("polygon", { points: `0,20 ${points.join(" ")} 100,20` }),
        svg("polyline", { points: points.join(" ") }),
      ),
    ),
  );
}
