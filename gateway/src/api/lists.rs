//! Routes that list players and assets, a page at a time over all zones.

use super::{Answer, Problem, Route, Viewer, get, text::Hash, world::find};
use crate::{cluster::Cluster, limits::LIST_ROWS};
use actix_web::web::{Data, Json, Query};
use everzone_protocol::{
    look::Roll,
    request::{Reply, Request},
};
use everzone_world::{Account, EntityId, Name, ZoneId};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Viewer, "/api/players", players, "List players").about("In the order of their names."),
        get(Viewer, "/api/assets", assets, "List assets").about("In the order of their hashes."),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Paging {
    /// The `cursor` of the next page, if there is one.
    next: Option<String>,
    /// Those that did not answer.
    missing_zones: Vec<ZoneId>,
}

fn read_limit(limit: Option<usize>) -> Result<usize, Problem> {
    Problem::unless_within("limit", limit.unwrap_or(LIST_ROWS[0]), LIST_ROWS[1])
}

/// The first rows of all the zones'. To tell whether there are more, `request` asks for one more.
async fn merge<K: Copy + Ord + ToString, V>(
    cluster: &Cluster,
    zones: Vec<ZoneId>,
    request: Request,
    limit: usize,
    rows_of: impl Fn(Reply) -> Option<Vec<(K, V)>>,
) -> (Vec<(K, V)>, Paging) {
    let ask = |&zone| cluster.ask_if_up(zone, request.clone());
    let (mut rows, mut missing_zones) = (BTreeMap::new(), Vec::new());
    for (&zone, reply) in zones.iter().zip(join_all(zones.iter().map(ask)).await) {
        match reply.and_then(&rows_of) {
            Some(theirs) => rows.extend(theirs),
            None => missing_zones.push(zone),
        }
    }
    let next = rows.keys().nth(limit - 1).filter(|_| rows.len() > limit).map(K::to_string);
    (rows.into_iter().take(limit).collect(), Paging { next, missing_zones })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichPlayers {
    /// What their names start with, in any letter case.
    search: Option<String>,
    /// Only those who are online.
    #[serde(default)]
    online: bool,
    /// By default 100, and at most 1,000.
    limit: Option<usize>,
    cursor: Option<Account>,
}

#[derive(Serialize, JsonSchema)]
struct Players {
    players: Vec<Listed>,
    #[serde(flatten)]
    paging: Paging,
}

/// One whose zone is down has only `name` and `entity`.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ListedPlayer")]
struct Listed {
    name: Name,
    entity: EntityId,
    #[serde(flatten)]
    whereabouts: Option<Whereabouts>,
}

#[derive(Serialize, JsonSchema)]
struct Whereabouts {
    online: bool,
    zone: ZoneId,
    position: [f64; 3],
}

async fn listed(cluster: &Cluster, account: Account, id: EntityId) -> Listed {
    let Ok((entity, zone, online)) = find(cluster, id).await else {
        return Listed { name: account.name(), entity: id, whereabouts: None };
    };
    let whereabouts = Some(Whereabouts { online, zone, position: entity.position().to_array() });
    Listed { name: entity.player().unwrap_or(account.name()), entity: id, whereabouts }
}

async fn players(cluster: Data<Cluster>, Query(which): Query<WhichPlayers>) -> Answer<Players> {
    let (limit, online) = (read_limit(which.limit)?, which.online);
    let search = which.search.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let Ok(prefix) = search.map(str::parse).transpose() else {
        // No name starts so.
        let paging = Paging { next: None, missing_zones: Vec::new() };
        return Ok(Json(Players { players: Vec::new(), paging }));
    };
    let matches = if online { cluster.matches().await.0 } else { BTreeMap::new() };
    let zones = cluster.map.zones().chain(matches.into_keys()).collect();
    let request = Request::Roll(Roll { prefix, after: which.cursor, online, limit: limit + 1 });
    let rows_of = |reply| if let Reply::Roll(rows) = reply { Some(rows) } else { None };
    let (rows, paging) = merge(&cluster, zones, request, limit, rows_of).await;
    let players =
        join_all(rows.into_iter().map(|(account, id)| listed(&cluster, account, id))).await;
    Ok(Json(Players { players, paging }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichAssets {
    /// By default 100, and at most 1,000.
    limit: Option<usize>,
    cursor: Option<Hash>,
}

#[derive(Serialize, JsonSchema)]
struct AssetList {
    assets: Vec<ListedAsset>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
struct ListedAsset {
    asset: Hash,
    bytes: u64,
}

async fn assets(cluster: Data<Cluster>, Query(which): Query<WhichAssets>) -> Answer<AssetList> {
    let limit = read_limit(which.limit)?;
    let after = which.cursor.map(|it| it.0.parse()).transpose().map_err(Problem::bad_request)?;
    let (zones, request) = (cluster.map.zones().collect(), Request::Assets(after, limit + 1));
    let rows_of = |reply| if let Reply::Assets(rows) = reply { Some(rows) } else { None };
    let (rows, paging) = merge(&cluster, zones, request, limit, rows_of).await;
    let assets =
        rows.into_iter().map(|(id, bytes)| ListedAsset { asset: Hash::hex(id), bytes }).collect();
    Ok(Json(AssetList { assets, paging }))
}
