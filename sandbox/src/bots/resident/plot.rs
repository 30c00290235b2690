//! The town's plots, and what is built on each.

use crate::{
    names::{DIRT, STONE, WOOD},
    town::{self, TOWN_M},
};
use everzone_client::Replica;
use everzone_world::{BlockPos, Name, Random};
use glam::DVec2;

/// From the middle of one plot to the next.
const PITCH_M: f64 = 12.0;
/// From the middle of a plot to its edge.
const EDGE_M: f64 = 4.0;

pub(super) fn block_at(column: DVec2, y: i32) -> BlockPos {
    BlockPos([column.x as i32, y, column.y as i32])
}

/// The y of a column's highest dirt. Residents build with none, so that is the ground.
pub(super) fn ground(replica: &Replica, column: DVec2) -> Option<i32> {
    (-8..32).rev().find(|&y| replica.block(block_at(column, y)) == Some(DIRT))
}

fn square(radius: i32) -> impl Iterator<Item = DVec2> {
    (-radius..=radius)
        .flat_map(move |z| (-radius..=radius).map(move |x| DVec2::new(x.into(), z.into())))
}

fn ring(radius: i32) -> impl Iterator<Item = DVec2> {
    square(radius).filter(move |by| by.abs().max_element() as i32 == radius)
}

#[derive(Clone, Copy)]
pub(super) struct Plot {
    middle: DVec2,
    /// The way that its door faces, which is towards the square.
    front: DVec2,
    is_tower: bool,
}

impl Plot {
    /// Those that fit in a world of this size, nearest the square first.
    pub fn all(size: u32) -> Vec<Self> {
        let room = TOWN_M.min(town::centre(size).x) - EDGE_M;
        let offsets = square((room / PITCH_M) as i32).map(|by| by * PITCH_M);
        let mut offsets: Vec<_> = offsets.filter(|by| *by != DVec2::ZERO).collect();
        offsets.retain(|by| by.length_squared() <= room * room);
        offsets.sort_by_key(|by| by.length_squared() as u32);
        let plot = |by: DVec2| Self {
            middle: town::centre(size) + by,
            front: -by.signum() * if by.x.abs() > by.y.abs() { DVec2::X } else { DVec2::Y },
            is_tower: by.length_squared() > PITCH_M * PITCH_M
                && Random::keyed(by.to_array().map(f64::to_bits)).below(3) == 0,
        };
        offsets.into_iter().map(plot).collect()
    }

    pub fn doorstep(self) -> DVec2 {
        self.middle + self.front * EDGE_M + 0.5
    }

    /// On the ground outside the front wall, this far to one side of the door.
    pub fn beside_door(self, replica: &Replica, by: f64) -> Option<BlockPos> {
        let column = self.middle + self.front * 3.0 + self.front.perp() * by;
        Some(block_at(column, ground(replica, column)? + 1))
    }

    /// The building's blocks, from the ground up. None until its ground is in view.
    pub fn blueprint(self, replica: &Replica) -> Option<Vec<(BlockPos, Name)>> {
        let ground = |by| ground(replica, self.middle + by);
        let floor = square(2).filter_map(ground).max()? + 1;
        let (radius, height) = if self.is_tower { (1, 5) } else { (2, 3) };
        let mut blocks = Vec::new();
        for by in ring(radius) {
            let footing = ground(by).map_or(0, |ground| ground + 1 - floor);
            for up in footing.min(0)..height {
                let is_door = by == self.front * f64::from(radius) && up < 2;
                let is_window = by.x * by.y == 0.0 && up == height - 2;
                let is_stone = self.is_tower || up < 0 || by.x.abs() == by.y.abs();
                let block = if is_stone { STONE } else { WOOD };
                blocks.extend((!is_door && !is_window).then_some((by, up, block)));
            }
        }
        if self.is_tower {
            blocks.extend(square(2).map(|by| (by, height, WOOD)));
            let posts = ring(2).filter(|by| (by.x + by.y) % 2.0 == 0.0);
            blocks.extend(posts.map(|by| (by, height + 1, STONE)));
        } else {
            let tier = |tier| ring(3 - tier).map(move |by| (by, height + tier, WOOD));
            blocks.extend((0..3).flat_map(tier).chain([(DVec2::ZERO, height + 2, STONE)]));
        }
        blocks.sort_by_key(|&(_, up, _)| up);
        let place =
            |(by, up, block): (DVec2, i32, Name)| (block_at(self.middle + by, floor + up), block);
        Some(blocks.into_iter().map(place).collect())
    }
}
