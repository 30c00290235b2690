//! A game with no actions, and random work that touches every kind of state.

use everzone_world::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

pub const SIZE: i32 = 128;
pub const STATICS: u32 = 20;
pub const BLOCKS: [Name; 4] = [Name::new("air"), DIRT, STONE, Name::new("wood")];
pub const DIRT: Name = Name::new("dirt");
pub const STONE: Name = Name::new("stone");
pub const GOLD: Name = Name::new("gold");
pub const MARK: Field<u8> = Field::public("mark");

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u64);

impl Slice for Score {
    const ID: Name = Name::new("score");
}

/// Dirt up to a height. A `VERSION` of 0 is another game altogether.
pub struct Meadow<const VERSION: u32 = 1>(pub i32);

impl<const VERSION: u32> Game for Meadow<VERSION> {
    const NAME: &'static str = if VERSION == 0 { "desert" } else { "meadow" };
    const VERSION: u32 = VERSION;
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = Name;

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self(0))
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(self.0, DIRT);
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        sheep().humanoid()
    }

    fn action(&self, _: &mut Unit, _: EntityId, (): ()) -> Outcome {
        Ok(())
    }

    /// Its x tells the time.
    fn update(&self, unit: &mut Unit, id: EntityId) -> Outcome {
        let x = (unit.time() % 1000) as f64 / 8.0;
        unit.move_to(id, DVec3::new(x, 1.0, 8.0), Rotation::default())
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, block: Name) -> Outcome {
        unit.set_block(at, block)
    }
}

pub fn sheep() -> Spawn {
    Spawn::new(Name::new("sheep"), [8.0, 1.0, 8.0])
}

/// Above the ground or in it.
pub fn any_block(random: &mut Rng) -> BlockPos {
    BlockPos([random.i32(0..SIZE), random.i32(-4..4), random.i32(0..SIZE)])
}

/// One setter, on one of `entities` or on one of a few blocks. It may well be refused.
pub fn any_change(unit: &mut Unit, entities: &[EntityId], random: &mut Rng) -> Outcome {
    let (id, block) = (entities[random.usize(..entities.len())], BLOCKS[random.usize(..4)]);
    let at = BlockPos([random.i32(0..3) * 60, 1, random.i32(0..3) * 60]);
    let holder = if random.bool() { Holder::from(id) } else { at.into() };
    let (to, turn) = (any_block(random).centre(), Rotation([random.u16(..8), 0, 0]));
    match random.u8(..20) {
        0 => unit.set_block(at, block),
        1 => unit.set_block(any_block(random), block),
        2 | 3 => unit.add_block_entity(at, Audience::Public),
        4 => unit.set(holder, MARK, &random.u8(..)),
        5 => unit.unset(holder, MARK),
        6 => unit.mint(holder, GOLD, 1),
        7 => unit.burn(holder, GOLD, 1),
        8 => unit.transfer(at, id, GOLD, 1),
        9 => unit.transfer(id, at, GOLD, 1),
        10 | 11 => {
            let traits = [Spawn::active, Spawn::transient, Spawn::humanoid];
            let traits = traits.into_iter().filter(|_| random.u8(..3) == 0);
            unit.spawn(traits.fold(sheep(), |spawn, add| add(spawn))).map(drop)
        }
        12 | 13 => unit.despawn(id),
        14 => unit.move_to(id, to, turn),
        15 => unit.teleport(id, to),
        16 => unit.pose(id, random.u8(..55), DVec3::X, turn),
        17 => unit.schedule(any_block(random), random.u64(..40), &block),
        18 => unit.send(id, random.u64(..40), &block),
        _ => unit.slice_mut::<Score>().map(|score| score.0 += 1),
    }
}
