use crate::{stage::FLAT, turf::Match};
use everzone_sandbox::{names::*, *};
use everzone_world::{BlockPos, EntityId, ReplayCheck};
use serde_json::json;

/// Uses every block and action near (28, 28), and leaves the consequences running.
fn make_mischief(check: &mut ReplayCheck, ada: EntityId, bob: EntityId) {
    let (at, item, count) = (|x, z| BlockPos([x, 1, z]), GOLD, 2);
    check.arrange(move |unit| unit.mint(ada, item, 9)).unwrap();
    let actions = [
        (ada, Action::Place { at: at(31, 31), block: CHEST }),
        (ada, Action::Put { at: at(31, 31), item, count: 5 }),
        (bob, Action::Take { at: at(31, 31), item, count }),
        (bob, Action::Drop { item, count }),
        (ada, Action::Pickup { item, count }),
        (ada, Action::Eat { item, count }),
        (ada, Action::Place { at: at(26, 26), block: STONE }),
        (ada, Action::Place { at: at(27, 26), block: WOOD }),
        (bob, Action::Ignite { at: at(27, 26) }),
        (bob, Action::Place { at: at(32, 31), block: TNT }),
        (bob, Action::Place { at: at(33, 32), block: TNT }),
        (bob, Action::Ignite { at: at(32, 31) }),
        (ada, Action::Place { at: at(28, 31), block: WATER }),
        (ada, Action::Break { at: BlockPos([28, 0, 31]) }),
    ];
    actions.into_iter().for_each(|(player, action)| check.act(player, action).unwrap());
    for player in [bob, ada] {
        check.send(player, Action::Say { text: "run".into() });
    }
    check.input(bob, Input { walk: [1.0, 0.3] }).unwrap();
}

#[test]
fn the_open_world_passes_the_replay_check() {
    let mut check = ReplayCheck::open_world::<Sandbox>(Config { humanoid: true, ..FLAT }).unwrap();
    let [ada, bob] = ["ada", "bob"].map(|name| check.join(name));
    for player in [ada, bob] {
        check.arrange(move |unit| unit.teleport(player, [28.5, 1.0, 28.5].into())).unwrap();
    }
    make_mischief(&mut check, ada, bob);
    check.step(80);
    check.act(ada, json!({"type": "start_match"})).unwrap();
    check.leave(bob).unwrap();
    assert_eq!(check.world().block(BlockPos([31, 1, 31])), Some(AIR));
    assert_eq!(check.failures(), [""; 0]);
    check.verify().unwrap();
}

#[test]
fn a_whole_match_passes_the_replay_check() {
    let mut it = Match::playing();
    make_mischief(&mut it.check, it.ada, it.bob);
    it.check.step(60);
    it.check.leave(it.bob).unwrap();
    it.check.join("cy");
    assert_eq!(it.finish(), [2, 0]);
    it.check.verify().unwrap();
}
