//! A reshard keeps history, its marks, and all that was under way.

use crate::harness::*;
use everzone_protocol::{
    history::{Inquiry, Report, Row},
    recording::{Command, Control, Terms},
    request::{Order, Reply, Request},
};
use everzone_sandbox::MatchScore;
use everzone_world::{Entry, Position, Slice, Slots};

const HERE: ZoneId = ZoneId(0);
const THERE: ZoneId = ZoneId(3);
const ACROSS: BlockPos = BlockPos([65, 1, 22]);

/// All of it but for ticks, which a reshard gives anew, and for logins since. Edits that two zones
/// made in one millisecond have no order.
fn history(cluster: &mut Cluster) -> Vec<(u64, String)> {
    let rows = cluster.history(Filter::default()).into_iter();
    let show = |Row { edit, undone_by, abandoned }: Row| {
        (edit.time_ms, format!("{:?}", (edit.blame, edit.role, edit.entry, undone_by, abandoned)))
    };
    let rows = rows.filter(|row| !matches!(row.edit.entry, Entry::Entity { .. }));
    let mut rows: Vec<_> = rows.map(show).collect();
    rows.chunk_by_mut(|a, b| a.0 == b.0).for_each(<[_]>::sort);
    rows
}

fn score(cluster: &Cluster) -> u64 {
    let slices = cluster.worlds().filter_map(|world| world.slices().get(&MatchScore::ID));
    slices.flat_map(|data| data.decode::<MatchScore>().unwrap().scores.into_values()).sum()
}

#[test]
fn history_is_the_same_row_for_row_and_jobs_from_before_can_be_reversed() {
    let (mut cluster, ada, bob) = sandbox();
    let (chest, places) = (SPOT.offset([0, 0, 1]), [SPOT, ACROSS]);
    cluster.give(bob, GOLD, 9);
    cluster.play(bob, [place(chest, CHEST), put(chest, 9)]);
    cluster.play(ada, [place(SPOT, STONE), place(ACROSS, STONE), take(chest, 5)]);
    let mut job = cluster.undo(by("ada"));
    for zones in [7, 2, 1, 5] {
        let before = history(&mut cluster);
        cluster.reshard(zones).unwrap();
        assert_eq!((history(&mut cluster), score(&cluster)), (before, 3));
        assert_eq!((cluster.blocks(&places), cluster.stored(chest)), (vec![AIR; 2], Some(9)));
        let redo = cluster.redo(&job);
        assert_eq!((cluster.blocks(&places), cluster.held(ada)), (vec![STONE; 2], 5));
        cluster.reshard(zones + 1).unwrap();
        job = cluster.redo(&redo);
        assert_eq!((job.tally.edits, cluster.blocks(&places)), (3, vec![AIR; 2]));
    }
}

#[test]
fn undoing_again_spares_what_was_done_after_the_first_undo() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, STONE)]);
    // So that its keeper is a zone that the reshard takes away.
    (0..3).for_each(|zone| cluster.kill(ZoneId(zone)));
    let id = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    cluster.settle();
    let undo = cluster.finish_job(id);
    cluster.play(ada, [place(ACROSS, WOOD)]);
    let redo = cluster.redo(&undo);
    cluster.reshard(1).unwrap();
    cluster.redo(&redo);
    assert_eq!(cluster.blocks(&[SPOT, ACROSS]), [AIR, WOOD]);
}

#[test]
fn what_a_rewind_abandoned_stays_so_among_another_zones_edits() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.teleport(bob, AFAR);
    let Some(Reply::Recording(recording)) = cluster.ask(HERE, Request::Record(Terms::default()))
    else {
        panic!("the recording does not start");
    };
    let from = cluster.act(ada, place(SPOT, STONE)).unwrap();
    cluster.give(ada, GOLD, 4);
    for up in 1..4 {
        cluster.play(ada, [place(SPOT.offset([0, up, 0]), WOOD)]);
        cluster.play(bob, [place(FAR_SPOT.offset([0, up, 0]), WOOD)]);
    }
    for control in [Control::Seek(from), Control::Resume] {
        cluster.ask(HERE, Request::Recording(recording.id, Command::Control(control)));
    }
    cluster.run_ticks(10);
    let before = history(&mut cluster);
    for zones in [1, 3] {
        cluster.reshard(zones).unwrap();
        assert_eq!(history(&mut cluster), before);
    }
    assert_eq!(["ada", "bob"].map(|name| cluster.undo(by(name)).tally.edits), [1, 3]);
}

#[test]
fn a_player_in_the_mail_and_a_burning_fuse_come_along() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.give(ada, GOLD, 7);
    cluster.play(bob, [place(SPOT, TNT), Action::Ignite { at: SPOT }]);
    cluster.stall(HERE, THERE);
    cluster.order(ada, Order::Teleport(Position::from_metres([100.5, 1.0, 20.5]).unwrap()));
    assert!(cluster.entity(cluster.id_of(ada)).is_none());
    cluster.reshard(3).unwrap();
    assert_eq!((cluster.held(ada), cluster.avatar(ada).position().x), (7, 100.5));
    cluster.play(ada, [place(BlockPos([101, 1, 21]), STONE)]);
    assert_eq!(cluster.block(SPOT), TNT);
    cluster.calm();
    assert_eq!(cluster.blocks(&[SPOT, SPOT.offset([0, -1, 0])]), [AIR; 2]);
}

#[test]
fn a_fuse_that_an_undo_put_out_burns_again_after_a_reshard_and_a_redo() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(ACROSS, TNT), Action::Ignite { at: ACROSS }]);
    let undo = cluster.run_job(Work::Undo(by("ada")), false);
    cluster.reshard(6).unwrap();
    cluster.run_job(Work::Redo(undo.id), false);
    let below = ACROSS.offset([0, -1, 0]);
    assert_eq!(cluster.block(below), DIRT);
    cluster.calm();
    assert_eq!(cluster.block(below), AIR);
}

#[test]
fn it_is_refused_while_a_job_is_unfinished_or_if_a_zone_would_overflow() {
    let slots = Slots { total: 6, for_players: 3 };
    let mut cluster = sandbox_with(Options { slots, ..Options::default() });
    for (name, at) in [("ada", BORDER), ("bob", AFAR)] {
        let player = join_at(&mut cluster, name, at);
        for (item, aside) in [(GOLD, 0.0), (GEM, 10.0)] {
            cluster.give(player, item, 1);
            cluster.teleport(player, [at[0] - aside, 1.0, at[2]]);
            cluster.play(player, [Action::Drop { item, count: 1 }]);
        }
    }
    let refusal = cluster.reshard(1).unwrap_err().to_string();
    assert!(refusal.contains("zone 0 would need 4 slots"), "{refusal}");

    cluster.kill(THERE);
    let job = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    let refusal = cluster.reshard(5).unwrap_err().to_string();
    assert!(refusal.contains(&format!("job {job} is not over")), "{refusal}");
}

#[test]
fn an_action_that_a_match_has_answered_does_not_run_again_once_a_reshard_has_ended_it() {
    let (mut cluster, ada, _) = sandbox();
    let say = || Action::Say { text: "hello".into() };
    cluster.play(ada, [Action::StartMatch { options: Default::default() }, say()]);
    let id = cluster.matches()[0];
    cluster.stall(id, everzone_sim::GatewayId(0));
    let unheard = cluster.send(ada, say());
    cluster.run_ticks(3);
    cluster.reshard(2).unwrap();
    cluster.wait_for(ada, unheard).unwrap();
    cluster.play(ada, [say()]);
    assert_eq!((cluster.matches(), cluster.report.actions), (vec![], 4));
}

#[test]
fn an_undone_blast_that_is_still_in_the_mail_does_not_go_off_after_a_reshard() {
    let (mut cluster, ada, _) = sandbox();
    let (tnt, below) = (BlockPos([63, 1, 22]), BlockPos([64, 0, 22]));
    cluster.play(ada, [place(tnt, TNT), Action::Ignite { at: tnt }]);
    // So that the blast finds the border open.
    cluster.run_ticks(2);
    cluster.stall(HERE, THERE);
    cluster.run_until(|it| it.zone(HERE).unwrap().world().timer_count() == 0);
    // Its keeper is a third zone, so the job needs no letter from here to there.
    let work = Work::Undo(by("ada")).into();
    let start = Inquiry::Start { operator: Name::new("operator"), work, dry_run: false };
    let Reply::History(Report::Job(job)) = cluster.insist(ZoneId(1), Request::History(start))
    else {
        panic!("the job does not start");
    };
    assert_eq!(cluster.finish_job(job.id).stage, Stage::Done);
    cluster.reshard(2).unwrap();
    cluster.calm();
    assert_eq!(cluster.block(below), DIRT);
}
