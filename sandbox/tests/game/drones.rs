use crate::stage::FLAT;
use everzone_sandbox::{names::*, turf::*, *};
use everzone_world::{BlockPos, Name, ReplayCheck, Rewards};
use serde_json::json;

const SECOND: u64 = ReplayCheck::SETUP.tick_hz as u64;

#[test]
fn a_drone_gives_a_lone_player_a_match_and_is_paid_nothing_for_winning() {
    let options = json!({"drones": 1, "warmup_s": 0, "round_s": 20, "linger_s": 5});
    let mut check = ReplayCheck::arena::<Sandbox>(FLAT, options).unwrap();
    check.step(SECOND);
    assert_eq!(check.snapshot::<Round>().unwrap().phase, Phase::Waiting);
    let (ada, at) = (check.join("ada"), BlockPos([26, 1, 26]));
    check.arrange(move |unit| unit.teleport(ada, [24.5, 1.0, 24.5].into())).unwrap();
    check.step(2);
    check.act(ada, Action::Place { at, block: WOOD }).unwrap();
    let teams = json!(check.snapshot::<Teams>());
    assert_eq!(teams, json!({"red": ["ada"], "blue": ["Drone #1"]}));

    check.step(26 * SECOND);
    assert_ne!(check.world().block(at), Some(WOOD), "it bombs the others' blocks");
    assert_eq!(check.snapshot::<Round>().unwrap().winner, Some(Name::new("blue")));
    assert!(check.is_over());
    assert_eq!(check.snapshot::<Rewards>(), None);
    assert_eq!(check.failures(), [""; 0]);
    check.verify().unwrap();
}
