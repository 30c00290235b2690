//! A game of things that fly about the point where four zones meet, and count their hooks.

use everzone_sim::{Cluster, Options, Player};
use everzone_world::{
    BlockPos, DVec3, Entity, EntityId, Field, Game, Name, Outcome, Random, Rotation, Setup, Spawn,
    Unit,
};
use serde::{Deserialize, Serialize};

pub const CENTRE: [f64; 3] = [64.5, 1.0, 64.5];
/// Birds turn back at the sides of a square that an observer at the centre sees whole.
const CAGE_M: std::ops::Range<f64> = 36.0..92.0;

/// Metres a tick.
const VELOCITY: Field<[f64; 3]> = Field::server("velocity");
const LEADER: Field<EntityId> = Field::server("leader");
/// Joins, leaves and messages.
pub const HOOKS: Field<u64> = Field::public("hooks");
/// Ticks in which a shadow could not find its leader.
pub const LOST: Field<u64> = Field::public("lost");
/// What a player last saw: a block, and the entities near it.
pub const SEEN: Field<(Name, usize)> = Field::public("seen");

#[derive(Serialize, Deserialize)]
pub enum Deed {
    /// The player flies while they hold an input.
    Aim([f64; 3]),
    Release {
        velocity: [f64; 3],
        transient: bool,
    },
    /// A transient entity that keeps this offset from the player.
    Shadow([f64; 3]),
    Litter([f64; 3]),
    Call(EntityId),
    Remove(EntityId),
    Throw(EntityId, [f64; 3]),
    Build(BlockPos, Name),
    /// Looks in a later unit, which cannot follow its target.
    Look(BlockPos),
}

pub struct Aviary;

fn add_one(unit: &mut Unit, id: EntityId, field: Field<u64>) -> Outcome {
    let count = unit.entity(id)?.contents.fields.get(&field.name).map(|it| it.1.decode::<u64>());
    unit.set(id, field, &(count.transpose()?.unwrap_or(0) + 1))
}

fn fly(unit: &mut Unit, id: EntityId) -> Outcome {
    let entity = unit.entity(id)?;
    let (from, mut velocity) = (entity.position(), entity.contents.get(VELOCITY).ok_or("aim")?);
    for axis in [0, 2] {
        if !CAGE_M.contains(&(from[axis] + velocity[axis])) {
            velocity[axis] *= -1.0;
        }
    }
    unit.set(id, VELOCITY, &velocity)?;
    let flap = DVec3::Y * (unit.time() % 7) as f64;
    let turn = Rotation::from_degrees([from.x * 9.0, 0.0, 0.0])?;
    if unit.entity(id)?.bones > 0 {
        unit.pose(id, (unit.time() % 55) as u8, flap, turn)?;
    }
    unit.move_to(id, from + DVec3::from(velocity), turn)
}

impl Game for Aviary {
    const NAME: &'static str = "aviary";

    type Config = ();
    type Action = Deed;
    type Input = bool;
    type Event = Option<BlockPos>;

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), CENTRE).humanoid()
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        add_one(unit, player, HOOKS)
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        add_one(unit, player, HOOKS)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, &flies: &bool) -> Outcome {
        if flies { fly(unit, player) } else { Ok(()) }
    }

    fn action(&self, unit: &mut Unit, player: EntityId, deed: Deed) -> Outcome {
        let bird = Spawn::new(Name::new("bird"), unit.entity(player)?.position()).active();
        let spawn = match deed {
            Deed::Release { velocity, transient: false } => bird.field(VELOCITY, &velocity),
            Deed::Release { velocity, .. } => bird.field(VELOCITY, &velocity).transient(),
            Deed::Shadow(by) => bird.field(VELOCITY, &by).field(LEADER, &player).transient(),
            Deed::Litter(at) => Spawn::new(Name::new("litter"), at),
            Deed::Aim(velocity) => return unit.set(player, VELOCITY, &velocity),
            Deed::Call(id) => return unit.send(id, 0, &None::<BlockPos>),
            Deed::Remove(id) => return unit.despawn(id),
            Deed::Throw(id, to) => return unit.teleport(id, to.into()),
            Deed::Build(at, block) => return unit.set_block(at, block),
            Deed::Look(at) => return unit.send(player, 0, &Some(at)),
        };
        unit.spawn(spawn).map(drop)
    }

    fn update(&self, unit: &mut Unit, id: EntityId) -> Outcome {
        let contents = &unit.entity(id)?.contents;
        let (Some(leader), Some(by)) = (contents.get(LEADER), contents.get(VELOCITY)) else {
            return fly(unit, id);
        };
        match unit.entity(leader).map(|leader| leader.position() + DVec3::from(by)) {
            Ok(to) => unit.move_to(id, to, Rotation::default()),
            Err(_) => add_one(unit, id, LOST),
        }
    }

    fn message(&self, unit: &mut Unit, id: EntityId, look: Option<BlockPos>) -> Outcome {
        let Some(at) = look else { return add_one(unit, id, HOOKS) };
        let seen = (unit.block(at)?, unit.entities_near(at.centre(), 2.0)?.len());
        unit.set(id, SEEN, &seen)
    }
}

pub fn aviary() -> Cluster {
    aviary_with(Options { static_entities: 0, logout_grace_s: 0, ..Options::default() })
}

pub fn aviary_with(options: Options) -> Cluster {
    Cluster::new::<Aviary>((), options)
}

/// Does a deed that spawns something, and returns its id.
pub fn spawn(cluster: &mut Cluster, player: Player, deed: Deed) -> EntityId {
    let ids =
        |cluster: &Cluster| cluster.replica(player).entities().map(|it| it.entity.id).collect();
    cluster.settle();
    let before: Vec<_> = ids(cluster);
    cluster.act(player, deed).unwrap();
    ids(cluster).into_iter().find(|id| !before.contains(id)).expect("the player sees it")
}

/// Waits until it is out of the mail.
pub fn find(cluster: &mut Cluster, id: EntityId) -> Entity {
    cluster.run_until(|it| it.entity(id).is_some());
    cluster.entity(id).unwrap().1.clone()
}
