// Builds and updates elements. A string only ever becomes text, so nothing here can make markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Content[]} content */
const nodes = (content) =>
  content
    .flat(2)
    .flatMap((it) => (it instanceof Node ? [it] : it || it === 0 ? [new Text(String(it))] : []));

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
function fill(element, attributes, content) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (value !== false && value !== undefined)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(content));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export const h = (tag, attributes = {}, ...content) =>
  fill(document.createElement(tag), attributes, content);

/** @param {string} tag @param {Attributes} attributes @param {Content[]} content */
export const svg = (tag, attributes, ...content) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);

/**
 * Gives `parent` this content. It keeps the nodes that it can, so that focus, a selection and a
 * click under way outlast an update. Of their handlers it updates `onclick`.
 * @param {Node} parent
 * @param {Content[]} content
 */
export function show(parent, ...content) {
  const [old, wanted] = [[...parent.childNodes], nodes(content)];
  wanted.forEach((node, nth) => (old[nth] ? update(old[nth], node) : parent.appendChild(node)));
  old.slice(wanted.length).forEach((node) => node.remove());
}

/** @param {ChildNode} old @param {Node} node */
function update(old, node) {
  if (old.nodeName !== node.nodeName) return old.replaceWith(node);
  if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
  if (!(old instanceof Element && node instanceof Element)) return;
  for (const name of old.getAttributeNames()) {
    if (!node.hasAttribute(name) && name !== "aria-busy") old.removeAttribute(name);
  }
  for (const { name, value } of node.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && node instanceof HTMLElement) old.onclick = node.onclick;
  show(old, [...node.childNodes]);
}
