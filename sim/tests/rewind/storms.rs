//! One seed picks the play, the rewinds and the faults. `STORMS=a..b` runs other seeds.

use crate::{cup::*, harness::*};
use everzone_client::Control;
use everzone_protocol::{
    recording::{Command, Terms},
    request::Request,
};
use everzone_sandbox::{Input, names::*};
use everzone_sim::{Cluster, GatewayId, Node};
use everzone_world::{Tick, ZoneId};
use fastrand::Rng;

fn seeds(quick: u64) -> impl Iterator<Item = Rng> {
    let given = std::env::var("STORMS").unwrap_or(format!("0..{quick}"));
    let (first, end) = given.split_once("..").unwrap();
    (first.parse().unwrap()..end.parse().unwrap()).map(|seed: u64| {
        println!("STORMS={seed}..{}", seed + 1);
        Rng::with_seed(seed)
    })
}

fn strike(cluster: &mut Cluster, random: &mut Rng) {
    let nodes: Vec<Node> = cluster
        .servers()
        .into_iter()
        .chain(cluster.matches().into_iter().map(Node::Zone))
        .collect();
    let [a, b] = [(); 2].map(|()| *random.choice(&nodes).unwrap());
    match (random.u8(0..8), a) {
        (0, _) => cluster.kill(a),
        (1, _) => cluster.restart(a),
        (2, _) => cluster.cut(a, b),
        (3, _) => cluster.delay(a, b, random.u64(0..400)),
        (4, Node::Zone(zone)) => cluster.delay(a, Node::Disk(zone), random.u64(0..200)),
        _ => cluster.heal(),
    }
}

/// Does something to a zone's recording, without waiting.
fn steer(cluster: &mut Cluster, zone: ZoneId, random: &mut Rng) {
    let Some(status) = cluster.zone(zone).and_then(|zone| zone.status().recording) else {
        cluster.post(zone, Request::Record(Terms::default()));
        return;
    };
    let tick = Tick(random.u64(status.first_tick.0..=status.last_tick.0));
    let commands = match random.u8(0..10) {
        0..4 => vec![Command::Control(Control::Seek(tick)), Command::Control(Control::Resume)],
        4 => vec![Command::Control(Control::Seek(tick))],
        5 => vec![Command::Control(Control::Playback(-2.0))],
        6 => vec![Command::View(tick)],
        7 => vec![Command::Stop],
        _ => vec![Command::Control(Control::Cancel)],
    };
    commands.into_iter().for_each(|it| _ = cluster.post(zone, Request::Recording(status.id, it)));
}

fn stop_recordings(cluster: &mut Cluster) {
    cluster.heal();
    cluster.run_ms(1000);
    for zone in cluster.map().zones().chain(cluster.matches()) {
        let running = cluster.zone(zone).and_then(|zone| zone.status().recording);
        running.map(|status| Tape(status.id).run(cluster, Command::Stop));
    }
}

#[test]
fn no_item_or_player_is_lost_or_doubled_by_rewinds_at_a_busy_border() {
    for mut random in seeds(12) {
        let mut cluster = sandbox();
        let at = |n: usize| [56.5 + 16.0 * (n % 2) as f64, 1.0, 56.5 + 16.0 * (n / 2 % 2) as f64];
        let mut players: Vec<_> =
            (0..5).map(|n| join_at(&mut cluster, &format!("p{n}"), at(n))).collect();
        players.iter().for_each(|&player| cluster.give(player, GOLD, 20));
        for turn in 0..500 {
            let player = *random.choice(&players).unwrap();
            match random.u8(0..60) {
                0..2 => strike(&mut cluster, &mut random),
                2..6 => steer(&mut cluster, ZoneId(random.u32(0..2)), &mut random),
                6 => cluster.leave(player),
                7..10 => cluster.reconnect(player, GatewayId(random.usize(0..2))),
                10 if turn % 3 == 0 => {
                    players.push(cluster.connect(&format!("n{turn}"), GatewayId(0)))
                }
                _ if cluster.session(player).is_playing() => {
                    meddle(&mut cluster, player, &mut random)
                }
                _ => {}
            }
            cluster.run_ms(random.u64(0..120));
        }
        stop_recordings(&mut cluster);
        for &player in &players {
            cluster.input(player, Input::default());
            if !cluster.session(player).is_playing() {
                cluster.reconnect(player, GatewayId(0));
            }
        }
        cluster.run_until(|it| players.iter().all(|&player| it.session(player).is_playing()));
        cluster.run_ms(8000);
        converge(&mut cluster, &players);
        assert_eq!(gold(&mut cluster), 100);
        for zone in cluster.map().zones() {
            let before = mark(&mut cluster, zone).durable_digest;
            cluster.restart(zone);
            assert_eq!(mark(&mut cluster, zone).durable_digest, before, "zone {zone}'s journal");
        }
        converge(&mut cluster, &players);
        for player in players {
            let id = cluster.id_of(player);
            assert_eq!(cluster.worlds().filter(|world| world.held(id).is_some()).count(), 1);
        }
        assert_eq!(cluster.verify().damage, [""; 0]);
    }
}

/// Without rewinds, each acknowledged point is exactly one coin, wherever it was scored.
#[test]
fn every_player_comes_home_from_matches_with_each_point_paid_once() {
    for (rewinds, mut random) in [false, true].into_iter().cycle().zip(seeds(24)) {
        let mut cluster = cup();
        let players: Vec<_> = (0..5).map(|n| cluster.join(&format!("p{n}"))).collect();
        let mut points = Vec::new();
        for _ in 0..400 {
            let (player, id) =
                (*random.choice(&players).unwrap(), random.choice(cluster.matches()));
            match (random.u8(0..40), id) {
                (0..3, _) => strike(&mut cluster, &mut random),
                (3, _) => cluster.reconnect(player, GatewayId(random.usize(0..2))),
                (4..6, _) => _ = cluster.send(player, Move::Start),
                (6..12, Some(id)) => _ = cluster.send(player, Move::Enter(id)),
                (12..15, _) => _ = cluster.send(player, serde_json::json!({"type": "leave_match"})),
                (15, _) => _ = cluster.send(player, Move::End),
                (16..20, Some(id)) if rewinds => steer(&mut cluster, id, &mut random),
                _ => points.push((player, cluster.send(player, Move::Point))),
            }
            cluster.run_ms(random.u64(0..150));
        }
        cluster.heal();
        cluster.run_until(|it| players.iter().all(|&player| it.session(player).unanswered() == 0));
        stop_recordings(&mut cluster);
        cluster.matches().into_iter().for_each(|id| _ = ask(&mut cluster, id, Request::EndMatch));
        cluster.run_until(|it| it.matches().is_empty());
        arrive(&mut cluster, &players, None);
        cluster.run_ticks(10);
        for player in players {
            let is_acked =
                |it: &&(_, _)| it.0 == player && cluster.answer(player, it.1).unwrap().is_ok();
            let (acked, paid) = (
                points.iter().filter(is_acked).count() as u64,
                cluster.replica(player).you.count(GOLD),
            );
            assert!(paid == acked || rewinds && paid < acked, "{player:?} has {paid} for {acked}");
        }
        assert_eq!(cluster.verify().damage, [""; 0]);
    }
}
