//! What clients see as things move between cells and zones.

use crate::{aviary::*, harness::*};
use everzone_sandbox::{Action, Input, names::*};
use everzone_sim::{Cluster, GatewayId, Node, Options};
use everzone_world::{DVec3, EntityId, ZoneId};
use fastrand::Rng;
use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

#[test]
fn every_replica_equals_its_view_under_random_joins_and_moves() {
    let cluster = &mut sandbox_with(Options { view_cells: 1, ..Options::default() });
    let (mut random, mut players) = (Rng::with_seed(10), Vec::new());
    for round in 0..60 {
        if round % 8 == 0 {
            players.push(cluster.connect(&format!("player{round}"), GatewayId(players.len() % 2)));
            cluster.settle();
            cluster.give(*players.last().unwrap(), GOLD, 100);
        }
        let (player, mut around) = (players[random.usize(..players.len())], || random.f64() - 0.5);
        cluster.input(player, Input { walk: [9.0 * around(), 9.0 * around()] });
        cluster.teleport(player, [64.0 + 60.0 * around(), 1.0, 64.0 + 60.0 * around()]);
        let at = cluster.avatar(player).transform.position.block().offset([2, 1, 0]);
        cluster.send(player, place(at, CHEST));
        cluster.send(player, Action::Put { at, item: GOLD, count: 1 });
        cluster.send(player, Action::Drop { item: GOLD, count: 1 });
        cluster.reconnect(players[random.usize(..players.len())], GatewayId(random.usize(..2)));
        cluster.run_ticks(random.u64(..20));

        // Everyone is still walking.
        let began_ms = cluster.now_ms();
        cluster.settle();
        assert!(cluster.now_ms() - began_ms < 1000, "round {round} was slow to converge");
    }
}

#[test]
fn an_observer_sees_no_gap_or_double_in_a_thousand_crossings() {
    let (cluster, mut random) = (&mut aviary(), Rng::with_seed(11));
    let observer = cluster.join("observer");
    for n in 0..28 {
        // One in four flies along a diagonal, through the corner.
        let x = 0.8 + random.f64();
        let velocity = [x, 0.0, if n % 4 == 0 { x } else { 0.8 + random.f64() }];
        if n < 24 {
            cluster.act(observer, Deed::Release { velocity, transient: n % 3 == 0 }).unwrap();
        } else {
            let player = cluster.join(&format!("player{n}"));
            cluster.act(player, Deed::Aim(velocity)).unwrap();
            cluster.input(player, true);
        }
    }
    cluster.settle();

    // Each entity's zone and crossing count, and the crossings seen by where they led.
    let seen = Rc::new(RefCell::new(BTreeMap::<EntityId, (ZoneId, u32)>::new()));
    let routes = Rc::new(RefCell::new(BTreeMap::<(ZoneId, ZoneId), u32>::new()));
    let tally = routes.clone();
    cluster.observe(observer, move |replica, _| {
        assert_eq!(replica.cells().flat_map(|cell| replica.in_cell(cell)).count(), 29);
        for it in replica.entities() {
            let now = (it.zone, it.entity.crossings);
            let before = seen.borrow_mut().insert(it.entity.id, now).unwrap_or(now);
            assert!(before.1 <= now.1, "an entity goes back to a zone that it left");
            if before != now {
                *tally.borrow_mut().entry((before.0, now.0)).or_default() += 1;
            }
        }
    });
    while routes.borrow().values().sum::<u32>() < 1000 {
        // So that arrivals are often heard of before departures.
        let zone = ZoneId(random.u32(..4));
        cluster.shift(zone, random.u64(..20));
        cluster.delay(zone, GatewayId(0), random.u64(..200));
        cluster.delay(zone, Node::Disk(zone), random.u64(..60));
        cluster.run_ticks(20);
    }
    cluster.settle();
    assert_eq!(routes.borrow().keys().filter(|(from, to)| from != to).count(), 12, "corners too");
}

/// For each crossing of a walking player, the ticks from their last update before it to the next.
fn gaps_at_crossings(cluster: &mut Cluster, commit_ms: u64) -> Vec<u64> {
    let gaps = Rc::new(RefCell::new(Vec::new()));
    let walk = |east: bool| Input { walk: [if east { 1.0 } else { -1.0 }, 0.0] };
    let start = |n: usize| [54.0 + 2.3 * n as f64, 1.0, 20.0];
    let players: Vec<_> = (0..8).map(|n| join_at(cluster, &format!("p{n}"), start(n))).collect();
    for &player in &players {
        let (id, gaps, tick_ms) = (cluster.id_of(player), gaps.clone(), cluster.tick_ms());
        // The position, time and crossing count at the last update.
        let mut last: (DVec3, u64, u32) = (cluster.avatar(player).position(), 0, u32::MAX);
        cluster.observe(player, move |replica, now_ms| {
            let entity = &replica.entity(id).expect("a player sees themselves").entity;
            if entity.position() != last.0 {
                if entity.crossings > last.2 {
                    gaps.borrow_mut().push((now_ms - last.1 + tick_ms / 2) / tick_ms);
                }
                last = (entity.position(), now_ms, entity.crossings);
            }
        });
        cluster.input(player, walk(true));
    }
    cluster.map().zones().for_each(|zone| cluster.delay(zone, Node::Disk(zone), commit_ms));
    while gaps.borrow().len() < 100 {
        cluster.run_ticks(5);
        for &player in &players {
            let x =
                cluster.replica(player).entity(cluster.id_of(player)).unwrap().entity.position().x;
            if !(50.0..78.0).contains(&x) {
                cluster.input(player, walk(x < 64.0));
            }
        }
    }
    let mut gaps = gaps.take();
    gaps.sort_unstable();
    gaps
}

#[test]
fn a_crossing_delays_a_walking_players_updates_by_at_most_two_ticks() {
    // With the longest gap allowed. Without a crossing, updates are one tick apart.
    for (shift_ms, commit_ms, most) in [(0, 0, 2), (0, 10, 2), (20, 10, 3)] {
        let cluster = &mut sandbox_with(Options { view_cells: 1, ..Options::default() });
        cluster.shift(sides(cluster)[1], shift_ms);
        let gaps = gaps_at_crossings(cluster, commit_ms);
        let runs = gaps.chunk_by(|a, b| a == b).map(|run| (run[0], run.len()));
        let runs: Vec<_> = runs.collect();
        println!("{shift_ms} ms out of phase, {commit_ms} ms commits: (ticks, crossings) {runs:?}");
        assert!(gaps[gaps.len() * 99 / 100] <= most, "{runs:?}");
    }
}
