//! The game that ships with Everzone: building, chests, TNT, fire, water and matches.
//!
//! It uses only what any game can, and follows two habits that let it run in a world of any
//! shape. An action writes only to its target and its player, and a block update only within
//! its own chunk. Everything further away is reached by [`Unit::schedule`].

mod action;
pub mod bots;
mod building;
mod fire;
mod items;
mod lobby;
pub mod names;
mod terrain;
mod tnt;
mod town;
pub mod turf;
mod walking;
mod water;

pub use action::{Action, CHAT_CHARS, Chat, Event, Input, REACH_M};
pub use building::MatchScore;
pub use lobby::{Invitation, STARTS, STARTS_WINDOW_S};
pub use terrain::Terrain;
pub use tnt::LIT;
pub use town::{GIFT, TOWN_M};
pub use walking::WALK_M_PER_S;

use everzone_world::{
    Arena, BlockPos, Column, EntityId, Fault, Game, Handover, Name, Options, Outcome, Random,
    Setup, Spawn, Unit,
};
use names::{DIRT, FLOWER, PLAYER, SCENERY, STONE};
use serde::Deserialize;
use turf::{MatchOptions, Turf};

/// Its page.
#[derive(rust_embed::Embed)]
#[folder = "web"]
pub struct Web;

/// The `[game]` table of `cluster.toml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub terrain: Terrain,
    /// Whether each player has 55 bones.
    pub humanoid: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self { terrain: Terrain::Hills, humanoid: true }
    }
}

pub struct Sandbox {
    config: Config,
    setup: Setup,
}

impl Sandbox {
    /// The y of a column's highest generated block.
    fn ground(&self, x: i32, z: i32) -> i32 {
        self.config.terrain.height(self.setup.seed, x, z)
    }

    /// The y at which something stands on the generated ground.
    fn surface(&self, x: f64, z: f64) -> f64 {
        f64::from(self.ground(x as i32, z as i32) + 1)
    }

    fn on_ground(&self, kind: Name, x: f64, z: f64, random: &mut Random) -> Spawn {
        let y = self.surface(x, z);
        Spawn::new(kind, [x, y, z]).rotation([360.0 * random.fraction(), 0.0, 0.0])
    }

    fn avatar_at(&self, x: f64, z: f64, random: &mut Random) -> Spawn {
        let avatar = self.on_ground(PLAYER, x, z, random);
        if self.config.humanoid { avatar.humanoid() } else { avatar }
    }

    fn ticks(&self, milliseconds: u64) -> u64 {
        (milliseconds * u64::from(self.setup.tick_hz)).div_ceil(1000)
    }
}

impl Game for Sandbox {
    const NAME: &'static str = "sandbox";

    type Config = Config;
    type Action = Action;
    type Input = Input;
    type Event = Event;

    fn new(config: Config, setup: Setup) -> Result<Self, String> {
        Ok(Self { config, setup })
    }

    fn terrain(&self, x: i32, z: i32, column: &mut Column) {
        let ground = self.ground(x, z);
        if self.config.terrain == Terrain::Hills {
            column.fill_to(ground - terrain::SOIL_M, STONE);
        }
        column.fill_to(ground, DIRT);
    }

    fn scenery(&self, x: f64, z: f64, random: &mut Random) -> Spawn {
        let kind = SCENERY[random.below(SCENERY.len() as u64) as usize];
        self.on_ground(if self.is_in_town(x, z) { FLOWER } else { kind }, x, z, random)
    }

    fn is_solid(&self, block: Name) -> bool {
        names::is_solid(block)
    }

    fn avatar(&self, _: Name, random: &mut Random) -> Spawn {
        let [x, z] = [(); 2].map(|()| random.below(self.setup.size.into()) as f64 + 0.5);
        self.avatar_at(x, z, random)
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        unit.slice_mut::<MatchScore>().map(drop)
    }

    fn reshard(&self, slices: &mut Handover) -> Outcome {
        // These are in each old zone's own game time, and soon expire.
        slices.take::<lobby::Starts>()?;
        slices.merge::<MatchScore>(|all, more| {
            more.scores.into_iter().for_each(|(name, n)| *all.scores.entry(name).or_default() += n);
        })
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        let options = options.read::<Option<MatchOptions>>()?.unwrap_or_default();
        let setup = Setup { size: options.size_m, ..self.setup };
        Ok(Arena::new(Turf::new((self.config, options), setup)?, setup.size))
    }

    fn input(&self, unit: &mut Unit, player: EntityId, input: &Input) -> Outcome {
        walking::walk(unit, player, input.walk)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: Action) -> Outcome {
        unit.cause(action.name());
        action.check(unit, player)?;
        match action {
            Action::Place { at, block } => self.place(unit, player, at, block),
            Action::Break { at } => self.break_block(unit, at),
            Action::Put { at, item, count } => {
                unit.transfer(player, items::chest(unit, at)?, item, count)
            }
            Action::Take { at, item, count } => {
                unit.transfer(items::chest(unit, at)?, player, item, count)
            }
            Action::Drop { item, count } => items::drop(unit, player, item, count),
            Action::Pickup { item, count } => items::pick_up(unit, player, item, count),
            Action::Eat { item, count } => unit.burn(player, item, count),
            Action::Say { text } => action::say(unit, player, text),
            Action::Ignite { at } => self.ignite(unit, at),
            Action::GoToTown {} => self.go_to_town(unit, player),
            Action::StartMatch { options } => self.host_match(unit, player, options),
            Action::JoinMatch { id } => unit.enter_match(player, id),
        }
    }

    fn allow_item(&self, item: Name) -> Outcome {
        names::check("an item", item, &names::ITEMS)
    }

    fn block_update(&self, unit: &mut Unit, at: BlockPos, event: Event) -> Outcome {
        unit.cause(event.cause());
        match event {
            Event::Detonate => self.detonate(unit, at),
            Event::Blast { centre } => self.blast(unit, at.chunk(), centre),
            Event::Spread => self.spread(unit, at),
            Event::Catch => self.catch(unit, at),
            Event::BurnOut => self.burn_out(unit, at),
            Event::Seep => self.seep(unit, at),
            Event::Flow { range } => self.flow(unit, at, range),
        }
    }
}
