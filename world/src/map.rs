//! Which zone owns what: ground by Hilbert code, accounts and assets by hash.

use crate::{
    Account, AssetId, BlockPos, ChunkPos, Fault, Position, ZoneId,
    limits::{CHUNK_M, FLOOR_M, HEIGHT_M, MARGIN_M},
};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Gives each zone one contiguous range of the chunks' Hilbert codes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ZoneMap {
    /// Chunks along a side.
    side: u32,
    first: ZoneId,
    /// Each zone's first code.
    starts: Vec<u32>,
}

impl ZoneMap {
    /// Equal shares of a world `size_m` a side, which is a whole number of chunks.
    pub fn even(size_m: u32, zones: u32) -> Self {
        let mut map = Self { side: size_m / CHUNK_M as u32, first: ZoneId(0), starts: Vec::new() };
        let chunks = u64::from(map.side).pow(2);
        assert!((1..=chunks).contains(&zones.into()), "every zone needs a chunk");
        let first = |zone| (u64::from(zone) * chunks / u64::from(zones)) as u32;
        map.starts = (0..zones).map(|zone| map.nth_code(first(zone))).collect();
        map
    }

    /// A match's own world, which is all one zone's.
    pub fn solo(size_m: u32, zone: ZoneId) -> Self {
        Self { first: zone, ..Self::even(size_m, 1) }
    }

    /// The curve fills a power-of-two square, of which the world may be only a corner.
    fn order(&self) -> u8 {
        self.side.next_power_of_two().ilog2().max(1) as u8
    }

    /// The code of the `n`th chunk inside the world, found by descending through quadrants.
    fn nth_code(&self, mut n: u32) -> u32 {
        let mut code = 0;
        for level in (0..self.order()).rev() {
            let width = 1u32 << level;
            loop {
                let (x, z) = fast_hilbert::h2xy::<u16>(code, self.order());
                let inside = |axis: u16| {
                    self.side.saturating_sub(u32::from(axis) / width * width).min(width)
                };
                let Some(rest) = n.checked_sub(inside(x) * inside(z)) else { break };
                (n, code) = (rest, code + width * width);
            }
        }
        code
    }

    #[inline]
    pub fn size_m(&self) -> u32 {
        self.side * CHUNK_M as u32
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    pub fn zones(&self) -> impl Iterator<Item = ZoneId> + use<> {
        (self.first.0..self.first.0 + self.count() as u32).map(ZoneId)
    }

    pub fn has_zone(&self, zone: ZoneId) -> bool {
        (zone.0.wrapping_sub(self.first.0) as usize) < self.count()
    }

    #[inline]
    pub fn has_chunk(&self, chunk: ChunkPos) -> bool {
        chunk.0.iter().all(|&axis| (axis as u32) < self.side)
    }

    #[inline]
    pub fn has_block(&self, at: BlockPos) -> bool {
        self.has_chunk(at.chunk()) && (FLOOR_M..FLOOR_M + HEIGHT_M).contains(&at.0[1])
    }

    /// Refuses a place outside the world, and says where the world is.
    #[inline]
    pub fn check(&self, at: BlockPos) -> Result<(), Fault> {
        if self.has_block(at) { Ok(()) } else { Err(self.outside(at)) }
    }

    #[cold]
    fn outside(&self, at: BlockPos) -> Fault {
        let (size, ceiling) = (self.size_m(), FLOOR_M + HEIGHT_M);
        Fault::Refused(format!(
            "{at} is outside the world: x and z run from 0 up to {size}, y from {FLOOR_M} up to {ceiling}"
        ))
    }

    /// The Hilbert code of a chunk inside the world.
    #[inline]
    pub fn code(&self, chunk: ChunkPos) -> u32 {
        fast_hilbert::xy2h(chunk.0[0] as u16, chunk.0[1] as u16, self.order())
    }

    /// The owner of a chunk inside the world.
    #[inline]
    pub fn owner(&self, chunk: ChunkPos) -> ZoneId {
        self.owner_of_code(self.code(chunk))
    }

    #[inline]
    fn owner_of_code(&self, code: u32) -> ZoneId {
        ZoneId(self.first.0 + self.starts.partition_point(|&start| start <= code) as u32 - 1)
    }

    /// Tiles the world with rectangles that have one owner each: x, z, width and depth, in metres.
    pub fn rectangles(&self) -> Vec<(ZoneId, [u32; 4])> {
        let (mut squares, mut found) = (vec![[0, 0, 1u32 << self.order()]], Vec::new());
        while let Some([x, z, side]) = squares.pop() {
            if x.max(z) >= self.side {
                continue;
            }
            // The curve fills one such square before it goes on to another.
            let first = self.code(ChunkPos([x as i32, z as i32])) / (side * side) * (side * side);
            let owner = self.owner_of_code(first);
            if owner == self.owner_of_code(first + side * side - 1) {
                let chunks = [x, z, side.min(self.side - x), side.min(self.side - z)];
                found.push((owner, chunks.map(|it| it * CHUNK_M as u32)));
            } else {
                let half = side / 2;
                squares.extend([0, 1, 2, 3].map(|it| [x + it % 2 * half, z + it / 2 * half, half]));
            }
        }
        found
    }

    /// Whether `zone` may keep an entity at `position`: on its ground, or within the margin.
    pub fn keeps(&self, zone: ZoneId, position: Position) -> bool {
        let corner = |by: i32| position.block().offset([by, 0, by]).chunk();
        let mut near = corner(-MARGIN_M).through(corner(MARGIN_M));
        near.any(|chunk| self.has_chunk(chunk) && self.owner(chunk) == zone)
    }

    /// Every zone that may keep something in `cell`.
    pub fn holders(&self, cell: ChunkPos) -> SmallVec<[ZoneId; 4]> {
        let mut zones = SmallVec::new();
        for zone in cell.around(1).filter(|&near| self.has_chunk(near)).map(|c| self.owner(c)) {
            if !zones.contains(&zone) {
                zones.push(zone);
            }
        }
        zones
    }

    /// The zone that creates a player and always knows where they are.
    pub fn home(&self, account: Account) -> ZoneId {
        self.by_hash(blake3::hash(account.name().as_str().as_bytes()).into())
    }

    /// The zone that stores an asset.
    pub fn keeper(&self, asset: AssetId) -> ZoneId {
        self.by_hash(asset.0)
    }

    fn by_hash(&self, [a, b, c, d, ..]: [u8; 32]) -> ZoneId {
        ZoneId(u32::from_le_bytes([a, b, c, d]) % self.count() as u32)
    }
}
