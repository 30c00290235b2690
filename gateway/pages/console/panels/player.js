// One player: where they are, what they hold and did, and what an operator can do about it.

import { go } from "../address.js";
import { get, path, post } from "../api.js";
import { button, field, form, submit, toast } from "../controls.js";
import { h } from "../dom.js";
import { place, whole } from "../format.js";
import { blockAt } from "../map/map.js";
import { bodyFacts, follower } from "./entity.js";
import { entryRow } from "./entries.js";
import { actions, facts, heading, link, list, live, missing, section } from "./parts.js";
import { placeForm } from "./place-form.js";
import { presence } from "./players.js";
import { moderation } from "./sanctions.js";

/** @type {import("../panels.js").Panel} */
export function player(context) {
  const {
    map,
    signal,
    query: { name = "" },
  } = context;
  const follow = follower(context);
  const state = live(signal, 1000, async () => {
    /** @type {import("../answers.js").Player} */
    const player = await get(path`/players/${name}`);
    await follow(player.entity, player);
    if (!rest.hasChildNodes()) rest.append(...tools());
    return [heading(player.name, presence(player.online)), facts(bodyFacts(player, map))];
  });

  /** @param {import("../answers.js").Point} position */
  const teleport = async (position) => {
    const { pending } = await post(path`/players/${name}/teleport`, { position });
    toast(`${name} is ${pending ? "on the way to" : "now at"} ${place(position)}.`);
    map.frame([blockAt(position)]);
  };
  /** @param {Record<string, string>} values */
  const give = async ({ item, count }) => {
    await post(path`/players/${name}/give`, { item, count: Number(count) });
    toast(`${name} has been given ${whole(Number(count))} ${item}.`);
  };
  const preview = async () =>
    go("undo", { id: (await post("/undos", { filter: { player: name }, dry_run: true })).id });
  const latest = async () => {
    /** @type {{entries: import("../answers.js").Entry[], missing_zones: number[]}} */
    const { entries, missing_zones } = await get("/history", { player: name, limit: 4 });
    return [
      missing(missing_zones),
      list(
        entries.map((it) => entryRow(it, map)),
        "They have edited nothing.",
      ),
    ];
  };
  // They appear once the player is known to exist.
  const rest = h("div", { class: "stack" });
  const tools = () => [
    section(
      "Latest edits",
      live(signal, 3000, latest),
      actions(
        link("All their history", "history", { player: name }, "button"),
        button("Preview undo", preview),
      ),
    ),
    moderation(signal, name),
    section(
      "Teleport and give",
      placeForm(map, "Teleport", teleport),
      form(
        give,
        h(
          "div",
          { class: "inline" },
          field("Item", "item", { required: true }),
          field("Count", "count", { type: "number", min: 1, value: 1, required: true }),
          submit("Give", ""),
        ),
      ),
    ),
  ];
  return [state, rest];
}
