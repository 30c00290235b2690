//! Logins, offline players, and what is refused.

use crate::harness::*;
use everzone_protocol::{
    limits::ANSWERS_KEPT,
    play::ServerMessage::{self, Ack, Error, Refused, Waiting},
    request::{Order, Reply},
};
use everzone_sandbox::names::*;
use everzone_sim::GatewayId;
use everzone_world::Position;

#[test]
fn the_newest_session_wins_over_two_gateways() {
    let cluster = &mut sandbox();
    let mut old = join_at(cluster, "ada", WEST);
    cluster.give(old, GOLD, 3);
    for gateway in [1, 0, 0].map(GatewayId) {
        let new = cluster.connect("Ada", gateway);
        cluster.act(new, eat(1)).unwrap();
        assert_eq!(cluster.session(old).closed(), Some("the player has joined from elsewhere"));
        assert_eq!(cluster.id_of(old), cluster.id_of(new));
        old = new;
    }
    assert_eq!(gold(cluster), 0);
}

#[test]
fn a_stale_session_that_comes_back_is_refused_and_changes_nothing() {
    let cluster = &mut sandbox();
    let (old, [west, _]) = (join_at(cluster, "ada", WEST), sides(cluster));
    cluster.give(old, GOLD, 3);
    cluster.partition(GatewayId(0), west);
    cluster.send(old, eat(1));
    let new = cluster.connect("ada", GatewayId(1));
    cluster.run_until(|it| it.session(new).is_playing());
    // The session's number must outlast a crossing and a restart.
    cluster.act(new, place(EAST_BLOCK, STONE)).unwrap();
    cluster.restart(cluster.zone_of(new));
    cluster.leave(new);
    cluster.heal();
    cluster.run_until(|it| it.session(old).closed().is_some());
    assert_eq!(held(cluster, new), 3);
}

#[test]
fn an_offline_player_takes_no_slot_and_can_be_given_items_and_teleported() {
    let cluster = &mut sandbox();
    let (ada, far) = (join_at(cluster, "ada", WEST), [120.0, 1.0, 120.0]);
    cluster.leave(ada);
    cluster.run_until(|it| it.worlds().all(|world| world.dynamic_count() == 0));
    cluster.give(ada, GOLD, 9);
    cluster.teleport(ada, far);
    assert!(cluster.worlds().all(|world| world.dynamic_count() == 0));
    assert_eq!(gold(cluster), 9);

    cluster.reconnect(ada, GatewayId(1));
    cluster.settle();
    assert_eq!(cluster.replica(ada).you.count(GOLD), 9);
    assert_eq!(cluster.avatar(ada).position(), far.into());
}

#[test]
fn a_login_waits_while_the_players_zone_or_home_is_down() {
    let cluster = &mut sandbox();
    let ada = cluster.join("ada");
    let home = cluster.id_of(ada).birthplace().unwrap();
    cluster.teleport(ada, if home == sides(cluster)[0] { EAST } else { WEST });
    cluster.settle();
    for zone in [home, cluster.zone_of(ada)] {
        cluster.kill(zone);
        let again = cluster.connect("ada", GatewayId(0));
        cluster.run_ticks(400);
        assert_eq!(cluster.told(again), [Waiting { waiting: true }]);
        cluster.restart(zone);
        cluster.run_until(|it| it.session(again).is_playing());
    }
}

fn reason(message: ServerMessage) -> String {
    match message {
        Refused { reason, .. } | Error { reason, .. } => reason,
        other => panic!("{other:?} is no refusal"),
    }
}

#[test]
fn an_id_out_of_order_is_refused_and_is_not_used_up() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    cluster.give(ada, GOLD, 3);
    assert_eq!(
        reason(act_as(cluster, ada, 2, eat(1))),
        "action 2 is out of order: the next id is 1"
    );
    assert!(reason(act_as(cluster, ada, u64::MAX, eat(1))).contains("out of order"));
    assert_eq!(reason(act_as(cluster, ada, 0, eat(1))), "action ids count up from 1");
    assert_eq!(held(cluster, ada), 3);
    assert!(matches!(act_as(cluster, ada, 1, eat(1)), Ack { id: 1, .. }));
    assert!(matches!(act_as(cluster, ada, 2, eat(1)), Ack { id: 2, .. }));
}

#[test]
fn a_resent_id_gets_its_first_answer_in_any_zone_until_it_expires() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    cluster.give(ada, GOLD, 1000);
    let tick = cluster.act(ada, eat(1)).unwrap();
    (1..ANSWERS_KEPT).for_each(|_| _ = cluster.send(ada, eat(1)));
    cluster.teleport(ada, EAST);
    cluster.settle();
    cluster.restart(cluster.zone_of(ada));
    cluster.settle();
    assert_eq!(act_as(cluster, ada, 1, eat(500)), Ack { id: 1, tick });

    (0..2).for_each(|_| _ = cluster.act(ada, eat(1)).unwrap());
    assert!(reason(act_as(cluster, ada, 1, eat(500))).contains("expired"));
    assert_eq!(held(cluster, ada), 1000 - ANSWERS_KEPT - 2);
}

#[test]
fn a_teleport_outside_the_world_is_refused_and_changes_nothing() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    for outside in [[128.0, 1.0, 5.0], [5.0, 1.0, -0.01], [5.0, 500.0, 5.0]] {
        let reply = cluster.order(ada, Order::Teleport(Position::from_metres(outside).unwrap()));
        assert!(matches!(reply, Some(Reply::Refused(why)) if why.contains("outside the world")));
        assert_eq!(cluster.avatar(ada).position(), WEST.into());
    }
}

#[test]
fn a_session_that_was_told_to_wait_stops_waiting_on_its_next_welcome() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    cluster.partition(GatewayId(0), cluster.zone_of(ada));
    cluster.run_until(|it| it.session(ada).is_waiting());
    cluster.reconnect(ada, GatewayId(1));
    cluster.run_until(|it| it.session(ada).is_playing());
    assert!(!cluster.session(ada).is_waiting());
}
