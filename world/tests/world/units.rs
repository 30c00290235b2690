//! A unit that fails leaves no trace, and the tick goes on.

use crate::{game::*, harness::*, strategies::*};
use everzone_world::{limits::*, *};

fn assert_scripted(fault: &Fault) {
    assert!(matches!(fault, Fault::Refused(why) | Fault::Panicked(why) if why == "scripted"));
}

/// Plays `steps` in two worlds, and in only one of them a script that ends in failure.
/// `attempt` is given the script for the first, and an empty one for the second.
fn leaves_no_trace(attempt: impl Fn(&mut Sim, &Script) -> Option<Fault>) {
    check(40, (settled_history(), script(), failure(), script()), |(steps, script, end, next)| {
        let (mut sim, mut twin) = (Sim::after(&steps), Sim::after(&steps));
        assert_scripted(&attempt(&mut sim, &[script, vec![end]].concat()).unwrap());
        assert_eq!(attempt(&mut twin, &Vec::new()), None);
        for it in [&mut sim, &mut twin] {
            it.act(&next).unwrap();
            it.seal();
        }
        assert_eq!(sim.digest(), twin.digest());
        assert_eq!(state(&sim.world), state(&twin.world));
        let spans = |sim: &Sim| sim.world.log().spans().to_vec();
        assert_eq!(spans(&sim), spans(&twin));
    });
}

fn reported(sim: &mut Sim, subject: Holder) -> Option<Fault> {
    let mut failures = sim.world.take_failures().into_iter();
    failures.find(|failure| failure.subject == Some(subject)).map(|failure| failure.fault)
}

#[test]
fn a_failed_action_leaves_no_trace() {
    leaves_no_trace(|sim, script| {
        let log = sim.world.log().clone();
        let outcome = sim.act(script);
        assert_eq!(sim.world.log(), &log);
        outcome.err()
    });
}

#[test]
fn a_failed_input_leaves_no_trace() {
    leaves_no_trace(|sim, script| {
        let input = Scripted.read_input(&serde_json::to_string(script).unwrap()).unwrap();
        let player = sim.player;
        sim.run(|unit| Rules::input(&Scripted, unit, player, &input)).err()
    });
}

#[test]
fn a_failed_entity_update_leaves_no_trace() {
    leaves_no_trace(|sim, script| {
        let wolf = sim.spawn(Spawn::new(WOLF, MIDDLE).active().field(SCRIPT, script));
        sim.world.update_entities(&Alone);
        sim.run(|unit| unit.despawn(wolf)).unwrap();
        reported(sim, wolf.into())
    });
}

#[test]
fn a_failed_block_update_leaves_no_trace_and_is_not_run_again() {
    leaves_no_trace(|sim, script| {
        let at = BlockPos([1, 1, 1]);
        sim.run(|unit| unit.schedule(at, 0, script)).unwrap();
        sim.world.run_timers(&Alone);
        reported(sim, at.into())
    });
}

#[test]
fn an_entity_that_keeps_failing_is_quarantined_while_the_others_play_on() {
    let mut sim = Sim::new();
    let scripted = |op| Spawn::new(WOLF, MIDDLE).active().field(SCRIPT, &vec![Op::Score(1), op]);
    let (bad, _) = (sim.spawn(scripted(Op::Panic)), sim.spawn(scripted(Op::Emit)));
    sim.play(&vec![Step::Tick; usize::from(STRIKES) + 3]);
    let failures = sim.world.take_failures();
    assert!(failures.iter().all(|it| (it.hook, it.subject) == ("update", Some(bad.into()))));
    assert!(failures.iter().map(|it| it.quarantined).eq((1..=STRIKES).map(|n| n == STRIKES)));
    assert!(sim.world.quarantined().eq([bad]));
    assert_eq!(sim.world.slices()[&Score::ID].json(), STRIKES + 3);
}

#[test]
fn an_update_that_succeeds_clears_the_strikes() {
    let mut sim = Sim::new();
    let wolf = sim.spawn(Spawn::new(WOLF, MIDDLE).active());
    for op in [Op::Fail, Op::Emit, Op::Fail] {
        sim.run(|unit| unit.set(wolf, SCRIPT, &vec![op])).unwrap();
        sim.play(&vec![Step::Tick; usize::from(STRIKES) - 1]);
    }
    assert_eq!(sim.world.quarantined().count(), 0);
}

#[test]
fn a_unit_that_swallows_the_need_for_a_chunk_is_undone_and_runs_once_it_is_loaded() {
    let mut sim = Sim::after(&[Step::LoadOrUnload(HOME[0])]);
    let script = vec![Op::Score(1), Op::SetBlock(HERE, STONE), Op::Score(1)];
    assert_eq!(sim.act(&script), Err(Fault::Needs(HOME[0])));
    assert_eq!(sim.world.take_wanted(), [HOME[0]].into());
    sim.play(&[Step::Act(vec![Op::Schedule(HERE, 0, script)]), Step::Tick, Step::Tick]);
    assert!(sim.world.slices().is_empty());
    sim.play(&[Step::LoadOrUnload(HOME[0]), Step::Tick, Step::Tick]);
    assert_eq!(sim.world.block(HERE), Some(STONE));
    assert_eq!(sim.world.slices()[&Score::ID].json(), 2);
    assert_eq!(sim.world.take_failures(), []);
}

#[test]
fn an_action_on_a_neighbours_block_is_undone_and_names_the_neighbour() {
    let mut sim = Sim::new();
    let outcome = sim.act(&[Op::SetBlock(HERE, STONE), Op::SetBlock(FAR, STONE)]);
    assert_eq!(outcome, Err(Fault::Foreign(ZoneId(1))));
    assert_eq!(sim.world.block(HERE), Some(Name::AIR));
}

#[test]
fn a_runaway_unit_is_stopped_and_undone() {
    let mut sim = Sim::new();
    let player = sim.player;
    let outcome = sim.run(|unit| {
        (0..=UNIT_ENTRIES).for_each(|_| _ = unit.mint(player, GOLD, 1));
        Ok(())
    });
    assert_refused(outcome, "at most");
    assert_eq!(sim.census().items, Totals::default());
}

#[test]
fn failed_units_do_not_use_up_a_chunks_kinds_of_block() {
    let mut sim = Sim::new();
    let kind = |n: usize| n.to_string().parse().unwrap();
    for n in 0..BLOCK_KINDS {
        assert_refused(sim.act(&[Op::SetBlock(HERE, kind(n)), Op::Fail]), "scripted");
    }
    let at = |n: usize| HOME[0].block(n as u16);
    // Dirt and air are the other two.
    sim.run(|unit| (2..BLOCK_KINDS).try_for_each(|n| unit.set_block(at(n), kind(n)))).unwrap();
    assert!((2..BLOCK_KINDS).all(|n| sim.world.block(at(n)) == Some(kind(n))));
    assert_refused(sim.run(|unit| unit.set_block(HERE, STONE)), "kinds of block");
}
