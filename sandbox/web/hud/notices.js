// Brief messages at the top of the screen.

import { byId, make } from "./dom.js";

const NOTICES = 3;
const [NOTICE_MS, OFFER_MS] = [4000, 20000];

/**
 * A repeat replaces the notice that it repeats.
 * @param {string} text @param {{label: string, accept(): void}} [offer]
 */
export function notify(text, offer) {
  const list = byId("notices");
  const notice = make("p", { className: "panel" }, make("span", {}, text));
  if (offer) {
    const onclick = () => (notice.remove(), offer.accept());
    notice.append(make("button", { className: "primary", onclick }, offer.label));
  }
  for (const old of [...list.children]) if (old.textContent === notice.textContent) old.remove();
  list.append(notice);
  if (list.children.length > NOTICES) list.firstElementChild?.remove();
  setTimeout(() => notice.remove(), offer ? OFFER_MS : NOTICE_MS);
}
