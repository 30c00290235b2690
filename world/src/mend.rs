//! The changes that an undo makes, and what it decides them from.
//!
//! [`Marks`] say which edits are undone. A [`Mend`] brings one block in line with them. Items and
//! entities move between zones, so their [`Claims`] are gathered in one place and settled by
//! [`Chore`]s.

mod blocks;
mod chores;
mod claims;
mod marks;
mod places;
mod settle;

pub use blocks::{Mend, Mended};
pub use chores::{Chore, Deed, Sight, Trait};
pub use claims::{Claims, Conflict, Gain, Lineage, Moment, Tally, Traces, Trail};
pub use marks::{Marks, Origins, Reach, Rule, Selection};
pub use places::Places;
pub use settle::{Case, Seizures, Settlement};

use crate::{Author, Blame, EntityId, Entry, Name, Presence, Task, Timer, World, ZoneId, ZoneMap};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

pub const UNDO: Name = Name::new("undo");
pub const REDO: Name = Name::new("redo");

/// An undo, redo or purge. It is a unique number of the zone that keeps the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobId(pub u64);

impl JobId {
    pub fn keeper(self, map: &ZoneMap) -> Option<ZoneId> {
        map.registrar(EntityId(self.0))
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The job that made an edit. Items that such an edit takes or gives pass through its escrow.
#[inline]
pub fn job_of(blame: &Blame) -> Option<JobId> {
    let is_operator = matches!(blame.origin.author, Author::Operator(_));
    (is_operator && [UNDO, REDO].contains(&blame.cause)).then_some(JobId(blame.origin.action))
}

/// A scheduled update that an undo dropped, with the ticks that it had left to wait.
pub type Dropped = (u64, Task, Blame);

impl World {
    /// Drops the scheduled updates of some origins.
    pub fn drop_timers(&mut self, reach: &Reach, blame: Blame) -> Vec<Dropped> {
        let banned = self.timers.values().filter(|timer| reach.bans(&timer.blame.origin));
        let mut dropped = Vec::new();
        for timer in banned.cloned().collect::<Vec<Timer>>() {
            dropped.push((timer.due.saturating_sub(self.time), timer.task.clone(), timer.blame));
            self.write(Entry::Timer { timer: Box::new(timer), added: false });
        }
        self.log.close(&blame);
        dropped
    }

    /// Holds the active entities of some origins still, until it is called with none.
    pub fn restrain(&mut self, reach: Option<Arc<Reach>>) {
        self.restrained = reach;
    }

    /// Takes the place of a restrained entity's update. History knows nothing of a transient
    /// one, so it goes now, as a scheduled update would.
    #[cold]
    pub(crate) fn hold_still(&mut self, id: EntityId, blame: &Blame) {
        if let Some(entity) = self.entity(id).filter(|it| it.transient).cloned().map(Box::new) {
            self.write(Entry::Entity { entity, before: Presence::Live, after: Presence::Nowhere });
            self.log.close(blame);
        }
    }
}
