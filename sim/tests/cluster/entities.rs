//! What game code sees of borders: nothing.

use crate::{aviary::*, harness::*};
use everzone_sandbox::names::STONE;

#[test]
fn a_crossing_fires_no_hook_and_keeps_references_alive() {
    let cluster = &mut aviary();
    let ada = cluster.join("ada");
    let shadows =
        [[2.0, 0.0, 2.0], [-2.0, 0.0, -2.0]].map(|by| spawn(cluster, ada, Deed::Shadow(by)));
    cluster.act(ada, Deed::Aim([0.5, 0.0, 0.3])).unwrap();
    cluster.input(ada, true);
    let id = cluster.id_of(ada);
    cluster.run_until(|it| it.entity(id).is_some_and(|(_, ada)| ada.crossings > 12));
    cluster.input(ada, false);
    cluster.run_ticks(10);

    assert_eq!(cluster.avatar(ada).contents.get(HOOKS), Some(1), "only the join");
    for shadow in shadows.map(|id| find(cluster, id)) {
        assert_eq!((shadow.contents.get(HOOKS), shadow.contents.get(LOST)), (None, None));
        assert!(
            shadow.crossings > 8
                && shadow.position().distance(cluster.avatar(ada).position()) < 3.0
        );
    }
}

#[test]
fn messages_reach_an_entity_wherever_it_has_flown() {
    for transient in [false, true] {
        let cluster = &mut aviary();
        let ada = cluster.join("ada");
        let bird = spawn(cluster, ada, Deed::Release { velocity: [1.1, 0.0, 0.7], transient });
        for call in 0..60 {
            // From each zone in turn.
            if call % 15 == 0 {
                cluster.teleport(ada, [[60.0, 68.0][call / 15 % 2], 1.0, [60.0, 68.0][call / 30]]);
            }
            cluster.act(ada, Deed::Call(bird)).unwrap();
            cluster.run_ticks(2);
        }
        cluster.run_ticks(100);
        let bird = find(cluster, bird);
        assert!(bird.crossings > 8);
        assert_eq!(bird.contents.get(HOOKS), Some(60), "transient: {transient}");
    }
}

#[test]
fn a_message_stops_chasing_a_transient_entity_that_a_restart_took() {
    let cluster = &mut aviary();
    let ada = cluster.join("ada");
    let bird = spawn(cluster, ada, Deed::Release { velocity: [-0.2, 0.0, 0.0], transient: true });
    cluster.run_until(|it| it.entity(bird).is_some_and(|(_, bird)| bird.crossings == 1));
    cluster.run_ticks(2);
    cluster.restart(cluster.entity(bird).unwrap().0);
    cluster.settle();
    cluster.act(ada, Deed::Call(bird)).unwrap();
    cluster.run_ticks(40);
    for zone in cluster.map().zones().map(|zone| cluster.zone(zone).unwrap().status()) {
        assert_eq!((zone.scheduled_updates, zone.mail_backlog), (0, 0));
    }
}

#[test]
fn game_code_sees_blocks_and_entities_past_the_border() {
    let cluster = &mut aviary();
    let (ada, bob) = (join_at(cluster, "ada", WEST), join_at(cluster, "bob", EAST));
    cluster.act(bob, Deed::Build(EAST_BLOCK, STONE)).unwrap();
    cluster.act(bob, Deed::Litter(EAST_BLOCK.centre().into())).unwrap();
    cluster.run_ticks(2);
    cluster.act(ada, Deed::Look(EAST_BLOCK)).unwrap();
    cluster.run_until(|it| it.avatar(ada).contents.get(SEEN).is_some());
    assert_eq!(cluster.avatar(ada).contents.get(SEEN), Some((STONE, 1)));
    assert_eq!([cluster.zone_of(ada), cluster.zone_of(bob)], sides(cluster));
}
