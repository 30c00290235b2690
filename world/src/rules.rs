//! The untyped form that the engine calls a game through.

use crate::{
    Arena, AssetId, BlockPos, Column, Data, Entity, EntityId, Fault, Game, Handover, Migration,
    Name, Options, Outcome, Pose, Random, Spawn, Unit,
    watch::{Hook, block_subject},
};
use glam::DVec3;
use serde::de::DeserializeOwned;
use std::any::Any;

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
    fn pose(&self, unit: &mut Unit, player: EntityId, pose: &Pose) -> Outcome;
    fn timer(&self, unit: &mut Unit, event: &Data) -> Outcome;
    fn is_solid(&self, block: Name) -> bool;
    fn migrate(&self, from: u32) -> Option<Migration>;
    fn read_event(&self, event: &Data) -> Outcome;
    fn reshard(&self, slices: &mut Handover) -> Outcome;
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
        unit.within(Hook::Start, 0, |unit| Game::start(self, unit))
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        unit.within(Hook::Tick, 0, |unit| Game::tick(self, unit))
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        Game::arena(self, options)
    }

    fn finish(&self, unit: &mut Unit) -> Outcome {
        unit.within(Hook::Finish, 0, |unit| Game::finish(self, unit))
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        unit.within(Hook::Join, player.0, |unit| Game::join(self, unit, player))
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        unit.within(Hook::Leave, player.0, |unit| Game::leave(self, unit, player))
    }

    fn read_input(&self, json: &str) -> Result<HeldInput, Fault> {
        crate::run::contain(|| read::<G::Input>("input", json)).map(|it| HeldInput(Box::new(it)))
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &HeldInput) -> Outcome {
        unit.within(Hook::Input, player.0, |unit| {
            Game::input(
                self,
                unit,
                player,
                input.0.downcast_ref().expect("this game read the input"),
            )
        })
    }

    fn action(&self, unit: &mut Unit, player: EntityId, json: &str) -> Outcome {
        unit.within(Hook::Action, player.0, |unit| {
            let action = read("action", json)?;
            Game::allow_action(self, unit, player, &action)?;
            Game::action(self, unit, player, action)
        })
    }

    fn pose(&self, unit: &mut Unit, player: EntityId, pose: &Pose) -> Outcome {
        unit.within(Hook::Pose, player.0, |unit| Game::pose(self, unit, player, pose))
    }

    fn timer(&self, unit: &mut Unit, event: &Data) -> Outcome {
        unit.within(Hook::Timer, 0, |unit| Game::timer(self, unit, event.decode()?))
    }

    fn migrate(&self, from: u32) -> Option<Migration> {
        Game::migrate(self, from)
    }

    fn read_event(&self, event: &Data) -> Outcome {
        event.decode::<G::Event>().map(drop)
    }

    fn is_solid(&self, block: Name) -> bool {
        Game::is_solid(self, block)
    }

    fn allow_instance(&self, unit: &mut Unit, by: EntityId, asset: AssetId, at: DVec3) -> Outcome {
        unit.within(Hook::Action, by.0, |unit| Game::allow_instance(self, unit, by, asset, at))
    }

    fn reshard(&self, slices: &mut Handover) -> Outcome {
        Game::reshard(self, slices)
    }

    fn allow_item(&self, item: Name) -> Outcome {
        Game::allow_item(self, item)
    }

    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome {
        unit.within(Hook::Update, entity.0, |unit| Game::update(self, unit, entity))
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: &Data) -> Outcome {
        unit.within(Hook::BlockUpdate, block_subject(at), |unit| {
            Game::block_update(self, unit, at, event.decode()?)
        })
    }

    fn message(&self, unit: &mut Unit, entity: EntityId, event: &Data) -> Outcome {
        unit.within(Hook::Message, entity.0, |unit| {
            Game::message(self, unit, entity, event.decode()?)
        })
    }
}
