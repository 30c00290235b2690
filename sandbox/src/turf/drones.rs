//! Drones: rivals that fly over the field, so that one player alone has a match.

use super::{Bounds, Phase, Round, TEAM, Turf, teams};
use crate::{
    names::{AIR, DRONE, STONE, TNT},
    tnt::FUSE_MS,
};
use everzone_world::{BlockPos, DVec3, EntityId, Fault, Name, Outcome, Rotation, Spawn, Unit};
use glam::DVec2;

/// No player's name has a `#`.
pub(super) const DRONES: [Name; 3] =
    [Name::new("Drone #1"), Name::new("Drone #2"), Name::new("Drone #3")];

/// Above the ground in the middle of the field.
const ALTITUDE_M: f64 = 4.5;
/// Radians a second along x and along z. They differ, so that the path covers the field.
const SWAY: DVec2 = DVec2::new(0.5, 0.37);
/// From one block to the next. A player is faster.
const BUILD_MS: u64 = 900;
const BOMB_MS: u64 = 14_000;

impl Turf {
    pub(super) fn launch_drones(&self, unit: &mut Unit) -> Outcome {
        for name in DRONES.into_iter().take(self.options.drones as usize) {
            let drone = unit.spawn(Spawn::new(DRONE, self.over_field(DVec2::ZERO)).active())?;
            teams::assign(unit, drone, name)?;
        }
        Ok(())
    }

    /// `across` runs from -1 to 1 on each axis.
    fn over_field(&self, across: DVec2) -> DVec3 {
        let middle = f64::from(self.options.size_m / 2);
        let at = middle + across * (f64::from(self.options.field_m) - 1.0) / 2.0;
        DVec3::new(at.x, self.sandbox.surface(middle, middle) + ALTITUDE_M, at.y)
    }

    pub(super) fn fly(&self, unit: &mut Unit, drone: EntityId) -> Outcome {
        // Each is at its own point of the same path and rhythm.
        let beat = unit.time() + 101 * (drone.0 % 16);
        let [x, z] = (SWAY * beat as f64 * unit.tick_seconds()).to_array();
        let to = self.over_field(DVec2::new(DVec2::from_angle(x).y, DVec2::from_angle(z).y));
        let way = to - unit.entity(drone)?.position();
        unit.move_to(drone, to, Rotation::facing(way.x, way.z)?)?;

        let is_due = |ms| beat.is_multiple_of(self.sandbox.ticks(ms));
        match unit.slice::<Round>()?.phase {
            Phase::Playing if is_due(BOMB_MS) => self.bomb(unit, drone),
            Phase::Playing if is_due(BUILD_MS) => self.build(unit, drone, to),
            _ => Ok(()),
        }
    }

    fn build(&self, unit: &mut Unit, drone: EntityId, over: DVec3) -> Outcome {
        let Some(at) = self.room_in(unit, over.x as i32, over.z as i32, 0)? else { return Ok(()) };
        unit.set_block(at, STONE)?;
        self.claim(unit, drone, at)
    }

    /// Lights TNT on top of one of another team's blocks.
    fn bomb(&self, unit: &mut Unit, drone: EntityId) -> Outcome {
        let (own, mut theirs) = (unit.entity(drone)?.get(TEAM), Vec::new());
        for at in self.field() {
            let team = unit.block_entity(at)?.and_then(|contents| contents.get(TEAM));
            theirs.extend((team.is_some() && team != own).then_some(at));
        }
        let pick = unit.random().below(theirs.len() as u64) as usize;
        let Some(&BlockPos([x, _, z])) = theirs.get(pick) else { return Ok(()) };
        let Some(at) = self.room_in(unit, x, z, 1)? else { return Ok(()) };
        unit.set_block(at, TNT)?;
        self.sandbox.light(unit, at, FUSE_MS)
    }

    /// The lowest air in a column of the field, or in the `extra` blocks above it.
    fn room_in(&self, unit: &Unit, x: i32, z: i32, extra: i32) -> Result<Option<BlockPos>, Fault> {
        let (Bounds { height, .. }, ground) = (self.bounds(), self.sandbox.ground(x, z));
        for at in (1..=height + extra).map(|up| BlockPos([x, ground + up, z])) {
            if unit.block(at)? == AIR {
                return Ok(Some(at));
            }
        }
        Ok(None)
    }
}
