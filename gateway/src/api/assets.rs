//! Routes that store, serve and instance assets.

use super::{
    Admin, Answer, Open, Operator, Problem, Route, get, post, text::Hash, world::position,
};
use crate::{
    cluster::Cluster,
    limits::{
        ASSET_CACHE_BYTES, ASSET_TRANSFERS, ASSETS_HELD_BYTES, UPLOAD_BYTES, UPLOAD_STALL,
        UPLOAD_TIME,
    },
};
use actix_web::{
    HttpResponse,
    http::{StatusCode, header},
    web::{self, Data, Json, Path, Payload, ReqData},
};
use bytes::{Bytes, BytesMut};
use everzone_protocol::{
    limits::ASSET_BYTES,
    request::{Reply, Request},
};
use everzone_world::{AssetId, EntityId, ZoneId};
use futures_util::StreamExt;
use lru::LruCache;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, Mutex};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit},
    time::timeout,
};

/// What the cache is charged for an entry besides its bytes.
const ENTRY_BYTES: usize = 128;

pub(super) fn routes() -> Vec<Route> {
    vec![
        post(Admin, "/api/assets", upload, "Upload an asset")
            .about("It is named by its hash, so an upload is safe to repeat.")
            .takes_bytes("The asset's raw bytes, up to 64 MiB")
            .fails(408, "The upload stalled"),
        get(Open, "/assets/{hash}", download, "Download an asset")
            .about("An attachment, which any origin may fetch and cache for a year.")
            .gives(200, Some("application/octet-stream"), "The asset's bytes"),
        post(Admin, "/api/instances", instance, "Place an asset")
            .about("Makes an entity of the kind `instance`.")
            .fails(404, "No such asset has been uploaded"),
    ]
}

/// An asset that takes its room for as long as the cache or any download has it.
struct Held {
    bytes: Bytes,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(crate) struct Assets {
    held_room: Arc<Semaphore>,
    /// With the bytes that it holds.
    cache: Mutex<(LruCache<AssetId, Bytes>, usize)>,
    /// In bytes, so that an upload that stalls holds no more than it has sent.
    upload_room: Semaphore,
    uploads: Semaphore,
    fetches: Semaphore,
}

impl Assets {
    pub fn new() -> Self {
        let [uploads, fetches] = [ASSET_TRANSFERS; 2].map(Semaphore::new);
        Self {
            held_room: Arc::new(Semaphore::new(ASSETS_HELD_BYTES)),
            cache: Mutex::new((LruCache::unbounded(), 0)),
            upload_room: Semaphore::new(UPLOAD_BYTES),
            uploads,
            fetches,
        }
    }

    fn cached(&self, id: AssetId) -> Option<Bytes> {
        self.cache.lock().expect("nothing panics with the lock").0.get(&id).cloned()
    }

    fn keep(&self, id: AssetId, bytes: Bytes) -> Result<Bytes, Problem> {
        let room = self.held_room.clone().try_acquire_many_owned(bytes.len() as u32);
        let _room = room.map_err(|_| Problem::unavailable("too many downloads are under way"))?;
        let bytes = Bytes::from_owner(Held { bytes, _room });
        let (cache, held) = &mut *self.cache.lock().expect("nothing panics with the lock");
        if cache.put(id, bytes.clone()).is_none() {
            *held += bytes.len() + ENTRY_BYTES;
        }
        while *held > ASSET_CACHE_BYTES
            && let Some((_, dropped)) = cache.pop_lru()
        {
            *held -= dropped.len() + ENTRY_BYTES;
        }
        Ok(bytes)
    }

    /// An upload's bytes, and the room that they take.
    async fn receive(&self, mut body: Payload) -> Result<(Bytes, SemaphorePermit<'_>), Problem> {
        let take_room = |bytes: usize| {
            let room = self.upload_room.try_acquire_many(bytes as u32);
            room.map_err(|_| Problem::unavailable("too many uploads are under way"))
        };
        let stalled = |_| too_slow(format!("the upload sent nothing for {UPLOAD_STALL:?}"));
        let (mut bytes, mut room) = (BytesMut::new(), take_room(0)?);
        while let Some(piece) = timeout(UPLOAD_STALL, body.next()).await.map_err(stalled)? {
            let piece = piece.map_err(|error| Problem::bad_request(error.to_string()))?;
            if bytes.len() + piece.len() > ASSET_BYTES {
                let detail = format!("an asset may be at most {} MiB", ASSET_BYTES >> 20);
                return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
            }
            room.merge(take_room(piece.len())?);
            bytes.extend_from_slice(&piece);
        }
        Ok((bytes.freeze(), room))
    }

    async fn get(&self, cluster: &Cluster, id: AssetId) -> Result<Bytes, Problem> {
        if let Some(bytes) = self.cached(id) {
            return Ok(bytes);
        }
        let _turn = self.fetches.acquire().await;
        // A crowd asks for a new asset all at once, and those ahead may have fetched it.
        match self.cached(id) {
            Some(bytes) => Ok(bytes),
            None => self.keep(id, ask_keeper(cluster, id, Request::GetAsset(id)).await?),
        }
    }
}

fn too_slow(detail: String) -> Problem {
    Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
}

async fn ask_keeper(cluster: &Cluster, id: AssetId, request: Request) -> Result<Bytes, Problem> {
    match cluster.ask(cluster.map.keeper(id), request).await? {
        Reply::Asset(bytes) => Ok(bytes),
        Reply::NotFound => Err(Problem::not_found(format!("no asset {id} has been uploaded"))),
        other => Err(Problem::unexpected(&other)),
    }
}

#[derive(Serialize, JsonSchema)]
struct Uploaded {
    asset: Hash,
}

async fn upload(cluster: Data<Cluster>, assets: Data<Assets>, body: Payload) -> Answer<Uploaded> {
    let overdue = |_| too_slow(format!("an upload may take at most {UPLOAD_TIME:?}"));
    let (bytes, _room) = timeout(UPLOAD_TIME, assets.receive(body)).await.map_err(overdue)??;
    let _turn = assets.uploads.acquire().await;
    if bytes.is_empty() {
        return Err(Problem::bad_request("the body is empty; send the asset's raw bytes"));
    }
    let hashed = web::block(move || (AssetId::of(&bytes), bytes)).await;
    let (id, bytes) = hashed.map_err(|error| Problem::unavailable(error.to_string()))?;
    cluster.ask(cluster.map.keeper(id), Request::PutAsset(id, bytes)).await?;
    Ok(Json(Uploaded { asset: Hash::hex(id) }))
}

/// The bytes come from strangers, so no browser may take them for a page.
async fn download(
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

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Instance {
    asset: Hash,
    #[schemars(example = [8, 20, 8])]
    position: [f64; 3],
}

#[derive(Serialize, JsonSchema)]
struct Placed {
    entity: EntityId,
    zone: ZoneId,
}

async fn instance(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    body: Json<Instance>,
) -> Answer<Placed> {
    let asset = body.asset.0.parse().map_err(Problem::bad_request)?;
    let position = position(&cluster, body.position)?;
    ask_keeper(&cluster, asset, Request::HasAsset(asset)).await?;
    let zone = cluster.map.owner(position.chunk());
    match cluster.ask(zone, Request::Instance { operator: by.name, asset, position }).await? {
        Reply::Found(entity) => Ok(Json(Placed { entity, zone })),
        other => Err(Problem::unexpected(&other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn downloads_that_outlast_the_cache_hold_no_more_than_their_room() {
        let (assets, largest) = (Assets::new(), Bytes::from(vec![0; ASSET_BYTES]));
        let fetch = |nth: usize| assets.keep(AssetId::of(&[nth as u8]), largest.clone());
        let most = ASSETS_HELD_BYTES / ASSET_BYTES;
        let mut downloads = Vec::from_iter((0..most).map(|nth| fetch(nth).unwrap()));
        assert!(fetch(most).is_err());
        downloads.remove(0);
        assert!(fetch(most).is_ok());
    }
}
