//! A game whose entities and actions do as they are told, however unwise.

mod counter;

pub use counter::Counter;

use everzone::*;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU32, Ordering};

pub const IMP: Name = Name::new("imp");
pub const CROP: Name = Name::new("crop");
pub const POKES: Field<u32> = Field::public("pokes");
pub const PRODS: Field<u32> = Field::public("prods");
const HABIT: Field<Deed> = Field::server("habit");

#[derive(Clone, Serialize, Deserialize)]
pub enum Deed {
    Panic,
    TouchTheDead,
    MoveToNan,
    SpawnForEver,
    ReadForEver,
    Hang,
    Misread,
    CountInMemory,
    /// Trades the crop at a place for an item.
    Reap(BlockPos),
    Sow(Vec<BlockPos>),
    /// Does it in a message to itself.
    Later(Box<Deed>),
    /// Adds one to each other entity within this many metres.
    Poke(f64),
    /// Spawns an imp that does this in every tick.
    Summon([f64; 3], Box<Deed>),
    Rest,
}

impl Deed {
    fn perform(self, unit: &mut Unit, me: EntityId) -> Outcome {
        let at = unit.entity(me)?.position();
        match self {
            Self::Panic => panic!("oops"),
            Self::TouchTheDead => {
                let dead = unit.spawn(Spawn::new(IMP, at))?;
                unit.despawn(dead)?;
                unit.set(dead, POKES, &1)
            }
            Self::MoveToNan => unit.move_to(me, DVec3::NAN, Rotation::default()),
            Self::SpawnForEver => loop {
                unit.spawn(Spawn::new(IMP, at))?;
            },
            Self::ReadForEver => loop {
                _ = unit.entity(me);
            },
            Self::Hang => loop {
                std::thread::park();
            },
            Self::Poke(radius) => {
                let near = unit.entities_near(at, radius)?.into_iter().filter(|it| it.id != me);
                let near: Vec<_> = near.map(|it| (it.id, it.get(POKES).unwrap_or(0))).collect();
                near.into_iter().try_for_each(|(id, pokes)| unit.set(id, POKES, &(pokes + 1)))
            }
            Self::Summon(at, habit) => {
                unit.spawn_at_owner(Spawn::new(IMP, at).field(HABIT, &habit).active()).map(drop)
            }
            Self::Misread => {
                unit.set(me, POKES, &1)?;
                unit.entity(me)?.get(Field::<String>::public("pokes"));
                Ok(())
            }
            Self::CountInMemory => {
                static COUNT: AtomicU32 = AtomicU32::new(1);
                unit.set(me, POKES, &COUNT.fetch_add(1, Ordering::Relaxed))
            }
            Self::Reap(at) if unit.block(at)? == CROP => {
                unit.set_block(at, Name::AIR)?;
                unit.mint(me, CROP, 1)
            }
            Self::Sow(places) => places.into_iter().try_for_each(|at| unit.set_block(at, CROP)),
            Self::Later(deed) => unit.send(me, 1, &deed),
            Self::Reap(_) | Self::Rest => Ok(()),
        }
    }
}

/// Version 2 counts prods, of which a poke is ten.
pub struct Clumsy<const VERSION: u32>;

impl<const VERSION: u32> Game for Clumsy<VERSION> {
    const NAME: &'static str = "clumsy";
    const VERSION: u32 = VERSION;
    type Config = ();
    type Action = Deed;
    type Input = Deed;
    type Event = Deed;

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn migrate(&self, _: u32) -> Option<Migration> {
        Some(Migration::new().field("pokes", PRODS, |pokes: u32| 10 * pokes).drop_field("mana"))
    }

    fn arena(&self, _: Options) -> Result<Arena, Fault> {
        Ok(Arena::new(Self, 16))
    }

    fn action(&self, unit: &mut Unit, player: EntityId, deed: Deed) -> Outcome {
        deed.perform(unit, player)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, deed: &Deed) -> Outcome {
        deed.clone().perform(unit, player)
    }

    fn message(&self, unit: &mut Unit, entity: EntityId, deed: Deed) -> Outcome {
        deed.perform(unit, entity)
    }

    fn update(&self, unit: &mut Unit, imp: EntityId) -> Outcome {
        unit.entity(imp)?.get(HABIT).map_or(Ok(()), |habit| habit.perform(unit, imp))
    }
}
