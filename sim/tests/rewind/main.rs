//! Recordings and matches on virtual time. What the cluster checks by itself takes time to run
//! only forward, so these hold it to digests, totals and replicas instead.

mod cup;
mod harness;
mod hosts;
mod matches;
mod seeking;
mod storms;
mod walls;
