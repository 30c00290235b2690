//! The way in: players' WebSockets and the operators' HTTP API.
//!
//! [`Gateway`] is a plain state machine that routes players to zones and fans cells out to
//! them. It keeps nothing that it cannot ask a zone for again, so any number may run.

mod actions;
mod actor;
mod api;
mod cluster;
mod fanout;
mod gateway;
mod limits;
mod links;
mod metrics;
mod outgoing;
mod server;
mod session;
mod socket;

pub use api::Pages;
pub use gateway::{Effect, Gateway, Settings, Unreachable};
pub use server::{Options, serve};
