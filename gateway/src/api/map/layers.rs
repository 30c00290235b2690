//! What stands on the terrain: blocks, scenery and dynamic entities.

use super::{
    Answer, Atlas, Palette, aside,
    gather::{Gaps, Square},
    terrain::tops,
};
use crate::{api::text::Hash, cluster::Cluster, limits::MAP_TILE_M};
use actix_web::web::{Data, Json, Query};
use everzone_protocol::look::{Figure, Layer, Seen};
use everzone_world::{
    Blocks, ChunkPos, EntityId, Name, Rules,
    limits::{HEIGHT_M, WORLD_M},
};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
pub(super) struct Built {
    palette: Palette,
    /// Each that differs from the terrain, as `[x, z, y, block, built]`: its highest block's y and
    /// place in the palette, and the y of its highest difference, which may be a hole.
    columns: Vec<(i32, i32, i32, usize, i32)>,
    #[serde(flatten)]
    gaps: Gaps,
}

/// The highest difference in each column that has any, and the column's top.
fn columns(rules: &dyn Rules, at: ChunkPos, built: &[(u16, Name)]) -> Vec<([i32; 3], (i32, Name))> {
    let mut blocks = Blocks::generate(at, |x, z, column| rules.terrain(x, z, column));
    built.iter().for_each(|&(index, block)| blocks.set(index, block));
    let (tops, column) = (tops(&blocks), |index: u16| usize::from(index) / HEIGHT_M as usize);
    let highest = built.chunk_by(|a, b| column(a.0) == column(b.0)).filter_map(<[_]>::last);
    highest.map(|&(index, _)| (at.block(index).0, tops[column(index)])).collect()
}

pub(super) async fn blocks(
    cluster: Data<Cluster>,
    atlas: Data<Atlas>,
    Query(square): Query<Square>,
) -> Answer<Built> {
    let gathering = square.read(&cluster, &atlas, MAP_TILE_M).await?;
    let digest = async |Seen { chunks, .. }| {
        let rules = gathering.plan.rules.clone();
        let edited = chunks.into_iter().filter(|(_, built)| !built.is_empty());
        aside(move || edited.flat_map(|(at, built)| columns(&*rules, at, &built)).collect()).await
    };
    let ((found, gaps), mut palette) =
        (gathering.run(Layer::Blocks(0), digest).await?, Palette::default());
    let column =
        |([x, built, z], (y, block)): ([i32; 3], _)| (x, z, y, palette.index(block), built);
    let columns = found.into_iter().map(column).collect();
    Ok(Json(Built { palette, columns, gaps }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Scenery {
    palette: Palette,
    /// Each as `[id, kind, x, z]`, with its kind's place in the palette. To an eighth of a metre.
    entities: Vec<(EntityId, usize, f32, f32)>,
    #[serde(flatten)]
    gaps: Gaps,
}

pub(super) async fn scenery(
    cluster: Data<Cluster>,
    atlas: Data<Atlas>,
    Query(square): Query<Square>,
) -> Answer<Scenery> {
    let gathering = square.read(&cluster, &atlas, MAP_TILE_M).await?;
    let (figures, gaps) =
        gathering.run(Layer::Scenery, async |seen: Seen| Ok(seen.figures)).await?;
    let mut palette = Palette::default();
    let prop = |Figure { id, kind, position, .. }| {
        let [x, _, z] = position.metres().to_array().map(|it| (it * 8.0).floor() as f32 / 8.0);
        (id, palette.index(kind), x, z)
    };
    let entities = figures.into_iter().map(prop).collect();
    Ok(Json(Scenery { palette, entities, gaps }))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Crowd {
    entities: Vec<Mapped>,
    #[serde(flatten)]
    gaps: Gaps,
}

#[derive(Serialize, JsonSchema)]
struct Mapped {
    id: EntityId,
    kind: Name,
    position: [f64; 3],
    /// An avatar's player.
    #[serde(skip_serializing_if = "Option::is_none")]
    player: Option<Name>,
    /// What an instance shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    asset: Option<Hash>,
}

pub(super) async fn entities(
    cluster: Data<Cluster>,
    atlas: Data<Atlas>,
    Query(square): Query<Square>,
) -> Answer<Crowd> {
    let mapped = |Figure { id, kind, position, player, asset }| Mapped {
        id,
        kind,
        position: position.metres().to_array(),
        player,
        asset: asset.map(Hash::hex),
    };
    let digest = async |seen: Seen| Ok(seen.figures.into_iter().map(mapped).collect());
    let gathering = square.read(&cluster, &atlas, WORLD_M as i32).await?;
    let (entities, gaps) = gathering.run(Layer::Entities, digest).await?;
    Ok(Json(Crowd { entities, gaps }))
}
