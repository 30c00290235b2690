//! Routes that show the world from above.

mod gather;
mod layers;
mod terrain;

use super::{Answer, Problem, Route, Viewer, get, zones::zone};
use crate::{cluster::Cluster, limits::MAP_REQUESTS};
use actix_web::web::{self, Data, Json, Query};
use everzone_world::{Name, Plan, ZoneId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

pub(super) fn routes() -> Vec<Route> {
    const NO_MATCH: &str = "There is no such match";
    const NO_SOURCE: &str = "There is no such match or recording";
    const NO_TICK: &str = "The recording does not keep that tick";
    let layer = |route: Route| route.fails(404, NO_SOURCE).fails(422, NO_TICK);
    vec![
        get(Viewer, "/api/world", world, "Get the world's shape").fails(404, NO_MATCH),
        get(Viewer, "/api/map/terrain", terrain::sample, "Sample the terrain")
            .about("The ground as it was generated, which never changes.")
            .fails(404, NO_MATCH),
        layer(get(Viewer, "/api/map/blocks", layers::blocks, "Map what was built")),
        layer(get(Viewer, "/api/map/scenery", layers::scenery, "Map static entities")),
        layer(get(Viewer, "/api/map/entities", layers::entities, "Map dynamic entities")),
    ]
}

/// What a gateway needs to draw maps. It generates terrain itself, at no cost to any zone.
pub(crate) struct Atlas {
    /// Any zone's of the open world.
    plan: Plan,
    turns: Semaphore,
}

impl Atlas {
    pub fn new(plan: Plan) -> Self {
        Self { plan, turns: Semaphore::new(MAP_REQUESTS) }
    }

    /// The open world's, unless `id` is a match's.
    async fn plan(&self, cluster: &Cluster, id: Option<&str>) -> Result<Plan, Problem> {
        let named = id.map(|id| zone(cluster, id)).transpose()?;
        let Some(id) = named.filter(|it| it.is_match()) else { return Ok(self.plan.clone()) };
        let missing = || Problem::not_found(format!("there is no match {id}; it may be over"));
        Ok(self.plan.of_match(id, &cluster.find_match(id).await?.ok_or_else(missing)?.options)?)
    }
}

/// Keeps long work off the threads that serve players.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Problem> {
    web::block(work).await.map_err(|_| Problem::unavailable("the game's terrain has panicked"))
}

/// The names that an answer refers to by their index.
#[derive(Default, Serialize, JsonSchema)]
struct Palette(Vec<Name>);

impl Palette {
    fn index(&mut self, name: Name) -> usize {
        self.0.iter().position(|&known| known == name).unwrap_or_else(|| {
            self.0.push(name);
            self.0.len() - 1
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WhichWorld {
    /// A match, for its arena.
    #[schemars(with = "Option<ZoneId>")]
    zone: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct World {
    game: &'static str,
    /// The game's.
    version: u32,
    /// Metres a side.
    size: u32,
    tick_hz: u32,
    zones: Vec<Territory>,
}

#[derive(Serialize, JsonSchema)]
struct Territory {
    id: ZoneId,
    /// Its ground, each as `[x, z, width, depth]` in metres.
    rectangles: Vec<[u32; 4]>,
}

async fn world(
    cluster: Data<Cluster>,
    atlas: Data<Atlas>,
    which: Query<WhichWorld>,
) -> Answer<World> {
    let Plan { rules, map, tick_hz, .. } = atlas.plan(&cluster, which.zone.as_deref()).await?;
    let ((game, version), all) = (rules.title(), map.rectangles());
    let territory = |id| {
        let rectangles = all.iter().filter(|(owner, _)| *owner == id).map(|it| it.1).collect();
        Territory { id, rectangles }
    };
    let zones = map.zones().map(territory).collect();
    Ok(Json(World { game, version, size: map.size_m(), tick_hz, zones }))
}
