//! A zone's bounds. Budgets are counts, never time, so that host speed cannot change a result.

/// The journal may be this far behind. Then the zone stops playing and refuses new work.
pub const BACKLOG_S: u64 = 5;
pub const BACKLOG_BYTES: usize = 256 << 20;
/// Requests waiting for a tick or for the journal. More are answered as unavailable.
pub const REQUESTS: usize = 8192;
/// Logins that a zone serves each second, since each is then sent a whole view. The rest wait.
pub const LOGINS_PER_S: u64 = 200;
/// Actions of one player in one tick. The rest wait their turn.
pub const ACTIONS_PER_TICK: usize = 64;
/// Borders that one action may be carried over in search of its target.
pub const DETOURS: u8 = 6;
/// How long a player who has arrived waits for their gateway to follow, whatever the grace period.
/// For as long, what came for an action may stay though it is past the margin.
pub const ERRAND_S: u64 = 2;
/// Zones that a message may visit in pursuit of a transient entity, which a restart may have taken.
pub const TRANSIENT_HOPS: u32 = 64;
/// How long an attach waits for a player who is on their way, before asking their home again.
pub const ATTACH_TICKS: u64 = 10;
/// Players whose home is one zone. Then it refuses new ones.
pub const ACCOUNTS: usize = 1_000_000;
/// Their later names, and their ids at the game's backend, likewise.
pub const ALIASES: usize = 2_000_000;
/// What each saved entity is charged of `limits.offline_mib`, besides its fields and items: enough
/// for a player's account, pose and kept answers.
pub const OFFLINE_BYTES_EACH: u64 = 10 << 10;
/// Refusals' reasons that are kept, for all players together. Past it a refusal is kept without.
pub const REASONS_BYTES: usize = 64 << 20;
/// Operators' tokens, and sanctions. More are refused.
pub const TOKENS: usize = 1000;
pub const SANCTIONS: usize = 50_000;
/// How long a kick is kept, for a gateway that is cut off from zone 0.
pub const KICK_KEPT_S: u64 = 600;
/// Entries of the audit log. The oldest is dropped to make room.
pub const DEEDS: usize = 100_000;
/// Letters sent to one zone and not yet acknowledged. The rest wait in the outbox.
pub const MAIL_WINDOW: u64 = 4096;
/// Letters waiting for one zone. Then that zone is a wall to new ones.
pub const OUTBOX: u64 = 100_000;
/// After edits, a zone writes to another at most this often, so that an older copy is found out.
pub const WITNESS_S: u64 = 1;
/// How long a count of items or a backup may hold mail back.
pub const HOLD_S: u64 = 2;
/// Chunks generated in one tick, and cells sent whole on one link. The rest wait.
pub const CHUNKS_PER_TICK: usize = 256;
pub const WHOLES_PER_TICK: usize = 1024;
pub const WHOLE_BYTES_PER_TICK: usize = 16 << 20;
/// A chunk, or a copy of a neighbour's cell, is dropped once nothing has used it for this long.
pub const IDLE_S: u64 = 30;
/// One answer for a map stops after the chunk in which it reaches this many built blocks, whether
/// in memory or in the journal. The gateway asks again for the rest.
pub const LOOK_BLOCKS: usize = 32_768;
/// Static and dynamic entities in one answer for a map. The rest are left out.
pub const LOOK_SCENERY: usize = 32_768;
pub const LOOK_ENTITIES: usize = 8192;
/// Failed units that are logged in one tick.
pub const FAILURES_LOGGED: usize = 4;

/// How much a recording keeps by default, and at most. Past either it drops its oldest ticks.
/// A rewindable one in the open world stops after its time instead, so that its walls come down.
pub const RECORDING_S: [u64; 2] = [600, 3600];
pub const RECORDING_MIB: [u64; 2] = [256, 16_384];
/// What a match with a host records by itself.
pub const MATCH_RECORDING_MIB: u64 = 64;
/// A pause that nobody steers for this long is cancelled.
pub const PAUSE_S: u64 = 300;
/// Of playback, forward or back.
pub const SPEED: f64 = 64.0;
/// Seeks and views that wait their turn. More are refused.
pub const COMMANDS: usize = 64;
/// Ticks that a recording's actor may fall behind. Then the recording stops.
pub const RECORDER_BACKLOG: u64 = 1200;

/// Matches that one zone runs at a time. Each has two threads and a journal.
pub const MATCHES: usize = 256;
/// A match with nobody connected for this long ends.
pub const MATCH_IDLE_S: u64 = 600;
/// Messages kept for a player whose gateway is following them over a border. More are dropped.
pub const UNHEARD: usize = 64;

/// Times that an entity leaves one zone for its own hook's sake, within so many ticks. Past that it
/// is reported, since the hook can probably finish on neither side.
pub const FOLLOWS: u32 = 12;
pub const FOLLOWS_TICKS: u64 = 200;
/// The free disk that a zone waits for after a failed write, lest it fail again at once.
pub const TO_RESUME_BYTES: u64 = 4 << 20;
