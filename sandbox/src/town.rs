//! The town: a clearing in the middle of the world, where players meet and get their first items.

use crate::{
    Sandbox,
    names::{APPLE, GEM, GOLD},
};
use everzone_world::{EntityId, Field, Name, Outcome, Unit};
use glam::{DVec2, DVec3};

/// The clearing's radius.
pub const TOWN_M: f64 = 38.0;
/// A side of the square on which players arrive.
const SQUARE_M: u64 = 6;

/// What a player is given on their first visit.
pub const GIFT: [(Name, u64); 3] = [(GOLD, 20), (GEM, 5), (APPLE, 10)];
/// The page reads it to take a newcomer to town.
const VISITED: Field<bool> = Field::owner("visited");

/// In x and z, for a world `size` metres a side.
pub(crate) fn centre(size: u32) -> DVec2 {
    DVec2::splat(f64::from(size / 2))
}

impl Sandbox {
    pub(crate) fn is_in_town(&self, x: f64, z: f64) -> bool {
        centre(self.setup.size).distance(DVec2::new(x, z)) < TOWN_M
    }

    pub(crate) fn go_to_town(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        if unit.entity(player)?.get(VISITED).is_none() {
            unit.set(player, VISITED, &true)?;
            GIFT.into_iter().try_for_each(|(item, count)| unit.mint(player, item, count))?;
        }
        let corner = centre(self.setup.size).x - (SQUARE_M / 2) as f64;
        let [x, z] = [(); 2].map(|()| corner + unit.random().below(SQUARE_M) as f64 + 0.5);
        unit.teleport(player, DVec3::new(x, self.surface(x, z), z))
    }
}
