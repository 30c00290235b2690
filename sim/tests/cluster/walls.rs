//! Zones that are down or full.

use crate::{aviary::*, harness::*};
use everzone_protocol::request::{Order, Reply};
use everzone_sandbox::{Input, names::*};
use everzone_sim::Cluster;
use everzone_world::{BlockPos, Position, Presence, Slots, ZoneId};

fn assert_is_a_wall(close: impl FnOnce(&mut Cluster, ZoneId)) {
    let cluster = &mut sandbox();
    let (ada, [west, east]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let bob = join_at(cluster, "bob", [20.0, 1.0, 100.0]);
    close(cluster, east);
    cluster.run_ticks(5);

    let refusal = cluster.act(ada, place(EAST_BLOCK, STONE)).unwrap_err();
    assert!(refusal.contains("cannot be reached right now"), "{refusal}");
    let far = Position::from_metres([120.0, 1.0, 20.0]).unwrap();
    assert!(matches!(cluster.order(ada, Order::Teleport(far)), Some(Reply::Unavailable(_))));
    cluster.act(ada, place(WEST_BLOCK, STONE)).unwrap();
    cluster.act(bob, place(BlockPos([22, 1, 100]), STONE)).unwrap();
    cluster.input(ada, Input { walk: [1.0, 0.0] });
    cluster.run_ticks(120);
    assert_eq!(cluster.zone_of(ada), west);
    assert!((75.0..77.0).contains(&cluster.avatar(ada).position().x));
    // She can still walk back.
    cluster.input(ada, Input { walk: [-1.0, 0.0] });
    cluster.run_until(|it| it.avatar(ada).position().x < 70.0);

    cluster.heal();
    cluster.input(ada, Input { walk: [1.0, 0.0] });
    cluster.run_until(|it| it.zone_of(ada) == east);
}

#[test]
fn a_zone_that_is_down_is_a_wall_and_the_rest_play_on() {
    assert_is_a_wall(|cluster, zone| cluster.kill(zone));
}

#[test]
fn a_zone_that_is_full_is_a_wall_and_the_rest_play_on() {
    assert_is_a_wall(|it, zone| it.restart_with_slots(zone, Slots { total: 55, for_players: 0 }));
}

#[test]
fn an_arrival_that_does_not_fit_waits_and_is_then_admitted() {
    let cluster = &mut aviary();
    let (ada, [west, east]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let bob = join_at(cluster, "bob", EAST);
    cluster.restart_with_slots(east, Slots { total: 57, for_players: 0 });
    cluster.run_ticks(5);
    let presence = |it: &Cluster, id| it.zone(east).unwrap().world().presence(id);

    // The west does not hear that the east has filled up.
    cluster.stall(east, west);
    cluster.act(bob, Deed::Litter(EAST)).unwrap();
    cluster.act(ada, Deed::Litter([100.0, 1.0, 20.0])).unwrap();
    cluster.run_ticks(3);
    let litter = cluster.zone(east).unwrap().world().saved_entities().next().unwrap().id;
    cluster.restart(east);
    cluster.mend(east, west);
    cluster.run_ticks(100);
    assert_eq!(presence(cluster, litter), Presence::Saved);

    cluster.leave(bob);
    cluster.run_until(|it| presence(it, litter) == Presence::Live);
}

#[test]
fn a_player_who_arrives_in_a_full_zone_waits_and_then_plays_on() {
    let cluster = &mut sandbox();
    let (ada, [west, east]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let bob = join_at(cluster, "bob", [100.0, 1.0, 100.0]);
    cluster.restart_with_slots(east, Slots { total: 60, for_players: 0 });
    cluster.act(ada, place(WEST_BLOCK, STONE)).unwrap();
    cluster.run_ticks(5);
    cluster.delay(east, west, 1000);
    cluster.teleport(bob, EAST);
    let build = cluster.send(ada, place(EAST_BLOCK, STONE));
    cluster.run_ticks(100);
    assert_eq!(cluster.zone(east).unwrap().world().presence(cluster.id_of(ada)), Presence::Saved);
    assert_eq!(cluster.answer(ada, build), None);

    cluster.leave(bob);
    cluster.wait_for(ada, build).unwrap();
}

#[test]
fn of_two_players_who_reach_the_last_slots_together_one_crosses_and_one_can_turn_back() {
    let cluster = &mut sandbox();
    let players = ["ada", "bob"].map(|name| join_at(cluster, name, WEST));
    let [west, east] = sides(cluster);
    cluster.restart_with_slots(east, Slots { total: 60, for_players: 0 });
    cluster.run_ticks(5);
    players.into_iter().for_each(|player| cluster.input(player, Input { walk: [1.0, 0.0] }));
    cluster.run_ticks(100);
    let left: Vec<_> = players.into_iter().filter(|&it| cluster.zone_of(it) == west).collect();
    assert_eq!(left.len(), 1);
    cluster.input(left[0], Input { walk: [-1.0, 0.0] });
    cluster.run_until(|it| it.avatar(left[0]).position().x < 60.0);
}
