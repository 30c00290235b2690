//! Journals in real files, written from a real world by a real scribe.

mod game;
mod harness;
#[cfg(target_os = "linux")]
mod life;

mod damage;
#[cfg(target_os = "linux")]
mod faults;
mod history;
mod recovery;
mod refusals;
mod retention;
mod writes;
