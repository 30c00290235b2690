//! Everzone: a server for persistent multiplayer worlds.
//!
//! A game implements [`Game`] and calls [`main`], which gives it the whole command line.

mod cli;
pub mod config;
mod health;
mod operator;
mod processes;
mod secrets;

/// Messages are made on one thread and freed on another, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub use cli::main;
pub use everzone_client as client;
pub use everzone_world::{
    Account, AssetId, Audience, BlockPos, ChunkPos, Column, Contents, DQuat, DVec3, Entity,
    EntityId, Fault, Field, Game, Holder, Name, Outcome, Random, Rotation, Setup, Slice, Spawn,
    Unit,
};
