// What a game draws from: callbacks, interpolation and prediction.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ME, WOLF, changes, enter, motion, stage } from "./stage.js";

const near = (actual, wanted, within = 1e-6) =>
  assert.ok(Math.abs(actual - wanted) <= within, `${actual} is not ${wanted}`);
const east = (metres) => motion(0, [{ slot: 0, by: [metres] }]);
const recording = (paused_at, speed = 0) => ({
  type: "recording",
  recording: { zone: 0, host: "ada", paused_at, speed },
});

test("an entity enters once and leaves once, through crossings and wholes", async (t) => {
  const { client, server, hear } = await stage(t);
  const heard = hear("enter", "change", "move", "leave");
  assert.deepEqual(heard.splice(0), [["enter", client.me]]);
  const told = (...messages) => {
    server.say(...messages);
    return heard.splice(0).map(([type, entity]) => (assert.equal(entity.id, WOLF), type));
  };
  const arrived = enter(WOLF, 4, { crossings: 1, holds: { fields: { hp: 2 } } });
  assert.deepEqual(told(changes(0, enter(WOLF, 1, { bones: 2 }))), ["enter"]);
  const wolf = client.world.entities.get(WOLF);
  assert.deepEqual(
    told(
      motion(0, [
        { slot: 1, by: [1] },
        { slot: 1, bone: 1, by: [1] },
      ]),
    ),
    ["move"],
  );
  assert.deepEqual(told(changes(0, { type: "field", of: WOLF, name: "hp", value: 3 })), ["change"]);
  assert.deepEqual(told(changes(0, { type: "leave", id: WOLF, crossings: 0, to: [0, 0] })), []);
  assert.deepEqual(told(changes(1, arrived)), ["change", "move"]);
  assert.deepEqual(told({ type: "cell", zone: 1, cell: [0, 0], entities: [arrived] }), []);
  assert.equal(client.world.entities.get(WOLF), wolf);
  assert.deepEqual(told({ type: "cell", zone: 1, cell: [0, 0], entities: [] }), ["leave"]);
});

test("blocks are told of as they come, change and go", async (t) => {
  const { client, server, hear } = await stage(t);
  const [heard, at, cell] = [
    hear("chunk", "block", "blockEntity", "unload", "match"),
    [1, 1, 2],
    client.world.cellAt(1, 2),
  ];
  const runs = Array(256).fill([65, 0, 191, 1]).flat();
  server.say({
    type: "chunk",
    zone: 0,
    cell: [0, 0],
    palette: ["dirt", "air"],
    runs,
    block_entities: [],
    statics: [],
  });
  server.say(
    changes(
      0,
      { type: "block", at, block: "chest" },
      { type: "block_entity", at, holds: { inventory: {} } },
    ),
  );
  const spans = client.world.column(1.5, 2.5).map(({ block, from, to }) => [block, from, to]);
  assert.deepEqual(spans, [
    ["dirt", -64, 0],
    ["chest", 1, 1],
    ["air", 2, 191],
  ]);
  assert.equal(cell.zone, 0);
  const chest = { fields: {}, inventory: {} };
  assert.deepEqual([...cell.blockEntities()], [[at, chest]]);
  server.say({ type: "world", match: 256, size: 48 });
  const built = [
    ["block", at, "chest", "air"],
    ["blockEntity", at, chest],
  ];
  assert.deepEqual(heard, [["chunk", cell], ...built, ["unload", cell], ["match", 256]]);
});

test("a listener sees its whole message applied, and one that throws stops nothing", async (t) => {
  const { client, server } = await stage(t);
  const [reports, sizes] = [t.mock.method(globalThis, "queueMicrotask", () => {}).mock, []];
  const stop = client.on("leave", () => assert.fail("the game's own bug"));
  client.on("leave", () => sizes.push(client.world.entities.size));
  server.say(
    changes(0, enter(WOLF, 1)),
    changes(0, ...[ME, WOLF].map((id) => ({ type: "leave", id, crossings: 0 }))),
  );
  stop();
  server.say(changes(0, enter(WOLF, 1), { type: "leave", id: WOLF, crossings: 0 }));
  assert.deepEqual([sizes, client.state, reports.callCount()], [[0, 0, 0], "playing", 2]);
  assert.throws(reports.calls[0].arguments[0], /own bug/);
});

test("a body is drawn two ticks back, sets off without a jump, and turns the short way", async (t) => {
  const { client, server, pass } = await stage(t);
  const bodies = [client.me, client.me.bone(7)];
  const drawn = () => bodies.map((body) => client.interpolate(body));
  drawn();
  await pass(3000);
  server.say(
    motion(0, [
      { slot: 0, by: [1, 0, 0, -45] },
      { slot: 0, bone: 7, by: [0, 0.5, 0, 0, -90] },
    ]),
  );
  for (const part of [0, 0, 0.5, 1, 1]) {
    await pass(25);
    const [me, bone] = drawn();
    assert.deepEqual(me, { position: [8 + part, 1, 8], rotation: [(360 - 45 * part) % 360, 0, 0] });
    assert.deepEqual(bone, {
      position: [0, part / 2, 0],
      rotation: [0, (360 - 90 * part) % 360, 0],
    });
  }
});

test("frames that come unevenly are drawn at an even pace", async (t) => {
  const { client, server, pass } = await stage(t);
  const arrivals = Array.from(
    { length: 40 },
    (_, tick) => 50 * tick + [0, 30, 0, 20, 40, 10][tick % 6],
  );
  let x = client.interpolate(client.me).position[0];
  for (let now = 0; now < 1900; now += 10, await pass(10)) {
    if (arrivals.includes(now)) server.say(east(0.25));
    const step = client.interpolate(client.me).position[0] - x;
    if (now > 200) near(step, 0.05, 0.01);
    x += step;
  }
});

test("nothing slides across a teleport, a seek or a cancel, but playback is smooth", async (t) => {
  const { client, server, pass } = await stage(t);
  const isAtOnce = async (...messages) => {
    await pass(500);
    client.interpolate(client.me);
    server.say(...messages);
    return client.interpolate(client.me).position[0] === client.me.position[0];
  };
  assert.equal(await isAtOnce(east(1), recording(null)), false);
  assert.equal(await isAtOnce(east(5)), true);
  assert.equal(await isAtOnce(east(-1), recording(40)), true);
  assert.equal(await isAtOnce(east(-1), recording(30)), true);
  assert.equal(await isAtOnce(east(1), recording(31, 1)), false);
  assert.equal(await isAtOnce(east(1), recording(null)), true);
  assert.equal(client.isHost, true);
});

test("game time runs on from what was told, and stands in a pause", async (t) => {
  const { client, server, pass } = await stage(t);
  server.say({ ...recording(null), time: 100 });
  await pass(500);
  assert.deepEqual([client.time(), client.isPaused], [110, false]);
  server.say({ ...recording(40), time: 30 });
  await pass(500);
  assert.deepEqual([client.time(), client.isPaused], [30, true]);
});

/** Holds `walk` east for a second, 100 ms from a server with a wall at x. Gives x every 10 ms. */
async function walk(t, wall) {
  const { client, server, pass } = await stage(t);
  const where = client.predict(([x, y, z], { walk }, seconds) => [x + 5 * walk * seconds, y, z]);
  const [inputs, frames, drawn] = [new Map(), new Map(), []];
  for (let now = 0, x = 8, held = { seq: 0, input: { walk: 0 } }; now < 2500; now += 10) {
    client.input({ walk: now < 1000 ? 1 : 0 });
    await pass(0);
    for (const input of server.take()) inputs.set(now + 100, input);
    const step = Math.min(0.25 * (held = inputs.get(now) ?? held).input.walk, wall - x);
    if (now % 50 === 0 && (step || inputs.has(now))) {
      frames.set(now + 100, motion(held.seq, step ? [{ slot: 0, by: [step] }] : []));
      x += step;
    }
    if (frames.has(now)) server.say(frames.get(now));
    drawn.push(where()[0]);
    await pass(10);
  }
  return drawn;
}

test("a right prediction answers at once, and is never corrected", async (t) => {
  (await walk(t, Infinity)).forEach((x, index) => near(x, 8 + Math.min(5, index * 0.05)));
});

test("a wrong prediction fades to where the server has the player", async (t) => {
  const drawn = await walk(t, 10);
  assert.ok(Math.max(...drawn) > 10.5);
  drawn.slice(1).forEach((x, index) => near(x, drawn[index], 0.1));
  near(drawn.at(-1), 10, 0.001);
});
