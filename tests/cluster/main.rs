//! Runs the real binary as its users do: processes, signals, files, HTTP and WebSockets.

#![cfg(unix)]

mod api;
mod harness;
mod player;

mod assets;
mod backups;
mod bad_messages;
mod console;
mod history;
mod kills;
mod playing;
mod processes;
mod reshards;
mod rewind;
mod routes;
mod start_up;
mod watching;
