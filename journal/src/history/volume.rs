//! Reads all of history, oldest first, for commands that work on a stopped world.

use super::{
    History,
    record::{self, Dictionary},
    segment::Spine,
};
use crate::{blob::Place, error::Result};
use everzone_world::ChunkPos;
use rusqlite::Connection;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A whole segment, or the tail.
pub(super) struct Volume {
    pub id: u64,
    pub dictionary: Arc<Dictionary>,
    pub times: (u64, u64),
    pub place: Place<'static>,
    pub records: Vec<u8>,
}

impl History {
    /// The first whose id is `from` or more.
    pub(super) fn volume(&self, db: &Connection, from: u64) -> Result<Option<Volume>> {
        let Some(spine) = Spine::seek(db, from, false)? else {
            return Ok((from <= self.shelf.tail_id).then(|| Volume {
                id: self.shelf.tail_id,
                dictionary: self.tail.packer.dictionary.clone().into(),
                times: self.tail.draft.times,
                place: Place::row("history_tail", 0),
                records: self.tail.draft.records.clone(),
            }));
        };
        let (header, Spine { id, times, .. }) = (self.headers.get(db, &spine)?, spine);
        let records = spine.read(db, 0..header.pages.len())?;
        let dictionary = header.dictionary.clone();
        Ok(Some(Volume { id, dictionary, times, place: spine.place(), records }))
    }

    /// Reads every edit, and counts those of each chunk.
    pub fn verify(&self, db: &Connection) -> Result<FxHashMap<ChunkPos, u64>> {
        let (mut edits, mut from) = (FxHashMap::default(), 0);
        while let Some(Volume { id, dictionary, times, place, records }) = self.volume(db, from)? {
            record::each(&records, &dictionary, place, |record, _| {
                record.entry(&dictionary, place)?;
                *edits.entry(record.at.chunk()).or_default() += 1;
                let is_within = (times.0..=times.1).contains(&record.time_ms(&dictionary.base));
                is_within.then_some(()).ok_or_else(|| place.damaged("gives the wrong times"))
            })?;
            from = id + 1;
        }
        Ok(edits)
    }
}
