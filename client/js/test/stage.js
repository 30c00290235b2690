// A client on virtual time, with the test as its server.

import { Client } from "everzone";

export const ME = "17592186044416";
export const WOLF = "17592186044417";

export const bytes = (hex) => Uint8Array.from(hex.split(" "), (byte) => parseInt(byte, 16));

const unsigned = (value) =>
  value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
const signed = (value) => unsigned((value << 1) ^ (value >> 31));

/** A frame in which zone 0 makes these moves, each `{slot, bone, by}` in metres and degrees. */
export function motion(seq, moves = []) {
  const records = moves.flatMap(({ slot, bone, by }, index) => {
    const deltas = by.map((delta, axis) => Math.round(delta * (axis < 3 ? 1024 : 4096 / 360)));
    const mask = deltas.reduce((mask, delta, axis) => mask | (delta ? 1 << axis : 0), 0);
    const head = [
      ...signed(slot - (moves[index - 1]?.slot ?? 0)),
      ...(bone === undefined ? [] : [bone]),
    ];
    return [
      mask | (bone === undefined ? 0 : 64),
      ...head,
      ...deltas.filter(Boolean).flatMap(signed),
    ];
  });
  const data = [...unsigned(seq), 0, ...records, 0];
  const length = [24, 16, 8, 0].map((shift) => (data.length >> shift) & 255);
  return Uint8Array.from([
    ...Buffer.from("\xa2\x64type\x66motion\x64data\x5a", "latin1"),
    ...length,
    ...data,
  ]).buffer;
}

export const changes = (zone, ...changes) => ({ type: "changes", zone, cell: [0, 0], changes });

export const enter = (id, slot, more) => ({
  type: "enter",
  id,
  slot,
  kind: "wolf",
  at: [8, 1, 8, 0, 0, 0],
  ...more,
});

export function memory() {
  const items = new Map();
  return {
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
  };
}

/** Lets promises settle. */
const settle = () => new Promise(setImmediate);

/** Replaces the clock and timers for one test, and gives the function that moves them on. */
function virtualTime(t) {
  let now = 0;
  const timers = new Set();
  const start =
    (repeats) =>
    (call, ms = 0) => {
      const timer = { call, due: now + ms, every: repeats && ms };
      return timers.add(timer) && timer;
    };
  t.mock.method(performance, "now", () => now);
  t.mock.method(globalThis, "setTimeout", start(false));
  t.mock.method(globalThis, "setInterval", start(true));
  for (const name of ["clearTimeout", "clearInterval"])
    t.mock.method(globalThis, name, (it) => timers.delete(it));
  async function pass(ms) {
    const end = now + ms;
    await settle();
    for (
      let next;
      (next = [...timers].sort((a, b) => a.due - b.due)[0])?.due <= end;
      await settle()
    ) {
      now = next.due;
      next.every ? (next.due += next.every) : timers.delete(next);
      next.call();
    }
    now = end;
  }
  return { pass, timers };
}

class Server {
  /** Every socket that the client has made. */
  sockets = [];

  get socket() {
    return this.sockets.at(-1);
  }

  open() {
    this.socket.readyState = 1;
    this.socket.onopen();
  }

  say(...messages) {
    for (const it of messages)
      this.socket.onmessage({ data: it instanceof ArrayBuffer ? it : JSON.stringify(it) });
  }

  /** Opens the socket and welcomes it. Returns the join. */
  welcome(last_id = 0) {
    this.open();
    const [join] = this.take();
    this.say({
      type: "welcome",
      player: "Ada",
      token: "ada.secret",
      last_id,
      entity: ME,
      tick_hz: 20,
      size: 64,
    });
    return join;
  }

  drop() {
    this.socket.onclose();
  }

  /** What the client has sent since the last call. */
  take() {
    return this.socket.sent
      .splice(0)
      .map((frame) => (typeof frame === "string" ? JSON.parse(frame) : frame));
  }
}

/** A client that has only begun to dial. */
export function dial(t, options = { name: "Ada" }, url = "http://stage.invalid") {
  const [server, time] = [new Server(), virtualTime(t)];
  class WebSocket {
    readyState = 0;
    sent = [];
    constructor(address) {
      server.sockets.push(Object.assign(this, { address, at: performance.now() }));
    }
    send(frame) {
      this.sent.push(frame);
    }
    close() {
      this.readyState = 3;
    }
  }
  const client = new Client(url, { WebSocket, ...options });
  /** Gives the list to which each of these events will add its type and details. */
  const hear = (...types) => {
    const heard = [];
    for (const type of types) client.on(type, (...details) => heard.push([type, ...details]));
    return heard;
  };
  return { client, server, hear, ...time };
}

/** A client that is playing, with its own entity in slot 0 of zone 0, at [8, 1, 8]. */
export async function stage(t, { lastId = 0, ...options } = {}) {
  const scene = dial(t, { name: "Ada", ...options });
  scene.server.welcome(lastId);
  scene.server.say(
    { type: "view", centre: [0, 0], radius: 4 },
    changes(0, enter(ME, 0, { bones: 55 })),
  );
  await scene.pass(0);
  return scene;
}
