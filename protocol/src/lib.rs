//! What crosses Everzone's sockets, and its encodings.
//!
//! [`play`] is between a client and a gateway. [`link`] is between a gateway or a zone and
//! another zone, over a [`transport`]. A zone encodes the [`view`] of each cell once;
//! [`Watchers`] hands it to whoever is looking, and a [`Replica`] puts it back together.

pub mod access;
pub mod backup;
mod duration;
pub mod history;
pub mod limits;
pub mod link;
pub mod look;
pub mod motion;
pub mod play;
pub mod pose;
pub mod recording;
mod replica;
pub mod request;
pub mod transport;
pub mod view;
mod watchers;

pub use duration::{BadDuration, duration};
pub use replica::{CellCopy, Replica, Seen};
pub use watchers::{Piece, Watchers};
