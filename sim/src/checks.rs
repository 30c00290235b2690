//! The promises, checked as a cluster runs.
//!
//! The [`Ledger`] reads each tick's log at the moment that its batch commits, so it knows the
//! committed state of the whole cluster. Each commit, each message to a client, each seek, each
//! backup and each killed zone's journal is held against it.

mod actions;
mod audit;
mod convergence;
mod ledger;
mod realm;
mod resumes;
mod seeks;
mod shown;
mod witness;

pub(crate) use ledger::{Event, Ledger, Sealed};
pub(crate) use realm::Flow;
pub(crate) use seeks::Marks;
pub(crate) use witness::{MEDAL, Witnessed};
