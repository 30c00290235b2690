//! Scenarios on virtual time. The cluster checks the promises throughout each of them.

mod aviary;
mod bazaar;
mod consequences;
mod crossings;
mod entities;
mod harness;
mod journals;
mod migration;
mod planted;
mod seeds;
mod sessions;
mod steps;
mod views;
mod walls;
