//! Lookup, undo, redo and purge, in a whole cluster on virtual time.

mod harness;
mod yard;

mod blocks;
mod consequences;
mod entities;
mod items;
mod jobs;
mod looks;
mod lookups;
mod model;
mod reshards;
mod rewinds;
