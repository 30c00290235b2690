//! Chests, and piles of items on the ground.

use crate::{
    REACH_M,
    names::{CHEST, PILE, is_solid},
};
use everzone_world::{BlockPos, DVec3, EntityId, Fault, Name, Outcome, Spawn, Unit};

/// Refuses a block that is not a chest.
pub(crate) fn chest(unit: &Unit, at: BlockPos) -> Result<BlockPos, Fault> {
    match unit.block(at)? {
        CHEST => Ok(at),
        other => Err(format!("there is {other} at {at}, not a chest").into()),
    }
}

fn pile(position: DVec3) -> Spawn {
    Spawn::new(PILE, position).public_inventory()
}

pub(crate) fn drop(unit: &mut Unit, player: EntityId, item: Name, count: u64) -> Outcome {
    let pile = unit.spawn(pile(unit.entity(player)?.position()))?;
    unit.transfer(player, pile, item, count)
}

pub(crate) fn pick_up(unit: &mut Unit, player: EntityId, item: Name, count: u64) -> Outcome {
    let near = unit.entities_near(unit.entity(player)?.position(), REACH_M)?;
    let (mut shares, mut wanted) = (Vec::new(), count);
    for pile in near.into_iter().filter(|entity| entity.kind == PILE) {
        let share = pile.contents.count(item).min(wanted);
        shares.extend((share > 0).then_some((pile.id, share)));
        wanted -= share;
    }
    if wanted > 0 {
        let found = count - wanted;
        return Err(format!("not enough {item}: {found} within reach, {count} needed").into());
    }
    // Every pile is tried before a fault is passed on, so that the engine learns of them all at once.
    let take = |(pile, share)| take_from_pile(unit, pile, player, item, share);
    shares.into_iter().map(take).collect::<Vec<_>>().into_iter().collect()
}

fn take_from_pile(
    unit: &mut Unit,
    pile: EntityId,
    by: EntityId,
    item: Name,
    count: u64,
) -> Outcome {
    unit.transfer(pile, by, item, count)?;
    if unit.entity(pile)?.contents.inventory.is_empty() { unit.despawn(pile) } else { Ok(()) }
}

/// Empties a block into a pile on the ground beneath it. If there is no room for the pile,
/// it refuses before changing anything.
pub(crate) fn spill(unit: &mut Unit, at: BlockPos) -> Outcome {
    let held = unit.block_entity(at)?.map(|contents| contents.inventory.clone());
    let Some(held) = held.filter(|held| !held.is_empty()) else { return Ok(()) };
    let mut below = at.offset([0, -1, 0]);
    while unit.contains(below) && !is_solid(unit.block(below)?) {
        below = below.offset([0, -1, 0]);
    }
    let pile = unit.spawn_at_owner(pile(below.centre() + DVec3::Y / 2.0))?;
    held.into_iter().try_for_each(|(item, count)| unit.transfer(at, pile, item, count))
}
