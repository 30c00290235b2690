//! What a drill can do to a cluster, wherever that runs.

use super::footprint::Footprint;
use anyhow::Result;
use clap::ValueEnum;
use everzone_world::ZoneId;
use serde::Serialize;
use std::net::SocketAddr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fault {
    /// SIGKILL, and a new start
    Kill,
    /// SIGTERM, which must end in a clean exit, and a new start
    Stop,
    /// Frozen, and then let go
    Pause,
    /// Off the network, with no connection reset, and then back on it
    Cut,
}

impl Fault {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone)]
pub(super) struct Process {
    /// As Compose calls it: `zone-0`, `gateway`, `gateway-2`.
    pub name: String,
    pub zone: Option<ZoneId>,
    /// Where it serves, if it is a gateway.
    pub gateway: Option<SocketAddr>,
}

/// A victim is an index into [`processes`](Self::processes).
pub(super) trait Cluster: Send {
    fn processes(&self) -> Vec<Process>;

    /// The admin's.
    fn token(&self) -> String;

    fn strike(&mut self, victim: usize, fault: Fault) -> Result<()>;

    fn mend(&mut self, victim: usize, fault: Fault) -> Result<()>;

    /// While nothing is struck, fails if any process has ended by itself.
    fn check_alive(&mut self) -> Result<()>;

    fn footprint(&mut self) -> Option<Footprint> {
        None
    }

    /// Says where the logs are.
    fn keep_evidence(&mut self) -> String;
}
