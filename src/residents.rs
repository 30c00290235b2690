//! `up --bots`: the game's own bots, which live in the world for as long as the server runs.

use crate::{app::Bots, secrets::BOTS_SECRET};
use anyhow::{Context, Result, ensure};
use everzone_client::bots::{Options, run_until};
use std::{
    future::pending,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    path::Path,
};

pub(crate) struct Residents {
    pub count: u32,
    pub bots: Bots,
}

impl Residents {
    /// Plays through the gateway at `address`, like any player. It ends only with an error.
    pub async fn play(self, mut address: SocketAddr, data: &Path) -> Result<()> {
        if self.count > 0 {
            if address.ip().is_unspecified() {
                let loopback = [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
                address.set_ip(loopback[usize::from(address.is_ipv6())]);
            }
            // It is kept with the world, so that after a restart the names are still theirs.
            let claim = BOTS_SECRET.get(data).context("--bots needs a secret")?;
            let is_claim = claim.bytes().all(|byte| byte.is_ascii_alphanumeric());
            ensure!(
                is_claim && (32..=128).contains(&claim.len()),
                "the bots' secret must be 32 to 128 letters and digits"
            );
            let options = Options::residents(format!("ws://{address}"), self.count as usize, claim);
            run_until(options, self.bots, pending()).await;
        }
        pending().await
    }
}
