//! The test vectors that every client must pass. `docs/protocol.md` gives their form.

use everzone_protocol::{
    Replica,
    play::{Encoding, ServerMessage},
    view::{ContentsView, EntityView},
};
use everzone_world::{Audience, BlockPos, ChunkPos, Contents};
use serde_json::{Map, Value, from_value, json};

fn contents(contents: &Contents) -> Value {
    let ContentsView { fields, inventory } = ContentsView::of(contents, Audience::Public);
    json!({"fields": fields, "inventory": inventory})
}

/// Each entity by id, with every key that a vector may ask about.
fn entities(replica: &Replica) -> Map<String, Value> {
    let in_cell = |cell: ChunkPos| {
        replica.in_cell(cell).map(move |seen| {
            let EntityView { id, kind, at, crossings, player, pose, .. } =
                EntityView::of(0, &seen.entity);
            let posed = pose.into_iter().enumerate().filter(|(_, at)| *at != [0.0; 6]);
            let pose: Map<_, _> = posed.map(|(bone, at)| (bone.to_string(), json!(at))).collect();
            let entity = json!({
                "kind": kind, "player": player, "zone": seen.zone, "cell": cell, "at": at,
                "crossings": crossings, "leaving": seen.is_leaving(), "pose": pose,
                "holds": contents(&seen.entity.contents),
            });
            (id.to_string(), entity)
        })
    };
    replica.cells().flat_map(in_cell).collect()
}

/// What the replica says about `key`, cut to the questions that `wanted` asks.
fn observe(replica: &Replica, key: &str, wanted: &Value) -> Value {
    let at_each = |look: &dyn Fn(BlockPos) -> Value| {
        let places: Vec<(BlockPos, Value)> = from_value(wanted.clone()).unwrap();
        places.into_iter().map(|(at, _)| json!([at, look(at)])).collect()
    };
    match key {
        "entities" => {
            let mut entities = entities(replica);
            for (id, entity) in &mut entities {
                entity.as_object_mut().unwrap().retain(|key, _| wanted[id].get(key).is_some());
            }
            entities.into()
        }
        "blocks" => at_each(&|at| json!(replica.block(at))),
        "block_entities" => at_each(&|at| json!(replica.block_entity(at).map(contents))),
        "cells" => replica.cells().count().into(),
        "you" => contents(&replica.you),
        "slices" => replica.slices.iter().map(|(id, data)| (id.as_str(), data.json())).collect(),
        "recording" => json!(replica.recording),
        "time" => replica.time.into(),
        "match" => json!(replica.in_match),
        "input_seq" => replica.input_seq.into(),
        _ => panic!("no vector may expect {key}"),
    }
}

/// JSON has one kind of number.
fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(map) => map.iter().map(|(key, it)| (key.clone(), plain(it))).collect(),
        other => other.clone(),
    }
}

fn bytes(hex: &str) -> Vec<u8> {
    hex.split(' ').map(|byte| u8::from_str_radix(byte, 16).unwrap()).collect()
}

fn message(step: &Value) -> Option<ServerMessage> {
    let decoded = match (&step["text"], step["binary"].as_str(), step["motion"].as_str()) {
        (text @ Value::Object(_), ..) => Encoding::Json.decode(text.to_string().as_bytes()),
        (_, Some(frame), _) => Encoding::Cbor.decode(&bytes(frame)),
        (.., Some(data)) => Ok(ServerMessage::Motion { data: bytes(data).into() }),
        _ => return None,
    };
    Some(decoded.unwrap())
}

#[test]
fn the_replica_passes_every_vector() {
    let vectors: Value = serde_json::from_str(include_str!("../vectors.json")).unwrap();
    for case in vectors["replica"].as_array().unwrap() {
        let mut replica = Replica::default();
        for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
            let place = format!("step {number} of {}", case["name"]);
            if let Some(message) = message(step) {
                assert_eq!(replica.apply(&message).is_err(), step["fails"] == true, "{place}");
            }
            (0..step["seconds"].as_u64().unwrap_or(0)).for_each(|_| replica.expire());
            for (key, wanted) in step["expect"].as_object().into_iter().flatten() {
                assert_eq!(plain(&observe(&replica, key, wanted)), plain(wanted), "{key}, {place}");
            }
        }
    }
}
