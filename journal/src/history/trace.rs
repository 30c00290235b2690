//! Follows the entities and goods that an undo concerns through the rest of history.

use super::{
    Finding, History, Scan,
    judge::{Judge, Verdict},
    record::What,
    scan::{Reader, Sheaf},
    segment::Header,
};
use crate::error::Result;
use everzone_world::{
    Author, EntityId, Entry, Holder, Name, SlotChange, ZoneMap,
    filter::Edit,
    mend::{JobId, Lineage, Marks, Moment, Traces, Trail, Trait},
};
use rusqlite::Connection;
use std::{collections::BTreeSet, sync::Arc};

struct Trace {
    trail: Trail,
    traces: Traces,
    /// The holders that have a stash.
    stashes: BTreeSet<Holder>,
}

impl Scan {
    pub fn trace(marks: Arc<Marks>, job: JobId, trail: Trail) -> Self {
        let (traces, stashes) = Default::default();
        Self::new(marks, Some(job), Trace { trail, traces, stashes })
    }
}

impl Trace {
    fn note(&mut self, edit: Edit, verdict: Verdict) {
        let (moment, author) = ((edit.time_ms, edit.address), edit.blame.origin.author);
        let (id, change) = match edit.entry {
            Entry::Items { item, from: Some(from), to: Some(to) } => {
                self.note_transfer(item, from, to, moment, verdict);
                let Holder::Entity(id) = to.holder else { return };
                (id, None)
            }
            Entry::Field { holder: Holder::Entity(id), name, audience, before, after } => {
                (id, Some([before, after].map(|value| Trait::Field(name, audience, value))))
            }
            Entry::Move { id, before, after, .. } => (id, Some([before, after].map(Trait::Place))),
            Entry::BlockEntity { at, added: true, .. } if verdict.is_live() => {
                return self.note_container(at.into(), edit.time_ms);
            }
            _ => return,
        };
        if !self.trail.entities.contains(&id) {
            return;
        }
        if verdict.is_live() && author != Author::World {
            self.traces.touch(id, (moment, author));
        }
        if let Some([before, after]) = change {
            let live = verdict.is_live().then_some((moment, after, author));
            let flipped = verdict.flipped.then_some(moment);
            self.traces.descend(id, Lineage { oldest: (moment, before), live, flipped });
        }
    }

    /// A new container has nothing to do with what went into an older one in its place, or out.
    fn note_container(&mut self, holder: Holder, time_ms: u64) {
        if self.trail.holders.get(&holder).is_some_and(|&until_ms| until_ms < time_ms) {
            self.traces.replaced.insert(holder);
        }
        if self.stashes.remove(&holder) {
            self.traces.stashes.retain(|&(.., stash), _| stash != holder);
        }
    }

    fn note_transfer(
        &mut self,
        item: Name,
        from: SlotChange,
        to: SlotChange,
        moment: Moment,
        verdict: Verdict,
    ) {
        let debt_of = |id: EntityId| self.trail.debtors.get(&(id, item));
        if let Holder::Entity(giver) = from.holder
            && !verdict.flipped
            && debt_of(giver).is_none()
            && self.trail.holders.get(&to.holder).is_some_and(|&until_ms| moment.0 <= until_ms)
        {
            self.traces.bequeath(to.holder, (moment, giver));
        }
        let count = i128::from(from.before) - i128::from(from.after);
        for (own, other, count) in [(from, to, count), (to, from, -count)] {
            if let Holder::Entity(id) = own.holder
                && verdict.is_live()
                && debt_of(id).is_some_and(|&since_ms| since_ms <= moment.0)
            {
                self.traces.stash((id, item, other.holder), (count, moment));
                self.stashes.insert(other.holder);
            }
        }
    }
}

impl Reader for Trace {
    fn pages(&self, header: &Header, _: &Judge, _: &ZoneMap) -> Vec<usize> {
        (0..header.pages.len()).collect()
    }

    fn read(&mut self, sheaf: &Sheaf) -> Result<()> {
        sheaf.each(|record| {
            if let What::Other(..) = record.what
                && let verdict @ Verdict { counts: true, .. } = sheaf.judge.verdict(record)
            {
                self.note(record.unpack(sheaf.dictionary, sheaf.place)?, verdict);
            }
            Ok(())
        })
    }

    fn finish(&mut self, _: &History, _: &Connection) -> Result<Finding> {
        Ok(Finding::Traces(std::mem::take(&mut self.traces)))
    }
}
