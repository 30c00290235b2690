//! Turf, the sandbox's match: teams fill the field in the middle of an arena with their own blocks,
//! and break, burn and blow up everyone else's.
//!
//! It adds to the sandbox's rules and takes none away. No phase refuses an action or moves a player.

mod drones;
mod field;
mod options;
mod round;
mod teams;

pub use field::{Bounds, Points};
pub use options::MatchOptions;
pub use round::{Phase, Round};
pub use teams::{TEAM, Teams};

use crate::{Action, Config, Event, Input, MatchScore, Sandbox};
use everzone_world::{BlockPos, Column, EntityId, Game, Name, Outcome, Random, Setup, Spawn, Unit};

/// From the arena's edge to where players appear, so that all of their reach is inside it.
const EDGE_M: u32 = 10;

pub(crate) struct Turf {
    sandbox: Sandbox,
    options: MatchOptions,
}

impl Game for Turf {
    const NAME: &'static str = "sandbox-turf";

    type Config = (Config, MatchOptions);
    type Action = Action;
    type Input = Input;
    type Event = Event;

    fn new((config, options): Self::Config, setup: Setup) -> Result<Self, String> {
        Ok(Self { sandbox: Sandbox::new(config, setup)?, options })
    }

    fn terrain(&self, x: i32, z: i32, column: &mut Column) {
        self.sandbox.terrain(x, z, column)
    }

    fn is_solid(&self, block: Name) -> bool {
        self.sandbox.is_solid(block)
    }

    /// Somewhere on a square around the field.
    fn avatar(&self, _: Name, random: &mut Random) -> Spawn {
        let side = self.options.size_m - 2 * EDGE_M;
        let along = random.below(side.into()) as u32;
        let sides = [[along, 0], [along, side - 1], [0, along], [side - 1, along]];
        let [x, z] = sides[random.below(4) as usize].map(|m| f64::from(EDGE_M + m) + 0.5);
        self.sandbox.avatar_at(x, z, random)
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        unit.show::<MatchScore>()?;
        self.show_teams(unit)?;
        self.show_points(unit)?;
        self.show_round(unit)
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        self.keep_time(unit)
    }

    fn finish(&self, unit: &mut Unit) -> Outcome {
        self.pay_winners(unit)
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        teams::enlist(unit, player)?;
        round::tell_time(unit)
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        teams::dismiss(unit, player)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &Input) -> Outcome {
        self.sandbox.input(unit, player, input)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: Action) -> Outcome {
        let placed = match action {
            Action::GoToTown {} => return Err("the town is in the open world".into()),
            Action::Place { at, .. } => Some(at),
            _ => None,
        };
        self.sandbox.action(unit, player, action)?;
        placed.map_or(Ok(()), |at| self.claim(unit, player, at))
    }

    fn allow_item(&self, item: Name) -> Outcome {
        self.sandbox.allow_item(item)
    }

    fn update(&self, unit: &mut Unit, drone: EntityId) -> Outcome {
        self.fly(unit, drone)
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: Event) -> Outcome {
        self.sandbox.block_update(unit, at, event)
    }
}
