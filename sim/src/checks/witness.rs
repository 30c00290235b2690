//! Wraps a game, so that its actions leave a mark in the log and its players have a secret.

use everzone_world::{
    Arena, AssetId, BlockPos, Column, DVec3, EntityId, Fault, Field, Game, Handover, Name, Options,
    Outcome, Pose, Random, Setup, Spawn, Unit,
};

/// Counts a player's actions that took effect, in the same unit as each. No client may see it.
pub(crate) const ACTIONS: Field<u64> = Field::server("sim-actions");
/// Only the player may see it.
pub(crate) const SECRET: Field<Name> = Field::owner("sim-secret");

pub(crate) struct Witnessed<G>(G);

fn mark(unit: &mut Unit, player: EntityId) -> Outcome {
    let count = unit.entity(player)?.contents.get(ACTIONS).unwrap_or(0);
    unit.set(player, ACTIONS, &(count + 1))
}

impl<G: Game> Game for Witnessed<G> {
    const NAME: &'static str = G::NAME;
    const VERSION: u32 = G::VERSION;

    type Config = G::Config;
    type Action = G::Action;
    type Input = G::Input;
    type Event = G::Event;

    fn new(config: G::Config, setup: Setup) -> Result<Self, String> {
        G::new(config, setup).map(Self)
    }

    fn avatar(&self, name: Name, random: &mut Random) -> Spawn {
        self.0.avatar(name, random).field(SECRET, &name)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: G::Action) -> Outcome {
        self.0.action(unit, player, action).and_then(|()| mark(unit, player))
    }

    fn allow_instance(&self, unit: &mut Unit, by: EntityId, asset: AssetId, at: DVec3) -> Outcome {
        self.0.allow_instance(unit, by, asset, at).and_then(|()| mark(unit, by))
    }

    fn reshard(&self, slices: &mut Handover) -> Outcome {
        self.0.reshard(slices)
    }

    fn terrain(&self, x: i32, z: i32, column: &mut Column) {
        self.0.terrain(x, z, column)
    }

    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Spawn {
        self.0.scenery(x, z, random)
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        self.0.start(unit)
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        self.0.tick(unit)
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        self.0.arena(options)
    }

    fn is_solid(&self, block: Name) -> bool {
        self.0.is_solid(block)
    }

    fn allow_action(&self, unit: &mut Unit, player: EntityId, action: &G::Action) -> Outcome {
        self.0.allow_action(unit, player, action)
    }

    fn pose(&self, unit: &mut Unit, player: EntityId, pose: &Pose) -> Outcome {
        self.0.pose(unit, player, pose)
    }

    fn timer(&self, unit: &mut Unit, event: G::Event) -> Outcome {
        self.0.timer(unit, event)
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        self.0.join(unit, player)
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        self.0.leave(unit, player)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &G::Input) -> Outcome {
        self.0.input(unit, player, input)
    }

    fn allow_item(&self, item: Name) -> Outcome {
        self.0.allow_item(item)
    }

    fn update(&self, unit: &mut Unit, entity: EntityId) -> Outcome {
        self.0.update(unit, entity)
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: G::Event) -> Outcome {
        self.0.block_update(unit, at, event)
    }

    fn message(&self, unit: &mut Unit, entity: EntityId, event: G::Event) -> Outcome {
        self.0.message(unit, entity, event)
    }
}
