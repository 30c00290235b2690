//! Snapshot slices: what is stored, and what comes back.

use crate::{game::*, harness::*};
use everzone_world::{limits::SLICE_BYTES, *};
use serde_json::{Value, json};
use std::{cell::Cell, collections::BTreeMap};

const LAPS: Name = Name::new("laps");
/// A lap count at which `capture` panics, and one at which `restore` does.
const BAD_CAPTURE: u32 = 13;
const BAD_RESTORE: u32 = 666;

/// It has nothing to record until the first lap.
#[derive(Clone, Default)]
struct Laps {
    count: u32,
    polls: Cell<u32>,
    restores: u32,
}

impl SnapshotSlice for Laps {
    type Snapshot = u32;

    fn id() -> Name {
        LAPS
    }

    fn capture(&self) -> Option<u32> {
        self.polls.set(self.polls.get() + 1);
        match self.count {
            0 => None,
            BAD_CAPTURE => quiet_panic(),
            count => Some(count),
        }
    }

    fn restore(&mut self, count: u32) {
        if count == BAD_RESTORE {
            quiet_panic()
        }
        (self.count, self.restores) = (count, self.restores + 1);
    }
}

/// It shares the id of [`Laps`], and always has a snapshot.
#[derive(Clone, Default)]
struct Text(String);

impl SnapshotSlice for Text {
    type Snapshot = String;

    fn id() -> Name {
        LAPS
    }

    fn capture(&self) -> Option<String> {
        Some(self.0.clone())
    }

    fn restore(&mut self, text: String) {
        self.0 = text;
    }
}

impl Sim {
    fn set_laps(&mut self, count: u32) {
        self.run(|unit| unit.slice_mut::<Laps>().map(|laps| laps.count = count)).unwrap();
    }

    fn laps(&mut self) -> Result<Laps, Fault> {
        self.run(|unit| unit.slice().cloned())
    }

    fn logged(&self) -> Vec<Value> {
        let after = |entry: &Entry| match entry {
            Entry::Slice { id: LAPS, after, .. } => Some(after.as_ref()?.json()),
            _ => None,
        };
        self.logs.iter().flat_map(Log::entries).filter_map(after).collect()
    }

    /// Seals this tick, and resumes from a time that differs only in its slices.
    fn rewind_to(&mut self, slices: BTreeMap<Name, Data>) {
        self.seal();
        let mut present = self.world.pause();
        self.world.begin_still_tick();
        self.world.seek(&mut present, Passage { slices, ..Passage::default() });
        self.world.seal();
        self.world.resume(present, TEST);
    }
}

#[test]
fn a_slice_is_polled_each_tick_and_only_changes_are_logged() {
    let mut sim = Sim::new();
    for count in [0, 1, 1, 2, 0, 2] {
        sim.set_laps(count);
        let polls = sim.laps().unwrap().polls.get();
        sim.play(&[Step::Tick, Step::Tick, Step::Tick]);
        assert_eq!(sim.laps().unwrap().polls.get(), polls + 3);
    }
    assert_eq!(sim.logged(), [1, 2]);
}

#[test]
fn none_keeps_the_last_snapshot() {
    let mut sim = Sim::new();
    sim.set_laps(0);
    sim.tick();
    assert!(sim.world.slices().is_empty());
    for count in [4, 0] {
        sim.set_laps(count);
        sim.tick();
        assert_eq!(sim.world.slices()[&LAPS].json(), 4);
    }
}

#[test]
fn a_failed_unit_takes_back_only_its_own_changes() {
    let mut sim = Sim::new();
    sim.set_laps(1);
    for end in [Op::Fail, Op::Panic] {
        let outcome = sim.run(|unit| {
            (0..2).try_for_each(|_| unit.slice_mut::<Laps>().map(|laps| laps.count += 1))?;
            play(unit, &[end])
        });
        assert!(outcome.is_err());
    }
    sim.tick();
    assert_eq!(sim.logged(), [1]);
}

#[test]
fn a_failed_unit_does_not_bind_a_slice() {
    let mut sim = Sim::new();
    assert_refused(
        sim.run(|unit| unit.slice::<Text>().map(drop).and(Err::<(), _>("no".into()))),
        "no",
    );
    sim.tick();
    assert!(sim.world.slices().is_empty());
    sim.run(|unit| unit.slice::<Text>().map(drop)).unwrap();
    sim.tick();
    assert_eq!(sim.logged(), [json!("")]);
}

#[test]
fn after_a_restart_a_slice_is_restored_once_and_not_logged_again() {
    let mut sim = Sim::new();
    sim.set_laps(3);
    sim.world = sim.fork();
    sim.world.begin_tick();
    sim.tick();
    assert_eq!(sim.world.slices()[&LAPS].json(), 3);
    assert_eq!(sim.laps().unwrap().count, 3);
    sim.tick();
    assert_eq!((sim.laps().unwrap().restores, sim.logged()), (1, Vec::new()));
}

#[test]
fn a_rewind_restores_the_snapshot_or_before_the_first_gives_the_default() {
    let mut sim = Sim::new();
    sim.set_laps(1);
    sim.tick();
    let early = sim.world.slices().clone();
    sim.set_laps(2);
    sim.rewind_to(early);
    assert!(matches!(sim.laps(), Ok(Laps { count: 1, restores: 1, .. })));
    sim.rewind_to(BTreeMap::new());
    assert!(matches!(sim.laps(), Ok(Laps { count: 0, restores: 0, .. })));
    sim.tick();
    assert!(sim.world.slices().is_empty());
}

#[test]
fn a_view_or_a_cancelled_seek_does_not_touch_the_live_value() {
    let mut sim = Sim::new();
    sim.set_laps(5);
    sim.seal();
    assert!(sim.world.view(Passage::default(), |world| world.slices().is_empty()));
    let mut present = sim.world.pause();
    sim.world.seek(&mut present, Passage::default());
    sim.world.cancel(present);
    assert!(matches!(sim.laps(), Ok(Laps { count: 5, restores: 0, .. })));
}

#[test]
fn a_second_slice_with_the_same_id_is_refused() {
    let mut sim = Sim::new();
    sim.set_laps(1);
    assert_refused(sim.run(|unit| unit.slice::<Text>().map(drop)), "two slices have the id laps");
    assert_refused(sim.run(|unit| unit.show::<Text>()), "two slices have the id laps");
    sim.tick();
    assert_eq!(sim.logged(), [1]);
}

#[test]
fn a_capture_that_panics_is_named_and_keeps_its_last_snapshot() {
    let mut sim = Sim::new();
    sim.set_laps(1);
    sim.tick();
    sim.set_laps(BAD_CAPTURE);
    sim.play(&[Step::Act(vec![Op::Score(7), Op::SetBlock(HERE, STONE)]), Step::Tick]);
    assert_eq!(sim.world.broken_slices(), &[(LAPS, Fault::Panicked("scripted".into()))].into());
    assert_eq!([LAPS, Score::ID].map(|id| sim.world.slices()[&id].json()), [1, 7]);
    assert_eq!(sim.world.block(HERE), Some(STONE));
    sim.set_laps(2);
    sim.tick();
    assert!(sim.world.broken_slices().is_empty());
    assert_eq!(sim.logged(), [1, 2]);
}

#[test]
fn a_restore_that_panics_is_named_and_fails_only_the_units_that_use_it() {
    let mut sim = Sim::new();
    sim.set_laps(1);
    sim.tick();
    let sound = sim.world.slices().clone();
    sim.set_laps(BAD_RESTORE);
    sim.play(&[Step::Act(vec![Op::Score(7)]), Step::Tick]);
    sim.rewind_to(sim.world.slices().clone());
    assert!(sim.world.broken_slices()[&LAPS].to_string().contains("slice laps cannot be restored"));
    assert_refused(sim.laps().map(drop), "slice laps cannot be restored");
    sim.play(&[Step::Act(vec![Op::Score(1)]), Step::Tick]);
    assert_eq!([LAPS, Score::ID].map(|id| sim.world.slices()[&id].json()), [BAD_RESTORE, 8]);
    sim.rewind_to(sound);
    assert!(sim.world.broken_slices().is_empty());
    assert_eq!(sim.laps().unwrap().count, 1);
}

#[test]
fn a_unit_that_makes_a_slice_too_large_is_refused() {
    let mut sim = Sim::new();
    let grow = |unit: &mut Unit| unit.slice_mut::<Text>().map(|it| it.0 = "x".repeat(SLICE_BYTES));
    assert_refused(sim.run(grow), "over the limit");
    sim.tick();
    assert!(sim.world.slices().is_empty());
}
