// The Everzone client, for browsers and Node. It is one file, so that a page can import it
// straight from a gateway. In order: limits, types, events, bodies, cells, packed frames, rays
// and walking, the replica, prediction, the session, the connection, and the client that joins them.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

// ---- Limits ----

/** A cell's side, and the blocks that a column holds from the floor up. */
const CELL_M = 16;
const FLOOR_M = -64;
const HEIGHT_M = 256;
/** No world is wider, so no bone is further from its entity. */
const WORLD_M = 65536;
/** Packed motion counts in these. A double holds every multiple exactly, so no copy drifts. */
const UNIT_M = 1 / 1024;
const TURN_UNITS = 4096;
const UNIT_DEGREES = 360 / TURN_UNITS;
/** A humanoid's bones. */
const BONES = 55;
/** Ids below this are the static world's. */
const STATIC_IDS = 2 ** 44;
/** Seconds that an entity which has left its zone is kept while its arrival is awaited. */
const LINGER_S = 5;
/** The server keeps this many answers, so no more actions are under way at once. */
const ACTIONS_IN_FLIGHT = 256;
/** Unanswered actions that a client holds. The next is rejected. */
const QUEUED_ACTIONS = 65536;
/** An action or input, leaving room for its envelope in the 64 KiB that the server reads. */
const VALUE_BYTES = 65536 - 64;
/** Its nesting, within the 128 levels that the server reads. */
const VALUE_DEPTH = 120;
/** Opening a socket, with its handshake. */
const DIAL_S = 10;
/** The first welcome. It is long because a login waits while the player's zone is down. */
const JOIN_MS = 30000;
/** Silence after which the server is probed. After as much again, the connection is given up. */
const QUIET_S = 10;
/** The longest wait before the first attempt to reconnect, and before any. It doubles between. */
const FIRST_BACKOFF_MS = 100;
const LAST_BACKOFF_MS = 3000;
/** The default render delay: one tick to have two samples, and one for a late frame. */
const DELAY_TICKS = 2;
/** The default for the longest step that is drawn as movement: 80 m/s at 20 Hz. */
const TELEPORT_M = 4;
/** How much of a frame's lateness is believed. The rest is taken for jitter. */
const CLOCK_GAIN = 0.25;
/** The default time in which a wrong prediction fades to a third. */
const CORRECTION_MS = 100;
/** Prediction runs no further than this ahead of the server. */
const PREDICTION_MS = 1000;

/** The longest ray, as on the server. */
const RAY_M = 128;

// ---- Types ----

/** @typedef {[number, number, number]} Vec3 */

/** @typedef {string | ArrayBuffer} Frame What a WebSocket delivers. */

/**
 * @typedef {object} Transform
 * @property {Vec3} position Metres, with y up.
 * @property {Vec3} rotation Yaw about y, then pitch about x, then roll about z, in degrees.
 */

/**
 * @typedef {object} Contents
 * @property {Record<string, any>} fields The game's fields.
 * @property {Record<string, number>} inventory Counts of items. None is zero.
 */

/**
 * @typedef {object} Span Blocks of one kind, one above the other.
 * @property {string} block
 * @property {number} from The lowest one's y.
 * @property {number} to The highest one's y.
 */

/**
 * @typedef {object} Hit Where a ray meets a solid block.
 * @property {Vec3} at The block's place.
 * @property {string} block Its kind.
 * @property {Vec3} before The block that the ray came from, which is where one would build.
 * @property {number} distance Along the ray, in metres.
 */

/**
 * @typedef {object} Physics What the game tells the server. The defaults are the server's too.
 * @property {(block: string) => boolean} [isSolid] As `Game::is_solid`: all but air.
 * @property {{width: number, height: number, step: number}} [body] As `Body::PERSON`.
 */

/**
 * @typedef {object} Welcome
 * @property {string} player The player's name.
 * @property {string} token The credential to return with.
 * @property {string} entity The id of the player's own entity.
 * @property {number} last_id The last action id that the player used.
 * @property {number} tick_hz Ticks a second.
 * @property {number} size Metres along the open world's side.
 * @property {string} game The game's name.
 * @property {number} version The game's version.
 */

/**
 * @typedef {object} Recording The recording that can rewind the player's zone.
 * @property {string} id
 * @property {number} zone
 * @property {string | null} host The account of the player who may steer it.
 * @property {number} first_tick The oldest tick that can be sought.
 * @property {number} last_tick The newest.
 * @property {number | null} paused_at The tick shown, during a pause.
 * @property {number} speed Of playback.
 * @property {boolean} watch_only
 * @property {boolean} walled Nothing crosses its zone's borders.
 * @property {number} seconds
 * @property {number} memory_mib
 * @property {number} bytes
 * @property {number} slice_snapshots
 * @property {[number, number] | null} lost The ticks that it dropped when it last failed.
 */

/**
 * `waiting` means that the player's zone is down or full. Actions wait in every state but `closed`.
 * @typedef {"connecting" | "playing" | "waiting" | "reconnecting" | "closed"} State
 */

/**
 * What {@link Client.on} can listen for. Each fires once its whole message has been applied.
 * @typedef {object} Events
 * @property {(entity: Entity) => void} enter An entity came into view.
 * @property {(entity: Entity) => void} change Its fields or inventory changed.
 * @property {(entity: Entity) => void} move It or one of its bones moved.
 * @property {(entity: Entity) => void} leave It is gone, or out of view.
 * @property {(cell: Cell) => void} chunk A cell's blocks and block entities came, or came anew.
 * @property {(cell: Cell) => void} unload A cell whose chunk had come is out of view.
 * @property {(at: Vec3, block: string, before: string) => void} block A block was set.
 * @property {(at: Vec3, contents: Contents | undefined) => void} blockEntity
 *   A block entity came or changed, or with undefined went.
 * @property {(you: Contents) => void} you What the player holds changed.
 * @property {(id: string, value: any) => void} slice A slice changed. Undefined if it is gone.
 * @property {(recording: Recording | null) => void} recording The recording's status changed.
 * @property {(match: number | null) => void} match The player entered one, or with null left it.
 * @property {(name: string, data: any, at: Vec3) => void} event Something happened in view.
 * @property {(name: string, data: any) => void} message The game sent this player a message.
 * @property {(welcome: Welcome) => void} welcome A connection was welcomed.
 * @property {(state: State) => void} state The client's state changed.
 * @property {(error: EverzoneError) => void} error A problem that the client outlives.
 * @property {(error: EverzoneError) => void} close The client has ended for good.
 */

/**
 * @typedef {object} Store Shaped like `localStorage`.
 * @property {(key: string) => string | null | undefined} getItem
 * @property {(key: string, value: string) => void} setItem
 */

/**
 * @typedef {object} Options
 * @property {string} [name] Joins as this guest.
 * @property {string} [token] Joins with a token, from a welcome or from the game's backend.
 * @property {Store} [storage] Keeps guests' credentials. With no name, the last guest returns.
 * @property {number} [version] The version of the game that this page is for. Any other refuses it.
 * @property {new (url: string, protocol: string) => any} [WebSocket] The default is the global one.
 * @property {number} [delayMs] How far in the past `interpolate` looks. The default is two ticks.
 * @property {number} [teleportM] A longer step is shown at once. The default is 4.
 * @property {number} [joinTimeoutMs] The wait for the first welcome. The default is 30 s.
 */

/** What a promise of this module is rejected with. */
export class EverzoneError extends Error {
  /**
   * @param {"refused" | "invalid" | "connection" | "server" | "closed" | "timeout"} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "EverzoneError";
    /**
     * `refused`: the game said no, and nothing changed. `invalid`: the call was wrong, and nothing
     * was sent. `connection`: the gateway was not reached, or was lost. `server`: it reported a
     * problem. `closed`: the client has ended. `timeout`: a wait ran out.
     */
    this.code = code;
  }
}

// ---- Events ----

/** Holds events back until `flush`, so that no listener sees half a message applied. */
class Emitter {
  /** @type {Map<keyof Events, Function[]>} */
  #listeners = new Map();
  /** @type {[keyof Events, Function[], unknown[]][]} */
  #queue = [];
  #isFlushing = false;

  /** @param {keyof Events} type @param {Function} listener */
  on(type, listener) {
    this.#listeners.set(type, [...(this.#listeners.get(type) ?? []), listener]);
    return () => {
      const rest = this.#listeners.get(type)?.filter((it) => it !== listener) ?? [];
      rest.length ? this.#listeners.set(type, rest) : this.#listeners.delete(type);
    };
  }

  /** @template {keyof Events} T @param {T} type @param {Parameters<Events[T]>} details */
  tell(type, ...details) {
    const listeners = this.#listeners.get(type);
    if (listeners) this.#queue.push([type, listeners, details]);
  }

  flush() {
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    for (const [type, listeners, details] of this.#queue) {
      for (const listener of listeners) {
        if (this.#listeners.get(type)?.includes(listener)) guarded(listener, details);
      }
    }
    this.#queue = [];
    this.#isFlushing = false;
  }
}

/**
 * Runs the caller's code. What it throws is reported as uncaught, and stops nothing here.
 * @param {Function} callback @param {unknown[]} details
 */
function guarded(callback, details = []) {
  try {
    callback(...details);
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

// ---- Bodies ----

/** The time of the message being applied, and the terms of interpolation. */
class Clock {
  now = 0;
  tickMs = 50;
  delayMs = DELAY_TICKS * this.tickMs;
  teleportM = TELEPORT_M;
}

/** @param {number} degrees From 0 up to 360. */
const wrap = (degrees) => degrees - 360 * Math.floor(degrees / 360);

/** @param {number[]} a @param {number[]} b */
const distance = (a, b) => Math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2);

/** An entity or a bone, where the server last put it. It is updated in place: only read it. */
export class Body {
  /**
   * Metres. A bone's is relative to its entity.
   * @type {Vec3}
   */
  position = [0, 0, 0];
  /**
   * Yaw, pitch and roll, each from 0 up to 360 degrees.
   * @type {Vec3}
   */
  rotation = [0, 0, 0];
  /**
   * Recent `[x, y, z, yaw, pitch, roll, time]`, oldest first. Only what is drawn pays for them.
   * @type {number[][] | undefined}
   */
  #samples;

  /**
   * @internal
   * @param {ArrayLike<number>} at @param {Clock} clock
   */
  place(at, clock) {
    const { position: p, rotation: r } = this;
    const stays = p[0] === at[0] && p[1] === at[1] && p[2] === at[2];
    if (stays && r[0] === at[3] && r[1] === at[4] && r[2] === at[5]) return false;
    for (let axis = 0; axis < 3; axis++) {
      p[axis] = at[axis];
      r[axis] = at[3 + axis];
    }
    if (this.#samples) this.#record(this.#samples, clock);
    return true;
  }

  /**
   * @internal
   * @param {Int32Array} deltas @param {Clock} clock
   */
  shift(deltas, clock) {
    const { position, rotation } = this;
    for (let axis = 0; axis < 3; axis++) {
      position[axis] += deltas[axis] * UNIT_M;
      if (deltas[3 + axis]) rotation[axis] = wrap(rotation[axis] + deltas[3 + axis] * UNIT_DEGREES);
    }
    if (this.#samples) this.#record(this.#samples, clock);
  }

  /**
   * Forgets the way here, so that nothing slides along it.
   * @internal
   */
  cut() {
    this.#samples &&= [this.#sample(-Infinity)];
  }

  /** @param {number} time */
  #sample(time) {
    const { position: p, rotation: r } = this;
    return [p[0], p[1], p[2], r[0], r[1], r[2], time];
  }

  /** @param {number[][]} samples @param {Clock} clock */
  #record(samples, { now, tickMs, delayMs, teleportM }) {
    const last = samples[samples.length - 1];
    if (distance(last, this.position) > teleportM) return this.cut();
    // One that was drawn at rest sets off a tick ago, not when it stopped.
    if (last[6] < now - delayMs) last[6] = now - Math.min(tickMs, delayMs);
    // Frames leave the server a tick apart, however they arrive.
    const due = last[6] + tickMs;
    const time = Math.min(due + (now - due) * CLOCK_GAIN, now + tickMs);
    samples.push(this.#sample(Math.max(time, last[6])));
    while (samples[1][6] < now - delayMs - tickMs) samples.shift();
  }

  /**
   * @internal
   * @param {number} time @param {Transform} out
   */
  sampleAt(time, out) {
    const samples = (this.#samples ??= [this.#sample(-Infinity)]);
    let index = samples.length - 1;
    while (index > 0 && samples[index][6] > time) index--;
    const from = samples[index];
    const to = samples[index + 1] ?? from;
    const part = time > from[6] && to[6] > from[6] ? (time - from[6]) / (to[6] - from[6]) : 0;
    for (let axis = 0; axis < 3; axis++) {
      const turn = wrap(to[3 + axis] - from[3 + axis] + 180) - 180;
      out.position[axis] = from[axis] + (to[axis] - from[axis]) * part;
      out.rotation[axis] = wrap(from[3 + axis] + turn * part);
    }
    return out;
  }
}

const REST = [0, 0, 0, 0, 0, 0];

/** An entity's public part. It is one object from `enter` to `leave`, across borders too. */
export class Entity extends Body {
  /** Its lasting id. */
  id = "";
  /** What it is. */
  kind = "";
  /**
   * The player's name, if it is one.
   * @type {string | undefined}
   */
  player;
  /**
   * The asset's hash, if it is an instance of one.
   * @type {string | undefined}
   */
  asset;
  /** Whether it is the world's scenery. */
  isStatic = false;
  /** How many bones it has. */
  bones = 0;
  /**
   * The game's public fields.
   * @type {Record<string, any>}
   */
  fields = {};
  /**
   * Its items, if the game shows them.
   * @type {Record<string, number>}
   */
  inventory = {};
  /** The zone that last told of it. */
  zone = 0;
  /** Borders crossed. */
  crossings = 0;
  /** @internal */
  slot = 0;
  /**
   * The key of the cell that it is in, or is leaving for.
   * @internal
   */
  cell = 0;
  /**
   * Seconds left, once it is leaving its zone.
   * @internal
   */
  leaving = 0;
  /** @internal */
  movedAt = -Infinity;
  /**
   * The number of the last message that moved it.
   * @internal
   */
  movedBy = 0;
  /**
   * Made as they are posed or asked for.
   * @type {Body[] | undefined}
   */
  #pose;

  /**
   * One of its bones, relative to the entity.
   * @param {number} index From 0 up to `bones`.
   */
  bone(index) {
    if (!(index >= 0 && index < this.bones)) {
      throw new RangeError(`entity ${this.id} has ${this.bones} bones, so no bone ${index}`);
    }
    return ((this.#pose ??= [])[index] ??= new Body());
  }

  /**
   * Returns whether any bone moved.
   * @internal
   * @param {number[][] | undefined} pose @param {Clock} clock
   */
  placeBones(pose, clock) {
    let moved = false;
    for (let index = 0; (pose || this.#pose) && index < this.bones; index++) {
      moved = this.bone(index).place(pose?.[index] ?? REST, clock) || moved;
    }
    return moved;
  }

  /**
   * @internal
   * @override
   */
  cut() {
    super.cut();
    this.#pose?.forEach((bone) => bone.cut());
  }
}

// ---- Cells ----

/** @param {number} x @param {number} z */
const cellKey = (x, z) => x * 65536 + z;

/**
 * The key of the cell that holds a point.
 * @param {number} x @param {number} z
 */
const cellKeyAt = (x, z) => cellKey(Math.floor(x / CELL_M), Math.floor(z / CELL_M));

/**
 * Which of its cell's columns holds a point.
 * @param {number} x @param {number} z
 */
const columnAt = (x, z) => (Math.floor(z) & (CELL_M - 1)) * CELL_M + (Math.floor(x) & (CELL_M - 1));

/** @param {ArrayLike<number>} at */
const blockKey = (at) => columnAt(at[0], at[2]) * HEIGHT_M + Math.floor(at[1]) - FLOOR_M;

/** @param {number} y */
const isInHeight = (y) => y >= FLOOR_M && y < FLOOR_M + HEIGHT_M;

/** A chunk's blocks, kept as the runs that they came in. Only a column that changes is unpacked. */
class Blocks {
  #palette;
  #runs;
  #starts = new Uint32Array(CELL_M * CELL_M);
  /** @type {Map<number, string[]>} */
  #unpacked = new Map();

  /** @param {string[]} palette @param {number[]} runs */
  constructor(palette, runs) {
    let [column, height, index] = [0, 0, 0];
    for (; index < runs.length && runs[index] > 0 && runs[index + 1] < palette.length; index += 2) {
      if (height === 0) this.#starts[column++] = index;
      height += runs[index];
      if (height === HEIGHT_M) height = 0;
    }
    if (index !== runs.length || height !== 0 || column !== this.#starts.length) {
      throw new Error("a chunk's runs do not fill it");
    }
    this.#palette = palette;
    this.#runs = new Uint16Array(runs);
  }

  /** @param {number} column @param {number} y */
  get(column, y) {
    const unpacked = this.#unpacked.get(column);
    if (unpacked) return unpacked[y - FLOOR_M];
    let index = this.#starts[column];
    for (let top = FLOOR_M + this.#runs[index]; top <= y; top += this.#runs[index]) index += 2;
    return this.#palette[this.#runs[index + 1]];
  }

  /** @param {number} column @param {number} y @param {string} block */
  set(column, y, block) {
    let blocks = this.#unpacked.get(column);
    blocks ??= this.spans(column).flatMap((it) => Array(it.to - it.from + 1).fill(it.block));
    blocks[y - FLOOR_M] = block;
    this.#unpacked.set(column, blocks);
  }

  /** @param {number} column */
  spans(column) {
    /** @type {Span[]} */
    const spans = [];
    const unpacked = this.#unpacked.get(column);
    for (let y = FLOOR_M, index = this.#starts[column]; y < FLOOR_M + HEIGHT_M; index += 2) {
      const count = unpacked ? 1 : this.#runs[index];
      const block = unpacked ? unpacked[y - FLOOR_M] : this.#palette[this.#runs[index + 1]];
      const last = spans[spans.length - 1];
      if (last?.block === block) last.to += count;
      else spans.push({ block, from: y, to: y + count - 1 });
      y += count;
    }
    return spans;
  }
}

/** A column of the world 16 m square, while it is in view. */
export class Cell {
  /**
   * The entities in it.
   * @type {Set<Entity>}
   */
  entities = new Set();
  /**
   * The zone that owns its blocks, once they have come.
   * @type {number | undefined}
   */
  zone;
  /**
   * @internal
   * @type {Blocks | undefined}
   */
  blocks;
  /**
   * @internal
   * @type {Map<number, [Vec3, Contents]>}
   */
  holders = new Map();

  /** @param {number} x @param {number} z */
  constructor(x, z) {
    /** It covers x from `16 * x` up to `16 * x + 16`. */
    this.x = x;
    /** Likewise. */
    this.z = z;
  }

  /** Whether its blocks have come. A cell beyond the world's edge never gets any. */
  get isLoaded() {
    return this.blocks !== undefined;
  }

  /**
   * Its block entities, each with its position.
   * @returns {IterableIterator<[Vec3, Contents]>}
   */
  blockEntities() {
    return this.holders.values();
  }
}

// ---- Packed frames ----

/** In a motion record's mask: a bone's number follows. */
const BONE_BIT = 1 << 6;

/**
 * The start of the CBOR map `{type, data}`, up to the value of `data`.
 * @param {string} type
 */
function framePrefix(type) {
  /** @param {string} text */
  const item = (text) => [0x60 + text.length, ...new TextEncoder().encode(text)];
  return [0xa2, ...["type", type, "data"].flatMap(item)];
}

const MOTION_PREFIX = framePrefix("motion");
const POSE_PREFIX = framePrefix("pose");

/**
 * The message in a WebSocket frame of the JSON subprotocol. Undefined for a binary frame that is
 * not `motion`.
 * @param {Frame} frame
 * @returns {any}
 */
export function decodeFrame(frame) {
  if (typeof frame === "string") return JSON.parse(frame);
  const bytes = new Uint8Array(frame);
  if (!MOTION_PREFIX.every((byte, index) => bytes[index] === byte)) return undefined;
  // A byte string's head holds its length, or says that 1, 2, 4 or 8 bytes do.
  const head = bytes[MOTION_PREFIX.length] & 0x1f;
  const start = MOTION_PREFIX.length + 1 + (head < 24 ? 0 : 1 << (head - 24));
  return { type: "motion", data: bytes.subarray(start) };
}

class Reader {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  get isDone() {
    return this.#at === this.#bytes.length;
  }

  byte() {
    if (this.#at === this.#bytes.length) throw new Error("the motion data is cut short");
    return this.#bytes[this.#at++];
  }

  /** LEB128, of 32 bits. */
  unsigned() {
    for (let value = 0, shift = 0; ; shift += 7) {
      const byte = this.byte();
      if (shift === 28 && byte > 0x0f) throw new Error("a number in motion data is too long");
      value |= (byte & 0x7f) << shift;
      if (byte < 0x80) return value >>> 0;
    }
  }

  signed() {
    const zigzag = this.unsigned();
    return (zigzag >>> 1) ^ -(zigzag & 1);
  }
}

/** The player's own pose, in packed units: as it is wanted, and as this socket has sent it. */
class Pose {
  #wanted = new Int32Array(BONES * 6);
  #sent = new Int32Array(BONES * 6);

  /**
   * Takes all of `bones` or none.
   * @param {Record<number, Partial<Transform> | undefined>} bones
   */
  set(bones) {
    const wanted = this.#wanted.slice();
    for (const [key, transform] of Object.entries(bones)) {
      if (!transform) continue;
      const { position: p = [0, 0, 0], rotation: r = [0, 0, 0] } = transform;
      const bone = Number(key);
      if (!(Number.isInteger(bone) && bone >= 0 && bone < BONES)) {
        throw new EverzoneError("invalid", `bones are 0 to ${BONES - 1}, not ${key}`);
      }
      for (let axis = 0; axis < 3; axis++) {
        if (!(Math.abs(p[axis]) <= WORLD_M && Number.isFinite(r[axis]))) {
          throw new EverzoneError("invalid", `bone ${key} cannot be at [${p}], turned [${r}]`);
        }
        wanted[bone * 6 + axis] = Math.round(p[axis] / UNIT_M);
        wanted[bone * 6 + 3 + axis] = Math.round(r[axis] / UNIT_DEGREES) & (TURN_UNITS - 1);
      }
    }
    this.#wanted = wanted;
  }

  /** A new socket starts from the rest pose. */
  restart() {
    this.#sent.fill(0);
  }

  /** The frame that brings the server up to date, unless it is. */
  takeFrame() {
    /** @type {number[]} */
    const data = [];
    for (let bone = 0; bone < BONES; bone++) {
      const start = data.push(0, bone) - 2;
      for (let axis = 0; axis < 6; axis++) {
        let delta = this.#wanted[bone * 6 + axis] - this.#sent[bone * 6 + axis];
        // The shorter way round: sign-extend from the 12 bits of a turn.
        if (axis >= 3) delta = (delta << 20) >> 20;
        if (delta === 0) continue;
        data[start] |= 1 << axis;
        let zigzag = (delta << 1) ^ (delta >> 31);
        for (; zigzag >= 0x80; zigzag >>>= 7) data.push((zigzag & 0x7f) | 0x80);
        data.push(zigzag);
      }
      if (data[start] === 0) data.length = start;
    }
    this.#sent.set(this.#wanted);
    const n = data.length;
    const head = n < 24 ? [0x40 + n] : n < 256 ? [0x58, n] : [0x59, n >> 8, n & 0xff];
    return n === 0 ? undefined : Uint8Array.from([...POSE_PREFIX, ...head, ...data]);
  }
}

// ---- Rays and walking ----

const PERSON = { width: 0.6, height: 1.8, step: 1 };
/** Units of position in a metre. Bodies move in whole ones, as on the server. */
const METRE = 1 / UNIT_M;

/** @param {string} block */
const isNotAir = (block) => block !== "air";

/**
 * Moves an upright box along one axis as far as it can. Returns whether that was the whole way.
 * @param {Vec3} at The middle of its floor, which is updated. This and the lengths are in units.
 * @param {number[][]} extent By axis, from `at` to its two faces.
 * @param {number} axis @param {number} by @param {(block: Vec3) => boolean} isBlocked
 */
function slide(at, extent, axis, by, isBlocked) {
  const spans = extent.map(([low, high], it) => [at[it] + low, at[it] + high]);
  const within = spans.map(([low, high]) => [low, high - 1].map((it) => Math.floor(it / METRE)));
  const [[low, high], way, u, v] = [spans[axis], Math.sign(by), (axis + 1) % 3, (axis + 2) % 3];
  /** @type {Vec3} */
  const block = [0, 0, 0];
  for (block[axis] = within[axis][by > 0 ? 1 : 0] + way; by !== 0; block[axis] += way) {
    const gap = by > 0 ? block[axis] * METRE - high : low - (block[axis] + 1) * METRE;
    if (!(gap < Math.abs(by))) break;
    for (block[u] = within[u][0]; block[u] <= within[u][1]; block[u]++) {
      for (block[v] = within[v][0]; block[v] <= within[v][1]; block[v]++) {
        if (!isBlocked(block)) continue;
        at[axis] += gap * way;
        return false;
      }
    }
  }
  at[axis] += by;
  return true;
}

// ---- The replica ----

/** @param {Partial<Contents> | undefined} view @returns {Contents} */
const contentsOf = (view) => ({ fields: view?.fields ?? {}, inventory: view?.inventory ?? {} });

/**
 * Sets a key, or with undefined removes it. A plain assignment would obey `__proto__`.
 * @param {Record<string, unknown>} record @param {string} key @param {unknown} value
 */
function put(record, key, value) {
  const terms = { value, writable: true, enumerable: true, configurable: true };
  value === undefined ? delete record[key] : Object.defineProperty(record, key, terms);
}

/** An exact copy of the public state of the cells in view. */
export class Replica {
  /**
   * Every entity in view, by id.
   * @type {Map<string, Entity>}
   */
  entities = new Map();
  /**
   * What the player holds, private parts included.
   * @type {Contents}
   */
  you = contentsOf(undefined);
  /**
   * The snapshots of the slices that the player's zone shows, by id.
   * @type {Map<string, any>}
   */
  slices = new Map();
  /**
   * The recording that can rewind the player's zone.
   * @type {Recording | null}
   */
  recording = null;
  /**
   * The match that the view is of, or null in the open world.
   * @type {number | null}
   */
  match = null;
  /** Metres along the side of that world. */
  size = 0;
  /** The number of the last input that the server applied. */
  inputSeq = 0;
  /** The zone's game time in ticks, as last told. {@link Client.time} counts on from it. */
  time = 0;
  /** @internal */
  timeToldAt = 0;
  /** @internal */
  events = new Emitter();
  /** @internal */
  clock = new Clock();
  /** @type {Map<number, Cell>} */
  #cells = new Map();
  /**
   * By zone, then slot.
   * @type {Map<number, Map<number, Entity>>}
   */
  #slots = new Map();
  /** @type {Set<Entity>} */
  #leaving = new Set();
  /**
   * Removed by this message. One that it brings back has not left.
   * @type {Map<string, Entity>}
   */
  #removed = new Map();
  #messages = 0;

  /** The cells in view. They may reach outside the world. */
  cells() {
    return this.#cells.values();
  }

  /**
   * The cell that holds a point, if it is in view.
   * @param {number} x @param {number} z
   */
  cellAt(x, z) {
    return this.#cells.get(cellKeyAt(x, z));
  }

  /**
   * The block that holds a point. Undefined if it is out of view or has not come.
   * @param {ArrayLike<number>} at
   */
  block(at) {
    const blocks = isInHeight(at[1]) ? this.cellAt(at[0], at[2])?.blocks : undefined;
    return blocks?.get(columnAt(at[0], at[2]), Math.floor(at[1]));
  }

  /**
   * What the block entity at a point holds, if there is one.
   * @param {ArrayLike<number>} at
   * @returns {Contents | undefined}
   */
  blockEntity(at) {
    return isInHeight(at[1])
      ? this.cellAt(at[0], at[2])?.holders.get(blockKey(at))?.[1]
      : undefined;
  }

  /**
   * A whole column from the floor up, air included, for building meshes and maps.
   * @param {number} x @param {number} z
   * @returns {Span[] | undefined}
   */
  column(x, z) {
    return this.cellAt(x, z)?.blocks?.spans(columnAt(x, z));
  }

  /**
   * The first solid block along a ray, as the server's `Unit::raycast` finds it.
   * @param {Vec3} from @param {Vec3} direction
   * @param {number} length In metres, up to 128.
   * @param {Physics} physics
   * @returns {Hit | undefined}
   */
  raycast(from, direction, length, { isSolid = isNotAir } = {}) {
    const along = direction.map((part) => part / Math.hypot(...direction));
    if (!(length >= 0 && length <= RAY_M && [...from, ...along].every(Number.isFinite))) {
      throw new RangeError(`no ray goes from [${from}] along [${direction}] for ${length} m`);
    }
    const at = /** @type {Vec3} */ (from.map(Math.floor));
    // How far along the ray it leaves the present block, by each axis.
    const exits = along.map((part, axis) =>
      part === 0 ? Infinity : (at[axis] + Number(part > 0) - from[axis]) / part,
    );
    /** @type {Vec3} */
    let before = [...at];
    for (let distance = 0; distance <= length; ) {
      const block = this.block(at);
      if (block !== undefined && isSolid(block)) return { at, block, before, distance };
      const axis = exits.indexOf(Math.min(...exits));
      [before, distance] = [[...at], exits[axis]];
      at[axis] += Math.sign(along[axis]);
      exits[axis] += 1 / Math.abs(along[axis]);
    }
    return undefined;
  }

  /**
   * Where the server's `Unit::walk` takes a body: along walls, and up and down steps. It is a step
   * for {@link Client.predict}. Jumps and longer falls are left for the server to tell.
   * @param {Vec3} position
   * @param {[number, number]} velocity In metres a second along x and z.
   * @param {number} seconds @param {Physics} physics
   * @returns {Vec3}
   */
  walk(position, velocity, seconds, { isSolid = isNotAir, body = PERSON } = {}) {
    /** @param {number} metres */
    const units = (metres) => Math.round(metres * METRE);
    const [half, step] = [units(body.width) >> 1, units(body.step)];
    const extent = [
      [-half, half],
      [0, units(body.height)],
      [-half, half],
    ];
    // What is past the world's edge, or has not come, is a wall.
    /** @param {Vec3} at */
    const isBlocked = (at) => {
      const block = this.block(at);
      return block === undefined || isSolid(block);
    };
    /** @param {Vec3} from @param {...[axis: number, by: number]} moves */
    const moved = (from, ...moves) => {
      /** @type {Vec3} */
      const at = [...from];
      const areFree = moves.map(([axis, by]) => slide(at, extent, axis, by, isBlocked));
      return { at, isFree: areFree.every(Boolean) };
    };
    /**
     * On the ground, if that is no further down than `drop`.
     * @param {Vec3} at @param {number} drop
     */
    const landed = (at, drop) => {
      const lowered = moved(at, [1, -drop - 1]);
      return lowered.isFree ? undefined : lowered.at;
    };
    if (this.block(position) === undefined) return [...position];
    let start = /** @type {Vec3} */ (position.map(units));
    if (isBlocked(position)) start[1] = (Math.floor(position[1]) + 1) * METRE;
    // A prediction that is fading may hover, so near the ground counts as on it.
    const stood = landed(start, step);
    start = stood ?? start;
    /** @type {[number, number][]} */
    const stride = [
      [0, units(velocity[0] * seconds)],
      [2, units(velocity[1] * seconds)],
    ];
    let { at, isFree } = moved(start, ...stride);
    if (stood && !isFree) {
      const raised = moved(start, [1, step], ...stride).at;
      /** @param {Vec3} it */
      const gone = (it) => Math.abs(it[0] - start[0]) + Math.abs(it[2] - start[2]);
      if (gone(raised) > gone(at)) at = raised;
    }
    if (stood) at = landed(at, at[1] - start[1] + step) ?? at;
    return [at[0] * UNIT_M, at[1] * UNIT_M, at[2] * UNIT_M];
  }

  /**
   * Applies what concerns the world, and ignores any other message. A client does this itself.
   * @param {any} message From {@link decodeFrame}.
   * @param {number} now When it came, in milliseconds.
   */
  apply(message, now = performance.now()) {
    this.clock.now = now;
    this.#messages++;
    try {
      this.#apply(message);
    } finally {
      this.#settle();
    }
  }

  /** Drops entities whose arrival in another zone was never seen. A client calls it each second. */
  expire() {
    for (const entity of this.#leaving) if (--entity.leaving === 0) this.#remove(entity);
    this.#settle();
  }

  #settle() {
    if (this.#removed.size === 0) return;
    for (const entity of this.#removed.values()) this.events.tell("leave", entity);
    this.#removed.clear();
  }

  /** @param {any} message */
  #apply(message) {
    switch (message.type) {
      case "motion":
        return this.#motion(new Reader(message.data));
      case "changes":
        for (const change of message.changes) this.#change(message.zone, message.cell, change);
        return;
      case "cell":
        this.#removeWhere(
          message.cell,
          (it) => it.zone === message.zone && !it.isStatic && !it.leaving,
        );
        for (const view of message.entities) this.#enter(message.zone, view);
        return;
      case "chunk":
        return this.#chunk(message);
      case "view":
        return this.#view(message.centre, message.radius);
      case "you":
        return this.events.tell("you", (this.you = contentsOf(message)));
      case "slices":
        return this.#setSlices(message.slices, message.whole);
      case "recording":
        [this.time, this.timeToldAt] = [message.time ?? 0, this.clock.now];
        return this.#setRecording(message.recording);
      case "world":
        return this.#restart(message.match, message.size);
      case "welcome":
        this.inputSeq = 0;
        return this.#restart(null, message.size);
    }
  }

  /** @param {number | null} match @param {number} size */
  #restart(match, size) {
    for (const cell of this.#cells.values()) this.#forget(cell);
    this.#settle();
    this.#slots.clear();
    [this.time, this.timeToldAt] = [0, this.clock.now];
    this.#setSlices({}, true);
    if (this.recording) this.#setRecording(null);
    const { fields, inventory } = this.you;
    if (Object.keys({ ...fields, ...inventory }).length) this.#apply({ type: "you" });
    if (match !== this.match) this.events.tell("match", match);
    [this.match, this.size] = [match, size];
  }

  /** @param {Record<string, unknown>} slices @param {boolean} whole */
  #setSlices(slices, whole) {
    const dropped = whole ? [...this.slices.keys()].map((id) => [id, null]) : [];
    for (const [id, value] of Object.entries({ ...Object.fromEntries(dropped), ...slices })) {
      const isNews = value === null ? this.slices.delete(id) : this.slices.set(id, value);
      if (isNews) this.events.tell("slice", id, value ?? undefined);
    }
  }

  /** @param {Recording | null} recording */
  #setRecording(recording) {
    const [before, shown] = [this.recording?.paused_at ?? null, recording?.paused_at ?? null];
    // This follows the motion of the same tick. Only playback goes through the places between.
    if (before !== shown && !(before !== null && shown !== null && recording?.speed)) {
      const zone = (recording ?? this.recording)?.zone;
      for (const entity of this.entities.values()) if (entity.zone === zone) entity.cut();
    }
    this.events.tell("recording", (this.recording = recording));
  }

  /** @param {[number, number]} centre @param {number} radius */
  #view([x0, z0], radius) {
    for (const cell of this.#cells.values()) {
      if (Math.max(Math.abs(cell.x - x0), Math.abs(cell.z - z0)) > radius) this.#forget(cell);
    }
    for (let z = z0 - radius; z <= z0 + radius; z++) {
      for (let x = x0 - radius; x <= x0 + radius; x++) {
        if (!this.#cells.has(cellKey(x, z))) this.#cells.set(cellKey(x, z), new Cell(x, z));
      }
    }
  }

  /** @param {Cell} cell */
  #forget(cell) {
    for (const entity of cell.entities) this.#remove(entity);
    this.#cells.delete(cellKey(cell.x, cell.z));
    if (cell.isLoaded) this.events.tell("unload", cell);
  }

  /** @param {any} chunk */
  #chunk({ zone, cell: at, palette, runs, block_entities, statics }) {
    const blocks = new Blocks(palette, runs);
    const cell = this.#cells.get(cellKey(at[0], at[1]));
    this.#removeWhere(at, (entity) => entity.isStatic);
    if (cell) {
      [cell.blocks, cell.zone] = [blocks, zone];
      cell.holders.clear();
      for (const [at, holds] of block_entities)
        cell.holders.set(blockKey(at), [at, contentsOf(holds)]);
      this.events.tell("chunk", cell);
    }
    for (const view of statics) this.#enter(zone, view);
  }

  /** @param {number} zone @param {[number, number]} place @param {any} change */
  #change(zone, place, change) {
    const key = cellKey(place[0], place[1]);
    const { at, of } = change;
    const cell = this.#cells.get(key);
    switch (change.type) {
      case "enter":
        return this.#enter(zone, change);
      case "leave":
        return this.#leave(key, change);
      case "block": {
        if (!cell?.blocks) return;
        const column = columnAt(at[0], at[2]);
        this.events.tell("block", at, change.block, cell.blocks.get(column, at[1]));
        return cell.blocks.set(column, at[1], change.block);
      }
      case "block_entity":
        if (!cell) return;
        if (change.holds) cell.holders.set(blockKey(at), [at, contentsOf(change.holds)]);
        else cell.holders.delete(blockKey(at));
        return this.events.tell("blockEntity", at, this.blockEntity(at));
      case "field":
      case "unset":
        return this.#edit(zone, of, "fields", change.name, change.value);
      case "items":
        return this.#edit(zone, of, "inventory", change.item, change.count || undefined);
      case "event":
        return this.events.tell("event", change.name, change.data, at);
    }
  }

  /**
   * @param {number} zone @param {string | Vec3} of @param {keyof Contents} part
   * @param {string} key @param {unknown} value
   */
  #edit(zone, of, part, key, value) {
    if (typeof of === "string") {
      const entity = this.entities.get(of);
      if (entity?.zone !== zone) return;
      put(entity[part], key, value);
      this.events.tell("change", entity);
    } else {
      const contents = this.blockEntity(of);
      if (!contents) return;
      put(contents[part], key, value);
      this.events.tell("blockEntity", of, contents);
    }
  }

  /** @param {number} zone @param {any} view */
  #enter(zone, view) {
    const { id, slot, at, crossings = 0, holds } = view;
    const held = this.entities.get(id);
    // Old news from a zone that it has left. That zone's motion for it is old too.
    if (held && held.crossings > crossings) return void this.#slotsOf(zone).delete(slot);
    if (held) this.#remove(held);
    const known = this.#removed.get(id);
    const entity = known ?? new Entity();
    const before = known && JSON.stringify([known.fields, known.inventory]);
    entity.id = id;
    entity.isStatic = Number(id) < STATIC_IDS;
    entity.kind = view.kind;
    entity.player = view.player;
    entity.asset = view.asset;
    entity.bones = view.bones ?? 0;
    entity.zone = zone;
    entity.slot = slot;
    entity.crossings = crossings;
    entity.leaving = 0;
    if (holds || known) Object.assign(entity, contentsOf(holds));
    const hasMoved = entity.place(at, this.clock);
    const hasPosed = entity.placeBones(view.pose, this.clock);
    if (!this.#insert(entity, cellKeyAt(at[0], at[2]))) return;
    if (!known) return this.events.tell("enter", entity);
    if (before !== JSON.stringify([entity.fields, entity.inventory]))
      this.events.tell("change", entity);
    if (hasMoved || hasPosed) this.#moved(entity);
  }

  /** @param {number} cell @param {{id: string, crossings: number, to?: [number, number]}} leave */
  #leave(cell, { id, crossings, to }) {
    const entity = this.entities.get(id);
    if (!entity || entity.crossings > crossings) return;
    if (entity.crossings === crossings && entity.cell !== cell) return;
    this.#remove(entity);
    if (!to) return;
    entity.leaving = LINGER_S;
    this.#insert(entity, cellKey(to[0], to[1]));
  }

  /** @param {Reader} reader */
  #motion(reader) {
    const deltas = new Int32Array(6);
    this.inputSeq = reader.unsigned();
    while (!reader.isDone) {
      const slots = this.#slotsOf(reader.unsigned());
      for (let slot = 0, mask = reader.byte(); mask !== 0; mask = reader.byte()) {
        slot = (slot + reader.signed()) >>> 0;
        const bone = mask & BONE_BIT ? reader.byte() : -1;
        for (let axis = 0; axis < 6; axis++)
          deltas[axis] = mask & (1 << axis) ? reader.signed() : 0;
        const entity = slots.get(slot);
        if (entity === undefined || bone >= entity.bones) continue;
        (bone < 0 ? entity : entity.bone(bone)).shift(deltas, this.clock);
        this.#moved(entity);
        const cell = cellKeyAt(entity.position[0], entity.position[2]);
        if (cell === entity.cell) continue;
        this.#remove(entity);
        this.#insert(entity, cell);
      }
    }
  }

  /** @param {Entity} entity */
  #moved(entity) {
    if (entity.movedBy === this.#messages) return;
    entity.movedBy = this.#messages;
    entity.movedAt = this.clock.now;
    this.events.tell("move", entity);
  }

  /** @param {number} zone */
  #slotsOf(zone) {
    let slots = this.#slots.get(zone);
    if (!slots) this.#slots.set(zone, (slots = new Map()));
    return slots;
  }

  /**
   * Keeps an entity only if the cell is in view.
   * @param {Entity} entity @param {number} key
   */
  #insert(entity, key) {
    const cell = this.#cells.get(key);
    if (!cell) return false;
    entity.cell = key;
    cell.entities.add(entity);
    if (entity.leaving) this.#leaving.add(entity);
    else this.#slotsOf(entity.zone).set(entity.slot, entity);
    this.entities.set(entity.id, entity);
    this.#removed.delete(entity.id);
    return true;
  }

  /** @param {Entity} entity */
  #remove(entity) {
    const slots = this.#slotsOf(entity.zone);
    if (slots.get(entity.slot) === entity) slots.delete(entity.slot);
    this.#cells.get(entity.cell)?.entities.delete(entity);
    this.#leaving.delete(entity);
    this.entities.delete(entity.id);
    this.#removed.set(entity.id, entity);
  }

  /** @param {[number, number]} cell @param {(entity: Entity) => boolean} isDoomed */
  #removeWhere([x, z], isDoomed) {
    for (const entity of this.#cells.get(cellKey(x, z))?.entities ?? []) {
      if (isDoomed(entity)) this.#remove(entity);
    }
  }
}

// ---- Prediction ----

/** The inputs that the server's news does not yet include, and how far behind that news runs. */
class InputLog {
  /**
   * The first may already be applied.
   * @type {{seq: number, input: unknown, time: number}[]}
   */
  entries = [];
  /** News that comes at time t shows the inputs up to `t - lagMs`. */
  lagMs = 0;
  #applied = 0;

  /** @param {number} seq @param {unknown} input @param {number} now */
  add(seq, input, now) {
    this.entries.push({ seq, input, time: now });
    while (this.entries[1]?.time < now - PREDICTION_MS) this.entries.shift();
  }

  /** @param {number} seq @param {Clock} clock */
  applied(seq, { now, tickMs }) {
    if (seq === this.#applied) return;
    this.#applied = seq;
    const index = this.entries.findIndex((entry) => entry.seq === seq);
    if (index < 0) return;
    this.entries.splice(0, index);
    // The first news of an input has one tick of it. One that waited out a fault is no guide.
    const lagMs = now - this.entries[0].time - tickMs;
    if (lagMs < PREDICTION_MS) this.lagMs = lagMs;
  }

  /**
   * The time up to which news that came at `time` includes the inputs.
   * @param {number} time
   */
  horizon(time) {
    const unapplied = this.entries.find((entry) => entry.seq !== this.#applied);
    return Math.min(time - this.lagMs, unapplied?.time ?? Infinity);
  }

  /**
   * Applies the inputs that were held between two times, at most a tick at once.
   * @param {Vec3} position @param {number} from @param {number} to @param {number} tickMs
   * @param {(position: Vec3, input: any, seconds: number) => Vec3} step
   */
  replay(position, from, to, tickMs, step) {
    this.entries.forEach(({ input, time }, index) => {
      const end = Math.min(to, this.entries[index + 1]?.time ?? to);
      for (let at = Math.max(from, time, to - PREDICTION_MS); at < end; at += tickMs) {
        position = step([...position], input, Math.min(tickMs, end - at) / 1000);
      }
    });
    return position;
  }
}

// ---- The session ----

/**
 * JSON that the server is sure to read. An action that it could not would block all that follow.
 * @param {unknown} value
 */
function sendable(value) {
  /** @param {unknown} part @param {number} depth */
  const check = (part, depth) => {
    if (typeof part === "string" && /\p{Surrogate}/u.test(part))
      throw new Error("it has half a character");
    if (depth > VALUE_DEPTH) throw new Error(`it is nested over ${VALUE_DEPTH} deep`);
    if (part && typeof part === "object")
      Object.entries(part)
        .flat()
        .forEach((it) => check(it, depth + 1));
  };
  try {
    const json = JSON.stringify(value);
    if (json === undefined) throw new Error("it has no JSON form");
    if (new TextEncoder().encode(json).length > VALUE_BYTES)
      throw new Error(`it is over ${VALUE_BYTES} bytes`);
    check(JSON.parse(json), 0);
    return json;
  } catch (error) {
    throw new EverzoneError("invalid", `the value cannot be sent: ${messageOf(error)}`);
  }
}

/** @param {unknown} error */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Numbers a player's actions, and sends each until it is answered. It has no I/O and no clock. */
class Actions {
  /**
   * By handle, which counts from 0: an action has one before it has an id.
   * @type {Map<number, {json: string, resolve(tick: number): void, reject(error: Error): void}>}
   */
  #unanswered = new Map();
  /** The id of handle 0, once the first welcome has come. */
  #firstId = 0;
  #nextHandle = 0;
  #oldest = 0;
  #nextToSend = 0;
  #firstNeverSent = 0;
  /** Where sending starts again at the next second. Until then no action is sent. */
  #retryFrom = Infinity;

  get size() {
    return this.#unanswered.size;
  }

  /** @param {string} json @returns {Promise<number>} */
  add(json) {
    if (this.size >= QUEUED_ACTIONS) {
      throw new EverzoneError("invalid", `${QUEUED_ACTIONS} actions are already waiting`);
    }
    return new Promise((resolve, reject) => {
      this.#unanswered.set(this.#nextHandle++, { json, resolve, reject });
    });
  }

  /**
   * Returns why the session cannot go on, if it cannot.
   * @param {number} lastId
   */
  welcomed(lastId) {
    const nextId = lastId + 1;
    this.#firstId ||= nextId;
    // Playing on would take that session's answers for this one's.
    if (nextId > this.#firstId + this.#firstNeverSent)
      return "another session has acted as this player";
    // Playing on would leave a gap in the ids that nothing can fill.
    if (nextId < this.#firstId + this.#oldest)
      return "the server has gone back to before actions that it answered";
    [this.#nextToSend, this.#retryFrom] = [this.#oldest, Infinity];
    return undefined;
  }

  /** The messages to send now. */
  *take() {
    // Measured from the oldest, so that its answer is still kept if it must be asked again.
    const end = Math.min(this.#nextHandle, this.#oldest + ACTIONS_IN_FLIGHT);
    while (this.#retryFrom === Infinity && this.#nextToSend < end) {
      const handle = this.#nextToSend++;
      const action = this.#unanswered.get(handle);
      this.#firstNeverSent = Math.max(this.#firstNeverSent, handle + 1);
      if (action) yield `{"type":"action","id":${this.#firstId + handle},"action":${action.json}}`;
    }
  }

  /** @param {number} id */
  #inFlight(id) {
    const handle = id - this.#firstId;
    return handle < this.#firstNeverSent ? this.#unanswered.get(handle) : undefined;
  }

  /** @param {number} id @param {number | Error} answer */
  answer(id, answer) {
    const action = this.#inFlight(id);
    if (!action) return;
    this.#unanswered.delete(id - this.#firstId);
    while (this.#oldest < this.#nextHandle && !this.#unanswered.has(this.#oldest)) this.#oldest++;
    typeof answer === "number" ? action.resolve(answer) : action.reject(answer);
  }

  /**
   * Returns whether it is news: every action behind the first fails for the gap.
   * @param {number} id
   */
  retry(id) {
    if (!this.#inFlight(id)) return false;
    const isFirst = this.#retryFrom === Infinity;
    this.#retryFrom = Math.min(this.#retryFrom, id - this.#firstId);
    return isFirst;
  }

  second() {
    [this.#nextToSend, this.#retryFrom] = [Math.min(this.#nextToSend, this.#retryFrom), Infinity];
  }

  /** @param {Error} error */
  abandon(error) {
    for (const { reject } of this.#unanswered.values()) reject(error);
    this.#unanswered.clear();
  }
}

/**
 * A gateway's HTTP address, with no slash at the end.
 * @param {string | URL} url
 */
function gatewayAt(url) {
  let parsed;
  try {
    parsed = new URL(url, globalThis.location?.href);
  } catch {}
  if (!parsed || !/^(http|ws)s?:$/.test(parsed.protocol)) {
    throw new EverzoneError(
      "invalid",
      `the address must start with http, https, ws or wss: ${url}`,
    );
  }
  const path = parsed.pathname.replace(/(\/play)?\/*$/, "");
  return `${parsed.protocol.replace("ws", "http")}//${parsed.host}${path}`;
}

/**
 * The guest who last joined this gateway with this storage, if any: the one that `connect` brings
 * back when it is given no name.
 * @param {string | URL} url @param {Store} storage
 * @returns {string | undefined}
 */
export function lastPlayer(url, storage) {
  return storage.getItem(`everzone ${gatewayAt(url)}`) ?? undefined;
}

/**
 * Names that differ only by case or Unicode form are one account.
 * @param {string} name
 */
const accountOf = (name) => name.normalize("NFKC").toLowerCase().toUpperCase().toLowerCase();

/** What a player joins with, and its place in storage. */
class Login {
  #gateway;
  #storage;
  #name;
  #claim;
  #token;

  /** @param {string} gateway @param {Options} options */
  constructor(gateway, { name, token, storage }) {
    if (token === undefined && storage) name ??= lastPlayer(gateway, storage);
    if ((name === undefined) === (token === undefined)) {
      throw new EverzoneError("invalid", "give either a name or a token");
    }
    this.#gateway = gateway;
    this.#name = name;
    this.#token = token;
    if (name === undefined) return;
    this.#storage = storage;
    const random = crypto.getRandomValues(new Uint8Array(16));
    const fresh = Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
    this.#claim = storage?.getItem(this.#key("claim")) ?? fresh;
    this.#token = storage?.getItem(this.#key("token")) ?? undefined;
    // Kept before it is used, so that a reload before the welcome does not lose the name.
    storage?.setItem(this.#key("claim"), this.#claim);
  }

  /** @param {string} part */
  #key(part) {
    return `everzone ${this.#gateway} ${part} ${accountOf(this.#name ?? "")}`;
  }

  get credentials() {
    return this.#token === undefined
      ? { name: this.#name, claim: this.#claim }
      : { token: this.#token };
  }

  /** Returns whether there is more to try: a stored token may be of a world that is no more. */
  fallBack() {
    if (this.#token === undefined || this.#name === undefined) return false;
    this.#token = undefined;
    return true;
  }

  /** @param {Welcome} welcome */
  welcomed({ player, token }) {
    this.#token = token;
    this.#storage?.setItem(this.#key("token"), token);
    this.#storage?.setItem(`everzone ${this.#gateway}`, player);
  }
}

// ---- The connection ----

/** A page cannot send a ping. The gateway itself answers a second `join`, and changes nothing. */
const PROBE = '{"type":"join"}';
const PROBE_ANSWER = "this socket has joined";

/** One socket after another, until it is closed. */
class Connection {
  #dial;
  #listener;
  /** @type {WebSocket | undefined} */
  #socket;
  #isOpen = false;
  #quietS = 0;
  #backoffMs = FIRST_BACKOFF_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #redial;
  hasOpened = false;

  /**
   * @param {() => WebSocket} dial
   * @param {{opened(): void, received(frame: Frame): void, lost(cause: string): void}} listener
   */
  constructor(dial, listener) {
    this.#dial = dial;
    this.#listener = listener;
    this.#open();
  }

  #open() {
    const socket = (this.#socket = this.#dial());
    this.#quietS = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.#isOpen = this.hasOpened = true;
      this.#listener.opened();
    };
    socket.onmessage = ({ data }) => {
      this.#quietS = 0;
      this.#listener.received(data);
    };
    socket.onclose = () => this.drop(this.#isOpen ? "the socket closed" : "no socket opened");
    // Once it is open, the server's reason for closing may still be unread, and `close` follows.
    socket.onerror = (/** @type {any} */ event) =>
      this.#isOpen || this.drop(event?.message || "no socket opened");
  }

  /** @param {string | Uint8Array} frame */
  send(frame) {
    if (this.#socket?.readyState === 1) this.#socket.send(frame);
  }

  welcomed() {
    this.#backoffMs = FIRST_BACKOFF_MS;
  }

  second() {
    if (!this.#socket) return;
    this.#quietS++;
    if (!this.#isOpen && this.#quietS > DIAL_S) this.drop(`no answer within ${DIAL_S} s`);
    else if (this.#quietS === QUIET_S) this.send(PROBE);
    else if (this.#quietS === 2 * QUIET_S) this.drop("the server went silent");
  }

  /**
   * Gives this socket up, and dials again soon.
   * @param {string} cause
   */
  drop(cause) {
    this.close();
    // Jitter keeps a restarted gateway's players from all returning at once.
    this.#redial = setTimeout(() => this.#open(), this.#backoffMs * (0.5 + Math.random() / 2));
    this.#backoffMs = Math.min(LAST_BACKOFF_MS, this.#backoffMs * 2);
    this.#listener.lost(cause);
  }

  close() {
    const socket = this.#socket;
    clearTimeout(this.#redial);
    [this.#socket, this.#isOpen] = [undefined, false];
    if (!socket) return;
    // Some libraries throw an error that nobody listens for.
    socket.onopen = socket.onmessage = socket.onclose = socket.onerror = () => {};
    socket.close();
  }
}

// ---- The client ----

/**
 * Joins a world, and gives the client once it is welcomed.
 * @template [Action=any]
 * @template [Input=any]
 * @param {string | URL} url The gateway, such as `http://localhost:8080` or `location.origin`.
 * @param {Options} options
 * @returns {Promise<Client<Action, Input>>}
 */
export async function connect(url, options) {
  /** @type {Client<Action, Input>} */
  const client = new Client(url, options);
  await client.joined;
  return client;
}

/**
 * A player online. It reconnects by itself until it is closed, or the server ends the session.
 * @template [Action=any] The game's actions.
 * @template [Input=any] The game's input.
 */
export class Client {
  /**
   * The world in view.
   * @readonly
   */
  world = new Replica();
  #events = this.world.events;
  #actions = new Actions();
  #inputs = new InputLog();
  #pose = new Pose();
  #options;
  #gateway;
  #login;
  #connection;
  #seconds;
  /** @type {State} */
  #state = "connecting";
  /** @type {Welcome | undefined} */
  #welcome;
  /** Whether the present socket has been welcomed. */
  #isPlaying = false;
  /** @type {EverzoneError | undefined} */
  #closed;
  #lastProblem = "";
  #input = { seq: 0, json: "", isSent: true };
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #poseTimer;
  /**
   * Frames that wait for the caller of `connect` to add listeners.
   * @type {Frame[] | undefined}
   */
  #held;
  /**
   * Each is called after every change, until it removes itself.
   * @type {Set<() => void>}
   */
  #waiters = new Set();

  /**
   * Starts to join. Unlike {@link connect}, it lets you listen or give up before the welcome.
   * @param {string | URL} url @param {Options} options
   */
  constructor(url, options = {}) {
    const Socket = options.WebSocket ?? globalThis.WebSocket;
    if (!Socket) {
      const ways = "use Node 22 or `node --experimental-websocket`, or pass the `WebSocket` option";
      throw new EverzoneError("invalid", `there is no WebSocket here: ${ways}`);
    }
    this.#options = options;
    this.#gateway = gatewayAt(url);
    this.#login = new Login(this.#gateway, options);
    const address = `${this.#gateway.replace("http", "ws")}/play`;
    this.#connection = new Connection(() => new Socket(address, "everzone.v1.json"), {
      opened: () =>
        this.#send({ type: "join", ...this.#login.credentials, version: options.version }),
      received: (frame) => this.#receive(frame),
      lost: (cause) => this.#lost(cause),
    });
    this.#seconds = setInterval(() => this.#second(), 1000);
    const timeoutMs = options.joinTimeoutMs ?? JOIN_MS;
    /**
     * The first welcome. It is rejected at once if the gateway cannot be reached or says no.
     * @readonly
     * @type {Promise<Welcome>}
     */
    this.joined = this.until(() => this.#welcome, { timeoutMs }).catch((error) => {
      const isWaiting = this.#state === "waiting";
      const problem = isWaiting ? "the player's zone is down or full" : this.#lastProblem;
      const cause = problem && `: ${problem}`;
      if (error.code === "timeout")
        this.#end("timeout", `no welcome within ${timeoutMs} ms${cause}`);
      throw this.#closed;
    });
    // The `close` event tells of it too, so it need not be awaited.
    this.joined.catch(() => {});
  }

  /** @returns {State} */
  get state() {
    return this.#state;
  }

  /**
   * The latest welcome, with the player's name and token. It throws before the first.
   * @returns {Welcome}
   */
  get welcome() {
    if (!this.#welcome)
      throw new EverzoneError("invalid", "there is no welcome yet: await `joined`");
    return this.#welcome;
  }

  /**
   * The player's own entity, while it is in view.
   * @returns {Entity | undefined}
   */
  get me() {
    return this.#welcome && this.world.entities.get(this.#welcome.entity);
  }

  /** Whether this player may steer `world.recording`. */
  get isHost() {
    const host = this.world.recording?.host;
    return !!host && accountOf(host) === accountOf(this.welcome.player);
  }

  /** Whether the player's zone is paused for a rewind. */
  get isPaused() {
    return (this.world.recording?.paused_at ?? null) !== null;
  }

  /**
   * The zone's game time in ticks, for countdowns. It goes back with a seek.
   * @param {number} now As `performance.now()` or `requestAnimationFrame` gives it.
   */
  time(now = performance.now()) {
    const { time, timeToldAt, clock } = this.world;
    const isRunning = this.#state === "playing" && !this.isPaused;
    return time + (isRunning ? Math.max(0, now - timeToldAt) / clock.tickMs : 0);
  }

  /** How many actions have no answer yet. */
  get unanswered() {
    return this.#actions.size;
  }

  /**
   * Listens, and returns a function that stops. A listener for `enter`, `chunk` or `slice` is
   * first called with each that is already here.
   * @template {keyof Events} T
   * @param {T} type @param {Events[T]} listener
   * @returns {() => void}
   */
  on(type, listener) {
    const { world } = this;
    /** @type {Partial<Record<keyof Events, () => unknown[][]>>} */
    const present = {
      enter: () => Array.from(world.entities.values(), (entity) => [entity]),
      chunk: () => [...world.cells()].filter((cell) => cell.isLoaded).map((cell) => [cell]),
      slice: () => [...world.slices],
    };
    for (const details of present[type]?.() ?? []) guarded(listener, details);
    return this.#events.on(type, listener);
  }

  /**
   * Waits until `find` gives something truthy, and gives that. It is asked now and after each
   * message. It is rejected if the client ends or the time runs out.
   * @template T
   * @param {(world: Replica) => T} find
   * @param {{timeoutMs?: number}} options
   * @returns {Promise<Exclude<T, false | null | undefined>>}
   */
  until(find, { timeoutMs = Infinity } = {}) {
    return new Promise((resolve, reject) => {
      /** @param {(outcome: any) => void} settle @param {unknown} outcome */
      const finish = (settle, outcome) => {
        clearTimeout(timer);
        this.#waiters.delete(look);
        settle(outcome);
      };
      const look = () => {
        try {
          const found = find(this.world);
          if (found) finish(resolve, found);
          else if (this.#closed) finish(reject, this.#closed);
        } catch (error) {
          finish(reject, error);
        }
      };
      const giveUp = () =>
        finish(reject, new EverzoneError("timeout", `waited ${timeoutMs} ms for ${find}`));
      const timer = timeoutMs < Infinity ? setTimeout(giveUp, timeoutMs) : undefined;
      this.#waiters.add(look);
      look();
    });
  }

  /**
   * Asks for an action, and gives the tick that applied it once that is durable. Actions are
   * applied once each, in the order of the calls, through reconnections and crashes.
   *
   * It is rejected as `refused` if nothing changed. If as `closed`, it may have been applied.
   * @param {Action} action
   * @returns {Promise<number>}
   */
  act(action) {
    return this.#act(action);
  }

  /**
   * Places an instance of an uploaded asset. It is an action.
   * @param {string} asset Its hash.
   * @param {Vec3} position
   */
  instanceAsset(asset, position) {
    return this.#act({ type: "instance_asset", asset, position });
  }

  /** Returns from a match to the open world. It is an action. */
  leaveMatch() {
    return this.#act({ type: "leave_match" });
  }

  /**
   * Where to fetch an instance's asset.
   * @param {string} asset Its hash.
   */
  assetUrl(asset) {
    return `${this.#gateway}/assets/${encodeURIComponent(asset)}`;
  }

  /**
   * Holds an input, which the game applies every tick until the next. Returns the number that
   * `world.inputSeq` will reach. The same input again sends nothing, so call it every frame.
   * @param {Input} input
   */
  input(input) {
    const json = sendable(input);
    if (json !== this.#input.json) {
      this.#input = { seq: (this.#input.seq + 1) >>> 0, json, isSent: false };
      this.#inputs.add(this.#input.seq, JSON.parse(json), performance.now());
      queueMicrotask(() => this.#sendWaiting());
    }
    return this.#input.seq;
  }

  /**
   * Poses the player's bones, given by number or as an array. The others stay as they are, and a
   * position or rotation that is left out is zero. What changed is sent at most once a tick.
   * @param {Record<number, Partial<Transform> | undefined>} bones
   */
  pose(bones) {
    this.#pose.set(bones);
    this.#sendPose();
  }

  /**
   * Where to draw an entity or bone: where it was `delayMs` ago, between the server's ticks.
   * @param {Body} body
   * @param {number} now As `performance.now()` or `requestAnimationFrame` gives it.
   * @param {Transform} out Filled and returned, for a caller that makes no garbage.
   * @returns {Transform}
   */
  interpolate(body, now = performance.now(), out = { position: [0, 0, 0], rotation: [0, 0, 0] }) {
    return body.sampleAt(now - this.world.clock.delayMs, out);
  }

  /**
   * Makes a function that says where to draw the player, without the wait for the server. It takes
   * the server's position, replays the inputs that are not in it yet, and fades out any error.
   * @param {(position: Vec3, input: Input, seconds: number) => Vec3} step The game's own movement.
   * @param {{correctionMs?: number}} options The time in which an error fades to a third.
   * @returns {(now?: number) => Vec3 | undefined} Call it every frame.
   */
  predict(step, { correctionMs = CORRECTION_MS } = {}) {
    /** @type {{position: Vec3, time: number} | undefined} */
    let shown;
    return (now = performance.now()) => {
      const { me, world } = this;
      const { tickMs, teleportM } = world.clock;
      if (!me || this.#state !== "playing" || this.isPaused) {
        shown = undefined;
        return me && [...me.position];
      }
      // A player who stands still gets no frames, so silence soon counts as news.
      const horizon = this.#inputs.horizon(Math.max(me.movedAt, now - DELAY_TICKS * tickMs));
      const position = this.#inputs.replay([...me.position], horizon, now, tickMs, step);
      const guess = shown && this.#inputs.replay(shown.position, shown.time, now, tickMs, step);
      if (shown && guess && distance(guess, position) <= teleportM) {
        const kept = correctionMs > 0 ? Math.exp(Math.min(0, shown.time - now) / correctionMs) : 0;
        position.forEach((metres, axis) => (position[axis] += (guess[axis] - metres) * kept));
      }
      shown = { position, time: now };
      return [...position];
    };
  }

  /**
   * As host, pauses the zone at a tick. `world.recording` shows the outcome of this and the next
   * three. Each returns false, and is dropped, while there is no connection.
   * @param {number} tick
   */
  seek(tick) {
    return this.#control({ type: "seek", tick: Math.round(tick) });
  }

  /**
   * As host, pauses the zone and moves through its ticks.
   * @param {number} speed From -64 to 64.
   */
  playback(speed) {
    return this.#control({ type: "playback", speed });
  }

  /** As host, plays on from the tick that is shown. */
  resume() {
    return this.#control({ type: "resume" });
  }

  /** As host, returns to the present. */
  cancel() {
    return this.#control({ type: "cancel" });
  }

  /** Ends the session, without waiting for unanswered actions. */
  close() {
    this.#end("closed", "closed by the client");
  }

  /** @param {unknown} action */
  async #act(action) {
    if (this.#closed) throw this.#closed;
    const answer = this.#actions.add(sendable(action));
    this.#sendWaiting();
    return answer;
  }

  /** @param {object} message */
  #control(message) {
    if (this.#isPlaying) this.#send(message);
    return this.#isPlaying;
  }

  /** @param {object} message */
  #send(message) {
    this.#connection.send(JSON.stringify(message));
  }

  #sendWaiting() {
    if (!this.#isPlaying) return;
    for (const message of this.#actions.take()) this.#connection.send(message);
    const { seq, json, isSent } = this.#input;
    if (!isSent) this.#connection.send(`{"type":"input","seq":${seq},"input":${json}}`);
    this.#input.isSent = true;
  }

  #sendPose() {
    const frame = this.#isPlaying && this.#poseTimer === undefined && this.#pose.takeFrame();
    if (!frame) return;
    this.#connection.send(frame);
    this.#poseTimer = setTimeout(() => {
      this.#poseTimer = undefined;
      this.#sendPose();
    }, this.world.clock.tickMs);
  }

  /** @param {Frame} frame */
  #receive(frame) {
    if (this.#held) return void this.#held.push(frame);
    try {
      const message = decodeFrame(frame);
      if (message === undefined) return;
      this.world.apply(message);
      this.#hear(message);
    } catch (error) {
      // The replica may now be wrong. A new connection mends that.
      this.#connection.drop(`an unreadable message: ${messageOf(error)}`);
    }
    this.#announce();
  }

  /** @param {any} message */
  #hear(message) {
    switch (message.type) {
      case "motion":
        return this.#inputs.applied(this.world.inputSeq, this.world.clock);
      case "ack":
        this.#actions.answer(message.id, message.tick);
        return this.#sendWaiting();
      case "refused":
        this.#actions.answer(message.id, new EverzoneError("refused", message.reason));
        return this.#sendWaiting();
      case "message":
        return this.#events.tell("message", message.name, message.data);
      case "waiting":
        if (message.waiting) return this.#setState("waiting");
        return this.#setState(this.#isPlaying ? "playing" : this.#awayState);
      case "welcome":
        return this.#welcomed(message);
      case "error":
        return this.#hearError(message);
    }
  }

  /** @param {{reason: string, id?: number, reconnect?: boolean}} error */
  #hearError({ reason, id, reconnect }) {
    if (reconnect === false) {
      if (!this.#welcome && this.#login.fallBack()) this.#connection.drop(reason);
      else this.#end("closed", reason);
    } else if (id === undefined ? reason !== PROBE_ANSWER : this.#actions.retry(id)) {
      this.#report("server", reason);
    }
  }

  /** @param {Welcome} welcome */
  #welcomed(welcome) {
    const obstacle = this.#actions.welcomed(welcome.last_id);
    if (obstacle) return this.#end("closed", obstacle);
    // A socket may deliver several frames before any promise's continuation runs.
    if (!this.#welcome) {
      this.#held = [];
      setTimeout(() => this.#release());
    }
    const { clock } = this.world;
    clock.tickMs = 1000 / welcome.tick_hz;
    clock.delayMs = this.#options.delayMs ?? DELAY_TICKS * clock.tickMs;
    clock.teleportM = this.#options.teleportM ?? TELEPORT_M;
    this.#welcome = welcome;
    this.#isPlaying = true;
    this.#input.isSent = this.#input.json === "";
    this.#connection.welcomed();
    this.#pose.restart();
    guarded(() => this.#login.welcomed(welcome));
    this.#events.tell("welcome", welcome);
    this.#setState("playing");
    this.#sendWaiting();
    this.#sendPose();
  }

  #release() {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const frame of held) if (this.#isPlaying) this.#receive(frame);
  }

  /** @param {string} cause */
  #lost(cause) {
    // Among them may be a reason not to return.
    this.#release();
    if (!this.#connection.hasOpened)
      this.#end("connection", `cannot reach ${this.#gateway}: ${cause}`);
    if (this.#closed) return;
    if (this.#state !== "reconnecting")
      this.#report("connection", `the connection was lost: ${cause}`);
    this.#isPlaying = false;
    this.#setState(this.#awayState);
    this.#announce();
  }

  get #awayState() {
    return this.#welcome ? "reconnecting" : "connecting";
  }

  #second() {
    this.world.expire();
    this.#actions.second();
    this.#connection.second();
    this.#sendWaiting();
    this.#announce();
  }

  /** @param {EverzoneError["code"]} code @param {string} reason */
  #report(code, reason) {
    this.#lastProblem = reason;
    this.#events.tell("error", new EverzoneError(code, reason));
  }

  /** @param {State} state */
  #setState(state) {
    if (state !== this.#state) this.#events.tell("state", (this.#state = state));
  }

  #announce() {
    this.#events.flush();
    for (const look of this.#waiters) look();
  }

  /** @param {EverzoneError["code"]} code @param {string} reason */
  #end(code, reason) {
    if (this.#closed) return;
    this.#closed = new EverzoneError(code, reason);
    this.#isPlaying = false;
    clearInterval(this.#seconds);
    clearTimeout(this.#poseTimer);
    this.#connection.close();
    this.#actions.abandon(this.#closed);
    this.#setState("closed");
    this.#events.tell("close", this.#closed);
    this.#announce();
  }
}
