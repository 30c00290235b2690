//! A rewindable recording in the open world: nothing leaves it, and no arrival is rewound away.

use crate::harness::*;
use everzone_client::Control;
use everzone_protocol::{
    recording::{Command, Terms},
    request::{Reply, Request},
};
use everzone_sandbox::{Action, Input, names::*};
use everzone_sim::{Cluster, GatewayId, Player};
use everzone_world::{BlockPos, ZoneId};

const WEST: [f64; 3] = [61.5, 1.0, 20.5];
const EAST: [f64; 3] = [66.5, 1.0, 20.5];
const BESIDE: ZoneId = ZoneId(3);

fn walk(cluster: &mut Cluster, [ada, bob]: [Player; 2]) -> [ZoneId; 2] {
    cluster.input(ada, Input { walk: [1.0, 0.0] });
    cluster.input(bob, Input { walk: [-1.0, 0.0] });
    cluster.run_ms(5000);
    [ada, bob].map(|player| cluster.zone_of(player))
}

#[test]
fn it_is_a_wall_both_ways_until_its_time_is_up_and_a_watch_only_one_is_none() {
    for watch_only in [false, true] {
        let mut cluster = sandbox();
        let players = [join_at(&mut cluster, "ada", WEST), join_at(&mut cluster, "bob", EAST)];
        let terms = Terms { watch_only, seconds: Some(6), ..Terms::default() };
        let tape = Tape::start(&mut cluster, HERE, terms);
        assert_eq!(tape.status(&mut cluster, Command::Status).walled, !watch_only);
        let across = cluster.act(players[0], place([64, 1, 22], STONE));
        assert_eq!(across.is_ok(), watch_only);
        assert_eq!(
            walk(&mut cluster, players),
            if watch_only { [BESIDE, HERE] } else { [HERE, BESIDE] }
        );
        assert_eq!(walk(&mut cluster, players), [BESIDE, HERE]);
    }
}

#[test]
fn an_explosion_waits_at_the_wall_and_goes_off_once() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", WEST);
    cluster.act(ada, place([63, 1, 24], TNT)).unwrap();
    let tape = Tape::here(&mut cluster);
    let unlit = mark(&mut cluster, HERE);
    cluster.act(ada, Action::Ignite { at: BlockPos([63, 1, 24]) }).unwrap();
    cluster.run_ms(5000);
    tape.seek(&mut cluster, unlit.tick);
    tape.control(&mut cluster, Control::Resume);
    tape.run(&mut cluster, Command::Stop);
    cluster.run_ms(5000);
    let beyond = cluster.insist(BESIDE, Request::Block(BlockPos([64, 0, 24])));
    assert_eq!(beyond, Reply::Block { block: DIRT, contents: None });
}

#[test]
fn a_player_who_was_already_on_the_way_in_keeps_their_place_and_items() {
    for is_paused in [false, true] {
        let mut cluster = sandbox();
        let bob = join_at(&mut cluster, "bob", EAST);
        cluster.give(bob, GOLD, 9);
        cluster.stall(BESIDE, HERE);
        cluster.input(bob, Input { walk: [-1.0, 0.0] });
        cluster.run_until(|it| it.entity(it.id_of(bob)).is_none());
        cluster.input(bob, Input::default());
        let tape = Tape::here(&mut cluster);
        let empty = mark(&mut cluster, HERE);
        is_paused.then(|| tape.seek(&mut cluster, empty.tick));
        converge(&mut cluster, &[bob]);
        assert_eq!(cluster.act(bob, Action::Drop { item: GOLD, count: 4 }).is_ok(), !is_paused);
        for _ in 0..2 {
            empty.matches(&tape.seek(&mut cluster, empty.tick));
            assert_eq!(gold(&mut cluster), 9);
            is_paused.then(|| cluster.run_ticks(3));
            tape.control(&mut cluster, Control::Resume);
            converge(&mut cluster, &[bob]);
            assert_eq!((cluster.replica(bob).you.count(GOLD), gold(&mut cluster)), (9, 9));
        }
        cluster.kill(HERE);
        converge(&mut cluster, &[bob]);
        assert_eq!((cluster.replica(bob).you.count(GOLD), gold(&mut cluster)), (9, 9));
    }
}

#[test]
fn logins_pass_a_wall_and_a_pause_and_outlast_a_resume_or_a_kill() {
    for kills in [false, true] {
        let mut cluster = sandbox();
        let tape = Tape::here(&mut cluster);
        let empty = mark(&mut cluster, HERE);
        let mut players: Vec<_> = (0..12).map(|n| cluster.join(&format!("early{n}"))).collect();
        tape.seek(&mut cluster, empty.tick);
        players.extend((0..12).map(|n| cluster.join(&format!("late{n}"))));
        empty.matches(&tape.seek(&mut cluster, empty.tick));
        match kills {
            true => cluster.kill(HERE),
            false => _ = tape.control(&mut cluster, Control::Resume),
        }
        converge(&mut cluster, &players);
        for group in players.chunks(12) {
            assert!(group.iter().any(|&player| cluster.zone_of(player) == HERE));
        }
        for player in players {
            cluster.act(player, Action::Say { text: "here".into() }).unwrap();
        }
    }
}

#[test]
fn a_player_who_had_logged_out_comes_back_and_is_logged_out_again() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", MIDDLE);
    let tape = Tape::here(&mut cluster);
    let online = mark(&mut cluster, HERE);
    cluster.leave(ada);
    cluster.run_ms(4000);
    let is_live = |it: &Cluster| it.zone(HERE).unwrap().world().entity(it.id_of(ada)).is_some();
    assert!(!is_live(&cluster));
    assert_eq!(tape.seek(&mut cluster, online.tick).players.len(), 1);
    tape.control(&mut cluster, Control::Resume);
    cluster.run_ms(4000);
    assert!(!is_live(&cluster));
    cluster.reconnect(ada, GatewayId(0));
    converge(&mut cluster, &[ada]);
}

#[test]
fn a_thing_from_abroad_that_a_rewind_brings_back_can_still_be_found() {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", [66.5, 1.0, 20.5]);
    cluster.give(ada, GOLD, 3);
    cluster.input(ada, Input { walk: [-1.0, 0.0] });
    cluster.run_until(|it| it.avatar(ada).position().x < 58.0);
    cluster.input(ada, Input::default());
    cluster.act(ada, Action::Drop { item: GOLD, count: 1 }).unwrap();
    cluster.teleport(ada, [54.5, 1.0, 20.5]);
    cluster.act(ada, Action::Drop { item: GOLD, count: 2 }).unwrap();
    cluster.teleport(ada, [58.5, 1.0, 20.5]);
    converge(&mut cluster, &[ada]);
    // Taking from piles in two zones gathers them into one.
    cluster.act(ada, Action::Pickup { item: GOLD, count: 2 }).unwrap();
    converge(&mut cluster, &[ada]);
    let piles = cluster
        .worlds()
        .flat_map(|world| world.dynamic_entities().map(|(_, it)| (world.plan().zone, it)));
    let (zone, pile) =
        piles.filter(|(_, it)| it.kind == PILE).map(|(zone, it)| (zone, it.id)).next().unwrap();
    let born = pile.birthplace().unwrap();
    assert_ne!(zone, born);

    for (rewinds, found) in [(true, Reply::Elsewhere(Some(zone))), (false, Reply::NotFound)] {
        let tape = Tape::start(&mut cluster, zone, Terms::default());
        let lying = mark(&mut cluster, zone);
        cluster.act(ada, Action::Pickup { item: GOLD, count: 1 }).unwrap();
        if rewinds {
            tape.seek(&mut cluster, lying.tick);
            tape.control(&mut cluster, Control::Resume);
        }
        cluster.restart(zone);
        cluster.run_ms(500);
        assert_eq!(cluster.insist(born, Request::Entity(pile)), found);
    }
}
