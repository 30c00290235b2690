//! Which edits are undone.
//!
//! No mark is stored with an edit. Each job leaves one [`Rule`], and an edit's mark is found by
//! going through the rules in order, so marking two million edits writes one row.

use super::JobId;
use crate::{Author, Filter, Origin, Tick};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, ops::Range, sync::Arc};

/// A set of origins: for each author, sorted runs of action ids, each from first to last.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origins(Vec<(Author, Vec<[u64; 2]>)>);

impl Origins {
    /// Adds runs of one author's action ids, in any order.
    pub fn add(&mut self, author: Author, more: impl IntoIterator<Item = [u64; 2]>) {
        let index = self.0.iter().position(|(it, _)| *it == author).unwrap_or_else(|| {
            self.0.push((author, Vec::new()));
            self.0.len() - 1
        });
        let runs = &mut self.0[index].1;
        runs.extend(more);
        runs.sort();
        runs.dedup_by(|next, kept| {
            let joins = next[0] <= kept[1].saturating_add(1);
            kept[1] = if joins { kept[1].max(next[1]) } else { kept[1] };
            joins
        });
    }

    pub fn of(&self, author: &Author) -> &[[u64; 2]] {
        self.0.iter().find(|(it, _)| it == author).map_or(&[], |(_, runs)| runs)
    }

    /// Whether an action is among [`of`](Self::of)'s runs.
    #[inline]
    pub fn has(runs: &[[u64; 2]], action: u64) -> bool {
        runs.get(runs.partition_point(|run| run[1] < action)).is_some_and(|run| run[0] <= action)
    }

    pub fn contains(&self, origin: &Origin) -> bool {
        Self::has(self.of(&origin.author), origin.action)
    }

    fn runs(&self) -> usize {
        self.0.iter().map(|(_, runs)| runs.len()).sum()
    }
}

/// The origins that a filter has caught, in any zone.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    /// The action itself matched, so all that came of it is undone, wherever and whenever.
    pub followed: Origins,
    /// Only a consequence matched. The chain is stopped, and what does not match is left.
    pub stopped: Origins,
}

impl Reach {
    pub fn add(&mut self, other: Reach) {
        other.followed.0.into_iter().for_each(|(author, runs)| self.followed.add(author, runs));
        other.stopped.0.into_iter().for_each(|(author, runs)| self.stopped.add(author, runs));
    }

    pub fn bans(&self, origin: &Origin) -> bool {
        self.followed.contains(origin) || self.stopped.contains(origin)
    }

    /// Its size, in runs of action ids.
    pub fn runs(&self) -> usize {
        self.followed.runs() + self.stopped.runs()
    }
}

/// The edits that an undo selects in one zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    pub filter: Filter,
    pub reach: Arc<Reach>,
    /// The last tick whose actions may match.
    pub surveyed: Tick,
    /// The tick in which the origins were banned, after which they make no more edits.
    pub banned: Tick,
    /// The Hilbert code at which the job was cancelled.
    pub halted_at: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    /// Marks the selected edits, but for those that another job has marked.
    Mark(Box<Selection>),
    /// Takes off the marks that a job put on.
    Unmark(JobId),
}

/// All that decides whether one zone's edits count.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// Oldest first.
    pub rules: Vec<(JobId, Rule)>,
    /// Ticks whose edits a resume has taken back, newest first.
    abandoned: Vec<Range<u64>>,
}

impl Marks {
    /// Each resume is its tick and the tick that it played on from, oldest first.
    pub fn new(
        rules: Vec<(JobId, Rule)>,
        resumes: impl DoubleEndedIterator<Item = (Tick, Tick)>,
    ) -> Self {
        // Walks the present timeline backwards. A resume that it jumps over never happened.
        let (mut abandoned, mut reached) = (Vec::new(), Tick(u64::MAX));
        for (tick, from) in resumes.rev() {
            if tick <= reached {
                abandoned.push(from.0 + 1..tick.0);
                reached = from;
            }
        }
        Self { rules, abandoned }
    }

    #[inline]
    pub fn is_abandoned(&self, tick: Tick) -> bool {
        let nearest = self.abandoned.partition_point(|ticks| ticks.start > tick.0);
        self.abandoned.get(nearest).is_some_and(|ticks| ticks.contains(&tick.0))
    }

    /// The undos that have not been reversed.
    pub fn in_force(&self) -> impl Iterator<Item = (JobId, &Selection)> {
        let mut reversed = BTreeSet::new();
        self.rules.iter().rev().filter_map(move |(job, rule)| match rule {
            Rule::Mark(selection) => (!reversed.contains(job)).then_some((*job, &**selection)),
            Rule::Unmark(of) => {
                reversed.insert(*of);
                None
            }
        })
    }
}
