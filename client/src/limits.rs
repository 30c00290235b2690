//! A client's bounds.

use std::time::Duration;

/// Unanswered actions that a client holds. The next fails with [`Backlog`](crate::Error::Backlog).
pub const QUEUED_ACTIONS: usize = 65_536;
/// Unread events that a client holds. The oldest is dropped to make room.
pub const QUEUED_EVENTS: usize = 1024;
/// Each socket's read and write buffer, small so that thousands of bots fit in a process.
pub const BUFFER_BYTES: usize = 8 << 10;
/// Opening a socket, with its handshake.
pub const DIAL_TIMEOUT: Duration = Duration::from_secs(10);
/// The first welcome. It is long because a login waits while the player's zone is down.
pub const JOIN_TIMEOUT: Duration = Duration::from_secs(30);
/// The server's reply to a goodbye.
pub const CLOSE_TIMEOUT: Duration = Duration::from_secs(2);
/// Silence after which the server is pinged. After as much again, the connection is given up.
pub const QUIET: Duration = Duration::from_secs(10);
/// The longest wait before the first attempt to reconnect. It doubles with each failure.
pub const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// The longest wait before any attempt.
pub const LAST_BACKOFF: Duration = Duration::from_secs(3);
/// Unanswered actions of one bot. It decides nothing more until one is answered.
pub const BOT_ACTIONS: usize = 8;
