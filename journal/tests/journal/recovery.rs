//! What a restart brings back.

use crate::{game::*, harness::*};
use everzone_journal::{Done, Read};
use everzone_world::*;
use fastrand::Rng;
use std::collections::BTreeSet;

fn any_work(rig: &mut Rig, random: &mut Rng) {
    let dynamic = rig.world.dynamic_entities().map(|(_, it)| it).chain(rig.world.saved_entities());
    let players: Vec<_> = dynamic.filter(|it| it.avatar.is_some()).map(|it| it.id).collect();
    let mut entities: Vec<_> = rig.world.dynamic_entities().map(|(_, it)| it.id).collect();
    entities.extend(players.iter().copied().chain([EntityId(random.u64(1..=u64::from(STATICS)))]));
    match random.u8(..30) {
        0 if players.len() < 4 => {
            let name = format!("player{}", players.len());
            rig.world.create_player(&Alone, name.parse().unwrap(), Name::new(&name)).unwrap();
        }
        1..4 if let Some(&player) = random.choice(&players) => {
            let online = rig.world.entity(player).is_some();
            rig.world.relocate(player, if online { Presence::Saved } else { Presence::Live }, TEST);
        }
        _ => {
            let seed = random.u64(..);
            _ = rig.try_run(TEST, |unit| any_change(unit, &entities, &mut Rng::with_seed(seed)));
        }
    }
}

#[test]
fn random_work_comes_back_after_kills_and_clean_stops() {
    for seed in 0..6 {
        let (mut rig, mut random) = (Rig::new(), Rng::with_seed(seed));
        for tick in 0..300 {
            (0..random.u8(..8)).for_each(|_| any_work(&mut rig, &mut random));
            rig.step();
            match random.u8(..40) {
                0 | 1 => {
                    let before = rig.census();
                    rig = rig.kill();
                    let after = rig.census();
                    assert_eq!(after.durable_digest(), before.durable_digest(), "{seed}, {tick}");
                    assert_eq!(after.items, before.items);
                }
                2 => {
                    let all = rig.world.dynamic_entities().map(|(_, it)| it);
                    let transient: Vec<_> = all.filter(|it| it.transient).map(|it| it.id).collect();
                    rig.run(|unit| transient.iter().try_for_each(|&id| unit.despawn(id)));
                    let (folder, before) = rig.stop();
                    rig = Rig::open(folder);
                    assert_eq!(rig.recovered.digest(), before.digest(), "{seed}, {tick}");
                }
                3 | 4 => rig.unload_all(),
                5..15 => _ = rig.commit(),
                _ => {}
            }
        }
    }
}

#[test]
fn blocks_come_back_past_segments_patches_and_folds() {
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(1));
    // Every chunk is in memory when the digest is taken, so the journal has no say in it.
    let load_all = |rig: &mut Rig| {
        for chunk in ChunkPos([0, 0]).through(ChunkPos([7, 7])) {
            rig.run(|unit| unit.block(chunk.block(0)));
        }
    };
    let mut patched = false;
    for round in 0..8 {
        load_all(&mut rig);
        for _ in 0..10 {
            // Half the rounds fill history from one block, so other regions get only patches.
            if round % 4 < 2 {
                rig.scatter(5000, TEST, &mut random);
            } else {
                rig.scatter(20, TEST, &mut random);
                let at = any_block(&mut random);
                rig.run(|unit| (0..6000).try_for_each(|n| unit.set_block(at, BLOCKS[n % 3])));
            }
            rig.tick();
        }
        let digest = rig.world.census().durable_digest();
        patched |= rig.rows("region_patches") > 0;
        rig.unload_all();
        assert_eq!(rig.census().durable_digest(), digest, "round {round}");
        rig = rig.kill();
        assert_eq!(rig.recovered.durable_digest(), digest, "round {round}");
    }
    assert!(patched && rig.rows("chunks") == 64 && rig.rows("history_segments") >= 5);
}

#[test]
fn a_long_trickle_of_edits_comes_back() {
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(1));
    for _ in 0..2 {
        for _ in 0..400 {
            rig.scatter(3, TEST, &mut random);
            rig.tick();
        }
        assert!(rig.rows("history_tail") < 400);
        let digest = rig.census().durable_digest();
        rig = rig.kill();
        assert_eq!(rig.recovered.durable_digest(), digest);
    }
}

#[test]
fn an_empty_snapshot_brings_nothing_back() {
    let mut rig = Rig::new();
    let flock = [(); 3].map(|()| rig.run(|unit| unit.spawn(sheep().humanoid())));
    let mut rig = rig.restart();
    assert_eq!(rig.world.dynamic_count(), 3 * 56);
    rig.run(|unit| flock.iter().try_for_each(|&id| unit.despawn(id)));
    let rig = rig.restart();
    assert_eq!((rig.rows("entity_snapshots"), rig.world.dynamic_count()), (1, 0));
}

#[test]
fn ids_and_ticks_never_repeat() {
    let (mut rig, mut ids, mut last_tick) = (Rig::new(), BTreeSet::new(), Tick(0));
    for killed in [true, true, false, false, true, false] {
        // These are shown to players, though only the first tick writes anything.
        for _ in 0..5 {
            let spark = rig.run(|unit| unit.spawn(sheep().transient()));
            assert!(ids.insert(spark) && rig.world.tick() > last_tick);
            last_tick = rig.world.tick();
            rig.tick();
        }
        rig = if killed { rig.kill() } else { rig.restart() };
    }
    assert_eq!(rig.scribe.clock().restarts, 3);
}

#[test]
fn ids_do_not_repeat_once_a_reserved_block_is_used_up() {
    let mut rig = Rig::new();
    rig.tick();
    let last = (0..100_000).map(|_| rig.world.unique_number()).max().unwrap();
    rig.tick();
    assert!(rig.kill().world.unique_number() > last);
}

#[test]
fn only_changes_to_static_entities_are_journalled_and_none_is_clobbered() {
    let statics = |rig: &Rig| -> Vec<_> {
        (1..=STATICS.into()).map(|id| rig.world.entity(EntityId(id)).cloned()).collect()
    };
    let mut rig = Rig::new().restart();
    assert_eq!(rig.column("SELECT format('%d', slot_count) FROM entity_snapshots"), ["0"]);
    assert_eq!(rig.rows("static_overrides"), 0);
    rig.run(|unit| unit.set(EntityId(3), MARK, &7).and(unit.despawn(EntityId(4))));
    (0..30).for_each(|_| _ = rig.run(|unit| unit.spawn(sheep())));
    rig.tick();
    assert_eq!((rig.rows("static_overrides"), rig.rows("entity_mutations")), (2, 30));
    let before = statics(&rig);
    for restart in [Rig::kill, Rig::restart] {
        rig = restart(rig);
        assert_eq!(statics(&rig), before);
        assert_eq!((rig.world.static_count(), rig.world.dynamic_count()), (STATICS - 1, 30));
    }
}

#[test]
fn an_asset_comes_back() {
    let (mut rig, id) = (Rig::new(), AssetId::of(b"a teapot"));
    rig.batch.put_asset(id, "a teapot".into());
    rig.tick();
    let found = rig.kill().read(Read::Asset { ticket: 7, id, bytes: true });
    assert!(matches!(found, Done::Asset(7, Some(bytes)) if bytes == "a teapot"));
}
