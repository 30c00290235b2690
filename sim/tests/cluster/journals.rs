//! Disks that stall, lose motion, or come back as another journal.

use crate::harness::*;
use everzone_protocol::{
    play::ServerMessage::Error,
    request::{Order, Reply},
};
use everzone_sandbox::{Input, WALK_M_PER_S, names::*};
use everzone_sim::{Cluster, Lie, Node, Player};

#[test]
fn a_zone_whose_journal_stalls_refuses_work_says_why_and_recovers() {
    let cluster = &mut sandbox();
    let (ada, [west, _]) = (join_at(cluster, "ada", WEST), sides(cluster));
    let bob = join_at(cluster, "bob", EAST);
    cluster.give(ada, GOLD, 5);
    cluster.stall(west, Node::Disk(west));
    let first = cluster.send(ada, eat(1));
    cluster.run_until(|it| it.zone(west).unwrap().status().state == "backlogged");
    let second = cluster.send(ada, eat(1));
    let reply = cluster.order(ada, Order::Give { item: GOLD, count: 1 });
    assert_eq!(reply, Some(Reply::Unavailable("the zone's disk is not keeping up".into())));
    cluster.act(bob, place(EAST_BLOCK, STONE)).unwrap();
    assert!(
        matches!(cluster.told(ada).last(), Some(Error { reason, .. }) if reason.contains("disk"))
    );
    assert_eq!([first, second].map(|it| cluster.answer(ada, it)), [None, None]);

    cluster.settle();
    assert!([first, second].iter().all(|&it| cluster.answer(ada, it).unwrap().is_ok()));
    assert_eq!(held(cluster, ada), 3);
}

#[test]
fn a_kill_loses_at_most_a_second_of_motion() {
    let cluster = &mut sandbox();
    let (ada, [west, _]) = (join_at(cluster, "ada", WEST), sides(cluster));
    cluster.input(ada, Input { walk: [1.0, 0.0] });
    let lost_s = (20..45).map(|ticks| {
        cluster.teleport(ada, [5.0, 1.0, 20.0]);
        cluster.delay(west, Node::Disk(west), 150);
        cluster.run_ticks(ticks);
        let before = cluster.avatar(ada).position();
        cluster.restart(west);
        let lost_s = before.distance(cluster.avatar(ada).position()) / WALK_M_PER_S;
        cluster.settle();
        lost_s
    });
    let most = lost_s.fold(0.0, f64::max);
    assert!(most > 0.0 && most <= 1.0, "{most} s were lost");
}

/// Neither side may send the other anything, both say why, and the one at fault stops playing.
fn assert_shut_out(cluster: &mut Cluster, ada: Player, why: &str) {
    let [west, east] = sides(cluster);
    cluster.run_ticks(10);
    let problems = cluster.zone(west).unwrap().status().problems;
    assert!(problems.iter().any(|it| it.contains(&format!("zone {east} {why}"))), "{problems:?}");
    let problems = cluster.zone(east).unwrap().status().problems;
    assert!(problems.iter().any(|it| it.contains(&format!("zone {west} "))), "{problems:?}");
    assert_eq!(
        [west, east].map(|it| cluster.zone(it).unwrap().status().state),
        ["running", "stale"]
    );
    cluster.act(ada, place(EAST_BLOCK, WOOD)).unwrap_err();
    assert_eq!(cluster.entity(cluster.id_of(ada)).unwrap().0, west);
    cluster.act(ada, place(WEST_BLOCK, WOOD)).unwrap();
}

#[test]
fn a_zone_on_a_fresh_journal_is_refused_by_its_neighbours() {
    let cluster = &mut sandbox();
    let ada = join_at(cluster, "ada", WEST);
    cluster.stop_checking();
    cluster.wipe(sides(cluster)[1]);
    assert_shut_out(cluster, ada, "has another journal");
}

#[test]
fn a_zone_on_an_older_journal_is_refused_whichever_way_the_forgotten_mail_went() {
    for (from, to) in [(WEST, EAST), (EAST, WEST)] {
        let cluster = &mut sandbox();
        let (ada, bob) = (join_at(cluster, "ada", WEST), join_at(cluster, "bob", from));
        let [_, east] = sides(cluster);
        cluster.lie(east, Some(Lie::Forgetful));
        cluster.teleport(bob, to);
        cluster.settle();
        cluster.stop_checking();
        cluster.lie(east, None);
        cluster.restart(east);
        assert_shut_out(cluster, ada, "disagrees about past mail");
    }
}

#[test]
fn an_older_journal_that_has_forgotten_only_its_own_edits_stops_its_zone() {
    let cluster = &mut sandbox();
    let (bob, [_, east]) = (join_at(cluster, "bob", EAST), sides(cluster));
    cluster.run_ticks(40);
    cluster.lie(east, Some(Lie::Forgetful));
    cluster.stop_checking();
    cluster.act(bob, place(EAST_BLOCK, STONE)).unwrap();
    cluster.run_ticks(5);
    cluster.lie(east, None);
    cluster.restart(east);
    cluster.run_until(|it| it.zone(east).unwrap().status().state == "stale");
    let refused = cluster.order(bob, Order::Give { item: GOLD, count: 1 });
    assert_eq!(refused, Some(Reply::Unavailable("the zone's journal is not its latest".into())));
    assert!(cluster.verify().damage.concat().contains(&format!("zone {east}'s journal")));
}
