//! The game and its tests, after every step of the tutorial.

include!(concat!(env!("OUT_DIR"), "/main.rs"));
