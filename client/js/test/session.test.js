// The session and its connection, against a scripted server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, lastPlayer } from "everzone";
import { bytes, dial, memory, stage } from "./stage.js";

const ids = (server) => server.take().map((message) => message.id);
const ack = (id) => ({ type: "ack", id, tick: 100 + id });
/** Starts actions whose outcome the test does not await. */
const act = (client, count) =>
  Array.from({ length: count }, (_, n) => client.act({ n }).catch((error) => error));

test("ids go on from the welcome, and each answer settles its own action", async (t) => {
  const { client, server } = await stage(t, { lastId: 6 });
  const [first, second] = act(client, 2);
  assert.deepEqual(
    server.take(),
    [7, 8].map((id, n) => ({ type: "action", id, action: { n } })),
  );
  server.say(ack(6), ack(9), { type: "refused", id: 8, reason: "too far" }, ack(7), ack(7));
  assert.equal(await first, 107);
  assert.deepEqual(
    [(await second).code, (await second).message, client.unanswered],
    ["refused", "too far", 0],
  );
});

test("a new socket joins by token, and sends again what is unanswered or held", async (t) => {
  const { client, server, pass, hear } = await stage(t, { version: 3 });
  const heard = hear("state");
  act(client, 2);
  client.input({ walk: [1, 0] });
  client.pose({ 1: { position: [0, 1 / 1024, 0] } });
  server.say(ack(1));
  server.drop();
  act(client, 1);
  assert.equal(client.seek(5), false);
  await pass(100);
  assert.ok(client.me, "the last picture stays until there is a new one");
  assert.deepEqual(server.welcome(2), { type: "join", token: "ada.secret", version: 3 });
  const [second, third, input, pose, ...rest] = server.take();
  assert.deepEqual(
    [second.id, third.id, input, rest],
    [2, 3, { type: "input", seq: 1, input: { walk: [1, 0] } }, []],
  );
  assert.deepEqual(pose.slice(-4), bytes("43 02 01 02"));
  assert.deepEqual(
    [client.me, heard],
    [
      undefined,
      [
        ["state", "reconnecting"],
        ["state", "playing"],
      ],
    ],
  );
});

test("no more actions are under way than the server keeps answers for", async (t) => {
  const { client, server } = await stage(t);
  act(client, 300);
  assert.equal(ids(server).at(-1), 256);
  server.say(ack(2));
  assert.deepEqual(ids(server), []);
  server.say(ack(1));
  assert.deepEqual(ids(server), [257, 258]);
});

test("an action that was not run is sent again after a second, with those behind it", async (t) => {
  const { client, server, pass, hear } = await stage(t);
  const heard = hear("error");
  act(client, 3);
  server.take();
  server.say(
    ack(1),
    { type: "error", id: 2, reason: "busy" },
    { type: "error", id: 3, reason: "out of order" },
  );
  act(client, 1);
  assert.deepEqual(ids(server), []);
  await pass(1000);
  assert.deepEqual([ids(server), heard.map(([, error]) => error.message)], [[2, 3, 4], ["busy"]]);
});

for (const [lastId, reason] of [
  [3, /another session/],
  [0, /gone back/],
]) {
  test(`a welcome whose last id is ${lastId} ends a session that sent 2 and was answered 1`, async (t) => {
    const { client, server, pass } = await stage(t);
    const [, second] = act(client, 2);
    server.say(ack(1));
    server.drop();
    await pass(100);
    server.welcome(lastId);
    assert.match((await second).message, reason);
    assert.deepEqual([client.state, server.take()], ["closed", []]);
  });
}

test("a closing error ends the client for good, and leaves no timer", async (t) => {
  const { client, server, pass, hear, timers } = await stage(t);
  const [heard, [action]] = [hear("close"), act(client, 1)];
  const waiting = assert.rejects(
    client.until(() => false, { timeoutMs: 5000 }),
    { code: "closed" },
  );
  server.say({ type: "error", reason: "joined from elsewhere", reconnect: false });
  server.drop();
  assert.deepEqual([heard, timers.size], [[["close", await action]], 0]);
  await Promise.all([waiting, assert.rejects(client.act({}), /elsewhere/), pass(9000)]);
  assert.equal(server.sockets.length, 1);
});

test("the wait to reconnect doubles up to three seconds, and a welcome resets it", async (t) => {
  const { server, pass } = await stage(t);
  t.mock.method(Math, "random", () => 1);
  const wait = async () => {
    const from = performance.now();
    server.drop();
    await pass(3000);
    return server.socket.at - from;
  };
  for (const ms of [100, 200, 400, 800, 1600, 3000, 3000]) assert.equal(await wait(), ms);
  server.welcome();
  assert.equal(await wait(), 100);
});

test("a silent server is probed, and given up if it does not answer", async (t) => {
  const { client, server, pass, hear } = await stage(t);
  const heard = hear("error");
  await pass(10_000);
  assert.deepEqual(server.take(), [{ type: "join" }]);
  server.say({ type: "error", reason: "this socket has joined" });
  await pass(19_000);
  assert.deepEqual([client.state, heard], ["playing", []]);
  await pass(1000);
  assert.deepEqual([client.state, heard[0][1].code], ["reconnecting", "connection"]);
});

test("unknown messages are ignored, and a broken one gets a new connection", async (t) => {
  const { client, server } = await stage(t);
  server.say({ type: "novelty" }, bytes("a0").buffer);
  assert.equal(client.state, "playing");
  server.say({
    type: "chunk",
    zone: 0,
    cell: [0, 0],
    palette: [],
    runs: [],
    block_entities: [],
    statics: [],
  });
  assert.equal(client.state, "reconnecting");
});

test("a value that the server could not read is rejected, and uses no id", async (t) => {
  const { client, server } = await stage(t);
  const deep = Array.from({ length: 130 }).reduce((inner) => [inner], 0);
  for (const action of [undefined, 1n, deep, "é".repeat(33_000), { text: "😀".slice(0, 1) }]) {
    await assert.rejects(client.act(action), { code: "invalid" });
    assert.throws(() => client.input(action), { code: "invalid" });
  }
  act(client, 1);
  assert.deepEqual(ids(server), [1]);
});

test("only the latest input is sent, and only if it is new", async (t) => {
  const { client, server, pass } = await stage(t);
  assert.deepEqual(
    [1, 2, 2].map((n) => client.input({ n })),
    [1, 2, 2],
  );
  await pass(0);
  client.input({ n: 2 });
  await pass(1000);
  assert.deepEqual(server.take(), [{ type: "input", seq: 2, input: { n: 2 } }]);
});

test("poses are sent once a tick, and a bad one changes nothing", async (t) => {
  const { client, server, pass } = await stage(t);
  for (const units of [1, 2, 3]) client.pose([{ position: [units / 1024, 0, 0] }]);
  for (const bad of [
    { 55: {} },
    { 0: {}, 1: { rotation: [NaN, 0, 0] } },
    [{ position: [1e9, 0, 0] }],
  ]) {
    assert.throws(() => client.pose(bad), { code: "invalid" });
  }
  await pass(500);
  assert.deepEqual(
    server.take().map((frame) => frame.slice(-3)),
    [bytes("01 00 02"), bytes("01 00 04")],
  );
});

test("a message that comes with the welcome reaches a listener added after the await", async (t) => {
  const { client, server, pass, hear } = dial(t);
  server.welcome();
  server.say({ type: "message", name: "motd", data: { text: "hello" } });
  await client.joined;
  const heard = hear("message");
  await pass(0);
  assert.deepEqual(heard, [["message", "motd", { text: "hello" }]]);
});

test("a login waits for its zone, but not for ever", async (t) => {
  const { client, server, pass } = dial(t);
  server.open();
  server.say({ type: "waiting", waiting: true });
  assert.equal(client.state, "waiting");
  for (let n = 0; n < 3; n++) await pass(10_000).then(() => server.say({ type: "novelty" }));
  await assert.rejects(client.joined, { code: "timeout", message: /down or full/ });
  assert.equal(client.state, "closed");
});

test("storage keeps the claim before any welcome, and falls back on it when a token fails", async (t) => {
  const storage = memory();
  const lost = dial(t, { name: "Ada", storage }).server;
  lost.open();
  const [{ claim }] = lost.take();
  assert.match(claim, /^[0-9a-f]{32}$/);
  assert.deepEqual(dial(t, { name: "ADA", storage }).server.welcome(), {
    type: "join",
    name: "ADA",
    claim,
  });
  assert.notEqual(
    dial(t, { name: "Ada", storage }, "http://other.invalid").server.welcome().claim,
    claim,
  );
  assert.equal(lastPlayer("ws://stage.invalid/play", storage), "Ada");

  const { server, pass } = dial(t, { storage });
  server.open();
  assert.deepEqual(server.take(), [{ type: "join", token: "ada.secret" }]);
  server.say({ type: "error", reason: "no such token", reconnect: false });
  await pass(100);
  assert.deepEqual(server.welcome(), { type: "join", name: "Ada", claim });
});

test("mistakes in setting up are named", (t) => {
  assert.equal(
    dial(t, { token: "t" }, "https://a.invalid/game/").server.socket.address,
    "wss://a.invalid/game/play",
  );
  assert.throws(() => dial(t, { name: "ada" }, "localhost:8080"), /must start with http/);
  assert.throws(() => dial(t, { storage: memory() }), /either a name or a token/);
  assert.throws(() => dial(t, { name: "ada", token: "t" }), /either a name or a token/);
  const { WebSocket } = globalThis;
  globalThis.WebSocket = undefined;
  t.after(() => (globalThis.WebSocket = WebSocket));
  assert.throws(
    () => new Client("http://stage.invalid", { name: "ada" }),
    /pass the `WebSocket` option/,
  );
});
