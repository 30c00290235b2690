//! `queries`: a game's queries in a small world and in one a hundred times as large and as full.

use crate::report::{figure, median};
use anyhow::Result;
use cpu_time::ProcessTime;
use everzone_world::{
    Alone, Blame, Body, ChunkPos, Column, DVec3, EntityId, Fault, Game, Name, Plan, Random, Setup,
    Slots, Spawn, Stored, StoredChunk, Unit, World, ZoneId, ZoneMap,
};
use std::sync::Arc;

const CALLS: usize = 20_000;

struct Terraces;

impl Game for Terraces {
    const NAME: &'static str = "terraces";
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, x: i32, z: i32, column: &mut Column) {
        column.fill_to((x / 7 + z / 5) % 2 - 2, Name::new("stone"));
    }
}

/// Gives the size of its answer.
type Query = fn(&mut Unit, DVec3, DVec3, EntityId) -> Result<usize, Fault>;

const QUERIES: [(&str, Query); 6] = [
    ("within 8 m", |unit, at, _, _| Ok(unit.entities_near(at, 8.0)?.len())),
    ("within 24 m", |unit, at, _, _| Ok(unit.entities_near(at, 24.0)?.len())),
    ("in a 16 m box", |unit, at, _, _| Ok(unit.entities_in(at - 8.0, at + 8.0)?.len())),
    ("along 24 m", |unit, at, way, _| Ok(unit.entities_along(at, way, 24.0, 1.0)?.len())),
    ("raycast 24 m", |unit, at, way, _| Ok(unit.raycast(at, way, 24.0)?.into_iter().count())),
    ("walk", |unit, _, way, id| unit.walk(id, Body::PERSON, [5.0 * way.x, 5.0 * way.z]).map(|_| 1)),
];

/// Nanoseconds a call, and the mean size of the answer, for each query.
fn measure(static_entities: u32, size_m: u32) -> Result<Vec<[f64; 2]>> {
    let (map, slots) = (ZoneMap::even(size_m, 1), Slots { total: 100, for_players: 0 });
    let plan = Plan {
        rules: Arc::new(Terraces),
        zone: ZoneId(0),
        map,
        seed: 1,
        tick_hz: 20,
        static_entities,
        slots,
    };
    let (mut world, mut random) = (World::new(plan, Stored::default()), Random::keyed([1]));
    let cells = ChunkPos([0; 2]).through(ChunkPos([size_m as i32 / 16 - 1; 2]));
    cells.for_each(|at| world.load_chunk(at, StoredChunk::default()));
    let mut draw = || {
        let [x, z] = [(); 2].map(|()| 24.0 + f64::from(size_m - 48) * random.fraction());
        let (sin, cos) = (random.fraction() * std::f64::consts::TAU).sin_cos();
        (DVec3::new(x, 0.5, z), DVec3::new(sin, -0.06, cos))
    };
    let spawn = |unit: &mut Unit| {
        (0..100).map(|_| unit.spawn(Spawn::new(Name::AIR, draw().0).active())).collect()
    };
    let walkers: Vec<EntityId> = world.run(&Alone, Blame::world("spawn"), 0, spawn)?;
    let calls: Vec<_> = (0..CALLS).map(|call| (draw(), walkers[call % 100])).collect();
    let mut time = |query: Query| -> Result<[f64; 2]> {
        world.begin_tick();
        let (began, mut found) = (ProcessTime::now(), 0);
        for &((at, way), id) in &calls {
            found +=
                world.run(&Alone, Blame::world("query"), 0, |unit| query(unit, at, way, id))?;
        }
        Ok([began.elapsed().as_secs_f64() * 1e9, found as f64].map(|it| it / CALLS as f64))
    };
    let rounds = |(_, query): (_, Query)| {
        let rounds = (0..5).map(|_| time(query)).collect::<Result<Vec<_>>>()?;
        Ok([median(rounds.iter().map(|it| it[0])), rounds[0][1]])
    };
    QUERIES.into_iter().map(rounds).collect()
}

pub fn run() -> Result<()> {
    let sizes = measure(1000, 96)?.into_iter().zip(measure(100_000, 960)?);
    for ((name, _), (small, large)) in QUERIES.into_iter().zip(sizes) {
        figure("queries", &format!("{name}, ns among 1,000, finding {:.1}", small[1]), small[0]);
        figure("queries", &format!("{name}, ns among 100,000, finding {:.1}", large[1]), large[0]);
    }
    Ok(())
}
