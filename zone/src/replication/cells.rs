//! The watched cells, in square tiles. A tick's changes are then read in the order of the ground,
//! so that a gateway hands each to much the same sockets as the last.

use super::moves::Chain;
use crate::LinkId;
use bytes::Bytes;
use everzone_protocol::{link::CellChanges, view::Change};
use everzone_world::ChunkPos;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Cells along a tile's side, so that a set of its cells fits 64 bits.
const SIDE: i32 = 8;
const CELLS: usize = (SIDE * SIDE) as usize;

#[derive(Default)]
pub(super) struct Watched {
    pub links: SmallVec<[LinkId; 2]>,
    pub changes: Vec<Change>,
    pub encoded: Vec<CellChanges>,
    /// Its `chunk` message, until a block or static entity changes.
    pub scenery: Option<Bytes>,
}

struct Tile {
    cells: Box<[Watched; CELLS]>,
    /// Apart from the cells, because every move writes here.
    motion: [Chain; CELLS],
    watched: u64,
    changed: u64,
}

/// The first cell of a cell's tile, and its place in the tile.
#[inline]
fn locate(ChunkPos([x, z]): ChunkPos) -> (ChunkPos, usize) {
    let (dx, dz) = (x.rem_euclid(SIDE), z.rem_euclid(SIDE));
    (ChunkPos([x - dx, z - dz]), (dz * SIDE + dx) as usize)
}

#[derive(Default)]
pub(super) struct Cells {
    tiles: FxHashMap<ChunkPos, Tile>,
    changed: Vec<ChunkPos>,
}

impl Cells {
    pub fn is_empty(&self) -> bool {
        self.tiles.is_empty()
    }

    pub fn join(&mut self, cell: ChunkPos, link: LinkId) {
        let (corner, place) = locate(cell);
        let tile = self.tiles.entry(corner).or_insert_with(|| Tile {
            cells: Box::new(std::array::from_fn(|_| Watched::default())),
            motion: std::array::from_fn(|_| Chain::default()),
            watched: 0,
            changed: 0,
        });
        tile.watched |= 1 << place;
        tile.cells[place].links.push(link);
    }

    pub fn leave(&mut self, cell: ChunkPos, link: LinkId) {
        let (corner, place) = locate(cell);
        let Some(tile) = self.tiles.get_mut(&corner) else { return };
        tile.cells[place].links.retain(|other| *other != link);
        if tile.cells[place].links.is_empty() {
            tile.cells[place] = Watched::default();
            tile.watched &= !(1 << place);
        }
        if tile.watched == 0 {
            self.tiles.remove(&corner);
        }
    }

    pub fn get_mut(&mut self, cell: ChunkPos) -> Option<&mut Watched> {
        let (corner, place) = locate(cell);
        let tile = self.tiles.get_mut(&corner).filter(|tile| tile.watched & 1 << place != 0)?;
        Some(&mut tile.cells[place])
    }

    /// A cell that is about to be written to, if anyone watches it.
    pub fn open(&mut self, cell: ChunkPos) -> Option<&mut Watched> {
        self.mark(cell).map(|(tile, place)| &mut tile.cells[place])
    }

    #[inline]
    pub fn open_motion(&mut self, cell: ChunkPos) -> Option<&mut Chain> {
        self.mark(cell).map(|(tile, place)| &mut tile.motion[place])
    }

    #[inline(always)]
    fn mark(&mut self, cell: ChunkPos) -> Option<(&mut Tile, usize)> {
        let (corner, place) = locate(cell);
        let tile = self.tiles.get_mut(&corner).filter(|tile| tile.watched & 1 << place != 0)?;
        if tile.changed == 0 {
            self.changed.push(corner);
        }
        tile.changed |= 1 << place;
        Some((tile, place))
    }

    /// Visits each cell that was opened since the last call.
    pub fn take_changed(&mut self, mut visit: impl FnMut(ChunkPos, &mut Watched, Chain)) {
        self.changed.sort_unstable();
        for corner @ ChunkPos([x, z]) in self.changed.drain(..) {
            let tile = self.tiles.get_mut(&corner).expect("changed cells are watched");
            while tile.changed != 0 {
                let place = tile.changed.trailing_zeros() as i32;
                tile.changed &= tile.changed - 1;
                let cell = ChunkPos([x + place % SIDE, z + place / SIDE]);
                let motion = std::mem::take(&mut tile.motion[place as usize]);
                visit(cell, &mut tile.cells[place as usize], motion);
            }
        }
    }
}
