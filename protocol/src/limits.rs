//! Bounds that both ends of a socket know.

use std::time::Duration;

/// One message from a client. A longer one closes the socket.
pub const CLIENT_MESSAGE_BYTES: usize = 64 << 10;
/// Arrays and objects around the innermost part of an action or input. A game may keep one, and
/// it must then fit in a server's message, of which 128 levels are read.
pub const VALUE_DEPTH: usize = 64;
/// Cells that a view reaches each way.
pub const VIEW_CELLS: i32 = 16;
/// Unanswered actions that a client may have and still be sure of their answers if it resends.
pub const ACTIONS_IN_FLIGHT: usize = 256;
/// Answers kept for a player. An older id is refused as expired.
pub const ANSWERS_KEPT: u64 = 256;
/// A refusal's reason is cut to this, because it is kept with the answer.
pub const REASON_BYTES: usize = 256;
/// One uploaded asset.
pub const ASSET_BYTES: usize = 64 << 20;
/// Batches waiting to cross a link. Past it the link is dropped and made again.
pub const LINK_BATCHES: usize = 1024;
/// One batch on a link, once the peer has proved itself.
pub const LINK_BATCH_BYTES: usize = 512 << 20;
/// A peer that is paused or cut off sends no reset, so silence must end the link.
pub const SILENCE: Duration = Duration::from_secs(5);
/// The time that a peer has to prove itself.
pub const HANDSHAKE: Duration = Duration::from_secs(2);
/// All that strangers can make a zone hold: this many sockets, the newest, and bytes for each.
pub const STRANGERS: usize = 256;
pub const STRANGER_BYTES: usize = 1024;
