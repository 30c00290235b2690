//! The trait that a game implements, and the untyped form that the engine calls it through.

use crate::{
    Arena, AssetId, BlockPos, Column, Data, Entity, EntityId, Fault, Name, Options, Outcome,
    Random, Spawn, Unit,
};
use glam::DVec3;
use serde::{Serialize, de::DeserializeOwned};
use std::any::Any;

/// The world that a game is to run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    pub seed: u64,
    /// Metres a side.
    pub size: u32,
    pub tick_hz: u32,
}

/// A game's rules. They keep no state of their own: every hook works through a [`Unit`],
/// which is undone if the hook returns an error or panics.
#[allow(unused_variables)]
pub trait Game: Send + Sync + Sized + 'static {
    /// A journal opens only for the game that wrote it.
    const NAME: &'static str;
    const VERSION: u32 = 1;

    /// The `[game]` table of `cluster.toml`.
    type Config: DeserializeOwned + Default;
    /// What a player asks for once. It is applied at most once, and answered when durable.
    type Action: DeserializeOwned;
    /// What a player holds, such as a direction. It is applied every tick until the next.
    type Input: DeserializeOwned + Send + 'static;
    /// What a scheduled update or a message to an entity carries.
    type Event: Serialize + DeserializeOwned;

    fn new(config: Self::Config, setup: Setup) -> Result<Self, String>;

    /// Fills one column. It must depend on nothing but the game, `x` and `z`.
    fn terrain(&self, x: i32, z: i32, column: &mut Column) {}

    /// Describes the static entity that the engine has put at `x` and `z`.
    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Spawn {
        Spawn::new(Name::new("prop"), [x, 0.0, z])
    }

    /// Describes a new player's avatar.
    fn avatar(&self, name: Name, random: &mut Random) -> Spawn;

    /// Runs whenever a zone starts, a restart included.
    fn start(&self, unit: &mut Unit) -> Outcome {
        Ok(())
    }

    /// Runs once a tick in each zone, after players' turns.
    fn tick(&self, unit: &mut Unit) -> Outcome {
        Ok(())
    }

    /// Describes a match. It is asked again after a restart, and must give the same.
    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        Err("this game has no matches".into())
    }

    /// Runs once as a match ends, before its players leave: the place for [`Unit::reward`].
    fn finish(&self, unit: &mut Unit) -> Outcome {
        Ok(())
    }

    /// A player has come online. A crossing or a reconnection within the grace period is no join.
    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        Ok(())
    }

    /// A player is about to go offline.
    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        Ok(())
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &Self::Input) -> Outcome {
        Ok(())
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: Self::Action) -> Outcome;

    /// Whether a player may put an instance of an asset at `position`.
    fn allow_instance(
        &self,
        unit: &mut Unit,
        player: EntityId,
        asset: AssetId,
        position: DVec3,
    ) -> Outcome {
        Ok(())
    }

    /// Whether an operator may mint this item.
    fn allow_item(&self, item: Name) -> Outcome {
        Ok(())
    }

    /// Runs every tick for each active entity.
    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome {
        Ok(())
    }

    /// An event from [`Unit::schedule`] has fallen due.
    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: Self::Event) -> Outcome {
        Ok(())
    }

    /// An event from [`Unit::send`] has reached its entity.
    fn message(&self, unit: &mut Unit, entity: EntityId, event: Self::Event) -> Outcome {
        Ok(())
    }
}

/// A player's decoded input.
pub struct HeldInput(Box<dyn Any + Send>);

/// A [`Game`] with its types erased. Actions and inputs are JSON text.
pub trait Rules: Send + Sync {
    /// The game's name and version.
    fn title(&self) -> (&'static str, u32);
    fn terrain(&self, x: i32, z: i32, column: &mut Column);
    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Result<Entity, Fault>;
    fn avatar(&self, name: Name, random: &mut Random) -> Spawn;
    fn start(&self, unit: &mut Unit) -> Outcome;
    fn tick(&self, unit: &mut Unit) -> Outcome;
    fn arena(&self, options: Options) -> Result<Arena, Fault>;
    fn finish(&self, unit: &mut Unit) -> Outcome;
    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome;
    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome;
    fn read_input(&self, json: &str) -> Result<HeldInput, Fault>;
    fn input(&self, unit: &mut Unit, player: EntityId, input: &HeldInput) -> Outcome;
    fn action(&self, unit: &mut Unit, player: EntityId, json: &str) -> Outcome;
    fn allow_instance(&self, unit: &mut Unit, by: EntityId, asset: AssetId, at: DVec3) -> Outcome;
    fn allow_item(&self, item: Name) -> Outcome;
    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome;
    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: &Data) -> Outcome;
    fn message(&self, unit: &mut Unit, entity: EntityId, event: &Data) -> Outcome;
}

pub(crate) fn read<T: DeserializeOwned>(what: &str, json: &str) -> Result<T, Fault> {
    serde_json::from_str(json).map_err(|error| {
        // The position is within text that the gateway wrote, so it would mislead the sender.
        let error = error.to_string();
        let cause = error.rsplit_once(" at line ").map_or(&*error, |(cause, _)| cause);
        format!("the {what} is not one of this game's: {cause}").into()
    })
}

impl<G: Game> Rules for G {
    fn title(&self) -> (&'static str, u32) {
        (G::NAME, G::VERSION)
    }

    fn terrain(&self, x: i32, z: i32, column: &mut Column) {
        Game::terrain(self, x, z, column)
    }

    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Result<Entity, Fault> {
        Game::scenery(self, x, z, random).build()
    }

    fn avatar(&self, name: Name, random: &mut Random) -> Spawn {
        Game::avatar(self, name, random)
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        Game::start(self, unit)
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        Game::tick(self, unit)
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        Game::arena(self, options)
    }

    fn finish(&self, unit: &mut Unit) -> Outcome {
        Game::finish(self, unit)
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        Game::join(self, unit, player)
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        Game::leave(self, unit, player)
    }

    fn read_input(&self, json: &str) -> Result<HeldInput, Fault> {
        crate::run::contain(|| read::<G::Input>("input", json)).map(|it| HeldInput(Box::new(it)))
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &HeldInput) -> Outcome {
        Game::input(self, unit, player, input.0.downcast_ref().expect("this game read the input"))
    }

    fn action(&self, unit: &mut Unit, player: EntityId, json: &str) -> Outcome {
        Game::action(self, unit, player, read("action", json)?)
    }

    fn allow_instance(&self, unit: &mut Unit, by: EntityId, asset: AssetId, at: DVec3) -> Outcome {
        Game::allow_instance(self, unit, by, asset, at)
    }

    fn allow_item(&self, item: Name) -> Outcome {
        Game::allow_item(self, item)
    }

    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome {
        Game::update(self, unit, entity)
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: &Data) -> Outcome {
        Game::block_update(self, unit, at, event.decode()?)
    }

    fn message(&self, unit: &mut Unit, entity: EntityId, event: &Data) -> Outcome {
        Game::message(self, unit, entity, event.decode()?)
    }
}
