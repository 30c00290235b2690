//! Fire, which spreads to the wood that touches it and then burns out.

use crate::{
    Event, Sandbox,
    names::{FIRE, WOOD},
};
use everzone_world::{BlockPos, Outcome, Unit};

/// From catching to spreading.
const SPREAD_MS: u64 = 500;
/// From spreading to burning out.
const BURN_MS: u64 = 1500;

const NEIGHBOURS: [[i32; 3]; 6] =
    [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];

impl Sandbox {
    pub(crate) fn kindle(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        unit.set_block(at, FIRE)?;
        unit.schedule(at, self.ticks(SPREAD_MS), &Event::Spread)
    }

    pub(crate) fn spread(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        if unit.block(at)? != FIRE {
            return Ok(());
        }
        for next in NEIGHBOURS.map(|by| at.offset(by)) {
            // Another chunk may be out of date or out of reach, so it is left to look for itself.
            if unit.contains(next) && (next.chunk() != at.chunk() || unit.block(next)? == WOOD) {
                unit.schedule(next, 0, &Event::Catch)?;
            }
        }
        unit.schedule(at, self.ticks(BURN_MS), &Event::BurnOut)
    }

    pub(crate) fn catch(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        if unit.block(at)? == WOOD { self.kindle(unit, at) } else { Ok(()) }
    }

    pub(crate) fn burn_out(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        if unit.block(at)? == FIRE { self.clear(unit, at) } else { Ok(()) }
    }
}
