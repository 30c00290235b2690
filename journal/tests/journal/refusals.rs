//! A journal that cannot be trusted is refused by name, and left exactly as it was.

use crate::{game::*, harness::*};
use everzone_journal::*;
use everzone_world::*;
use rusqlite::Connection;
use std::{fs, sync::Arc};

/// Has a row in every table but those of history's segments and of chunks.
pub fn small() -> Rig {
    let mut rig = Rig::new().restart();
    let at = BlockPos([1, 1, 1]);
    for _ in 0..3 {
        rig.run(|unit| unit.spawn(sheep().active()));
    }
    rig.run(|unit| {
        unit.set_block(at, STONE)?;
        unit.add_block_entity(at, Audience::Public)?;
        unit.mint(at, GOLD, 3)?;
        unit.set(EntityId(1), MARK, &1)?;
        unit.schedule(at, 9999, &DIRT)?;
        unit.slice_mut::<Score>().map(|score| score.0 = 1)
    });
    rig.world.create_player(&Alone, "ada".parse().unwrap(), Name::new("ada")).unwrap();
    rig.batch.put_asset(AssetId::of(b"a teapot"), "a teapot".into());
    use Table::*;
    let worlds = [SavedEntities, StaticOverrides, Timers, Slices, Minted];
    for table in Table::ALL.into_iter().filter(|table| !worlds.contains(table)) {
        let mut tracked = Tracked::recover(&mut Rows::default(), table).unwrap();
        tracked.insert(1u8, 2u8);
        tracked.write_to(&mut rig.batch);
    }
    (0..HZ).for_each(|_| _ = rig.tick());
    rig.run(|unit| unit.set_block(at.offset([0, 1, 0]), STONE));
    rig.tick();
    rig
}

/// Has a row in every table.
fn full() -> Rig {
    let mut rig = small();
    let in_one_region = |n| BlockPos([64 + n % 64, 1 + n / 4096, 64 + n / 64 % 64]);
    rig.run(|unit| (0..1 << 16).try_for_each(|n| unit.set_block(in_one_region(n), STONE)));
    rig.tick();
    rig.run(|unit| unit.set_block(BlockPos([2, 1, 2]), STONE));
    rig.tick();
    rig
}

/// The folder after `change`, as a kill leaves it and as closing the file does.
fn changed(rig: &Rig, change: impl Fn(&Connection)) -> [Folder; 2] {
    let closed = rig.folder.copy();
    let db = closed.db();
    change(&db);
    let killed = closed.copy();
    db.close().unwrap();
    assert!(killed.path().join("fabric_journal_0.db-wal").exists());
    [killed, closed]
}

#[track_caller]
pub fn is_refused(folder: &Folder, plan: &Plan, words: &[&str]) {
    let before = folder.files();
    let opened = Found::in_folder(folder.path(), plan).and_then(Found::open);
    let error = opened.err().unwrap_or_else(|| panic!("not refused for {words:?}")).to_string();
    for words in words.iter().chain(&[&*format!("fabric_journal_{}.db", plan.zone)]) {
        assert!(error.contains(words), "expected {words:?} in: {error}");
    }
    assert!(folder.files() == before, "a file changed, after: {error}");
}

fn flip_a_byte(db: &Connection, table: &str, column: &str) {
    let select = format!("SELECT {column} FROM {table} LIMIT 1");
    let blob: Vec<u8> = db.query_row(&select, [], |row| row.get(0)).expect(table);
    let mut flipped = blob.clone();
    flipped[blob.len() / 2] ^= 1;
    let update = format!("UPDATE {table} SET {column} = ? WHERE {column} = ?");
    db.execute(&update, [flipped, blob]).unwrap();
}

#[test]
fn a_flipped_bit_in_any_table_is_refused() {
    let rig = full();
    let blobs = rig.column(
        "SELECT t.name || ' ' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c
         WHERE c.type = 'BLOB'",
    );
    assert!(blobs.len() >= 20);
    for (table, column) in blobs.iter().filter_map(|blob| blob.split_once(' ')) {
        for folder in changed(&rig, |db| flip_a_byte(db, table, column)) {
            is_refused(&folder, &plan(), &["damaged", table.trim_end_matches('s'), "backup"]);
        }
    }
}

#[test]
fn damage_deep_in_a_large_journal_is_reported_when_it_is_read() {
    let (mut rig, large) = (full(), vec![0; 5 << 20]);
    rig.batch.put_asset(AssetId::of(&large), large.into());
    rig.tick();
    let [_, folder] = changed(&rig, |db| flip_a_byte(db, "chunks", "body"));
    let (mut journal, _) = Found::in_folder(folder.path(), &plan()).unwrap().open().unwrap();
    let error = journal.run(vec![Job::Read(Read::Chunk(ChunkPos([4, 4])))]).unwrap_err();
    assert!(error.to_string().contains("of chunks fails its checksum"), "{error}");
}

#[test]
fn a_missing_row_is_refused() {
    let rig = small();
    for (rows, words) in [
        ("entity_mutations WHERE seq = 1", "mutations stop at 0"),
        ("entity_mutations WHERE seq = 2", "mutations stop at 1"),
        ("entity_mutations WHERE seq = 3", "mutations stop at 2"),
        ("history_tail WHERE id = 0", "history_tail"),
        ("history_tail WHERE id = (SELECT max(id) FROM history_tail)", "last rows of history_tail"),
        ("accounts", "accounts has 0 rows, and had 1"),
        ("timers", "timers has 0 rows"),
        ("assets", "assets is missing"),
        ("motion_checkpoint", "motion_checkpoint is missing"),
        ("region_rosters", "region_rosters is missing"),
        ("block_entities", "block_entities has 0 rows"),
        ("identity WHERE what = 'world.seed'", "world.seed"),
    ] {
        let delete = |db: &Connection| db.execute_batch(&format!("DELETE FROM {rows}")).unwrap();
        changed(&rig, delete).iter().for_each(|it| is_refused(it, &plan(), &["damaged", words]));
    }
}

#[test]
fn missing_blocks_or_history_are_refused() {
    let rig = full();
    for table in ["chunks", "region_patches", "history_segments", "history_pages"] {
        let [_, folder] =
            changed(&rig, |db| db.execute_batch(&format!("DELETE FROM {table}")).unwrap());
        is_refused(&folder, &plan(), &["damaged", table]);
    }
}

#[test]
fn a_truncated_empty_foreign_or_missing_file_is_refused() {
    let rig = small();
    let foreign = Folder::new();
    foreign.db().execute_batch("CREATE TABLE recipes(name)").unwrap();
    is_refused(&foreign, &plan(), &["not an Everzone journal"]);
    for folder in
        changed(&rig, |db| db.pragma_update(None, "user_version", FORMAT_VERSION).unwrap())
    {
        let whole = fs::read(folder.journal()).unwrap();
        for bytes in [&whole[..whole.len() / 2], &whole[..4096], &whole[..50], b"", b"a recipe"] {
            fs::write(folder.journal(), bytes).unwrap();
            is_refused(&folder, &plan(), &["damaged", "backup"]);
        }
        fs::remove_file(folder.journal()).unwrap();
        is_refused(&folder, &plan(), &["missing", "backup"]);
    }
}

#[test]
fn a_newer_format_is_refused() {
    let newer = FORMAT_VERSION + 1;
    for folder in changed(&small(), |db| db.pragma_update(None, "user_version", newer).unwrap()) {
        is_refused(&folder, &plan(), &[&format!("format version {newer}"), "newer Everzone"]);
    }
}

#[test]
fn a_journal_of_another_world_is_refused() {
    let rig = small();
    for folder in [rig.folder.copy(), rig.stop().0] {
        for (other, words) in [
            (Plan { rules: Arc::new(Meadow::<0>(0)), ..plan() }, "the game meadow"),
            (Plan { rules: Arc::new(Meadow::<1>(5)), ..plan() }, "terrain"),
            (Plan { seed: 2, ..plan() }, "world.seed 1, but is being opened with 2"),
            (Plan { static_entities: 21, ..plan() }, "world.static_entities 20"),
            (Plan { map: ZoneMap::even(256, 1), ..plan() }, "world.size 128"),
            (Plan { map: ZoneMap::even(128, 2), ..plan() }, "zones.count 1"),
        ] {
            is_refused(&folder, &other, &[words, "Change that back"]);
        }
        let newer = Plan { rules: Arc::new(Meadow::<2>(0)), ..plan() };
        is_refused(&folder, &newer, &["holds version 1 of the game", "Run the migrate command"]);
    }
}

#[test]
fn another_zones_journal_is_refused() {
    let (folder, first) = (Folder::new(), Plan { map: ZoneMap::even(128, 2), ..plan() });
    Found::in_folder(folder.path(), &first).unwrap().make().unwrap();
    fs::copy(folder.journal(), path(folder.path(), ZoneId(1))).unwrap();
    is_refused(&folder, &Plan { zone: ZoneId(1), ..first }, &["zone id 0"]);
}

#[test]
fn a_journal_has_one_owner() {
    let rig = small();
    is_refused(&rig.folder, &plan(), &["in use by another process"]);
    Rig::open(rig.stop().0);

    let new = Folder::new();
    let [first, second] = [(); 2].map(|()| Found::in_folder(new.path(), &plan()).unwrap());
    let _owner = first.open().unwrap();
    assert!(matches!(second.open(), Err(Error { problem: Problem::Locked, .. })));
}
