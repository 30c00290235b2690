//! The checks fire when the cluster is made to misbehave.

use crate::harness::*;
use everzone_protocol::{
    link::{FromZone, Letter, Parcel, PlayerNews, SocketId, ToZone},
    recording::{Command, Control, Terms},
    request::{Reply, Request},
};
use everzone_sandbox::{Action, names::*};
use everzone_sim::{Cluster, GatewayId, Lie, Node, Player};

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

/// Ada has taken one action in a match, and letters are changed from then on.
fn ada_in_a_match(tamper: fn(&mut Parcel)) -> (Cluster, Player) {
    let (mut cluster, ada) = ada_with_gold();
    cluster.act(ada, Action::StartMatch { options: Default::default() }).unwrap();
    cluster.act(ada, Action::Say { text: "hello".into() }).unwrap();
    cluster.tamper_to_zones(move |batch| {
        for message in batch {
            if let ToZone::Mail { letter: Letter::ForPlayer { parcel, .. }, .. } = message {
                tamper(parcel);
            }
        }
    });
    (cluster, ada)
}

#[test]
#[should_panic(expected = "P5: matches owe 1 rewards, and 2 are paid")]
fn a_reward_paid_twice_is_caught() {
    let (mut cluster, _) = ada_in_a_match(|parcel| {
        if let Parcel::Reward(items) = parcel {
            items.values_mut().for_each(|count| *count *= 2);
        }
    });
    cluster.end_matches();
    cluster.settle();
}

#[test]
#[should_panic(expected = "P4: action 2")]
fn answers_left_behind_in_a_match_are_caught() {
    let (mut cluster, ada) = ada_in_a_match(|parcel| {
        if let Parcel::Return(luggage) = parcel {
            *luggage = None;
        }
    });
    cluster.end_matches();
    cluster.settle();
    act_as(&mut cluster, ada, 2, eat(1));
}

#[test]
#[should_panic(expected = "P3: after a kill, zone 25")]
fn a_commit_that_a_match_forgot_is_caught() {
    let (mut cluster, ada) = ada_in_a_match(|_| {});
    let id = cluster.matches()[0];
    cluster.lie(id, Some(Lie::Forgetful));
    cluster.act(ada, Action::Say { text: "again".into() }).unwrap();
    cluster.kill(id);
}

#[test]
#[should_panic(expected = "P8: zone 0 shows")]
fn a_seek_past_a_tick_that_the_recorder_missed_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    let [west, _] = sides(&cluster);
    let Reply::Recording(status) = cluster.insist(west, Request::Record(Terms::default())) else {
        panic!("the recording does not start");
    };
    cluster.lie(west, Some(Lie::Absent));
    cluster.act(ada, place(WEST_BLOCK, STONE)).unwrap();
    cluster.lie(west, None);
    cluster.run_ticks(2);
    let seek = Command::Control(Control::Seek(status.first_tick));
    cluster.insist(west, Request::Recording(status.id, seek));
}

#[test]
#[should_panic(expected = "P3: in a backup")]
fn a_backup_without_an_acknowledged_action_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.lie(cluster.zone_of(ada), Some(Lie::Forgetful));
    cluster.act(ada, eat(1)).unwrap();
    cluster.back_up();
}

/// The west is pinned, Ada goes east, and only then is the east pinned. Returns the backups made.
fn back_up_around_a_crossing(cluster: &mut Cluster, ada: Player) -> u64 {
    let (gateway, [west, east]) = (GatewayId(0), sides(cluster));
    cluster.reconnect(ada, GatewayId(1));
    cluster.settle();
    cluster.start_backup();
    cluster.run_ms(2);
    cluster.stall(gateway, east);
    // Until the hold has run out.
    cluster.run_ms(2500);
    cluster.act(ada, place(EAST_BLOCK, STONE)).unwrap();
    assert_ne!(cluster.zone_of(ada), west);
    cluster.heal();
    cluster.run_until(|it| !it.is_backing_up());
    cluster.report.backups
}

#[test]
fn pins_on_either_side_of_a_crossing_make_no_backup() {
    let (mut cluster, ada) = ada_with_gold();
    assert_eq!(back_up_around_a_crossing(&mut cluster, ada), 0);
}

#[test]
#[should_panic(expected = "P5: zone 3 takes entity")]
fn a_backup_that_is_not_one_cut_is_caught() {
    let (mut cluster, ada) = ada_with_gold();
    cluster.tamper_from_zones(|batch| {
        for message in batch {
            if let FromZone::Reply { reply: Reply::Pinned(pin), .. } = message {
                pin.0.values_mut().for_each(|counts| *counts = [0; 3]);
            }
        }
    });
    back_up_around_a_crossing(&mut cluster, ada);
}
