//! Queries against plain searches, and bodies against blocks.

use everzone_world::{
    Alone, Blame, BlockPos, Body, ChunkPos, Column, DVec3, EntityId, Fault, Footing, Game, Name,
    Plan, Random, Setup, Slots, Spawn, Stored, StoredChunk, Unit, World, ZoneId, ZoneMap,
};
use std::sync::Arc;

const STONE: Name = Name::new("stone");
const MIST: Name = Name::new("mist");

struct Plain;

impl Game for Plain {
    const NAME: &'static str = "plain";
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(0, STONE);
    }

    fn is_solid(&self, block: Name) -> bool {
        block == STONE
    }
}

fn world(static_entities: u32) -> World {
    let (map, slots) = (ZoneMap::even(48, 1), Slots { total: 100, for_players: 0 });
    let plan = Plan {
        rules: Arc::new(Plain),
        zone: ZoneId(0),
        map,
        seed: 1,
        tick_hz: 20,
        static_entities,
        slots,
    };
    let mut world = World::new(plan, Stored::default());
    ChunkPos([1, 1]).around(1).for_each(|at| world.load_chunk(at, StoredChunk::default()));
    world
}

fn run<T>(world: &mut World, work: impl FnOnce(&mut Unit) -> Result<T, Fault>) -> Result<T, Fault> {
    world.begin_tick();
    world.run(&Alone, Blame::world("test"), 0, work)
}

fn point(random: &mut Random) -> DVec3 {
    DVec3::from([48.0, 8.0, 48.0].map(|side| side * random.fraction()))
}

fn strew(world: &mut World, random: &mut Random) {
    let mut set = |unit: &mut Unit, block| {
        unit.set_block(BlockPos(point(random).to_array().map(|it| it as i32)), block)
    };
    run(world, |unit| (0..2500).try_for_each(|n| set(unit, [STONE, MIST][n % 2]))).unwrap();
}

fn person(world: &mut World, at: [f64; 3]) -> EntityId {
    run(world, |unit| unit.spawn(Spawn::new(Name::new("person"), at).active())).unwrap()
}

fn walk(world: &mut World, id: EntityId, velocity: [f64; 2], ticks: usize) -> (Footing, [f64; 3]) {
    let strides =
        (0..ticks).map(|_| run(world, |unit| unit.walk(id, Body::PERSON, velocity)).unwrap());
    (strides.last().unwrap(), world.entity(id).unwrap().position().to_array())
}

#[test]
fn each_entity_query_finds_what_a_search_of_everything_does() {
    let (mut world, mut random, mut found) = (world(600), Random::keyed([1]), [0; 3]);
    let all: Vec<_> = (1..=600)
        .map(|id| (EntityId(id), world.entity(EntityId(id)).unwrap().position()))
        .collect();
    let ranked = |rank: &dyn Fn(DVec3) -> Option<f64>| {
        let mut ranked: Vec<_> = all.iter().filter_map(|&(id, at)| Some((rank(at)?, id))).collect();
        ranked.sort_by(|a, b| a.partial_cmp(b).unwrap());
        ranked.into_iter().map(|(_, id)| id).collect::<Vec<_>>()
    };
    for _ in 0..100 {
        let (a, b, radius) =
            (point(&mut random) - 4.0, point(&mut random), 16.0 * random.fraction());
        let expected = [
            ranked(&|at| Some(at.distance(a)).filter(|it| *it <= radius)),
            ranked(&|at| (at.cmpge(a.min(b)) & at.cmple(a.max(b))).all().then_some(0.0)),
            ranked(&|at| {
                let part = ((at - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0);
                (at.distance(a.lerp(b, part)) <= radius).then_some(part)
            }),
        ];
        let queried = run(&mut world, |unit| {
            let lists = [
                unit.entities_near(a, radius)?,
                unit.entities_in(a, b)?,
                unit.entities_along(a, b - a, a.distance(b), radius)?,
            ];
            Ok(lists.map(|list| list.iter().map(|it| it.id).collect::<Vec<_>>()))
        });
        assert_eq!(queried.unwrap(), expected);
        found = [0, 1, 2].map(|query| found[query] + expected[query].len());
    }
    assert!(found.iter().all(|&count| count > 500), "{found:?}");
}

#[test]
fn a_ray_stops_at_the_first_solid_block_that_it_passes_through() {
    let (mut world, mut random, mut hits) = (world(0), Random::keyed([2]), 0);
    strew(&mut world, &mut random);
    for round in 0..300 {
        let from = point(&mut random);
        let along =
            [(point(&mut random) - from).normalize(), DVec3::NEG_X, DVec3::Y][round % 7 / 3];
        let hit = run(&mut world, |unit| unit.raycast(from, along, 12.0)).unwrap();
        let block_at = |distance: f64| {
            BlockPos((from + along * distance).floor().to_array().map(|it| it as i32))
        };
        let free = hit.map_or(12.0, |hit| hit.distance);
        let mut passed =
            (0..).map(|step| f64::from(step) / 100.0).take_while(|&it| it < free - 1e-9);
        assert!(passed.all(|distance| world.block(block_at(distance)) != Some(STONE)));
        if let Some(hit) = hit.filter(|hit| hit.distance > 0.0) {
            assert_eq!(
                (block_at(free - 1e-9), block_at(free + 1e-9), hit.block),
                (hit.before, hit.at, STONE)
            );
            hits += 1;
        }
    }
    assert!((100..290).contains(&hits), "{hits}");
}

#[test]
fn a_body_falls_as_gravity_says_lands_exactly_and_costs_two_edits() {
    let mut world = world(0);
    let (id, mut edits) = (person(&mut world, [8.5, 41.0, 8.5]), 0);
    for tick in 1..=45 {
        let (footing, [_, y, _]) = walk(&mut world, id, [0.0; 2], 1);
        let expected = (41.0 - 10.0 * (f64::from(tick) / 20.0).powi(2)).max(1.0);
        assert!((y - expected).abs() < 0.3 && (y == 1.0 || !footing.is_on_ground), "{y} at {tick}");
        edits += world.log().notable().count();
    }
    assert_eq!((walk(&mut world, id, [0.0; 2], 1).1, edits), ([8.5, 1.0, 8.5], 2));
}

#[test]
fn a_teleport_ends_a_jump() {
    let mut world = world(0);
    let id = person(&mut world, [8.5, 1.0, 8.5]);
    assert!(run(&mut world, |unit| unit.jump(id, Body::PERSON, 10.0)).unwrap());
    run(&mut world, |unit| unit.teleport(id, DVec3::new(20.5, 1.0, 8.5))).unwrap();
    assert_eq!(walk(&mut world, id, [0.0; 2], 3).1, [20.5, 1.0, 8.5]);
}

#[test]
fn a_body_takes_steps_slides_along_walls_and_jumps_what_it_cannot_step() {
    let mut world = world(0);
    let ledges = (0..48).flat_map(|z| [[10, 1, z], [20, 1, z], [20, 2, z]]);
    run(&mut world, |unit| {
        ledges.into_iter().try_for_each(|at| unit.set_block(BlockPos(at), STONE))
    })
    .unwrap();
    let id = person(&mut world, [8.5, 1.0, 8.5]);
    assert_eq!(
        walk(&mut world, id, [5.0, 0.0], 8),
        (Footing { is_on_ground: true, is_blocked: false }, [10.5, 2.0, 8.5])
    );
    assert_eq!(world.entity(id).unwrap().transform.rotation.degrees(), [90.0, 0.0, 0.0]);
    let (footing, [x, y, z]) = walk(&mut world, id, [5.0, 2.5], 60);
    assert!(footing.is_blocked && (x - 19.7).abs() < 0.001 && [y, z] == [1.0, 16.0], "{x} {y} {z}");

    let jump = |world: &mut World| run(world, |unit| unit.jump(id, Body::PERSON, 2.25)).unwrap();
    assert!(jump(&mut world) && !jump(&mut world));
    let top = (0..40).map(|_| walk(&mut world, id, [5.0, 0.0], 1).1[1]).fold(0.0, f64::max);
    assert!((top - 3.25).abs() < 0.02, "{top}");
    let (footing, [x, y, _]) = walk(&mut world, id, [5.0, 0.0], 200);
    assert!(
        footing.is_blocked && (x - 47.7).abs() < 0.001 && y == 1.0,
        "the world's edge is a wall"
    );
}

#[test]
fn a_body_never_enters_a_block_however_it_is_driven() {
    let (mut world, mut random) = (world(0), Random::keyed([3]));
    strew(&mut world, &mut random);
    let (id, mut cells) =
        (person(&mut world, [24.5, 12.0, 24.5]), std::collections::BTreeSet::new());
    for _ in 0..400 {
        let velocity =
            [(); 2].map(|()| (random.fraction() - 0.5) * [10.0, 90.0][random.below(2) as usize]);
        run(&mut world, |unit| unit.jump(id, Body::PERSON, 3.0 * random.fraction())).unwrap();
        for _ in 0..5 {
            let at = DVec3::from(walk(&mut world, id, velocity, 1).1);
            for corner in 0..12 {
                let by = DVec3::new(
                    [-0.299, 0.299][corner % 2],
                    [0.0, 0.9, 1.79][corner / 4],
                    [-0.299, 0.299][corner / 2 % 2],
                );
                let block = BlockPos((at + by).floor().to_array().map(|it| it as i32));
                assert!(world.block(block).is_some_and(|it| it != STONE), "{at} is in {block}");
                cells.insert(block.chunk());
            }
        }
    }
    assert!(cells.len() > 4);
}

#[test]
fn what_is_not_finite_or_is_out_of_range_is_refused() {
    let mut world = world(0);
    let (id, at) = (person(&mut world, [8.5, 1.0, 8.5]), DVec3::ONE);
    type Call<'a> = &'a dyn Fn(&mut Unit) -> Result<(), Fault>;
    let calls: [(Call, &str); 7] = [
        (&|unit| unit.walk(id, Body::PERSON, [f64::NAN, 0.0]).map(drop), "a stride"),
        (
            &|unit| unit.walk(id, Body { gravity: f64::NAN, ..Body::PERSON }, [0.0; 2]).map(drop),
            "not a body",
        ),
        (&|unit| unit.jump(id, Body::PERSON, 1e9).map(drop), "a jump"),
        (&|unit| unit.raycast(at, DVec3::ZERO, 1.0).map(drop), "not a direction"),
        (&|unit| unit.raycast(at, at, f64::INFINITY).map(drop), "a ray"),
        (&|unit| unit.entities_in(at, DVec3::NAN).map(drop), "a side"),
        (&|unit| unit.entities_along(DVec3::NAN, at, 1.0, 1.0).map(drop), "outside the world"),
    ];
    for (call, words) in calls {
        let fault = run(&mut world, call).unwrap_err();
        assert!(matches!(&fault, Fault::Refused(why) if why.contains(words)), "{fault}");
    }
}

#[test]
fn a_loop_that_only_reads_and_ignores_errors_is_stopped() {
    let fault = run::<()>(&mut world(0), |unit| {
        loop {
            _ = unit.entity(EntityId(1)).is_ok() || unit.time() == 0;
        }
    });
    assert!(fault.unwrap_err().to_string().contains("endless loop"));
}
