//! The replay check has no zone, so it must keep to a zone's order of units by itself.

use everzone_sim::{Cluster, GatewayId, Options};
use everzone_world::{
    EntityId, Game, Name, Outcome, Random, ReplayCheck, Setup, Slice, Spawn, Unit, World,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The hooks that ran in each tick.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Calls(BTreeMap<u64, Vec<String>>);

impl Slice for Calls {
    const ID: Name = Name::new("calls");
}

fn note(unit: &mut Unit, call: &str) -> Outcome {
    let time = unit.time();
    unit.slice_mut::<Calls>().map(|calls| calls.0.entry(time).or_default().push(call.into()))
}

fn note_player(unit: &mut Unit, hook: &str, player: EntityId) -> Outcome {
    let name = unit.entity(player)?.avatar.as_ref().ok_or("no player")?.name;
    note(unit, &format!("{hook} {name}"))
}

struct Roll;

impl Game for Roll {
    const NAME: &'static str = "roll";
    type Config = ();
    type Action = bool;
    type Input = bool;
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), [8.0, 1.0, 8.0])
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        unit.spawn(Spawn::new(Name::new("wolf"), [8.0, 1.0, 8.0]).active())?;
        unit.after(0, &())?;
        note(unit, "start")
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        note(unit, "tick")
    }

    fn timer(&self, unit: &mut Unit, (): ()) -> Outcome {
        unit.after(1, &())?;
        note(unit, "timer")
    }

    fn update(&self, unit: &mut Unit, _: EntityId) -> Outcome {
        note(unit, "update")
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        note_player(unit, "join", player)
    }

    fn leave(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        note_player(unit, "leave", player)
    }

    fn action(&self, unit: &mut Unit, player: EntityId, _: bool) -> Outcome {
        note_player(unit, "action", player)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, _: &bool) -> Outcome {
        note_player(unit, "input", player)
    }
}

/// The ticks in which the zone started, Dee joined and Bob left.
fn busiest(world: &World) -> [Vec<String>; 3] {
    let Calls(calls) = world.slices()[&Calls::ID].decode().unwrap();
    ["start", "join dee", "leave bob"]
        .map(|call| calls.values().find(|tick| tick.contains(&call.into())).unwrap().clone())
}

#[test]
fn the_replay_check_runs_hooks_in_the_order_that_a_zone_does() {
    let mut cluster = Cluster::new::<Roll>((), Options { zones: 1, ..Options::default() });
    let [ada, bob, cyd] = ["ada", "bob", "cyd"].map(|name| cluster.join(name));
    [ada, cyd].into_iter().for_each(|player| cluster.input(player, true));
    cluster.leave(bob);
    cluster.connect("dee", GatewayId(0));
    for _ in 0..60 {
        [cyd, ada].into_iter().for_each(|player| _ = cluster.send(player, true));
        cluster.run_ticks(1);
    }

    let mut check = ReplayCheck::open_world::<Roll>(()).unwrap();
    check.step(1);
    let [ada, bob, cyd] = ["ada", "bob", "cyd"].map(|name| check.join(name));
    [ada, cyd].into_iter().for_each(|player| check.input(player, true).unwrap());
    [cyd, ada].into_iter().for_each(|player| check.send(player, true));
    check.join("dee");
    [cyd, ada].into_iter().for_each(|player| check.send(player, true));
    check.leave(bob).unwrap();

    let rehearsed = busiest(check.world());
    assert_eq!(rehearsed, busiest(cluster.worlds().next().unwrap()));
    assert_eq!(rehearsed.map(|calls| calls.len()), [4, 8, 8]);
}
