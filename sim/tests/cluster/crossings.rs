//! Players and items going over borders, whatever breaks meanwhile.

use crate::harness::*;
use everzone_protocol::request::Order;
use everzone_sandbox::{Action, names::*};
use everzone_sim::{Cluster, GatewayId, Node, Player};
use everzone_world::{EntityId, Position};
use std::cell::Cell;

fn drop_gold(cluster: &mut Cluster, player: Player, at: [f64; 3], count: u64) {
    cluster.teleport(player, at);
    cluster.act(player, Action::Drop { item: GOLD, count }).unwrap();
}

fn owners(cluster: &Cluster, id: EntityId) -> usize {
    cluster.worlds().filter(|world| world.held(id).is_some()).count()
}

#[test]
fn a_deposit_on_the_crossing_tick_survives_either_side_dying_at_any_step() {
    for (slowed, killed) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let cluster = &mut sandbox();
        let (ada, sides, rounds) = (join_at(cluster, "ada", WEST), sides(cluster), Cell::new(0));
        cluster.give(ada, GOLD, 1000);
        let chests = [WEST_BLOCK, EAST_BLOCK];
        chests.into_iter().for_each(|at| _ = cluster.act(ada, place(at, CHEST)).unwrap());
        let begin = |cluster: &mut Cluster| {
            cluster.teleport(ada, WEST);
            cluster.run_ticks(3);
            cluster.slow(sides[slowed], 3);
            // The second takes her east in the tick that applies the first.
            let puts = chests.map(|at| cluster.send(ada, Action::Put { at, item: GOLD, count: 1 }));
            rounds.set(rounds.get() + 1);
            move |cluster: &Cluster| cluster.answer(ada, puts[1]).is_some()
        };
        let verify = |cluster: &mut Cluster| {
            let stored =
                chests.map(|at| cluster.replica(ada).block_entity(at).unwrap().count(GOLD));
            // A deposit that found the east a wall was refused, and changed nothing.
            assert!(stored[0] == rounds.get() && stored[1] <= rounds.get());
            assert_eq!(held(cluster, ada) + stored[0] + stored[1], 1000);
            assert_eq!(gold(cluster), 1000);
        };
        at_each_step(cluster, begin, |cluster| cluster.cut_power(sides[killed]), verify);
    }
}

#[test]
fn of_two_players_who_grab_one_pile_across_a_border_one_wins() {
    let cluster = &mut sandbox();
    let players = [join_at(cluster, "ada", WEST), join_at(cluster, "bob", EAST)];
    for (round, at) in (1..).zip([WEST, EAST, WEST, EAST]) {
        cluster.give(players[0], GOLD, 10);
        drop_gold(cluster, players[0], at, 10);
        players.into_iter().zip([WEST, EAST]).for_each(|(player, at)| cluster.teleport(player, at));
        cluster.settle();
        let grabs =
            players.map(|it| (it, cluster.send(it, Action::Pickup { item: GOLD, count: 10 })));
        let answers = grabs.map(|(player, grab)| cluster.wait_for(player, grab));
        assert_eq!(answers.iter().filter(|answer| answer.is_ok()).count(), 1, "{answers:?}");
        cluster.settle();
        assert_eq!(held(cluster, players[0]) + held(cluster, players[1]), round * 10);
    }
}

#[test]
fn a_player_has_one_owner_whenever_the_mail_is_delayed_repeated_or_dropped() {
    let cluster = &mut sandbox();
    let (ada, [west, east]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let id = cluster.id_of(ada);
    cluster.give(ada, GOLD, 7);
    for (from, to) in [(west, east), (east, west)] {
        let begin = |cluster: &mut Cluster| {
            cluster.teleport(ada, WEST);
            cluster.settle();
            cluster.send(ada, Action::Break { at: EAST_BLOCK });
            move |it: &Cluster| {
                it.zone_of(ada) == east && it.zone(west).unwrap().status().mail_backlog == 0
            }
        };
        // Holds back the letter or its acknowledgement for longer than any timeout, then loses it.
        let fault = |cluster: &mut Cluster| {
            cluster.stall(from, to);
            for tick in 0..160 {
                cluster.run_ticks(1);
                (tick % 70 == 69).then(|| cluster.cut(from, to));
                assert!(owners(cluster, id) <= 1);
            }
        };
        let verify = |it: &mut Cluster| assert_eq!((owners(it, id), gold(it)), (1, 7));
        at_each_step(cluster, begin, fault, verify);
    }
}

#[test]
fn a_join_killed_at_any_step_leaves_all_55_bones_or_none() {
    let (cluster, players) = (&mut sandbox(), Cell::new(0));
    let bodies = |cluster: &Cluster| {
        let taken: u32 = cluster.worlds().map(|world| world.dynamic_count()).sum();
        assert_eq!(taken % 56, 0);
        taken / 56
    };
    let newest = Cell::new(None);
    let begin = |cluster: &mut Cluster| {
        newest.take().inspect(|&player| cluster.leave(player));
        cluster.run_until(|it| bodies(it) == 0);
        let player = cluster.connect(&format!("player{}", players.get()), GatewayId(0));
        players.set(players.get() + 1);
        newest.set(Some(player));
        move |cluster: &Cluster| cluster.session(player).is_playing()
    };
    let fault = |cluster: &mut Cluster| {
        cluster.map().zones().for_each(|zone| cluster.restart(zone));
        assert!(bodies(cluster) <= 1);
    };
    let verify = |cluster: &mut Cluster| {
        let saved: usize = cluster.worlds().map(|world| world.saved_entities().count()).sum();
        assert_eq!((bodies(cluster), saved + 1), (1, players.get()));
    };
    at_each_step(cluster, begin, fault, verify);
}

#[test]
fn a_pickup_gathers_piles_from_every_zone_at_a_corner() {
    let cluster = &mut sandbox();
    let ada = cluster.join("ada");
    cluster.give(ada, GOLD, 12);
    // In a spiral, so that the next nearest pile is always another zone's.
    for n in 0..12 {
        let [x, z] = [[1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0], [1.0, -1.0]][n % 4];
        let out = 0.5 + 0.4 * n as f64;
        drop_gold(cluster, ada, [64.0 + x * out, 1.0, 64.0 + z * out], 1);
    }
    cluster.teleport(ada, [64.0, 1.0, 64.0]);
    cluster.settle();
    let refusal = cluster.act(ada, Action::Pickup { item: GOLD, count: 13 }).unwrap_err();
    assert_eq!(refusal, "not enough gold: 12 within reach, 13 needed");
    cluster.act(ada, Action::Pickup { item: GOLD, count: 12 }).unwrap();
    cluster.settle();
    assert_eq!((held(cluster, ada), gold(cluster)), (12, 12));
}

#[test]
fn a_pickup_finds_a_pile_that_the_copy_of_the_neighbour_does_not_show_yet() {
    let cluster = &mut sandbox();
    let (ada, bob) = (join_at(cluster, "ada", WEST), join_at(cluster, "bob", EAST));
    let ([west, east], pickup) = (sides(cluster), Action::Pickup { item: GOLD, count: 1 });
    cluster.give(bob, GOLD, 1);
    cluster.act(ada, &pickup).unwrap_err();
    cluster.teleport(ada, WEST);
    cluster.settle();

    cluster.delay(east, west, 1000);
    cluster.act(bob, Action::Drop { item: GOLD, count: 1 }).unwrap();
    cluster.act(ada, &pickup).unwrap();
}

#[test]
fn a_refusal_beside_a_zone_that_is_down_keeps_its_reason() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    cluster.act(ada, place(EAST_BLOCK, STONE)).unwrap();
    cluster.teleport(ada, WEST);
    cluster.run_ticks(5);
    cluster.kill(sides(cluster)[1]);
    cluster.run_ticks(2);
    assert!(cluster.act(ada, place(EAST_BLOCK, WOOD)).unwrap_err().contains("already stone"));
    let refusal = cluster.act(ada, Action::Pickup { item: GOLD, count: 1 }).unwrap_err();
    assert!(refusal.contains("not enough gold"), "{refusal}");
}

#[test]
fn a_teleport_that_is_committed_but_never_heard_of_still_arrives() {
    let cluster = &mut sandbox();
    let (ada, [west, _]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let far = Position::from_metres([120.0, 1.0, 120.0]).unwrap();
    cluster.stall(Node::Disk(west), west);
    cluster.post(west, cluster.order_for(ada, Order::Teleport(far)));
    cluster.run_ticks(5);
    assert_eq!(owners(cluster, cluster.id_of(ada)), 0);
    cluster.kill(west);
    cluster.settle();
    assert_eq!(cluster.avatar(ada).transform.position, far);
}

#[test]
fn a_pickup_does_not_chase_a_pile_whose_departure_was_seen_but_not_its_end() {
    let cluster = &mut sandbox();
    let (ada, bob) = (cluster.join("ada"), cluster.join("bob"));
    let (pickup, adas) = (|count| Action::Pickup { item: GOLD, count }, [62.0, 1.0, 64.5]);
    cluster.give(bob, GOLD, 3);
    for at in [[62.0, 1.0, 71.0], [69.0, 1.0, 62.0], [62.0, 1.0, 62.0]] {
        drop_gold(cluster, bob, at, 1);
    }
    cluster.teleport(ada, adas);
    cluster.settle();

    // Bob's pickup carries the pile nearest to Ada to a zone that hers cannot hear.
    cluster.partition(cluster.zone_of(ada), sides(cluster)[1]);
    cluster.act(bob, pickup(2)).unwrap();
    cluster.act(ada, pickup(1)).unwrap();
}
