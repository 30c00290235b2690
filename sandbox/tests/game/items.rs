use crate::stage::{FLAT, Stage};
use everzone_sandbox::names::*;
use everzone_world::{Audience, BlockPos};
use serde_json::json;

const AT: [i32; 3] = [18, 3, 16];

/// Ada holds 4 gold, and a chest in mid-air holds 6.
fn with_chest(slots: u32) -> Stage {
    let mut stage = Stage::with(FLAT, |plan| plan.slots.total = slots);
    stage.give(stage.ada, GOLD, 10);
    stage.place(CHEST, AT);
    stage.act(json!({"type": "put", "at": AT, "item": "gold", "count": 6}));
    stage
}

fn blow_up(stage: &mut Stage) {
    stage.place(TNT, [18, 1, 16]);
    stage.act(json!({"type": "ignite", "at": [18, 1, 16]}));
    stage.settle();
}

#[test]
fn a_chest_shows_and_returns_what_was_put_in_it() {
    let mut stage = with_chest(10);
    stage.refuses(json!({"type": "put", "at": AT, "item": "gold", "count": 5}), "4 held");
    stage.refuses(json!({"type": "take", "at": AT, "item": "gold", "count": 7}), "6 held");
    stage.act(json!({"type": "take", "at": AT, "item": "gold", "count": 1}));
    let chest = stage.world.contents(BlockPos(AT).into()).unwrap().seen_by(Audience::Public);
    assert_eq!([chest.count(GOLD), stage.player().contents.count(GOLD)], [5, 5]);
}

#[test]
fn a_chest_that_is_broken_or_blown_up_spills_onto_the_ground() {
    let mut stage = with_chest(10);
    stage.act(json!({"type": "break", "at": AT}));
    assert_eq!((stage.block(AT), stage.piles(GOLD)), (AIR, vec![([18.5, 1.0, 16.5], 6)]));

    let mut stage = with_chest(10);
    blow_up(&mut stage);
    assert_eq!((stage.block(AT), stage.piles(GOLD)), (AIR, vec![([18.5, -2.0, 16.5], 6)]));
    assert_eq!(stage.total(GOLD), 10);
}

#[test]
fn with_no_room_for_a_pile_no_item_is_lost() {
    let mut stage = with_chest(1);
    stage.set(STONE, [[18, 4, 16]]);
    stage.refuses(json!({"type": "break", "at": AT}), "no room");
    stage.refuses(json!({"type": "drop", "item": "gold", "count": 1}), "no room");
    blow_up(&mut stage);
    assert_eq!([0, 3, 4].map(|y| stage.block([18, y, 16])), [AIR, CHEST, AIR]);
    assert_eq!(stage.total(GOLD), 10);
}

#[test]
fn pickup_takes_exactly_the_count_from_the_nearest_piles_within_reach() {
    let mut stage = Stage::flat();
    stage.give(stage.ada, GEM, 9);
    for x in [25.0, 20.0, 16.0] {
        stage.teleport([x, 1.0, 16.0]);
        stage.act(json!({"type": "drop", "item": "gem", "count": 3}));
    }
    stage.refuses(json!({"type": "pickup", "item": "gem", "count": 7}), "6 within reach");
    stage.act(json!({"type": "pickup", "item": "gem", "count": 4}));
    assert_eq!(stage.piles(GEM), [([25.0, 1.0, 16.0], 3), ([20.0, 1.0, 16.0], 2)]);
    assert_eq!(stage.player().contents.count(GEM), 4);
}

#[test]
fn eating_burns_items_and_only_known_items_are_minted() {
    let mut stage = Stage::flat();
    stage.give(stage.ada, APPLE, 3);
    stage.act(json!({"type": "eat", "item": "apple", "count": 2}));
    assert_eq!(stage.total(APPLE), 1);
    let allowed = |item| stage.world.plan().rules.allow_item(item).is_ok();
    assert_eq!([GOLD, GEM, APPLE, STONE].map(allowed), [true, true, true, false]);
}
