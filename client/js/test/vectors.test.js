// The test vectors that every client must pass. docs/protocol.md gives their form.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Replica, decodeFrame } from "everzone";
import { bytes, stage } from "./stage.js";

const vectors = JSON.parse(
  readFileSync(new URL("../../../protocol/tests/vectors.json", import.meta.url)),
);

const placement = (body) => [...body.position, ...body.rotation];

function describe(entity, cell) {
  const { kind, player = null, zone, crossings, fields, inventory } = entity;
  const bones = Array.from({ length: entity.bones }, (_, bone) => [
    bone,
    placement(entity.bone(bone)),
  ]);
  const pose = Object.fromEntries(bones.filter(([, at]) => at.some(Boolean)));
  const where = {
    zone,
    cell: [cell.x, cell.z],
    at: placement(entity),
    leaving: entity.leaving > 0,
  };
  return { kind, player, crossings, pose, holds: { fields, inventory }, ...where };
}

/** For each key of `expect`, what the replica says to the questions that it asks. */
const observe = {
  entities(world, wanted) {
    const seen = [...world.cells()].flatMap((cell) =>
      [...cell.entities].map((entity) => {
        const asked = Object.entries(describe(entity, cell)).filter(
          ([key]) => key in (wanted[entity.id] ?? {}),
        );
        return [entity.id, Object.fromEntries(asked)];
      }),
    );
    assert.deepEqual(seen.map(([id]) => id).sort(), [...world.entities.keys()].sort());
    return Object.fromEntries(seen);
  },
  blocks: (world, wanted) => wanted.map(([at]) => [at, world.block(at) ?? null]),
  block_entities: (world, wanted) => wanted.map(([at]) => [at, world.blockEntity(at) ?? null]),
  cells: (world) => [...world.cells()].length,
  you: (world) => world.you,
  slices: (world) => Object.fromEntries(world.slices),
  recording: (world) => world.recording,
  time: (world) => world.time,
  match: (world) => world.match,
  input_seq: (world) => world.inputSeq,
};

function message({ text, binary, motion }) {
  if (motion) return { type: "motion", data: bytes(motion) };
  return (text ?? binary) && decodeFrame(text ? JSON.stringify(text) : bytes(binary).buffer);
}

for (const { name, steps } of vectors.replica) {
  test(name, () => {
    const world = new Replica();
    steps.forEach((step, number) => {
      const apply = () => message(step) && world.apply(message(step));
      step.fails ? assert.throws(apply, /motion data|do not fill/) : apply();
      for (let second = 0; second < (step.seconds ?? 0); second++) world.expire();
      for (const [key, wanted] of Object.entries(step.expect ?? {})) {
        assert.deepEqual([number, key, observe[key](world, wanted)], [number, key, wanted]);
      }
    });
  });
}

test("poses are packed as differences from the last one sent", async (t) => {
  const { client, server, pass } = await stage(t);
  for (const { bones, binary } of vectors.pose) {
    for (const [bone, at] of Object.entries(bones))
      bones[bone] = { position: at.slice(0, 3), rotation: at.slice(3) };
    client.pose(bones);
    assert.deepEqual(server.take(), [bytes(binary)]);
    await pass(50);
  }
});
