//! Sealed history: how a segment is written, found, read and removed.

use super::record::{Base, Dictionary, Record};
use crate::{
    blob::Place,
    error::{Problem, Result},
};
use everzone_world::{Tick, ZoneMap};
use rusqlite::{Connection, OptionalExtension};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{cell::RefCell, sync::Arc};

/// What a lookup must unpack to reach one edit.
const PAGE_BYTES: usize = 8 << 10;
/// Well over what a page can be, even if it ends with the largest edit: an entity of 16 MiB.
const LARGEST_PAGE_BYTES: u64 = 64 << 20;
/// Headers kept in memory, enough for 67 million edits. Past it they are read again.
const HEADERS: usize = 1024;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub dictionary: Arc<Dictionary>,
    /// Each page's first and last Hilbert code.
    pub pages: Vec<(u32, u32)>,
    /// For each author in the dictionary, a bit for each page that has an edit of theirs.
    author_pages: Vec<Vec<u8>>,
}

impl Header {
    fn has_every_bit(&self) -> bool {
        self.author_pages.len() == self.dictionary.authors.len()
            && self.author_pages.iter().all(|bits| bits.len() * 8 >= self.pages.len())
    }

    pub fn has_author(&self, page: usize, author: usize) -> bool {
        self.author_pages[author][page / 8] >> (page % 8) & 1 == 1
    }

    /// Whether a page may have an edit in one of some chunks, given by their sorted codes.
    pub fn has_code(&self, page: usize, codes: &[u32]) -> bool {
        let (first, last) = self.pages[page];
        codes.get(codes.partition_point(|&code| code < first)).is_some_and(|&code| code <= last)
    }
}

fn page_id(segment: u64, page: usize) -> u64 {
    segment << 20 | page as u64
}

/// Where one of a draft's records lies, and what it is sorted and indexed by.
struct Mark {
    code: u32,
    author: u32,
    start: u32,
    end: u32,
}

/// The records of a segment that is yet to be stored.
#[derive(Default)]
pub(super) struct Draft {
    pub records: Vec<u8>,
    marks: Vec<Mark>,
    /// The earliest and latest time. The wall clock may step back.
    pub times: (u64, u64),
}

impl Draft {
    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn is_empty(&self) -> bool {
        self.marks.is_empty()
    }

    /// Takes note of the record that has just been added.
    #[inline]
    pub fn mark(&mut self, record: &Record, base: &Base, map: &ZoneMap) {
        let (time, start) = (record.time_ms(base), self.marks.last().map_or(0, |mark| mark.end));
        let (first, last) = if start == 0 { (time, time) } else { self.times };
        self.times = (first.min(time), last.max(time));
        let (code, end) = (map.code(record.at.chunk()), self.records.len() as u32);
        self.marks.push(Mark { code, author: record.author, start, end });
    }

    /// Returns the bytes that it took.
    pub fn store(mut self, db: &Connection, id: u64, dictionary: Dictionary) -> Result<u64> {
        let bitmap = vec![0; (self.records.len() / PAGE_BYTES + 1).div_ceil(8)];
        let author_pages = vec![bitmap; dictionary.authors.len()];
        let mut header = Header { dictionary: dictionary.into(), pages: Vec::new(), author_pages };

        self.marks.sort_unstable_by_key(|mark| u64::from(mark.code) << 32 | u64::from(mark.start));
        let mut compressor = zstd::bulk::Compressor::new(1)?;
        let mut insert = db.prepare_cached("INSERT INTO history_pages VALUES (?, ?)")?;
        let (mut page, mut first_code, mut bytes) = (Vec::new(), 0, 0);
        for (index, mark) in self.marks.iter().enumerate() {
            let number = header.pages.len();
            if page.is_empty() {
                first_code = mark.code;
            }
            page.extend_from_slice(&self.records[mark.start as usize..mark.end as usize]);
            header.author_pages[mark.author as usize][number / 8] |= 1 << (number % 8);
            if page.len() >= PAGE_BYTES || index + 1 == self.marks.len() {
                let (row, mut blob) = (page_id(id, number), compressor.compress(&page)?);
                Place::row("history_pages", row).seal(&mut blob);
                bytes += blob.len();
                insert.execute((row, blob))?;
                header.pages.push((first_code, mark.code));
                page.clear();
            }
        }
        let place = Place::row("history_segments", id);
        let (blob, first_tick) = (place.pack(&header), header.dictionary.base.tick);
        let spine = Spine { id, first_tick, times: self.times, bytes: (bytes + blob.len()) as u64 };
        let mut insert = db.prepare_cached("INSERT INTO history_segments VALUES (?, ?, ?)")?;
        insert.execute((id, place.pack(&spine), blob))?;
        Ok(spine.bytes)
    }
}

/// What is known of a segment without reading its header.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Spine {
    #[serde(skip)]
    pub id: u64,
    pub first_tick: Tick,
    pub times: (u64, u64),
    pub bytes: u64,
}

impl Spine {
    /// The nearest segment to `id` going one way, which may be that one itself.
    pub fn seek(db: &Connection, id: u64, backwards: bool) -> Result<Option<Self>> {
        let sql = if backwards {
            "SELECT id, spine FROM history_segments WHERE id <= ? ORDER BY id DESC LIMIT 1"
        } else {
            "SELECT id, spine FROM history_segments WHERE id >= ? ORDER BY id LIMIT 1"
        };
        let row = db.prepare_cached(sql)?.query_row([id], |row| Ok((row.get(0)?, row.get(1)?)));
        let Some((found, blob)): Option<(u64, _)> = row.optional()? else { return Ok(None) };
        let place = Place::row("history_segments", found);
        if found != id && (found < id) != backwards {
            return Err(place.damaged("is out of order"));
        }
        Ok(Some(Self { id: found, ..place.unpack(blob)? }))
    }

    /// Refuses segments that do not add up to the size that they had.
    pub fn check_all(db: &Connection, had_bytes: u64) -> Result<()> {
        let (mut from, mut bytes) = (0, 0u64);
        while let Some(spine) = Self::seek(db, from, false)? {
            (from, bytes) = (spine.id + 1, bytes.saturating_add(spine.bytes));
        }
        let missing = || Problem::Damaged("some of history_segments is missing".into());
        (bytes == had_bytes).then_some(()).ok_or_else(missing)
    }

    pub fn place(&self) -> Place<'static> {
        Place::row("history_segments", self.id)
    }

    /// The records on some of its pages, end to end.
    pub fn read(&self, db: &Connection, pages: impl Iterator<Item = usize>) -> Result<Vec<u8>> {
        let mut select = db.prepare_cached("SELECT body FROM history_pages WHERE id = ?")?;
        let mut records = Vec::new();
        for id in pages.map(|page| page_id(self.id, page)) {
            let place = Place::row("history_pages", id);
            let packed = select.query_row([id], |row| row.get(0)).optional()?;
            let packed = place.unseal(packed.ok_or_else(|| place.damaged("is missing"))?)?;
            inflate(&packed, &mut records).ok_or_else(|| place.damaged("cannot be read"))?;
        }
        Ok(records)
    }
}

fn inflate(packed: &[u8], records: &mut Vec<u8>) -> Option<usize> {
    thread_local! {
        /// Making one costs as much as unpacking a page.
        static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
    }
    let start = records.len();
    let len = zstd::zstd_safe::get_frame_content_size(packed).ok()?;
    records.resize(start + len.filter(|&len| len <= LARGEST_PAGE_BYTES)? as usize, 0);
    ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, &mut records[start..]).ok())
}

#[derive(Default)]
pub(super) struct Headers(RefCell<FxHashMap<u64, Arc<Header>>>);

impl Headers {
    pub fn get(&self, db: &Connection, spine: &Spine) -> Result<Arc<Header>> {
        let mut known = self.0.borrow_mut();
        if let Some(header) = known.get(&spine.id) {
            return Ok(header.clone());
        }
        let mut select = db.prepare_cached("SELECT body FROM history_segments WHERE id = ?")?;
        let header: Arc<Header> =
            spine.place().unpack(select.query_row([spine.id], |row| row.get(0))?)?;
        if !header.has_every_bit() {
            return Err(spine.place().damaged("cannot be read"));
        }
        if known.len() >= HEADERS {
            known.clear();
        }
        known.insert(spine.id, header.clone());
        Ok(header)
    }

    /// Removes a segment from the file, too.
    pub fn remove(&mut self, db: &Connection, id: u64) -> Result<()> {
        self.0.get_mut().remove(&id);
        db.prepare_cached("DELETE FROM history_segments WHERE id = ?")?.execute([id])?;
        db.prepare_cached("DELETE FROM history_pages WHERE id >= ? AND id < ?")?
            .execute([page_id(id, 0), page_id(id + 1, 0)])?;
        Ok(())
    }
}
