//! Walking, on the engine's bodies.

use everzone_world::{Body, EntityId, Outcome, Unit};
use glam::DVec2;

pub const WALK_M_PER_S: f64 = 5.0;

pub(crate) fn walk(unit: &mut Unit, player: EntityId, direction: [f64; 2]) -> Outcome {
    // Scaled down first, because the length of a huge vector overflows.
    let direction = DVec2::from(direction);
    let direction = (direction / direction.abs().max_element().max(1.0)).clamp_length_max(1.0);
    unit.walk(player, Body::PERSON, (direction * WALK_M_PER_S).into()).map(drop)
}
