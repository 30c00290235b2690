//! Players go into matches and come home, and their action numbers and rewards come with them.

use crate::{cup::*, harness::*};
use everzone_client::Control;
use everzone_protocol::{
    recording::Terms,
    request::{Order, Reply, Request},
};
use everzone_sandbox::names::GOLD;
use everzone_sim::{Cluster, GatewayId, Node, Player};
use everzone_world::{Name, ZoneId};
use serde_json::json;

fn two_in_a_match() -> (Cluster, [Player; 2], ZoneId) {
    let mut cluster = cup();
    let [ada, bob] = ["ada", "bob"].map(|name| cluster.join(name));
    cluster.act(ada, Move::Point).unwrap();
    cluster.act(ada, Move::Start).unwrap();
    cluster.run_until(|it| it.replica(ada).in_match.is_some());
    let id = cluster.replica(ada).in_match.unwrap();
    cluster.act(bob, Move::Enter(id)).unwrap();
    arrive(&mut cluster, &[ada, bob], Some(id));
    (cluster, [ada, bob], id)
}

fn points(cluster: &Cluster, player: Player, name: &str) -> u64 {
    tally(cluster, player).points.get(&Name::new(name)).copied().unwrap_or(0)
}

#[test]
fn a_match_gives_fresh_avatars_and_sends_rewards_home_when_it_ends() {
    let (mut cluster, players @ [ada, bob], id) = two_in_a_match();
    assert_eq!((cluster.replica(ada).you.count(GOLD), gold(&mut cluster)), (0, 1));
    assert_eq!(cluster.replica(ada).entities().count(), 2);
    (0..3).for_each(|_| _ = cluster.act(ada, Move::Point).unwrap());
    cluster.act(bob, Move::Point).unwrap();
    assert_eq!((points(&cluster, bob, "ada"), tally(&cluster, bob).present), (3, 2));

    cluster.act(bob, json!({"type": "leave_match"})).unwrap();
    arrive(&mut cluster, &[bob], None);
    assert!(cluster.replica(bob).slices.is_empty());
    assert_eq!((cluster.replica(ada).entities().count(), tally(&cluster, ada).present), (1, 1));
    assert!(cluster.act(bob, Move::Leave).unwrap_err().contains("only in a match"));

    cluster.act(ada, Move::End).unwrap();
    arrive(&mut cluster, &players, None);
    cluster.run_until(|it| players.map(|player| it.replica(player).you.count(GOLD)) == [4, 1]);
    assert_eq!(cluster.matches(), []);
    cluster.act(bob, Move::Enter(id)).unwrap();
    cluster.act(bob, Move::Point).unwrap();
    cluster.restart(id.maker());
    assert!(make(&mut cluster, id.maker().0) > id, "an id is never given twice");
}

#[test]
fn a_host_rewinds_the_scoreboard_and_the_rewards_with_the_match() {
    let (mut cluster, players @ [ada, bob], id) = two_in_a_match();
    cluster.act(ada, Move::Point).unwrap();
    let early = mark(&mut cluster, id);
    (0..5).for_each(|_| _ = cluster.act(bob, Move::Point).unwrap());
    cluster.control(ada, Control::Seek(early.tick));
    cluster.run_until(|it| points(it, bob, "bob") == 0);
    cluster.control(ada, Control::Cancel);
    cluster.run_until(|it| points(it, bob, "bob") == 5);
    cluster.control(ada, Control::Seek(early.tick));
    cluster.control(ada, Control::Resume);
    cluster.run_ticks(4);
    cluster.restart(id);
    converge(&mut cluster, &players);
    assert_eq!([points(&cluster, ada, "ada"), points(&cluster, ada, "bob")], [1, 0]);
    cluster.act(bob, Move::End).unwrap();
    arrive(&mut cluster, &players, None);
    assert_eq!(players.map(|it| cluster.replica(it).you.count(GOLD)), [2, 0]);
}

#[test]
fn who_is_in_a_match_does_not_rewind() {
    let (mut cluster, [ada, bob], id) = two_in_a_match();
    let [cyd, dee] = ["cyd", "dee"].map(|name| cluster.join(name));
    let early = mark(&mut cluster, id);
    cluster.act(cyd, Move::Enter(id)).unwrap();
    cluster.act(bob, Move::Leave).unwrap();
    arrive(&mut cluster, &[cyd], Some(id));
    cluster.control(ada, Control::Seek(early.tick));
    cluster.act(dee, Move::Enter(id)).unwrap();
    arrive(&mut cluster, &[ada, cyd, dee], Some(id));
    assert_eq!(mark(&mut cluster, id), early);
    cluster.act(cyd, json!({"type": "leave_match"})).unwrap();
    arrive(&mut cluster, &[bob, cyd], None);

    cluster.control(ada, Control::Resume);
    cluster.act(dee, Move::Point).ok();
    cluster.run_ticks(5);
    converge(&mut cluster, &[ada, bob, cyd, dee]);
    let mut inside: Vec<_> = cluster.replica(ada).entities().map(|it| it.entity.id).collect();
    let mut expected = [ada, dee].map(|it| cluster.id_of(it));
    inside.sort();
    expected.sort();
    assert_eq!((inside, tally(&cluster, dee).present), (expected.to_vec(), 2));
}

#[test]
fn a_player_comes_back_to_their_match_on_any_gateway_and_an_offline_one_is_taken_in() {
    let (mut cluster, [ada, bob], id) = two_in_a_match();
    let cyd = cluster.join("cyd");
    [bob, cyd].into_iter().for_each(|player| cluster.leave(player));
    cluster.run_ms(5000);
    assert_eq!(cluster.order(cyd, Order::EnterMatch(id)), Some(Reply::Done));
    says(cluster.order(cyd, Order::EnterMatch(id)).unwrap(), "already in match");
    [bob, cyd].into_iter().for_each(|player| cluster.reconnect(player, GatewayId(1)));
    arrive(&mut cluster, &[ada, bob, cyd], Some(id));
    cluster.act(cyd, Move::Point).unwrap();
}

#[test]
fn a_match_plays_on_while_its_maker_is_down() {
    let (mut cluster, [ada, _], id) = two_in_a_match();
    cluster.kill(id.maker());
    cluster.run_ms(3000);
    cluster.act(ada, Move::Point).unwrap();
}

#[test]
fn a_deserted_match_ends_and_one_that_lost_its_journal_sends_its_players_home() {
    let (mut cluster, players, id) = two_in_a_match();
    // Its host leaves it in a playback so slow that the pause never ends.
    let cyd = cluster.join("cyd");
    cluster.act(cyd, Move::Start).unwrap();
    cluster.run_ticks(60);
    cluster.control(cyd, Control::Playback(-0.001));
    cluster.run_until(|it| it.replica(cyd).recording.as_ref().unwrap().paused_at.is_some());
    cluster.leave(cyd);
    make(&mut cluster, 2);
    cluster.run_ms(590_000);
    assert_eq!(cluster.matches().len(), 3);
    cluster.run_ms(11_000);
    assert_eq!(cluster.matches(), [id]);
    cluster.stop_checking();
    cluster.wipe(id);
    arrive(&mut cluster, &players, None);
    assert_eq!(cluster.matches(), []);
}

#[test]
fn a_match_that_cannot_be_made_leaves_nothing() {
    let mut cluster = cup();
    let ada = cluster.join("ada");
    assert_eq!(cluster.act(ada, Move::StartAndFail), Err("never mind".into()));
    for (options, words) in
        [(r#"{"sise": 1}"#, "unknown field `sise`"), (r#"{"size": 17}"#, "multiple of 16")]
    {
        says(
            cluster.insist(HERE, Request::StartMatch { host: None, options: options.into() }),
            words,
        );
    }
    cluster.run_ticks(5);
    assert_eq!((cluster.matches(), cluster.replica(ada).in_match), (vec![], None));
}

#[test]
fn a_resume_from_a_tick_that_is_leaving_the_ring_loses_nobody() {
    let mut cluster = cup();
    let (bob, id) = (cluster.join("bob"), make(&mut cluster, 0));
    let tape = Tape::start(&mut cluster, id, Terms { seconds: Some(4), ..Terms::default() });
    for age in (70..90).step_by(2) {
        let before = mark(&mut cluster, id).tick;
        cluster.act(bob, Move::Enter(id)).unwrap();
        arrive(&mut cluster, &[bob], Some(id));
        cluster.run_until(|it| it.zone(id).unwrap().world().tick().0 >= before.0 + age);
        // The zone plays on until it hears that the tick has been found.
        cluster.delay(Node::Disk(id), id, 600);
        for control in [Control::Seek(before), Control::Resume] {
            cluster.post(id, tape.request(control));
            cluster.run_ms(1500);
        }
        converge(&mut cluster, &[bob]);
        cluster.act(bob, Move::Leave).unwrap();
        arrive(&mut cluster, &[bob], None);
    }
}

/// A gateway looks for a match's players at home once a second, until it has a link to the match.
#[test]
fn a_player_who_is_looked_for_at_home_as_they_leave_for_a_match_does_not_act_there() {
    let mut cluster = cup();
    let ada = cluster.join("ada");
    let home = cluster.zone_of(ada);
    cluster.shift(home, 25);
    cluster.run_until(|it| it.now_ms() % 1000 == 950);
    cluster.delay(GatewayId(0), ZoneId(ZoneId::FIRST_MATCH + home.0), 100);
    let sent = [Move::Start, Move::Point].map(|it| cluster.send(ada, it));
    sent.into_iter().for_each(|it| _ = cluster.wait_for(ada, it).unwrap());
    assert_eq!(points(&cluster, ada, "ada"), 1);
}
