//! One zone of the world.
//!
//! [`Zone`] is a plain state machine: messages and ticks go in, and [`Effect`]s come out. An
//! actor carries them, and a [`Supervisor`] restarts that actor and its journal together.

mod actor;
mod answers;
mod arrivals;
mod crossing;
mod gate;
mod limits;
mod loading;
mod logins;
mod looks;
mod mail;
mod matches;
mod migration;
mod notices;
mod players;
mod recording;
mod replication;
mod requests;
mod seats;
mod status;
mod strip;
mod supervisor;
mod tick;
mod undo;
mod zone;

pub use gate::{Effect, LinkId};
pub use migration::{Migrated, migrate};
pub use recording::{Cue, Recorded, Recorder};
pub use supervisor::{Fatal, Supervisor};
pub use zone::{Settings, Zone};
