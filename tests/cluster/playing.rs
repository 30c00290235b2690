//! The WebSocket's documented messages, and every action of the sandbox.

use crate::{
    harness::{Cluster, MIDDLES, wait_until},
    player::{Player, items, place, say},
};
use everzone_protocol::play::Encoding;
use serde_json::json;

fn play_every_action(encoding: Encoding) {
    let cluster = Cluster::up("");
    let mut ada = Player::connect(&cluster, encoding);
    ada.send(json!({"type": "join", "name": "ada"}));
    let mut ada = ada.welcomed();
    assert_eq!((&ada.welcome["player"], ada.last_id), (&json!("ada"), 0));
    cluster.post("/api/players/ada/teleport", json!({"position": [10.5, 1, 12]}));
    cluster.give("ada", "gold", 10);

    let ack = ada.act(place([10, 1, 10], "stone"));
    assert_eq!(ack, json!({"type": "ack", "id": 1, "tick": ack["tick"].as_u64().unwrap()}));
    let no = ada.is_refused(place([10, 1, 10], "wood"), "already stone");
    assert_eq!(no, json!({"type": "refused", "id": 2, "reason": no["reason"]}));
    assert_eq!(cluster.block([10, 1, 10]), json!({"block": "stone"}));
    assert_eq!(cluster.get("/api/zones/0/slices"), json!({"match-score": {"scores": {"ada": 1}}}));
    ada.act(json!({"type": "break", "at": [10, 1, 10]}));
    assert_eq!(cluster.block([10, 1, 10]), json!({"block": "air"}));

    let chest = [11, 1, 10];
    ada.act(place(chest, "chest"));
    ada.act(json!({"type": "put", "at": chest, "item": "gold", "count": 5}));
    ada.act(json!({"type": "take", "at": chest, "item": "gold", "count": 2}));
    assert_eq!(cluster.block(chest)["inventory"], json!({"gold": 3}));
    ada.act(items("drop", "gold", 4));
    ada.act(json!({"type": "break", "at": chest}));
    assert_eq!(cluster.get("/api/items"), json!({"totals": {"gold": 10}}));
    ada.act(items("pickup", "gold", 7));
    ada.act(items("eat", "gold", 1));
    ada.see("the inventory", |it| json!(it.replica.you.inventory) == json!({"gold": 9}));
    ada.act(say("hello"));

    ada.act(place([6, 1, 12], "tnt"));
    ada.act(json!({"type": "ignite", "at": [6, 1, 12]}));
    ada.see("the crater", |it| it.sees_block([6, 0, 12], "air"));
    ada.send(json!({"type": "input", "seq": 7, "input": {"walk": [1.0, 0]}}));
    ada.see("the walk", |it| it.replica.input_seq == 7 && it.position().unwrap()[0] > 11.0);
}

#[test]
fn every_action_can_be_played_in_json() {
    play_every_action(Encoding::Json);
}

#[test]
fn every_action_can_be_played_in_cbor() {
    play_every_action(Encoding::Cbor);
}

#[test]
fn an_id_is_used_once_and_in_order() {
    let cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let (stone, wood) = (place([30, 1, 30], "stone"), place([31, 1, 30], "wood"));
    let first = [ada.act(stone.clone()), ada.is_refused(stone, "already")];
    for (id, answer) in (1..).zip(&first) {
        ada.send_action(id, &wood);
        assert_eq!(ada.next(), *answer);
    }
    for gap in [4, u64::MAX] {
        ada.send_action(gap, &wood);
        assert_eq!(ada.expect("error", "the next id is 3")["id"], gap);
    }
    ada.send_action(0, &wood);
    ada.expect("error", "count up from 1");

    (3..=258).for_each(|id| ada.send_action(id, &say("filler")));
    (3..=258).for_each(|id| assert_eq!(ada.expect("ack", "")["id"], id));
    ada.send_action(1, &wood);
    ada.expect("refused", "expired");
    ada.send_action(3, &wood);
    ada.expect("ack", "");
    assert_eq!(cluster.block([31, 1, 30])["block"], "air");
}

#[test]
fn a_join_that_is_refused_says_why_and_leaves_the_owner_playing() {
    let cluster = Cluster::up("");
    let mut ada = Player::join(&cluster, "Ada");
    let forged = format!("{}0", ada.welcome["token"].as_str().unwrap());
    for (join, reason) in [
        (json!({"type": "join", "name": "Ada"}), "taken"),
        (json!({"type": "join", "name": "aDA"}), "taken"),
        (json!({"type": "join", "name": ""}), "name"),
        (json!({"type": "join", "name": "a".repeat(500)}), "name"),
        (json!({"type": "join", "token": "nonsense"}), "token"),
        (json!({"type": "join", "token": forged}), "token"),
        (json!({"type": "join", "token": "nobody.0123"}), "token"),
        (json!({"type": "join"}), "a name or a token"),
    ] {
        Player::opening(&cluster, join).expect_close(reason);
    }
    ada.send(json!({"type": "join", "name": "bob"}));
    ada.expect("error", "has joined");
    ada.act(say("still me"));
    assert_eq!(cluster.figures("players").iter().sum::<u64>(), 1);
}

#[test]
fn a_player_who_leaves_is_saved_with_their_items_and_takes_no_slot() {
    let cluster = Cluster::up("zones.logout_grace_s = 0");
    let mut ada = cluster.player_at("ada", MIDDLES[2]);
    cluster.give("ada", "gem", 2);
    ada.socket.close(None).unwrap();
    wait_until("the logout", || cluster.get("/api/players/ada")["online"] == false);
    assert_eq!(cluster.figures("dynamic_entities"), [0; 4]);
    cluster.give("ada", "gem", 1);
    assert_eq!(cluster.get("/api/items"), json!({"totals": {"gem": 3}}));
    cluster.post("/api/players/ada/teleport", json!({"position": [20, 1, 20]}));
    ada.again(&cluster).see("all as it was left", |it| {
        it.position() == Some([20.0, 1.0, 20.0])
            && json!(it.replica.you.inventory) == json!({"gem": 3})
    });
}

#[test]
fn a_client_for_another_version_is_refused_by_name_and_takes_no_name() {
    let cluster = Cluster::up("");
    let join = |version: u32| {
        Player::opening(&cluster, json!({"type": "join", "name": "ada", "version": version}))
    };
    join(7).expect_close("for version 7 of sandbox, and the server runs version 1");
    let welcome = join(1).welcomed().welcome;
    assert_eq!((&welcome["game"], &welcome["version"]), (&json!("sandbox"), &json!(1)));
}

#[test]
fn a_json_client_sends_its_pose_as_a_binary_frame() {
    let cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let mut send = |data: &[u8]| {
        let frame =
            [b"\xa2\x64type\x64pose\x64data", &[0x40 + data.len() as u8][..], data].concat();
        ada.socket.send(frame.into()).unwrap();
    };
    // Bone 3 rises a quarter of a metre, twice.
    (0..2).for_each(|_| send(&[0b10, 3, 0x80, 0x04]));
    ada.see("the pose", |it| {
        it.replica.entity(it.entity()).unwrap().entity.bone(3).position.0 == [0, 512, 0]
    });
    ada.socket.send(b"\xa2\x64type\x64pose\x64data\x42\x01\x37"[..].into()).unwrap();
    ada.expect_close("a pose is malformed");
}
