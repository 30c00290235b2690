//! Runs a real process on a folder whose every call can fail, and whose power can be cut.
//!
//! A [`Scenario`] names the process, and what must hold of whatever it leaves. [`torment`] does the
//! rest. `DISK_TRIALS` replaces each test's number of trials, and `all` fails every call in every
//! way. `DISK_SEED` picks other trials and other power cuts.

#![cfg(target_os = "linux")]

mod disk;
mod fault;
mod process;
mod trials;

pub use disk::Disk;
pub use fault::{Call, Fault, Mishap};
pub use process::Process;
pub use trials::{Scenario, suffer, torment};
