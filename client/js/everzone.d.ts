// Made from everzone.js by `npm run types`. Do not edit.
/**
 * The message in a WebSocket frame of the JSON subprotocol. Undefined for a binary frame that is
 * not `motion`.
 * @param {Frame} frame
 * @returns {any}
 */
export function decodeFrame(frame: Frame): any;
/**
 * The guest who last joined this gateway with this storage, if any: the one that `connect` brings
 * back when it is given no name.
 * @param {string | URL} url @param {Store} storage
 * @returns {string | undefined}
 */
export function lastPlayer(url: string | URL, storage: Store): string | undefined;
/**
 * Joins a world, and gives the client once it is welcomed.
 * @template [Action=any]
 * @template [Input=any]
 * @param {string | URL} url The gateway, such as `http://localhost:8080` or `location.origin`.
 * @param {Options} options
 * @returns {Promise<Client<Action, Input>>}
 */
export function connect<Action = any, Input = any>(url: string | URL, options: Options): Promise<Client<Action, Input>>;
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
    constructor(code: "refused" | "invalid" | "connection" | "server" | "closed" | "timeout", message: string);
    /**
     * `refused`: the game said no, and nothing changed. `invalid`: the call was wrong, and nothing
     * was sent. `connection`: the gateway was not reached, or was lost. `server`: it reported a
     * problem. `closed`: the client has ended. `timeout`: a wait ran out.
     */
    code: "closed" | "invalid" | "timeout" | "refused" | "connection" | "server";
}
/** An entity or a bone, where the server last put it. It is updated in place: only read it. */
export class Body {
    /**
     * Metres. A bone's is relative to its entity.
     * @type {Vec3}
     */
    position: Vec3;
    /**
     * Yaw, pitch and roll, each from 0 up to 360 degrees.
     * @type {Vec3}
     */
    rotation: Vec3;
    #private;
}
/** An entity's public part. It is one object from `enter` to `leave`, across borders too. */
export class Entity extends Body {
    /** Its lasting id. */
    id: string;
    /** What it is. */
    kind: string;
    /**
     * The player's name, if it is one.
     * @type {string | undefined}
     */
    player: string | undefined;
    /**
     * The asset's hash, if it is an instance of one.
     * @type {string | undefined}
     */
    asset: string | undefined;
    /** Whether it is the world's scenery. */
    isStatic: boolean;
    /** How many bones it has. */
    bones: number;
    /**
     * The game's public fields.
     * @type {Record<string, any>}
     */
    fields: Record<string, any>;
    /**
     * Its items, if the game shows them.
     * @type {Record<string, number>}
     */
    inventory: Record<string, number>;
    /** The zone that last told of it. */
    zone: number;
    /** Borders crossed. */
    crossings: number;
    /**
     * One of its bones, relative to the entity.
     * @param {number} index From 0 up to `bones`.
     */
    bone(index: number): Body;
    #private;
}
/** A column of the world 16 m square, while it is in view. */
export class Cell {
    /** @param {number} x @param {number} z */
    constructor(x: number, z: number);
    /**
     * The entities in it.
     * @type {Set<Entity>}
     */
    entities: Set<Entity>;
    /**
     * The zone that owns its blocks, once they have come.
     * @type {number | undefined}
     */
    zone: number | undefined;
    /** It covers x from `16 * x` up to `16 * x + 16`. */
    x: number;
    /** Likewise. */
    z: number;
    /** Whether its blocks have come. A cell beyond the world's edge never gets any. */
    get isLoaded(): boolean;
    /**
     * Its block entities, each with its position.
     * @returns {IterableIterator<[Vec3, Contents]>}
     */
    blockEntities(): IterableIterator<[Vec3, Contents]>;
}
/** An exact copy of the public state of the cells in view. */
export class Replica {
    /**
     * Every entity in view, by id.
     * @type {Map<string, Entity>}
     */
    entities: Map<string, Entity>;
    /**
     * What the player holds, private parts included.
     * @type {Contents}
     */
    you: Contents;
    /**
     * The snapshots of the slices that the player's zone shows, by id.
     * @type {Map<string, any>}
     */
    slices: Map<string, any>;
    /**
     * The recording that can rewind the player's zone.
     * @type {Recording | null}
     */
    recording: Recording | null;
    /**
     * The match that the view is of, or null in the open world.
     * @type {number | null}
     */
    match: number | null;
    /** Metres along the side of that world. */
    size: number;
    /** The number of the last input that the server applied. */
    inputSeq: number;
    /** The zone's game time in ticks, as last told. {@link Client.time} counts on from it. */
    time: number;
    /** The cells in view. They may reach outside the world. */
    cells(): IterableIterator<Cell>;
    /**
     * The cell that holds a point, if it is in view.
     * @param {number} x @param {number} z
     */
    cellAt(x: number, z: number): Cell | undefined;
    /**
     * The block that holds a point. Undefined if it is out of view or has not come.
     * @param {ArrayLike<number>} at
     */
    block(at: ArrayLike<number>): string | undefined;
    /**
     * What the block entity at a point holds, if there is one.
     * @param {ArrayLike<number>} at
     * @returns {Contents | undefined}
     */
    blockEntity(at: ArrayLike<number>): Contents | undefined;
    /**
     * A whole column from the floor up, air included, for building meshes and maps.
     * @param {number} x @param {number} z
     * @returns {Span[] | undefined}
     */
    column(x: number, z: number): Span[] | undefined;
    /**
     * The first solid block along a ray, as the server's `Unit::raycast` finds it.
     * @param {Vec3} from @param {Vec3} direction
     * @param {number} length In metres, up to 128.
     * @param {Physics} physics
     * @returns {Hit | undefined}
     */
    raycast(from: Vec3, direction: Vec3, length: number, { isSolid }?: Physics): Hit | undefined;
    /**
     * Where the server's `Unit::walk` takes a body: along walls, and up and down steps. It is a step
     * for {@link Client.predict}. Jumps and longer falls are left for the server to tell.
     * @param {Vec3} position
     * @param {[number, number]} velocity In metres a second along x and z.
     * @param {number} seconds @param {Physics} physics
     * @returns {Vec3}
     */
    walk(position: Vec3, velocity: [number, number], seconds: number, { isSolid, body }?: Physics): Vec3;
    /**
     * Applies what concerns the world, and ignores any other message. A client does this itself.
     * @param {any} message From {@link decodeFrame}.
     * @param {number} now When it came, in milliseconds.
     */
    apply(message: any, now?: number): void;
    /** Drops entities whose arrival in another zone was never seen. A client calls it each second. */
    expire(): void;
    #private;
}
/**
 * A player online. It reconnects by itself until it is closed, or the server ends the session.
 * @template [Action=any] The game's actions.
 * @template [Input=any] The game's input.
 */
export class Client<Action = any, Input = any> {
    /**
     * Starts to join. Unlike {@link connect}, it lets you listen or give up before the welcome.
     * @param {string | URL} url @param {Options} options
     */
    constructor(url: string | URL, options?: Options);
    /**
     * The world in view.
     * @readonly
     */
    readonly world: Replica;
    /**
     * The first welcome. It is rejected at once if the gateway cannot be reached or says no.
     * @readonly
     * @type {Promise<Welcome>}
     */
    readonly joined: Promise<Welcome>;
    /** @returns {State} */
    get state(): State;
    /**
     * The latest welcome, with the player's name and token. It throws before the first.
     * @returns {Welcome}
     */
    get welcome(): Welcome;
    /**
     * The player's own entity, while it is in view.
     * @returns {Entity | undefined}
     */
    get me(): Entity | undefined;
    /** Whether this player may steer `world.recording`. */
    get isHost(): boolean;
    /** Whether the player's zone is paused for a rewind. */
    get isPaused(): boolean;
    /**
     * The zone's game time in ticks, for countdowns. It goes back with a seek.
     * @param {number} now As `performance.now()` or `requestAnimationFrame` gives it.
     */
    time(now?: number): number;
    /** How many actions have no answer yet. */
    get unanswered(): number;
    /**
     * Listens, and returns a function that stops. A listener for `enter`, `chunk` or `slice` is
     * first called with each that is already here.
     * @template {keyof Events} T
     * @param {T} type @param {Events[T]} listener
     * @returns {() => void}
     */
    on<T extends keyof Events>(type: T, listener: Events[T]): () => void;
    /**
     * Waits until `find` gives something truthy, and gives that. It is asked now and after each
     * message. It is rejected if the client ends or the time runs out.
     * @template T
     * @param {(world: Replica) => T} find
     * @param {{timeoutMs?: number}} options
     * @returns {Promise<Exclude<T, false | null | undefined>>}
     */
    until<T_1>(find: (world: Replica) => T_1, { timeoutMs }?: {
        timeoutMs?: number | undefined;
    }): Promise<Exclude<T_1, false | null | undefined>>;
    /**
     * Asks for an action, and gives the tick that applied it once that is durable. Actions are
     * applied once each, in the order of the calls, through reconnections and crashes.
     *
     * It is rejected as `refused` if nothing changed. If as `closed`, it may have been applied.
     * @param {Action} action
     * @returns {Promise<number>}
     */
    act(action: Action): Promise<number>;
    /**
     * Places an instance of an uploaded asset. It is an action.
     * @param {string} asset Its hash.
     * @param {Vec3} position
     */
    instanceAsset(asset: string, position: Vec3): Promise<number>;
    /** Returns from a match to the open world. It is an action. */
    leaveMatch(): Promise<number>;
    /**
     * Where to fetch an instance's asset.
     * @param {string} asset Its hash.
     */
    assetUrl(asset: string): string;
    /**
     * Holds an input, which the game applies every tick until the next. Returns the number that
     * `world.inputSeq` will reach. The same input again sends nothing, so call it every frame.
     * @param {Input} input
     */
    input(input: Input): number;
    /**
     * Poses the player's bones, given by number or as an array. The others stay as they are, and a
     * position or rotation that is left out is zero. What changed is sent at most once a tick.
     * @param {Record<number, Partial<Transform> | undefined>} bones
     */
    pose(bones: Record<number, Partial<Transform> | undefined>): void;
    /**
     * Where to draw an entity or bone: where it was `delayMs` ago, between the server's ticks.
     * @param {Body} body
     * @param {number} now As `performance.now()` or `requestAnimationFrame` gives it.
     * @param {Transform} out Filled and returned, for a caller that makes no garbage.
     * @returns {Transform}
     */
    interpolate(body: Body, now?: number, out?: Transform): Transform;
    /**
     * Makes a function that says where to draw the player, without the wait for the server. It takes
     * the server's position, replays the inputs that are not in it yet, and fades out any error.
     * @param {(position: Vec3, input: Input, seconds: number) => Vec3} step The game's own movement.
     * @param {{correctionMs?: number}} options The time in which an error fades to a third.
     * @returns {(now?: number) => Vec3 | undefined} Call it every frame.
     */
    predict(step: (position: Vec3, input: Input, seconds: number) => Vec3, { correctionMs }?: {
        correctionMs?: number;
    }): (now?: number) => Vec3 | undefined;
    /**
     * As host, pauses the zone at a tick. `world.recording` shows the outcome of this and the next
     * three. Each returns false, and is dropped, while there is no connection.
     * @param {number} tick
     */
    seek(tick: number): boolean;
    /**
     * As host, pauses the zone and moves through its ticks.
     * @param {number} speed From -64 to 64.
     */
    playback(speed: number): boolean;
    /** As host, plays on from the tick that is shown. */
    resume(): boolean;
    /** As host, returns to the present. */
    cancel(): boolean;
    /** Ends the session, without waiting for unanswered actions. */
    close(): void;
    #private;
}
export type Vec3 = [number, number, number];
/**
 * What a WebSocket delivers.
 */
export type Frame = string | ArrayBuffer;
export type Transform = {
    /**
     * Metres, with y up.
     */
    position: Vec3;
    /**
     * Yaw about y, then pitch about x, then roll about z, in degrees.
     */
    rotation: Vec3;
};
export type Contents = {
    /**
     * The game's fields.
     */
    fields: Record<string, any>;
    /**
     * Counts of items. None is zero.
     */
    inventory: Record<string, number>;
};
/**
 * Blocks of one kind, one above the other.
 */
export type Span = {
    block: string;
    /**
     * The lowest one's y.
     */
    from: number;
    /**
     * The highest one's y.
     */
    to: number;
};
/**
 * Where a ray meets a solid block.
 */
export type Hit = {
    /**
     * The block's place.
     */
    at: Vec3;
    /**
     * Its kind.
     */
    block: string;
    /**
     * The block that the ray came from, which is where one would build.
     */
    before: Vec3;
    /**
     * Along the ray, in metres.
     */
    distance: number;
};
/**
 * What the game tells the server. The defaults are the server's too.
 */
export type Physics = {
    /**
     * As `Game::is_solid`: all but air.
     */
    isSolid?: ((block: string) => boolean) | undefined;
    /**
     * As `Body::PERSON`.
     */
    body?: {
        width: number;
        height: number;
        step: number;
    } | undefined;
};
export type Welcome = {
    /**
     * The player's name.
     */
    player: string;
    /**
     * The credential to return with.
     */
    token: string;
    /**
     * The id of the player's own entity.
     */
    entity: string;
    /**
     * The last action id that the player used.
     */
    last_id: number;
    /**
     * Ticks a second.
     */
    tick_hz: number;
    /**
     * Metres along the open world's side.
     */
    size: number;
    /**
     * The game's name.
     */
    game: string;
    /**
     * The game's version.
     */
    version: number;
};
/**
 * The recording that can rewind the player's zone.
 */
export type Recording = {
    id: string;
    zone: number;
    /**
     * The account of the player who may steer it.
     */
    host: string | null;
    /**
     * The oldest tick that can be sought.
     */
    first_tick: number;
    /**
     * The newest.
     */
    last_tick: number;
    /**
     * The tick shown, during a pause.
     */
    paused_at: number | null;
    /**
     * Of playback.
     */
    speed: number;
    watch_only: boolean;
    /**
     * Nothing crosses its zone's borders.
     */
    walled: boolean;
    seconds: number;
    memory_mib: number;
    bytes: number;
    slice_snapshots: number;
    /**
     * The ticks that it dropped when it last failed.
     */
    lost: [number, number] | null;
};
/**
 * `waiting` means that the player's zone is down or full. Actions wait in every state but `closed`.
 */
export type State = "connecting" | "playing" | "waiting" | "reconnecting" | "closed";
/**
 * What {@link Client.on } can listen for. Each fires once its whole message has been applied.
 */
export type Events = {
    /**
     * An entity came into view.
     */
    enter: (entity: Entity) => void;
    /**
     * Its fields or inventory changed.
     */
    change: (entity: Entity) => void;
    /**
     * It or one of its bones moved.
     */
    move: (entity: Entity) => void;
    /**
     * It is gone, or out of view.
     */
    leave: (entity: Entity) => void;
    /**
     * A cell's blocks and block entities came, or came anew.
     */
    chunk: (cell: Cell) => void;
    /**
     * A cell whose chunk had come is out of view.
     */
    unload: (cell: Cell) => void;
    /**
     * A block was set.
     */
    block: (at: Vec3, block: string, before: string) => void;
    /**
     *   A block entity came or changed, or with undefined went.
     */
    blockEntity: (at: Vec3, contents: Contents | undefined) => void;
    /**
     * What the player holds changed.
     */
    you: (you: Contents) => void;
    /**
     * A slice changed. Undefined if it is gone.
     */
    slice: (id: string, value: any) => void;
    /**
     * The recording's status changed.
     */
    recording: (recording: Recording | null) => void;
    /**
     * The player entered one, or with null left it.
     */
    match: (match: number | null) => void;
    /**
     * Something happened in view.
     */
    event: (name: string, data: any, at: Vec3) => void;
    /**
     * The game sent this player a message.
     */
    message: (name: string, data: any) => void;
    /**
     * A connection was welcomed.
     */
    welcome: (welcome: Welcome) => void;
    /**
     * The client's state changed.
     */
    state: (state: State) => void;
    /**
     * A problem that the client outlives.
     */
    error: (error: EverzoneError) => void;
    /**
     * The client has ended for good.
     */
    close: (error: EverzoneError) => void;
};
/**
 * Shaped like `localStorage`.
 */
export type Store = {
    getItem: (key: string) => string | null | undefined;
    setItem: (key: string, value: string) => void;
};
export type Options = {
    /**
     * Joins as this guest.
     */
    name?: string | undefined;
    /**
     * Joins with a token, from a welcome or from the game's backend.
     */
    token?: string | undefined;
    /**
     * Keeps guests' credentials. With no name, the last guest returns.
     */
    storage?: Store | undefined;
    /**
     * The version of the game that this page is for. Any other refuses it.
     */
    version?: number | undefined;
    /**
     * The default is the global one.
     */
    WebSocket?: (new (url: string, protocol: string) => any) | undefined;
    /**
     * How far in the past `interpolate` looks. The default is two ticks.
     */
    delayMs?: number | undefined;
    /**
     * A longer step is shown at once. The default is 4.
     */
    teleportM?: number | undefined;
    /**
     * The wait for the first welcome. The default is 30 s.
     */
    joinTimeoutMs?: number | undefined;
};
export {};
