/** Lists the routes of the gateway's OpenAPI document, each with a form to try it. */

import { tree } from "./schema.js";
import { make, prose } from "./text.js";
import { trial } from "./trial.js";

/**
 * @typedef {import("./schema.js").Schema} Schema
 * @typedef {import("./schema.js").Named} Named
 * @typedef {Record<string, {schema?: Schema} | undefined>} Content
 * @typedef {{name: string, in: string, required: boolean, description: string, schema: Schema}} Parameter
 *
 * @typedef {object} Operation
 * @property {string} operationId
 * @property {string} summary
 * @property {string} [description]
 * @property {string[]} tags
 * @property {{token: string[]}[]} security
 * @property {Parameter[]} [parameters]
 * @property {{description?: string, content: Content}} [requestBody]
 * @property {Record<string, {description: string, content?: Content}>} responses
 *
 * @typedef {Operation & {method: string, path: string}} Route
 *
 * @typedef {object} Api
 * @property {{description: string}} info
 * @property {{name: string}[]} tags
 * @property {Record<string, Record<string, Operation>>} paths
 * @property {{schemas: Named}} components
 */

const about = /** @type {HTMLElement} */ (document.getElementById("about"));
const find = /** @type {HTMLInputElement} */ (document.getElementById("find"));
const token = /** @type {HTMLInputElement} */ (document.getElementById("token"));

/** @type {(route: Route, named: Named) => HTMLElement} */
function reference({ description, requestBody, responses }, named) {
  /** @type {(content?: Content) => HTMLElement[]} */
  const fields = (content) => {
    const schema = content?.["application/json"]?.schema;
    return schema ? [tree(schema, named)] : [];
  };
  const side = make("div", {});
  if (description) side.append(make("p", {}, ...prose(description)));
  if (requestBody) side.append(make("h3", {}, "Body"), ...prose(requestBody.description), ...fields(requestBody.content));
  side.append(make("h3", {}, "Answers"));
  for (const [status, { description, content }] of Object.entries(responses)) {
    const code = make("b", { className: status < "400" ? "good" : "bad" }, `${status} `);
    side.append(make("div", {}, code, ...prose(description)), ...fields(content));
  }
  return side;
}

/** @type {(route: Route, named: Named) => HTMLDetailsElement} */
function card(route, named) {
  const summary = make(
    "summary",
    {},
    make("b", { className: route.method }, route.method),
    make("code", {}, route.path),
    make("span", { className: "quiet" }, route.summary),
    make("small", { className: "quiet" }, route.security[0]?.token[0] ?? "open"),
  );
  const form = "101" in route.responses ? [] : [trial(route, token)];
  const sides = make("div", { className: "sides" }, reference(route, named), ...form);
  const id = route.operationId;
  return make("details", { id, className: "route", open: location.hash === `#${id}` }, summary, sides);
}

/** @type {(api: Api) => void} */
function show({ info, tags, paths, components }) {
  const routes = Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({ ...operation, method, path })),
  );
  const sections = tags.map(({ name }) => {
    const cards = routes.filter((it) => it.tags.includes(name)).map((it) => card(it, components.schemas));
    return { cards, section: make("section", {}, make("h2", {}, name), ...cards) };
  });
  const nothing = make("p", { hidden: true, className: "quiet" }, "No route matches.");
  about.replaceChildren(...prose(info.description));
  about.after(...sections.map((it) => it.section), nothing);
  document.querySelector("details[open]")?.scrollIntoView();
  find.oninput = () => {
    const words = find.value.toLowerCase().split(" ");
    for (const { cards, section } of sections) {
      for (const it of cards) it.hidden = !words.every((word) => it.firstChild?.textContent?.toLowerCase().includes(word));
      section.hidden = cards.every((it) => it.hidden);
    }
    nothing.hidden = sections.some((it) => !it.section.hidden);
  };
}

fetch("../openapi.json")
  .then((response) => response.json())
  .then(show)
  .catch((error) => about.replaceChildren(`The gateway's routes could not be read: ${error.message}`));
