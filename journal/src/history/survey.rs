//! Counts what a filter selects, and gathers the origins that an undo must follow and ban.

use super::{
    Finding, History, Scan,
    judge::{Judge, Sieve, pages_for},
    record::What,
    scan::{Reader, Sheaf},
    segment::{Header, Spine},
};
use crate::error::Result;
use everzone_world::{
    Filter, Tick, ZoneMap,
    filter::Role,
    mend::{Marks, Reach},
};
use rusqlite::Connection;
use std::sync::Arc;

struct Survey {
    filter: Filter,
    last_tick: Tick,
    /// It counts every match, as a purge would, and not only those that can be undone.
    everything: bool,
    edits: u64,
    loose: u64,
    reach: Reach,
}

impl Scan {
    /// Covers edits up to `last_tick`: those that stand, or with `everything`, all.
    pub fn survey(marks: Arc<Marks>, filter: Filter, last_tick: Tick, everything: bool) -> Self {
        let reach = Reach::default();
        Self::new(marks, None, Survey { filter, last_tick, everything, edits: 0, loose: 0, reach })
    }
}

impl Reader for Survey {
    fn wants(&self, spine: &Spine) -> bool {
        spine.first_tick <= self.last_tick && self.filter.overlaps(spine.times.0, spine.times.1)
    }

    fn pages(&self, header: &Header, _: &Judge, map: &ZoneMap) -> Vec<usize> {
        pages_for(&self.filter, header, map)
    }

    fn read(&mut self, sheaf: &Sheaf) -> Result<()> {
        let dictionary = sheaf.dictionary;
        let Some(sieve) = Sieve::new(&self.filter, dictionary) else { return Ok(()) };
        let mut actions = vec![[Vec::new(), Vec::new()]; dictionary.authors.len()];
        sheaf.each(|record| {
            if !sieve.passes(record) || record.address(&dictionary.base).tick > self.last_tick {
            } else if self.everything {
                self.edits += 1;
            } else if sheaf.judge.verdict(record).is_live() {
                self.edits += 1;
                self.loose += u64::from(matches!(record.what, What::Other(..)));
                // With no action id, it shares its origin with all else that its author did so.
                if record.role != Role::Lone && record.action != 0 {
                    let list = usize::from(record.role == Role::Consequence);
                    actions[record.author as usize][list].push([record.action; 2]);
                }
            }
            Ok(())
        })?;
        for (&author, lists) in dictionary.authors.iter().zip(actions) {
            let Reach { followed, stopped } = &mut self.reach;
            let lists = [followed, stopped].into_iter().zip(lists);
            lists.filter(|(_, it)| !it.is_empty()).for_each(|(set, runs)| set.add(author, runs));
        }
        Ok(())
    }

    fn finish(&mut self, _: &History, _: &Connection) -> Result<Finding> {
        let reach = std::mem::take(&mut self.reach);
        Ok(Finding::Survey { edits: self.edits, loose: self.loose, reach })
    }
}
