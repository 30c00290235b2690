// A newcomer's list of things to try, ticked as they do them.

import { byId } from "./dom.js";

/**
 * Returns the function that ticks off a deed: an action's type, or "rewind".
 * @param {import("../rules.js").Game} game
 */
export function startChecklist(game) {
  const [list, key] = [
    byId("checklist", HTMLDetailsElement),
    `sandbox done ${game.welcome.player}`,
  ];
  const done = new Set(localStorage.getItem(key)?.split(" "));
  const items = [...list.querySelectorAll("li")];
  const show = () => {
    for (const item of items)
      item.classList.toggle("done", !!item.dataset.deeds?.split(" ").some((it) => done.has(it)));
    const count = items.filter((item) => item.classList.contains("done")).length;
    byId("checklist-count").textContent = `${count} of ${items.length}`;
    return count;
  };
  /** @param {string} deed */
  const tick = (deed) => {
    if (done.has(deed)) return;
    localStorage.setItem(key, [...done.add(deed)].join(" "));
    show();
  };
  list.open =
    show() < items.length && matchMedia("(min-width: 900px) and (min-height: 600px)").matches;
  game.on("recording", () => game.isPaused && game.isHost && tick("rewind"));
  byId("checklist-console").onclick = () => tick("console");
  return tick;
}
