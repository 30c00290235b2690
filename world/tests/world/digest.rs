//! What the digests cover, and what they leave out.

use crate::{game::*, harness::*, strategies::*};
use everzone_world::*;

#[test]
fn the_same_inputs_give_the_same_digest_and_log() {
    check(24, history(), |steps| {
        let (a, b) = (Sim::after(&steps), Sim::after(&steps));
        assert_eq!((a.digest(), a.logs), (b.digest(), b.logs));
    });
}

#[test]
fn the_digest_ignores_which_chunks_are_loaded_and_who_is_online() {
    check(32, history(), |steps| {
        let mut sim = Sim::after(&steps);
        let census = sim.census();
        for step in HOME.map(Step::LoadOrUnload).into_iter().chain([Step::LogInOrOut]) {
            sim.play(&[step]);
            assert_eq!(sim.census(), census);
        }
    });
}

#[test]
fn the_digest_ignores_slots_tick_numbers_and_ids_yet_to_be_given() {
    let mut sim = Sim::new();
    let wolf = sim.spawn(Spawn::new(WOLF, MIDDLE));
    let mut stored = Stored { tick: Tick(9000), serial: 9000, ..sim.world.snapshot() };
    stored.live.reverse();
    let other = World::new(plan(), stored);
    assert_ne!(other.slot(wolf), sim.world.slot(wolf));
    assert_eq!(other.census().digest(), sim.digest());
}

#[test]
fn placing_a_block_and_restoring_it_gives_the_first_digest() {
    let mut sim = Sim::new();
    let first = sim.digest();
    sim.act(&[Op::SetBlock(HERE, STONE), Op::AddBlockEntity(HERE)]).unwrap();
    assert_ne!(sim.digest(), first);
    sim.act(&[Op::SetBlock(HERE, Name::AIR)]).unwrap();
    assert_eq!(sim.digest(), first);
}

#[test]
fn the_durable_digest_ignores_motion_time_and_transient_entities_and_nothing_else() {
    let mut sim = Sim::new();
    let (player, chest) = (Who::Nth(0), Who::Block(HERE));
    let spawn =
        |transient| Op::Spawn { at: [16.0, 1.0, 16.5], active: false, transient, humanoid: false };
    let changes = [
        (Op::Move(0, MIDDLE.into(), 5), false),
        (Op::Pose(0, 3, 5), false),
        (spawn(true), false),
        (Op::Set(Who::Nth(1), None), false),
        (Op::Despawn(1), false),
        (spawn(false), true),
        (Op::Move(1, MIDDLE.into(), 5), true),
        (Op::Despawn(1), true),
        // The nearest entity but the player is now a static one.
        (Op::Mint(Who::Nth(1), 1), true),
        (Op::Despawn(2), true),
        (Op::SetBlock(HERE, STONE), true),
        (Op::AddBlockEntity(HERE), true),
        (Op::Set(player, Some(1)), true),
        (Op::Set(chest, Some(1)), true),
        (Op::Mint(player, 2), true),
        (Op::Transfer(player, chest, 1), true),
        (Op::Schedule(HERE, 99, vec![]), true),
        (Op::Score(1), true),
    ];
    for (op, durable) in changes {
        let before = sim.census();
        sim.act(std::slice::from_ref(&op)).unwrap();
        sim.seal();
        let after = sim.census();
        assert_ne!(after.digest(), before.digest(), "{op:?}");
        assert_eq!(after.durable_digest() != before.durable_digest(), durable, "{op:?}");
        sim.world.begin_tick();
        assert_ne!(sim.digest(), after.digest());
        assert_eq!(sim.census().durable_digest(), after.durable_digest());
    }
}
