//! The sandbox's rules, played in a real world of one zone.

mod bots;
mod building;
mod consequences;
mod drones;
mod items;
mod lobby;
mod replay;
mod stage;
mod terrain;
mod town;
mod turf;
mod walking;
