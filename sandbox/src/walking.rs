//! Walking and falling. A player is a point at their feet, with two blocks of height.
//!
//! A tick reads two blocks, and a few more when it enters another column.

use crate::{Sandbox, names::is_solid};
use everzone_world::{BlockPos, EntityId, Fault, Outcome, Position, Rotation, Transform, Unit};
use glam::{DVec2, DVec3};

pub const WALK_M_PER_S: f64 = 5.0;
const FALL_M_PER_S: u32 = 10;
const METRE: i32 = Position::PER_METRE;

impl Sandbox {
    pub(crate) fn walk(&self, unit: &mut Unit, player: EntityId, walk: [f64; 2]) -> Outcome {
        let Transform { mut position, mut rotation } = unit.entity(player)?.transform;
        // Scaled down first, because the length of a huge vector overflows.
        let walk = DVec2::from(walk);
        let walk = (walk / walk.abs().max_element().max(1.0)).clamp_length_max(1.0);
        if walk != DVec2::ZERO {
            // A yaw of zero faces +z.
            let yaw = DVec2::new(walk.y, walk.x).to_angle().to_degrees();
            rotation = Rotation::from_degrees([yaw, 0.0, 0.0])?;
        }
        // No step is longer than a block, so that a slow tick cannot jump a wall or a floor.
        let steps = FALL_M_PER_S.div_ceil(self.setup.tick_hz);
        let seconds = 1.0 / f64::from(self.setup.tick_hz * steps);
        let velocity = DVec3::new(walk.x, 0.0, walk.y) * WALK_M_PER_S;
        let velocity = velocity.with_y(FALL_M_PER_S.into());
        let [x, fall, z] = Position::from_metres(velocity * seconds)?.0;
        for _ in 0..steps {
            // One axis at a time, so that a player slides along walls and cuts no corners.
            position = self.stride(unit, position, 0, x)?;
            position = self.stride(unit, position, 2, z)?;
            position = settle(unit, position, fall)?;
        }
        unit.move_to(player, position.metres(), rotation)
    }

    /// Moves along one axis, stepping up one block if need be.
    fn stride(&self, unit: &Unit, from: Position, axis: usize, by: i32) -> Result<Position, Fault> {
        let mut to = from;
        to.0[axis] = (to.0[axis] + by).clamp(0, self.setup.size as i32 * METRE - 1);
        let feet = to.block();
        if feet == from.block() {
            return Ok(to);
        }
        if is_blocked(unit, above(feet))? {
            return Ok(from);
        }
        if !is_blocked(unit, feet)? {
            return Ok(to);
        }
        let has_room = unit.contains(above(feet)) && !is_blocked(unit, above(above(feet)))?;
        Ok(if has_room { standing_in(above(feet), to) } else { from })
    }
}

/// Rises out of a solid block, or falls by up to `fall`.
fn settle(unit: &Unit, position: Position, fall: i32) -> Result<Position, Fault> {
    let feet = position.block();
    if is_blocked(unit, feet)? {
        let can_rise = unit.contains(above(feet));
        return Ok(if can_rise { standing_in(above(feet), position) } else { position });
    }
    let [x, y, z] = position.0;
    let lower = Position([x, y - fall, z]);
    let lands = !unit.contains(lower.block()) || is_blocked(unit, lower.block())?;
    Ok(if lands { standing_in(feet, position) } else { lower })
}

fn above(at: BlockPos) -> BlockPos {
    at.offset([0, 1, 0])
}

fn standing_in(block: BlockPos, Position([x, _, z]): Position) -> Position {
    Position([x, block.0[1] * METRE, z])
}

fn is_blocked(unit: &Unit, at: BlockPos) -> Result<bool, Fault> {
    Ok(unit.contains(at) && is_solid(unit.block(at)?))
}
