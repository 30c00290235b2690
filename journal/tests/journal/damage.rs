//! Whatever befalls the files, a journal gives back exactly what it held, or is refused by name.

use crate::{
    game::*,
    harness::*,
    refusals::{is_refused, small},
};
use everzone_journal::*;
use everzone_world::*;
use fastrand::Rng;
use std::{
    env, fs,
    io::{Seek, SeekFrom, Write},
    path::PathBuf,
};

/// Has segments, patches and chunks' rows, and commits that are only in its WAL.
fn worn(ballast_bytes: usize) -> Rig {
    let (mut rig, mut random) = (small(), Rng::with_seed(1));
    let zeros = vec![0; ballast_bytes];
    rig.batch.put_asset(AssetId::of(&zeros), zeros.into());
    for _ in 0..18 {
        rig.scatter(8, TEST, &mut random);
        rig.run(|unit| unit.set_block(BlockPos([3, 3, 3]), BLOCKS[unit.time() as usize % 2 + 2]));
        rig.tick();
        let retention = Retention { max_bytes: 0, ..Retention::default() };
        let errand = Errand::Tidy { retention, now_ms: rig.now_ms };
        rig.read(Read::History { ticket: 0, errand });
    }
    assert!(rig.rows("chunks") > 0 && rig.rows("region_patches") > 0);
    let mut rig = rig.restart();
    for _ in 0..HZ {
        rig.step();
    }
    for _ in 0..4 {
        rig.scatter(2, TEST, &mut random);
        rig.tick();
    }
    rig
}

/// As a kill leaves it, and as a close does.
fn left_by(rig: Rig) -> [Folder; 2] {
    let Rig { folder, journal, .. } = rig;
    let killed = folder.copy();
    drop(journal);
    [killed, folder]
}

fn wal(folder: &Folder) -> PathBuf {
    folder.journal().with_extension("db-wal")
}

/// All of it, asked for as a zone would, with no check of the whole to help.
fn read(folder: &Folder) -> Result<String, Error> {
    let (mut journal, recovered) = Found::in_folder(folder.path(), &plan())?.inspect()?;
    let chunks = ChunkPos([0, 0]).through(ChunkPos([7, 7])).map(Read::Chunk);
    let asset = Read::Asset { ticket: 0, id: AssetId::of(b"a teapot"), bytes: true };
    let done = journal.run(chunks.chain([asset]).map(Job::Read).collect())?;
    let all = journal.history(&Filter::default(), None, usize::MAX)?;
    let middle = all.get(all.len() / 2).map(|edit| edit.time_ms);
    let older = journal.history(&Filter { until_ms: middle, ..Filter::default() }, None, 20)?;
    let newer = journal.history(&Filter { since_ms: middle, ..Filter::default() }, None, 999)?;
    Ok(format!("{:?}", (recovered, done, all, older, newer)))
}

/// Flips a bit of one byte after another. `DISK_TRIALS=all` leaves out only long runs of zeros.
fn flip_bits(folder: &Folder, file: PathBuf, trials: usize) {
    let number = |name| env::var(name).ok().map(|text| text.parse().unwrap_or(usize::MAX));
    let mut random = Rng::with_seed(number("DISK_SEED").unwrap_or(1) as u64);
    let (whole, held) = (fs::read(&file).unwrap(), read(folder).unwrap());
    let words = whole.chunks(8).enumerate().filter(|(_, word)| *word != [0; 8]);
    let mut places: Vec<_> = words.flat_map(|(at, word)| 8 * at..8 * at + word.len()).collect();
    random.shuffle(&mut places);
    places.truncate(number("DISK_TRIALS").unwrap_or(trials));
    let (mut file, mut refused) = (fs::File::options().write(true).open(file).unwrap(), 0);
    let mut put = |at: usize, byte: u8| {
        file.seek(SeekFrom::Start(at as u64)).and_then(|_| file.write_all(&[byte])).unwrap();
    };
    for &at in &places {
        let bit = 1 << random.u8(..8);
        put(at, whole[at] ^ bit);
        match read(folder) {
            Ok(found) => assert!(found == held, "bit {bit} of byte {at} changes the world"),
            Err(_) => refused += 1,
        }
        put(at, whole[at]);
    }
    println!("{} flips, {refused} refused", places.len());
    assert!(refused > 0 && read(folder).unwrap() == held);
}

#[test]
fn a_flipped_bit_anywhere_in_a_small_journal_is_refused_or_harmless() {
    let [killed, closed] = left_by(worn(0));
    flip_bits(&killed, wal(&killed), 100);
    flip_bits(&killed, killed.journal(), 100);
    flip_bits(&closed, closed.journal(), 100);
}

#[test]
fn a_flipped_bit_anywhere_in_a_journal_too_large_to_check_whole_is_refused_or_harmless() {
    let [_, closed] = left_by(worn(4 << 20));
    flip_bits(&closed, closed.journal(), 300);
}

#[test]
fn a_row_that_is_gone_from_a_journal_too_large_to_check_whole_is_refused() {
    let [_, closed] = left_by(worn(4 << 20));
    for rows in [
        "chunks",
        "block_entities",
        "region_patches WHERE id = (SELECT max(id) FROM region_patches)",
        "region_rosters WHERE id = (SELECT max(id) FROM region_rosters)",
        "history_segments WHERE id = 5",
        "history_pages WHERE id = 0",
        "assets WHERE length(body) < 100",
        "motion_checkpoint",
    ] {
        let folder = closed.copy();
        folder.db().execute_batch(&format!("DELETE FROM {rows}")).unwrap();
        let error = read(&folder).expect_err(rows).to_string();
        assert!(error.contains(rows.split(' ').next().unwrap()), "{error}");
    }
}

#[test]
fn a_file_cut_short_anywhere_is_refused_or_harmless() {
    let [killed, closed] = left_by(worn(0));
    for (folder, file) in
        [(&killed, wal(&killed)), (&killed, killed.journal()), (&closed, closed.journal())]
    {
        let (whole, held) = (fs::read(&file).unwrap(), read(folder).unwrap());
        for len in (0..whole.len()).step_by(4096).flat_map(|len| [len, len + 1000]) {
            fs::write(&file, &whole[..len.min(whole.len() - 1)]).unwrap();
            assert!(read(folder).map_or(true, |found| found == held), "{file:?} at {len} bytes");
        }
        fs::write(&file, whole).unwrap();
    }
}

#[test]
fn a_journal_that_lacks_even_its_last_commit_is_refused() {
    let mut rig = worn(0);
    let older = rig.folder.copy();
    rig.run(|unit| unit.spawn(sheep()));
    rig.tick();
    let changes: [&dyn Fn(&Folder); 3] = [
        &|folder| fs::remove_file(wal(folder)).unwrap(),
        &|folder| _ = fs::copy(wal(&older), wal(folder)).unwrap(),
        &|folder| flip_last_byte(wal(folder)),
    ];
    for change in changes {
        let folder = rig.folder.copy();
        change(&folder);
        is_refused(&folder, &plan(), &["commits that it made", "-wal", "delete its .lock file"]);
        fs::remove_file(folder.journal().with_extension("db.lock")).unwrap();
        Rig::open(folder);
    }
}

fn flip_last_byte(file: PathBuf) {
    let mut bytes = fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(file, bytes).unwrap();
}

#[test]
fn the_journal_of_another_world_with_the_same_settings_is_refused() {
    let [ours, theirs] = [small(), small().restart()].map(|rig| rig.stop().0);
    fs::copy(theirs.journal(), ours.journal()).unwrap();
    is_refused(&ours, &plan(), &["not the one that last ran here"]);
}

#[test]
fn when_a_power_cut_has_torn_the_lock_file_the_wal_may_end_torn_but_not_be_damaged_sooner() {
    let (mut rig, mut random) = (small(), Rng::with_seed(1));
    let mut digests = Vec::new();
    for _ in 0..5 {
        rig.scatter(3, TEST, &mut random);
        rig.tick();
        digests.push(rig.census().durable_digest());
    }
    let folder = rig.folder.copy();
    flip_last_byte(folder.journal().with_extension("db.lock"));
    let whole = fs::read(wal(&folder)).unwrap();
    let flip = |at: usize| {
        fs::write(wal(&folder), [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat()).unwrap();
    };
    for at in [0, 16, 100, whole.len() / 2] {
        flip(at);
        is_refused(&folder, &plan(), &["damaged", "-wal file", "backup"]);
    }
    flip(whole.len() - 1);
    assert_eq!(Rig::open(folder).recovered.durable_digest(), digests[3]);
}

#[test]
fn two_power_cuts_that_each_tear_a_commit_are_not_taken_for_damage() {
    let mut rig = small();
    let (digest, end) = (rig.census().durable_digest(), fs::read(wal(&rig.folder)).unwrap().len());
    for bytes in [100_000, 10] {
        rig.batch.put_asset(AssetId::of(&vec![1; bytes]), vec![1; bytes].into());
        rig.tick();
        let folder = rig.folder.copy();
        let mut torn = fs::read(wal(&folder)).unwrap();
        torn[end + 100] ^= 1;
        fs::write(wal(&folder), torn).unwrap();
        fs::write(folder.journal().with_extension("db.lock"), "").unwrap();
        rig = Rig::open(folder);
        assert_eq!(rig.recovered.durable_digest(), digest);
    }
}
