//! Takes history out of one journal in order, and into another with its marks.
//!
//! An undo's rule names ticks of the zone that made it, which mean nothing in another. So an edit
//! that changes zone carries the job that had undone it.

use super::{History, Hit, judge::Judge, record, volume::Volume};
use crate::error::Result;
use everzone_world::{
    Address,
    mend::{JobId, Marks},
};
use rusqlite::Connection;
use std::cmp::Reverse;

/// How far a reading of all edits, oldest first, has come.
#[derive(Default)]
pub(crate) struct Reading {
    volume: Option<Volume>,
    /// Each edit that is left of it, newest first, with its record's offset.
    left: Vec<(Address, usize, Option<JobId>)>,
}

impl History {
    pub fn next(&self, db: &Connection, marks: &Marks, it: &mut Reading) -> Result<Option<Hit>> {
        while it.left.is_empty() {
            let from = it.volume.as_ref().map_or(0, |last| last.id + 1);
            let Some(volume) = self.volume(db, from)? else { return Ok(None) };
            let Volume { dictionary, times, place, records, .. } = &volume;
            let (judge, mut offset) = (Judge::new(marks, None, &self.map, dictionary, *times), 0);
            record::each(records, dictionary, *place, |record, bytes| {
                let undone_by = judge.verdict(record).undone_by;
                it.left.push((record.address(&dictionary.base), offset, undone_by));
                offset += bytes.len();
                Ok(())
            })?;
            it.left.sort_unstable_by_key(|&(address, ..)| Reverse(address));
            drop(judge);
            it.volume = Some(volume);
        }
        let (Some(volume), Some((_, offset, undone_by))) = (&it.volume, it.left.pop()) else {
            unreachable!("an edit is left");
        };
        let record: record::Record = volume.place.decode(&volume.records[offset..])?;
        Ok(Some((record.unpack(&volume.dictionary, volume.place)?, undone_by)))
    }
}
