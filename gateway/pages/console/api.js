// Calls the HTTP API with the operator's token, and notices when the gateway cannot be reached.

const TOKEN = "everzone-console-token";
/** A little longer than a gateway waits for a zone. */
const READ_WAIT_MS = 35_000;

/** Tells of `lost`, `found` and `signed-out`. */
export const connection = new EventTarget();

/** What went wrong with a call. Its status is 0 if the gateway did not answer. */
export class Problem extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The token lasts as long as the tab. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (/** @type {string} */ text) => sessionStorage.setItem(TOKEN, text),
  forget: () => sessionStorage.removeItem(TOKEN),
};

/**
 * A template for paths, which keeps each value within its own segment.
 * @param {TemplateStringsArray} parts
 * @param {(string | number)[]} values
 */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

/**
 * Leaves out what is empty.
 * @param {Query} query
 */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  const text = String(new URLSearchParams(given.map(([key, value]) => [key, String(value)])));
  return text && `?${text}`;
}

/**
 * @param {string} method
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<string>}
 */
async function call(method, route, body) {
  const isRead = method === "GET";
  const lost = () => {
    connection.dispatchEvent(new Event("lost"));
    const doubt = isRead ? "" : " Look whether this was done before you try again.";
    throw new Problem(0, `The server did not answer.${doubt}`);
  };
  const patience = new AbortController();
  if (isRead) setTimeout(() => patience.abort(), READ_WAIT_MS);
  const response = await fetch(`../api${route}`, {
    method,
    headers: { Authorization: `Bearer ${token.get()}` },
    body: body instanceof Blob ? body : JSON.stringify(body),
    cache: "no-store",
    signal: patience.signal,
  }).catch(lost);
  const text = await response.text().catch(lost);
  // Any other error is a proxy's.
  if (!response.ok && response.headers.get("content-type") !== "application/problem+json") lost();
  connection.dispatchEvent(new Event("found"));
  if (response.ok) return text;
  if (response.status === 401) connection.dispatchEvent(new Event("signed-out"));
  const { detail } = JSON.parse(text);
  const sentence = `${detail[0].toUpperCase()}${detail.slice(1)}.`;
  throw new Problem(
    response.status,
    response.status === 403 ? `Not allowed. ${sentence}` : sentence,
  );
}

/** @param {string} route @param {Query} query */
export const getText = (route, query = {}) => call("GET", route + queryString(query));

/** @param {string} route @param {Query} [query] @returns {Promise<any>} */
export const get = (route, query) => getText(route, query).then(JSON.parse);

/** @param {string} route @param {object} [body] @returns {Promise<any>} */
export const post = (route, body) => call("POST", route, body).then(JSON.parse);

/** @param {string} route @returns {Promise<any>} */
export const remove = (route) => call("DELETE", route).then(JSON.parse);
