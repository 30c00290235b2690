//! The replay check passes a sound game, and fires on each way of breaking one.

use crate::{game::*, harness::Step, strategies::*};
use everzone_world::*;
use serde::{Deserialize, Serialize};
use std::sync::{
    Mutex,
    atomic::{AtomicU64, Ordering},
};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum Flaw {
    #[default]
    None,
    ScoreboardOutsideASlice,
    CaptureOmitsTheStreak,
    RestoreOmitsTheLaps,
    CounterInTheTickHook,
    CounterInAScheduledUpdate,
    PanicsInTheTickHook,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Scoreboard {
    goals: u8,
    winner: Option<EntityId>,
}

impl Slice for Scoreboard {
    const ID: Name = Name::new("scoreboard");
}

impl Scoreboard {
    fn score(&mut self, player: EntityId) -> Outcome {
        if self.winner.is_some() {
            return Err("there is already a winner".into());
        }
        self.goals += 1;
        self.winner = (self.goals == 2).then_some(player);
        Ok(())
    }
}

/// Each lap is worth more than the last, by a streak that is never captured.
#[derive(Clone, Default)]
struct Streaky {
    points: u32,
    streak: u32,
}

impl SnapshotSlice for Streaky {
    type Snapshot = u32;

    fn id() -> Name {
        Name::new("streaky")
    }

    fn capture(&self) -> Option<u32> {
        Some(self.points)
    }

    fn restore(&mut self, points: u32) {
        self.points = points;
    }
}

#[derive(Clone, Default)]
struct Forgetful(u32);

impl SnapshotSlice for Forgetful {
    type Snapshot = u32;

    fn id() -> Name {
        Name::new("forgetful")
    }

    fn capture(&self) -> Option<u32> {
        Some(self.0)
    }

    fn restore(&mut self, _: u32) {}
}

/// The second goal wins.
#[derive(Default)]
struct Football {
    flaw: Flaw,
    scoreboard: Mutex<Scoreboard>,
    counter: AtomicU64,
}

impl Football {
    /// Lays a block at random, or by a counter if that is the game's flaw.
    fn litter(&self, unit: &mut Unit, flaw: Flaw, z: i32) -> Outcome {
        let x = match self.flaw == flaw {
            true => self.counter.fetch_add(1, Ordering::Relaxed) % 61,
            false => unit.random().below(61),
        };
        unit.set_block(BlockPos([x as i32, 1, z]), STONE)
    }
}

impl Game for Football {
    const NAME: &'static str = "football";
    type Config = Flaw;
    type Action = String;
    type Input = ();
    type Event = ();

    fn new(flaw: Flaw, _: Setup) -> Result<Self, String> {
        Ok(Self { flaw, ..Self::default() })
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), MIDDLE)
    }

    fn arena(&self, options: Options) -> Result<Arena, Fault> {
        Ok(Arena::new(Self { flaw: self.flaw, ..Self::default() }, options.read()?))
    }

    fn tick(&self, unit: &mut Unit) -> Outcome {
        match unit.time() {
            3 if self.flaw == Flaw::PanicsInTheTickHook => quiet_panic(),
            3 => self.litter(unit, Flaw::CounterInTheTickHook, 1),
            _ => Ok(()),
        }
    }

    fn action(&self, unit: &mut Unit, player: EntityId, _: String) -> Outcome {
        match self.flaw {
            Flaw::ScoreboardOutsideASlice => self.scoreboard.lock().unwrap().score(player)?,
            Flaw::CaptureOmitsTheStreak => {
                let slice = unit.slice_mut::<Streaky>()?;
                slice.streak += 1;
                slice.points += slice.streak;
            }
            Flaw::RestoreOmitsTheLaps => unit.slice_mut::<Forgetful>()?.0 += 1,
            _ => unit.slice_mut::<Scoreboard>()?.score(player)?,
        }
        unit.schedule(BlockPos([0, 0, 0]), 2, &())
    }

    fn block_update(&self, unit: &mut Unit, _: BlockPos, (): ()) -> Outcome {
        unit.cause(Name::new("confetti"));
        self.litter(unit, Flaw::CounterInAScheduledUpdate, 2)
    }
}

/// Ada scores in ticks 2 and 8.
fn play_football(flaw: Flaw) -> ReplayCheck {
    let mut check = ReplayCheck::arena::<Football>(flaw, 64).unwrap();
    let ada = check.join("ada");
    for _ in 0..2 {
        check.act(ada, "goal").unwrap();
        check.step(5);
    }
    check
}

#[track_caller]
fn assert_diverges(flaw: Flaw, ticks: [u64; 2], unit: &str, words: &[&str]) {
    let found = play_football(flaw).verify().unwrap_err();
    assert_eq!(([found.rewound_to.0, found.tick.0], &*found.unit), (ticks, unit), "{found}");
    let causes = ["State outside a slice", "Non-determinism"];
    for word in words.iter().chain(&causes) {
        assert!(found.to_string().contains(word), "{word:?} is not in {found}");
    }
}

#[test]
fn a_scoreboard_in_a_slice_passes() {
    let check = play_football(Flaw::None);
    assert!(check.snapshot::<Scoreboard>().unwrap().winner.is_some());
    assert_eq!(check.failures(), [""; 0]);
    check.verify().unwrap();
}

#[test]
fn a_scoreboard_outside_a_slice_still_names_a_winner() {
    let words = ["at first:  done", "in replay: undone: there is already a winner"];
    assert_diverges(Flaw::ScoreboardOutsideASlice, [0, 2], "ada's action \"goal\"", &words);
}

#[test]
fn a_capture_that_omits_state_is_found_where_the_state_is_next_used() {
    let words = ["slice streaky", "at first:  3", "in replay: 2"];
    assert_diverges(Flaw::CaptureOmitsTheStreak, [2, 8], "ada's action \"goal\"", &words);
}

#[test]
fn a_restore_that_omits_state_is_found_at_once() {
    let words = ["at first:  1", "in replay: 0"];
    assert_diverges(Flaw::RestoreOmitsTheLaps, [2, 2], "the restore of slice forgetful", &words);
}

#[test]
fn a_counter_is_traced_to_the_hook_that_reads_it() {
    assert_diverges(Flaw::CounterInTheTickHook, [0, 3], "the tick hook", &["became stone"]);
    let (flaw, words) = (Flaw::CounterInAScheduledUpdate, ["cause: confetti"]);
    assert_diverges(flaw, [0, 4], "a scheduled update or message", &words);
}

#[test]
fn a_hook_that_fails_alike_each_time_is_listed_but_is_no_divergence() {
    let check = play_football(Flaw::PanicsInTheTickHook);
    assert_eq!(check.failures(), ["the tick hook: the game's code panicked: scripted"]);
    check.verify().unwrap();
}

#[test]
fn no_script_of_setters_raises_a_false_alarm() {
    check(24, settled_history(), |steps| {
        let mut check = ReplayCheck::open_world::<Scripted>(()).unwrap();
        let ada = check.join("ada");
        check.input(ada, [Op::Score(1)]).unwrap();
        for step in steps {
            match step {
                Step::Act(script) => check.send(ada, script),
                Step::LogInOrOut if check.world().entity(ada).is_none() => _ = check.join("ada"),
                Step::LogInOrOut => check.leave(ada).unwrap(),
                Step::Tick | Step::LoadOrUnload(_) => check.step(1),
            }
        }
        check.step(4);
        check.verify().unwrap();
    });
}

#[test]
fn players_take_their_turns_in_id_order_with_actions_before_input() {
    let mut check = ReplayCheck::open_world::<Scripted>(()).unwrap();
    let players = ["ada", "bob"].map(|name| check.join(name));
    for player in players.into_iter().rev() {
        check.input(player, [Op::Emit]).unwrap();
        check.send(player, [Op::Emit]);
    }
    check.step(1);
    let blames: Vec<_> = check.world().log().notable().map(|(_, span, _)| span.blame).collect();
    let turn = |name: &str| {
        let by = |action, cause| Origin::player(name.parse().unwrap(), action).by(Name::new(cause));
        [by(1, "action"), by(0, "input")]
    };
    assert_eq!(blames, [turn("ada"), turn("bob")].concat());
}
