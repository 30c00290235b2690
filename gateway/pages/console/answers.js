// The shapes of the API's answers, as far as the console reads them.

/** @typedef {[x: number, y: number, z: number]} Point */
/** @typedef {[x: number, z: number, width: number, depth: number]} Rectangle */
/** @typedef {Record<string, number>} Inventory */

/**
 * @typedef {object} World
 * @property {string} game
 * @property {number} size
 * @property {number} tick_hz
 * @property {{id: number, rectangles: Rectangle[]}[]} zones
 */

/**
 * @typedef {object} Zone
 * @property {number} id
 * @property {boolean} match
 * @property {string} state
 * @property {number} tick
 * @property {number} restarts
 * @property {number} players
 * @property {number} dynamic_entities
 * @property {number} slots
 * @property {number} tick_ms
 * @property {number} deltas_per_tick
 * @property {number} bytes_per_tick
 * @property {number} journal_lag_ms
 * @property {number} journal_bytes
 * @property {number} mail_backlog
 * @property {string[]} quarantined
 * @property {Record<string, string>} broken_slices
 * @property {string[]} problems
 * @property {Recording | null} recording
 */

/**
 * @typedef {object} Recording
 * @property {string} id
 * @property {number} zone
 * @property {string | null} host
 * @property {boolean} watch_only
 * @property {boolean} walled
 * @property {number} first_tick
 * @property {number} last_tick
 * @property {number | null} paused_at
 * @property {number} speed
 * @property {number} seconds
 * @property {number} bytes
 * @property {[number, number] | null} lost
 */

/**
 * An entity on the map.
 * @typedef {object} Figure
 * @property {string} id
 * @property {string} kind
 * @property {Point} position
 * @property {string} [player]
 * @property {string} [asset]
 */

/**
 * @typedef {object} Holder
 * @property {Point} [at]
 * @property {string} [entity]
 * @property {string} [player]
 */

/**
 * @typedef {object} Entry
 * @property {string} kind
 * @property {string} time
 * @property {string} author
 * @property {string} author_kind
 * @property {string} cause
 * @property {Point} at
 * @property {boolean} undone
 * @property {string} [undone_by]
 * @property {boolean} [abandoned]
 * @property {unknown} [before]
 * @property {unknown} [after]
 * @property {boolean} [added]
 * @property {string} [item]
 * @property {number} [count]
 * @property {Holder} [from]
 * @property {Holder} [to]
 * @property {string} [field]
 * @property {string} [entity_kind]
 */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} kind
 * @property {boolean} dry_run
 * @property {string} operator
 * @property {string} started
 * @property {Record<string, unknown>} filter
 * @property {string} state
 * @property {string} stage
 * @property {{zone: number, reason: string}[]} waiting
 * @property {string | null} error
 * @property {number} edits
 * @property {number} total_edits
 * @property {number} applied
 * @property {number} skipped
 * @property {(Holder & {by?: string})[]} conflicts
 * @property {{side: number, squares: [x: number, z: number, blocks: number][]}} places
 * @property {Inventory} repaid
 * @property {Inventory} shortfall
 * @property {boolean} past_horizon
 * @property {string | null} reverses
 * @property {string | null} reversed_by
 */

/**
 * @typedef {object} Body
 * @property {number} zone
 * @property {Point} position
 * @property {Inventory} inventory
 * @property {Record<string, unknown>} fields
 */

/** @typedef {Body & {name: string, entity: string, online: boolean}} Player */
/** @typedef {Body & {id: string, kind: string, asset?: string}} Entity */
/** @typedef {{zone: number, host: string | null, options: unknown, players: string[]}} Match */

/**
 * @typedef {object} Sanction
 * @property {string} id
 * @property {string} kind
 * @property {string | null} player
 * @property {string | null} address
 * @property {string} reason
 * @property {string} operator
 * @property {string | null} until
 */

/**
 * An entry of the audit log.
 * @typedef {object} Deed
 * @property {string} time
 * @property {string} operator
 * @property {string} address
 * @property {string} method
 * @property {string} path
 * @property {string} body
 * @property {number | null} status
 */

export {};
