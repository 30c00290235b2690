//! One zone's world: its state, the setters that change it, and the log that they write.
//!
//! Nothing here does I/O, reads a clock or starts a thread. A [`Game`] changes the world only
//! through a [`Unit`], whose setters append to the [`Log`]; the world lends out no `&mut`:
//!
//! ```compile_fail,E0594
//! fn cheat(world: &mut everzone_world::World, id: everzone_world::EntityId) {
//!     world.entity(id).unwrap().crossings = 7;
//! }
//! ```

#![warn(clippy::iter_over_hash_type)]

// The modules that hold what a game sees must be documented in full.
mod arena;
mod blame;
#[warn(missing_docs)]
mod check;
mod chunk;
#[warn(missing_docs)]
mod contents;
#[warn(missing_docs)]
mod data;
mod digest;
#[warn(missing_docs)]
mod entity;
#[warn(missing_docs)]
mod fault;
pub mod filter;
#[warn(missing_docs)]
mod game;
#[warn(missing_docs)]
mod handover;
#[warn(missing_docs)]
mod ids;
#[warn(missing_docs)]
pub mod limits;
pub mod log;
mod map;
pub mod mend;
#[warn(missing_docs)]
mod migration;
mod moment;
#[warn(missing_docs)]
mod name;
mod pause;
#[warn(missing_docs)]
mod random;
mod replay;
mod rules;
mod run;
mod schema;
#[warn(missing_docs)]
mod slice;
#[warn(missing_docs)]
mod space;
mod statics;
mod store;
mod timer;
#[warn(missing_docs)]
mod unit;
mod watch;
mod world;

pub use arena::{Arena, MatchRoom, Options, Rewards, Wish};
pub use blame::{Author, Blame, Origin};
pub use check::{Divergence, ReplayCheck};
pub use chunk::{Blocks, Chunk, Column, StoredChunk};
pub use contents::{Audience, Contents, Field, Holder, Totals};
pub use data::Data;
pub use digest::{Census, Digest};
pub use entity::{Avatar, Entity, Pose, Spawn};
pub use fault::{Fault, Outcome};
pub use filter::Filter;
pub use game::{Game, Setup};
pub use glam::{DQuat, DVec2, DVec3};
pub use handover::Handover;
pub use ids::{Account, AssetId, EntityId, Tick, ZoneId};
pub use log::{Address, Entry, Log, Presence, SlotChange, Span};
pub use map::ZoneMap;
pub use migration::{Migration, Upgrade};
pub use moment::Passage;
pub use name::Name;
pub use pause::{Present, REWIND};
pub use random::Random;
pub use replay::ChunkBarrier;
pub use rules::{HeldInput, Rules};
pub use run::Failure;
pub use slice::{Slice, SnapshotSlice};
pub use space::{BlockPos, ChunkPos, Position, Rotation, Transform};
pub use statics::{fingerprint, static_position};
pub use store::{Slot, Slots};
pub use timer::{Task, Timer};
pub use unit::{Alone, Beyond, Body, Footing, Hit, To, Unit};
pub use watch::{Suspect, Watch};
pub use world::{Plan, Stored, World};

#[cfg(doctest)]
#[doc = include_str!("../../docs/slices.md")]
struct SlicesGuide;
