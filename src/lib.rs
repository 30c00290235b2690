//! Everzone: a server for persistent multiplayer worlds.
//!
//! | To | See |
//! |---|---|
//! | Write the rules | [`Game`], whose hooks work through a [`Unit`] |
//! | Run them, with a page and bots | [`App`] |
//! | Keep scores and other state of the game's own | [`Slice`] |
//! | Test them on virtual time | [`TestWorld`] and [`ReplayCheck`] |
//! | Open an older version's world | [`Migration`] |
//! | Play from Rust | [`client`] |

#![warn(missing_docs)]

mod app;
mod chaos;
mod cli;
#[doc(hidden)]
pub mod compose;
#[doc(hidden)]
pub mod config;
mod console;
mod data;
mod health;
mod logs;
mod migrate;
mod new;
mod operator;
mod processes;
mod residents;
mod secrets;
mod testing;

/// Messages are made on one thread and freed on another, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub use app::App;
pub use everzone_client as client;
pub use everzone_gateway::Pages;
pub use everzone_sim::Player;
pub use everzone_world::{
    Account, Arena, AssetId, Audience, BlockPos, Body, ChunkPos, Column, Contents, DQuat, DVec2,
    DVec3, Data, Divergence, Entity, EntityId, Fault, Field, Footing, Game, Handover, Hit, Holder,
    Migration, Name, Options, Outcome, Pose, Position, Random, ReplayCheck, Rotation, Setup, Slice,
    SnapshotSlice, Spawn, Tick, To, Transform, Unit, ZoneId, limits,
};
#[doc(hidden)]
pub use rust_embed;
pub use testing::TestWorld;
