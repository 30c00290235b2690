//! A chunk's blocks: generated terrain as runs, with what was built laid over it.

use crate::{
    BlockPos, ChunkPos, Contents, Name,
    limits::{BLOCK_KINDS, CHUNK_M, FLOOR_M, HEIGHT_M},
};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{cell::Cell, collections::BTreeMap};

const COLUMNS: usize = (CHUNK_M * CHUNK_M) as usize;
const HEIGHT: u16 = HEIGHT_M as u16;
/// How many runs back a column looks for its twin, which bounds the search on rough terrain.
const TWIN_RUNS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Run {
    /// The height above the floor at which the run stops.
    end: u16,
    kind: u16,
}

/// One chunk's blocks, addressed by [`BlockPos::index`].
#[derive(Clone, Debug, Default)]
pub struct Blocks {
    palette: Vec<Name>,
    runs: Vec<Run>,
    /// Where each column's runs start. Columns that are alike share them.
    columns: Vec<u16>,
    /// Blocks that differ from the runs, by [`BlockPos::index`].
    built: FxHashMap<u16, u16>,
}

/// One column of terrain, which a game fills from the floor up. The rest is air.
pub struct Column<'a> {
    blocks: &'a mut Blocks,
    filled: u16,
}

impl Column<'_> {
    /// Fills with `block` from the last fill up to and including `y`.
    pub fn fill_to(&mut self, y: i32, block: Name) {
        let end = (y.clamp(FLOOR_M - 1, FLOOR_M + HEIGHT_M - 1) + 1 - FLOOR_M) as u16;
        if end > self.filled {
            let kind = self.blocks.kind(block);
            self.blocks.runs.push(Run { end, kind });
            self.filled = end;
        }
    }
}

impl Blocks {
    /// Calls `fill` with the x and z of each column.
    pub fn generate(at: ChunkPos, mut fill: impl FnMut(i32, i32, &mut Column)) -> Self {
        let mut blocks = Self::default();
        for column in 0..COLUMNS as u16 {
            let start = blocks.runs.len();
            let [x, _, z] = at.block(column * HEIGHT).0;
            let mut column = Column { blocks: &mut blocks, filled: 0 };
            fill(x, z, &mut column);
            column.fill_to(i32::MAX, Name::AIR);
            blocks.end_column(start);
        }
        blocks
    }

    /// Makes a column of the runs from `start` on.
    fn end_column(&mut self, start: usize) {
        let from = start.saturating_sub(TWIN_RUNS);
        let (earlier, column) = self.runs[from..].split_at(start - from);
        let twin = earlier.windows(column.len()).rposition(|runs| runs == column);
        self.columns.push(twin.map_or(start, |at| from + at) as u16);
        if twin.is_some() {
            self.runs.truncate(start);
        }
    }

    fn kind(&mut self, block: Name) -> u16 {
        let known = self.palette.iter().position(|&name| name == block);
        known.unwrap_or_else(|| {
            let kind = self.spare_kind().unwrap_or(self.palette.len());
            self.palette.resize(self.palette.len().max(kind + 1), block);
            self.palette[kind] = block;
            kind
        }) as u16
    }

    /// A full palette reuses what no block has, so that the limit counts only the present.
    fn spare_kind(&self) -> Option<usize> {
        if self.palette.len() < BLOCK_KINDS {
            return Some(self.palette.len());
        }
        let mut used = vec![false; self.palette.len()];
        let kinds = self.runs.iter().map(|run| &run.kind).chain(self.built.values());
        kinds.for_each(|&kind| used[usize::from(kind)] = true);
        used.iter().position(|used| !used)
    }

    fn terrain(&self, column: u16) -> &[Run] {
        &self.runs[self.columns[usize::from(column)].into()..]
    }

    fn natural_kind(&self, index: u16) -> u16 {
        let run = self.terrain(index / HEIGHT).iter().find(|run| index % HEIGHT < run.end);
        run.expect("a column is filled to the ceiling").kind
    }

    /// The block as it was generated.
    pub fn natural(&self, index: u16) -> Name {
        self.palette[usize::from(self.natural_kind(index))]
    }

    pub fn get(&self, index: u16) -> Name {
        let kind = self.built.get(&index).copied().unwrap_or_else(|| self.natural_kind(index));
        self.palette[usize::from(kind)]
    }

    pub fn set(&mut self, index: u16, block: Name) {
        let kind = self.kind(block);
        if kind == self.natural_kind(index) {
            self.built.remove(&index);
        } else {
            self.built.insert(index, kind);
        }
    }

    pub(crate) fn has_room_for(&self, block: Name) -> bool {
        self.palette.contains(&block) || self.spare_kind().is_some()
    }

    fn sorted_built(&self) -> Vec<(u16, u16)> {
        let mut built: Vec<_> = self.built.iter().map(|(&index, &kind)| (index, kind)).collect();
        built.sort_unstable();
        built
    }

    /// The blocks that differ from the terrain, in index order.
    pub fn built(&self) -> impl Iterator<Item = (u16, Name)> {
        let name = |kind| self.palette[usize::from(kind)];
        self.sorted_built().into_iter().map(move |(index, kind)| (index, name(kind)))
    }

    /// Every block in index order, as a palette and pairs of a count and a palette index.
    /// No run passes the top of its column.
    pub fn to_runs(&self) -> (Vec<Name>, Vec<u16>) {
        let mut pairs: Vec<u16> = Vec::new();
        let mut built = self.sorted_built().into_iter().peekable();
        for column in 0..COLUMNS as u16 {
            let (mut y, mut terrain) = (0, self.terrain(column));
            while y < HEIGHT {
                let next = built.peek().filter(|(index, _)| index / HEIGHT == column);
                let (end, kind) = match next.map(|&(index, kind)| (index % HEIGHT, kind)) {
                    Some((at, kind)) if at == y => {
                        built.next();
                        (y + 1, kind)
                    }
                    Some((at, _)) => (terrain[0].end.min(at), terrain[0].kind),
                    None => (terrain[0].end, terrain[0].kind),
                };
                match &mut pairs[..] {
                    [.., count, last] if y > 0 && *last == kind => *count += end - y,
                    _ => pairs.extend([end - y, kind]),
                }
                y = end;
                terrain = &terrain[usize::from(y == terrain[0].end)..];
            }
        }
        (self.palette.clone(), pairs)
    }

    /// The inverse of [`to_runs`](Self::to_runs), or none if the runs do not fill a chunk.
    pub fn from_runs(palette: Vec<Name>, pairs: &[u16]) -> Option<Self> {
        let mut blocks = Self { palette, ..Self::default() };
        let (mut y, mut start) = (0u16, 0);
        let (pairs, []) = pairs.as_chunks() else { return None };
        for &[count, kind] in pairs {
            let end = y.checked_add(count).filter(|&end| count > 0 && end <= HEIGHT)?;
            blocks.palette.get(usize::from(kind))?;
            blocks.runs.push(Run { end, kind });
            y = end % HEIGHT;
            if y == 0 {
                blocks.end_column(start);
                start = blocks.runs.len();
            }
        }
        (y == 0 && blocks.columns.len() == COLUMNS).then_some(blocks)
    }
}

/// All of a chunk that its generator does not give.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StoredChunk {
    /// In index order.
    pub built: Vec<(u16, Name)>,
    pub block_entities: BTreeMap<BlockPos, Contents>,
}

/// A loaded chunk.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub blocks: Blocks,
    pub block_entities: BTreeMap<BlockPos, Contents>,
    /// The game time at which it was last wanted.
    pub(crate) used: Cell<u64>,
    /// Its part of the digest, until it changes.
    pub(crate) part: Cell<Option<crate::digest::Part>>,
}

impl Chunk {
    pub(crate) fn new(mut blocks: Blocks, stored: StoredChunk, time: u64) -> Self {
        for (index, block) in stored.built {
            blocks.set(index, block);
        }
        Self { blocks, block_entities: stored.block_entities, used: time.into(), part: None.into() }
    }

    /// What must be kept to load it again.
    pub fn stored(&self) -> StoredChunk {
        let built = self.blocks.built().collect();
        StoredChunk { built, block_entities: self.block_entities.clone() }
    }
}
