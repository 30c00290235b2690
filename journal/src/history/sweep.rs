//! Finds the chunks in which a job flips edits, and then plans some of them at a time.

use super::{
    Finding, History, Scan,
    judge::Judge,
    record::{Dictionary, What},
    resolve::{Change, Write, resolve},
    scan::{Reader, Sheaf},
    segment::Header,
};
use crate::{chunks, error::Result, roles::is_write};
use everzone_world::{
    ChunkPos, ZoneMap,
    mend::{Claims, JobId, Marks, Mend, Tally},
};
use rusqlite::Connection;
use std::{collections::BTreeMap, sync::Arc};

/// What a job has to do in one chunk.
#[derive(Debug)]
pub struct ChunkPlan {
    pub code: u32,
    pub mends: Vec<Mend>,
    /// The edits that it flips, and the blocks that it must leave alone.
    pub tally: Tally,
    pub claims: Claims,
}

impl ChunkPlan {
    /// The chunk that must be loaded, if any.
    pub fn chunk(&self) -> Option<ChunkPos> {
        Some(self.mends.first()?.at.chunk())
    }
}

/// Remembers the last chunk's code, because a segment's records come chunk by chunk.
struct Codes<'a>(&'a ZoneMap, Option<(ChunkPos, u32)>);

impl Codes<'_> {
    #[inline]
    fn of(&mut self, chunk: ChunkPos) -> u32 {
        self.1.take_if(|(last, _)| *last != chunk);
        self.1.get_or_insert_with(|| (chunk, self.0.code(chunk))).1
    }
}

struct Locate {
    from: u32,
    counts: BTreeMap<u32, u64>,
}

struct Plan {
    codes: Vec<u32>,
    /// For each code.
    chunks: Vec<(ChunkPlan, Vec<Write>)>,
    dictionaries: Vec<Arc<Dictionary>>,
}

impl Scan {
    /// Among the chunks from a Hilbert code on.
    pub fn locate(marks: Arc<Marks>, job: JobId, from: u32) -> Self {
        Self::new(marks, Some(job), Locate { from, counts: BTreeMap::new() })
    }

    /// For the chunks with these codes, which are in order.
    pub fn plan(marks: Arc<Marks>, job: JobId, codes: Vec<u32>) -> Self {
        let blank = |&code| {
            let (mends, tally, claims) = Default::default();
            (ChunkPlan { code, mends, tally, claims }, Vec::new())
        };
        let chunks = codes.iter().map(blank).collect();
        Self::new(marks, Some(job), Plan { codes, chunks, dictionaries: Vec::new() })
    }
}

impl Reader for Locate {
    fn pages(&self, header: &Header, judge: &Judge, _: &ZoneMap) -> Vec<usize> {
        let accused = judge.accused();
        let may_flip = |&page: &usize| {
            header.pages[page].1 >= self.from
                && accused.iter().any(|&it| header.has_author(page, it))
        };
        (0..header.pages.len()).filter(may_flip).collect()
    }

    fn read(&mut self, sheaf: &Sheaf) -> Result<()> {
        let (mut codes, mut flipped) = (Codes(sheaf.map, None), Vec::new());
        sheaf.each(|record| {
            flipped
                .extend(sheaf.judge.verdict(record).flipped.then(|| codes.of(record.at.chunk())));
            Ok(())
        })?;
        for run in flipped.chunk_by(u32::eq).filter(|run| run[0] >= self.from) {
            *self.counts.entry(run[0]).or_default() += run.len() as u64;
        }
        Ok(())
    }

    fn finish(&mut self, _: &History, _: &Connection) -> Result<Finding> {
        Ok(Finding::Located(std::mem::take(&mut self.counts).into_iter().collect()))
    }
}

impl Reader for Plan {
    fn pages(&self, header: &Header, _: &Judge, _: &ZoneMap) -> Vec<usize> {
        (0..header.pages.len()).filter(|&page| header.has_code(page, &self.codes)).collect()
    }

    fn read(&mut self, sheaf: &Sheaf) -> Result<()> {
        let (dictionary, mut last) = (self.dictionaries.len() as u32, None);
        self.dictionaries.push(sheaf.dictionary.clone());
        sheaf.each(|record| {
            let chunk = record.at.chunk();
            last.take_if(|(last, _)| *last != chunk);
            let find = || (chunk, self.codes.binary_search(&sheaf.map.code(chunk)));
            let &mut (_, Ok(index)) = last.get_or_insert_with(find) else { return Ok(()) };
            let ((plan, writes), verdict) = (&mut self.chunks[index], sheaf.judge.verdict(record));
            plan.tally.edits += u64::from(verdict.flipped);
            let change = match record.what {
                What::Block(blocks) => Change::Block(blocks.map(|block| block / 2)),
                What::Other(..) => {
                    let entry = record.entry(sheaf.dictionary, sheaf.place)?;
                    // A redo takes back what the undo did with items, which may have been less.
                    if verdict.flipped && verdict.undone_by.is_some() {
                        plan.claims.note(&entry, record.time_ms(&sheaf.dictionary.base));
                    }
                    if !is_write(&entry) {
                        return Ok(());
                    }
                    Change::Other(entry.into())
                }
            };
            writes.push(Write {
                at: record.at,
                dictionary,
                author: record.author,
                verdict,
                change,
            });
            Ok(())
        })
    }

    fn finish(&mut self, history: &History, db: &Connection) -> Result<Finding> {
        let mut plans = Vec::new();
        for (mut plan, mut writes) in std::mem::take(&mut self.chunks) {
            writes.sort_by_cached_key(|write| write.at.index());
            for writes in writes.chunk_by(|a, b| a.at == b.at) {
                let container = || chunks::block_entity(db, writes[0].at);
                match resolve(writes, &self.dictionaries, container)? {
                    Some(Ok(mend)) => plan.mends.push(mend),
                    Some(Err(conflict)) => plan.tally.skip(conflict),
                    None => {}
                }
            }
            plans.push(plan);
        }
        Ok(Finding::Plans(plans, history.newest))
    }
}
