// A match's teams, points and clock. They come from slices, so they follow a seek by themselves.

import { roundOf } from "../rules.js";
import { byId, clockFace, make, setText } from "./dom.js";

const ADVICE = {
  waiting: "Waiting for a rival. Invite one!",
  warmup: "Get to the paved field…",
  playing: "Build on the paving: wood earns 2 a second, stone 1",
};

/** @param {import("../rules.js").Game} game */
export function updateScoreboard(game) {
  const [round, { slices }, list] = [roundOf(game), game.world, byId("teams")];
  byId("scoreboard").hidden = !round;
  if (!round) return list.replaceChildren();

  const { phase, ends_at, tick_hz, winner } = round;
  setText(byId("clock"), ends_at === null ? "–:––" : clockFace((ends_at - game.time()) / tick_hz));
  const result = winner ? `${winner} wins!` : "A draw.";
  setText(byId("phase"), phase === "over" ? `${result} The host can still rewind.` : ADVICE[phase]);

  /** @type {{total: Record<string, number>, rate: Record<string, number>} | undefined} */
  const points = slices.get("match-points");
  /** @type {Record<string, string[]>} */
  const teams = slices.get("match-teams") ?? {};
  for (const [team, members] of Object.entries(teams)) {
    const id = `team-${team}`;
    const card =
      document.getElementById(id) ??
      list.appendChild(make("li", { id }, make("b"), make("small"), make("bdi")));
    const [total, rate, names] = card.children;
    card.classList.toggle("mine", game.me?.fields.team === team);
    setText(total, points?.total[team] ?? 0);
    setText(rate, `+${points?.rate[team] ?? 0}`);
    setText(names, members.join(", ") || "nobody");
  }
}
