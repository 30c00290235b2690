//! An edit as it is stored: small numbers, relative to its segment's dictionary.

use super::Edit;
use everzone_world::{Address, Author, BlockPos, Entry, Name, Origin, Tick};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, hash::Hash};

/// A segment's first edit, from which the time of each later tick can be nearly foretold.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Base {
    pub tick: Tick,
    pub time_ms: u64,
    pub tick_ms: u64,
}

impl Base {
    fn foretold_ms(&self, ticks: u64) -> u64 {
        self.time_ms + ticks * self.tick_ms
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Dictionary {
    pub base: Base,
    pub names: Vec<Name>,
    pub authors: Vec<Author>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record<'a> {
    ticks: u64,
    late_ms: i64,
    seq: u32,
    /// Entries before it in its span.
    nth: u32,
    pub author: u32,
    action: u64,
    pub cause: u32,
    pub at: BlockPos,
    what: What<'a>,
}

#[derive(Serialize, Deserialize)]
enum What<'a> {
    /// Before and after, each twice a name's index, plus one if it is the generated block.
    Block([u32; 2]),
    Other(Cow<'a, Entry>),
}

impl Record<'_> {
    pub fn take(bytes: &mut &[u8]) -> Option<Self> {
        let record;
        (record, *bytes) = postcard::take_from_bytes(bytes).ok()?;
        Some(record)
    }

    pub fn address(&self, base: &Base) -> Address {
        Address { tick: Tick(base.tick.0 + self.ticks), seq: self.seq }
    }

    pub fn time_ms(&self, base: &Base) -> u64 {
        base.foretold_ms(self.ticks).wrapping_add_signed(self.late_ms)
    }

    /// For a block edit, the block that it left, or none if that is the generated one.
    pub fn block_written(&self, dictionary: &Dictionary) -> Option<Option<Name>> {
        let What::Block([_, after]) = self.what else { return None };
        Some((after & 1 == 0).then(|| dictionary.names[after as usize / 2]))
    }

    pub fn unpack(self, Dictionary { base, names, authors }: &Dictionary) -> Edit {
        let origin = Origin { author: authors[self.author as usize], action: self.action };
        Edit {
            address: self.address(base),
            span: self.seq - self.nth,
            time_ms: self.time_ms(base),
            blame: origin.by(names[self.cause as usize]),
            at: self.at,
            entry: match self.what {
                What::Other(entry) => entry.into_owned(),
                What::Block(blocks) => {
                    let [before, after] = blocks.map(|block| names[block as usize / 2]);
                    Entry::Block {
                        at: self.at,
                        before,
                        after,
                        natural: blocks.map(|it| it & 1 == 1),
                    }
                }
            },
        }
    }
}

/// Builds a dictionary as it packs edits.
#[derive(Default)]
pub(super) struct Packer {
    pub dictionary: Dictionary,
    names: FxHashMap<Name, u32>,
    authors: FxHashMap<Author, u32>,
}

fn intern<T: Copy + Eq + Hash>(index: &mut FxHashMap<T, u32>, list: &mut Vec<T>, word: T) -> u32 {
    *index.entry(word).or_insert_with(|| {
        list.push(word);
        list.len() as u32 - 1
    })
}

impl Packer {
    fn name(&mut self, name: Name) -> u32 {
        intern(&mut self.names, &mut self.dictionary.names, name)
    }

    fn author(&mut self, author: Author) -> u32 {
        intern(&mut self.authors, &mut self.dictionary.authors, author)
    }

    pub fn restore(&mut self, base: Base, names: &[Name], authors: &[Author]) {
        self.dictionary.base = base;
        names.iter().for_each(|&name| _ = self.name(name));
        authors.iter().for_each(|&author| _ = self.author(author));
    }

    pub fn pack<'a>(&mut self, edit: &'a Edit) -> Record<'a> {
        let base = self.dictionary.base;
        let ticks = edit.address.tick.0 - base.tick.0;
        Record {
            ticks,
            late_ms: edit.time_ms.wrapping_sub(base.foretold_ms(ticks)) as i64,
            seq: edit.address.seq,
            nth: edit.address.seq - edit.span,
            author: self.author(edit.blame.origin.author),
            action: edit.blame.origin.action,
            cause: self.name(edit.blame.cause),
            at: edit.at,
            what: match edit.entry {
                Entry::Block { before, after, natural, .. } => What::Block([
                    2 * self.name(before) + u32::from(natural[0]),
                    2 * self.name(after) + u32::from(natural[1]),
                ]),
                _ => What::Other(Cow::Borrowed(&edit.entry)),
            },
        }
    }
}
