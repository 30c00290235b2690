//! Where a job has put blocks right, in a bounded size.

use crate::BlockPos;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Past this many, the squares double their side.
const SQUARES: usize = 1024;

/// A count of blocks for each square of the ground. The parts add up in any order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Places {
    /// A side is two to this power, in metres.
    level: u32,
    squares: BTreeMap<[i32; 2], u64>,
}

impl Places {
    pub fn note(&mut self, BlockPos([x, _, z]): BlockPos) {
        self.count([x, z], 1);
    }

    pub fn add(&mut self, other: Places) {
        self.widen(other.level);
        other.squares().for_each(|(corner, blocks)| self.count(corner, blocks));
    }

    /// In metres.
    pub fn side(&self) -> u32 {
        1 << self.level
    }

    /// Each one's lowest x and z, and its blocks.
    pub fn squares(&self) -> impl Iterator<Item = ([i32; 2], u64)> {
        self.squares.iter().map(|(&corner, &blocks)| (corner, blocks))
    }

    fn count(&mut self, at: [i32; 2], blocks: u64) {
        *self.squares.entry(at.map(|it| it >> self.level << self.level)).or_default() += blocks;
        if self.squares.len() > SQUARES {
            self.widen(self.level + 1);
        }
    }

    fn widen(&mut self, level: u32) {
        if level > self.level {
            let old = std::mem::replace(self, Self { level, ..Self::default() });
            old.squares().for_each(|(corner, blocks)| self.count(corner, blocks));
        }
    }
}
