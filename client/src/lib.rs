//! The Rust client for Everzone, and a runner for simulated players.
//!
//! A [`Client`] keeps a [`Replica`] of the world in view, reconnects by itself, and has each
//! action applied at most once and in order. It is a shell around [`Session`], which does no I/O.
//!
//! ```no_run
//! # async fn play() -> Result<(), everzone_client::Error> {
//! use everzone_client::Client;
//! use serde_json::json;
//!
//! let ada = Client::join("http://127.0.0.1:8080", "ada").await?;
//! ada.input(&json!({"walk": [1, 0]}))?;
//! let tick = ada.act(&json!({"type": "say", "text": "hello"})).await?;
//! ada.wait_until(|replica| replica.entities().count() > 1).await?;
//! ada.close().await;
//! # Ok(())
//! # }
//! ```

pub mod bots;
mod client;
mod connection;
mod error;
pub mod limits;
mod session;
mod shared;
mod tls;

pub use client::Client;
pub use error::Error;
pub use everzone_protocol::{
    Replica, Seen,
    play::{Encoding, Welcome},
    recording::{Control, RecordingStatus},
};
pub use session::{ActionHandle, Answer, Event, Login, Session};
pub use shared::Traffic;
