//! Removes history, by age, by size or by filter, one segment at a time.

use super::{
    History,
    judge::{Sieve, pages_for},
    record,
    segment::{Draft, Spine},
};
use crate::{chunks::Chunks, error::Result};
use everzone_world::{Filter, Tick};
use rusqlite::Connection;

/// The tail is sealed once it has this share of the age or the size that is kept, because only
/// whole segments are dropped.
const TAIL_SHARE: u64 = 4;
/// Free pages of the file, 4 KiB each, that are left for the next segment to reuse.
const SPARE_PAGES: u64 = 256;
/// Pages given back to the file system in one step.
const VACUUM_PAGES: u64 = 256;

/// How much history one zone keeps. Past either limit, the oldest goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    pub max_age_ms: u64,
    pub max_bytes: u64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_age_ms: 90 * 24 * 3_600_000, max_bytes: 1 << 30 }
    }
}

impl History {
    pub fn horizon_ms(&self) -> Option<u64> {
        self.shelf.horizon_ms
    }

    /// No edit that is held is from before this tick. None if there are none.
    pub fn first_tick(&self, db: &Connection) -> Result<Option<Tick>> {
        let tail = (!self.tail.draft.is_empty()).then_some(self.tail.packer.dictionary.base.tick);
        Ok(Spine::seek(db, 0, false)?.map(|spine| spine.first_tick).or(tail))
    }

    fn remove(&mut self, db: &Connection, spine: &Spine, newest_lost_ms: u64) -> Result<()> {
        self.shelf.bytes -= spine.bytes;
        self.shelf.horizon_ms = self.shelf.horizon_ms.max(Some(newest_lost_ms));
        self.headers.remove(db, spine.id)
    }

    /// Takes one step towards the limits. Returns whether there was one to take.
    pub fn tidy(
        &mut self,
        db: &Connection,
        chunks: &mut Chunks,
        Retention { max_age_ms, max_bytes }: Retention,
        now_ms: u64,
    ) -> Result<bool> {
        let (tail, age) = (&self.tail.draft, |time_ms| now_ms.saturating_sub(time_ms));
        let tail_bytes = tail.records.len() as u64;
        if tail_bytes > max_bytes / TAIL_SHARE
            || !tail.is_empty() && age(tail.times.0) > max_age_ms / TAIL_SHARE
        {
            return self.seal(db, chunks).map(|()| true);
        }
        if let Some(oldest) = Spine::seek(db, 0, false)?
            && (self.shelf.bytes + tail_bytes > max_bytes || age(oldest.times.1) > max_age_ms)
        {
            return self.remove(db, &oldest, oldest.times.1).map(|()| true);
        }
        let free = || db.pragma_query_value(None, "freelist_count", |row| row.get::<_, u64>(0));
        let before = free()?;
        if before > SPARE_PAGES {
            let pages = VACUUM_PAGES.min(before - SPARE_PAGES);
            db.pragma(None, "incremental_vacuum", pages as i64, |_| Ok(()))?;
        }
        Ok(free()? < before)
    }

    /// Removes the edits up to `last_tick` that match, from the first segment at or after `from`.
    /// Returns where to go on.
    pub fn purge(
        &mut self,
        db: &Connection,
        chunks: &mut Chunks,
        filter: &Filter,
        last_tick: Tick,
        from: u64,
    ) -> Result<Option<u64>> {
        if !self.tail.draft.is_empty() && self.tail.packer.dictionary.base.tick <= last_tick {
            return self.seal(db, chunks).map(|()| Some(from));
        }
        let spine = Spine::seek(db, from, false)?.filter(|spine| spine.first_tick <= last_tick);
        let Some(spine) = spine else { return Ok(None) };
        let header = self.headers.get(db, &spine)?;
        let may_match = filter.overlaps(spine.times.0, spine.times.1)
            && !pages_for(filter, &header, &self.map).is_empty();
        let Some(sieve) = Sieve::new(filter, &header.dictionary).filter(|_| may_match) else {
            return Ok(Some(spine.id + 1));
        };
        let (base, mut kept) = (&header.dictionary.base, Draft::default());
        let mut newest_ms = None;
        let records = spine.read(db, 0..header.pages.len())?;
        record::each(&records, &header.dictionary, spine.place(), |record, bytes| {
            if sieve.passes(record) && record.address(base).tick <= last_tick {
                newest_ms = newest_ms.max(Some(record.time_ms(base)));
            } else {
                kept.records.extend_from_slice(bytes);
                kept.mark(record, base, &self.map);
            }
            Ok(())
        })?;
        if let Some(newest_ms) = newest_ms {
            self.remove(db, &spine, newest_ms)?;
            if !kept.is_empty() {
                self.shelf.bytes += kept.store(db, spine.id, (*header.dictionary).clone())?;
            }
        }
        Ok(Some(spine.id + 1))
    }
}
