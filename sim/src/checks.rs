//! The promises, checked as a cluster runs.
//!
//! The [`Ledger`] reads each tick's log at the moment that its batch commits, so it knows the
//! committed state of the whole cluster. Each commit, each message to a client and each killed
//! zone's journal is held against it.

mod audit;
mod convergence;
mod ledger;
mod resumes;
mod shown;
mod witness;

pub(crate) use ledger::{Flow, Ledger, Sealed};
pub(crate) use witness::Witnessed;
