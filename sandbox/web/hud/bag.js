// The player's items: in their purse, in an open chest, and on the ground within reach.

import { onKey } from "../controls/keys.js";
import { ITEMS, REACH_M, canReach, distance } from "../rules.js";
import { byId, make, setText } from "./dom.js";
import { icon } from "./icons.js";

/** @typedef {import("/everzone.js").Vec3} Vec3 */

export class Bag {
  #game;
  #act;
  #panel = byId("bag");
  #amount = byId("amount", HTMLFormElement);
  /** @type {Vec3 | undefined} */
  #chest;
  #rows = ITEMS.map((item) => this.#row(item));

  /** @param {import("../rules.js").Game} game @param {import("../rules.js").Act} act */
  constructor(game, act) {
    this.#game = game;
    this.#act = act;
    const toggle = () => (this.#panel.hidden ? this.open() : this.#close());
    /** @type {Record<string, () => void>} */
    const keys = { KeyI: toggle, KeyE: () => this.#pickUp(), Escape: () => this.#close() };
    onKey((code) => keys[code]?.());
    byId("purse").onclick = toggle;
    byId("bag-close").onclick = keys.Escape;
    byId("pick-up").onclick = keys.KeyE;
    game.on("match", keys.Escape);
  }

  /** @param {Vec3} [chest] */
  open(chest) {
    [this.#chest, this.#panel.hidden] = [chest, false];
    this.#panel.classList.toggle("with-chest", !!chest);
    setText(byId("bag-title"), chest ? "Chest" : "Your bag");
    this.update();
  }

  #close() {
    [this.#chest, this.#panel.hidden] = [undefined, true];
  }

  /** @param {string} item */
  #row(item) {
    const [inPurse, held, stored] = ["purse", "held", "stored"].map((it) =>
      make("b", { id: `${it}-${item}` }),
    );
    /** @param {"put" | "take" | "drop" | "eat"} type */
    const button = (type) => {
      const onclick = () => this.#move(type, item);
      return make("button", { className: type, ariaLabel: `${type} ${item}`, onclick }, type);
    };
    const [put, take, drop, eat] = [button("put"), button("take"), button("drop"), button("eat")];
    const buttons = make("span", {}, put, take, drop, ...(item === "apple" ? [eat] : []));
    byId("purse").append(make("span", { title: item }, icon(item), inPurse));
    byId("bag-rows").append(make("li", { title: item }, icon(item), held, buttons, stored));
    return { item, inPurse, held, stored, take, spending: [put, drop, eat] };
  }

  /** @param {string} item */
  #counts(item) {
    const { world } = this.#game;
    const chest = this.#chest && world.blockEntity(this.#chest);
    return [world.you, chest].map((contents) => contents?.inventory[item] ?? 0);
  }

  /** @param {"put" | "take" | "drop" | "eat"} type @param {string} item */
  #move(type, item) {
    const wanted = Number(new FormData(this.#amount).get("amount"));
    const [at, count] = [
      this.#chest,
      Math.min(wanted, this.#counts(item)[type === "take" ? 1 : 0]),
    ];
    if (type === "drop" || type === "eat") this.#act({ type, item, count });
    else if (at) this.#act({ type, at, item, count });
  }

  /** What lies within reach, as pairs of item and count. */
  #onGround() {
    const { world, me } = this.#game;
    const piles = [...world.entities.values()].filter(
      (it) => it.kind === "pile" && me && distance(it.position, me.position) <= REACH_M,
    );
    /** @param {string} item */
    const total = (item) => piles.reduce((sum, it) => sum + (it.inventory[item] ?? 0), 0);
    return ITEMS.map((item) => ({ item, count: total(item) })).filter((it) => it.count);
  }

  #pickUp() {
    for (const found of this.#onGround()) this.#act({ type: "pickup", ...found });
  }

  update() {
    const [game, chest] = [this.#game, this.#chest];
    // While its cell is being sent again, the chest is unknown and not gone.
    const isGone = chest && (game.world.block(chest) ?? "chest") !== "chest";
    if (isGone || (chest && game.me && !canReach(game, chest))) this.#close();
    for (const { item, inPurse, held, stored, take, spending } of this.#rows) {
      const [mine, theirs] = this.#counts(item);
      for (const element of [inPurse, held]) setText(element, mine);
      setText(stored, theirs);
      take.disabled = !theirs;
      for (const button of spending) button.disabled = !mine;
    }
    const found = this.#onGround().map(({ item, count }) => `${count} ${item}`);
    byId("pick-up").hidden = !found.length;
    setText(byId("pick-up-text"), `Pick up ${found.join(", ")}`);
  }
}
