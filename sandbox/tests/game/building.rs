use crate::stage::{Stage, by_ada};
use everzone_sandbox::{CHAT_CHARS, names::*};
use everzone_world::{ChunkPos, Entry, Fault, StoredChunk};
use serde_json::json;

#[test]
fn placing_fills_air_or_water_and_scores_and_breaking_leaves_air() {
    let mut stage = Stage::flat();
    assert_eq!(stage.scores(), json!({"scores": {}}));
    stage.set(WATER, [[18, 1, 18]]);
    stage.place(STONE, [16, 1, 16]);
    stage.place(WOOD, [18, 1, 18]);
    stage.act(json!({"type": "break", "at": [17, 0, 17]}));
    assert_eq!(stage.scores(), json!({"scores": {"Ada": 2}}));
    let edited = [[16, 1, 16], [18, 1, 18], [17, 0, 17]];
    assert_eq!(edited.map(|at| stage.block(at)), [STONE, WOOD, AIR]);
    assert_eq!(edited.map(|at| stage.blame(at)), ["place", "place", "break"].map(by_ada));
}

#[test]
fn reach_is_measured_to_the_nearest_point_of_a_block() {
    let mut stage = Stage::flat();
    stage.place(STONE, [24, 1, 16]);
    stage.place(STONE, [7, 1, 16]);
    for at in [[25, 1, 16], [6, 1, 16], [24, 2, 16]] {
        stage.refuses(json!({"type": "place", "at": at, "block": "stone"}), "reach is 8 m");
    }
}

#[test]
fn only_a_block_within_reach_has_its_chunk_loaded() {
    let (mut stage, chunk) = (Stage::flat(), ChunkPos([0, 0]));
    stage.world.unload_chunk(chunk);
    for kind in ["break", "ignite"] {
        stage.refuses(json!({"type": kind, "at": [0, 0, 0]}), "reach");
    }
    for kind in ["put", "take"] {
        stage.refuses(json!({"type": kind, "at": [0, 0, 0], "item": "gem", "count": 1}), "reach");
    }
    assert_eq!(stage.world.take_wanted(), [].into());

    let near = json!({"type": "break", "at": [15, 0, 15]});
    assert_eq!(stage.try_act(stage.ada, &near), Err(Fault::Needs(chunk)));
    assert_eq!(stage.world.take_wanted(), [chunk].into());
    stage.world.load_chunk(chunk, StoredChunk::default());
    stage.act(near);
}

#[test]
fn bad_actions_are_refused_with_their_reason() {
    let mut stage = Stage::flat();
    let (air, dirt) = ([16, 1, 16], [16, 0, 16]);
    for (action, reason) in [
        (json!({"type": "place", "at": dirt, "block": "stone"}), "already dirt"),
        (json!({"type": "place", "at": air, "block": "air"}), "air is not a block that can be"),
        (json!({"type": "place", "at": air, "block": "lava"}), "choose from dirt, stone"),
        (json!({"type": "break", "at": air}), "nothing to break"),
        (json!({"type": "break", "at": [-1, 0, 16]}), "outside the world"),
        (json!({"type": "break", "at": [i32::MAX, i32::MIN, 0]}), "outside the world"),
        (json!({"type": "break", "at": dirt, "force": 9}), "unknown field `force`"),
        (json!({"type": "fly"}), "unknown variant `fly`"),
        (json!({"type": "ignite", "at": dirt}), "dirt does not burn"),
        (json!({"type": "put", "at": dirt, "item": "gem", "count": 1}), "not a chest"),
        (json!({"type": "take", "at": air, "item": "gem", "count": 1}), "not a chest"),
        (json!({"type": "eat", "item": "stone", "count": 1}), "stone is not an item"),
        (json!({"type": "eat", "item": "apple", "count": 1}), "not enough apple"),
        (json!({"type": "drop", "item": "gem", "count": 1}), "not enough gem"),
        (json!({"type": "pickup", "item": "gem", "count": 0}), "at least 1"),
        (json!({"type": "say", "text": " "}), "nothing to say"),
        (json!({"type": "say", "text": "é".repeat(CHAT_CHARS + 1)}), "at most 256"),
    ] {
        stage.refuses(action, reason);
    }
    assert_eq!(stage.piles(GEM), []);
    assert_eq!(stage.scores(), json!({"scores": {}}));
}

#[test]
fn chat_names_its_speaker() {
    let (mut stage, text) = (Stage::flat(), "é".repeat(CHAT_CHARS));
    stage.act(json!({"type": "say", "text": text}));
    let Some(Entry::Occurrence { name, data, .. }) = stage.world.log().entries().last() else {
        panic!("nothing was said");
    };
    assert_eq!((*name, data.json()), (CHAT, json!({"from": "Ada", "text": text})));
}
