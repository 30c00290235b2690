//! A gateway's bounds.

use std::time::Duration;

/// A socket that has not sent `join` by then is closed.
pub const JOIN_S: u64 = 10;
/// Messages that a client may send each second, and save up; a KiB counts as one more.
/// Past that its socket is closed.
pub const MESSAGES_PER_S: u32 = 1000;
pub const MESSAGE_BURST: u32 = 5000;
/// Unanswered actions of one player, and their size. The next gets a retryable error.
pub const QUEUED_ACTIONS: usize = 2048;
pub const QUEUED_ACTION_BYTES: usize = 1 << 20;
/// Bytes waiting for a client to read them. Past that its socket is closed.
pub const UNREAD_BYTES: usize = 4 << 20;
/// A connection's write buffer. It is handed no more at a time, or it would grow and stay so.
pub const BUFFER_BYTES: usize = 8 << 10;
/// A ping goes out this often, and the kernel drops a socket whose data is not taken for this long.
pub const PING_S: u64 = 10;
#[cfg(target_os = "linux")]
pub const DEAD_SOCKET: Duration = Duration::from_secs(30);
/// On stopping, how long actions that are under way may take to be answered.
pub const DRAIN_S: u64 = 2;
/// The longest that output waits for the tick's other zones, so as to leave in one write.
pub const OUTPUT_WAIT: Duration = Duration::from_millis(10);
/// The longest that inputs wait for company on their way to a zone.
pub const INPUT_WAIT: Duration = Duration::from_millis(4);
/// How long an HTTP request waits for a zone that is down, and for any one answer.
pub const ZONE_WAIT: Duration = Duration::from_secs(3);
pub const ANSWER_WAIT: Duration = Duration::from_secs(30);
/// A JSON request body.
pub const BODY_BYTES: usize = 64 << 10;
/// Rows on a page of players or assets: by default, and at most.
pub const LIST_ROWS: [usize; 2] = [100, 1000];
/// The side of a square of blocks or scenery, and of a grid of terrain samples.
pub const MAP_TILE_M: i32 = 256;
pub const MAP_SAMPLES: i32 = 128;
/// Answers that one request for a map takes from one zone. Then it is truncated.
pub const MAP_ANSWERS: usize = 64;
/// Requests for maps that are worked on at once. More wait their turn.
pub const MAP_REQUESTS: usize = 4;
/// Assets on their way to or from zones at once. More wait their turn.
pub const ASSET_TRANSFERS: usize = 4;
/// Assets kept in memory; the least recently served go first.
pub const ASSET_CACHE_BYTES: usize = 256 << 20;
