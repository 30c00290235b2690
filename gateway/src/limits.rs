//! A gateway's bounds.

use std::{num::NonZeroUsize, time::Duration};

/// A socket that has not sent `join` by then is closed.
pub const JOIN_S: u64 = 10;
/// Messages that a client may send each second, and save up; a KiB counts as one more.
/// Past that its socket is closed.
pub const MESSAGES_PER_S: u32 = 1000;
pub const MESSAGE_BURST: u32 = 5000;
/// Unanswered actions of one player, and their size. The next gets a retryable error.
pub const QUEUED_ACTIONS: usize = 2048;
pub const QUEUED_ACTION_BYTES: usize = 1 << 20;
/// What a player may save up of `limits.actions_per_second`. Past that, actions wait.
pub const ACTION_BURST: Duration = Duration::from_secs(10);
/// What an address may save up of its rates of requests and of actions. Past that, they wait.
pub const ADDRESS_BURST: Duration = Duration::from_secs(2);
/// A request or connection whose turn is further off than this is refused.
pub const TURN_WAIT: Duration = Duration::from_secs(5);
/// A connection is closed if a TLS handshake, or the head of its next request, takes longer.
pub const REQUEST_S: u64 = 10;
/// What is read of one connection before each other has had its turn.
pub const READ_BYTES: usize = 1 << 10;
/// A request's head. The library reads it anew for each piece that comes.
pub const HEAD_BYTES: usize = 32 << 10;
/// KiB of messages that are a KiB or longer, read for one address each second. The rest wait.
pub const LONG_KIB_PER_S: u32 = 1000;
/// Addresses, and players, whose rates are being counted. The one least recently seen is forgotten.
pub const ADDRESSES_COUNTED: NonZeroUsize = NonZeroUsize::new(100_000).unwrap();
/// Connections that are taken beyond `limits.connections`, so that operators get through.
pub const SPARE_CONNECTIONS: usize = 4096;
/// And beyond `limits.connections_per_address`, for pages and assets.
pub const SPARE_PER_ADDRESS: u32 = 128;
/// Open files that connections leave for journals and links; or half, if there are few.
pub const FILES_KEPT: usize = 2048;
/// Connections that the system holds until they are accepted.
pub const ACCEPT_BACKLOG: i32 = 4096;
/// A signed token's `sub`, how far off its `exp` may be, and how early it may come for its `nbf`.
pub const SUBJECT_BYTES: usize = 255;
pub const JWT_LIFE_S: f64 = 366.0 * 86_400.0;
pub const CLOCK_SKEW_S: f64 = 60.0;
/// The most addresses that one sanction may name, and the longest time that it may be given.
pub const WIDEST_PREFIX: u8 = 8;
pub const SANCTION_TIME: Duration = Duration::from_secs(100 * 31_557_600);
/// What the audit log keeps of a request's path, and of its body.
pub const AUDIT_TEXT_BYTES: usize = 512;
/// How long an answer waits for its entry in the audit log to be durable.
pub const AUDIT_WAIT: Duration = Duration::from_secs(1);
/// Entries that one thread holds for zone 0. Then it refuses operators' writes.
pub const AUDIT_BACKLOG: usize = 10_000;
/// Bytes waiting for a client to read them. Past that its socket is closed.
pub const UNREAD_BYTES: usize = 8 << 20;
/// While all clients together have more than the first waiting, each may have only the second.
pub const ALL_UNREAD_BYTES: usize = 256 << 20;
pub const UNREAD_SHARE_BYTES: usize = 64 << 10;
/// What the kernel holds for one connection and has not yet sent.
#[cfg(target_os = "linux")]
pub const UNSENT_BYTES: u32 = 128 << 10;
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
/// With more batches than this on their way to a zone, actions and requests wait as inputs do.
pub const LINK_LAG: usize = 64;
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
/// What all uploads together have sent and not yet stored. One that would pass it is refused.
pub const UPLOAD_BYTES: usize = 256 << 20;
/// An upload is refused if it sends nothing for the first, or takes longer than the second.
pub const UPLOAD_STALL: Duration = Duration::from_secs(10);
pub const UPLOAD_TIME: Duration = Duration::from_secs(600);
/// Assets kept in memory; the least recently served go first.
pub const ASSET_CACHE_BYTES: usize = 256 << 20;
/// Those, and the ones that have left the cache but are still being downloaded.
pub const ASSETS_HELD_BYTES: usize = 512 << 20;
