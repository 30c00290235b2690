//! Seeded generators of scripts and of whole histories.

use crate::{
    game::*,
    harness::{FAR, HOME, Step},
};
use everzone_world::{BlockPos, Name};
use proptest::{
    collection::vec,
    option,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let rng_seed = RngSeed::Fixed(1);
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let passed = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    passed.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Few places, so that operations meet.
fn block() -> impl Strategy<Value = BlockPos> {
    select(&[[15, 0, 15], [15, 1, 15], [16, 1, 15], [16, 1, 16]][..]).prop_map(BlockPos)
}

fn place() -> impl Strategy<Value = [f64; 3]> {
    (0.0..32.0, -2.0..2.0, 0.0..32.0).prop_map(<[f64; 3]>::from)
}

fn who() -> impl Strategy<Value = Who> {
    prop_oneof![(0..8usize).prop_map(Who::Nth), block().prop_map(Who::Block)]
}

fn op() -> impl Strategy<Value = Op> {
    let kinds = select(&[Name::AIR, DIRT, STONE][..]);
    let spawn = |(at, [active, transient, humanoid]): (_, [bool; 3])| Op::Spawn {
        at,
        active,
        transient,
        humanoid,
    };
    let now = prop_oneof![
        (block(), kinds).prop_map(|(at, block)| Op::SetBlock(at, block)),
        block().prop_map(Op::AddBlockEntity),
        (who(), option::of(0..3u8)).prop_map(|(who, mark)| Op::Set(who, mark)),
        (who(), 1..3u64).prop_map(|(who, count)| Op::Mint(who, count)),
        (who(), 1..3u64).prop_map(|(who, count)| Op::Burn(who, count)),
        (who(), who(), 1..3u64).prop_map(|(from, to, count)| Op::Transfer(from, to, count)),
        (place(), any::<[bool; 3]>()).prop_map(spawn),
        (0..8usize).prop_map(Op::Despawn),
        (0..8usize, place(), 0..4096u16).prop_map(|(n, to, yaw)| Op::Move(n, to, yaw)),
        (0..8usize, place()).prop_map(|(n, to)| Op::Teleport(n, to)),
        (0..3usize, 0..2u8, 0..3u16).prop_map(|(n, bone, yaw)| Op::Pose(n, bone, yaw)),
        (1..9u64).prop_map(Op::Score),
        Just(Op::Emit),
    ]
    .boxed();
    let later = || (0..3u64, vec(prop_oneof![9 => now.clone(), 1 => failure()], 0..3));
    let target = prop_oneof![block(), Just(FAR)];
    prop_oneof![
        12 => now.clone(),
        1 => (target, later()).prop_map(|(at, (delay, script))| Op::Schedule(at, delay, script)),
        1 => (0..8usize, later()).prop_map(|(n, (delay, script))| Op::Send(n, delay, script)),
    ]
}

pub fn failure() -> impl Strategy<Value = Op> {
    prop_oneof![Just(Op::Fail), Just(Op::Panic)]
}

pub fn script() -> impl Strategy<Value = Script> {
    vec(op(), 1..10)
}

/// A history in which every chunk stays loaded.
pub fn settled_history() -> impl Strategy<Value = Vec<Step>> {
    vec(settled_step(), 0..20)
}

fn settled_step() -> impl Strategy<Value = Step> {
    prop_oneof![
        6 => script().prop_map(Step::Act),
        1 => (script(), failure()).prop_map(|(script, end)| Step::Act([script, vec![end]].concat())),
        1 => Just(Step::LogInOrOut),
        3 => Just(Step::Tick),
    ]
}

pub fn history() -> impl Strategy<Value = Vec<Step>> {
    vec(
        prop_oneof![6 => settled_step(), 1 => select(&HOME[..]).prop_map(Step::LoadOrUnload)],
        0..30,
    )
}
