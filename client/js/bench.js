// Times the client, from a socket's frame to the game's callbacks.

import { Replica, decodeFrame } from "everzone";
import { motion } from "./test/stage.js";

const RADIUS = 4;
const SIDE = 2 * RADIUS + 1;

let seed = 1;
const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const cells = times(SIDE * SIDE, (index) => [index % SIDE, Math.floor(index / SIDE)]);
const view = JSON.stringify({ type: "view", centre: [RADIUS, RADIUS], radius: RADIUS });

function entity(id, slot, [x, z], more) {
  const metres = (cell) => Math.floor((cell + random()) * 16 * 1024) / 1024;
  return { id: `${id}`, slot, kind: "thing", at: [metres(x), 1, metres(z), 90, 0, 0], ...more };
}

/** A frame for each cell, with these many dynamic entities between them. */
function crowd(count, more) {
  return cells.map((cell, index) => {
    const slots = times(count, (slot) => slot).filter((slot) => slot % cells.length === index);
    const entities = slots.map((slot) => entity(2 ** 44 + slot, slot, cell, more));
    return JSON.stringify({ type: "cell", zone: 0, cell, entities });
  });
}

function chunks(staticsEach) {
  return cells.map((cell, index) => {
    const column = (height) => [height, 0, 3, 1, 253 - height, 2];
    const runs = times(256, () => column(60 + Math.floor(random() * 20))).flat();
    const first = index * staticsEach;
    const statics = times(staticsEach, (n) => entity(first + n, 32000 + first + n, cell));
    const blocks = { palette: ["stone", "dirt", "air"], runs, block_entities: [] };
    return JSON.stringify({ type: "chunk", zone: 0, cell, ...blocks, statics });
  });
}

function replica(frames) {
  const world = new Replica();
  for (const frame of frames) world.apply(decodeFrame(frame));
  return world;
}

function report(what, frames, rounds, run) {
  const ms = times(rounds, (round) => {
    const start = performance.now();
    run(round);
    return performance.now() - start;
  });
  const [first, median] = [ms[0], ms.sort((a, b) => a - b)[rounds >> 1]].map((it) => it.toFixed(2));
  const kB = Math.round(frames.reduce((sum, it) => sum + (it.length ?? it.byteLength), 0) / 1000);
  console.log(`${what}: ${kB} kB, median ${median} ms, first ${first} ms`);
}

function moving(what, world, moves, bodies) {
  const reversed = moves.map((move) => ({ ...move, by: move.by.map((delta) => -delta) }));
  const frames = [moves, reversed].map((it) => motion(0, it));
  const out = { position: [0, 0, 0], rotation: [0, 0, 0] };
  let now = 0;
  const apply = (round) => world.apply(decodeFrame(frames[round % 2]), (now += 50));
  const draw = () => bodies.forEach((body) => body.sampleAt(now - 75, out));
  report(`${what}: one frame`, [frames[0]], 1000, apply);
  draw();
  report(`${what}: one frame, while drawn`, [frames[0]], 1000, apply);
  report(`${what}: interpolating all`, [], 1000, draw);
}

const dense = [view, ...chunks(250), ...crowd(1800)];
report("first view: 81 chunks, 20,250 statics, 1,800 entities", dense, 30, () => replica(dense));
const usual = [view, ...chunks(25), ...crowd(100)];
report("first view: 81 chunks, 2,025 statics, 100 entities", usual, 30, () => replica(usual));

const world = replica(dense);
const stride = () => [random() / 4, 0, random() / 4, 1 + random() * 20];
const walkers = [...world.entities.values()].filter((it) => !it.isStatic);
moving(
  "1,800 walking",
  world,
  walkers.map(({ slot }) => ({ slot, by: stride() })),
  walkers,
);

const room = replica([view, ...crowd(64, { bones: 55 })]);
const dancers = [...room.entities.values()];
const turn = () => [0, 0, 0, ...times(3, () => 1 + random() * 4)];
const poses = dancers.flatMap(({ slot }) => times(55, (bone) => ({ slot, bone, by: turn() })));
moving(
  "64 x 55 bones",
  room,
  poses,
  dancers.flatMap((it) => times(55, (bone) => it.bone(bone))),
);
