//! The lasting record of edits.
//!
//! A commit appends its edits to the tail as one row. A full tail is sealed into a segment:
//! its edits sorted by Hilbert code and cut into compressed pages, under a header that lists
//! each page's codes and each author's pages. So an edit costs no index entry of its own, yet a
//! lookup by time, place or author reads only pages that can match, and undo finds every write
//! to a chunk side by side.

mod judge;
mod lookup;
mod reading;
mod record;
mod resolve;
mod retention;
mod scan;
mod segment;
mod survey;
mod sweep;
mod trace;
mod upgrade;
mod volume;

pub use lookup::Hit;
pub(crate) use reading::Reading;
pub use retention::Retention;
pub use scan::{Finding, Scan};
pub use sweep::ChunkPlan;

use crate::{
    blob::{self, Place},
    error::Result,
};
use everzone_world::{Author, BlockPos, Name, Tick, ZoneMap, filter::Edit, mend::JobId};
use record::{Base, Dictionary, Packer, Record};
use rusqlite::Connection;
use segment::{Draft, Headers, Spine};
use serde::{Deserialize, Serialize};

/// The tail is sealed past either of these. A restart reads it whole.
const SEGMENT_EDITS: usize = 1 << 16;
const SEGMENT_BYTES: usize = 4 << 20;
/// Tail rows are joined this many at a time, so that a trickle of edits leaves few to read.
const LOOSE_ROWS: usize = 256;

/// What is known of history as a whole. It is written with the clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shelf {
    /// Rows in the tail, which holds the newest blocks, so that recovery notices if one is missing.
    tail_rows: usize,
    /// The id that the tail takes when it is sealed.
    tail_id: u64,
    /// Stored in segments.
    pub(crate) bytes: u64,
    /// The time of the newest edit that retention or a purge has removed.
    pub(crate) horizon_ms: Option<u64>,
}

/// What the tail has gained since some point: records, and the words that they brought.
#[derive(Serialize, Deserialize)]
struct TailRow {
    base: Base,
    names: Vec<Name>,
    authors: Vec<Author>,
    records: bytes::Bytes,
}

/// How long the tail's names, authors and records were at some point.
type Extent = [usize; 3];

#[derive(Default)]
struct Tail {
    packer: Packer,
    draft: Draft,
    /// Where each tail row ends, and how many of the first have been joined from others.
    rows: Vec<Extent>,
    joined: usize,
}

impl Tail {
    fn extent(&self) -> Extent {
        let Dictionary { names, authors, .. } = &self.packer.dictionary;
        [names.len(), authors.len(), self.draft.records.len()]
    }
}

pub(crate) struct History {
    map: ZoneMap,
    tick_ms: u64,
    pub shelf: Shelf,
    tail: Tail,
    headers: Headers,
    /// The tick of the newest edit since the journal was opened.
    newest: Tick,
    scratch: Vec<u8>,
}

impl History {
    /// Reads the tail, and shows `block` each block write in it, oldest first.
    pub fn recover(
        db: &Connection,
        map: ZoneMap,
        tick_hz: u32,
        shelf: Shelf,
        mut block: impl FnMut(BlockPos, Option<Name>),
    ) -> Result<Self> {
        Spine::check_all(db, shelf.bytes)?;
        let mut tail = Tail::default();
        let mut select = db.prepare("SELECT body FROM history_tail ORDER BY id")?;
        for (id, blob) in select.query_map([], |row| row.get(0))?.enumerate() {
            let place = Place::row("history_tail", id as u64);
            let row: TailRow = place.unpack(blob?)?;
            tail.packer.restore(row.base, &row.names, &row.authors);
            record::each(&row.records, &tail.packer.dictionary, place, |record, bytes| {
                if let Some(written) = record.block_written(&tail.packer.dictionary) {
                    block(record.at, written);
                }
                tail.draft.records.extend_from_slice(bytes);
                tail.draft.mark(record, &row.base, &map);
                Ok(())
            })?;
            tail.rows.push(tail.extent());
        }
        if tail.rows.len() != shelf.tail_rows {
            return Err(crate::Problem::Damaged(
                "the last rows of history_tail are missing".into(),
            ));
        }
        let (headers, newest, scratch) = Default::default();
        Ok(Self { map, tick_ms: (1000 / tick_hz).into(), shelf, tail, headers, newest, scratch })
    }

    /// Only a reshard says what has undone an edit, and it must seal the tail afterwards.
    pub fn append(&mut self, edit: &Edit, undone_by: Option<JobId>) {
        let Tail { packer, draft, .. } = &mut self.tail;
        if draft.is_empty() {
            let (tick, time_ms) = (edit.address.tick, edit.time_ms);
            packer.dictionary.base = Base { tick, time_ms, tick_ms: self.tick_ms };
        }
        let record: Record = packer.pack(edit, undone_by, &mut self.scratch);
        blob::append(&mut draft.records, &record);
        draft.mark(&record, &packer.dictionary.base, &self.map);
        self.newest = edit.address.tick;
    }

    pub fn is_full(&self) -> bool {
        self.tail.draft.len() >= SEGMENT_EDITS || self.tail.draft.records.len() >= SEGMENT_BYTES
    }

    /// Stores what has been appended since the last call.
    pub fn write_tail(&mut self, db: &Connection) -> Result<()> {
        let tail = &mut self.tail;
        if tail.rows.last().map_or(0, |extent| extent[2]) == tail.draft.records.len() {
            return Ok(());
        }
        if tail.rows.len() >= tail.joined + LOOSE_ROWS {
            db.prepare_cached("DELETE FROM history_tail WHERE id >= ?")?.execute([tail.joined])?;
            tail.rows.truncate(tail.joined);
            tail.joined += 1;
        }
        let (from, dictionary) = (tail.rows.last().unwrap_or(&[0; 3]), &tail.packer.dictionary);
        let row = TailRow {
            base: dictionary.base,
            names: dictionary.names[from[0]..].into(),
            authors: dictionary.authors[from[1]..].into(),
            records: tail.draft.records[from[2]..].to_vec().into(),
        };
        let id = tail.rows.len() as u64;
        let blob = Place::row("history_tail", id).pack(&row);
        db.prepare_cached("INSERT INTO history_tail VALUES (?, ?)")?.execute((id, blob))?;
        tail.rows.push(tail.extent());
        self.shelf.tail_rows = tail.rows.len();
        Ok(())
    }

    /// Turns the tail into a segment. Its block writes go to `chunks`, since it was their only
    /// durable copy.
    pub fn seal(&mut self, db: &Connection, chunks: &mut crate::chunks::Chunks) -> Result<()> {
        if self.tail.draft.is_empty() {
            return Ok(());
        }
        let Tail { packer, draft, .. } = std::mem::take(&mut self.tail);
        self.shelf.bytes += draft.store(db, self.shelf.tail_id, packer.dictionary)?;
        (self.shelf.tail_id, self.shelf.tail_rows) = (self.shelf.tail_id + 1, 0);
        db.prepare_cached("DELETE FROM history_tail")?.execute([])?;
        chunks.flush(db)
    }
}
