//! Views, seeks, cancels and resumes give back exactly the state that was recorded.

use crate::{game::*, harness::*, strategies::*};
use everzone_world::*;
use proptest::{collection::vec, prelude::*, sample::Index};

/// One sealed tick: its edits, a passage that ends there, and what it left.
struct Frame {
    edits: Vec<Entry>,
    end: Passage,
    digest: Digest,
    state: State,
}

/// A world between ticks, with a recording as simple as can be.
struct Recorded {
    sim: Sim,
    frames: Vec<Frame>,
}

impl Recorded {
    fn of(steps: &[Step]) -> Self {
        let mut it = Self { sim: Sim::new(), frames: Vec::new() };
        it.seal();
        it.sim.world.begin_tick();
        it.play(steps);
        it
    }

    /// From within a tick to the end of one.
    fn play(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Tick => {
                    self.sim.world.run_timers(&Alone);
                    self.sim.world.update_entities(&Alone);
                    self.seal();
                    self.sim.world.begin_tick();
                }
                _ => self.sim.play(std::slice::from_ref(step)),
            }
        }
        self.seal();
    }

    fn seal(&mut self) {
        let world = &mut self.sim.world;
        let edits = world.seal().notable().map(|(_, _, entry)| entry.clone()).collect();
        let movers = world.dynamic_entities().map(|(_, it)| it).filter(|it| it.is_mobile());
        let end = Passage {
            tick: world.tick(),
            time: world.time(),
            entries: Vec::new(),
            motion: movers.map(|it| (it.id, it.transform, it.pose.clone())).collect(),
            slices: world.slices().clone(),
        };
        let (digest, state) = (world.census().digest(), rewindable_state(world));
        self.frames.push(Frame { edits, end, digest, state });
    }

    fn last(&self) -> usize {
        self.frames.len() - 1
    }

    fn passage(&self, from: usize, to: usize) -> Passage {
        let edits = self.frames[from.min(to) + 1..=from.max(to)].iter().flat_map(|it| &it.edits);
        let entries = match to > from {
            true => edits.cloned().collect(),
            false => edits.rev().filter_map(Entry::inverse).collect(),
        };
        Passage { entries, ..self.frames[to].end.clone() }
    }

    /// Pauses, and seeks to each target in a tick of its own. Returns the frame that is shown.
    fn scrub(&mut self, targets: &[Index]) -> (Present, usize) {
        let (mut present, mut shown) = (self.sim.world.pause(), self.last());
        for target in targets.iter().map(|it| it.index(self.frames.len())) {
            let passage = self.passage(shown, target);
            self.sim.world.begin_still_tick();
            self.sim.world.seek(&mut present, passage);
            self.sim.world.seal();
            self.frames[target].assert_is(&self.sim.world);
            shown = target;
        }
        (present, shown)
    }

    /// Another world in the same state, between ticks.
    fn copy(&self) -> World {
        let mut copy = World::new(plan(), self.sim.world.snapshot());
        let stored = |at| self.sim.world.chunk(at).unwrap().stored();
        HOME.into_iter().for_each(|at| copy.load_chunk(at, stored(at)));
        copy
    }
}

impl Frame {
    #[track_caller]
    fn assert_is(&self, world: &World) {
        assert_eq!(rewindable_state(world), self.state);
        assert_eq!(world.census().digest(), self.digest);
    }
}

fn long_history() -> impl Strategy<Value = Vec<Step>> {
    vec(settled_history(), 2..4).prop_map(|parts| parts.join(&Step::Tick))
}

fn targets() -> impl Strategy<Value = Vec<Index>> {
    vec(any::<Index>(), 0..5)
}

#[test]
fn a_view_shows_any_tick_and_leaves_no_trace() {
    check(32, long_history(), |steps| {
        let mut it = Recorded::of(&steps);
        let log = it.sim.world.log().clone();
        for target in 0..it.frames.len() {
            let passage = it.passage(it.last(), target);
            it.sim.world.view(passage, |world| it.frames[target].assert_is(world));
            it.frames[it.last()].assert_is(&it.sim.world);
            assert_eq!(it.sim.world.log(), &log);
        }
    });
}

#[test]
fn after_any_seeks_a_cancel_plays_on_as_if_nothing_had_happened() {
    check(48, (long_history(), targets(), settled_history()), |(steps, targets, more)| {
        let [mut it, mut unpaused] = [(); 2].map(|()| Recorded::of(&steps));
        let (present, shown) = it.scrub(&targets);
        let now = it.frames.last().unwrap();
        it.sim.world.view_present(&present, |world| now.assert_is(world));
        it.frames[shown].assert_is(&it.sim.world);
        it.sim.world.begin_still_tick();
        it.sim.world.cancel(present);
        it.sim.world.seal();
        now.assert_is(&it.sim.world);
        for it in [&mut it, &mut unpaused] {
            it.sim.world.begin_tick();
            it.play(&more);
        }
        unpaused.frames[unpaused.last()].assert_is(&it.sim.world);
    });
}

#[test]
fn a_seek_to_the_tick_that_is_shown_changes_nothing() {
    check(16, (long_history(), any::<Index>()), |(steps, target)| {
        let mut it = Recorded::of(&steps);
        it.scrub(&[target, target]);
        assert_eq!(it.sim.world.log().notable().count(), 0);
        assert!(matches!(it.sim.world.log().entries(), [Entry::Time { .. }]));
    });
}

#[test]
fn a_resumes_first_span_takes_the_old_present_to_the_sought_tick() {
    check(48, (long_history(), targets()), |(steps, targets)| {
        let mut it = Recorded::of(&steps);
        let [mut journal, mut follower] = [(); 2].map(|()| it.copy());
        let (present, shown) = it.scrub(&targets);
        let (mut viewer, world) = (it.copy(), &mut it.sim.world);
        let (tick, blame) = (world.tick(), Origin::player(ada(), 0).by(REWIND));
        world.resume(present, blame);
        assert_eq!((world.tick().0, world.time()), (tick.0 + 1, it.frames[shown].end.time + 1));
        let first = &world.log().spans()[0];
        assert_eq!(first.blame, blame);
        // Undoing the inverses is the public way to apply some of a log.
        let inverses = world.log().entries_of(first).iter().rev().filter_map(Entry::inverse);
        journal.undo(&inverses.collect::<Vec<_>>(), TEST).unwrap();
        it.frames[shown].assert_is(&journal);

        world.run(&Alone, TEST, 0, |unit| play(unit, &[Op::Score(1)])).unwrap();
        world.run_timers(&Alone);
        follower.replay(world.seal(), |_| unreachable!("no chunk is loaded"));
        world.forget_resume();
        assert!(world.log().spans().iter().all(|span| span.blame != blame));
        viewer.replay(world.log(), |_| unreachable!("no chunk is loaded"));
        assert_eq!(state(&follower), state(world));
        assert_eq!(state(&viewer), state(world));
    });
}

#[test]
fn after_a_resume_both_the_past_and_the_abandoned_future_can_be_sought() {
    let inputs = (long_history(), any::<Index>(), settled_history(), targets());
    check(48, inputs, |(steps, target, more, targets)| {
        let mut it = Recorded::of(&steps);
        let (present, _) = it.scrub(&[target]);
        it.sim.world.resume(present, TEST);
        it.play(&more);
        it.scrub(&targets);
    });
}

#[test]
fn the_present_still_has_an_entity_that_the_seek_hides() {
    let spawn = Op::Spawn { at: MIDDLE.into(), active: false, transient: false, humanoid: false };
    let mut it = Recorded::of(&[Step::Act(vec![spawn])]);
    let wolf = it.sim.world.dynamic_entities().last().unwrap().1.clone();
    let (mut present, passage) = (it.sim.world.pause(), it.passage(1, 0));
    it.sim.world.seek(&mut present, passage);
    assert_eq!((it.sim.world.held(wolf.id), present.entity(wolf.id)), (None, Some(&wolf)));
}

#[test]
fn a_passage_names_the_chunks_that_it_changes() {
    let there = BlockPos([16, 1, 16]);
    let mut steps = vec![Step::Act(vec![Op::AddBlockEntity(there)]), Step::Tick];
    steps.push(Step::Act(vec![Op::SetBlock(HERE, STONE), Op::Mint(Who::Block(there), 1)]));
    assert_eq!(Recorded::of(&steps).passage(2, 1).chunks(), [HERE.chunk(), there.chunk()].into());
}
