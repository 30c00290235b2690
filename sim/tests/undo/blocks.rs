//! A block takes its newest write that stands.

use crate::{harness::*, yard::*};

#[test]
fn another_players_later_block_stays_and_is_reported_even_if_it_is_the_same_kind() {
    let (mut cluster, ada, bob) = sandbox();
    let row = cube(SPOT.offset([2, 0, 0]), SPOT.offset([5, 0, 0]));
    cluster.play(ada, row.iter().map(|&at| place(at, STONE)));
    cluster.play(bob, [dig(row[0]), place(row[0], STONE), dig(row[3]), place(row[3], WOOD)]);

    let job = cluster.undo(by("ada"));
    assert_eq!(cluster.blocks(&row), [STONE, AIR, AIR, WOOD]);
    assert_eq!((job.tally.applied, job.tally.skipped), (2, 2));
    assert_eq!(job.tally.conflicts, [conflict(row[0], "bob"), conflict(row[3], "bob")]);

    // Bob's first edit there replaced Ada's block, which must not come back.
    cluster.undo(by("bob"));
    assert_eq!(cluster.blocks(&row), [AIR; 4]);
}

#[test]
fn an_undo_is_reversed_after_a_restart_and_so_are_two_that_overlap() {
    let (mut cluster, ada, bob) = sandbox();
    let row = cube(SPOT.offset([2, 0, 0]), SPOT.offset([5, 0, 0]));
    cluster.give(ada, GOLD, 9);
    cluster.play(ada, [place(row[0], CHEST), put(row[0], 7), place(row[1], WOOD)]);
    cluster.play(ada, [place(row[2], WOOD), Action::Drop { item: GOLD, count: 1 }]);
    cluster.play(bob, [dig(row[1]), place(row[3], STONE), take(row[0], 2)]);
    cluster.calm();
    let built = cluster.digests();

    let everything = cluster.undo(Filter::default());
    assert_eq!(cluster.blocks(&row), [AIR; 4]);
    assert_eq!((cluster.held(ada), cluster.held(bob), cluster.count(PILE)), (9, 0, 0));
    let bare = cluster.digests();
    cluster.restart_all();
    let redo = cluster.redo(&everything);
    assert_eq!(cluster.digests(), built);
    let again = cluster.redo(&redo);
    assert_eq!(cluster.digests(), bare);
    cluster.redo(&again);

    for order in [[0, 1], [1, 0]] {
        let near = Filter { near: Some((row[2], 1)), ..Filter::default() };
        let jobs = [cluster.undo(by("ada")), cluster.undo(near)];
        assert_eq!(cluster.blocks(&row), [AIR; 4]);
        cluster.restart_all();
        order.into_iter().for_each(|nth| _ = cluster.redo(&jobs[nth]));
        assert_eq!(cluster.digests(), built);
    }
}

#[test]
fn running_an_undo_or_a_redo_twice_does_no_harm() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, STONE)]);
    let (first, second) = (cluster.undo(by("ada")), cluster.undo(by("ada")));
    assert_eq!((first.tally.applied, second.tally), (1, Default::default()));
    let redo = cluster.redo(&first);
    assert_eq!(cluster.start_job(Work::Redo(first.id), false), Ok(redo.id));
    assert_eq!(cluster.block(SPOT), STONE);
}

#[test]
fn a_redo_spares_what_was_built_after_the_undo() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.play(ada, [place(SPOT, STONE)]);
    let undo = cluster.undo(by("ada"));
    cluster.play(bob, [place(SPOT, WOOD)]);
    assert_eq!(cluster.redo(&undo).tally.conflicts, [conflict(SPOT, "bob")]);
    assert_eq!(cluster.block(SPOT), WOOD);
}

#[test]
fn a_write_at_any_step_of_a_job_is_spared() {
    let (mut cluster, ada, bob) = sandbox();
    let mut outcomes = Vec::new();
    for ticks in 0..14 {
        let at = SPOT.offset([0, ticks / 7, ticks % 7 - 4]);
        cluster.play(ada, [place(at, STONE)]);
        let job = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
        cluster.run_ticks(ticks as u64);
        // In one tick, so that the block is never seen to differ.
        cluster.send(bob, dig(at));
        cluster.play(bob, [place(at, STONE)]);
        outcomes.push(cluster.finish_job(job).tally.skipped);
        assert_eq!(cluster.block(at), STONE, "after {ticks} ticks");
    }
    assert!(outcomes.contains(&0) && outcomes.contains(&1), "{outcomes:?}");
}

#[test]
fn each_field_of_a_sign_is_undone_by_itself() {
    let (mut cluster, ada, bob) = yard(Options::default());
    let write = |text: &str| Chore::Name(SPOT.into(), text.into());
    cluster.play(bob, [Chore::Sign(SPOT), write("welcome")]);
    cluster.play(ada, [write("go away")]);
    cluster.play(bob, [Chore::Paint(SPOT.into(), "red".into())]);
    let read = |cluster: &mut Cluster| {
        let sign = cluster.look(SPOT).1.unwrap();
        [NAME, COLOUR].map(|field| sign.get(field).unwrap())
    };
    let job = cluster.undo(by("ada"));
    assert_eq!(read(&mut cluster), ["welcome", "red"]);
    cluster.redo(&job);
    assert_eq!(read(&mut cluster), ["go away", "red"]);
}

#[test]
fn a_block_whose_later_writes_were_purged_is_left_alone() {
    let (mut cluster, ada, bob) = sandbox();
    let next = SPOT.offset([1, 0, 0]);
    cluster.play(ada, [place(SPOT, STONE), place(next, STONE)]);
    cluster.play(bob, [dig(SPOT), place(SPOT, WOOD), dig(next), place(next, WOOD)]);
    cluster.play(ada, [dig(next)]);
    cluster.work(Work::Purge(by("bob")));
    let job = cluster.undo(by("ada"));
    assert_eq!(cluster.blocks(&[SPOT, next]), [WOOD, WOOD]);
    assert!(job.filter.reaches(job.horizon_ms));
}
