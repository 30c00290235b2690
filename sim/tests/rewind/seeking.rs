//! Views, seeks, resumes and cancels by an operator.

use crate::harness::*;
use everzone_client::Control;
use everzone_protocol::{
    recording::{Command, Terms},
    request::{Order, Reply, Request},
};
use everzone_sandbox::{Action, Input, names::*};
use everzone_sim::{Cluster, Node, Player, steps::at_each_step};
use everzone_world::{BlockPos, Name, Tick};
use fastrand::Rng;

fn block(cluster: &mut Cluster, at: [i32; 3]) -> Name {
    let Reply::Block { block, .. } = cluster.insist(HERE, Request::Block(BlockPos(at))) else {
        panic!()
    };
    block
}

/// Three players build, trade and blow things up for so many marks.
fn busy(cluster: &mut Cluster, terms: Terms, marks: usize) -> (Tape, Vec<Player>, Vec<Mark>) {
    let players = ["ada", "bob", "cyd"].map(|name| join_at(cluster, name, MIDDLE)).to_vec();
    players.iter().for_each(|&player| cluster.give(player, GOLD, 50));
    let (tape, mut random) = (Tape::start(cluster, HERE, terms), Rng::with_seed(7));
    let play = |_| {
        players.iter().for_each(|&player| meddle(cluster, player, &mut random));
        mark(cluster, HERE)
    };
    let marks = (0..marks).map(play).collect();
    players.iter().for_each(|&player| cluster.input(player, Input::default()));
    cluster.run_ms(6000);
    (tape, players, marks)
}

#[test]
fn a_thousand_random_seeks_match_the_digests_taken_live_and_fire_nothing() {
    let mut cluster = sandbox();
    let (tape, players, marks) = busy(&mut cluster, Terms::default(), 300);
    cluster.act(players[0], Action::Say { text: "said once".into() }).unwrap();
    cluster.run_ticks(2);
    let (present, heard, mut random) =
        (mark(&mut cluster, HERE), cluster.occurrences(players[1]), Rng::with_seed(1));
    assert!(heard > 0 && marks[0].slices != present.slices);
    for round in 0..1000 {
        let mark = if round % 100 == 99 { &present } else { random.choice(&marks).unwrap() };
        mark.matches(&tape.seek(&mut cluster, mark.tick));
        if round % 50 == 0 {
            mark.matches(&tape.seek(&mut cluster, mark.tick));
            assert_eq!(
                &crate::harness::mark(&mut cluster, HERE),
                mark,
                "reads show the sought tick"
            );
            converge(&mut cluster, &players);
            assert_eq!(gold(&mut cluster), 150);
        }
    }
    tape.control(&mut cluster, Control::Cancel);
    converge(&mut cluster, &players);
    assert_eq!(mark(&mut cluster, HERE).durable_digest, present.durable_digest);
    assert_eq!(cluster.occurrences(players[1]), heard);
}

#[test]
fn a_view_changes_nothing_though_play_goes_on_while_it_is_found() {
    let mut cluster = sandbox();
    let (tape, players, marks) =
        busy(&mut cluster, Terms { watch_only: true, ..Terms::default() }, 150);
    let mut random = Rng::with_seed(2);
    cluster.delay(HERE, Node::Disk(HERE), 180);
    for mark in marks.iter().step_by(5) {
        (0..9).for_each(|turn| meddle(&mut cluster, players[turn % 3], &mut random));
        mark.matches(&tape.view(&mut cluster, mark.tick));
    }
    players.iter().for_each(|&player| cluster.input(player, Input::default()));
    converge(&mut cluster, &players);
    assert_eq!(gold(&mut cluster), 150);
    says(tape.run(&mut cluster, Command::Control(Control::Seek(marks[0].tick))), "watch-only");
}

#[test]
fn a_resumed_timeline_survives_a_kill_and_the_abandoned_one_stays_seekable_until_then() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    let tape = Tape::here(&mut cluster);
    cluster.act(ada, place([24, 1, 26], STONE)).unwrap();
    let fork = mark(&mut cluster, HERE);
    cluster.act(ada, place([25, 1, 26], WOOD)).unwrap();
    let abandoned = mark(&mut cluster, HERE);

    tape.seek(&mut cluster, fork.tick);
    let resumed = tape.control(&mut cluster, Control::Resume);
    assert!(resumed.last_tick >= abandoned.tick && resumed.paused_at.is_none());
    assert_eq!(mark(&mut cluster, HERE).durable_digest, fork.durable_digest);
    cluster.act(ada, place([26, 1, 26], CHEST)).unwrap();
    let new = mark(&mut cluster, HERE);
    abandoned.matches(&tape.seek(&mut cluster, abandoned.tick));
    new.matches(&tape.seek(&mut cluster, new.tick));

    cluster.kill(HERE);
    converge(&mut cluster, &[ada]);
    assert_eq!([24, 25, 26].map(|x| block(&mut cluster, [x, 1, 26])), [STONE, AIR, CHEST]);
    let after = mark(&mut cluster, HERE);
    assert_eq!((after.durable_digest, after.slices), (new.durable_digest, new.slices));
    assert_eq!(tape.run(&mut cluster, Command::Status), Reply::NotFound);
    assert_eq!(cluster.replica(ada).recording, None, "players are told that it has ended");
}

#[test]
fn a_kill_at_any_step_of_a_pause_and_a_resume_leaves_one_timeline_whole() {
    let mut outcomes = [0; 2];
    at_each_step(|steps| {
        let mut cluster = sandbox();
        let (tape, players, marks) = busy(&mut cluster, Terms::default(), 25);
        // A moment with no fuse or fire, so that its durable digest lasts.
        let (present, first) =
            (mark(&mut cluster, HERE), tape.status(&mut cluster, Command::Status).first_tick);
        tape.seek(&mut cluster, first);
        let past = mark(&mut cluster, HERE);
        assert!(past.durable_digest != present.durable_digest && !marks.is_empty());
        cluster.delay(HERE, Node::Disk(HERE), 5);
        let ticket = cluster.post(HERE, tape.request(Control::Resume));
        steps.take(&mut cluster, |it| it.reply(ticket).is_some());
        cluster.kill(HERE);
        converge(&mut cluster, &players);
        let digest = mark(&mut cluster, HERE).durable_digest;
        outcomes[[&present, &past].iter().position(|it| it.durable_digest == digest).unwrap()] += 1;
        assert_eq!(gold(&mut cluster), 150);
    });
    assert!(outcomes[0] > 0 && outcomes[1] > 0, "{outcomes:?}");
}

#[test]
fn a_fuse_that_had_gone_off_burns_again_after_a_resume() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    cluster.act(ada, place([28, 1, 28], TNT)).unwrap();
    let tape = Tape::here(&mut cluster);
    cluster.act(ada, Action::Ignite { at: BlockPos([28, 1, 28]) }).unwrap();
    let lit = mark(&mut cluster, HERE);
    cluster.run_ms(4000);
    tape.seek(&mut cluster, lit.tick);
    cluster.run_ms(4000);
    assert_eq!(block(&mut cluster, [28, 0, 28]), DIRT, "time stands still in a pause");
    tape.control(&mut cluster, Control::Resume);
    cluster.restart(HERE);
    cluster.run_ms(1000);
    assert_eq!(block(&mut cluster, [28, 1, 28]), TNT);
    cluster.run_ms(1500);
    assert_eq!(block(&mut cluster, [28, 0, 28]), AIR);
}

#[test]
fn a_seek_reaches_chunks_that_have_been_unloaded_since() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    let tape = Tape::here(&mut cluster);
    let before = mark(&mut cluster, HERE);
    cluster.act(ada, place([24, 1, 26], CHEST)).unwrap();
    cluster.leave(ada);
    cluster.run_ms(40_000);
    assert_eq!(cluster.zone(HERE).unwrap().status().loaded_chunks, 0);
    before.matches(&tape.view(&mut cluster, before.tick));
    cluster.run_ms(40_000);
    before.matches(&tape.seek(&mut cluster, before.tick));
    cluster.run_ms(40_000);
    tape.control(&mut cluster, Control::Cancel);
    assert_eq!(block(&mut cluster, [24, 1, 26]), CHEST);
}

#[test]
fn the_ring_drops_its_oldest_ticks_and_names_those_that_it_keeps() {
    let mut cluster = sandbox();
    let terms = Terms { watch_only: true, memory_mib: Some(1), ..Terms::default() };
    let (tape, _, marks) = busy(&mut cluster, terms, 20);
    cluster.run_ms(500_000);
    let newest = mark(&mut cluster, HERE);
    let kept = tape.status(&mut cluster, Command::Status);
    assert!(
        kept.first_tick > marks[19].tick && (800 << 10..=1 << 20).contains(&kept.bytes),
        "{kept:?}"
    );
    for tick in [marks[0].tick, Tick(kept.last_tick.0 + 1000)] {
        says(
            tape.run(&mut cluster, Command::View(tick)),
            &format!("keeps {} to ", kept.first_tick.0),
        );
    }
    assert_eq!(tape.view(&mut cluster, kept.first_tick).slices, newest.slices);
    newest.matches(&tape.view(&mut cluster, newest.tick));

    tape.run(&mut cluster, Command::Stop);
    let tape = Tape::start(&mut cluster, HERE, Terms { seconds: Some(8), ..terms });
    cluster.run_ms(30_000);
    let kept = tape.status(&mut cluster, Command::Status);
    assert!((160..180).contains(&(kept.last_tick.0 - kept.first_tick.0)), "{kept:?}");
}

#[test]
fn a_slice_that_changes_once_a_minute_stores_one_snapshot_a_minute() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    let tape = Tape::here(&mut cluster);
    let at_first = tape.status(&mut cluster, Command::Status).slice_snapshots;
    for y in 1..=3 {
        cluster.act(ada, place([24, y, 26], STONE)).unwrap();
        cluster.run_ms(60_000);
    }
    let slices = cluster.zone(HERE).unwrap().world().slices().len();
    assert!(at_first <= slices);
    assert_eq!(tape.status(&mut cluster, Command::Status).slice_snapshots, slices + 3);
}

#[test]
fn a_recording_that_fails_restarts_alone_and_says_what_it_lost() {
    let mut cluster = sandbox();
    let (tape, players, marks) = busy(&mut cluster, Terms::default(), 20);
    let present = mark(&mut cluster, HERE);
    tape.seek(&mut cluster, marks[3].tick);
    let kept = tape.status(&mut cluster, Command::Status);
    tape.run(&mut cluster, Command::Crash);
    converge(&mut cluster, &players);
    let again = mark(&mut cluster, HERE);
    let status = tape.status(&mut cluster, Command::Status);
    assert_eq!((status.lost, status.paused_at), (Some([kept.first_tick, kept.last_tick]), None));
    assert_eq!(
        (again.durable_digest, cluster.zone(HERE).unwrap().status().restarts),
        (present.durable_digest, 0)
    );
    says(tape.run(&mut cluster, Command::View(marks[3].tick)), "not in the recording");
    again.matches(&tape.seek(&mut cluster, again.tick));
}

#[test]
fn what_cannot_be_done_is_refused_and_changes_nothing() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    let endless = Terms { seconds: Some(1 << 40), ..Terms::default() };
    says(cluster.insist(HERE, Request::Record(endless)), "seconds is 1099511627776");
    let tape = Tape::here(&mut cluster);
    says(cluster.insist(HERE, Request::Record(Terms::default())), "already running");
    says(cluster.insist(HERE, tape.request(Control::Resume)), "not paused");
    says(cluster.insist(HERE, tape.request(Control::Playback(f64::NAN))), "a speed is from");
    says(cluster.insist(HERE, tape.request(Control::Seek(Tick(0)))), "not in the recording");
    let before = mark(&mut cluster, HERE);
    assert_eq!(cluster.zone(HERE).unwrap().paused_at(), None);

    tape.seek(&mut cluster, before.tick);
    assert!(cluster.act(ada, place([24, 1, 26], STONE)).unwrap_err().contains("paused at tick"));
    says(cluster.order(ada, Order::Give { item: GOLD, count: 1 }).unwrap(), "paused");
    cluster.input(ada, Input { walk: [1.0, 0.0] });
    cluster.run_ticks(5);
    assert_eq!(mark(&mut cluster, HERE), before);
}

#[test]
fn a_clean_stop_in_a_pause_saves_the_present() {
    let mut cluster = sandbox();
    let (tape, players, marks) = busy(&mut cluster, Terms::default(), 20);
    let (present, stood) = (mark(&mut cluster, HERE), cluster.avatar(players[0]).transform);
    tape.seek(&mut cluster, marks[0].tick);
    cluster.run_ms(70_000);
    cluster.stop(HERE);
    cluster.run_ticks(2);
    converge(&mut cluster, &players);
    assert_eq!(mark(&mut cluster, HERE).durable_digest, present.durable_digest);
    assert_eq!(cluster.avatar(players[0]).transform, stood);
}
