//! A game that is all matches. Its slice counts each player's points, joins and leaves.

use crate::harness::converge;
use everzone_protocol::request::{Reply, Request};
use everzone_sandbox::names::GOLD;
use everzone_sim::{Cluster, Player};
use everzone_world::{
    Arena, EntityId, Fault, Game, Name, Options, Outcome, Random, Setup, Slice, Spawn, Unit, ZoneId,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub points: BTreeMap<Name, u64>,
    pub present: i64,
}

impl Slice for Tally {
    const ID: Name = Name::new("tally");
}

#[derive(Serialize, Deserialize)]
pub enum Move {
    /// A point is a gold coin: at once in the open world, and as a reward in a match.
    Point,
    Start,
    StartAndFail,
    Enter(ZoneId),
    Leave,
    End,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Terms {
    size: Option<u32>,
}

pub struct Cup {
    size: u32,
    is_match: bool,
}

impl Game for Cup {
    const NAME: &'static str = "cup";
    type Config = ();
    type Action = Move;
    type Input = ();
    type Event = ();

    fn new((): (), setup: Setup) -> Result<Self, String> {
        Ok(Self { size: setup.size, is_match: false })
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        let size = options.read::<Terms>()?.size.unwrap_or(32);
        Ok(Arena::new(Self { size, is_match: true }, size))
    }

    fn avatar(&self, _: Name, random: &mut Random) -> Spawn {
        let [x, z] = [(); 2].map(|()| random.below(self.size.into()) as f64);
        Spawn::new(Name::new("player"), [x, 0.0, z])
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        if self.is_match { unit.show::<Tally>() } else { Ok(()) }
    }

    fn join(&self, unit: &mut Unit, _: EntityId) -> Outcome {
        unit.slice_mut::<Tally>().map(|tally| tally.present += 1)
    }

    fn leave(&self, unit: &mut Unit, _: EntityId) -> Outcome {
        unit.slice_mut::<Tally>().map(|tally| tally.present -= 1)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, action: Move) -> Outcome {
        let name = unit.entity(player)?.avatar.as_ref().ok_or("no player")?.name;
        match action {
            Move::Point if !self.is_match => unit.mint(player, GOLD, 1),
            Move::Point => {
                *unit.slice_mut::<Tally>()?.points.entry(name).or_default() += 1;
                unit.reward(player, GOLD, 1)
            }
            Move::Start | Move::StartAndFail => {
                let id = unit.start_match(unit.author(), &BTreeMap::from([("size", 48)]))?;
                unit.enter_match(player, id)?;
                if matches!(action, Move::Start) { Ok(()) } else { Err("never mind".into()) }
            }
            Move::Enter(id) => unit.enter_match(player, id),
            Move::Leave => unit.leave_match(player),
            Move::End => unit.end_match(),
        }
    }
}

pub fn cup() -> Cluster {
    Cluster::new::<Cup>((), everzone_sim::Options::default())
}

pub fn make(cluster: &mut Cluster, maker: u32) -> ZoneId {
    match cluster.insist(ZoneId(maker), Request::StartMatch { host: None, options: "{}".into() }) {
        Reply::Matches(made) => *made.keys().next().unwrap(),
        other => panic!("{other:?}"),
    }
}

/// Waits until the players are in this match, or in the open world.
#[track_caller]
pub fn arrive(cluster: &mut Cluster, players: &[Player], place: Option<ZoneId>) {
    cluster.heal();
    cluster.run_until(|it| players.iter().all(|&player| it.replica(player).in_match == place));
    converge(cluster, players);
}

/// As the player's client has it.
pub fn tally(cluster: &Cluster, player: Player) -> Tally {
    cluster.replica(player).slices[&Tally::ID].decode().unwrap()
}
