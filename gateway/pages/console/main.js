// Signs in, lays out the page, and opens the panel that the address names.

import { here, href } from "./address.js";
import { connection, get, token } from "./api.js";
import { attempt, button, toasts } from "./controls.js";
import { h, show } from "./dom.js";
import { counted } from "./format.js";
import { WorldMap } from "./map/map.js";
import { TABS } from "./panels.js";
import { signIn, takeLink } from "./sign-in.js";
import { Statuses } from "./statuses.js";

takeLink();
// A link that is pasted over this page loads nothing by itself.
addEventListener("hashchange", () => takeLink() && location.reload());
const world = await signIn();

const statuses = new Statuses();
const map = new WorldMap(world, statuses);
const tabs = h("nav", { "aria-label": "Panels" });
const summary = h("p", { class: "summary" });
const lost = h("p", { class: "lost", role: "alert" });
const side = h("main", { class: "panel" });
let leaving = new AbortController();

function openPanel() {
  leaving.abort();
  leaving = new AbortController();
  const { panel, query } = here();
  const tab = TABS.find((it) => Object.hasOwn(it.panels, panel)) ?? TABS[0];
  const open = Object.hasOwn(tab.panels, panel) ? tab.panels[panel] : tab.panels.zones;
  show(
    tabs,
    TABS.map((it) =>
      h(
        "a",
        { href: href(Object.keys(it.panels)[0]), "aria-current": it === tab && "page" },
        it.name,
      ),
    ),
  );
  tabs.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  document.title = `${tab.name} · Everzone console`;
  map.clear();
  side.replaceChildren(h("div", {}, open({ map, statuses, query, signal: leaving.signal })));
  side.scrollTop = 0;
}

function signOut() {
  token.forget();
  location.reload();
}

statuses.watch(undefined, (zones) => {
  const unwell = zones.filter((zone) => zone.state !== "running").length;
  const players = zones.reduce((sum, zone) => sum + zone.players, 0);
  summary.className = `summary ${unwell ? "bad" : "good"}`;
  show(
    summary,
    unwell
      ? `${counted(unwell, "zone")} not running`
      : `${world.game} · ${counted(players, "player")}`,
  );
});
connection.addEventListener("lost", () =>
  show(lost, "The connection to the server is lost, so what you see is out of date. Trying again…"),
);
connection.addEventListener("found", () => show(lost));
// Signing in again then says why.
connection.addEventListener("signed-out", () => location.reload(), { once: true });
addEventListener("hashchange", openPanel);

const brand = h(
  "h1",
  {},
  h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }),
  "Everzone",
);
const role = h("span", { class: "pill" });
const header = h(
  "header",
  {},
  brand,
  summary,
  role,
  button("Sign out", signOut, { class: "quiet" }),
);
document.body.replaceChildren(
  h("div", { class: "frame" }, header, tabs, lost, map.element, side),
  toasts,
);
openPanel();
attempt(async () => {
  const me = await get("/me");
  Object.assign(role, { textContent: me.role, title: `Signed in as ${me.name}` });
});
