//! Wraps a game, so that its actions leave a mark in the log and its players have a secret.

use everzone_world::{
    Arena, AssetId, BlockPos, Column, DVec3, Data, Entity, EntityId, Fault, Field, Handover,
    HeldInput, Migration, Name, Options, Outcome, Pose, Random, Rules, Spawn, Unit,
};
use std::sync::Arc;

/// Counts a player's actions that took effect, in the same unit as each. No client may see it.
pub(crate) const ACTIONS: Field<u64> = Field::server("sim-actions");
/// Only the player may see it.
pub(crate) const SECRET: Field<Name> = Field::owner("sim-secret");
/// The reward for each action in a match. Nothing else mints one.
pub(crate) const MEDAL: Name = Name::new("sim-medal");

pub(crate) struct Witnessed {
    pub rules: Arc<dyn Rules>,
    pub is_match: bool,
}

impl Witnessed {
    fn mark(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        let count = unit.entity(player)?.contents.get(ACTIONS).unwrap_or(0);
        unit.set(player, ACTIONS, &(count + 1))?;
        if self.is_match { unit.reward(player, MEDAL, 1) } else { Ok(()) }
    }
}

/// Passes these hooks on as they are.
macro_rules! unchanged {
    ($(fn $hook:ident($($name:ident: $kind:ty),*) -> $result:ty;)*) => {
        $(fn $hook(&self, $($name: $kind),*) -> $result {
            self.rules.$hook($($name),*)
        })*
    };
}

impl Rules for Witnessed {
    fn avatar(&self, name: Name, random: &mut Random) -> Spawn {
        self.rules.avatar(name, random).field(SECRET, &name)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, json: &str) -> Outcome {
        self.rules.action(unit, player, json).and_then(|()| self.mark(unit, player))
    }

    fn allow_instance(&self, unit: &mut Unit, by: EntityId, asset: AssetId, at: DVec3) -> Outcome {
        self.rules.allow_instance(unit, by, asset, at).and_then(|()| self.mark(unit, by))
    }

    unchanged! {
        fn title() -> (&'static str, u32);
        fn terrain(x: i32, z: i32, column: &mut Column) -> ();
        fn scenery(x: f64, z: f64, random: &mut Random) -> Result<Entity, Fault>;
        fn start(unit: &mut Unit) -> Outcome;
        fn tick(unit: &mut Unit) -> Outcome;
        fn arena(options: Options) -> Result<Arena, Fault>;
        fn finish(unit: &mut Unit) -> Outcome;
        fn join(unit: &mut Unit, player: EntityId) -> Outcome;
        fn leave(unit: &mut Unit, player: EntityId) -> Outcome;
        fn read_input(json: &str) -> Result<HeldInput, Fault>;
        fn input(unit: &mut Unit, player: EntityId, input: &HeldInput) -> Outcome;
        fn pose(unit: &mut Unit, player: EntityId, pose: &Pose) -> Outcome;
        fn timer(unit: &mut Unit, event: &Data) -> Outcome;
        fn is_solid(block: Name) -> bool;
        fn migrate(from: u32) -> Option<Migration>;
        fn read_event(event: &Data) -> Outcome;
        fn reshard(slices: &mut Handover) -> Outcome;
        fn allow_item(item: Name) -> Outcome;
        fn update(unit: &mut Unit, entity: EntityId) -> Outcome;
        fn block_update(unit: &mut Unit, at: BlockPos, event: &Data) -> Outcome;
        fn message(unit: &mut Unit, entity: EntityId, event: &Data) -> Outcome;
    }
}
