//! Mail between the zones that work on a job.

use everzone_world::{
    Blame, Filter, Tick, Totals,
    mend::{Chore, Claims, Deed, JobId, Reach, Seizures, Tally, Traces, Trail},
};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UndoLetter {
    pub job: JobId,
    pub message: Box<Message>,
}

impl UndoLetter {
    /// The items that it carries.
    pub fn items(&self) -> Totals {
        let carried: Vec<_> = match &*self.message {
            Message::Chores(chores) => chores.iter().filter_map(Chore::carries).collect(),
            Message::Deeds(deeds) => deeds.iter().filter_map(Deed::carries).collect(),
            _ => Vec::new(),
        };
        let mut totals = Totals::default();
        for (item, count) in carried.into_iter().filter(|&(_, count)| count > 0) {
            *totals.0.entry(item).or_default() += u128::from(count);
        }
        totals
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Message {
    /// To zone 0, which gives jobs their turns.
    Queue,
    Turn,
    Release,
    /// From the keeper to every zone, each of which sends one [`Answer`].
    Order(Stamp, Order),
    /// Ends a sweep where it is.
    Halt,
    Answer(Answer),
    /// What a sweep has done since it last said, and how many more edits it has found to do.
    Progress(Tally, Claims, u64),
    /// Whether the sender is walled.
    Walled(bool),
    /// They are passed on until they reach their holders.
    Chores(Vec<Chore>),
    Deeds(Vec<Deed>),
}

/// How a job's changes are written.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub blame: Blame,
    pub dry_run: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    /// Up to a tick, or up to now. With `everything`, as for a purge.
    Survey {
        filter: Filter,
        last_tick: Option<Tick>,
        everything: bool,
    },
    Purge(Filter),
    /// Marks what was surveyed as undone, and bans its origins.
    Mark(Filter, Arc<Reach>),
    Unmark(JobId),
    Sweep,
    Trace(Trail),
    Finish(Seizures),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Answer {
    Surveyed {
        last_tick: Tick,
        edits: u64,
        /// Those that are of items, entities or block entities.
        loose: u64,
        reach: Reach,
        horizon_ms: Option<u64>,
        /// The undos and redos that the zone remembers.
        rules: usize,
    },
    Traced(Traces),
    Done,
}
