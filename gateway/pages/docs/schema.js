/** Shows a JSON Schema as a tree, and makes an example of it. */

import { make, prose } from "./text.js";

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema} [items]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {unknown[]} [enum]
 * @property {unknown} [const]
 * @property {unknown[]} [examples]
 * @property {number} [minimum]
 */

/** @typedef {Record<string, Schema>} Named */

/** @type {(schema: Schema, named: Named) => Schema} */
const resolve = (schema, named) => ({ ...named[schema.$ref?.split("/").pop() ?? ""], ...schema });

/** @type {(schema: Schema) => Schema[]} */
const choices = (schema) => schema.oneOf ?? schema.anyOf ?? [];

/** @type {(given: Schema, named: Named) => string} */
function typeOf(given, named) {
  const schema = resolve(given, named);
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (values) return values.map((value) => JSON.stringify(value)).join(" | ");
  const { items, additionalProperties: each } = schema;
  const own = [schema.type ?? []].flat().map((type) => {
    if (type === "array" && items) return `${typeOf(items, named)}[]`;
    return type === "object" && typeof each === "object" ? `{name: ${typeOf(each, named)}}` : type;
  });
  const all = own.length ? own : choices(schema).map((choice) => typeOf(choice, named));
  return [...new Set(all)].join(" | ") || "any";
}

/** @type {(given: Schema, named: Named) => HTMLLIElement[]} */
function members(given, named) {
  const schema = resolve(given, named);
  if (schema.items) return members(schema.items, named);
  const fields = Object.entries(schema.properties ?? {}).map(([name, field]) =>
    line(schema.required?.includes(name) ? name : `${name}?`, field, named),
  );
  const forms = choices(schema).filter((choice) => members(choice, named).length);
  if (forms.length === 1) return [...fields, ...members(forms[0], named)];
  /** @type {(form: Schema, index: number) => string} */
  const title = (form, index) => `${index ? "or" : "either"} ${form.properties?.kind?.const ?? ""}`;
  return [...fields, ...forms.map((form, index) => line(title(form, index), form, named))];
}

/** @type {(name: string, schema: Schema, named: Named) => HTMLLIElement} */
function line(name, schema, named) {
  const type = make("code", { className: "quiet" }, ` ${typeOf(schema, named)} `);
  const head = [make("code", {}, name), type, ...prose(schema.description)];
  const inner = members(schema, named);
  if (!inner.length) return make("li", {}, ...head);
  return make("li", {}, make("details", {}, make("summary", {}, ...head), make("ul", {}, ...inner)));
}

/** @type {(schema: Schema, named: Named) => HTMLUListElement} */
export function tree(schema, named) {
  const inner = members(schema, named);
  return make("ul", {}, ...(inner.length ? inner : [line("", resolve(schema, named), named)]));
}

/**
 * The least that a request's schema accepts.
 * @param {Schema} schema
 * @returns {unknown}
 */
export function example(schema) {
  if (schema.examples) return schema.examples[0];
  const [type] = [schema.type].flat();
  if (type === "integer" || type === "number") return schema.minimum ?? 0;
  if (type === "array") return [];
  if (type === "boolean") return false;
  if (type !== "object") return "";
  const fields = Object.entries(schema.properties ?? {}).filter(([name]) => schema.required?.includes(name));
  return Object.fromEntries(fields.map(([name, field]) => [name, example(field)]));
}
