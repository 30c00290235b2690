//! Routes that store, serve and instance assets.

use super::{OPERATOR, Problem, world::position};
use crate::{
    cluster::Cluster,
    limits::{ASSET_CACHE_BYTES, ASSET_TRANSFERS},
};
use actix_web::{
    HttpResponse,
    http::{StatusCode, header},
    web::{self, Data, Json, Path, Payload},
};
use bytes::Bytes;
use everzone_protocol::{
    limits::ASSET_BYTES,
    request::{Reply, Request},
};
use everzone_world::AssetId;
use lru::LruCache;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::Mutex;
use tokio::sync::Semaphore;

/// What the cache is charged for an entry besides its bytes.
const ENTRY_BYTES: usize = 128;

pub(crate) struct Assets {
    /// With the bytes that it holds.
    cache: Mutex<(LruCache<AssetId, Bytes>, usize)>,
    uploads: Semaphore,
    fetches: Semaphore,
}

impl Assets {
    pub fn new() -> Self {
        let [uploads, fetches] = [ASSET_TRANSFERS; 2].map(Semaphore::new);
        Self { cache: Mutex::new((LruCache::unbounded(), 0)), uploads, fetches }
    }

    fn cached(&self, id: AssetId) -> Option<Bytes> {
        self.cache.lock().expect("nothing panics with the lock").0.get(&id).cloned()
    }

    fn keep(&self, id: AssetId, bytes: Bytes) {
        let (cache, held) = &mut *self.cache.lock().expect("nothing panics with the lock");
        if cache.put(id, bytes.clone()).is_none() {
            *held += bytes.len() + ENTRY_BYTES;
        }
        while *held > ASSET_CACHE_BYTES
            && let Some((_, dropped)) = cache.pop_lru()
        {
            *held -= dropped.len() + ENTRY_BYTES;
        }
    }

    async fn get(&self, cluster: &Cluster, id: AssetId) -> Result<Bytes, Problem> {
        if let Some(bytes) = self.cached(id) {
            return Ok(bytes);
        }
        let _turn = self.fetches.acquire().await;
        // A crowd asks for a new asset all at once, and those ahead may have fetched it.
        let bytes = match self.cached(id) {
            Some(bytes) => bytes,
            None => ask_keeper(cluster, id, Request::GetAsset(id)).await?,
        };
        self.keep(id, bytes.clone());
        Ok(bytes)
    }
}

async fn ask_keeper(cluster: &Cluster, id: AssetId, request: Request) -> Result<Bytes, Problem> {
    match cluster.ask(cluster.map.keeper(id), request).await? {
        Reply::Asset(bytes) => Ok(bytes),
        Reply::NotFound => Err(Problem::not_found(format!("no asset {id} has been uploaded"))),
        other => Err(Problem::unexpected(&other)),
    }
}

pub async fn upload(
    cluster: Data<Cluster>,
    assets: Data<Assets>,
    body: Payload,
) -> Result<Json<Value>, Problem> {
    let _turn = assets.uploads.acquire().await;
    let too_large = |_| {
        let detail = format!("an asset may be at most {} MiB", ASSET_BYTES >> 20);
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail)
    };
    let bytes = body.to_bytes_limited(ASSET_BYTES).await.map_err(too_large)?;
    let bytes = bytes.map_err(|error| Problem::bad_request(error.to_string()))?;
    if bytes.is_empty() {
        return Err(Problem::bad_request("the body is empty; send the asset's raw bytes"));
    }
    let hashed = web::block(move || (AssetId::of(&bytes), bytes)).await;
    let (id, bytes) = hashed.map_err(|error| Problem::unavailable(error.to_string()))?;
    cluster.ask(cluster.map.keeper(id), Request::PutAsset(id, bytes)).await?;
    Ok(Json(json!({"asset": id.to_string()})))
}

/// The bytes come from strangers, so no browser may take them for a page.
pub async fn download(
    cluster: Data<Cluster>,
    assets: Data<Assets>,
    hash: Path<String>,
) -> Result<HttpResponse, Problem> {
    let bytes = assets.get(&cluster, hash.parse().map_err(Problem::bad_request)?).await?;
    Ok(HttpResponse::Ok()
        .content_type("application/octet-stream")
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::CONTENT_DISPOSITION, "attachment"))
        .insert_header((header::CACHE_CONTROL, "public, max-age=31536000, immutable"))
        .insert_header((header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"))
        .body(bytes))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Instance {
    asset: String,
    position: [f64; 3],
}

pub async fn instance(
    cluster: Data<Cluster>,
    body: Json<Instance>,
) -> Result<Json<Value>, Problem> {
    let asset = body.asset.parse().map_err(Problem::bad_request)?;
    let position = position(&cluster, body.position)?;
    ask_keeper(&cluster, asset, Request::HasAsset(asset)).await?;
    let zone = cluster.map.owner(position.chunk());
    match cluster.ask(zone, Request::Instance { operator: OPERATOR, asset, position }).await? {
        Reply::Found(entity) => Ok(Json(json!({"entity": entity, "zone": zone}))),
        other => Err(Problem::unexpected(&other)),
    }
}
