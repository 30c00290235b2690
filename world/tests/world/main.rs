//! The world's promises, tested through its public API with a scripted game.

mod blocks;
mod digest;
mod game;
mod handover;
mod harness;
mod log;
mod map;
mod matches;
mod names;
mod pauses;
mod replay_check;
mod setters;
mod slices;
mod space;
mod strategies;
mod units;
