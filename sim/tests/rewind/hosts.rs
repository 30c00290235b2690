//! A host steers over `/play`, and everyone in the zone is told.

use crate::harness::*;
use everzone_client::Control;
use everzone_protocol::{
    play::ServerMessage,
    recording::{Command, Terms},
};
use everzone_sandbox::{Input, names::*};
use everzone_sim::{Cluster, GatewayId, Player};
use everzone_world::Tick;
use std::{cell::RefCell, collections::BTreeSet, rc::Rc};

/// Ada hosts ten seconds of Bob walking.
fn hosted() -> (Cluster, Tape, [Player; 2], Tick) {
    let mut cluster = sandbox();
    let players = ["ada", "bob"].map(|name| join_at(&mut cluster, name, MIDDLE));
    let tape =
        Tape::start(&mut cluster, HERE, Terms { host: "Ada".parse().ok(), ..Terms::default() });
    cluster.input(players[1], Input { walk: [0.2, 0.1] });
    cluster.run_ms(10_000);
    let first = tape.status(&mut cluster, Command::Status).first_tick;
    (cluster, tape, players, first)
}

fn paused_at(cluster: &Cluster, player: Player) -> Option<Tick> {
    cluster.replica(player).recording.as_ref()?.paused_at
}

#[test]
fn only_the_host_may_seek() {
    let (mut cluster, _, [ada, bob], first) = hosted();
    cluster.control(bob, Control::Seek(first));
    cluster.run_ticks(3);
    let told = cluster.told(bob).last().unwrap();
    assert!(matches!(told, ServerMessage::Error { reason, .. } if reason.contains("not the host")));
    assert_eq!(paused_at(&cluster, ada), None);

    cluster.control(ada, Control::Seek(first));
    cluster.run_until(|it| paused_at(it, bob) == Some(first));
    converge(&mut cluster, &[ada, bob]);
    assert_eq!(cluster.avatar(bob).position(), MIDDLE.into());
    cluster.control(ada, Control::Resume);
    cluster.run_until(|it| paused_at(it, bob).is_none());
    cluster.act(bob, place([24, 1, 26], STONE)).unwrap();
}

#[test]
fn a_drag_faster_than_ticks_is_coalesced_and_ends_where_it_was_let_go() {
    let (mut cluster, _, [ada, bob], first) = hosted();
    let shown = Rc::new(RefCell::new(BTreeSet::new()));
    let seen = shown.clone();
    cluster.observe(bob, move |it, _| {
        seen.borrow_mut().extend(it.recording.as_ref().unwrap().paused_at)
    });
    for step in 0..200 {
        cluster.control(ada, Control::Seek(Tick(first.0 + step)));
        cluster.run_ms(2);
    }
    cluster.run_ticks(3);
    assert_eq!(paused_at(&cluster, bob), Some(Tick(first.0 + 199)));
    assert!((8..=20).contains(&shown.borrow().len()), "{shown:?} in eight ticks");
}

#[test]
fn playback_runs_at_its_speed_either_way_and_stops_at_the_ends() {
    let (mut cluster, tape, [ada, bob], first) = hosted();
    tape.seek(&mut cluster, first);
    for (speed, ticks) in [(0.5, 20), (3.0, 120), (-2.0, -80)] {
        let from = paused_at(&cluster, bob).unwrap_or(first);
        cluster.control(ada, Control::Playback(speed));
        cluster.run_ticks(40);
        cluster.control(ada, Control::Playback(0.0));
        cluster.run_ticks(4);
        let moved = paused_at(&cluster, bob).unwrap().0 as i64 - from.0 as i64;
        assert!((moved - ticks).abs() as f64 <= 2.0 * f64::abs(speed), "{moved} at {speed}");
        converge(&mut cluster, &[ada, bob]);
    }
    cluster.control(ada, Control::Playback(16.0));
    cluster.run_ticks(40);
    let status = tape.status(&mut cluster, Command::Status);
    assert_eq!((status.paused_at, status.speed), (Some(status.last_tick), 0.0));
}

#[test]
fn a_host_who_reconnects_still_steers_and_one_who_stays_away_is_cancelled() {
    let (mut cluster, _, [ada, bob], first) = hosted();
    cluster.control(ada, Control::Seek(first));
    cluster.run_ticks(3);
    cluster.reconnect(ada, GatewayId(1));
    cluster.run_ms(5000);
    assert_eq!(paused_at(&cluster, ada), Some(first));
    cluster.control(ada, Control::Seek(Tick(first.0 + 9)));
    cluster.run_until(|it| paused_at(it, bob) == Some(Tick(first.0 + 9)));
    cluster.leave(ada);
    cluster.run_ms(299_000);
    assert!(paused_at(&cluster, bob).is_some());
    cluster.run_ms(2000);
    assert_eq!(paused_at(&cluster, bob), None);
    assert!(cluster.avatar(bob).position().x > MIDDLE[0] + 9.0, "the present is back");
}
