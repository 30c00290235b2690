// Chat with those nearby.

import { onKey } from "../controls/keys.js";
import { byId, make } from "./dom.js";

const LINES = 30;

/** @param {import("../rules.js").Game} game @param {import("../rules.js").Act} act */
export function startChat(game, act) {
  const [log, input] = [byId("chat-log"), byId("chat-input", HTMLInputElement)];
  game.on("event", (name, chat) => {
    if (name !== "chat") return;
    log.append(
      make("li", {}, make("bdi", {}, chat.from), " ", make("span", { dir: "auto" }, chat.text)),
    );
    if (log.children.length > LINES) log.firstElementChild?.remove();
    log.scrollTop = log.scrollHeight;
  });
  onKey((code) => (code === "Enter" || code === "KeyT") && (input.focus(), true));
  input.onkeydown = ({ key }) => void (key === "Escape" && input.blur());
  byId("chat-form").onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text) act({ type: "say", text });
    input.value = "";
    input.blur();
  };
}
