//! Routes about zones themselves.

use super::Problem;
use crate::{Unreachable, cluster::Cluster, limits::ZONE_WAIT};
use actix_web::web::{Data, Json, Path};
use everzone_protocol::request::{Reply, Request, Status};
use everzone_world::{Name, ZoneId};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A zone of the open world, or what may be a match.
pub(super) fn zone(cluster: &Cluster, id: &str) -> Result<ZoneId, Problem> {
    let zone = id.parse().ok().map(ZoneId).filter(|zone| cluster.map.has_zone(zone.maker()));
    let last = cluster.map.count() - 1;
    zone.ok_or_else(|| {
        Problem::not_found(format!("there is no zone {id}: they are 0 to {last}, and matches"))
    })
}

pub async fn list(cluster: Data<Cluster>) -> Json<Value> {
    #[derive(Serialize)]
    struct Listed {
        id: ZoneId,
        r#match: bool,
        #[serde(flatten)]
        status: Status,
    }
    let listed = |(id, status): (ZoneId, Status)| Listed { id, r#match: id.is_match(), status };
    let zones: Vec<Listed> = cluster.all_statuses().await.into_iter().map(listed).collect();
    Json(json!({"zones": zones}))
}

/// Ready once every zone ticks and is linked to every other. It is open to all, so it says little.
pub async fn ready(cluster: Data<Cluster>) -> Result<&'static str, Problem> {
    let zones: Vec<_> = cluster.map.zones().zip(cluster.statuses().await).collect();
    if let Some((id, status)) = zones.iter().find(|(_, status)| status.state != "running") {
        return Err(Problem::unavailable(format!("zone {id} is {}", status.state)));
    }
    match zones.iter().find(|(_, status)| !status.problems.is_empty()) {
        Some((id, _)) => {
            Err(Problem::unavailable(format!("zone {id} is not linked to all the others")))
        }
        None => Ok("ready\n"),
    }
}

pub async fn digest(cluster: Data<Cluster>, id: Path<String>) -> Result<Json<Value>, Problem> {
    match cluster.ask(zone(&cluster, &id)?, Request::Digest).await? {
        Reply::Digest { tick, digest, durable_digest } => Ok(Json(json!({
            "tick": tick,
            "digest": digest.to_string(),
            "durable_digest": durable_digest.to_string(),
        }))),
        other => Err(Problem::unexpected(&other)),
    }
}

pub(super) fn snapshots(slices: &BTreeMap<Name, everzone_world::Data>) -> Value {
    slices.iter().map(|(id, data)| (id.as_str(), data.json())).collect()
}

pub async fn slices(cluster: Data<Cluster>, id: Path<String>) -> Result<Json<Value>, Problem> {
    match cluster.ask(zone(&cluster, &id)?, Request::Slices).await? {
        Reply::Slices(slices) => Ok(Json(snapshots(&slices))),
        other => Err(Problem::unexpected(&other)),
    }
}

pub async fn crash(cluster: Data<Cluster>, id: Path<String>) -> Result<Json<Value>, Problem> {
    let zone = zone(&cluster, &id)?;
    if zone.is_match() {
        // So that there is a link to it.
        cluster.ask(zone, Request::Status).await?;
    }
    match cluster.ask_once(zone, Request::Crash, ZONE_WAIT).await {
        Err(Unreachable::NotSent) => {
            Err(Problem::unavailable(format!("zone {zone} is not running")))
        }
        // The panic breaks the link, and that is the answer.
        Ok(_) | Err(Unreachable::Lost) => Ok(Json(json!({"zone": zone}))),
    }
}
