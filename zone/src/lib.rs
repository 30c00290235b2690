//! One zone of the world.
//!
//! [`Zone`] is a plain state machine: messages and ticks go in, and [`Effect`]s come out. An
//! actor carries them, and a [`Supervisor`] restarts that actor and its journal together.

mod access;
mod accounts;
mod actor;
mod answers;
mod arrivals;
mod audit;
mod backups;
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
mod reshard;
mod seats;
mod status;
mod strip;
mod supervisor;
mod tick;
mod undo;
mod witness;
mod zone;

pub use audit::{Audit, Holdings, Refusal, back_up, check_together, verify, verify_opened};
pub use gate::{Effect, LinkId};
pub use migration::{Migrated, migrate};
pub use recording::{Cue, Recorded, Recorder};
pub use reshard::Resharding;
pub use supervisor::{Fatal, Supervisor, journal_folder, owner_of_file};
pub use zone::{Settings, Zone};
