//! What crosses a socket, tested through the crate's public API.

mod harness;
mod messages;
mod motion;
mod replica;
mod transport;
mod vectors;
mod watchers;
