//! Health checks for an image that has no shell or curl.

use crate::{config::Config, secrets::LINK_SECRET};
use anyhow::{Context, Result, bail, ensure};
use everzone_protocol::{
    link::{Caller, FromZone, ToZone},
    request::{Reply, Request},
    transport::{Credentials, Route},
};
use everzone_world::ZoneId;
use std::{path::Path, time::Duration};

const PATIENCE: Duration = Duration::from_secs(3);

/// A zone is healthy when it ticks, whatever its neighbours are doing.
pub(crate) async fn zone(config: &Config, data: &Path, zone: ZoneId) -> Result<()> {
    let address = config.addresses()?.swap_remove(zone.index());
    let credentials = Credentials::new(&LINK_SECRET.existing(data)?, &config.describe());
    let route = Route::Tcp { address, credentials };
    let check = async {
        let (mut link, _) = route.call(Caller::Gateway, zone).await?;
        link.tx.send(vec![ToZone::Ask { id: 0, request: Request::Status }]).await?;
        while let Some(batch) = link.rx.recv().await {
            if let [FromZone::Reply { reply: Reply::Status(status), .. }] = &batch[..] {
                ensure!(status.state == "running", "it is {}", status.state);
                return Ok(());
            }
        }
        bail!("it hung up")
    };
    let checked =
        tokio::time::timeout(PATIENCE, check).await.unwrap_or_else(|late| Err(late.into()));
    checked.with_context(|| format!("zone {zone} is not well"))
}

/// A gateway is healthy when `/readyz` says so.
pub(crate) fn gateway(config: &Config) -> Result<()> {
    let address = config.gateway.local_address();
    let request = ureq::get(format!("http://{address}/readyz")).config();
    let request = request.proxy(None).timeout_global(Some(PATIENCE)).http_status_as_error(false);
    let mut response =
        request.build().call().with_context(|| format!("no gateway at {address}"))?;
    if !response.status().is_success() {
        let problem: serde_json::Value = response.body_mut().read_json()?;
        bail!("the cluster is not ready: {}", problem["detail"].as_str().unwrap_or_default());
    }
    Ok(())
}
