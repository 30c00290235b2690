// The client against the real server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { connect } from "everzone";
import { APART, PATIENCE, cluster } from "./cluster.js";
import { memory } from "./stage.js";

const place = (at, block) => ({ type: "place", at, block });
const next = (client, type) =>
  new Promise((resolve) => client.on(type, (...details) => resolve(details)));

async function stop(client) {
  const seq = client.input({ walk: [0, 0] });
  await client.until((world) => world.inputSeq === seq);
}

test("the gateway serves this module to any origin, and revalidates it", PATIENCE, async (t) => {
  const address = `${(await cluster(t)).url}/everzone.js`;
  const response = await fetch(address);
  const isCurrent =
    (await response.text()) === readFileSync(new URL("../everzone.js", import.meta.url), "utf8");
  assert.ok(isCurrent, "the server was built with another everzone.js");
  const names = [
    "content-type",
    "x-content-type-options",
    "access-control-allow-origin",
    "cache-control",
  ];
  const values = names.map((name) => response.headers.get(name));
  assert.deepEqual(values, ["text/javascript; charset=utf-8", "nosniff", "*", "no-cache"]);
  const tag = response.headers.get("etag");
  for (const [held, status] of [
    [tag, 304],
    [`"old", W/${tag}`, 304],
    ['"old"', 200],
  ]) {
    assert.equal(
      (await fetch(address, { method: "HEAD", headers: { "if-none-match": held } })).status,
      status,
    );
  }
});

test("players act, and another's replica equals what the HTTP API says", PATIENCE, async (t) => {
  const { api, playerAt } = await cluster(t);
  const [ada, bob] = [await playerAt("ada", [32, 32]), await playerAt("bob", [36, 32])];
  const [chest, chat] = [[33, 1, 34], next(bob, "event")];
  await api("/players/ada/give", { item: "gold", count: 9 });
  const { asset } = await api("/assets", "a tree");
  ada.input({ walk: [-0.3, -0.7] });
  await ada.until(() => ada.me.position[2] < 31.5);
  await stop(ada);
  await api("/players/ada/teleport", { position: [32.3, 1, 31.7] });
  const ticks = await Promise.all([
    ada.act(place(chest, "chest")),
    ada.act({ type: "put", at: chest, item: "gold", count: 4 }),
    ada.act({ type: "drop", item: "gold", count: 2 }),
    ada.act({ type: "break", at: [33, 0, 33] }),
    ada.instanceAsset(asset, [30, 1, 30]),
    ada.act({ type: "say", text: "done 😀" }),
  ]);
  assert.deepEqual(
    ticks,
    ticks.toSorted((a, b) => a - b),
  );
  await assert.rejects(ada.act(place([90, 1, 90], "stone")), { code: "refused" });
  assert.deepEqual((await chat).slice(0, 2), ["chat", { from: "ada", text: "done 😀" }]);
  // Its answer follows all else of the ticks before.
  await bob.act({ type: "say", text: "seen" });

  const entities = [...bob.world.entities.values()];
  assert.equal(entities.filter((entity) => !entity.isStatic).length, 4);
  assert.ok(entities.length > 20);
  for (const { id, zone, kind, position, rotation, asset, player, inventory } of entities) {
    const real = await api(`/entities/${id}`);
    const shown = [
      real.zone,
      real.kind,
      real.position,
      real.rotation,
      real.asset,
      player ? {} : real.inventory,
    ];
    assert.deepEqual([zone, kind, position, rotation, asset, inventory], shown);
  }
  for (const at of [chest, [33, 0, 33], [33, -1, 33], [34, 0, 33], [47, 1, 47]]) {
    const { block, inventory } = await api(`/blocks?x=${at[0]}&y=${at[1]}&z=${at[2]}`);
    assert.deepEqual(
      [bob.world.block(at), bob.world.blockEntity(at)?.inventory],
      [block, inventory],
    );
  }
  assert.deepEqual(ada.world.you.inventory, { gold: 3 });
  assert.equal(await (await fetch(bob.assetUrl(asset))).text(), "a tree");
});

test("a player who crosses a border stays one entity, exactly placed", PATIENCE, async (t) => {
  const { api, playerAt } = await cluster(t);
  const ada = await playerAt("ada", [62, 32]);
  const bob = await playerAt("bob", [82, 36]);
  const seen = await bob.until((world) => world.entities.get(ada.welcome.entity));
  const left = [];
  for (const client of [ada, bob])
    client.on("leave", (entity) => entity.player && left.push(entity));
  assert.equal(seen.zone, 0);
  ada.input({ walk: [1, 0] });
  await bob.until(() => seen.zone === 1);
  await stop(ada);
  const { position } = await api("/players/ada");
  await bob.until(() => `${seen.position}` === `${position}`);
  assert.deepEqual([ada.me.position, ada.me.zone, left], [position, 1, []]);
});

test(
  "actions apply once through a crash, a killed zone and a killed gateway",
  PATIENCE,
  async (t) => {
    const { api, playerAt, kill, restart, poll } = await cluster(t, APART);
    // It can lose answers, so that actions which were applied are sent again.
    let isDeaf = false;
    class Lossy extends WebSocket {
      set onmessage(listener) {
        super.onmessage = (event) => isDeaf || listener(event);
      }
    }
    const ada = await playerAt("ada", [32, 32], { WebSocket: Lossy });
    await api("/players/ada/give", { item: "apple", count: 1000 });
    const meals = [];
    const eat = () =>
      meals.push(
        ...Array.from({ length: 100 }, () => ada.act({ type: "eat", item: "apple", count: 1 })),
      );
    const apples = async () => (await api("/players/ada")).inventory.apple;

    eat();
    await api("/zones/0/crash", {});
    await poll(async () => (await api("/zones")).zones[0].restarts === 1);
    eat();
    await kill("zone --id 0");
    await ada.until(() => ada.state === "waiting");
    eat();
    await restart("zone --id 0");
    await Promise.all(meals);

    isDeaf = true;
    eat();
    await poll(async () => (await apples()) === 600);
    await kill("gateway");
    await ada.until(() => ada.state === "reconnecting");
    isDeaf = false;
    eat();
    assert.equal(ada.unanswered, 200);
    await restart("gateway");
    await Promise.all(meals);
    assert.deepEqual([await apples(), ada.welcome.last_id, ada.state], [500, 400, "playing"]);
    await ada.until(
      (world) => world.you.inventory.apple === 500 && ada.me && world.block([32, 0, 32]),
    );
  },
);

test("rays find blocks, and a walk goes where the server's does", PATIENCE, async (t) => {
  const ada = await (await cluster(t)).playerAt("ada", [32.5, 32.5]);
  const { world } = ada;
  const physics = { isSolid: (block) => block !== "air" && block !== "water" };
  // A step, and a wall that turns a corner.
  const wall = [32, 33, 34, 35, 36].flatMap((z) => [1, 2].map((y) => [37, y, z]));
  const stones = [[33, 1, 32], ...wall, [36, 1, 36], [36, 2, 36]];
  await Promise.all([
    ...stones.map((at) => ada.act(place(at, "stone"))),
    ada.act(place([36, 1, 35], "water")),
  ]);
  await ada.until(() => world.block([36, 1, 35]) === "water");
  const ray = [[32.5, 1.5, 35.5], [2, 0, 0], 9];
  assert.deepEqual(world.raycast(...ray, physics), {
    at: [37, 1, 35],
    block: "stone",
    before: [36, 1, 35],
    distance: 4.5,
  });
  assert.equal(world.raycast(...ray).block, "water");
  assert.equal(world.raycast(ray[0], ray[1], 3), undefined);
  assert.throws(() => world.raycast(ray[0], [0, 0, 0], 9), RangeError);

  const [predicted, walked] = [[[...ada.me.position]], []];
  for (let tick = 0; tick < 120; tick++)
    predicted.push(world.walk(predicted.at(-1), [4, 1.25], 1 / 40, physics));
  ada.on("move", (entity) => entity === ada.me && walked.push(`${entity.position}`));
  ada.input({ walk: [0.8, 0.25] });
  await ada.until(() => ada.me.position[2] > 35.699);
  const path = predicted.map(String);
  assert.deepEqual([walked.filter((it) => !path.includes(it)), walked.at(-1)], [[], path.at(-1)]);
  assert.deepEqual(new Set(predicted.map(([, y]) => y)), new Set([1, 2]));
});

test("a host seeks, cancels and resumes a match, and then leaves it", PATIENCE, async (t) => {
  const { api, playerAt } = await cluster(t);
  const [ada, bob] = [await playerAt("Ada", [32, 32]), await playerAt("bob", [36, 32])];
  const { zone } = await api("/matches", { players: ["Ada", "bob"], host: "Ada" });
  for (const it of [ada, bob])
    await it.until((world) => world.match === zone && world.recording && it.me);
  assert.deepEqual([ada.isHost, bob.isHost, ada.world.size], [true, false, 64]);
  const start = [...ada.me.position];
  const [kept, dropped] = [3, 4].map((up) =>
    start.map((metres, axis) => Math.floor(metres) + (axis === 1 ? up : 0)),
  );
  const fork = await ada.act(place(kept, "stone"));
  await ada.act(place(dropped, "stone"));
  ada.input({ walk: [0.2, 0] });
  await ada.until(() => ada.me.position[0] > start[0]);
  await stop(ada);
  const shows = (paused, block, score) => (world) =>
    world.recording.paused_at === paused &&
    world.block(dropped) === block &&
    world.slices.get("match-score").scores.Ada === score;

  ada.interpolate(ada.me);
  ada.seek(fork);
  await Promise.all([ada, bob].map((it) => it.until(shows(fork, "air", 1))));
  assert.deepEqual(ada.interpolate(ada.me).position, start);
  const slices = await api(`/zones/${zone}/slices`);
  for (const [id, shown] of bob.world.slices) assert.deepEqual(shown, slices[id]);
  await assert.rejects(ada.act(place(dropped, "wood")), /paused/);
  bob.cancel();
  assert.match((await next(bob, "error"))[0].message, /not the host/);
  ada.cancel();
  await bob.until(shows(null, "stone", 2));
  ada.seek(fork);
  await bob.until(shows(fork, "air", 1));
  ada.playback(1);
  await bob.until((world) => world.recording.paused_at > fork && world.block(dropped) === "stone");
  ada.playback(0);
  await bob.until((world) => world.recording.speed === 0);
  ada.seek(fork);
  await bob.until(shows(fork, "air", 1));
  ada.resume();
  await bob.until(shows(null, "air", 1));

  await ada.leaveMatch();
  await ada.until((world) => world.match === null && `${ada.me?.position}` === "32,1,32");
  assert.deepEqual([ada.world.size, ada.world.recording], [128, null]);
});

test("storage brings a guest back, and wrong credentials are refused", PATIENCE, async (t) => {
  const { url, login, kill } = await cluster(t);
  const storage = memory();
  const first = await login({ name: "Ada", storage });
  await first.act({ type: "say", text: "hello" });
  const [replaced, again] = [next(first, "close"), await login({ storage })];
  assert.deepEqual([again.welcome.entity, again.welcome.last_id], [first.welcome.entity, 1]);
  assert.match((await replaced)[0].message, /elsewhere/);
  for (const options of [
    { name: "ADA" },
    { name: "<b>" },
    { token: "nonsense" },
    { token: `${again.welcome.token}x` },
  ]) {
    await assert.rejects(connect(url, options), { name: "EverzoneError", code: "closed" });
  }
  assert.equal(again.state, "playing");
  await kill("up");
  await assert.rejects(connect(url, { name: "bob" }), {
    code: "connection",
    message: /cannot reach/,
  });
});

test("the gateway answers a probe with the words that the client hides", PATIENCE, async (t) => {
  let socket;
  const frames = [];
  class Tapped extends WebSocket {
    constructor(...terms) {
      socket = super(...terms);
      socket.addEventListener("message", ({ data }) => frames.push(data));
    }
  }
  const ada = await (await cluster(t)).playerAt("ada", [32, 32], { WebSocket: Tapped });
  const errors = [];
  ada.on("error", (error) => errors.push(error));
  socket.send('{"type":"join"}');
  await ada.act({ type: "say", text: "still here" });
  assert.deepEqual(
    [frames.filter((frame) => `${frame}`.includes('"error"')).length, errors],
    [1, []],
  );
});
