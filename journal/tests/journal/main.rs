//! Journals in real files, written from a real world by a real scribe.

mod game;
mod harness;

mod history;
mod recovery;
mod refusals;
mod retention;
mod writes;
