//! Jobs wait, resume, keep to their budget and can be cancelled.

use crate::{harness::*, yard::*};
use everzone_world::mend::{JobId, UNDO};

#[test]
fn a_job_waits_for_a_stopped_zone_and_then_mends_unloaded_chunks_once() {
    for stopped in [SPOT, FAR_SPOT] {
        let (mut cluster, ada, bob) = sandbox();
        cluster.play(ada, [place(SPOT, STONE)]);
        cluster.teleport(ada, AFAR);
        cluster.play(ada, [place(FAR_SPOT, STONE)]);
        [ada, bob].into_iter().for_each(|player| cluster.leave(player));
        cluster.run_until(|it| it.worlds().all(|world| world.loaded_chunks().is_empty()));
        let stopped = cluster.map().owner(stopped.chunk());
        cluster.kill(stopped);

        let id = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
        cluster.run_ticks(200);
        let job = cluster.job(id);
        assert!(!job.stage.is_over() && job.waiting.iter().map(|it| it.0).eq([stopped]), "{job:?}");
        cluster.restart(stopped);
        assert_eq!(cluster.finish_job(id).tally.applied, 2);
        assert_eq!(cluster.blocks(&[SPOT, FAR_SPOT]), [AIR; 2]);
        let mends = cluster.history(Filter { cause: Some(UNDO), ..Filter::default() });
        let operator = Author::Operator(Name::new("operator"));
        assert!(mends.iter().map(|it| it.edit.blame.origin.author).eq([operator; 2]));
    }
}

const WALL: u64 = 64 * 64 * 20;

/// Ada fills a zone 20 m deep. At this rate a tick's budget is 9,000 blocks.
fn walled_in() -> (Cluster, JobId) {
    let (mut cluster, ada, bob) = yard(Options { tick_hz: 100, ..Options::default() });
    cluster.play(
        ada,
        (10..30).map(|y| Chore::Fill(BlockPos([0, y, 0]), BlockPos([63, y, 63]), STONE)),
    );
    cluster.play(bob, [Chore::Fill(BlockPos([9, 12, 9]), BlockPos([9, 13, 9]), WOOD)]);
    [ada, bob].into_iter().for_each(|player| cluster.leave(player));
    let id = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    (cluster, id)
}

fn built(cluster: &Cluster) -> u64 {
    let world = cluster.zone(ZoneId(0)).unwrap().world();
    let count = |at| world.chunk(at).unwrap().blocks.built().count() as u64;
    world.loaded_chunks().into_iter().map(count).sum()
}

#[test]
fn a_huge_undo_that_is_killed_halfway_ends_as_an_unbroken_one_and_keeps_to_its_budget() {
    let (mut unbroken, id) = walled_in();
    let busiest = std::cell::Cell::new(0);
    unbroken.run_until(|it| {
        let deltas = it.zone(ZoneId(0)).unwrap().world().log().deltas();
        busiest.set(busiest.get().max(deltas));
        built(it) == 2
    });
    // A chunk that has been begun is finished.
    assert!((9000..9000 + 16 * 16 * 20).contains(&busiest.get()), "{busiest:?}");
    let expected = unbroken.finish_job(id).tally;
    assert_eq!((expected.applied, expected.skipped), (WALL - 2, 2));

    let (mut cluster, id) = walled_in();
    cluster.run_until(|it| built(it) < WALL / 2);
    cluster.restart_all();
    let job = cluster.finish_job(id);
    assert_eq!((job.tally, job.total), (expected, WALL));
    assert_eq!(cluster.digests(), unbroken.digests());
}

#[test]
fn a_job_that_is_cancelled_halfway_can_be_reversed_or_finished() {
    let (mut cluster, id) = walled_in();
    cluster.run_until(|it| built(it) < WALL);
    cluster.cancel_job(id).unwrap();
    let job = cluster.finish_job(id);
    assert_eq!((job.stage, built(&cluster)), (Stage::Cancelled, WALL - job.tally.applied));
    assert!((1..WALL / 2).contains(&job.tally.applied), "{job:?}");

    let rest = cluster.run_job(Work::Undo(by("ada")), false);
    assert_eq!((rest.tally.edits, built(&cluster)), (WALL - job.tally.edits, 2));
    cluster.run_job(Work::Redo(id), false);
    assert_eq!(built(&cluster), 2 + job.tally.applied);
}

#[test]
fn a_job_that_waits_is_cancelled_at_once_and_the_next_takes_its_turn() {
    let (mut cluster, ada, bob) = sandbox();
    let next = SPOT.offset([1, 0, 0]);
    cluster.play(ada, [place(SPOT, STONE)]);
    cluster.play(bob, [place(next, STONE)]);
    cluster.kill(ZoneId(2));
    let [first, second] =
        ["ada", "bob"].map(|it| cluster.start_job(Work::Undo(by(it)), false).unwrap());
    assert_eq!(cluster.job(second).stage, Stage::Queued);
    assert!(cluster.start_job(Work::Redo(first), false).unwrap_err().contains("not over"));
    assert_eq!(cluster.cancel_job(first).unwrap().stage, Stage::Cancelled);
    cluster.heal();
    cluster.finish_job(second);
    assert_eq!(cluster.blocks(&[SPOT, next]), [STONE, AIR]);
    assert!(cluster.cancel_job(second).unwrap_err().contains("is over"));
    assert!(cluster.start_job(Work::Redo(first), false).unwrap_err().contains("changed nothing"));
}

#[test]
fn too_many_unfinished_jobs_are_refused_and_old_dry_runs_are_forgotten() {
    let mut cluster = sandbox_with(Options::default());
    cluster.kill(ZoneId(2));
    let start = |cluster: &mut Cluster| cluster.start_job(Work::Undo(Filter::default()), true);
    let jobs: Vec<_> = (0..64).map(|_| start(&mut cluster).unwrap()).collect();
    assert!(start(&mut cluster).unwrap_err().contains("64 jobs are unfinished"));
    cluster.heal();
    cluster.finish_job(jobs[63]);
    start(&mut cluster).unwrap();
    assert_eq!(cluster.jobs().len(), 50);
}
