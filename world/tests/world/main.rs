//! The world's promises, tested through its public API with a scripted game.

mod blocks;
mod digest;
mod game;
mod harness;
mod log;
mod map;
mod names;
mod setters;
mod strategies;
mod units;
