/** The form that sends one request, and shows its answer. */

import { example } from "./schema.js";
import { make, prose } from "./text.js";

/** @typedef {import("./docs.js").Route} Route */

/** Past this an answer is cut, or the page would crawl. */
const SHOWN_CHARACTERS = 200_000;

/** @type {(text: string) => string} */
const forShell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @type {(response: Response) => Promise<string>} */
async function read(response) {
  const type = response.headers.get("content-type") ?? "";
  if (!/^text|json/.test(type)) return `${(await response.blob()).size} bytes of ${type}`;
  const text = type.includes("json") ? JSON.stringify(await response.json(), null, 2) : await response.text();
  return text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}\n… and more` : text;
}

/** @type {(route: Route) => HTMLTextAreaElement | HTMLInputElement | undefined} */
function bodyField({ requestBody }) {
  const schema = requestBody?.content["application/json"]?.schema;
  if (!schema) return requestBody && make("input", { type: "file", required: true });
  return make("textarea", { rows: 5, spellcheck: false, value: JSON.stringify(example(schema)) });
}

/**
 * @param {Route} route
 * @param {HTMLInputElement} token
 * @returns {HTMLFormElement}
 */
export function trial(route, token) {
  const parameters = (route.parameters ?? []).map((it) => {
    const value = it.required ? String(example(it.schema)) : "";
    return { ...it, input: make("input", { required: it.required, value, spellcheck: false }) };
  });
  const labels = parameters.map(({ name, description, input }) =>
    make("label", {}, make("code", {}, name), " ", make("small", { className: "quiet" }, ...prose(description)), input),
  );
  const field = bodyField(route);
  if (field) labels.push(make("label", {}, make("code", {}, "body"), field));
  const [button, output] = [make("button", {}, "Send"), make("output", {})];

  async function send() {
    let path = route.path;
    const query = new URLSearchParams();
    for (const { name, in: place, input } of parameters) {
      if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(input.value));
      else if (input.value) query.append(name, input.value);
    }
    const url = Object.assign(new URL(`..${path}`, location.href), { search: String(query) });
    const [method, isGuarded] = [route.method.toUpperCase(), route.security.length > 0];
    const body = field instanceof HTMLInputElement ? field.files?.[0] : field?.value;
    const curl = [
      `curl -X ${method}`,
      ...(isGuarded ? ['-H "Authorization: Bearer $(everzone token)"'] : []),
      ...(body ? [`--data-binary ${forShell(body instanceof File ? `@${body.name}` : body)}`] : []),
      forShell(url.href),
    ];
    output.replaceChildren(make("pre", { className: "quiet" }, curl.join(" ")));
    const headers = new Headers();
    if (isGuarded && token.value.trim()) headers.set("Authorization", `Bearer ${token.value.trim()}`);
    const response = await fetch(url, { method, headers, body });
    const status = make("b", { className: response.ok ? "good" : "bad" }, `${response.status} ${response.statusText}`);
    output.append(status, make("pre", {}, await read(response)));
    if (response.status === 401) token.focus();
  }

  /** @type {(event: Event) => Promise<void>} */
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    await send().catch((error) => output.append(make("b", { className: "bad" }, `No answer: ${error.message}`)));
    button.disabled = false;
  }
  return make("form", { onsubmit }, make("h3", {}, "Try it"), ...labels, button, output);
}
