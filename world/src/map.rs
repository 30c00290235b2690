//! Which zone owns what: ground by Hilbert code, accounts and assets by hash.

use crate::{
    Account, AssetId, BlockPos, ChunkPos, EntityId, Fault, Position, ZoneId,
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
        let chunks = u64::from(size_m / CHUNK_M as u32).pow(2);
        let first = |zone| (u64::from(zone) * chunks / u64::from(zones)) as u32;
        let starts: Vec<u32> = (0..zones).map(first).collect();
        Self::starting_at(size_m, &starts).expect("every zone needs a chunk")
    }

    /// From each zone's first chunk, counted along the curve.
    pub fn starting_at(size_m: u32, starts: &[u32]) -> Result<Self, String> {
        let mut map = Self { side: size_m / CHUNK_M as u32, first: ZoneId(0), starts: Vec::new() };
        let chunks = map.chunks();
        if !matches!(starts, [0] | [0, .., _])
            || !starts.iter().chain([&chunks]).is_sorted_by(|a, b| a < b)
        {
            return Err(format!(
                "must begin at 0, and rise to less than the world's {chunks} chunks"
            ));
        }
        map.starts = starts.iter().map(|&n| map.nth_code(n)).collect();
        Ok(map)
    }

    /// The same world, cut so that each zone has as equal a share of a load as whole chunks allow.
    pub fn balanced(&self, zones: u32, loads: impl Iterator<Item = (ChunkPos, u64)>) -> Self {
        let mut loads: Vec<_> = loads.map(|(chunk, load)| (self.code(chunk), load)).collect();
        loads.sort_unstable();
        let total: u64 = loads.iter().map(|(_, load)| load).sum();
        if total == 0 {
            return Self::even(self.size_m(), zones);
        }
        let (mut starts, mut loads, mut before) = (vec![0], loads.into_iter().peekable(), 0);
        for zone in 1..zones {
            // A chunk goes to the zone that has the middle of its load.
            let share = total * u64::from(zone) / u64::from(zones);
            while let Some((_, load)) = loads.next_if(|(_, load)| before + load / 2 < share) {
                before += load;
            }
            let wanted = loads.peek().map_or(self.chunks(), |&(code, _)| self.rank(code));
            starts
                .push(wanted.clamp(starts[zone as usize - 1] + 1, self.chunks() - (zones - zone)));
        }
        Self::starting_at(self.size_m(), &starts).expect("each zone has a chunk")
    }

    /// Each zone's first chunk, counted along the curve.
    pub fn starts(&self) -> Vec<u32> {
        self.starts.iter().map(|&code| self.rank(code)).collect()
    }

    /// The zone of another map that has the middle of a zone's ground.
    pub fn heir(&self, zone: ZoneId, other: &ZoneMap) -> ZoneId {
        let [start, end] = [0, 1].map(|next| {
            self.starts.get(zone.index() + next).map_or(self.chunks(), |&code| self.rank(code))
        });
        other.owner_of_code(self.nth_code(start.midpoint(end)))
    }

    fn chunks(&self) -> u32 {
        self.side.pow(2)
    }

    /// How many of the world's chunks come before a code.
    fn rank(&self, code: u32) -> u32 {
        let (mut low, mut high) = (0, self.chunks());
        while low < high {
            let middle = low.midpoint(high);
            if self.nth_code(middle) < code { low = middle + 1 } else { high = middle }
        }
        low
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
        self.has_chunk(at.chunk()) && at.is_within_height()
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

    /// The zone that creates a player, and keeps their account.
    pub fn home(&self, account: Account) -> ZoneId {
        self.by_hash(blake3::hash(account.name().as_str().as_bytes()).into())
    }

    /// The zone that always knows where an entity is: the one that gave its id, or whichever has
    /// taken that one's place since a reshard. None for a static entity.
    pub fn registrar(&self, id: EntityId) -> Option<ZoneId> {
        let zone = id.birthplace()?;
        let is_open_world = !zone.is_match() && !self.first.is_match();
        Some(if is_open_world { ZoneId(zone.0 % self.count() as u32) } else { zone })
    }

    /// The zone that stores an asset.
    pub fn keeper(&self, asset: AssetId) -> ZoneId {
        self.by_hash(asset.0)
    }

    fn by_hash(&self, [a, b, c, d, ..]: [u8; 32]) -> ZoneId {
        ZoneId(u32::from_le_bytes([a, b, c, d]) % self.count() as u32)
    }
}
