//! The sandbox's blocks, items and kinds of entity.

use everzone_world::{Name, Outcome};

pub const AIR: Name = Name::AIR;
pub const DIRT: Name = Name::new("dirt");
pub const STONE: Name = Name::new("stone");
pub const WOOD: Name = Name::new("wood");
pub const CHEST: Name = Name::new("chest");
pub const TNT: Name = Name::new("tnt");
pub const FIRE: Name = Name::new("fire");
pub const WATER: Name = Name::new("water");
pub const PLACEABLE: [Name; 7] = [DIRT, STONE, WOOD, CHEST, TNT, FIRE, WATER];

pub const GOLD: Name = Name::new("gold");
pub const GEM: Name = Name::new("gem");
pub const APPLE: Name = Name::new("apple");
pub const ITEMS: [Name; 3] = [GOLD, GEM, APPLE];

pub const PLAYER: Name = Name::new("player");
/// Items on the ground.
pub const PILE: Name = Name::new("pile");
pub const SCENERY: [Name; 3] = [Name::new("tree"), Name::new("rock"), Name::new("bush")];
/// The scenery in town.
pub const FLOWER: Name = Name::new("flower");
/// A rival in a match.
pub const DRONE: Name = Name::new("drone");

/// The occurrence that carries a [`Chat`](crate::Chat).
pub const CHAT: Name = Name::new("chat");
/// The occurrence of TNT going off.
pub const EXPLOSION: Name = Name::new("explosion");
/// The message that carries an [`Invitation`](crate::Invitation).
pub const INVITATION: Name = Name::new("invitation");

/// Whether a block bears weight and bars the way.
pub fn is_solid(block: Name) -> bool {
    ![AIR, WATER, FIRE].contains(&block)
}

/// Refuses a name that is not `known`, and lists those that are.
pub(crate) fn check(what: &str, name: Name, known: &[Name]) -> Outcome {
    if known.contains(&name) {
        return Ok(());
    }
    let known: Vec<_> = known.iter().map(Name::as_str).collect();
    Err(format!("{name} is not {what}: choose from {}", known.join(", ")).into())
}
