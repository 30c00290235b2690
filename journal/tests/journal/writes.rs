//! What is written, where and how often.

use crate::{game::*, harness::*};
use everzone_journal::{Done, Job, Read};
use everzone_world::*;

#[test]
fn the_file_is_in_wal_mode_with_the_documented_tables() {
    let rig = Rig::new();
    assert!(rig.folder.path().join("fabric_journal_0.db").is_file());
    assert_eq!(rig.column("PRAGMA journal_mode"), ["wal"]);
    let columns = |table| rig.column(&format!("SELECT name FROM pragma_table_info('{table}')"));
    assert_eq!(columns("entity_mutations"), ["seq", "op", "slot_idx", "global_id", "entity", "ts"]);
    let snapshots = ["id", "last_mutation_seq", "slot_data", "slot_count", "ts"];
    assert_eq!(columns("entity_snapshots"), snapshots);
}

#[test]
fn an_entity_is_journalled_as_spawn_payload_update_and_despawn() {
    let mut rig = Rig::new();
    let id = rig.run(|unit| unit.spawn(sheep()));
    rig.tick();
    rig.run(|unit| unit.set(id, MARK, &1));
    rig.tick();
    rig.run(|unit| unit.despawn(id));
    rig.tick();
    let ops = format!("SELECT op FROM entity_mutations WHERE global_id = {id} ORDER BY seq");
    assert_eq!(rig.column(&ops), ["spawn", "payload_update", "despawn"]);
}

#[test]
fn snapshots_prune_mutations_by_count_and_by_age() {
    let mut rig = Rig::new();
    let flock: Vec<_> = (0..100).map(|_| rig.run(|unit| unit.spawn(sheep()))).collect();
    for mark in 0..100 {
        rig.run(|unit| flock.iter().try_for_each(|&id| unit.set(id, MARK, &mark)));
        rig.tick();
        assert!(rig.rows("entity_mutations") < 5000);
    }
    assert!(rig.rows("entity_mutations") > 0);
    let digest = rig.census().durable_digest();
    let mut rig = rig.kill();
    assert_eq!(rig.recovered.durable_digest(), digest);
    (0..60 * HZ).for_each(|_| _ = rig.tick());
    assert_eq!((rig.rows("entity_mutations"), rig.rows("entity_snapshots")), (0, 1));
}

/// Ten seconds that must not touch a file.
fn writes_nothing(rig: &mut Rig, each_tick: impl Fn(&mut Rig)) {
    rig.tick();
    let files = rig.folder.files();
    for _ in 0..10 * HZ {
        each_tick(rig);
        assert!(!rig.tick());
    }
    assert!(rig.folder.files() == files);
}

#[test]
fn a_zone_with_no_dynamic_state_writes_nothing() {
    writes_nothing(&mut Rig::new(), |_| {});
}

#[test]
fn transient_entities_leave_nothing() {
    let mut rig = Rig::new();
    writes_nothing(&mut rig, |rig| {
        let [stays, goes] = [(); 2].map(|()| rig.run(|it| it.spawn(sheep().transient().active())));
        rig.run(|unit| unit.set(stays, MARK, &1).and(unit.despawn(goes)));
    });
    let rig = rig.restart();
    assert_eq!(rig.world.dynamic_count(), 0);
    assert_eq!(rig.journal.history(&Filter::default(), None, 1).unwrap(), []);
}

#[test]
fn motion_is_checkpointed_in_place_and_loses_under_a_second() {
    let mut rig = Rig::new();
    let id = rig.run(|unit| unit.spawn(sheep().active()));
    let batches = (0..10 * HZ).filter(|_| rig.tick()).count();
    assert!((10..=14).contains(&batches), "{batches}");
    assert_eq!((rig.rows("motion_checkpoint"), rig.rows("entity_mutations")), (1, 1));
    let shown_time = |rig: &Rig| (rig.world.entity(id).unwrap().position().x * 8.0) as u64;
    for _ in 0..HZ {
        rig.tick();
        assert!(shown_time(&rig) - shown_time(&Rig::open(rig.folder.copy())) < HZ);
    }
}

#[test]
fn an_edit_is_not_undone_by_an_older_motion_checkpoint() {
    let mut rig = Rig::new();
    let name = Name::new("ada");
    let ada = rig.world.create_player(&Alone, "ada".parse().unwrap(), name).unwrap();
    rig.world.relocate(ada, Presence::Live, TEST);
    rig.run(|unit| unit.move_to(ada, DVec3::splat(9.0), Rotation::default()));
    (0..HZ).for_each(|_| _ = rig.tick());
    assert_eq!(rig.rows("motion_checkpoint"), 1);
    rig.run(|unit| unit.teleport(ada, DVec3::splat(50.0)));
    rig.tick();
    assert_eq!(rig.kill().world.entity(ada).unwrap().position(), DVec3::splat(50.0));
}

#[test]
fn batches_share_one_commit_and_a_read_sees_those_before_it() {
    let mut rig = Rig::new();
    let site = |y| BlockPos([1, y, 1]);
    rig.run(|unit| unit.block(site(0)));
    for y in 1..=50 {
        rig.run(|unit| unit.set_block(site(y), STONE));
        rig.step();
    }
    rig.waiting.insert(20, Job::Read(Read::Chunk(site(0).chunk())));
    let before = commits(&rig);
    let [Done::Chunk(_, chunk), Done::Durable(50)] = &rig.commit()[..] else { panic!() };
    assert_eq!(chunk.built.len(), 20);
    assert_eq!(commits(&rig), before + 1);
    assert_eq!(rig.kill().run(|unit| unit.block(site(50))), STONE);
}

/// In SQLite's WAL, a frame that ends a transaction gives the database's size in bytes 4 to 8.
fn commits(rig: &Rig) -> usize {
    let wal = std::fs::read(rig.folder.path().join("fabric_journal_0.db-wal")).unwrap_or_default();
    let Some((header, frames)) = wal.split_first_chunk::<32>() else { return 0 };
    let page = u32::from_be_bytes(header[8..12].try_into().unwrap()) as usize;
    frames.chunks(24 + page).filter(|frame| frame[4..8] != [0; 4]).count()
}
