//! The lasting record of edits.
//!
//! A commit appends its edits to the tail as one row. A full tail is sealed into a segment:
//! its edits sorted by Hilbert code and cut into compressed pages, under a header that lists
//! each page's codes and each author's pages. So an edit costs no index entry of its own, yet a
//! lookup by time, place or author reads only pages that can match, and undo finds every write
//! to a chunk side by side.

mod lookup;
mod record;

use crate::{
    blob::{self, Place},
    error::Result,
};
use everzone_world::{Address, Author, Blame, BlockPos, Entry, Name, ZoneMap};
use record::{Base, Dictionary, Packer, Record};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

/// The tail is sealed past either of these. A restart reads it whole.
const SEGMENT_EDITS: usize = 1 << 16;
const SEGMENT_BYTES: usize = 4 << 20;
/// What a lookup must unpack to reach one edit.
const PAGE_BYTES: usize = 24 << 10;
/// Tail rows are joined this many at a time, so that a trickle of edits leaves few to read.
const LOOSE_ROWS: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub address: Address,
    /// The sequence number at which its unit's span starts.
    pub span: u32,
    /// Unix milliseconds.
    pub time_ms: u64,
    pub blame: Blame,
    /// The block, or where the entity was.
    pub at: BlockPos,
    pub entry: Entry,
}

#[derive(Serialize, Deserialize)]
struct Segment {
    dictionary: Dictionary,
    /// Each page's first and last Hilbert code.
    pages: Vec<(u32, u32)>,
    /// For each author in the dictionary, a bit for each page that has an edit of theirs.
    author_pages: Vec<Vec<u8>>,
}

fn page_id(segment: u64, page: usize) -> u64 {
    segment << 20 | page as u64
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

/// Where one of the tail's records lies, and what it is sorted and indexed by.
struct Mark {
    code: u32,
    author: u32,
    start: u32,
    end: u32,
}

pub(crate) struct History {
    map: ZoneMap,
    tick_ms: u64,
    packer: Packer,
    records: Vec<u8>,
    marks: Vec<Mark>,
    /// The earliest and latest time in the tail. The wall clock may step back.
    times: (u64, u64),
    /// Where each tail row ends, and how many of the first have been joined from others.
    rows: Vec<Extent>,
    joined: usize,
}

impl History {
    fn empty(map: ZoneMap, tick_ms: u64) -> Self {
        let (packer, times) = (Packer::default(), (u64::MAX, 0));
        let (records, marks, rows) = Default::default();
        Self { map, tick_ms, packer, records, marks, times, rows, joined: 0 }
    }

    /// Reads the tail, and shows `block` each block write in it, oldest first.
    pub fn recover(
        db: &Connection,
        map: ZoneMap,
        tick_hz: u32,
        mut block: impl FnMut(BlockPos, Option<Name>),
    ) -> Result<Self> {
        let mut history = Self::empty(map, (1000 / tick_hz).into());
        let mut select = db.prepare("SELECT body FROM history_tail ORDER BY id")?;
        for (id, blob) in select.query_map([], |row| row.get(0))?.enumerate() {
            let place = Place::row("history_tail", id as u64);
            let row: TailRow = place.unpack(blob?)?;
            history.packer.restore(row.base, &row.names, &row.authors);
            let mut start = history.records.len();
            history.records.extend_from_slice(&row.records);
            let mut rest = &row.records[..];
            while !rest.is_empty() {
                let record =
                    Record::take(&mut rest).ok_or_else(|| place.damaged("cannot be read"))?;
                if let Some(written) = record.block_written(&history.packer.dictionary) {
                    block(record.at, written);
                }
                let end = history.records.len() - rest.len();
                history.mark(&record, start, end);
                start = end;
            }
            history.rows.push(history.extent());
        }
        Ok(history)
    }

    fn extent(&self) -> Extent {
        let Dictionary { names, authors, .. } = &self.packer.dictionary;
        [names.len(), authors.len(), self.records.len()]
    }

    fn mark(&mut self, record: &Record, start: usize, end: usize) {
        let time = record.time_ms(&self.packer.dictionary.base);
        self.times = (self.times.0.min(time), self.times.1.max(time));
        let code = self.map.code(record.at.chunk());
        self.marks.push(Mark { code, author: record.author, start: start as u32, end: end as u32 });
    }

    pub fn append(&mut self, edit: &Edit) {
        if self.marks.is_empty() {
            let (tick, time_ms) = (edit.address.tick, edit.time_ms);
            self.packer.dictionary.base = Base { tick, time_ms, tick_ms: self.tick_ms };
        }
        let (record, start) = (self.packer.pack(edit), self.records.len());
        blob::append(&mut self.records, &record);
        self.mark(&record, start, self.records.len());
    }

    pub fn tail_rows(&self) -> usize {
        self.rows.len()
    }

    pub fn is_full(&self) -> bool {
        self.marks.len() >= SEGMENT_EDITS || self.records.len() >= SEGMENT_BYTES
    }

    /// Stores what has been appended since the last call.
    pub fn write_tail(&mut self, db: &Connection) -> Result<()> {
        if self.rows.last().map_or(0, |extent| extent[2]) == self.records.len() {
            return Ok(());
        }
        if self.rows.len() >= self.joined + LOOSE_ROWS {
            db.prepare_cached("DELETE FROM history_tail WHERE id >= ?")?.execute([self.joined])?;
            self.rows.truncate(self.joined);
            self.joined += 1;
        }
        let (from, dictionary) = (self.rows.last().unwrap_or(&[0; 3]), &self.packer.dictionary);
        let row = TailRow {
            base: dictionary.base,
            names: dictionary.names[from[0]..].into(),
            authors: dictionary.authors[from[1]..].into(),
            records: self.records[from[2]..].to_vec().into(),
        };
        let id = self.rows.len() as u64;
        let blob = Place::row("history_tail", id).pack(&row);
        db.prepare_cached("INSERT INTO history_tail VALUES (?, ?)")?.execute((id, blob))?;
        self.rows.push(self.extent());
        Ok(())
    }

    /// Turns the tail into a segment. Its block writes must be stored in the same transaction.
    pub fn seal(&mut self, db: &Connection) -> Result<()> {
        let Self { packer, records, mut marks, times, .. } =
            std::mem::replace(self, Self::empty(self.map.clone(), self.tick_ms));
        let sql = "SELECT coalesce(max(id), 0) + 1 FROM history_segments";
        let id: u64 = db.prepare_cached(sql)?.query_row([], |row| row.get(0))?;
        let dictionary = packer.dictionary;
        let bitmap = vec![0; (records.len() / PAGE_BYTES + 1).div_ceil(8)];
        let author_pages = vec![bitmap; dictionary.authors.len()];
        let mut segment = Segment { dictionary, pages: Vec::new(), author_pages };

        marks.sort_unstable_by_key(|mark| u64::from(mark.code) << 32 | u64::from(mark.start));
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        let mut insert = db.prepare_cached("INSERT INTO history_pages VALUES (?, ?)")?;
        let (mut page, mut first_code) = (Vec::new(), 0);
        for (index, mark) in marks.iter().enumerate() {
            let number = segment.pages.len();
            if page.is_empty() {
                first_code = mark.code;
            }
            page.extend_from_slice(&records[mark.start as usize..mark.end as usize]);
            segment.author_pages[mark.author as usize][number / 8] |= 1 << (number % 8);
            if page.len() >= PAGE_BYTES || index + 1 == marks.len() {
                let (row, mut blob) = (page_id(id, number), compressor.compress(&page)?);
                Place::row("history_pages", row).seal(&mut blob);
                insert.execute((row, blob))?;
                segment.pages.push((first_code, mark.code));
                page.clear();
            }
        }
        let (first_tick, blob) =
            (segment.dictionary.base.tick.0, Place::row("history_segments", id).pack(&segment));
        db.prepare_cached("INSERT INTO history_segments VALUES (?, ?, ?, ?, ?)")?
            .execute((id, first_tick, times.0, times.1, blob))?;
        db.prepare_cached("DELETE FROM history_tail")?.execute([])?;
        Ok(())
    }
}
