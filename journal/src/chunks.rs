//! What was built in each chunk.
//!
//! Rewriting a chunk for every edit would cost a page or more each. So a block's newest value is
//! in the first of three places that has one: the pending writes, whose durable copy is
//! history's tail; the patches of its region of 4 × 4 chunks; and its chunk's own row.

use crate::{blob::Place, counts::Counts, error::Result};
use everzone_world::{BlockPos, Census, ChunkPos, Contents, Name, StoredChunk};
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
    pub counts: Counts,
    pending: FxHashMap<u64, Writes>,
    /// From the first census on: each chunk's, and the chunks written since the last.
    counted: Option<(BTreeMap<ChunkPos, Census>, FxHashSet<u64>)>,
}

impl Chunks {
    pub fn new(counts: Counts) -> Self {
        Self { counts, ..Self::default() }
    }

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
        self.counts.write(db, ["block_entities", "id"], [(id, blob)])
    }

    /// Stores the pending writes, in the transaction that empties history's tail.
    pub fn flush(&mut self, db: &Connection) -> Result<()> {
        let sql = "SELECT count(*), coalesce(sum(writes), 0) FROM region_patches WHERE region = ?";
        let mut measure = db.prepare_cached(sql)?;
        let mut insert = db.prepare_cached("INSERT INTO region_patches VALUES (NULL, ?, ?, ?)")?;
        for (region, mut writes) in std::mem::take(&mut self.pending) {
            writes.settle();
            let (patches, patched): (u64, u64) =
                measure.query_row([region], |row| Ok((row.get(0)?, row.get(1)?)))?;
            // Regions that fill at one rate would otherwise all fold in the same commit.
            let share = 16 + region.wrapping_mul(0x9e37_79b9) % 17;
            let len = writes.blocks.len() as u64;
            if patches * 32 < PATCHES * share && (patched + len) * 32 < PATCHED_WRITES * share {
                insert.execute((region, len, writes.pack(Place::row("region_patches", region))))?;
                self.counts.note("region_patches", 1, 0);
            } else {
                fold(db, &mut self.counts, region, &writes)?;
            }
        }
        Ok(())
    }

    /// Also gives the writes that it went through.
    fn built(&self, db: &Connection, id: u64) -> Result<(Built, usize)> {
        let (mut writes, patches) = (read_chunk(db, id)?, read_patches(db, id >> 4)?);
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
            let (built, work) = self.built(db, chunk_id(at))?;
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
        Ok(StoredChunk {
            built: self.built(db, id)?.0,
            block_entities: block_entities.collect::<Result<_>>()?,
        })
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
        self.counts.write(
            db,
            ["chunks", "id"],
            [(id, Some(writes.pack(Place::row("chunks", id))))],
        )?;
        chunk
            .block_entities
            .iter()
            .try_for_each(|(&at, it)| self.set_block_entity(db, at, Some(it)))
    }

    fn stored_ids(&self, db: &Connection) -> Result<FxHashSet<u64>> {
        let column = |sql: &str| -> Result<Vec<u64>> {
            db.prepare(sql)?.query_and_then([], |row| Ok(row.get(0)?))?.collect()
        };
        let regions = column("SELECT DISTINCT region FROM region_patches")?;
        let regions = regions.into_iter().chain(self.pending.keys().copied());
        let chunks = column("SELECT id FROM chunks UNION SELECT id >> 16 FROM block_entities")?;
        Ok(regions.flat_map(|region| region << 4..(region + 1) << 4).chain(chunks).collect())
    }
}

pub(crate) fn block_entity(db: &Connection, at: BlockPos) -> Result<Option<Contents>> {
    let mut select = db.prepare_cached("SELECT body FROM block_entities WHERE id = ?")?;
    let blob = select.query_row([block_id(at)], |row| row.get(0)).optional()?;
    blob.map(|blob| Place::row("block_entities", block_id(at)).unpack(blob)).transpose()
}

fn read_chunk(db: &Connection, id: u64) -> Result<Writes> {
    let mut select = db.prepare_cached("SELECT body FROM chunks WHERE id = ?")?;
    let blob = select.query_row([id], |row| row.get(0)).optional()?;
    blob.map_or(Ok(Writes::default()), |blob| Writes::unpack(Place::row("chunks", id), blob))
}

fn read_patches(db: &Connection, region: u64) -> Result<Writes> {
    let sql = "SELECT body FROM region_patches WHERE region = ? ORDER BY id";
    let (mut select, mut all) = (db.prepare_cached(sql)?, Writes::default());
    for blob in select.query_map([region], |row| row.get(0))? {
        all.extend(&Writes::unpack(Place::row("region_patches", region), blob?)?, None);
    }
    Ok(all)
}

/// Moves a region's patches, and its `newest` writes, into its chunks' rows.
fn fold(db: &Connection, counts: &mut Counts, region: u64, newest: &Writes) -> Result<()> {
    let mut patches = read_patches(db, region)?;
    patches.extend(newest, None);
    patches.settle();
    for blocks in patches.blocks.chunk_by(|a, b| a.0 >> 16 == b.0 >> 16) {
        let id = region << 4 | u64::from(blocks[0].0 >> 16);
        let mut chunk = read_chunk(db, id)?;
        chunk.extend(&Writes { palette: patches.palette.clone(), blocks: blocks.into() }, None);
        chunk.settle();
        chunk.blocks.retain(|&(_, kind)| kind > 0);
        let blob = chunk.pack(Place::row("chunks", id));
        counts.write(db, ["chunks", "id"], [(id, Some(blob))])?;
    }
    let mut delete = db.prepare_cached("DELETE FROM region_patches WHERE region = ?")?;
    counts.note("region_patches", 0, delete.execute([region])?);
    Ok(())
}
