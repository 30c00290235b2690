//! Fuses and explosions.

use crate::{
    Event, Sandbox, items,
    names::{AIR, EXPLOSION, TNT},
};
use everzone_world::{Audience, BlockPos, ChunkPos, Fault, Field, Outcome, Unit};
use std::collections::BTreeMap;

pub(crate) const FUSE_MS: u64 = 2000;
/// The fuse of TNT that another explosion lights.
const CHAIN_FUSE_MS: u64 = 250;
/// From the centre of the TNT to the centre of the furthest block that it clears.
const BLAST_M: i32 = 3;

/// Set on TNT whose fuse burns. It goes with the block, so a fuse never sets off a replacement.
pub const LIT: Field<bool> = Field::public("lit");

/// The blocks of an explosion, from the bottom up, so that spilt items land in the crater.
fn sphere(centre: BlockPos) -> impl Iterator<Item = BlockPos> {
    let span = || -BLAST_M..=BLAST_M;
    let cube = span().flat_map(move |y| span().flat_map(move |z| span().map(move |x| [x, y, z])));
    cube.filter(|[x, y, z]| x * x + y * y + z * z <= BLAST_M * BLAST_M)
        .map(move |by| centre.offset(by))
}

fn is_lit(unit: &Unit, at: BlockPos) -> Result<bool, Fault> {
    Ok(unit.block_entity(at)?.is_some_and(|contents| contents.get(LIT) == Some(true)))
}

impl Sandbox {
    /// TNT may burn several fuses. The first to end removes the block, so the rest do nothing.
    pub(crate) fn light(&self, unit: &mut Unit, at: BlockPos, fuse_ms: u64) -> Outcome {
        if unit.block_entity(at)?.is_none() {
            unit.add_block_entity(at, Audience::Server)?;
        }
        unit.set(at, LIT, &true)?;
        unit.schedule(at, self.ticks(fuse_ms), &Event::Detonate)
    }

    pub(crate) fn detonate(&self, unit: &mut Unit, centre: BlockPos) -> Outcome {
        if unit.block(centre)? != TNT || !is_lit(unit, centre)? {
            return Ok(());
        }
        self.clear(unit, centre)?;
        unit.emit(centre.centre(), EXPLOSION, &())?;
        let inside = sphere(centre).filter(|&at| unit.contains(at));
        let one_per_chunk: BTreeMap<_, _> = inside.map(|at| (at.chunk(), at)).collect();
        let blast = Event::Blast { centre };
        one_per_chunk.into_values().try_for_each(|at| unit.schedule(at, 0, &blast))
    }

    pub(crate) fn blast(&self, unit: &mut Unit, chunk: ChunkPos, centre: BlockPos) -> Outcome {
        for at in sphere(centre).filter(|at| at.chunk() == chunk) {
            if !unit.contains(at) {
                continue;
            }
            match unit.block(at)? {
                AIR => {}
                TNT => self.light(unit, at, CHAIN_FUSE_MS)?,
                _ => match items::spill(unit, at) {
                    Ok(()) => self.clear(unit, at)?,
                    // There is no room for a pile, so the chest stands and keeps its items.
                    Err(Fault::Refused(_)) => {}
                    Err(fault) => return Err(fault),
                },
            }
        }
        Ok(())
    }
}
