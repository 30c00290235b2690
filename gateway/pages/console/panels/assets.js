// Uploads assets, lists them, and places their instances.

import { go } from "../address.js";
import { post } from "../api.js";
import { attempt, button, toast } from "../controls.js";
import { h } from "../dom.js";
import { bytes, place } from "../format.js";
import { blockAt } from "../map/map.js";
import { paged } from "./paged.js";
import { aside, heading, link } from "./parts.js";
import { placeForm } from "./place-form.js";

/** @param {{asset: string, bytes: number}} it */
const row = ({ asset, bytes: size }) =>
  h(
    "p",
    { class: "row" },
    link(h("code", { title: asset }, asset.slice(0, 16)), "assets", { asset }),
    aside(bytes(size)),
    h("a", { href: `../assets/${asset}`, download: asset, class: "button small" }, "Download"),
    link("Place…", "assets", { asset }, "button small"),
  );

/** @type {import("../panels.js").Panel} */
export function assets({ map, query: { asset }, signal }) {
  const chooser = h("input", { type: "file", hidden: true });
  const upload = button("Upload a file", () => chooser.click(), { class: "small primary" });
  chooser.onchange = async () => {
    const [file] = chooser.files ?? [];
    upload.setAttribute("aria-busy", "true");
    await attempt(async () => {
      const stored = await post("/assets", file);
      toast(`${file.name} is uploaded.`);
      go("assets", stored);
    });
    upload.removeAttribute("aria-busy");
    chooser.value = "";
  };
  /** @param {import("../answers.js").Point} position */
  const instance = async (position) => {
    const { entity } = await post("/instances", { asset, position });
    toast(`Placed at ${place(position)}.`);
    map.choose(entity);
    map.frame([blockAt(position)]);
  };
  map.enter(null);
  return [
    heading("Assets", upload, chooser),
    asset && h("div", { class: "card" }, h("code", {}, asset), placeForm(map, "Place", instance)),
    paged(signal, {
      route: "/assets",
      key: "assets",
      draw: row,
      ifNone: "No asset has been uploaded. An asset is any file, named by its hash.",
    }),
  ];
}
