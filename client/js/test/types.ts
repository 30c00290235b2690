// What a TypeScript user can and cannot write. It is compiled, and never run.

import { connect, EverzoneError, type Entity, type Vec3 } from "everzone";

type Action = { type: "say"; text: string } | { type: "break"; at: Vec3 };
type Input = { walk: [number, number] };

const game = await connect<Action, Input>(location.origin, {
  name: "ada",
  storage: localStorage,
  WebSocket,
});
const me: Entity = await game.until(() => game.me);
const tick: number = await game.act({ type: "break", at: me.position });
const stop: () => void = game.on("block", ([x, y, z], block) =>
  console.log(x + y + z, block.length),
);
const where = game.predict(([x, y, z], { walk }, seconds) => [x + walk[0] * seconds, y, z]);
const drawn: (Vec3 | undefined)[] = [where(), game.interpolate(me.bone(3)).rotation];
game.pose([{ rotation: [90, 0, 0] }]);
game.pose({ 7: { position: [0, 1, 0] } });
game.on("close", (error: EverzoneError) => error.code === "closed");

// @ts-expect-error: the game has no such action.
game.act({ type: "fly" });
// @ts-expect-error: nor such an input.
game.input({ walk: "north" });
// @ts-expect-error: there is no such event.
game.on("entered", () => {});
// @ts-expect-error: an id is a string.
game.world.entities.get(7);
// @ts-expect-error: internals are not declared.
me.slot;
