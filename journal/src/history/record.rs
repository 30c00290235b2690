//! An edit as it is stored: small numbers, relative to its segment's dictionary.

use crate::{
    blob::{self, Place},
    error::Result,
};
use everzone_world::{
    Address, Author, BlockPos, Entry, Name, Origin, Tick,
    filter::{Edit, Role},
    limits::WORLD_M,
    mend::JobId,
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, Serializer};
use std::hash::Hash;

/// A segment's first edit, from which the time of each later tick can be nearly foretold.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Base {
    pub tick: Tick,
    pub time_ms: u64,
    pub tick_ms: u64,
}

impl Base {
    fn foretold_ms(&self, ticks: u64) -> u64 {
        self.time_ms.wrapping_add(ticks.wrapping_mul(self.tick_ms))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Dictionary {
    pub base: Base,
    pub names: Vec<Name>,
    pub authors: Vec<Author>,
    /// The jobs that had undone some of its edits when a reshard brought them here.
    pub undos: Vec<JobId>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Record<'a> {
    ticks: u64,
    late_ms: i64,
    /// Above its 32 bits, where it costs other edits nothing: 1 + an index into `undos`, or 0.
    seq: u64,
    pub role: Role,
    pub author: u32,
    pub action: u64,
    pub cause: u32,
    pub at: BlockPos,
    #[serde(borrow)]
    pub what: What<'a>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum What<'a> {
    /// Before and after, each twice a name's index, plus one if it is the generated block.
    Block([u32; 2]),
    /// The item, if it moved any, and an entry that stays encoded until someone wants it.
    Other(Option<u32>, #[serde(serialize_with = "as_bytes")] &'a [u8]),
}

fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// Shows `visit` each of some records, with its stored bytes. Their indexes can be trusted.
#[inline]
pub(super) fn each<'a>(
    mut bytes: &'a [u8],
    dictionary: &Dictionary,
    place: Place,
    mut visit: impl FnMut(&Record<'a>, &'a [u8]) -> Result<()>,
) -> Result<()> {
    while !bytes.is_empty() {
        let taken = postcard::take_from_bytes::<Record>(bytes).ok();
        let Some((record, rest)) = taken.filter(|(record, _)| record.fits(dictionary)) else {
            return Err(place.damaged("cannot be read"));
        };
        visit(&record, &bytes[..bytes.len() - rest.len()])?;
        bytes = rest;
    }
    Ok(())
}

impl Record<'_> {
    #[inline]
    fn fits(&self, Dictionary { names, authors, undos, .. }: &Dictionary) -> bool {
        let has_name = |index: u32| (index as usize) < names.len();
        (self.author as usize) < authors.len()
            && self.seq >> 32 <= undos.len() as u64
            && has_name(self.cause)
            && match self.what {
                What::Block([before, after]) => {
                    let BlockPos([x, _, z]) = self.at;
                    has_name(before.max(after) / 2)
                        && self.at.is_within_height()
                        && (x as u32).max(z as u32) < WORLD_M
                }
                What::Other(..) => true,
            }
    }

    #[inline]
    pub fn address(&self, base: &Base) -> Address {
        Address { tick: Tick(base.tick.0.wrapping_add(self.ticks)), seq: self.seq as u32 }
    }

    #[inline]
    pub fn time_ms(&self, base: &Base) -> u64 {
        base.foretold_ms(self.ticks).wrapping_add_signed(self.late_ms)
    }

    /// The job that had undone it when a reshard brought it here.
    #[inline]
    pub fn inherited(&self, undos: &[JobId]) -> Option<JobId> {
        ((self.seq >> 32) as usize).checked_sub(1).map(|index| undos[index])
    }

    /// For a block edit, the block that it left, or none if that is the generated one.
    pub fn block_written(&self, dictionary: &Dictionary) -> Option<Option<Name>> {
        let What::Block([_, after]) = self.what else { return None };
        Some((after & 1 == 0).then(|| dictionary.names[after as usize / 2]))
    }

    pub fn entry(&self, dictionary: &Dictionary, place: Place) -> Result<Entry> {
        match self.what {
            What::Other(_, entry) => place.decode(entry),
            What::Block(blocks) => {
                let [before, after] = blocks.map(|block| dictionary.names[block as usize / 2]);
                Ok(Entry::Block {
                    at: self.at,
                    before,
                    after,
                    natural: blocks.map(|it| it & 1 == 1),
                })
            }
        }
    }

    pub fn unpack(&self, dictionary: &Dictionary, place: Place) -> Result<Edit> {
        let Dictionary { base, names, authors, .. } = dictionary;
        let origin = Origin { author: authors[self.author as usize], action: self.action };
        Ok(Edit {
            address: self.address(base),
            role: self.role,
            time_ms: self.time_ms(base),
            blame: origin.by(names[self.cause as usize]),
            at: self.at,
            entry: self.entry(dictionary, place)?,
        })
    }
}

/// Builds a dictionary as it packs edits.
#[derive(Default)]
pub(super) struct Packer {
    pub dictionary: Dictionary,
    names: FxHashMap<Name, u32>,
    authors: FxHashMap<Author, u32>,
    undos: FxHashMap<JobId, u32>,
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

    /// Any entry but a block's is encoded into `scratch`.
    pub fn pack<'a>(
        &mut self,
        edit: &Edit,
        undone_by: Option<JobId>,
        scratch: &'a mut Vec<u8>,
    ) -> Record<'a> {
        let base = self.dictionary.base;
        let ticks = edit.address.tick.0.wrapping_sub(base.tick.0);
        let undo =
            undone_by.map_or(0, |job| 1 + intern(&mut self.undos, &mut self.dictionary.undos, job));
        Record {
            ticks,
            late_ms: edit.time_ms.wrapping_sub(base.foretold_ms(ticks)) as i64,
            seq: u64::from(undo) << 32 | u64::from(edit.address.seq),
            role: edit.role,
            author: self.author(edit.blame.origin.author),
            action: edit.blame.origin.action,
            cause: self.name(edit.blame.cause),
            at: edit.at,
            what: match edit.entry {
                Entry::Block { before, after, natural, .. } => What::Block([
                    2 * self.name(before) + u32::from(natural[0]),
                    2 * self.name(after) + u32::from(natural[1]),
                ]),
                ref entry => {
                    scratch.clear();
                    blob::append(scratch, entry);
                    let item =
                        if let Entry::Items { item, .. } = entry { Some(*item) } else { None };
                    What::Other(item.map(|item| self.name(item)), scratch)
                }
            },
        }
    }
}
