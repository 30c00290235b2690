//! The checks fire when the cluster is made to misbehave.

use crate::harness::*;
use everzone_protocol::{
    link::{FromZone, Letter, PlayerNews, SocketId, ToZone},
    request::Reply,
};
use everzone_sandbox::names::*;
use everzone_sim::{Cluster, Lie, Node, Player};

fn ada_with_gold() -> (Cluster, Player) {
    let mut cluster = sandbox();
    let ada = join_at(&mut cluster, "ada", WEST);
    cluster.give(ada, GOLD, 5);
    (cluster, ada)
}

fn answer_before_commits(cluster: &mut Cluster) {
    let [west, _] = sides(cluster);
    cluster.lie(west, Some(Lie::EarlyDurable));
    cluster.delay(west, Node::Disk(west), 500);
}

#[test]
#[should_panic(expected = "P3: a client is shown Block")]
fn an_edit_shown_before_its_commit_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    answer_before_commits(&mut cluster);
    _ = cluster.act(ada, place(WEST_BLOCK, STONE));
}

#[test]
#[should_panic(expected = "P5: zone")]
fn mail_sent_before_its_commit_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    answer_before_commits(&mut cluster);
    cluster.teleport(ada, EAST);
    cluster.run_ticks(2);
}

#[test]
#[should_panic(expected = "P3: after a kill")]
fn a_commit_that_the_journal_forgot_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.lie(cluster.zone_of(ada), Some(Lie::Forgetful));
    cluster.act(ada, eat(1)).unwrap();
    cluster.kill(cluster.zone_of(ada));
}

#[test]
#[should_panic(expected = "P5: zone")]
fn a_letter_admitted_twice_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.leave(ada);
    cluster.run_ticks(60);
    cluster.tamper_to_zones(|batch| {
        if let Some(ToZone::Mail { number, letter: letter @ Letter::Crossing { .. } }) =
            batch.last()
        {
            batch.push(ToZone::Mail { number: number + 1, letter: letter.clone() });
        }
    });
    cluster.teleport(ada, EAST);
    cluster.settle();
}

#[test]
#[should_panic(expected = "P4: action 1")]
fn answers_left_behind_on_a_crossing_are_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.act(ada, eat(1)).unwrap();
    cluster.tamper_to_zones(|batch| {
        for message in batch {
            if let ToZone::Mail { letter: Letter::Crossing { luggage: Some(it), .. }, .. } = message
            {
                it.answers.clear();
            }
        }
    });
    cluster.teleport(ada, EAST);
    act_as(&mut cluster, ada, 1, eat(1));
}

#[test]
#[should_panic(expected = "has other blocks in chunk")]
fn a_dropped_frame_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.tamper_from_zones(|batch| {
        for message in batch {
            if let FromZone::Frame(frame) = message {
                frame.changes.clear();
                frame.sections.clear();
            }
        }
    });
    cluster.act(ada, place(WEST_BLOCK, STONE)).unwrap();
    cluster.settle();
}

#[test]
#[should_panic(expected = "is sent the private state of")]
fn private_state_sent_to_another_player_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    let bob = join_at(&mut cluster, "bob", WEST);
    let mut first: Option<SocketId> = None;
    cluster.tamper_from_zones(move |batch| {
        for message in batch {
            let FromZone::Frame(frame) = message else { continue };
            for (socket, _) in
                frame.players.iter_mut().filter(|it| matches!(it.1, PlayerNews::Message(_)))
            {
                *socket = *first.get_or_insert(*socket);
            }
        }
    });
    [ada, bob].into_iter().for_each(|player| cluster.give(player, GOLD, 1));
    cluster.settle();
}

#[test]
#[should_panic(expected = "P5: a cut counts 0 gold")]
fn a_count_that_misses_items_is_caught() {
    let (mut cluster, _) = ada_with_gold();
    cluster.tamper_from_zones(|batch| {
        for message in batch {
            if let FromZone::Reply { reply: Reply::Count(count), .. } = message {
                count.held.0.clear();
            }
        }
    });
    cluster.totals();
}
