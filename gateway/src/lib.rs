//! The way in: players' WebSockets and the operators' HTTP API.
//!
//! [`Gateway`] is a plain state machine that routes players to zones and fans cells out to
//! them. It keeps nothing that it cannot ask a zone for again, so any number may run.

mod access;
mod actions;
mod actor;
mod addresses;
mod api;
mod cluster;
mod connection;
mod fanout;
mod gateway;
mod jwt;
mod limits;
mod links;
mod metrics;
mod outgoing;
mod pace;
mod server;
mod session;
mod socket;
mod tls;
mod visitors;

pub use addresses::Range;
pub use api::Pages;
pub use gateway::{Effect, Gateway, Policy, Settings, Unreachable};
pub use jwt::JwtKey;
pub use server::{Guard, Options, serve};
pub use tls::Certificate;
pub use visitors::Quotas;
