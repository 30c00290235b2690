//! The `/play` messages, in both encodings.

use crate::harness::check;
use everzone_protocol::{play::*, view::*};
use everzone_world::*;
use proptest::{collection::vec, prelude::*};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;
use std::fmt::Debug;

/// The JSON is read, written back unchanged, and means the same after a trip through CBOR.
fn assert_round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(
    shapes: &serde_json::Value,
) {
    for shape in shapes.as_array().unwrap() {
        let message: T = Encoding::Json.decode(shape.to_string().as_bytes()).unwrap();
        let written: serde_json::Value =
            serde_json::from_slice(&Encoding::Json.encode(&message)).unwrap();
        assert_eq!(&written, shape);
        assert_eq!(Encoding::Cbor.decode(&Encoding::Cbor.encode(&message)), Ok(message));
    }
}

fn client_shapes() -> serde_json::Value {
    json!([
        {"type": "join", "name": "ada"},
        {"type": "join", "name": "ada", "claim": "secret"},
        {"type": "join", "token": "abc"},
        {"type": "action", "id": 1, "action": {"type": "place", "at": [10, 1, 10], "block": "stone"}},
        {"type": "action", "id": u64::MAX, "action": null},
        {"type": "input", "seq": 7, "input": {"walk": [1.0, 0.0]}},
    ])
}

#[test]
fn every_client_message_round_trips() {
    assert_round_trips::<ClientMessage>(&client_shapes());
}

#[test]
fn every_server_message_round_trips() {
    let (id, at) = (u64::MAX.to_string(), [65535.9990234375, -1.0, 0.5, 90.0, 0.0, 0.0]);
    let holds = json!({"fields": {"hp": {"a": [1, -2, 0.1, null, "x"]}}, "inventory": {"gold": 3}});
    let prop = json!({"id": "1", "slot": 0, "kind": "prop", "at": at});
    let player = json!({
        "id": id, "slot": 9, "kind": "player", "at": at, "crossings": 2, "bones": 1, "pose": [at],
        "player": "Ada", "asset": "ab".repeat(32), "holds": holds,
    });
    assert_round_trips::<ServerMessage>(&json!([
        {"type": "welcome", "player": "ada", "token": "abc", "last_id": 0,
            "entity": id, "tick_hz": 20, "size": 1024, "game": "sandbox", "version": 1},
        {"type": "ack", "id": 1, "tick": 812},
        {"type": "refused", "id": 1, "reason": "why"},
        {"type": "error", "reason": "why"},
        {"type": "error", "reason": "why", "id": 1},
        {"type": "error", "reason": "x".repeat(9000), "reconnect": false},
        {"type": "waiting", "waiting": true},
        {"type": "you", "inventory": {}},
        {"type": "you", "fields": {"hp": 1}, "inventory": {"gold": 3}},
        {"type": "view", "centre": [1, 2], "radius": 3},
        {"type": "chunk", "zone": 0, "cell": [1, 2], "palette": ["air"], "runs": [256, 0],
            "block_entities": [[[1, -2, 3], holds]], "statics": [prop]},
        {"type": "cell", "zone": 0, "cell": [1, 2], "entities": [player]},
        {"type": "motion", "data": [7, 0]},
        {"type": "changes", "zone": 0, "cell": [1, 2], "changes": [
            {"type": "enter", "id": id, "slot": 0, "kind": "wolf", "at": at, "holds": holds},
            {"type": "leave", "id": id, "crossings": 0},
            {"type": "leave", "id": id, "crossings": 1, "to": [2, 2]},
            {"type": "block", "at": [1, -2, 3], "block": "stone"},
            {"type": "block_entity", "at": [1, -2, 3], "holds": holds},
            {"type": "block_entity", "at": [1, -2, 3], "holds": null},
            {"type": "field", "of": id, "name": "hp", "value": null},
            {"type": "unset", "of": [1, -2, 3], "name": "hp"},
            {"type": "items", "of": id, "item": "gold", "count": 0},
            {"type": "event", "at": [1.0, 2.0, 3.5], "name": "boom", "data": {"size": 3}},
        ]},
    ]));
}

#[test]
fn a_real_number_may_be_written_with_or_without_a_point() {
    for encoding in Encoding::ALL {
        for one in [json!(1), json!(1.0)] {
            let sent = encoding.encode(&json!({"type": "input", "seq": 1, "input": [one]}));
            let Ok(ClientMessage::Input { input, .. }) = encoding.decode(&sent) else { panic!() };
            assert_eq!(serde_json::from_str::<[f64; 1]>(&input.to_string()).unwrap(), [1.0]);
            let event = json!({"type": "event", "at": [one, one, one], "name": "a", "data": 0});
            let event = encoding.decode(&encoding.encode(&event));
            assert!(matches!(event, Ok(Change::Event { at: [1.0, 1.0, 1.0], .. })), "{event:?}");
        }
    }
}

#[test]
fn a_message_that_is_cut_short_or_followed_by_more_is_an_error() {
    for encoding in Encoding::ALL {
        for shape in client_shapes().as_array().unwrap() {
            let (bytes, decode) =
                (encoding.encode(shape), |it| encoding.decode::<ClientMessage>(it));
            let longer = [&bytes[..], b"1"].concat();
            assert!(decode(&bytes[..]).is_ok() && decode(&longer).is_err());
            assert!((0..bytes.len()).all(|len| decode(&bytes[..len]).is_err()));
        }
    }
}

#[test]
fn deep_nesting_and_false_lengths_are_errors() {
    let json = format!(r#"{{"type":"input","seq":1,"input":{}"#, "[".repeat(60_000));
    assert!(
        Encoding::Json.decode::<ClientMessage>(json.as_bytes()).unwrap_err().contains("recursion")
    );
    let start = b"\xa3\x64type\x65input\x63seq\x01\x65input";
    let decode = |rest: &[u8]| Encoding::Cbor.decode::<ClientMessage>(&[start, rest].concat());
    assert!(decode(b"\x81\x81\x00").is_ok());
    // Arrays and maps, counted and not, and tags.
    for opener in [0x81, 0x9f, 0xa1, 0xbf, 0xc6] {
        assert!(decode(&[opener; 60_000]).is_err());
    }
    for counted in [0x5b, 0x7b, 0x9b, 0xbb] {
        assert!(decode(&[counted, 0x7f, 255, 255, 255, 255, 255, 255, 255]).is_err());
    }
}

#[test]
fn random_bytes_are_errors_and_damaged_messages_never_panic() {
    let shapes = client_shapes();
    check(
        2000,
        (vec(any::<u8>(), 0..40), 0..6usize, any::<(usize, u8)>()),
        |(noise, n, (at, byte))| {
            for encoding in Encoding::ALL {
                assert!(encoding.decode::<ClientMessage>(&noise).is_err());
                assert!(encoding.decode::<ServerMessage>(&noise).is_err());
                let mut damaged = encoding.encode(&shapes[n]);
                let at = at % damaged.len();
                damaged[at] = byte;
                if let Ok(message) = encoding.decode::<ClientMessage>(&damaged) {
                    assert!(encoding.decode::<ClientMessage>(&encoding.encode(&message)).is_ok());
                }
            }
        },
    );
}

#[test]
fn a_view_shows_each_audience_only_its_part() {
    let spawn = Spawn::new(Name::AIR, [1.0; 3]).field(Field::public("a"), &1);
    let spawn = spawn.field(Field::owner("b"), &2).field(Field::server("c"), &3);
    let mut entity = spawn.build().unwrap();
    entity.contents.set_count(Name::new("gold"), 4);
    assert_eq!(
        json!(EntityView::of(0, &entity).holds),
        json!({"fields": {"a": 1}, "inventory": {}})
    );
    let own = json!({"fields": {"a": 1, "b": 2}, "inventory": {"gold": 4}});
    assert_eq!(json!(ContentsView::of(&entity.contents, Audience::Owner)), own);
}
