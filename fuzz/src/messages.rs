//! The `/play` messages in both encodings, packed motion and poses, and the replica that takes them.

use crate::traffic;
use everzone_protocol::{
    Replica, motion,
    play::{ClientMessage, Encoding, ServerMessage},
    pose,
    view::{Change, EntityView, Value},
};
use everzone_world::{ChunkPos, Data, Name, Pose, Position, Rotation, Spawn, Transform, ZoneId};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::json;

fn in_both<T: Serialize>(messages: &[T]) -> Vec<Vec<u8>> {
    messages.iter().flat_map(|it| Encoding::ALL.map(|encoding| encoding.encode(it))).collect()
}

/// Whatever is read can be written, and then reads the same.
fn read<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    Encoding::ALL.into_iter().find_map(|encoding| {
        let message: T = encoding.decode(bytes).ok()?;
        let written = encoding.encode(&message);
        assert_eq!(encoding.encode(&encoding.decode::<T>(&written).unwrap()), written);
        Some(message)
    })
}

/// One of each that a player may send once they have joined, but for actions.
pub fn after_joining() -> [serde_json::Value; 6] {
    [
        json!({"type": "input", "seq": 1, "input": {"walk": [1.0, -0.5]}}),
        json!({"type": "pose", "data": poses()[0]}),
        json!({"type": "seek", "tick": 3}),
        json!({"type": "playback", "speed": -1.5}),
        json!({"type": "resume"}),
        json!({"type": "cancel"}),
    ]
}

pub fn from_clients() -> Vec<Vec<u8>> {
    let deep = (0..60).fold(json!([null, true, 0.5, "é"]), |inner, _| json!([inner]));
    let others = [
        json!({"type": "join", "name": "ada", "claim": "secret", "version": 1}),
        json!({"type": "join", "token": "ada.secret"}),
        json!({"type": "action", "id": 1, "action": traffic::actions()[0]}),
        json!({"type": "action", "id": 2, "action": deep}),
    ];
    in_both(&[&others[..], &after_joining()].concat())
}

pub fn read_client(bytes: &[u8]) -> bool {
    let Some(message) = read::<ClientMessage>(bytes) else { return false };
    if let ClientMessage::Action { action: value, .. } | ClientMessage::Input { input: value, .. } =
        message
    {
        // A game may keep what it is sent, and everyone in sight must then be able to read it.
        let mut kept = EntityView::of(0, &Spawn::new(Name::AIR, [0.0; 3]).build().unwrap());
        kept.holds.fields.insert(Name::AIR, Value(Data::encode(&value, usize::MAX).unwrap()));
        let (zone, cell, changes) = (ZoneId(0), ChunkPos([0, 0]), vec![Change::Enter(kept.into())]);
        for bytes in in_both(&[ServerMessage::Changes { zone, cell, changes }]) {
            assert!(read::<ServerMessage>(&bytes).is_some(), "its viewers cannot read the value");
        }
    }
    true
}

pub fn from_servers() -> Vec<Vec<u8>> {
    in_both(&traffic::distinct(traffic::shown()))
}

pub fn read_server(bytes: &[u8]) -> bool {
    let Some(message) = read::<ServerMessage>(bytes) else { return false };
    // As a gateway transcodes it.
    Encoding::Json.encode(&message);
    let mut replica = traffic::replica();
    let is_taken = replica.apply(&message).is_ok();
    assert_in_order(replica);
    is_taken
}

/// Each entity is in exactly one cell, each chunk is whole, and play can go on.
pub fn assert_in_order(mut replica: Replica) {
    let in_cells: usize = replica.cells().map(|cell| replica.in_cell(cell).count()).sum();
    assert_eq!(in_cells, replica.entities().count());
    for cell in replica.cells().filter(|&cell| replica.cell(cell).unwrap().blocks.is_some()) {
        assert!([0, u16::MAX].iter().all(|&index| replica.block(cell.block(index)).is_some()));
    }
    replica.expire();
    replica.apply(&traffic::WHOLE_VIEW).unwrap();
}

pub fn motions() -> Vec<Vec<u8>> {
    let mut all = Vec::from_iter(traffic::frames().map(|it| it.motion.to_vec()));
    all.retain(|sections| !sections.is_empty());
    all.sort();
    all.dedup();
    all
}

pub fn read_motion(bytes: &[u8]) -> bool {
    let mut replica = traffic::replica();
    let is_taken = replica.apply_motion(bytes).is_ok();
    assert_eq!(is_taken, motion::read_sections(bytes, drop).is_ok());
    assert_in_order(replica);
    is_taken
}

pub fn waving() -> Pose {
    let mut pose = Pose::default();
    pose.0[3] = Transform { position: Position([1, -200, 3000]), rotation: Rotation([1, 2, 4095]) };
    pose.0[54].rotation = Rotation([2048, 0, 0]);
    pose
}

pub fn poses() -> Vec<Vec<u8>> {
    let rest = Pose::default();
    vec![pose::encode(&rest, &waving()), pose::encode(&waving(), &rest)]
}

pub fn read_pose(bytes: &[u8]) -> bool {
    let Some(pose) = pose::apply(&waving(), bytes) else { return false };
    // As a gateway hands it to the player's next zone.
    let rest = Pose::default();
    assert_eq!(pose::apply(&rest, &pose::encode(&rest, &pose)), Some(pose));
    true
}
