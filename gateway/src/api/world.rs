//! Routes about blocks, entities, players and items.

use super::{OPERATOR, Problem};
use crate::cluster::Cluster;
use actix_web::{
    HttpResponse,
    web::{Data, Json, Path, Query},
};
use everzone_protocol::request::{Order, Reply, Request};
use everzone_world::{Account, BlockPos, Contents, Entity, EntityId, Name, Position, ZoneId};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub(super) type Answer = Result<Json<Value>, Problem>;

/// Refuses a position outside the world.
pub(super) fn position(cluster: &Cluster, metres: [f64; 3]) -> Result<Position, Problem> {
    let position = Position::from_metres(metres)?;
    cluster.map.check(position.block())?;
    Ok(position)
}

fn fields(contents: &Contents) -> Value {
    contents.fields.iter().map(|(name, (_, data))| (name.as_str(), data.json())).collect()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ground {
    x: f64,
    z: f64,
}

pub async fn locate(cluster: Data<Cluster>, at: Query<Ground>) -> Answer {
    let at = position(&cluster, [at.x.floor(), 0.0, at.z.floor()])?;
    Ok(Json(json!({"zone": cluster.map.owner(at.chunk())})))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    x: i32,
    y: i32,
    z: i32,
    /// A match, for a block of its arena.
    zone: Option<String>,
}

pub async fn block(cluster: Data<Cluster>, at: Query<Block>) -> Answer {
    let named = at.zone.as_ref().map(|id| super::zones::zone(&cluster, id)).transpose()?;
    let at = BlockPos([at.x, at.y, at.z]);
    let zone = match named {
        Some(zone) => zone,
        None => cluster.map.check(at).map(|()| cluster.map.owner(at.chunk()))?,
    };
    Ok(Json(match cluster.ask(zone, Request::Block(at)).await? {
        Reply::NotFound => {
            return Err(Problem::not_found(format!("zone {zone} does not hold {at}")));
        }
        Reply::Block { block, contents: None } => json!({"block": block}),
        Reply::Block { block, contents: Some(it) } => {
            json!({"block": block, "inventory": it.inventory, "fields": fields(&it)})
        }
        other => return Err(Problem::unexpected(&other)),
    }))
}

/// The entity, its zone, and whether it is live rather than saved.
pub(super) async fn find(
    cluster: &Cluster,
    id: EntityId,
) -> Result<(Box<Entity>, ZoneId, bool), Problem> {
    match cluster.ask_holder(id, Request::Entity(id)).await? {
        (zone, Reply::Entity { entity, online }) => Ok((entity, zone, online)),
        (_, Reply::NotFound) => Err(Problem::not_found(format!("there is no entity {id}"))),
        (_, other) => Err(Problem::unexpected(&other)),
    }
}

fn describe(entity: &Entity, zone: ZoneId) -> Value {
    json!({
        "zone": zone,
        "position": entity.position().to_array(),
        "rotation": entity.transform.rotation.degrees(),
        "inventory": entity.contents.inventory,
        "fields": fields(&entity.contents),
    })
}

pub async fn entity(cluster: Data<Cluster>, id: Path<String>) -> Answer {
    let id = id.parse().map_err(|_| Problem::bad_request("an entity id is decimal digits"))?;
    let (entity, zone, _) = find(&cluster, EntityId(id)).await?;
    if let Some(bone) = (id - entity.id.0).checked_sub(1) {
        let offset = entity.transform.rotation.quat() * entity.bone(bone as u8).position.metres();
        let (id, position) = (EntityId(id), (entity.position() + offset).to_array());
        return Ok(Json(json!({
            "id": id, "zone": zone, "kind": "bone", "position": position, "parent": entity.id,
        })));
    }
    let mut answer = describe(&entity, zone);
    (answer["id"], answer["kind"]) = (json!(entity.id), json!(entity.kind));
    if let Some(asset) = &entity.asset {
        answer["asset"] = json!(asset.to_string());
    }
    Ok(Json(answer))
}

pub(super) async fn find_player(cluster: &Cluster, name: &str) -> Result<EntityId, Problem> {
    let missing = || Problem::not_found(format!("there is no player {name}"));
    let account = name.parse().map_err(|_| missing())?;
    match cluster.ask(cluster.map.home(account), Request::Find(account)).await? {
        Reply::Found(player) => Ok(player),
        Reply::NotFound => Err(missing()),
        other => Err(Problem::unexpected(&other)),
    }
}

/// Refuses a name that is no player's.
pub(super) async fn find_account(
    cluster: &Cluster,
    name: Option<String>,
) -> Result<Option<Account>, Problem> {
    let Some(name) = name else { return Ok(None) };
    find_player(cluster, &name).await.map(|_| name.parse().ok())
}

async fn describe_player(cluster: &Cluster, id: EntityId) -> Answer {
    let (entity, zone, online) = find(cluster, id).await?;
    let mut answer = describe(&entity, zone);
    answer["name"] = json!(entity.avatar.map(|avatar| avatar.name));
    (answer["entity"], answer["online"]) = (json!(id), json!(online));
    Ok(Json(answer))
}

pub async fn player(cluster: Data<Cluster>, name: Path<String>) -> Answer {
    describe_player(&cluster, find_player(&cluster, &name).await?).await
}

/// Answers with the player as they then are, so a teleport answers on arrival.
pub(super) async fn order(cluster: &Cluster, name: &str, order: Order) -> Answer {
    let player = find_player(cluster, name).await?;
    match cluster.ask_holder(player, Request::Order { player, operator: OPERATOR, order }).await? {
        // It is done and durable, so failing to read the player back must not look like an error.
        (_, Reply::Done) => describe_player(cluster, player)
            .await
            .or_else(|problem| Ok(Json(json!({"entity": player, "pending": problem.to_string()})))),
        (_, other) => Err(Problem::unexpected(&other)),
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Teleport {
    position: [f64; 3],
}

pub async fn teleport(cluster: Data<Cluster>, name: Path<String>, body: Json<Teleport>) -> Answer {
    order(&cluster, &name, Order::Teleport(position(&cluster, body.position)?)).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Give {
    item: Name,
    count: u64,
}

pub async fn give(cluster: Data<Cluster>, name: Path<String>, body: Json<Give>) -> Answer {
    if body.count == 0 {
        return Err(Problem::bad_request("a count must be at least 1"));
    }
    order(&cluster, &name, Order::Give { item: body.item, count: body.count }).await
}

pub async fn items(cluster: Data<Cluster>) -> Result<HttpResponse, Problem> {
    Ok(HttpResponse::Ok().json(BTreeMap::from([("totals", cluster.totals().await?)])))
}
