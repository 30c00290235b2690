//! Routes about blocks, entities, players and items.

use super::{
    Admin, Answer, Moderator, Operator, Problem, Route, Viewer, get, post,
    text::{GameData, Hash},
    zones::WhichZone,
};
use crate::cluster::Cluster;
use actix_web::web::{Data, Json, Path, Query, ReqData};
use everzone_protocol::request::{Order, Reply, Request};
use everzone_world::{
    Account, BlockPos, Contents, Entity, EntityId, Name, Position, Totals, ZoneId,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Viewer, "/api/locate", locate, "Find the zone that owns a place"),
        get(Viewer, "/api/blocks", block, "Get a block")
            .fails(404, "There is no such zone, or it does not hold that block"),
        get(Viewer, "/api/entities/{id}", entity, "Get an entity"),
        get(Viewer, "/api/players/{name}", player, "Get a player"),
        post(Moderator, "/api/players/{name}/teleport", teleport, "Teleport a player")
            .about("Answers once they have arrived, online or not."),
        post(Admin, "/api/players/{name}/give", give, "Give items")
            .about("Mints them into the player's inventory, online or not."),
        get(Viewer, "/api/items", items, "Count all items")
            .about("One consistent count of what is held, stored, dropped and under way."),
    ]
}

/// Refuses a position outside the world.
pub(super) fn position(cluster: &Cluster, metres: [f64; 3]) -> Result<Position, Problem> {
    let position = Position::from_metres(metres)?;
    cluster.map.check(position.block())?;
    Ok(position)
}

#[derive(Serialize, JsonSchema)]
struct Held {
    /// A count for each item. None is zero.
    inventory: BTreeMap<Name, u64>,
    fields: GameData,
}

impl From<&Contents> for Held {
    fn from(Contents { inventory, fields, .. }: &Contents) -> Self {
        let fields = GameData::of(fields.iter().map(|(name, (_, data))| (name, data)));
        Self { inventory: inventory.clone(), fields }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Ground {
    /// In metres.
    x: f64,
    /// In metres.
    z: f64,
}

async fn locate(cluster: Data<Cluster>, at: Query<Ground>) -> Answer<WhichZone> {
    let at = position(&cluster, [at.x.floor(), 0.0, at.z.floor()])?;
    Ok(Json(WhichZone { zone: cluster.map.owner(at.chunk()) }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichBlock {
    x: i32,
    /// Up.
    y: i32,
    z: i32,
    /// A match, for a block of its arena.
    #[schemars(with = "Option<ZoneId>")]
    zone: Option<String>,
}

/// A block entity, such as a chest, also has `inventory` and `fields`.
#[derive(Serialize, JsonSchema)]
struct Block {
    block: Name,
    #[serde(flatten)]
    held: Option<Held>,
}

async fn block(cluster: Data<Cluster>, at: Query<WhichBlock>) -> Answer<Block> {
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
        Reply::Block { block, contents } => {
            Block { block, held: contents.as_ref().map(Held::from) }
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

#[derive(Serialize, JsonSchema)]
struct Body {
    zone: ZoneId,
    position: [f64; 3],
    /// `[yaw, pitch, roll]`, in degrees.
    rotation: [f64; 3],
    #[serde(flatten)]
    held: Held,
}

impl Body {
    fn of(entity: &Entity, zone: ZoneId) -> Self {
        let (position, rotation) = (entity.position().to_array(), entity.transform.rotation);
        Self { zone, position, rotation: rotation.degrees(), held: Held::from(&entity.contents) }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "Entity")]
enum Thing {
    Whole {
        id: EntityId,
        kind: Name,
        /// What an instance shows.
        #[serde(skip_serializing_if = "Option::is_none")]
        asset: Option<Hash>,
        #[serde(flatten)]
        body: Body,
    },
    /// One bone of its parent. Its kind is `bone`.
    Bone { id: EntityId, kind: Name, zone: ZoneId, position: [f64; 3], parent: EntityId },
}

async fn entity(cluster: Data<Cluster>, id: Path<String>) -> Answer<Thing> {
    let id = id.parse().map_err(|_| Problem::bad_request("an entity id is decimal digits"))?;
    let (entity, zone, _) = find(&cluster, EntityId(id)).await?;
    if let Some(bone) = (id - entity.id.0).checked_sub(1) {
        let offset = entity.transform.rotation.quat() * entity.bone(bone as u8).position.metres();
        let (id, position) = (EntityId(id), (entity.position() + offset).to_array());
        let (kind, parent) = (Name::new("bone"), entity.id);
        return Ok(Json(Thing::Bone { id, kind, zone, position, parent }));
    }
    let (asset, body) = (entity.asset.as_ref().map(Hash::hex), Body::of(&entity, zone));
    Ok(Json(Thing::Whole { id: entity.id, kind: entity.kind, asset, body }))
}

/// Takes any name that the player has had, or `sub:` and their id at the game's backend.
pub(super) async fn identify(
    cluster: &Cluster,
    name: &str,
) -> Result<(Account, EntityId), Problem> {
    let missing = || Problem::not_found(format!("there is no player {name}"));
    let mut account = match name.strip_prefix("sub:") {
        Some(id) => Account::of_subject(id),
        None => name.parse().map_err(|_| missing())?,
    };
    // An alias stands for an account, never for another alias.
    for _ in 0..2 {
        match cluster.ask(cluster.map.home(account), Request::Find(account)).await? {
            Reply::Found(player) => return Ok((account, player)),
            Reply::Alias(of) => account = of,
            Reply::NotFound => break,
            other => return Err(Problem::unexpected(&other)),
        }
    }
    Err(missing())
}

pub(super) async fn find_player(cluster: &Cluster, name: &str) -> Result<EntityId, Problem> {
    Ok(identify(cluster, name).await?.1)
}

/// Refuses a name that is no player's.
pub(super) async fn find_account(
    cluster: &Cluster,
    name: Option<String>,
) -> Result<Option<Account>, Problem> {
    let Some(name) = name else { return Ok(None) };
    Ok(Some(identify(cluster, &name).await?.0))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Player {
    name: Option<Name>,
    entity: EntityId,
    online: bool,
    #[serde(flatten)]
    body: Body,
}

async fn describe_player(cluster: &Cluster, id: EntityId) -> Result<Player, Problem> {
    let (entity, zone, online) = find(cluster, id).await?;
    let body = Body::of(&entity, zone);
    Ok(Player { name: entity.avatar.map(|avatar| avatar.name), entity: id, online, body })
}

async fn player(cluster: Data<Cluster>, name: Path<String>) -> Answer<Player> {
    describe_player(&cluster, find_player(&cluster, &name).await?).await.map(Json)
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum PlayerAfter {
    Seen(Player),
    /// It is done and durable, but the player could not be read back.
    Pending {
        entity: EntityId,
        /// Why not.
        pending: String,
    },
}

/// Answers with the player as they then are, so a teleport answers on arrival.
pub(super) async fn order(
    cluster: &Cluster,
    operator: Name,
    name: &str,
    order: Order,
) -> Answer<PlayerAfter> {
    let player = find_player(cluster, name).await?;
    match cluster.ask_holder(player, Request::Order { player, operator, order }).await? {
        (_, Reply::Done) => Ok(Json(match describe_player(cluster, player).await {
            Ok(seen) => PlayerAfter::Seen(seen),
            Err(problem) => PlayerAfter::Pending { entity: player, pending: problem.to_string() },
        })),
        (_, other) => Err(Problem::unexpected(&other)),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Teleport {
    #[schemars(example = [8, 20, 8])]
    position: [f64; 3],
}

async fn teleport(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    name: Path<String>,
    body: Json<Teleport>,
) -> Answer<PlayerAfter> {
    order(&cluster, by.name, &name, Order::Teleport(position(&cluster, body.position)?)).await
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Give {
    item: Name,
    #[schemars(range(min = 1))]
    count: u64,
}

async fn give(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    name: Path<String>,
    body: Json<Give>,
) -> Answer<PlayerAfter> {
    if body.count == 0 {
        return Err(Problem::bad_request("a count must be at least 1"));
    }
    order(&cluster, by.name, &name, Order::Give { item: body.item, count: body.count }).await
}

#[derive(Serialize, JsonSchema)]
struct Items {
    totals: Totals,
}

async fn items(cluster: Data<Cluster>) -> Answer<Items> {
    Ok(Json(Items { totals: cluster.totals().await? }))
}
