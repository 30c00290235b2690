//! The world's bounds. A setter that would pass one refuses, and its unit is undone.

/// Metres along a chunk's side.
pub const CHUNK_M: i32 = 16;
/// The lowest block. With [`HEIGHT_M`] it lets a block's place in its chunk fit 16 bits.
pub const FLOOR_M: i32 = -64;
/// Blocks from floor to ceiling.
pub const HEIGHT_M: i32 = 256;
/// The widest world. Its positions fit 32 bits with room for any difference between two.
pub const WORLD_M: u32 = 65_536;
/// How far past its border a zone keeps an entity. Under a chunk, so only adjacent cells matter.
pub const MARGIN_M: i32 = 12;
/// Bones of a humanoid player. Each takes a slot and an id.
pub const BONES: u8 = 55;
/// Kinds of block in one chunk.
pub const BLOCK_KINDS: usize = 1024;
/// Fields, and kinds of item, in one entity or block entity.
pub const KEYS: usize = 256;
/// The largest count in an inventory slot: the last integer that JavaScript holds exactly.
pub const ITEM_COUNT: u64 = (1 << 53) - 1;
/// One encoded field, event or occurrence.
pub const DATA_BYTES: usize = 64 << 10;
/// One encoded slice. It is journalled whole in each tick that changes it.
pub const SLICE_BYTES: usize = 4 << 20;
/// Entries that one unit may append, which stops a runaway loop of setters.
pub const UNIT_ENTRIES: usize = 100_000;
/// Reads that one unit may make, which stops a loop that changes nothing.
pub const UNIT_READS: u32 = 4_000_000;
/// How far a player may put a bone from their avatar, along each axis.
pub const LIMB_M: i32 = 4;
/// The largest body, step and jump, and the longest stride in one tick.
pub const BODY_M: f64 = 16.0;
/// Scheduled updates waiting in one zone.
pub const TIMERS: usize = 1_000_000;
/// Their encoded events, together.
pub const TIMER_BYTES: usize = 64 << 20;
/// Scheduled updates run in one tick. The rest stay due, in order.
pub const TIMERS_PER_TICK: usize = 4096;
/// A match's options, as JSON.
pub const OPTIONS_BYTES: usize = 16 << 10;
/// The longest ray and radius, and half the widest box, which bounds the cells that a query visits.
pub const QUERY_M: f64 = 128.0;
/// Consecutive failed updates after which an entity is quarantined until the zone restarts.
pub const STRIKES: u8 = 5;

/// Borders that a message has crossed, past which its hook is not moved over another.
pub const MESSAGE_HOPS: u32 = 12;
