//! Reads history in short steps, so that the commits between them are not held up.

use super::{
    ChunkPlan, History, Hit,
    judge::Judge,
    record::{self, Dictionary, Record},
    segment::{Header, Spine},
};
use crate::{blob::Place, error::Result};
use everzone_world::{
    Tick, ZoneMap,
    mend::{JobId, Marks, Reach, Traces},
};
use rusqlite::Connection;
use std::{fmt, sync::Arc};

/// A step ends with the segment in which it has read this much: a few milliseconds' work.
const STEP_BYTES: usize = 1 << 20;
/// What looking at a segment's header counts as.
const HEADER_BYTES: usize = 8 << 10;

/// What a finished [`Scan`] has found.
#[derive(Debug)]
pub enum Finding {
    /// Newest first.
    Hits(Vec<Hit>),
    /// The edits that match, how many of them are of items or entities, and their origins.
    Survey {
        edits: u64,
        loose: u64,
        reach: Reach,
    },
    /// The Hilbert code of each chunk in which a job flips edits, in order, and how many.
    Located(Vec<(u32, u64)>),
    /// They take account of every edit up to this tick.
    Plans(Vec<ChunkPlan>, Tick),
    Traces(Traces),
}

/// Some of one segment's records, or the tail's. Those of any one chunk are oldest first.
pub(super) struct Sheaf<'a> {
    pub dictionary: &'a Arc<Dictionary>,
    pub judge: &'a Judge<'a>,
    pub map: &'a ZoneMap,
    pub place: Place<'static>,
    records: &'a [u8],
}

impl<'a> Sheaf<'a> {
    #[inline]
    pub fn each(&self, mut visit: impl FnMut(&Record<'a>) -> Result<()>) -> Result<()> {
        record::each(self.records, self.dictionary, self.place, |record, _| visit(record))
    }
}

pub(super) trait Reader: Send {
    /// Whether a segment's header is worth reading.
    fn wants(&self, _spine: &Spine) -> bool {
        true
    }
    fn pages(&self, header: &Header, judge: &Judge, map: &ZoneMap) -> Vec<usize>;
    fn read(&mut self, sheaf: &Sheaf) -> Result<()>;
    fn has_enough(&self) -> bool {
        false
    }
    fn finish(&mut self, history: &History, db: &Connection) -> Result<Finding>;
}

/// A read of history that is under way. It ends with the tail, unless it goes backwards.
pub struct Scan {
    marks: Arc<Marks>,
    job: Option<JobId>,
    backwards: bool,
    /// The segment to look at next. The tail keeps its id when it is sealed between steps.
    next: u64,
    reader: Box<dyn Reader>,
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a scan at segment {}", self.next)
    }
}

impl Scan {
    pub(super) fn new(
        marks: Arc<Marks>,
        job: Option<JobId>,
        reader: impl Reader + 'static,
    ) -> Self {
        Self { marks, job, backwards: false, next: 0, reader: Box::new(reader) }
    }

    pub(super) fn backwards(self) -> Self {
        Self { backwards: true, next: u64::MAX, ..self }
    }
}

impl History {
    /// None until the scan is finished.
    pub fn step(&self, db: &Connection, scan: &mut Scan) -> Result<Option<Finding>> {
        let mut spent = 0;
        if scan.backwards && scan.next == u64::MAX {
            spent += self.read_tail(scan)?;
            scan.next = self.shelf.tail_id;
        }
        while !scan.reader.has_enough() {
            if spent >= STEP_BYTES {
                return Ok(None);
            }
            let from = if scan.backwards { scan.next.checked_sub(1) } else { Some(scan.next) };
            let spine = from.map(|id| Spine::seek(db, id, scan.backwards)).transpose()?;
            let Some(spine) = spine.flatten() else { break };
            scan.next = spine.id + u64::from(!scan.backwards);
            if scan.reader.wants(&spine) {
                spent += HEADER_BYTES + self.read_segment(db, scan, &spine)?;
            }
        }
        if !scan.backwards {
            self.read_tail(scan)?;
        }
        scan.reader.finish(self, db).map(Some)
    }

    fn read_segment(&self, db: &Connection, scan: &mut Scan, spine: &Spine) -> Result<usize> {
        let (header, map) = (self.headers.get(db, spine)?, &self.map);
        let dictionary = &header.dictionary;
        let judge = &Judge::new(&scan.marks, scan.job, map, dictionary, spine.times);
        let records = &spine.read(db, scan.reader.pages(&header, judge, map).into_iter())?;
        scan.reader.read(&Sheaf { dictionary, judge, map, place: spine.place(), records })?;
        Ok(records.len())
    }

    fn read_tail(&self, scan: &mut Scan) -> Result<usize> {
        let (dictionary, draft) =
            (&Arc::new(self.tail.packer.dictionary.clone()), &self.tail.draft);
        let (map, place) = (&self.map, Place::row("history_tail", 0));
        let judge = &Judge::new(&scan.marks, scan.job, map, dictionary, draft.times);
        scan.reader.read(&Sheaf { dictionary, judge, map, place, records: &draft.records })?;
        Ok(draft.records.len())
    }
}
