//! The limits on connections, joins, actions, spawns and uploads.

use crate::{
    harness::{Cluster, MIDDLES, PATIENCE, TOKEN, assert_says, wait_for, wait_until},
    player::{Player, items, say},
    public::connect_from,
};
use serde_json::json;
use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    time::Instant,
};

#[test]
fn one_address_cannot_take_all_connections_joins_or_names() {
    let cluster = Cluster::up(
        "gateway.threads = 2
         [limits]
         shared_addresses = ['127.0.0.9']
         connections = 7
         connections_per_address = 2
         joins_per_minute = 3
         guests_per_hour = 2",
    );
    let from = |host| connect_from(&cluster, host, None);
    let [ada, _bob] = ["ada", "bob"].map(|name| from(2).unwrap().named(name).welcomed());
    assert_says(from(2).err().unwrap(), "429 Too Many Requests");
    assert_says(connect_from(&cluster, 2, Some("127.0.0.9")).err().unwrap(), "2 connections");
    drop(ada);
    let mut third = wait_for("the connection to be given back", || from(2).ok()).named("cy");
    third.expect_dismissal("2 guests an hour");
    drop(third);
    wait_for("the last join", || from(2).err().filter(|it| it.contains("3 times a minute")));

    let _other = from(3).unwrap().named("cy").welcomed();
    let _crowd = ["a", "b", "c", "d", "e"].map(|name| from(9).unwrap().named(name).welcomed());
    assert_says(from(4).err().unwrap(), "full, at 7 players");
    assert!(cluster.is_ready());
}

#[test]
fn loopback_and_a_container_bridge_are_held_to_no_one_address_limit() {
    let cluster = Cluster::up(
        "gateway.trusted_proxies = ['127.0.0.2']
         limits = { connections_per_address = 1, joins_per_minute = 1, guests_per_hour = 1 }",
    );
    let from = |claimed| connect_from(&cluster, 2, Some(claimed));
    let shared = ["127.0.0.1", "127.0.0.1", "172.18.0.1", "172.18.0.1", "192.0.2.1"].into_iter();
    let join = |(nth, claimed)| from(claimed).unwrap().named(&format!("p{nth}")).welcomed();
    let _players: Vec<Player> = shared.enumerate().map(join).collect();
    assert_says(from("192.0.2.1").err().unwrap(), "1 connections");
}

#[test]
fn actions_past_the_rate_wait_their_turn_even_on_a_new_socket() {
    let cluster = Cluster::up("limits.actions_per_second = 2\ngateway.threads = 2");
    let (mut ada, started) = (Player::join(&cluster, "ada"), Instant::now());
    for ids in [1..=13, 14..=26] {
        ids.clone().for_each(|id| ada.send_action(id, &say("hello")));
        ids.for_each(|id| assert_eq!(ada.expect("ack", "")["id"], id));
        ada = ada.again(&cluster);
    }
    // Twenty may go at once. A slow machine can only make the rest later.
    assert!(started.elapsed().as_secs() >= 3);
}

#[test]
fn the_players_of_one_address_share_a_rate_of_actions() {
    let cluster =
        Cluster::up("limits = { actions_per_address = 4, shared_addresses = ['127.0.0.1'] }");
    let join = |name| connect_from(&cluster, 2, None).unwrap().named(name).welcomed();
    let (players, started) = (["ada", "bob"].map(join), Instant::now());
    for mut player in players {
        (1..=8).for_each(|id| player.send_action(id, &say("hello")));
        (1..=8).for_each(|_| _ = player.expect("ack", ""));
    }
    // Eight may go at once.
    assert!(started.elapsed().as_secs() >= 2);
}

#[test]
fn players_cannot_fill_a_zone_with_what_they_spawn() {
    let settings = "zones = { slots = 180, player_slots = 168 }\nlimits.spawns_per_player = 4";
    let mut cluster = Cluster::up(settings);
    let asset = cluster.upload("a teapot");
    let body = json!({"asset": asset, "position": [30, 1, 30]});
    let instance = json!({"type": "instance_asset", "asset": asset, "position": [30, 1, 30]});
    let [mut ada, mut bob] = ["ada", "bob"].map(|name| cluster.player_at(name, MIDDLES[0]));
    cluster.give("ada", "gold", 9);
    (0..3).for_each(|_| _ = ada.act(instance.clone()));
    ada.act(items("drop", "gold", 1));
    ada.is_refused(items("drop", "gold", 1), "may spawn 4");
    ada.act(items("pickup", "gold", 1));
    ada.act(instance.clone());
    (0..2).for_each(|_| _ = bob.act(instance.clone()));
    bob.is_refused(instance.clone(), "no room for more instances");
    cluster.post("/api/instances", body);

    cluster.kill("up");
    cluster.restart("up");
    ada.again(&cluster).is_refused(items("drop", "gold", 1), "may spawn 4");
    bob.again(&cluster).is_refused(instance, "no room for more instances");
}

#[test]
fn a_world_full_of_offline_players_takes_no_new_ones_and_keeps_the_old() {
    let cluster = Cluster::up(
        "limits.offline_mib = 1\nzones.logout_grace_s = 0\ngame.humanoid = false\nworld.static_entities = 0",
    );
    let (first, mut names) = (Player::join(&cluster, "first"), 0..1000);
    // Among so many, some have each zone for their home.
    wait_until("every newcomer to be refused", || {
        let join = |_| json!({"type": "join", "name": format!("p{}", names.next().unwrap())});
        let crowd = [(); 40].map(join).map(|it| Player::opening(&cluster, it));
        let is_refused =
            |mut it: Player| it.next()["reason"] == "this world has no room for new players";
        crowd.map(is_refused) == [true; 40]
    });
    first.again(&cluster).act(say("still mine"));
}

#[test]
fn stalled_uploads_hold_up_no_other_and_are_ended() {
    let cluster = Cluster::up("");
    let stalled = [0, 9, 999, 999, 999, 999, 999, 999].map(|sent| {
        let mut stream = TcpStream::connect(&cluster.address).unwrap();
        let head = format!("host: x\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: 9999");
        write!(stream, "POST /api/assets HTTP/1.1\r\n{head}\r\n\r\n{}", "x".repeat(sent)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    });
    cluster.upload("a teapot");
    for stream in stalled {
        assert_says(BufReader::new(stream).lines().next().unwrap().unwrap(), "408");
    }
}

#[test]
fn a_limit_or_range_that_makes_no_sense_stops_the_start() {
    let mut cluster = Cluster::new("limits.joins_per_minute = 0");
    cluster.refuses("up", &["limits.joins_per_minute is 0"]);
    cluster.configure("gateway.trusted_proxies = ['nginx']");
    cluster.refuses("up", &["trusted_proxies", "\"nginx\" is not an address"]);
}
