//! The replay check: whether a game plays the same again after a rewind.

mod divergence;
mod keyframe;
mod rehearsal;
mod turn;

pub use divergence::Divergence;

use crate::{
    EntityId, Fault, Game, Name, Outcome, Plan, Setup, Slots, SnapshotSlice, Unit, Wish, World,
    ZoneId, ZoneMap,
};
use keyframe::Keyframe;
use rehearsal::{Cue, Played, Rehearsal};
use serde::Serialize;
use std::{rc::Rc, sync::Arc};

/// The most keyframes that are replayed, evenly spread. Each is replayed to the end of the script.
const KEYFRAMES: usize = 32;

/// A script of a few players in one zone, for a game's tests. It is played as it is written, and
/// [`verify`](Self::verify) plays it again from keyframes, with the same game value.
///
/// A call that returns an answer plays one tick. Actions, inputs and options are anything that
/// serializes to the JSON that a client would send.
pub struct ReplayCheck {
    rehearsal: Rehearsal,
    /// What is to happen in the next tick.
    cues: Vec<Cue>,
    ticks: Vec<(Vec<Cue>, Played)>,
    keyframes: Vec<Keyframe>,
}

fn json(value: impl Serialize) -> String {
    serde_json::to_string(&value).expect("what a client sends is JSON")
}

impl ReplayCheck {
    /// The world that [`open_world`](Self::open_world) and [`arena`](Self::arena) make a game for.
    pub const SETUP: Setup = Setup { seed: 1, size: 64, tick_hz: 20 };

    /// In a small open world of one zone, with no static entities.
    pub fn open_world<G: Game>(config: G::Config) -> Result<Self, Fault> {
        Self::plan::<G>(config).map(Self::new)
    }

    /// In the match that [`Game::arena`] makes of `options`.
    pub fn arena<G: Game>(config: G::Config, options: impl Serialize) -> Result<Self, Fault> {
        Self::plan::<G>(config)?.of_match(ZoneId(0).next_match(), &json(options)).map(Self::new)
    }

    fn plan<G: Game>(config: G::Config) -> Result<Plan, Fault> {
        let Setup { seed, size, tick_hz } = Self::SETUP;
        Ok(Plan {
            rules: Arc::new(G::new(config, Self::SETUP)?),
            zone: ZoneId(0),
            map: ZoneMap::even(size, 1),
            seed,
            tick_hz,
            static_entities: 0,
            slots: Slots { total: u32::MAX, for_players: 0 },
        })
    }

    /// In any zone, walled as a rewindable one is.
    pub fn new(plan: Plan) -> Self {
        let rehearsal = Rehearsal::new(plan);
        let keyframes = vec![Keyframe::of(&rehearsal)];
        Self { rehearsal, cues: Vec::new(), ticks: Vec::new(), keyframes }
    }

    /// Brings a player online, new or returning.
    ///
    /// # Panics
    /// If the name is not a player's, or the game cannot make the avatar.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> EntityId {
        let account = name.parse().expect("a player's name");
        let outcome = self.play(Cue::Join(account, Name::new(name)));
        let player = self.rehearsal.player(account);
        player.unwrap_or_else(|| panic!("{name} cannot join: {outcome:?}"))
    }

    /// Takes a player offline.
    pub fn leave(&mut self, player: EntityId) -> Outcome {
        self.play(Cue::Leave(player))
    }

    /// Sends an action, plays a tick, and gives the answer.
    pub fn act(&mut self, player: EntityId, action: impl Serialize) -> Outcome {
        self.play(Cue::Act(player, json(action)))
    }

    /// Queues an action for the next tick, so that several can share one.
    pub fn send(&mut self, player: EntityId, action: impl Serialize) {
        self.cues.push(Cue::Act(player, json(action)));
    }

    /// Holds an input from the next tick on. It is refused if the game cannot read it.
    pub fn input(&mut self, player: EntityId, input: impl Serialize) -> Outcome {
        let input = self.world().plan().rules.read_input(&json(input))?;
        self.cues.push(Cue::Input(player, Rc::new(input)));
        Ok(())
    }

    /// Changes the world as an operator would, such as to give items or teleport a player.
    pub fn arrange(&mut self, change: impl Fn(&mut Unit) -> Outcome + 'static) -> Outcome {
        self.play(Cue::Arrange(Rc::new(change)))
    }

    /// Plays ticks. In a match that is over, nothing more happens.
    pub fn step(&mut self, ticks: u64) {
        for _ in 0..ticks {
            let cues = std::mem::take(&mut self.cues);
            let played = self.rehearsal.tick(&cues);
            let is_on_second =
                self.world().tick().0.is_multiple_of(self.world().plan().tick_hz.into());
            if is_on_second || !cues.is_empty() {
                self.keyframes.push(Keyframe::of(&self.rehearsal));
            }
            self.ticks.push((cues, played));
        }
    }

    fn play(&mut self, cue: Cue) -> Outcome {
        let nth = self.cues.len();
        self.cues.push(cue);
        self.step(1);
        self.ticks[self.ticks.len() - 1].1.answers[nth].clone()
    }

    /// As the script has left it.
    pub fn world(&self) -> &World {
        &self.rehearsal.world
    }

    /// A slice's last snapshot.
    pub fn snapshot<S: SnapshotSlice>(&self) -> Option<S::Snapshot> {
        self.world().slices().get(&S::id())?.decode().ok()
    }

    /// Whether this is a match that has ended.
    pub fn is_over(&self) -> bool {
        self.rehearsal.is_over()
    }

    /// All that the game has asked of its zone. Only leaving and ending a match are carried out.
    pub fn wishes(&self) -> impl Iterator<Item = &Wish> {
        self.ticks.iter().flat_map(|(_, played)| &played.turns).flat_map(|turn| &turn.wishes)
    }

    /// Each hook that failed with nobody to answer, which a zone would have logged.
    pub fn failures(&self) -> &[String] {
        &self.rehearsal.failures
    }

    /// Rewinds to each keyframe, plays the rest of the script again, and compares every tick.
    pub fn verify(&self) -> Result<(), Divergence> {
        for keyframe in self.keyframes.iter().step_by(self.keyframes.len().div_ceil(KEYFRAMES)) {
            let mut again = keyframe.restore(self.world().plan().clone());
            let rewound_to = again.world.tick();
            let found =
                |tick, (unit, difference)| Divergence { rewound_to, tick, unit, difference };
            if let Some(difference) = divergence::in_restoring(&again.world) {
                return Err(found(rewound_to, difference));
            }
            for (cues, first) in &self.ticks[rewound_to.0 as usize..] {
                if let Some(difference) = divergence::between(first, &again.tick(cues)) {
                    return Err(found(again.world.tick(), difference));
                }
            }
        }
        Ok(())
    }
}
