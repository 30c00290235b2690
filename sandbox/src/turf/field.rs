//! The field that teams fight over, and the points that holding it earns.

use super::{Phase, Round, TEAM, Turf};
use crate::names::{DIRT, STONE, WOOD};
use everzone_world::{Audience, BlockPos, EntityId, Name, Outcome, Slice, Unit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Low enough to fill up, after which a team can gain only by clearing another's blocks.
const HEIGHT_M: i32 = 3;

/// Points a second. Wood is worth more because it burns.
fn worth(block: Name) -> u64 {
    match block {
        WOOD => 2,
        DIRT | STONE => 1,
        _ => 0,
    }
}

/// The blocks up to `height` above the generated ground, with x and z from `from` to `to` inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub from: i32,
    pub to: i32,
    pub height: i32,
}

/// By team.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Points {
    pub total: BTreeMap<Name, u64>,
    /// What the last second added.
    pub rate: BTreeMap<Name, u64>,
}

impl Slice for Points {
    const ID: Name = Name::new("match-points");
}

impl Points {
    /// None in a draw.
    pub(super) fn leader(&self) -> Option<Name> {
        let best = self.total.values().max()?;
        let mut leaders = self.total.iter().filter(|(_, points)| *points == best);
        leaders.next().filter(|_| leaders.next().is_none()).map(|(&team, _)| team)
    }
}

impl Turf {
    pub(super) fn bounds(&self) -> Bounds {
        let from = (self.options.size_m - self.options.field_m) as i32 / 2;
        Bounds { from, to: from + self.options.field_m as i32 - 1, height: HEIGHT_M }
    }

    fn is_in_field(&self, BlockPos([x, y, z]): BlockPos) -> bool {
        let Bounds { from, to, height } = self.bounds();
        [x, z].iter().all(|axis| (from..=to).contains(axis))
            && (1..=height).contains(&(y - self.sandbox.ground(x, z)))
    }

    pub(super) fn field(&self) -> impl Iterator<Item = BlockPos> {
        let Bounds { from, to, height } = self.bounds();
        let columns = (from..=to).flat_map(move |x| (from..=to).map(move |z| (x, z)));
        columns.flat_map(move |(x, z)| {
            let ground = self.sandbox.ground(x, z);
            (1..=height).map(move |up| BlockPos([x, ground + up, z]))
        })
    }

    fn no_points(&self) -> BTreeMap<Name, u64> {
        self.colours().map(|team| (team, 0)).collect()
    }

    pub(super) fn show_points(&self, unit: &mut Unit) -> Outcome {
        let points = unit.slice_mut::<Points>()?;
        if points.total.is_empty() {
            *points = Points { total: self.no_points(), rate: self.no_points() };
        }
        unit.show::<Points>()
    }

    /// What is built before the round is nobody's, and only in the way.
    pub(super) fn claim(&self, unit: &mut Unit, player: EntityId, at: BlockPos) -> Outcome {
        let counts = unit.slice::<Round>()?.phase == Phase::Playing
            && self.is_in_field(at)
            && worth(unit.block(at)?) > 0;
        let Some(team) = unit.entity(player)?.contents.get(TEAM).filter(|_| counts) else {
            return Ok(());
        };
        unit.add_block_entity(at, Audience::Server)?;
        unit.set(at, TEAM, &team)
    }

    /// Reads the blocks themselves, so that no way of losing one needs to keep a tally.
    pub(super) fn score_second(&self, unit: &mut Unit) -> Outcome {
        let mut rate = self.no_points();
        for at in self.field() {
            if let Some(team) = unit.block_entity(at)?.and_then(|contents| contents.get(TEAM)) {
                *rate.entry(team).or_default() += worth(unit.block(at)?);
            }
        }
        let points = unit.slice_mut::<Points>()?;
        rate.iter().for_each(|(&team, gain)| *points.total.entry(team).or_default() += gain);
        points.rate = rate;
        Ok(())
    }
}
