//! Recordings and matches on virtual time.

mod cup;
mod harness;
mod hosts;
mod matches;
mod rehearsal;
mod seeking;
mod walls;
