// Numbers, times and places as text.

const SHORT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} number */
export const whole = (number) => number.toLocaleString("en");

/**
 * Such as 1.23K.
 * @param {number} number
 */
export const short = (number) => SHORT.format(number);

/** @param {number} count @param {string} one @param {string} many */
export const counted = (count, one, many = `${one}s`) =>
  `${whole(count)} ${count === 1 ? one : many}`;

/** @param {number} count */
export function bytes(count) {
  const power = Math.max(0, Math.floor(Math.log2(count) / 10));
  const size = count / 1024 ** power;
  return `${size.toFixed(power && size < 100 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} time */
export const milliseconds = (time) => `${time.toFixed(time < 10 ? 2 : 0)} ms`;

/**
 * Such as 1:05.2.
 * @param {number} seconds
 */
export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/**
 * In the reader's time zone, with the date unless it is today's.
 * @param {string} time RFC 3339
 */
export function when(time) {
  const date = new Date(time);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, {
    dateStyle: isToday ? undefined : "medium",
    timeStyle: "medium",
  });
}

/** @param {number[]} point */
export const place = (point) => point.map((metres) => Number(metres.toFixed(1))).join(", ");

/**
 * The inverse of `place`.
 * @param {string} text
 */
export function readPlace(text) {
  const point = text
    .trim()
    .split(/[\s,]+/)
    .map(Number);
  const isPlace = point.length === 3 && point.every(Number.isFinite);
  return isPlace ? /** @type {import("./answers.js").Point} */ (point) : null;
}

/** Matches' ids start here. */
export const FIRST_MATCH = 256;

/** @param {number} zone */
export const zoneName = (zone) => `${zone < FIRST_MATCH ? "Zone" : "Match"} ${zone}`;
