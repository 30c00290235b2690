//! Holds one segment's records against a filter and against the marks, without unpacking them.

use super::{
    record::{Base, Dictionary, Record, What},
    segment::Header,
};
use everzone_world::{
    Filter, ZoneMap,
    mend::{JobId, Marks, Origins, Rule, Selection},
};

/// A place that spans more chunks than this is on most pages anyway.
const CODES: usize = 4096;

/// A filter in the terms of one dictionary.
#[derive(Clone, Copy)]
pub(super) struct Sieve<'a> {
    filter: &'a Filter,
    base: Base,
    author: Option<u32>,
    cause: Option<u32>,
    block: Option<u32>,
    item: Option<u32>,
}

/// None if a word is wanted, and is not in the list.
fn find<T: PartialEq>(list: &[T], wanted: Option<T>) -> Option<Option<u32>> {
    wanted.map_or(Some(None), |word| Some(Some(list.iter().position(|it| *it == word)? as u32)))
}

impl<'a> Sieve<'a> {
    /// None if nothing under the dictionary can match.
    pub fn new(filter: &'a Filter, dictionary: &Dictionary) -> Option<Self> {
        let Dictionary { base, names, authors, .. } = dictionary;
        Some(Self {
            filter,
            base: *base,
            author: find(authors, filter.author)?,
            cause: find(names, filter.cause)?,
            block: find(names, filter.block)?,
            item: find(names, filter.item)?,
        })
    }

    #[inline]
    pub fn passes(&self, record: &Record) -> bool {
        let time = record.time_ms(&self.base);
        self.author.is_none_or(|author| author == record.author)
            && self.cause.is_none_or(|cause| cause == record.cause)
            && self.filter.covers(record.at)
            && self.filter.overlaps(time, time)
            && match record.what {
                What::Block(blocks) => {
                    self.item.is_none()
                        && self.block.is_none_or(|block| blocks.iter().any(|it| it / 2 == block))
                }
                What::Other(item, _) => {
                    self.block.is_none() && self.item.is_none_or(|it| Some(it) == item)
                }
            }
    }
}

/// The pages of a segment that may have an edit which a filter matches.
pub(super) fn pages_for(filter: &Filter, header: &Header, map: &ZoneMap) -> Vec<usize> {
    let Some(sieve) = Sieve::new(filter, &header.dictionary) else { return Vec::new() };
    let codes = codes(filter, map);
    let may_match = |&page: &usize| {
        sieve.author.is_none_or(|author| header.has_author(page, author as usize))
            && codes.as_ref().is_none_or(|codes| header.has_code(page, codes))
    };
    (0..header.pages.len()).filter(may_match).collect()
}

/// The sorted Hilbert codes of the filter's place, if it has one and they are few.
fn codes(filter: &Filter, map: &ZoneMap) -> Option<Vec<u32>> {
    let (centre, radius) = filter.near?;
    let corner = |by: i32| centre.offset([by, 0, by]).chunk();
    let chunks = corner(-i32::from(radius)).through(corner(radius.into()));
    let chunks: Vec<_> = chunks.take(CODES).collect();
    (chunks.len() < CODES).then(|| {
        let inside = chunks.iter().filter(|&&chunk| map.has_chunk(chunk));
        let mut codes: Vec<u32> = inside.map(|&chunk| map.code(chunk)).collect();
        codes.sort_unstable();
        codes
    })
}

/// How an edit stands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verdict {
    /// It is of the present timeline, and of a kind that can be undone.
    pub counts: bool,
    pub undone_by: Option<JobId>,
    /// The job in hand has put its mark on, or taken it off.
    pub flipped: bool,
}

impl Verdict {
    #[inline]
    pub fn is_live(&self) -> bool {
        self.counts && self.undone_by.is_none()
    }
}

/// An undo's selection, as it bears on one author's edits in one segment.
struct Charge<'a> {
    job: JobId,
    selection: &'a Selection,
    sieve: Option<Sieve<'a>>,
    followed: &'a [[u64; 2]],
    stopped: &'a [[u64; 2]],
}

enum Clause<'a> {
    Mark(Charge<'a>),
    Unmark { job: JobId, of: JobId },
}

pub(super) struct Judge<'a> {
    marks: &'a Marks,
    map: &'a ZoneMap,
    job: Option<JobId>,
    base: Base,
    undos: Vec<JobId>,
    /// For each author, the rules that may concern them.
    clauses: Vec<Vec<Clause<'a>>>,
}

impl<'a> Judge<'a> {
    pub fn new(
        marks: &'a Marks,
        job: Option<JobId>,
        map: &'a ZoneMap,
        dictionary: &Dictionary,
        (first_ms, last_ms): (u64, u64),
    ) -> Self {
        let mut clauses: Vec<Vec<Clause>> = dictionary.authors.iter().map(|_| Vec::new()).collect();
        for &(job, ref rule) in &marks.rules {
            let each_author = dictionary.authors.iter().zip(&mut clauses);
            match rule {
                Rule::Mark(selection) if selection.banned < dictionary.base.tick => {}
                Rule::Mark(selection) => {
                    let Selection { filter, reach, .. } = &**selection;
                    let sieve = Sieve::new(filter, dictionary);
                    let sieve = sieve.filter(|_| filter.overlaps(first_ms, last_ms));
                    for (author, clauses) in each_author {
                        let sieve = sieve.filter(|_| filter.author.is_none_or(|it| it == *author));
                        let (followed, stopped) =
                            (reach.followed.of(author), reach.stopped.of(author));
                        if sieve.is_some() || !followed.is_empty() {
                            let charge = Charge { job, selection, sieve, followed, stopped };
                            clauses.push(Clause::Mark(charge));
                        }
                    }
                }
                &Rule::Unmark(of) => {
                    let is_reversed = |it: &Clause| matches!(it, Clause::Mark(it) if it.job == of);
                    let is_inherited = dictionary.undos.contains(&of);
                    for (_, clauses) in
                        each_author.filter(|(_, it)| is_inherited || it.iter().any(is_reversed))
                    {
                        clauses.push(Clause::Unmark { job, of });
                    }
                }
            }
        }
        Self { marks, map, job, base: dictionary.base, undos: dictionary.undos.clone(), clauses }
    }

    /// The authors whose edits the job in hand may flip.
    pub fn accused(&self) -> Vec<usize> {
        let is_in_hand = |clause: &Clause| match *clause {
            Clause::Mark(Charge { job, .. }) | Clause::Unmark { job, .. } => Some(job) == self.job,
        };
        (0..self.clauses.len()).filter(|&it| self.clauses[it].iter().any(is_in_hand)).collect()
    }

    #[inline]
    pub fn verdict(&self, record: &Record) -> Verdict {
        if record.role.is_fixed() || self.marks.is_abandoned(record.address(&self.base).tick) {
            return Verdict::default();
        }
        let (mut undone_by, mut flipped) = (record.inherited(&self.undos), false);
        for clause in &self.clauses[record.author as usize] {
            let (job, mark) = match *clause {
                Clause::Mark(ref it) if undone_by.is_none() && self.selects(it, record) => {
                    (it.job, Some(it.job))
                }
                Clause::Unmark { job, of } if undone_by == Some(of) => (job, None),
                _ => continue,
            };
            (undone_by, flipped) = (mark, flipped || Some(job) == self.job);
        }
        Verdict { counts: true, undone_by, flipped }
    }

    #[inline]
    fn selects(&self, charge: &Charge, record: &Record) -> bool {
        let (selection, tick) = (charge.selection, record.address(&self.base).tick);
        let matches = || {
            charge.sieve.as_ref().is_some_and(|sieve| sieve.passes(record))
                && (tick <= selection.surveyed || Origins::has(charge.stopped, record.action))
        };
        tick <= selection.banned
            && (matches() || Origins::has(charge.followed, record.action))
            && selection.halted_at.is_none_or(|code| self.map.code(record.at.chunk()) < code)
    }
}
