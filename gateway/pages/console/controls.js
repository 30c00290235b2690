// Buttons, forms and questions. Whatever the operator starts, they are told if it fails.

import { Problem } from "./api.js";
import { h } from "./dom.js";

const TOAST_MS = { good: 4000, bad: 12_000 };
const TOASTS = 3;

export const toasts = h("div", { class: "toasts", role: "status" });

/** @param {string} text @param {"good" | "bad"} tone */
export function toast(text, tone = "good") {
  const element = h("p", { class: `toast ${tone}` }, text);
  toasts.replaceChildren(...[...toasts.children, element].slice(-TOASTS));
  setTimeout(() => element.remove(), TOAST_MS[tone]);
}

/**
 * Runs an action, and toasts its problem.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    toast(error.message, "bad");
  }
}

/**
 * A second click does not send a write twice.
 * @param {Element} control
 * @param {() => unknown} action
 */
async function occupy(control, action) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  await attempt(action).finally(() => control.removeAttribute("aria-busy"));
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {import("./dom.js").Attributes} attributes
 */
export const button = (label, action, attributes = {}) =>
  h(
    "button",
    { type: "button", ...attributes, onclick: (event) => occupy(event.currentTarget, action) },
    label,
  );

/** @param {string} label @param {string} tone */
export const submit = (label, tone = "primary") => h("button", { class: tone }, label);

/** @param {string} label @param {string} name @param {import("./dom.js").Attributes} attributes */
export const field = (label, name, attributes = {}) =>
  h(
    "label",
    {},
    h("span", {}, label),
    h("input", {
      name,
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: "false",
      ...attributes,
    }),
  );

/**
 * Its fields, trimmed.
 * @param {HTMLFormElement} element
 */
export const valuesOf = (element) =>
  Object.fromEntries(
    [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]),
  );

/**
 * @param {(values: Record<string, string>) => unknown} action
 * @param {import("./dom.js").Content[]} content
 */
export function form(action, ...content) {
  const element = h("form", {}, ...content);
  element.onsubmit = (event) => {
    event.preventDefault();
    occupy(element, () => action(valuesOf(element)));
  };
  return element;
}

/**
 * Asks before something that players will feel.
 * @param {string} title
 * @param {string} consequence
 * @param {string} verb
 * @returns {Promise<boolean>}
 */
export function confirm(title, consequence, verb) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), h("p", {}, consequence));
  const choices = [
    button("Not now", () => dialog.close()),
    button(verb, () => dialog.close("yes"), { class: "danger solid" }),
  ];
  dialog.append(h("div", { class: "actions" }, choices));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((answer) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      answer(dialog.returnValue === "yes");
    });
  });
}
