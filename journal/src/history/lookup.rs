//! Finds edits, newest first.

use super::{Dictionary, Edit, History, Record, Segment, page_id};
use crate::{blob::Place, error::Result};
use everzone_world::{Address, Filter};
use rusqlite::Connection;

/// A place that spans more chunks than this is on most pages anyway.
const CODES: usize = 4096;

struct Search<'a> {
    filter: &'a Filter,
    before: Option<Address>,
    limit: usize,
    found: Vec<Edit>,
}

impl Search<'_> {
    /// Adds the newest matches among one segment's records, which may be in any order.
    fn scan(&mut self, dictionary: &Dictionary, mut records: &[u8], place: Place) -> Result<()> {
        let (filter, base, mut matches) = (self.filter, &dictionary.base, Vec::new());
        while !records.is_empty() {
            let record =
                Record::take(&mut records).ok_or_else(|| place.damaged("cannot be read"))?;
            let time = record.time_ms(base);
            if filter.author.is_none_or(|it| it == dictionary.authors[record.author as usize])
                && filter.cause.is_none_or(|it| it == dictionary.names[record.cause as usize])
                && filter.covers(record.at)
                && filter.overlaps(time, time)
                && self.before.is_none_or(|before| record.address(base) < before)
            {
                matches.push(record);
            }
        }
        let newest_first = |record: &Record| std::cmp::Reverse(record.address(base));
        let wanted = self.limit - self.found.len();
        if matches.len() > wanted {
            matches.select_nth_unstable_by_key(wanted, newest_first);
            matches.truncate(wanted);
        }
        matches.sort_unstable_by_key(newest_first);
        self.found.extend(matches.into_iter().map(|record| record.unpack(dictionary)));
        Ok(())
    }
}

impl History {
    /// Up to `limit` matching edits from before an address, or from the end.
    pub fn lookup(
        &self,
        db: &Connection,
        filter: &Filter,
        before: Option<Address>,
        limit: usize,
    ) -> Result<Vec<Edit>> {
        let mut search = Search { filter, before, limit, found: Vec::new() };
        search.scan(&self.packer.dictionary, &self.records, Place::row("history_tail", 0))?;
        let codes = self.codes(filter);
        let sql = "SELECT id, first_ms, last_ms, body FROM history_segments
                   WHERE first_tick <= ? ORDER BY id DESC";
        let mut select = db.prepare_cached(sql)?;
        let mut segments = select.query([before.map_or(i64::MAX, |it| it.tick.0 as i64)])?;
        while let Some(row) = segments.next()?.filter(|_| search.found.len() < limit) {
            if filter.overlaps(row.get(1)?, row.get(2)?) {
                let id = row.get(0)?;
                let place = Place::row("history_segments", id);
                let segment: Segment = place.unpack(row.get(3)?)?;
                let records = read_pages(db, id, segment.pages_for(filter, codes.as_deref()))?;
                search.scan(&segment.dictionary, &records, place)?;
            }
        }
        Ok(search.found)
    }

    /// The sorted Hilbert codes of the filter's place, if it has one and they are few.
    fn codes(&self, filter: &Filter) -> Option<Vec<u32>> {
        let (centre, radius) = filter.near?;
        let corner = |by: i32| centre.offset([by, 0, by]).chunk();
        let chunks = corner(-i32::from(radius)).through(corner(radius.into()));
        let chunks: Vec<_> = chunks.take(CODES).collect();
        let inside = chunks.iter().filter(|&&chunk| self.map.has_chunk(chunk));
        let mut codes: Vec<u32> = inside.map(|&chunk| self.map.code(chunk)).collect();
        codes.sort_unstable();
        (chunks.len() < CODES).then_some(codes)
    }
}

impl Segment {
    fn pages_for(&self, filter: &Filter, codes: Option<&[u32]>) -> impl Iterator<Item = usize> {
        let authors = &self.dictionary.authors;
        let author = filter.author.map(|author| authors.iter().position(|&it| it == author));
        (0..self.pages.len()).filter(move |&page| {
            let (first, last) = self.pages[page];
            let has_page =
                |author: usize| self.author_pages[author][page / 8] >> (page % 8) & 1 == 1;
            let next_code =
                |codes: &[u32]| codes.get(codes.partition_point(|&c| c < first)).copied();
            author.is_none_or(|author| author.is_some_and(has_page))
                && codes.is_none_or(|codes| next_code(codes).is_some_and(|code| code <= last))
        })
    }
}

fn read_pages(
    db: &Connection,
    segment: u64,
    pages: impl Iterator<Item = usize>,
) -> Result<Vec<u8>> {
    let mut select = db.prepare_cached("SELECT body FROM history_pages WHERE id = ?")?;
    let mut records = Vec::new();
    for id in pages.map(|page| page_id(segment, page)) {
        let place = Place::row("history_pages", id);
        let packed = place.unseal(select.query_row([id], |row| row.get(0))?)?;
        let unpacked = zstd::stream::copy_decode(&packed[..], &mut records);
        unpacked.map_err(|_| place.damaged("cannot be read"))?;
    }
    Ok(records)
}
