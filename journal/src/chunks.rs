//! What was built in each chunk.
//!
//! Rewriting a chunk for every edit would cost a page or more each. So a block's newest value is
//! in the first of three places that has one: the pending writes, whose durable copy is
//! history's tail; the patches of its region of 4 × 4 chunks; and its chunk's own row.

mod roster;

pub(crate) use roster::create;

use crate::{blob::Place, counts::set_rows, error::Result};
use everzone_world::{BlockPos, Census, ChunkPos, Contents, Name, StoredChunk};
use roster::{Roster, expect};
use rusqlite::{Connection, OptionalExtension};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// A region's patches are folded into its chunks past either of these, which bound a chunk's load.
const PATCHES: u64 = 32;
const PATCHED_WRITES: u64 = 8192;

/// A chunk's blocks that differ from its terrain, in index order.
pub type Built = Vec<(u16, Name)>;

/// The region's x and z, then the chunk's within it, so that a region's chunks are a range.
fn chunk_id(ChunkPos([x, z]): ChunkPos) -> u64 {
    let (x, z) = (x as u64, z as u64);
    (x >> 2) << 16 | (z >> 2) << 4 | (x & 3) << 2 | z & 3
}

fn chunk_at(id: u64) -> ChunkPos {
    ChunkPos([(id >> 16) << 2 | id >> 2 & 3, (id >> 4 & 0xfff) << 2 | id & 3].map(|it| it as i32))
}

fn block_id(at: BlockPos) -> u64 {
    chunk_id(at.chunk()) << 16 | u64::from(at.index())
}

/// Block writes within one region, oldest first.
#[derive(Default, Serialize, Deserialize)]
struct Writes {
    palette: Vec<Name>,
    /// The low 20 bits of a block's id, and 0 for the generated block or else 1 + a palette index.
    blocks: Vec<(u32, u32)>,
}

impl Writes {
    fn kind(&mut self, block: Name) -> u32 {
        let known = self.palette.iter().position(|&name| name == block);
        1 + known.unwrap_or_else(|| {
            self.palette.push(block);
            self.palette.len() - 1
        }) as u32
    }

    /// Appends the writes of `newer` that fall in one of the region's chunks, or all of them.
    fn extend(&mut self, newer: &Writes, chunk: Option<u64>) {
        let mut kinds = vec![0; newer.palette.len() + 1];
        let wanted = |key: u32| chunk.is_none_or(|id| u64::from(key >> 16) == id & 15);
        for &(key, kind) in newer.blocks.iter().filter(|(key, _)| wanted(*key)) {
            if kind > 0 && kinds[kind as usize] == 0 {
                kinds[kind as usize] = self.kind(newer.palette[kind as usize - 1]);
            }
            self.blocks.push((key, kinds[kind as usize]));
        }
    }

    /// Sorts by block, and keeps each one's newest write.
    fn settle(&mut self) {
        self.blocks.sort_by_key(|&(key, _)| key);
        self.blocks.dedup_by(|newer, kept| (newer.0 == kept.0).then(|| *kept = *newer).is_some());
    }

    /// Keys are stored as the gaps between them, which are short.
    fn pack(mut self, place: Place) -> Vec<u8> {
        let mut previous = 0;
        for (key, _) in &mut self.blocks {
            (*key, previous) = (*key - previous, *key);
        }
        place.pack(&self)
    }

    fn unpack(place: Place, blob: Vec<u8>) -> Result<Self> {
        let (mut writes, mut previous): (Self, _) = (place.unpack(blob)?, 0u32);
        for (key, kind) in &mut writes.blocks {
            previous = previous.saturating_add(*key);
            *key = previous;
            if *key >> 20 != 0 || *kind as usize > writes.palette.len() {
                return Err(place.damaged("has an impossible block"));
            }
        }
        Ok(writes)
    }
}

#[derive(Default)]
pub(crate) struct Chunks {
    pending: FxHashMap<u64, Writes>,
    /// From the first census on: each chunk's, and the chunks written since the last.
    counted: Option<(BTreeMap<ChunkPos, Census>, FxHashSet<u64>)>,
}

impl Chunks {
    fn touch(&mut self, block: u64) {
        if let Some((_, stale)) = &mut self.counted {
            stale.insert(block >> 16);
        }
    }

    /// `block` is none when it is the generated one.
    pub fn set_block(&mut self, at: BlockPos, block: Option<Name>) {
        let id = block_id(at);
        self.touch(id);
        let writes = self.pending.entry(id >> 20).or_default();
        let kind = block.map_or(0, |block| writes.kind(block));
        writes.blocks.push((id as u32 & 0xf_ffff, kind));
    }

    pub fn set_block_entity(
        &mut self,
        db: &Connection,
        at: BlockPos,
        contents: Option<&Contents>,
    ) -> Result<()> {
        let id = block_id(at);
        self.touch(id);
        let blob = contents.map(|contents| Place::row("block_entities", id).pack(contents));
        match set_rows(db, ["block_entities", "id"], [(id, blob)])? {
            0 => Ok(()),
            gained => Roster::edit(db, id >> 20, |roster| {
                let count = &mut roster.block_entities[(id >> 16 & 15) as usize];
                *count = count.saturating_add_signed(gained as i32);
                Ok(())
            }),
        }
    }

    /// Stores the pending writes, in the transaction that empties history's tail.
    pub fn flush(&mut self, db: &Connection) -> Result<()> {
        for (region, mut writes) in std::mem::take(&mut self.pending) {
            writes.settle();
            Roster::edit(db, region, |roster| patch(db, region, roster, writes))?;
        }
        Ok(())
    }

    /// Also gives the writes that it went through.
    fn built(&self, db: &Connection, id: u64, roster: &Roster) -> Result<(Built, usize)> {
        let (mut writes, patches) =
            (read_chunk(db, id, roster)?, read_patches(db, id >> 4, roster)?);
        let mut work = writes.blocks.len();
        for newer in [&patches].into_iter().chain(self.pending.get(&(id >> 4))) {
            writes.extend(newer, Some(id));
            work += newer.blocks.len();
        }
        writes.settle();
        let name = |kind: u32| Some(writes.palette[kind.checked_sub(1)? as usize]);
        let built = writes.blocks.iter().filter_map(|&(key, kind)| Some((key as u16, name(kind)?)));
        Ok((built.collect(), work))
    }

    /// Stops after the chunk in which it has gone through `budget` writes.
    pub fn built_within(
        &self,
        db: &Connection,
        chunks: &[ChunkPos],
        budget: usize,
    ) -> Result<Vec<Built>> {
        let (mut found, mut spent) = (Vec::new(), 0);
        while let Some(&at) = chunks.get(found.len()).filter(|_| spent < budget) {
            let id = chunk_id(at);
            let (built, work) = self.built(db, id, &Roster::read(db, id >> 4)?)?;
            found.push(built);
            spent += work;
        }
        Ok(found)
    }

    pub fn load(&self, db: &Connection, at: ChunkPos) -> Result<StoredChunk> {
        let id = chunk_id(at);
        let sql = "SELECT id, body FROM block_entities WHERE id BETWEEN ?1 AND ?1 + 65535";
        let mut select = db.prepare_cached(sql)?;
        let block_entities = select.query_and_then([id << 16], |row| {
            let id: u64 = row.get(0)?;
            Ok((at.block(id as u16), Place::row("block_entities", id).unpack(row.get(1)?)?))
        })?;
        let (block_entities, roster) =
            (block_entities.collect::<Result<_>>()?, Roster::read(db, id >> 4)?);
        let chunk = StoredChunk { built: self.built(db, id, &roster)?.0, block_entities };
        let had = roster.block_entities[(id & 15) as usize];
        expect("block_entities", "chunk", id, chunk.block_entities.len() as u64, had.into())?;
        Ok(chunk)
    }

    /// Covers every chunk but the `loaded` ones. The first call reads them all.
    pub fn census(&mut self, db: &Connection, loaded: &BTreeSet<ChunkPos>) -> Result<Census> {
        let (mut counted, mut stale) = match self.counted.take() {
            Some(counted) => counted,
            None => (BTreeMap::new(), self.stored_ids(db)?),
        };
        for id in stale.extract_if(|&id| !loaded.contains(&chunk_at(id))) {
            let at = chunk_at(id);
            counted.insert(at, Census::of_chunk(at, &self.load(db, at)?));
        }
        let mut census = Census::default();
        counted.iter().filter(|(at, _)| !loaded.contains(at)).for_each(|(_, it)| census.add(it));
        self.counted = Some((counted, stale));
        Ok(census)
    }

    /// Every chunk in which something may have been built, in the order of their rows.
    pub fn stored(&self, db: &Connection) -> Result<Vec<ChunkPos>> {
        Ok(BTreeSet::from_iter(self.stored_ids(db)?).into_iter().map(chunk_at).collect())
    }

    /// Stores a chunk of which the journal has nothing yet.
    pub fn put(&mut self, db: &Connection, at: ChunkPos, chunk: &StoredChunk) -> Result<()> {
        let (id, mut writes) = (chunk_id(at), Writes::default());
        for &(index, block) in &chunk.built {
            let kind = writes.kind(block);
            writes.blocks.push(((id as u32 & 15) << 16 | u32::from(index), kind));
        }
        Roster::edit(db, id >> 4, |roster| write_chunk(db, id, roster, writes))?;
        chunk
            .block_entities
            .iter()
            .try_for_each(|(&at, it)| self.set_block_entity(db, at, Some(it)))
    }

    fn stored_ids(&self, db: &Connection) -> Result<FxHashSet<u64>> {
        let pending = self.pending.keys().flat_map(|region| region << 4..(region + 1) << 4);
        Ok(pending.chain(Roster::chunks(db)?).collect())
    }
}

pub(crate) fn block_entity(db: &Connection, at: BlockPos) -> Result<Option<Contents>> {
    let mut select = db.prepare_cached("SELECT body FROM block_entities WHERE id = ?")?;
    let blob = select.query_row([block_id(at)], |row| row.get(0)).optional()?;
    blob.map(|blob| Place::row("block_entities", block_id(at)).unpack(blob)).transpose()
}

fn read_chunk(db: &Connection, id: u64, roster: &Roster) -> Result<Writes> {
    if !roster.has_row[(id & 15) as usize] {
        return Ok(Writes::default());
    }
    let (mut select, place) =
        (db.prepare_cached("SELECT body FROM chunks WHERE id = ?")?, Place::row("chunks", id));
    let blob = select.query_row([id], |row| row.get(0)).optional()?;
    Writes::unpack(place, blob.ok_or_else(|| place.damaged("is missing"))?)
}

fn write_chunk(db: &Connection, id: u64, roster: &mut Roster, writes: Writes) -> Result<()> {
    roster.has_row[(id & 15) as usize] = true;
    set_rows(db, ["chunks", "id"], [(id, Some(writes.pack(Place::row("chunks", id))))]).map(drop)
}

fn patch_place(region: u64, nth: u64) -> Place<'static> {
    Place::row("region_patches", nth << 32 | region)
}

fn read_patches(db: &Connection, region: u64, roster: &Roster) -> Result<Writes> {
    let sql = "SELECT body FROM region_patches WHERE region = ? ORDER BY id";
    let (mut select, mut all, mut found) = (db.prepare_cached(sql)?, Writes::default(), 0);
    for blob in select.query_map([region], |row| row.get(0))? {
        all.extend(&Writes::unpack(patch_place(region, found), blob?)?, None);
        found += 1;
    }
    expect("region_patches", "region", region, found, roster.patches).map(|()| all)
}

/// Stores a region's newest writes as one more patch, unless it is time to fold.
fn patch(db: &Connection, region: u64, roster: &mut Roster, newest: Writes) -> Result<()> {
    // Regions that fill at one rate would otherwise all fold in the same commit.
    let share = 16 + region.wrapping_mul(0x9e37_79b9) % 17;
    let (nth, writes) = (roster.patches, roster.patched_writes + newest.blocks.len() as u64);
    if nth * 32 >= PATCHES * share || writes * 32 >= PATCHED_WRITES * share {
        return fold(db, region, roster, &newest);
    }
    let mut insert = db.prepare_cached("INSERT INTO region_patches VALUES (NULL, ?, ?)")?;
    insert.execute((region, newest.pack(patch_place(region, nth))))?;
    (roster.patches, roster.patched_writes) = (nth + 1, writes);
    Ok(())
}

/// Moves a region's patches, and its `newest` writes, into its chunks' rows.
fn fold(db: &Connection, region: u64, roster: &mut Roster, newest: &Writes) -> Result<()> {
    let mut patches = read_patches(db, region, roster)?;
    patches.extend(newest, None);
    patches.settle();
    for blocks in patches.blocks.chunk_by(|a, b| a.0 >> 16 == b.0 >> 16) {
        let id = region << 4 | u64::from(blocks[0].0 >> 16);
        let mut chunk = read_chunk(db, id, roster)?;
        chunk.extend(&Writes { palette: patches.palette.clone(), blocks: blocks.into() }, None);
        chunk.settle();
        chunk.blocks.retain(|&(_, kind)| kind > 0);
        write_chunk(db, id, roster, chunk)?;
    }
    db.prepare_cached("DELETE FROM region_patches WHERE region = ?")?.execute([region])?;
    (roster.patches, roster.patched_writes) = (0, 0);
    Ok(())
}
