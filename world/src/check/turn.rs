//! Runs a rehearsal's units, and notes all that each one does.

use super::rehearsal::Rehearsal;
use crate::{
    Alone, Blame, ChunkPos, Data, Entry, Fault, Name, Outcome, Rules, StoredChunk, Unit, Wish,
    World,
};
use std::collections::BTreeMap;

/// All that one hook or action did, or all of a tick's timers or updates.
pub(super) struct Turn {
    pub unit: String,
    pub outcome: Outcome,
    /// Each with its cause.
    pub entries: Vec<(Name, Entry)>,
    /// The snapshots that the tick has changed so far.
    pub slices: BTreeMap<Name, Data>,
    pub wishes: Vec<Wish>,
}

impl Rehearsal {
    pub fn zone_hook(&mut self, name: &str, hook: impl Hook) {
        _ = self.hook(format!("the {name} hook"), Blame::world(name), 0, hook);
    }

    pub fn hook(&mut self, unit: String, blame: Blame, key: u64, hook: impl Hook) -> Outcome {
        let outcome = self.run(unit.clone(), blame, key, hook);
        outcome.inspect_err(|fault| self.failures.push(format!("{unit}: {fault}")))
    }

    pub fn run(&mut self, unit: String, blame: Blame, key: u64, hook: impl Hook) -> Outcome {
        let rules = self.world.plan.rules.clone();
        let attempt = |world: &mut World| world.run(&Alone, blame, key, |unit| hook(&*rules, unit));
        self.turn(unit, |world| patiently(world, attempt))
    }

    pub fn run_all(&mut self, unit: &str, run: impl FnOnce(&mut World)) {
        let outcome = self.turn(unit.into(), |world| {
            run(world);
            world.take_failures().into_iter().next().map_or(Ok(()), |it| Err(it.to_string().into()))
        });
        self.failures.extend(outcome.err().map(|fault| fault.to_string()));
    }

    /// Notes all that `work` does.
    pub fn turn(&mut self, unit: String, work: impl FnOnce(&mut World) -> Outcome) -> Outcome {
        let (spans, wishes) = (self.world.log.spans.len(), self.world.wishes.len());
        let outcome = work(&mut self.world);
        let (log, mut entries) = (&self.world.log, Vec::new());
        for span in &log.spans[spans..] {
            entries.extend(log.entries_of(span).iter().map(|it| (span.blame.cause, it.clone())));
        }
        let (slices, wishes) = (self.world.slices.unsealed(), self.world.wishes[wishes..].to_vec());
        self.turns.push(Turn { unit, outcome: outcome.clone(), entries, slices, wishes });
        outcome
    }
}

pub(super) trait Hook: Fn(&dyn Rules, &mut Unit) -> Outcome {}

impl<F: Fn(&dyn Rules, &mut Unit) -> Outcome> Hook for F {}

/// Returns whether that brought anything new.
pub(super) fn load(world: &mut World, at: ChunkPos) -> bool {
    let map = &world.plan.map;
    let is_new = world.chunk(at).is_none() && map.has_chunk(at) && map.owner(at) == world.plan.zone;
    if is_new {
        world.load_chunk(at, StoredChunk::default());
    }
    is_new
}

/// With no disk to wait for, a unit that wants a chunk is tried again at once.
pub(super) fn patiently(world: &mut World, attempt: impl Fn(&mut World) -> Outcome) -> Outcome {
    loop {
        match attempt(world) {
            Err(Fault::Needs(at)) if load(world, at) => {}
            outcome => return outcome,
        }
    }
}
