//! Routes about zones themselves.

use super::{
    Admin, Answer, Problem, Route, Viewer, get, post,
    text::{GameData, Hash},
};
use crate::{Unreachable, cluster::Cluster, limits::ZONE_WAIT};
use actix_web::web::{Data, Json, Path};
use everzone_protocol::request::{Reply, Request, Status};
use everzone_world::{Tick, ZoneId};
use schemars::JsonSchema;
use serde::Serialize;

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Viewer, "/api/zones", list, "List the zones")
            .about("A zone that is silent for 1 s is `down`, with its last known figures."),
        get(Viewer, "/api/zones/{id}/digest", digest, "Get a zone's digest"),
        get(Viewer, "/api/zones/{id}/slices", slices, "Get a zone's slices")
            .about("The current snapshot of each of the game's slices, by its id."),
        post(Admin, "/api/zones/{id}/snapshot", snapshot, "Snapshot a zone")
            .about("Its journal stores all live entities, which shortens its next start."),
        post(Admin, "/api/zones/{id}/crash", crash, "Crash a zone")
            .about("A fault drill: the zone panics, and restarts from its journal."),
    ]
}

/// A zone of the open world, or what may be a match.
pub(super) fn zone(cluster: &Cluster, id: &str) -> Result<ZoneId, Problem> {
    let zone = id.parse().ok().map(ZoneId).filter(|zone| cluster.map.has_zone(zone.maker()));
    let last = cluster.map.count() - 1;
    zone.ok_or_else(|| {
        Problem::not_found(format!("there is no zone {id}: they are 0 to {last}, and matches"))
    })
}

#[derive(Serialize, JsonSchema)]
struct Zone {
    id: ZoneId,
    r#match: bool,
    #[serde(flatten)]
    status: Status,
}

#[derive(Serialize, JsonSchema)]
struct Zones {
    /// The open world's, and then matches.
    zones: Vec<Zone>,
}

async fn list(cluster: Data<Cluster>) -> Json<Zones> {
    let listed = |(id, status): (ZoneId, Status)| Zone { id, r#match: id.is_match(), status };
    Json(Zones { zones: cluster.all_statuses().await.into_iter().map(listed).collect() })
}

#[derive(Serialize, JsonSchema)]
struct Digests {
    tick: Tick,
    /// Of all the zone's state.
    digest: Hash,
    /// Leaves out what a crash may take: motion, time and transient entities.
    durable_digest: Hash,
}

async fn digest(cluster: Data<Cluster>, id: Path<String>) -> Answer<Digests> {
    match cluster.ask(zone(&cluster, &id)?, Request::Digest).await? {
        Reply::Digest { tick, digest, durable_digest } => {
            let [digest, durable_digest] = [digest, durable_digest].map(Hash::hex);
            Ok(Json(Digests { tick, digest, durable_digest }))
        }
        other => Err(Problem::unexpected(&other)),
    }
}

async fn slices(cluster: Data<Cluster>, id: Path<String>) -> Answer<GameData> {
    match cluster.ask(zone(&cluster, &id)?, Request::Slices).await? {
        Reply::Slices(slices) => Ok(Json(GameData::of(&slices))),
        other => Err(Problem::unexpected(&other)),
    }
}

#[derive(Serialize, JsonSchema)]
pub(super) struct WhichZone {
    pub zone: ZoneId,
}

async fn snapshot(cluster: Data<Cluster>, id: Path<String>) -> Answer<WhichZone> {
    let zone = zone(&cluster, &id)?;
    cluster.ask(zone, Request::Snapshot).await.map(|_| Json(WhichZone { zone }))
}

async fn crash(cluster: Data<Cluster>, id: Path<String>) -> Answer<WhichZone> {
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
        Ok(_) | Err(Unreachable::Lost) => Ok(Json(WhichZone { zone })),
    }
}
