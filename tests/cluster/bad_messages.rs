//! A broken, greedy or cheating client gets a reason, and harms nobody else.

use crate::{
    harness::{Cluster, MIDDLES, assert_says, wait_until},
    player::{Player, items, place, say},
};
use everzone_protocol::play::Encoding;
use serde_json::json;
use std::io::Write;
use tokio_tungstenite::tungstenite::{
    Message,
    protocol::frame::{
        Frame,
        coding::{Data, OpCode},
    },
};

/// Runs `misbehave` beside a player who must notice nothing.
fn beside_a_bystander(misbehave: impl FnOnce(&Cluster)) {
    let cluster = Cluster::up("");
    let mut bystander = cluster.player_at("bystander", MIDDLES[0]);
    misbehave(&cluster);
    bystander.act(place([29, 1, 29], "stone"));
    assert_eq!(cluster.figures("restarts"), [0; 4]);
    assert!(!cluster.output("up", "stderr").contains("panic"));
}

fn fragments(text: &str, bytes: usize) -> Vec<Message> {
    let last = text.len().div_ceil(bytes) - 1;
    let frame = |(n, piece): (usize, &[u8])| {
        let kind = OpCode::Data(if n == 0 { Data::Text } else { Data::Continue });
        Message::Frame(Frame::message(piece.to_vec(), kind, n == last))
    };
    text.as_bytes().chunks(bytes).enumerate().map(frame).collect()
}

#[test]
fn an_unreadable_message_gets_a_reason_and_uses_no_id() {
    beside_a_bystander(|cluster| {
        let mut ada = Player::opening(cluster, json!({"type": "action", "id": 1, "action": {}}));
        ada.expect("error", "join first");
        ada.send(json!({"type": "join", "name": "ada"}));
        let mut ada = ada.welcomed();
        let deep = format!(r#"{{"type":"action","id":1,"action":{}"#, "[".repeat(50_000));
        let not_utf8 = Frame::message(vec![b'"', 0xff, b'"'], OpCode::Data(Data::Text), true);
        for (message, reason) in [
            (Message::text(""), "cannot be read"),
            (Message::text("hello"), "cannot be read"),
            (Message::text("null"), "cannot be read"),
            (Message::text(r#"{"type":"dance"}"#), "dance"),
            (Message::text(r#"{"type":"action","action":{}}"#), "`id`"),
            (Message::text(r#"{"type":"action","id":-1,"action":{}}"#), "-1"),
            (Message::text(r#"{"type":"input","seq":1,"input":{"walk":[1e999,0]}}"#), "range"),
            (Message::text(r#"{"type":"input","seq":1,"input":{"fly":true}}"#), "fly"),
            (Message::text(deep), "recursion"),
            (Message::Frame(not_utf8), "cannot be read"),
            (Message::binary(vec![0xa0]), "wrong kind of frame"),
        ] {
            ada.socket.send(message).unwrap();
            ada.expect("error", reason);
        }
        ada.act(say("first"));
    });
}

#[test]
fn unreadable_cbor_gets_a_reason() {
    beside_a_bystander(|cluster| {
        let mut ada = Player::connect(cluster, Encoding::Cbor);
        let join = json!({"type": "join", "name": "ada"});
        let endless = [&[0xa1, 0x61, b'a', 0x5b, 0x7f][..], &[0xff; 7]].concat();
        for (message, reason) in [
            (Message::binary(vec![0xa1]), "cut short"),
            (Message::binary(vec![0x1c]), "not CBOR"),
            (Message::binary(endless), "cut short"),
            (Message::binary([&[0xa1, 0x61, b'a'][..], &[0x81; 50_000]].concat()), "too deeply"),
            (Message::binary([Encoding::Cbor.encode(&join), vec![0]].concat()), "bytes follow"),
            (Message::text(join.to_string()), "wrong kind of frame"),
        ] {
            ada.socket.send(message).unwrap();
            ada.expect("error", reason);
        }
        ada.send(join);
        ada.welcomed().act(say("first"));
    });
}

#[test]
fn a_message_may_come_in_fragments_with_pings_between() {
    let cluster = Cluster::up("");
    let mut ada = Player::join(&cluster, "ada");
    let action = json!({"type": "action", "id": 1, "action": say("naïve café")});
    for fragment in fragments(&action.to_string(), 1) {
        ada.socket.send(fragment).unwrap();
        ada.socket.send(Message::Ping("?".into())).unwrap();
    }
    ada.expect("ack", "");
}

#[test]
fn an_oversized_or_misframed_message_closes_its_socket_with_a_reason() {
    beside_a_bystander(|cluster| {
        let stray = Frame::message("x", OpCode::Data(Data::Continue), true);
        for (n, (frames, reason)) in [
            (vec![Message::text(" ".repeat(65_537))], "at most 65536 bytes"),
            (vec![Message::text(" ".repeat(8 << 20))], "at most 65536 bytes"),
            (fragments(&" ".repeat(1 << 20), 1000), "at most 65536 bytes"),
            (vec![Message::Frame(stray)], "bad WebSocket frame"),
        ]
        .into_iter()
        .enumerate()
        {
            let mut player = Player::join(cluster, &format!("guest{n}"));
            _ = frames.into_iter().try_for_each(|frame| player.socket.send(frame));
            player.expect_close(reason);
        }
        // A header is enough: the terabyte that it announces is not waited for.
        let mut player = Player::join(cluster, "boaster");
        let header = [&[0x81, 0xff][..], &(1u64 << 40).to_be_bytes(), &[0; 4]].concat();
        player.socket.get_mut().write_all(&header).unwrap();
        player.expect_close("at most 65536 bytes");
    });
}

#[test]
fn a_flood_closes_its_socket_with_a_reason() {
    beside_a_bystander(|cluster| {
        let mut ada = cluster.player_at("ada", MIDDLES[0]);
        let input = ada.frame(&json!({"type": "input", "seq": 1, "input": {}}));
        let piece = |kind| Message::Frame(Frame::message("", OpCode::Data(kind), false));
        for (first, rest) in [
            (input.clone(), input),
            (Message::Ping("".into()), Message::Ping("".into())),
            (piece(Data::Text), piece(Data::Continue)),
            (piece(Data::Text), Message::Frame(Frame::pong(""))),
        ] {
            ada.socket.send(first).unwrap();
            _ = (0..200_000).try_for_each(|_| ada.socket.write(rest.clone()));
            ada.expect_close("messages or KiB a second");
            ada = ada.again(cluster);
        }
        ada.act(say("sorry"));
    });
}

#[test]
fn a_burst_of_answers_does_not_break_the_link_that_others_share() {
    beside_a_bystander(|cluster| {
        let mut ada = cluster.player_at("ada", MIDDLES[0]);
        let input = ada.frame(&json!({"type": "input", "seq": 1, "input": {"fly": true}}));
        (0..4000).for_each(|_| ada.socket.write(input.clone()).unwrap());
        ada.socket.flush().unwrap();
        // A link that is made again has lost what was on it.
        (0..4000).for_each(|_| _ = ada.expect("error", "fly"));
    });
}

#[test]
fn cheating_is_refused_and_changes_nothing() {
    beside_a_bystander(|cluster| {
        let mut ada = cluster.player_at("ada", MIDDLES[0]);
        cluster.give("ada", "gold", 1);
        ada.act(place([33, 1, 33], "chest"));
        let digests = cluster.durable_digests();
        let chest =
            |kind, count| json!({"type": kind, "at": [33, 1, 33], "item": "gold", "count": count});
        for (action, reason) in [
            (place([45, 1, 32], "stone"), "reach"),
            (place([100, 1, 100], "stone"), "reach"),
            (place([i32::MAX, i32::MIN, 0], "stone"), "outside the world"),
            (place([30, 1, 30], "diamond"), "diamond"),
            (chest("put", 2), "not enough"),
            (chest("take", 1), "not enough"),
            (chest("put", -1), "-1"),
            (items("drop", "gem", 1), "not enough"),
            (items("drop", "gold", u64::MAX), "gold"),
            (items("pickup", "gold", 1), "not enough"),
            (items("eat", "gold", 0), "at least 1"),
            (say(&"a".repeat(1000)), "at most"),
            (json!({"type": "mint", "item": "gold"}), "mint"),
            (json!(null), "not one of this game's"),
        ] {
            ada.is_refused(action, reason);
        }
        assert_eq!(cluster.durable_digests(), digests);

        let first_tick = cluster.figures("tick")[0];
        ada.send(json!({"type": "input", "seq": 1, "input": {"walk": [-1e308, 0]}}));
        ada.see("the walk", |it| it.position().unwrap()[0] < 31.0);
        let ticks = cluster.figures("tick")[0] - first_tick;
        assert!(32.0 - ada.position().unwrap()[0] <= ticks as f64 * 5.0 / 40.0);
    });
}

#[test]
fn a_client_that_stops_reading_is_closed_while_others_are_served() {
    let cluster = Cluster::up("world.static_entities = 20000\nzones.logout_grace_s = 0");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let mut deaf = Player::join(&cluster, "deaf");
    // Each teleport sends a whole view, of some hundreds of kilobytes.
    let mut stops = MIDDLES.iter().cycle();
    wait_until("the deaf client to be let go", || {
        ada.act(say("hello"));
        let [x, z] = stops.next().unwrap();
        cluster.post("/api/players/deaf/teleport", json!({"position": [x, 1, z]}));
        cluster.output("up", "stderr").contains("too far behind")
    });
    // The system drops a socket that takes nothing for long enough, and the reason with it.
    if let Some(error) = deaf.try_next() {
        assert_says(error, "not reading fast enough");
    }
    wait_until("the logout", || cluster.get("/api/players/deaf")["online"] == false);
    ada.act(say("still served"));
}
