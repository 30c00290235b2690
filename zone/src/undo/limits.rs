//! The bounds on lookups and jobs.

/// Lookups that one zone works on at once, which bounds what a commit can wait behind.
/// More are answered as unavailable.
pub const LOOKUPS: usize = 8;
/// How often retention is applied.
pub const TIDY_S: u64 = 1;
/// Jobs of one keeper that are not over. More are refused.
pub const OPEN_JOBS: usize = 64;
/// Jobs, and dry runs, that a keeper remembers. One that it has forgotten stays in force, but
/// can no longer be reversed.
pub const JOBS_KEPT: usize = 1000;
pub const DRY_RUNS_KEPT: usize = 50;
/// Undos and redos whose edits are still in a zone's history. Every read of history goes
/// through them, so a further undo fails.
pub const RULES: usize = 4096;
/// Edits of items, entities and block entities that one undo may select, and separate runs of
/// action ids that it may follow. Its keeper holds them all, so past either the undo fails.
pub const LOOSE_EDITS: u64 = 250_000;
pub const ORIGIN_RUNS: usize = 1_000_000;
/// Blocks that a job puts right each second in one zone, and chunks that it has loaded.
/// Both are shared evenly among the second's ticks.
pub const MENDS_PER_S: u64 = 900_000;
pub const LOADS_PER_S: u64 = 2000;
/// A sweep takes this many ticks to reach that rate, because the memory that a tick needs for it
/// costs several times as much when it is first touched.
pub const RAMP_TICKS: u64 = 8;
/// A sweep pauses while this many batches wait for the disk, so that acks do not queue behind it.
pub const SWEEP_BACKLOG: usize = 2;
/// Edits and chunks that are planned in one read of history.
pub const PLAN_EDITS: u64 = 1 << 17;
pub const PLAN_CHUNKS: usize = 2048;
/// Chores in one letter, and such letters dealt with in one tick.
pub const CHORES_PER_LETTER: usize = 128;
pub const CHORE_LETTERS_PER_TICK: usize = 8;
