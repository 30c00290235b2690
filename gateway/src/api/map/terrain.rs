//! The generated ground, sampled on a grid.

use super::{Answer, Atlas, Palette, Problem, aside};
use crate::{cluster::Cluster, limits::MAP_SAMPLES};
use actix_web::web::{Data, Json, Query};
use everzone_world::{
    BlockPos, Blocks, ChunkPos, Name, Plan, ZoneId,
    limits::{CHUNK_M, FLOOR_M, HEIGHT_M, WORLD_M},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each column's highest block and its y. A column of nothing but air has it below the floor.
pub(super) fn tops(blocks: &Blocks) -> Vec<(i32, Name)> {
    const VOID: (i32, Name) = (FLOOR_M - 1, Name::AIR);
    let (palette, runs) = blocks.to_runs();
    let (mut tops, mut top, mut filled) = (Vec::new(), VOID, 0);
    for &[count, kind] in runs.as_chunks().0 {
        filled += i32::from(count);
        if palette[usize::from(kind)] != Name::AIR {
            top = (FLOOR_M + filled - 1, palette[usize::from(kind)]);
        }
        if filled == HEIGHT_M {
            tops.push(top);
            (top, filled) = (VOID, 0);
        }
    }
    tops
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Grid {
    /// Of the first sample.
    x: i32,
    z: i32,
    /// Metres between samples. By default 1.
    step: Option<i32>,
    /// Along each side, as far as the world reaches. By default and at most 128.
    samples: Option<i32>,
    /// A match, for its arena.
    #[schemars(with = "Option<ZoneId>")]
    zone: Option<String>,
}

/// Samples run along x, and then down z.
#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Terrain {
    step: i32,
    /// Samples along x and along z.
    width: i32,
    depth: i32,
    palette: Palette,
    /// The y of each sample's highest block.
    heights: Vec<i32>,
    /// That block, in the palette.
    blocks: Vec<usize>,
}

fn generate(plan: &Plan, [x, z]: [i32; 2], step: i32, samples: i32) -> Terrain {
    let count = |from: i32| samples.min((plan.map.size_m() as i32 - 1 - from) / step + 1);
    let mut terrain = Terrain { step, width: count(x), depth: count(z), ..Terrain::default() };
    // Generated as if the samples stood side by side, a chunk of them at a time.
    let total = terrain.width * terrain.depth;
    for first in (0..total).step_by((CHUNK_M * CHUNK_M) as usize) {
        let blocks = Blocks::generate(ChunkPos([0, 0]), |i, j, column| {
            let nth = first + j * CHUNK_M + i;
            if nth < total {
                let [i, j] = [nth % terrain.width, nth / terrain.width];
                plan.rules.terrain(x + i * step, z + j * step, column);
            }
        });
        for (y, block) in tops(&blocks).into_iter().take((total - first) as usize) {
            terrain.heights.push(y);
            terrain.blocks.push(terrain.palette.index(block));
        }
    }
    terrain
}

pub(super) async fn sample(
    cluster: Data<Cluster>,
    atlas: Data<Atlas>,
    Query(Grid { x, z, step, samples, zone }): Query<Grid>,
) -> Answer<Terrain> {
    let step = Problem::unless_within("step", step.unwrap_or(1), WORLD_M as i32)?;
    let samples = Problem::unless_within("samples", samples.unwrap_or(MAP_SAMPLES), MAP_SAMPLES)?;
    let plan = atlas.plan(&cluster, zone.as_deref()).await?;
    plan.map.check(BlockPos([x, 0, z]))?;
    let _turn = atlas.turns.acquire().await;
    aside(move || generate(&plan, [x, z], step, samples)).await.map(Json)
}
