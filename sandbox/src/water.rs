//! Water, which falls, and runs sideways only into holes: air below the generated ground, or
//! a block that was just cleared. So it stays put on open ground.

use crate::{
    Event, Sandbox,
    names::{AIR, WATER},
};
use everzone_world::{BlockPos, Outcome, Unit};

/// Steps that water takes from where it was placed or let in, which bounds every flood.
pub(crate) const FLOW_M: u8 = 8;
/// The time that one step takes.
const FLOW_MS: u64 = 250;

const DOWN: [i32; 3] = [0, -1, 0];
const STEPS: [[i32; 3]; 5] = [DOWN, [1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]];

/// The blocks from which water could step to `at`.
fn sources(at: BlockPos) -> [BlockPos; 5] {
    STEPS.map(|step| at.offset(step.map(|axis| -axis)))
}

impl Sandbox {
    /// Leaves air, and lets in any water beside it.
    pub(crate) fn clear(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        unit.set_block(at, AIR)?;
        for from in sources(at) {
            // Another chunk is read later, so that clearing this one never waits for it.
            if unit.contains(from) && (from.chunk() != at.chunk() || unit.block(from)? == WATER) {
                return unit.schedule(at, self.ticks(FLOW_MS), &Event::Seep);
            }
        }
        Ok(())
    }

    pub(crate) fn seep(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        for from in sources(at) {
            if unit.contains(from) && unit.block(from)? == WATER {
                return self.flow(unit, at, FLOW_M);
            }
        }
        Ok(())
    }

    pub(crate) fn flow(&self, unit: &mut Unit, at: BlockPos, range: u8) -> Outcome {
        if unit.block(at)? == AIR { self.pour(unit, at, range) } else { Ok(()) }
    }

    pub(crate) fn pour(&self, unit: &mut Unit, at: BlockPos, range: u8) -> Outcome {
        unit.set_block(at, WATER)?;
        let Some(range) = range.checked_sub(1) else { return Ok(()) };
        for step in STEPS {
            let to @ BlockPos([x, y, z]) = at.offset(step);
            if unit.contains(to)
                && (step == DOWN || y <= self.ground(x, z))
                && (to.chunk() != at.chunk() || unit.block(to)? == AIR)
            {
                unit.schedule(to, self.ticks(FLOW_MS), &Event::Flow { range })?;
            }
        }
        Ok(())
    }
}
