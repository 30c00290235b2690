// What operators have asked for, newest first.

import { h } from "../dom.js";
import { when } from "../format.js";
import { paged } from "./paged.js";
import { aside, heading, link, pill } from "./parts.js";

/** @param {import("../answers.js").Deed} deed */
const row = ({ time, operator, address, method, path, body, status }) => [
  h(
    "p",
    { class: "row" },
    link(h("b", {}, operator), "audit", { operator }),
    status === null
      ? pill("no answer", "warn")
      : status < 400
        ? pill("done", "good")
        : pill(`failed: ${status}`, "bad"),
    aside(`${address} · ${when(time)}`),
  ),
  h("code", {}, `${method} ${path}`),
  body && h("code", { class: "aside" }, body),
];

/** @type {import("../panels.js").Panel} */
export const audit = ({ query: { operator }, signal }) => [
  heading("Audit log", operator && link("Show every operator", "audit", {}, "button small")),
  paged(signal, {
    route: "/audit",
    query: { operator },
    key: "entries",
    draw: row,
    ifNone: "No operator has changed anything yet.",
  }),
];
