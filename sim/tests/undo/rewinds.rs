//! A job leaves a zone alone while it can be rewound, and afterwards knows what was abandoned.

use crate::harness::*;
use everzone_protocol::{
    recording::{Command, Control, Terms},
    request::{Reply, Request},
};

const HERE: ZoneId = ZoneId(0);

#[test]
fn a_job_waits_for_a_recording_and_takes_abandoned_edits_as_never_made() {
    let (mut cluster, ada, bob) = sandbox();
    let next = SPOT.offset([1, 0, 0]);
    cluster.play(ada, [place(SPOT, STONE)]);
    let Some(Reply::Recording(recording)) = cluster.ask(HERE, Request::Record(Terms::default()))
    else {
        panic!("the recording does not start");
    };
    let from = cluster.act(ada, place(next, STONE)).unwrap();
    cluster.play(bob, [dig(SPOT), place(SPOT, WOOD)]);
    cluster.play(ada, [dig(next)]);
    let id = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    let job = cluster.job_when(id, |job| !job.waiting.is_empty());
    assert!(job.waiting[0].1.contains("zone 0 is walled"), "{job:?}");

    for control in [Control::Seek(from), Control::Resume] {
        cluster.ask(HERE, Request::Recording(recording.id, Command::Control(control)));
    }
    cluster.run_ticks(40);
    assert_eq!(cluster.blocks(&[SPOT, next]), [STONE; 2]);
    cluster.restart(HERE);
    let job = cluster.finish_job(id);
    assert_eq!((job.tally.edits, job.tally.applied, job.tally.skipped), (2, 2, 0));
    assert_eq!(cluster.blocks(&[SPOT, next]), [AIR; 2]);
    let bobs = cluster.history(Filter { near: Some((SPOT, 0)), ..by("bob") });
    assert!(bobs.iter().map(|row| row.abandoned).eq([true; 2]));
}

#[test]
fn a_rewindable_recording_cannot_start_while_a_job_is_at_work() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, STONE)]);
    let id = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    cluster.job_when(id, |job| job.stage == Stage::Sweeping);
    cluster.kill(ZoneId(2));
    let reply = cluster.ask(HERE, Request::Record(Terms::default()));
    assert!(format!("{reply:?}").contains("undo"), "{reply:?}");
}

#[test]
fn a_chest_that_a_resume_refilled_comes_back_with_no_more_than_it_spilt() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.give(bob, GOLD, 5);
    cluster.play(bob, [place(SPOT, CHEST), put(SPOT, 5)]);
    let Reply::Recording(status) = cluster.insist(HERE, Request::Record(Terms::default())) else {
        panic!("the recording does not start");
    };
    cluster.play(bob, [take(SPOT, 2)]);
    let [seek, resume] = [Control::Seek(status.first_tick), Control::Resume].map(Command::Control);
    for command in [seek, resume, Command::Stop] {
        cluster.insist(HERE, Request::Recording(status.id, command));
    }
    cluster.play(ada, [dig(SPOT)]);
    cluster.undo(by("ada"));
    assert_eq!((cluster.stored(SPOT), cluster.totals()), (Some(5), gold(5)));
}
