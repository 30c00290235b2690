use crate::{
    stage::{FLAT, Stage},
    turf::Match,
};
use everzone_sandbox::{Config, GIFT, Sandbox, TOWN_M, names::*};
use everzone_world::{Game, Random, Setup};
use serde_json::json;

#[test]
fn a_visit_ends_on_the_square_and_only_the_first_earns_a_gift() {
    let mut stage = Stage::with(Config::default(), |_| {});
    for _ in 0..3 {
        stage.teleport([1.0, 40.0, 1.0]);
        stage.act(json!({"type": "go_to_town"}));
        let feet = stage.player().transform.position.block();
        assert!([0, 2].iter().all(|&axis| (13..19).contains(&feet.0[axis])), "{feet}");
        assert_eq!([0, -1].map(|y| stage.block(feet.offset([0, y, 0]).0)), [AIR, DIRT]);
        assert_eq!(stage.player().contents.inventory, GIFT.into());
    }
}

#[test]
fn only_flowers_grow_in_town() {
    let game = Sandbox::new(FLAT, Setup { seed: 1, size: 256, tick_hz: 20 }).unwrap();
    let kind = |x| game.scenery(x, 128.0, &mut Random::keyed([1])).build().unwrap().kind;
    assert_eq!(kind(127.0 + TOWN_M), FLOWER);
    assert!(SCENERY.contains(&kind(129.0 + TOWN_M)));
}

#[test]
fn a_match_has_no_town() {
    let Match { mut check, ada, .. } = Match::new(FLAT, json!({}));
    let refusal = check.act(ada, json!({"type": "go_to_town"})).unwrap_err();
    assert_eq!(refusal.to_string(), "the town is in the open world");
}
