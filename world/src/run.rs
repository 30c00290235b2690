//! Runs units of work, so that each happens whole or not at all.

use crate::{
    Account, Avatar, Beyond, Blame, EntityId, Entry, Fault, Holder, Name, Origin, Outcome,
    Presence, Task, Timer, Unit, Wish, World, ZoneId,
    limits::{MARGIN_M, MESSAGE_HOPS, STRIKES, TIMERS_PER_TICK},
};
use std::{
    collections::BTreeSet,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

/// A unit that failed with nobody to tell but the operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub hook: &'static str,
    /// None for a hook that is about the whole zone.
    pub subject: Option<Holder>,
    pub fault: Fault,
    /// The entity has failed so often that it is no longer updated.
    pub quarantined: bool,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { hook, subject, fault, quarantined } = self;
        let subject = subject.map_or("the zone".into(), |subject| subject.to_string());
        let fate = if *quarantined { "; it is quarantined until the zone restarts" } else { "" };
        write!(f, "{hook} of {subject} was undone: {fault}{fate}")
    }
}

/// Turns a panic in the game's code into a fault.
#[inline]
pub(crate) fn contain<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(Fault::Panicked(text.unwrap_or("no message").into()))
    })
}

impl World {
    /// Runs one unit. If it fails or panics, the world and the log are as they were.
    /// `key` tells its random numbers from those of the tick's other units.
    #[inline]
    pub fn run<T>(
        &mut self,
        beyond: &dyn Beyond,
        blame: Blame,
        key: u64,
        work: impl FnOnce(&mut Unit) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let (len, serial) = (self.log.entries.len(), self.serial);
        let mut unit = Unit::new(self, beyond, blame, key);
        let result = contain(|| {
            let value = work(&mut unit)?;
            unit.finish()?;
            Ok(value)
        });
        result.map_err(|fault| unit.explain(fault)).inspect_err(|fault| {
            self.roll_back(len);
            self.slices.restore();
            self.serial = serial;
            if let Fault::Needs(chunk) = fault {
                self.wanted.insert(*chunk);
            }
        })
    }

    /// Runs a player's action, which may end in [`Fault::Foreign`] to be run in another zone.
    /// On its `first_try`, a refusal that rests on the stale copy of a neighbour also does.
    pub fn act<T>(
        &mut self,
        beyond: &dyn Beyond,
        blame: Blame,
        key: u64,
        first_try: bool,
        work: impl FnOnce(&mut Unit) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.run(beyond, blame, key, |unit| {
            unit.follows_target = true;
            let result = work(unit);
            if result.is_err() || unit.is_interrupted() {
                unit.note_handled();
            }
            result.map_err(|fault| match (&fault, unit.consulted.get()) {
                (Fault::Refused(_), Some(zone)) if first_try => Fault::Foreign(zone),
                _ => fault,
            })
        })
    }

    /// Takes the entities whose fields or items the last failed action had changed.
    pub fn take_handled(&mut self) -> BTreeSet<EntityId> {
        std::mem::take(&mut self.handled)
    }

    /// Makes a new player's avatar, saved until they come online.
    pub fn create_player(
        &mut self,
        beyond: &dyn Beyond,
        account: Account,
        name: Name,
    ) -> Result<EntityId, Fault> {
        let (rules, blame) = (self.plan.rules.clone(), Origin::player(account, 0));
        self.run(beyond, blame.by(Name::new("join")), self.serial, |unit| {
            let mut entity = rules.avatar(name, unit.random()).build()?;
            entity.avatar = Some(Box::new(Avatar { account, name }));
            entity.transient = false;
            unit.add_entity(entity, Presence::Saved)
        })
    }

    /// Whether a neighbour may keep an entity where it stands.
    pub(crate) fn can_follow(&self, id: EntityId, to: ZoneId) -> bool {
        let entity = self.entity(id).filter(|_| !id.is_static());
        entity.is_some_and(|it| self.plan.map.keeps(to, it.transform.position))
    }

    /// Judges an entity's own hook. If it reached for something just past the
    /// border, the entity asks to cross, and the hook will run there. Returns whether it failed.
    #[inline]
    pub fn follow_or_report(&mut self, hook: &'static str, id: EntityId, outcome: Outcome) -> bool {
        let Err(Fault::Foreign(to)) = outcome else {
            return self.report(hook, Some(id.into()), outcome);
        };
        if self.can_follow(id, to) {
            self.wishes.push(Wish::Follow { id, to, hook });
            return false;
        }
        let advice = format!(
            "it changes something over {MARGIN_M} m away; use Unit::send or Unit::schedule"
        );
        self.report(hook, Some(id.into()), Err(advice.into()))
    }

    /// Reports a hook's fault, unless it only means "not yet". Returns whether it failed.
    #[inline]
    pub fn report(
        &mut self,
        hook: &'static str,
        subject: Option<Holder>,
        outcome: Outcome,
    ) -> bool {
        let Err(fault @ (Fault::Refused(_) | Fault::Foreign(_) | Fault::Panicked(_))) = outcome
        else {
            return false;
        };
        self.failures.push(Failure { hook, subject, fault, quarantined: false });
        true
    }

    pub fn take_failures(&mut self) -> Vec<Failure> {
        std::mem::take(&mut self.failures)
    }

    /// Entities that failed too often, and are no longer updated.
    pub fn quarantined(&self) -> impl Iterator<Item = EntityId> {
        self.strikes.iter().filter(|(_, strikes)| **strikes >= STRIKES).map(|(&id, _)| id)
    }

    /// Updates each active entity as a unit of its own, in id order.
    pub fn update_entities(&mut self, beyond: &dyn Beyond) {
        const UPDATE: Name = Name::new("update");
        let rules = self.plan.rules.clone();
        let store = &self.store;
        self.strikes.retain(|id, _| store.active.contains_key(id));
        let first = self.log.entries.len() as u32;
        for &(id, slot) in &*self.store.roll() {
            let strikes = self.strikes.get(&id).copied().unwrap_or(0);
            let entity = self.store.at(slot).filter(|it| it.id == id && strikes < STRIKES);
            let Some(blame) = entity.map(|entity| entity.origin.by(UPDATE)) else { continue };
            if self.restrained.as_ref().is_some_and(|reach| reach.bans(&blame.origin)) {
                self.hold_still(id, &blame);
                continue;
            }
            self.store.subject = Some((id, slot));
            let outcome = self.run(beyond, blame, id.0, |unit| rules.update(unit, id));
            if self.follow_or_report("update", id, outcome) {
                self.strikes.insert(id, strikes + 1);
                self.failures.last_mut().expect("just reported").quarantined =
                    strikes + 1 == STRIKES;
            } else if strikes > 0 {
                self.strikes.remove(&id);
            }
        }
        self.log.updates = first..self.log.entries.len() as u32;
    }

    /// Adds a task that another zone sent, or one that must wait for its entity.
    pub fn add_timer(&mut self, delay: u64, task: Task, blame: Blame) {
        self.schedule(delay, task, blame);
        self.log.close(&blame);
    }

    pub(crate) fn schedule(&mut self, delay: u64, task: Task, blame: Blame) {
        let timer =
            Timer { due: self.time.saturating_add(delay), serial: self.serial, task, blame };
        self.serial += 1;
        self.write(Entry::Timer { timer: Box::new(timer), added: true });
    }

    /// Runs the scheduled updates that are due, each as a unit.
    /// Returns the messages for entities that are not in this zone.
    pub fn run_timers(&mut self, beyond: &dyn Beyond) -> Vec<Timer> {
        let due = self.timers.range(..=(self.time, u64::MAX)).take(TIMERS_PER_TICK);
        let due: Vec<Timer> = due.map(|(_, timer)| timer.clone()).collect();
        let (rules, mut undelivered) = (self.plan.rules.clone(), Vec::new());
        for (nth, timer) in due.into_iter().enumerate() {
            let remove = || Entry::Timer { timer: Box::new(timer.clone()), added: false };
            let presence = match timer.task {
                Task::Entity { id, .. } => self.presence(id),
                _ => Presence::Live,
            };
            let key = nth as u64 | 1 << 63;
            let outcome = self.run(beyond, timer.blame, key, |unit| {
                unit.write(remove())?;
                match &timer.task {
                    // An offline player is told nothing.
                    _ if presence != Presence::Live => Ok(()),
                    Task::Block { at, event } => rules.block_update(unit, *at, event),
                    Task::Entity { id, event, .. } => rules.message(unit, *id, event),
                    Task::Write { at, block } => unit.set_block(*at, *block),
                    Task::Timer { event } => rules.timer(unit, event),
                }
            });
            match outcome {
                Ok(()) if presence == Presence::Nowhere => undelivered.push(timer),
                Ok(()) | Err(Fault::Needs(_)) => {}
                // It stays due, and so goes after its entity.
                Err(Fault::Foreign(to))
                    if let Task::Entity { id, hops: ..MESSAGE_HOPS, .. } = timer.task
                        && self.can_follow(id, to) =>
                {
                    self.wishes.push(Wish::Follow { id, to, hook: "message" });
                }
                Err(fault) => {
                    self.write(remove());
                    if fault == Fault::Wall {
                        self.schedule(self.plan.tick_hz.into(), timer.task.clone(), timer.blame);
                    }
                    self.log.close(&timer.blame);
                    match timer.task {
                        Task::Entity { id, .. } => {
                            self.report("message", Some(id.into()), Err(fault))
                        }
                        Task::Timer { .. } => self.report("timer", None, Err(fault)),
                        Task::Block { at, .. } | Task::Write { at, .. } => {
                            self.report("block_update", Some(at.into()), Err(fault))
                        }
                    };
                }
            }
        }
        undelivered
    }
}
