// Who and where the player is, and whether the server is there.

import { byId, setText } from "./dom.js";
import { notify } from "./notices.js";

/** @type {Record<string, {during: string, after: string} | undefined>} */
const OUTAGES = {
  waiting: {
    during: "Your zone is restarting, or full. Hold on…",
    after: "Your zone is back, with all that you built.",
  },
  reconnecting: { during: "The connection was lost. Reconnecting…", after: "Connected again." },
};

export class Status {
  #game;

  /** @param {import("../rules.js").Game} game */
  constructor(game) {
    this.#game = game;
    setText(byId("player"), game.welcome.player);
    let before = game.state;
    game.on("state", (state) => {
      const outage = OUTAGES[before];
      if (outage && state === "playing") notify(outage.after);
      before = state;
      this.update();
    });
    game.on("error", (error) => error.code === "server" && notify(error.message));
    byId("help-open").onclick = () => byId("help", HTMLDialogElement).showModal();
  }

  update() {
    const { me, world, state, isPaused } = this.#game;
    // A seek may show a time before the player came.
    const isLoading = !isPaused && !(me && world.block(me.position));
    setText(byId("outage"), OUTAGES[state]?.during ?? (isLoading ? "Loading the world…" : ""));
    if (!me) return;
    setText(byId("zone"), world.match === null ? `zone ${me.zone}` : `match ${world.match}`);
    setText(byId("position"), me.position.map(Math.floor).join(", "));
  }
}
