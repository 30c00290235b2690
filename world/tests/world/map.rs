//! How ground and the static world are shared between zones.

use crate::{harness::plan, strategies::check};
use everzone_world::*;

fn chunks(map: &ZoneMap) -> Vec<ChunkPos> {
    let last = map.size_m() as i32 / limits::CHUNK_M - 1;
    ChunkPos([0, 0]).through(ChunkPos([last, last])).collect()
}

#[test]
fn consecutive_codes_are_adjacent_chunks() {
    for size in [32, 64, 128, 512, 1024] {
        let map = ZoneMap::even(size, 1);
        let mut chunks = chunks(&map);
        chunks.sort_by_key(|&chunk| map.code(chunk));
        assert!(chunks.iter().map(|&chunk| map.code(chunk)).eq(0..chunks.len() as u32));
        for [ChunkPos(a), ChunkPos(b)] in chunks.array_windows() {
            assert_eq!(a[0].abs_diff(b[0]) + a[1].abs_diff(b[1]), 1);
        }
    }
}

#[test]
fn shares_are_equal_to_within_one_chunk() {
    for side in [1, 2, 3, 5, 8, 9, 17, 31, 64, 100] {
        for zones in [1, 3, 4, 7, 64].into_iter().filter(|&zones| zones <= side * side) {
            let map = ZoneMap::even(side * 16, zones);
            let mut shares = vec![0; map.count()];
            chunks(&map).into_iter().for_each(|chunk| shares[map.owner(chunk).index()] += 1);
            let least = side * side / zones;
            assert!(shares.iter().all(|n| (least..=least + 1).contains(n)), "{side}: {shares:?}");
        }
    }
}

#[test]
fn whatever_a_zone_may_keep_lies_in_a_cell_that_lists_it() {
    let map = ZoneMap::even(144, 7);
    check(2000, (0.0..143.9, 0.0..143.9), |(x, z)| {
        let at = Position::from_metres([x, 0.0, z]).unwrap();
        assert!(map.keeps(map.owner(at.chunk()), at));
        let mut keepers = map.zones().filter(|&zone| map.keeps(zone, at));
        assert!(keepers.all(|zone| map.holders(at.chunk()).contains(&zone)));
    });
}

#[test]
fn every_static_entity_is_in_exactly_one_zone() {
    let map = ZoneMap::even(1024, 3);
    let mut ids = Vec::new();
    for zone in map.zones() {
        let plan = Plan { zone, map: map.clone(), static_entities: 100_000, ..plan() };
        let world = World::new(plan, Stored::default());
        for slot in 0..world.static_count() {
            let entity = world.entity_in(slot).expect("static entities take the first slots");
            assert_eq!(map.owner(entity.transform.position.chunk()), zone);
            ids.push(entity.id.0);
        }
    }
    ids.sort_unstable();
    assert!(ids.into_iter().eq(1..=100_000));
}

#[test]
fn balanced_shares_differ_by_at_most_a_chunks_load_and_no_zone_is_left_without_ground() {
    check(200, (3u32..12, 1u32..10, 0u64..1000), |(side, zones, seed)| {
        let (even, mut random) = (ZoneMap::even(side * 16, 1), Random::keyed([seed]));
        let loads: Vec<_> = chunks(&even).into_iter().map(|at| (at, random.below(100))).collect();
        let map = even.balanced(zones, loads.iter().copied());
        assert_eq!(ZoneMap::starting_at(side * 16, &map.starts()).as_ref(), Ok(&map));
        let mut shares = vec![0; map.count()];
        loads.iter().for_each(|&(at, load)| shares[map.owner(at).index()] += load);
        let fair = shares.iter().sum::<u64>() / u64::from(zones);
        assert!(shares.iter().all(|share| share.abs_diff(fair) <= 100), "{shares:?}");
        let crowded = even.balanced(zones, loads.iter().take(1).map(|&(at, _)| (at, 9)));
        assert_eq!(crowded.count(), zones as usize);
    });
}
