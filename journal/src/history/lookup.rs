//! Finds edits, newest first.

use super::{
    Finding, History, Scan,
    judge::{Judge, Sieve, pages_for},
    record::Record,
    scan::{Reader, Sheaf},
    segment::{Header, Spine},
};
use crate::error::Result;
use everzone_world::{
    Address, Filter, ZoneMap,
    filter::Edit,
    mend::{JobId, Marks},
};
use rusqlite::Connection;
use std::{cmp::Reverse, sync::Arc};

/// An edit, and the job that has undone it.
pub type Hit = (Edit, Option<JobId>);

struct Lookup {
    filter: Filter,
    before: Option<Address>,
    limit: usize,
    found: Vec<Hit>,
}

impl Scan {
    /// Up to `limit` matching edits from before an address, or from the end.
    pub fn lookup(
        marks: Arc<Marks>,
        filter: Filter,
        before: Option<Address>,
        limit: usize,
    ) -> Self {
        Self::new(marks, None, Lookup { filter, before, limit, found: Vec::new() }).backwards()
    }
}

impl Reader for Lookup {
    fn wants(&self, spine: &Spine) -> bool {
        self.before.is_none_or(|before| spine.first_tick <= before.tick)
            && self.filter.overlaps(spine.times.0, spine.times.1)
    }

    fn pages(&self, header: &Header, _: &Judge, map: &ZoneMap) -> Vec<usize> {
        pages_for(&self.filter, header, map)
    }

    fn read(&mut self, sheaf: &Sheaf) -> Result<()> {
        let Some(sieve) = Sieve::new(&self.filter, sheaf.dictionary) else { return Ok(()) };
        let (base, mut matches) = (&sheaf.dictionary.base, Vec::new());
        sheaf.each(|record| {
            if sieve.passes(record) && self.before.is_none_or(|it| record.address(base) < it) {
                matches.push(*record);
            }
            Ok(())
        })?;
        let newest_first = |record: &Record| Reverse(record.address(base));
        let wanted = self.limit - self.found.len();
        if matches.len() > wanted {
            matches.select_nth_unstable_by_key(wanted, newest_first);
            matches.truncate(wanted);
        }
        matches.sort_unstable_by_key(newest_first);
        for record in &matches {
            let edit = record.unpack(sheaf.dictionary, sheaf.place)?;
            self.found.push((edit, sheaf.judge.verdict(record).undone_by));
        }
        Ok(())
    }

    fn has_enough(&self) -> bool {
        self.found.len() >= self.limit
    }

    fn finish(&mut self, _: &History, _: &Connection) -> Result<Finding> {
        Ok(Finding::Hits(std::mem::take(&mut self.found)))
    }
}

impl History {
    /// A whole lookup at once, without marks.
    pub fn lookup(
        &self,
        db: &Connection,
        filter: &Filter,
        before: Option<Address>,
        limit: usize,
    ) -> Result<Vec<Edit>> {
        let mut scan = Scan::lookup(Arc::default(), filter.clone(), before, limit);
        loop {
            if let Some(Finding::Hits(hits)) = self.step(db, &mut scan)? {
                return Ok(hits.into_iter().map(|(edit, _)| edit).collect());
            }
        }
    }
}
