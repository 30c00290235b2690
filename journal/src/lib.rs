//! One zone's SQLite file, and the actor that writes it.
//!
//! A [`Scribe`] reads each sealed tick into a [`Batch`]. The [`Journal`] commits batches in
//! groups, state and history together. [`Found`] reads it all back without changing a file.

mod actor;
mod assets;
mod batch;
mod blob;
mod chunks;
mod copies;
mod counts;
mod entities;
mod errands;
mod error;
mod folders;
mod history;
mod identity;
mod journal;
mod lock;
mod migration;
mod minted;
mod open;
mod roles;
mod rows;
mod schema;
mod scribe;

pub use actor::{JournalActor, Submit};
pub use batch::{Batch, Clock};
pub use chunks::Built;
pub use copies::{Copied, Copying};
pub use errands::{Errand, Findings, Progress};
pub use error::{Error, Problem};
pub use everzone_world::filter::Edit;
pub use folders::{sync_folder, sync_path};
pub use history::{ChunkPlan, Finding, Hit, Retention, Scan, Shelf};
pub use journal::{Done, Job, Journal, Read, Recovered, Stock, Successors, Timeline};
pub use lock::Lock;
pub use migration::Tables;
pub use open::{Found, lock, owner_of_file, path, stored_map};
pub use roles::Overwrites;
pub use rows::{Rows, Table, Tracked};
pub use schema::FORMAT_VERSION;
pub use scribe::Scribe;
