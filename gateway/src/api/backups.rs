//! Routes that take one cut of every journal, and hand the copies out in pieces.

use super::{Admin, Answer, Problem, Route, delete, get, post, zones::zone};
use crate::cluster::Cluster;
use actix_web::{
    HttpResponse,
    web::{Data, Json, Path, Query},
};
use everzone_protocol::{
    backup::{Pin, Step},
    request::{Reply, Request},
};
use everzone_world::ZoneId;
use futures_util::future::{join_all, try_join_all};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Cuts that are tried before giving up. One fails only if a match begins or ends in its moment.
const ATTEMPTS: usize = 10;

/// The text of this gateway's `cluster.toml`, without which its journals cannot be opened.
pub(crate) struct ConfigText(pub String);

pub(super) fn routes() -> Vec<Route> {
    vec![
        post(Admin, "/api/backups", start, "Start a backup")
            .about("Pins every journal as of one cut. The `backup` command does this and the rest.")
            .fails(409, "A zone has too many backups under way, or cannot copy its journal"),
        get(Admin, "/api/backups/{id}/journals/{zone}", fetch, "Fetch a piece of a journal")
            .about("The headers `journal-bytes` and `journal-blake3` describe the whole file.")
            .gives(200, Some("application/octet-stream"), "Up to 1 MiB, from `offset` on")
            .gives(202, None, "The zone is still making its copy; ask again")
            .fails(409, "The zone could not make its copy"),
        delete(Admin, "/api/backups/{id}", end, "End a backup")
            .about("The zones drop their copies."),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Backup {
    id: String,
    /// Every zone, and every match that is running.
    journals: Vec<ZoneId>,
    /// The gateway's `cluster.toml`.
    config: String,
}

async fn release(cluster: &Cluster, id: u64, zones: impl Iterator<Item = ZoneId>) {
    join_all(zones.map(|zone| cluster.ask(zone, Request::Backup(id, Step::Release)))).await;
}

/// Mail is held from the first hold to each zone's pin: about one commit. Ticks go on.
async fn cut(cluster: &Cluster, id: u64) -> Result<Option<Vec<ZoneId>>, Problem> {
    // A zone that is starting is waited for now, so that no other holds its mail meanwhile.
    join_all(cluster.map.zones().map(|zone| cluster.ask(zone, Request::Status))).await;
    let all = cluster.all_statuses().await;
    if let Some((zone, status)) = all.iter().find(|(_, status)| status.state != "running") {
        let state = &status.state;
        return Err(Problem::unavailable(format!("zone {zone} is {state}, and a backup needs it")));
    }
    let zones = || all.iter().map(|(zone, _)| *zone);
    let ask = async |zone: ZoneId, request| match cluster.ask(zone, request).await {
        Err(_) if zone.is_match() && cluster.find_match(zone).await?.is_none() => Ok(None),
        reply => reply.map(Some),
    };
    try_join_all(zones().map(|zone| ask(zone, Request::Hold(id)))).await?;
    let replies = join_all(zones().map(|zone| ask(zone, Request::Backup(id, Step::Pin)))).await;
    let (mut pins, mut failure) = (BTreeMap::new(), None);
    for (zone, reply) in zones().zip(replies) {
        match reply {
            Ok(Some(Reply::Pinned(pin))) => _ = pins.insert(zone, pin),
            Ok(reply) => failure = failure.or(reply.as_ref().map(Problem::unexpected)),
            Err(problem) => failure = Some(problem),
        }
    }
    let cut = Pin::cut(&pins).filter(|_| failure.is_none());
    let is_spare = |zone: &ZoneId| cut.as_ref().is_none_or(|cut| !cut.contains(zone));
    release(cluster, id, pins.into_keys().filter(is_spare)).await;
    failure.map_or(Ok(cut), Err)
}

async fn start(cluster: Data<Cluster>, config: Data<ConfigText>) -> Answer<Backup> {
    for _ in 0..ATTEMPTS {
        let id = getrandom::u64().map_err(|error| Problem::unavailable(error.to_string()))?;
        if let Some(journals) = cut(&cluster, id).await? {
            return Ok(Json(Backup { id: id.to_string(), journals, config: config.0.clone() }));
        }
    }
    Err(Problem::unavailable("the zones disagree about their mail; see /api/zones"))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Offset {
    /// In bytes.
    #[serde(default)]
    offset: u64,
}

async fn fetch(
    cluster: Data<Cluster>,
    path: Path<(u64, String)>,
    query: Query<Offset>,
) -> Result<HttpResponse, Problem> {
    let (id, zone) = (path.0, zone(&cluster, &path.1)?);
    match cluster.ask(zone, Request::Backup(id, Step::Fetch { offset: query.offset })).await? {
        Reply::Done => Ok(HttpResponse::Accepted().finish()),
        Reply::Piece { bytes, total, blake3 } => Ok(HttpResponse::Ok()
            .content_type("application/octet-stream")
            .insert_header(("journal-bytes", total))
            .insert_header(("journal-blake3", hex::encode(blake3)))
            .body(bytes)),
        Reply::NotFound => Err(Problem::not_found(format!(
            "zone {zone} has no copy for backup {id}; one goes when it is left idle, or its zone restarts"
        ))),
        other => Err(Problem::unexpected(&other)),
    }
}

#[derive(Serialize, JsonSchema)]
struct Released {
    id: String,
}

async fn end(cluster: Data<Cluster>, id: Path<u64>) -> Json<Released> {
    let matches = cluster.matches().await.0.into_keys();
    release(&cluster, *id, cluster.map.zones().chain(matches)).await;
    Json(Released { id: id.to_string() })
}
