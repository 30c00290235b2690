//! The tables of `cluster.toml` that matter to a world that strangers can reach.

use super::{has_port, within};
use anyhow::Result;
use everzone_gateway::{Quotas, Range};
use serde::Deserialize;
use std::path::PathBuf;

/// Loopback and the private ranges: bots, a container bridge, or a proxy that is not yet trusted.
const SHARED_ADDRESSES: [&str; 7] = [
    "127.0.0.0/8",
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "100.64.0.0/10",
    "::1",
    "fc00::/7",
];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub connections: u32,
    pub connections_per_address: u32,
    pub joins_per_minute: u32,
    pub guests_per_hour: u32,
    pub requests_per_second: u32,
    pub shared_addresses: Vec<Range>,
    pub actions_per_second: u32,
    pub actions_per_address: u32,
    /// By default an eighth of `zones.slots`, but at least 64.
    pub spawns_per_player: Option<u32>,
    pub offline_mib: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            connections: 20_000,
            connections_per_address: 256,
            joins_per_minute: 600,
            guests_per_hour: 300,
            requests_per_second: 200,
            shared_addresses: SHARED_ADDRESSES.map(|it| it.parse().expect("it is a range")).into(),
            actions_per_second: 200,
            actions_per_address: 1000,
            spawns_per_player: None,
            offline_mib: 2048,
        }
    }
}

impl Limits {
    pub(super) fn check(&self) -> Result<()> {
        let counts = [
            ("limits.connections", self.connections),
            ("limits.connections_per_address", self.connections_per_address),
            ("limits.joins_per_minute", self.joins_per_minute),
            ("limits.guests_per_hour", self.guests_per_hour),
            ("limits.requests_per_second", self.requests_per_second),
            ("limits.offline_mib", self.offline_mib),
            ("limits.actions_per_address", self.actions_per_address),
            ("limits.actions_per_second", self.actions_per_second),
        ];
        counts.into_iter().try_for_each(|(key, count)| within(key, count, 1..=1_000_000))
    }

    pub fn quotas(&self) -> Quotas {
        Quotas {
            connections: self.connections,
            connections_per_address: self.connections_per_address,
            joins_per_minute: self.joins_per_minute,
            guests_per_hour: self.guests_per_hour,
            requests_per_second: self.requests_per_second,
            actions_per_second: self.actions_per_second,
            actions_per_address: self.actions_per_address,
            shared_addresses: self.shared_addresses.clone(),
        }
    }
}

/// A second address for a gateway, beside its plain one.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    pub listen: String,
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Tls {
    pub(super) fn check(&self) -> Result<()> {
        has_port("tls.listen", &self.listen)
    }
}
