//! History is dropped and purged in small steps, which give disk back and lose nothing else.

use crate::{game::*, harness::*};
use everzone_journal::*;
use everzone_world::{mend::*, *};
use fastrand::Rng;
use std::sync::Arc;

fn step(rig: &mut Rig, errand: Errand) -> Progress {
    let Done::History(findings) = rig.read(Read::History { ticket: 0, errand }) else { panic!() };
    findings.progress
}

fn finish(rig: &mut Rig, mut errand: Errand) -> Progress {
    loop {
        match step(rig, errand) {
            Progress::Unfinished(rest) => errand = rest,
            end => return end,
        }
    }
}

fn tidy(rig: &mut Rig, max_bytes: u64) {
    let retention = Retention { max_bytes, ..Retention::default() };
    finish(rig, Errand::Tidy { retention, now_ms: rig.now_ms });
}

/// The size of the file, as of its last commit.
fn bytes(rig: &Rig) -> u64 {
    4096 * rig
        .folder
        .db()
        .pragma_query_value(None, "page_count", |row| row.get::<_, u64>(0))
        .unwrap()
}

/// Rewrites the same few blocks, so that only history grows.
fn churn(rig: &mut Rig, edits: usize, blame: Blame, random: &mut Rng) {
    for _ in 0..edits {
        let at = BlockPos([random.i32(..).rem_euclid(32), 5, random.i32(..).rem_euclid(32)]);
        let blame = Origin { action: random.u64(..), ..blame.origin }.by(blame.cause);
        let flip = |unit: &mut Unit| {
            unit.set_block(at, if unit.block(at)? == STONE { Name::AIR } else { STONE })
        };
        rig.try_run(blame, flip).unwrap();
    }
    rig.tick();
}

#[test]
fn under_constant_edits_the_file_levels_off_at_its_budget() {
    const BUDGET: u64 = 1 << 20;
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(1));
    let (empty, mut sizes) = (bytes(&rig), Vec::new());
    for _ in 0..60 {
        churn(&mut rig, 5000, TEST, &mut random);
        tidy(&mut rig, BUDGET);
        sizes.push(bytes(&rig) - empty);
    }
    assert!(sizes[30..].iter().all(|size| (BUDGET..BUDGET * 7 / 4).contains(size)), "{sizes:?}");
    let held = rig.journal.history(&Filter::default(), None, usize::MAX).unwrap();
    assert!((30_000..100_000).contains(&held.len()), "{}", held.len());
    assert_eq!(held[0].address.tick.0 + 1, rig.world.tick().0);
    let census = rig.census();
    assert_eq!(rig.kill().recovered.durable_digest(), census.durable_digest());
}

#[test]
fn purging_nine_tenths_needs_little_room_lets_commits_between_and_gives_the_disk_back() {
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(2));
    let spam = Blame::world("spam");
    for _ in 0..40 {
        churn(&mut rig, 9000, spam, &mut random);
        churn(&mut rig, 1000, TEST, &mut random);
    }
    let filter = Filter { cause: Some(spam.cause), ..Filter::default() };
    let (full, last_tick, mut commits) = (bytes(&rig), Tick(rig.world.tick().0 - 1), 0);
    let mut errand = Errand::Purge { filter: filter.clone().into(), last_tick, segment: 0 };
    while let Progress::Unfinished(rest) = step(&mut rig, errand) {
        churn(&mut rig, 10, spam, &mut random);
        (errand, commits) = (rest, commits + 1);
        assert!(bytes(&rig) < full + full / 10);
    }
    tidy(&mut rig, u64::MAX);
    assert!(commits > 5 && bytes(&rig) < full / 3, "{commits} commits, {} of {full}", bytes(&rig));

    let census = rig.census();
    let rig = rig.kill();
    assert_eq!(rig.recovered.durable_digest(), census.durable_digest());
    let count = |filter| rig.journal.history(&filter, None, usize::MAX).unwrap().len();
    assert_eq!((count(filter), count(Filter::default())), (10 * commits, 40_000 + 10 * commits));
}

#[test]
fn lookups_that_never_end_do_not_let_the_wal_grow() {
    /// SQLite checkpoints at 4,096 pages, and one commit may pass that.
    const WAL_BYTES: u64 = 20 << 20;
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(4));
    (0..14).for_each(|_| churn(&mut rig, 10_000, TEST, &mut random));
    let scan = || Scan::survey(Arc::default(), Filter::default(), Tick(u64::MAX), true);
    let mut lookup = Errand::Scan(scan().into());
    for number in 0..14 {
        // One is under way at each commit.
        lookup = [lookup, Errand::Scan(scan().into())]
            .into_iter()
            .find_map(|it| match step(&mut rig, it) {
                Progress::Unfinished(rest) => Some(rest),
                _ => None,
            })
            .expect("a lookup takes several steps");
        rig.batch.put_asset(AssetId([number; 32]), vec![number; 3 << 20].into());
        rig.tick();
        let wal = rig.folder.journal().with_extension("db-wal").metadata().unwrap().len();
        assert!(wal < WAL_BYTES, "the WAL has {wal} bytes");
    }
    assert!(bytes(&rig) > 2 * WAL_BYTES);
}

#[test]
fn a_long_read_takes_many_steps_and_misses_nothing_that_is_sealed_between_them() {
    let (mut rig, mut random) = (Rig::new(), Rng::with_seed(3));
    (0..30).for_each(|_| churn(&mut rig, 10_000, TEST, &mut random));
    let scan = Scan::survey(Arc::default(), Filter::default(), Tick(u64::MAX), true);
    let (mut errand, mut steps) = (Errand::Scan(scan.into()), 0);
    let edits = loop {
        match step(&mut rig, errand) {
            Progress::Unfinished(rest) => (errand, steps) = (rest, steps + 1),
            Progress::Found(Finding::Survey { edits, .. }) => break edits,
            other => panic!("{other:?}"),
        }
        churn(&mut rig, 20_000, TEST, &mut random);
    };
    assert!(steps >= 4);
    assert_eq!(edits, 300_000 + 20_000 * steps);
}

#[test]
fn an_undo_plans_from_the_present_timeline_alone() {
    let (mut rig, at) = (Rig::new(), BlockPos([3, 5, 3]));
    let griefer = Origin::player("ada".parse().unwrap(), 1).by(TEST.cause);
    let rewind = Blame::world("rewind");
    let [one, two] = ["one", "two"].map(Name::new);
    // The second resume goes back into the timeline that the first abandoned.
    let writes = [
        (TEST, one),
        (TEST, two),
        (rewind, Name::AIR),
        (TEST, two),
        (rewind, one),
        (griefer, STONE),
    ];
    let ticks = writes.map(|(blame, block)| {
        rig.try_run(blame, |unit| unit.set_block(at, block)).unwrap();
        rig.tick();
        Tick(rig.world.tick().0 - 1)
    });
    let resumes = [(ticks[2], Tick(ticks[0].0 - 1)), (ticks[4], ticks[0])];
    let mut plan = |filter| {
        let (reach, surveyed, banned) = (Arc::default(), ticks[5], ticks[5]);
        let rule =
            Rule::Mark(Selection { filter, reach, surveyed, banned, halted_at: None }.into());
        let marks = Marks::new(vec![(JobId(1), rule)], resumes.into_iter());
        let scan = Scan::plan(marks.into(), JobId(1), vec![plan().map.code(at.chunk())]);
        let found = finish(&mut rig, Errand::Scan(scan.into()));
        let Progress::Found(Finding::Plans(plans, _)) = found else { panic!("{found:?}") };
        (plans[0].tally.edits, plans[0].mends[0].block)
    };
    let by_griefer = Filter { author: Some(griefer.origin.author), ..Filter::default() };
    assert_eq!(plan(by_griefer), (1, Some([STONE, one])));
    assert_eq!(plan(Filter::default()), (2, Some([STONE, Name::AIR])));
}
