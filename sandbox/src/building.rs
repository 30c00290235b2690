//! Placing, breaking and lighting blocks, and the score that placing earns.

use crate::{
    Sandbox,
    action::player_name,
    items,
    names::{AIR, CHEST, FIRE, TNT, WATER, WOOD},
    tnt::FUSE_MS,
    water::FLOW_M,
};
use everzone_world::{Audience, BlockPos, EntityId, Name, Outcome, Slice, Unit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Blocks placed, by player.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatchScore {
    pub scores: BTreeMap<Name, u64>,
}

impl Slice for MatchScore {
    const ID: Name = Name::new("match-score");
}

impl Sandbox {
    pub(crate) fn place(
        &self,
        unit: &mut Unit,
        player: EntityId,
        at: BlockPos,
        block: Name,
    ) -> Outcome {
        let there = unit.block(at)?;
        if there == block || ![AIR, WATER].contains(&there) {
            return Err(format!("there is already {there} at {at}").into());
        }
        match block {
            FIRE => self.kindle(unit, at)?,
            WATER => self.pour(unit, at, FLOW_M)?,
            _ => unit.set_block(at, block)?,
        }
        if block == CHEST {
            unit.add_block_entity(at, Audience::Public)?;
        }
        let name = player_name(unit, player)?;
        *unit.slice_mut::<MatchScore>()?.scores.entry(name).or_default() += 1;
        Ok(())
    }

    pub(crate) fn break_block(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        if unit.block(at)? == AIR {
            return Err(format!("there is nothing to break at {at}").into());
        }
        items::spill(unit, at)?;
        self.clear(unit, at)
    }

    pub(crate) fn ignite(&self, unit: &mut Unit, at: BlockPos) -> Outcome {
        match unit.block(at)? {
            TNT => self.light(unit, at, FUSE_MS),
            WOOD => self.kindle(unit, at),
            other => Err(format!("{other} does not burn: only tnt and wood do").into()),
        }
    }
}
