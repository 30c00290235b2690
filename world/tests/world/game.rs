//! A game whose actions, inputs, events and updates are scripts of setter calls.

use everzone_world::*;
use serde::{Deserialize, Serialize};

pub const DIRT: Name = Name::new("dirt");
pub const STONE: Name = Name::new("stone");
pub const GOLD: Name = Name::new("gold");
pub const WOLF: Name = Name::new("wolf");
pub const MARK: Field<u8> = Field::public("mark");
/// What an active entity does each tick.
pub const SCRIPT: Field<Script> = Field::server("script");
/// The middle of the four chunks that scripts work in.
pub const MIDDLE: DVec3 = DVec3::new(16.0, 1.0, 16.0);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Score(pub u64);

impl Slice for Score {
    const ID: Name = Name::new("score");
}

pub type Script = Vec<Op>;

/// An entity by its rank from the middle, or a block entity.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Who {
    Nth(usize),
    Block(BlockPos),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Op {
    SetBlock(BlockPos, Name),
    AddBlockEntity(BlockPos),
    Set(Who, Option<u8>),
    Mint(Who, u64),
    Burn(Who, u64),
    Transfer(Who, Who, u64),
    Spawn { at: [f64; 3], active: bool, transient: bool, humanoid: bool },
    Despawn(usize),
    Move(usize, [f64; 3], u16),
    Teleport(usize, [f64; 3]),
    Pose(usize, u8, u16),
    Schedule(BlockPos, u64, Script),
    Send(usize, u64, Script),
    Score(u64),
    Emit,
    Fail,
    Panic,
}

fn nth(unit: &Unit, n: usize) -> Result<EntityId, Fault> {
    let near = unit.entities_near(MIDDLE, 64.0)?;
    Ok(near.get(n % near.len().max(1)).ok_or("nothing is near")?.id)
}

fn holder(unit: &Unit, who: Who) -> Result<Holder, Fault> {
    match who {
        Who::Nth(n) => nth(unit, n).map(Holder::from),
        Who::Block(at) => Ok(at.into()),
    }
}

fn perform(unit: &mut Unit, op: &Op) -> Outcome {
    match *op {
        Op::SetBlock(at, block) => unit.set_block(at, block),
        Op::AddBlockEntity(at) => unit.add_block_entity(at, Audience::Public),
        Op::Set(who, Some(mark)) => unit.set(holder(unit, who)?, MARK, &mark),
        Op::Set(who, None) => unit.unset(holder(unit, who)?, MARK),
        Op::Mint(who, count) => unit.mint(holder(unit, who)?, GOLD, count),
        Op::Burn(who, count) => unit.burn(holder(unit, who)?, GOLD, count),
        Op::Transfer(from, to, count) => {
            unit.transfer(holder(unit, from)?, holder(unit, to)?, GOLD, count)
        }
        Op::Spawn { at, active, transient, humanoid } => {
            let mark = unit.random().bits() as u8;
            let spawn = Spawn::new(WOLF, at).field(MARK, &mark);
            let spawn = if active { spawn.active() } else { spawn };
            let spawn = if transient { spawn.transient() } else { spawn };
            unit.spawn(if humanoid { spawn.humanoid() } else { spawn }).map(drop)
        }
        Op::Despawn(n) => unit.despawn(nth(unit, n)?),
        Op::Move(n, to, yaw) => unit.move_to(nth(unit, n)?, to.into(), Rotation([yaw, 0, 0])),
        Op::Teleport(n, to) => unit.teleport(nth(unit, n)?, to.into()),
        Op::Pose(n, bone, yaw) => {
            unit.pose(nth(unit, n)?, bone, DVec3::ZERO, Rotation([yaw, 0, 0]))
        }
        Op::Schedule(at, delay, ref script) => unit.schedule(at, delay, script),
        Op::Send(n, delay, ref script) => unit.send(nth(unit, n)?, delay, script),
        Op::Score(points) => unit.slice_mut::<Score>().map(|score| score.0 += points),
        Op::Emit => unit.emit(MIDDLE, Name::new("howl"), &1),
        Op::Fail => Err("scripted".into()),
        Op::Panic => quiet_panic(),
    }
}

/// Unlike `panic!`, this prints nothing.
pub fn quiet_panic() -> ! {
    std::panic::resume_unwind(Box::new("scripted"))
}

/// Swallows every fault but `Fail`, so that random scripts get far.
pub fn play(unit: &mut Unit, script: &[Op]) -> Outcome {
    script.iter().try_for_each(|op| match perform(unit, op) {
        Err(fault) if matches!(op, Op::Fail) => Err(fault),
        _ => Ok(()),
    })
}

pub struct Scripted;

impl Game for Scripted {
    const NAME: &'static str = "scripted";
    type Config = ();
    type Action = Script;
    type Input = Script;
    type Event = Script;

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(0, DIRT);
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), MIDDLE).humanoid()
    }

    /// Its options are the arena's size. Zero is a bug in the game.
    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        match options.read()? {
            0 => quiet_panic(),
            size_m => Ok(Arena::new(Self, size_m)),
        }
    }

    fn input(&self, unit: &mut Unit, _: EntityId, script: &Script) -> Outcome {
        play(unit, script)
    }

    fn action(&self, unit: &mut Unit, _: EntityId, script: Script) -> Outcome {
        play(unit, &script)
    }

    fn update(&self, unit: &mut Unit, id: EntityId) -> Outcome {
        let script = unit.entity(id)?.contents.get(SCRIPT);
        match script {
            Some(script) => play(unit, &script),
            None => {
                let to = MIDDLE + DVec3::X * unit.random().fraction();
                unit.move_to(id, to, Rotation::default())
            }
        }
    }

    fn block_update(&self, unit: &mut Unit, _: BlockPos, script: Script) -> Outcome {
        play(unit, &script)
    }

    fn message(&self, unit: &mut Unit, _: EntityId, script: Script) -> Outcome {
        play(unit, &script)
    }
}
