// Takes the player to town, and into and out of matches.

import { byId, make } from "./dom.js";
import { notify } from "./notices.js";

/** Short, so that a newcomer sees a whole round. */
const ALONE = { drones: 1, size_m: 48, field_m: 10, warmup_s: 3, round_s: 90 };
const TOGETHER = { size_m: 48, warmup_s: 10, round_s: 180 };
/** Joining a match that has ended does nothing, so the page gives up waiting. */
const ENTER_MS = 8000;
const INVITATIONS = 5;

/**
 * @param {import("../rules.js").Game} game @param {import("../rules.js").Act} act
 * @param {import("../view/camera.js").Camera} camera
 */
export function startLobby(game, act, camera) {
  const [lobby, invitations] = [byId("lobby", HTMLDialogElement), byId("invitations")];

  /** @param {number} match */
  async function join(match) {
    lobby.close();
    if (!(await act({ type: "join_match", match }))) return;
    await game
      .until((world) => world.match !== null, { timeoutMs: ENTER_MS })
      .catch(() => notify(`Match ${match} is not running.`));
  }

  /** @param {Record<string, number>} options */
  const host = (options) => () => (lobby.close(), act({ type: "start_match", options }));
  byId("play-alone").onclick = host(ALONE);
  byId("play-together").onclick = host(TOGETHER);
  byId("lobby-open").onclick = () => lobby.showModal();
  byId("lobby-join").onsubmit = (event) => {
    event.preventDefault();
    join(byId("match-number", HTMLInputElement).valueAsNumber);
  };
  byId("town").onclick = () => act({ type: "go_to_town" });
  byId("leave").onclick = () => game.leaveMatch().catch((error) => notify(error.message));

  game.on("message", (name, { host, match }) => {
    if (name !== "invitation" || host === game.welcome.player) return;
    const accept = () => join(match);
    notify(`${host} has started a match.`, { label: "Join", accept });
    const button = make("button", { type: "button", onclick: accept }, "Join");
    invitations.prepend(make("li", {}, make("bdi", {}, `${host}'s match`), button));
    invitations.children[INVITATIONS]?.remove();
  });

  game.on("match", async (match) => {
    document.body.classList.toggle("in-match", match !== null);
    if (match === null) return;
    byId("invite", HTMLAnchorElement).href = `?match=${match}`;
    // Faces the field.
    const [x, , z] = await game.until(() => game.me?.position).catch(() => [0, 0, 0]);
    camera.yaw = Math.atan2(game.world.size / 2 - x, game.world.size / 2 - z);
  });
  byId("invite").onclick = (event) => {
    event.preventDefault();
    notify(`Friends can join at ${byId("invite", HTMLAnchorElement).href}`, {
      label: "Copy",
      // A page that is not served securely has no clipboard.
      accept: () => navigator.clipboard?.writeText(byId("invite", HTMLAnchorElement).href),
    });
  };

  const invited = Number(new URLSearchParams(location.search).get("match"));
  history.replaceState(null, "", location.pathname);
  const stop = game.on("you", async ({ fields }) => {
    stop();
    if (game.world.match !== null) return;
    if (!fields.visited) await act({ type: "go_to_town" });
    if (invited) join(invited);
  });
}
