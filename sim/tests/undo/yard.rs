//! A game that edits in bulk, and has entities and signs to name.

use crate::harness::*;
use everzone_world::{Audience, EntityId, Field, Game, Outcome, Random, Setup, Spawn, Unit};
use serde::{Deserialize, Serialize};

pub const SHEEP: Name = Name::new("sheep");
pub const MOLE: Name = Name::new("mole");
pub const HEAP: Name = Name::new("heap");
pub const SIGN: Name = Name::new("sign");
pub const NAME: Field<String> = Field::public("name");
pub const COLOUR: Field<String> = Field::public("colour");

#[derive(Serialize, Deserialize)]
pub enum Chore {
    Fill(BlockPos, BlockPos, Name),
    Breed(u32),
    /// Breeds and kills this many.
    Farm(u32),
    Kill(EntityId),
    Name(Holder, String),
    Paint(Holder, String),
    Throw(EntityId, [f64; 3]),
    Sign(BlockPos),
    /// Lets loose a mole, which heaps two more stones on its [`hill`] in each tick.
    Mole {
        transient: bool,
    },
}

pub fn hill() -> Vec<BlockPos> {
    cube(BlockPos([48, 5, 20]), BlockPos([63, 14, 21]))
}

struct Yard;

impl Game for Yard {
    const NAME: &'static str = "yard";
    type Config = ();
    type Action = Chore;
    type Input = ();
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(PLAYER, BORDER)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, chore: Chore) -> Outcome {
        let sheep = Spawn::new(SHEEP, unit.entity(player)?.position());
        match chore {
            Chore::Fill(low, high, block) => {
                cube(low, high).into_iter().try_for_each(|at| unit.set_block(at, block))
            }
            Chore::Breed(count) => (0..count).try_for_each(|_| unit.spawn(sheep.clone()).map(drop)),
            Chore::Farm(count) => (0..count).try_for_each(|_| {
                let lamb = unit.spawn(sheep.clone())?;
                unit.despawn(lamb)
            }),
            Chore::Kill(id) => unit.despawn(id),
            Chore::Name(holder, name) => unit.set(holder, NAME, &name),
            Chore::Paint(holder, colour) => unit.set(holder, COLOUR, &colour),
            Chore::Throw(id, to) => unit.teleport(id, to.into()),
            Chore::Sign(at) => {
                unit.set_block(at, SIGN)?;
                unit.add_block_entity(at, Audience::Public)
            }
            Chore::Mole { transient } => {
                let mole = Spawn::new(MOLE, BORDER).active();
                unit.spawn(if transient { mole.transient() } else { mole }).map(drop)
            }
        }
    }

    fn update(&self, unit: &mut Unit, _: EntityId) -> Outcome {
        unit.cause(HEAP);
        let (hill, time) = (hill(), unit.time() as usize);
        (0..2).try_for_each(|nth| unit.set_block(hill[(2 * time + nth) % hill.len()], STONE))
    }
}

/// With Ada and Bob at the border.
pub fn yard(options: Options) -> (Cluster, Player, Player) {
    let mut cluster = Cluster::new::<Yard>((), options);
    let [ada, bob] = ["ada", "bob"].map(|name| join_at(&mut cluster, name, BORDER));
    (cluster, ada, bob)
}

pub fn flock(cluster: &Cluster) -> Vec<EntityId> {
    let live = cluster.worlds().flat_map(|world| world.dynamic_entities());
    live.filter(|(_, entity)| entity.kind == SHEEP).map(|(_, entity)| entity.id).collect()
}
