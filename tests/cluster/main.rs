//! Runs the real binary as its users do: processes, signals, files, HTTP and WebSockets.

#![cfg(unix)]

mod api;
mod harness;
mod player;
mod public;

mod assets;
mod backups;
mod bad_messages;
mod chaos;
mod console;
mod formats;
mod history;
mod kills;
mod limits_page;
mod operators;
mod overload;
mod playing;
mod processes;
mod quotas;
mod reshards;
mod residents;
mod rewind;
mod routes;
mod sanctions;
mod sign_in;
mod start_up;
mod tls;
mod watching;
