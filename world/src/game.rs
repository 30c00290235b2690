//! The trait that a game implements.

use crate::{
    Arena, AssetId, BlockPos, Column, EntityId, Fault, Handover, Migration, Name, Options, Outcome,
    Pose, Random, Spawn, Unit,
};
use glam::DVec3;
use serde::{Serialize, de::DeserializeOwned};

/// The world that a game is to run in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setup {
    /// For generators.
    pub seed: u64,
    /// Metres a side.
    pub size: u32,
    /// Ticks a second.
    pub tick_hz: u32,
}

/// A game's rules. They keep no state of their own: every hook works through a [`Unit`],
/// which is undone if the hook returns an error or panics.
#[allow(unused_variables)]
pub trait Game: Send + Sync + Sized + 'static {
    /// A journal opens only for the game that wrote it.
    const NAME: &'static str;
    /// Raise it when stored state or messages change their meaning. Clients may ask for it by number.
    const VERSION: u32 = 1;

    /// The `[game]` table of `cluster.toml`.
    type Config: DeserializeOwned + Default;
    /// What a player asks for once. It is applied at most once, and answered when durable.
    type Action: DeserializeOwned;
    /// What a player holds, such as a direction. It is applied every tick until the next.
    type Input: DeserializeOwned + Send + 'static;
    /// What a scheduled update or a message to an entity carries.
    type Event: Serialize + DeserializeOwned;

    /// Makes the rules. An error stops the server from starting, and is shown to the operator.
    fn new(config: Self::Config, setup: Setup) -> Result<Self, String>;

    /// The step from version `from` to the next. The `migrate` command takes a stored world through
    /// every step up to [`VERSION`](Self::VERSION), and refuses if one is missing.
    fn migrate(&self, from: u32) -> Option<Migration> {
        None
    }

    /// Says what becomes of slices when the `reshard` command changes the zones. By default each goes
    /// to one new zone unchanged, and the command is refused if two of one id would meet there.
    fn reshard(&self, slices: &mut Handover) -> Outcome {
        Ok(())
    }

    /// Fills one column. It must depend on nothing but the game, `x` and `z`.
    fn terrain(&self, x: i32, z: i32, column: &mut Column) {}

    /// Describes the static entity that the engine has put at `x` and `z`.
    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Spawn {
        Spawn::new(Name::new("prop"), [x, 0.0, z])
    }

    /// Describes a new player's avatar.
    fn avatar(&self, name: Name, random: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), [8.0, 1.0, 8.0])
    }

    /// Whether a kind of block stops [`Unit::walk`] and [`Unit::raycast`].
    fn is_solid(&self, block: Name) -> bool {
        block != Name::AIR
    }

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

    /// Runs every tick for each player who has sent an input, with their latest.
    fn input(&self, unit: &mut Unit, player: EntityId, input: &Self::Input) -> Outcome {
        Ok(())
    }

    /// A player's client has moved their bones.
    fn pose(&self, unit: &mut Unit, player: EntityId, pose: &Pose) -> Outcome {
        unit.set_pose(player, pose)
    }

    /// Runs before each action, to veto it: the one place for claims and permissions.
    fn allow_action(&self, unit: &mut Unit, player: EntityId, action: &Self::Action) -> Outcome {
        Ok(())
    }

    /// Carries out an action. An error refuses it, and the player is told the reason.
    fn action(&self, unit: &mut Unit, player: EntityId, action: Self::Action) -> Outcome {
        Err("this game has no actions".into())
    }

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

    /// An event from [`Unit::after`] has fallen due.
    fn timer(&self, unit: &mut Unit, event: Self::Event) -> Outcome {
        Ok(())
    }

    /// An event from [`Unit::send`] has reached its entity.
    fn message(&self, unit: &mut Unit, entity: EntityId, event: Self::Event) -> Outcome {
        Ok(())
    }
}
