//! Bots that build and carry items where the four zones meet.

use crate::{PATIENCE, api::Api, wait_until};
use everzone_client::{
    Answer, Replica, Welcome,
    bots::{self, Bot, Decision, Options, Report},
};
use everzone_sandbox::{
    Action, Input,
    bots::{Builder, Ledger},
    names::{GEM, GOLD},
};
use everzone_world::{Name, ZoneId};
use serde_json::json;
use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
    time::Duration,
};
use tokio::{runtime, sync::oneshot};

pub const BOTS: usize = 16;
/// What each bot is given.
pub const GIFTS: [(Name, u64); 2] = [(GOLD, 500), (GEM, 100)];

/// Where the zones of the shipped `cluster.toml` meet, in x and in z.
const CORNER_M: f64 = 512.0;
/// Above the highest hill.
const SKY_M: f64 = 20.0;
/// Past a zone's margin, so that bots cross by walking as well as by acting over a border.
const ROAM_M: f64 = 16.0;
const THINK: Duration = Duration::from_millis(100);

/// What counts as progress: acks for every bot, and crossings with items among them all.
const ACKS_EACH: u64 = 3;
const CROSSINGS: u64 = 10;

/// By player name.
pub type Ledgers = BTreeMap<String, Ledger>;

#[derive(Clone, Copy, Default)]
struct Progress {
    acks: [u64; BOTS],
    crossings_with_items: u64,
}

/// A builder that tells of its progress.
struct Carrier {
    builder: Builder,
    index: usize,
    zone: Option<ZoneId>,
    progress: Arc<Mutex<Progress>>,
}

impl Bot for Carrier {
    type Action = Action;
    type Input = Input;

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Action, Input> {
        if let Some(seen) = replica.entity(me.entity)
            && self.zone.replace(seen.zone).is_some_and(|was| was != seen.zone)
            && !replica.you.inventory.is_empty()
        {
            self.progress.lock().unwrap().crossings_with_items += 1;
        }
        self.builder.decide(me, replica)
    }

    fn answered(&mut self, action: Action, answer: Option<Answer>) {
        self.progress.lock().unwrap().acks[self.index] += u64::from(matches!(answer, Some(Ok(_))));
        self.builder.answered(action, answer);
    }
}

/// The bots play on a thread of their own until they leave or this is dropped.
pub struct Crowd {
    progress: Arc<Mutex<Progress>>,
    playing: oneshot::Sender<()>,
    run: JoinHandle<(Report, Vec<Carrier>)>,
}

impl Crowd {
    /// Returns once every bot is at the corner with its gifts, and making progress.
    pub fn gather(api: &Api) -> Self {
        Self::gather_at(&api.url, api)
    }

    /// The same, for bots that play through another address.
    pub fn gather_at(url: &str, api: &Api) -> Self {
        let options = Options::new(url, BOTS, Duration::MAX);
        let options = Options { think: THINK, drain: PATIENCE, ..options };
        let crowd = Self::start(options.clone());
        for index in 0..BOTS {
            let player = format!("players/{}", options.seat(index).name);
            wait_until(&format!("{player} has joined"), || api.try_get(&player).is_ok());
            let position = [CORNER_M, SKY_M, CORNER_M];
            api.post(&format!("{player}/teleport"), json!({"position": position}));
            for (item, count) in GIFTS {
                api.post(&format!("{player}/give"), json!({"item": item, "count": count}));
            }
        }
        crowd.wait_for_progress();
        crowd
    }

    fn start(options: Options) -> Self {
        let (progress, (playing, stopped)) = (Arc::<Mutex<_>>::default(), oneshot::channel());
        let shared = progress.clone();
        let carrier = move |seat: bots::Seat| Carrier {
            index: seat.index,
            builder: Builder::new(seat).around([CORNER_M; 2], ROAM_M),
            zone: None,
            progress: shared.clone(),
        };
        let run = thread::spawn(move || {
            let runtime = runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(bots::run_until(options, carrier, async { _ = stopped.await }))
        });
        Self { progress, playing, run }
    }

    /// An audit of bots that were stuck, or kept to one zone, would prove nothing.
    pub fn wait_for_progress(&self) {
        let now = || *self.progress.lock().unwrap();
        let was = now();
        for bot in 0..BOTS {
            let is_acked = || now().acks[bot] >= was.acks[bot] + ACKS_EACH;
            wait_until(&format!("bot {bot} is acknowledged"), is_acked);
        }
        let have_crossed = || now().crossings_with_items >= was.crossings_with_items + CROSSINGS;
        wait_until("bots carry items over borders", have_crossed);
    }

    /// Ends the play. Every bot must have stayed to the end, and had every action answered.
    pub fn leave(self) -> (Report, Ledgers) {
        drop(self.playing);
        let (report, bots) = self.run.join().expect("no bot panics");
        let crossings = self.progress.lock().unwrap().crossings_with_items;
        println!("{report}\ncrossings    {crossings} with items");
        assert_eq!(report.joined, BOTS as u64);
        assert_eq!(report.ended_early, BTreeMap::new());
        assert_eq!(report.unanswered, 0);
        let ledger = |bot: &Carrier| (bot.builder.name().into(), bot.builder.ledger().clone());
        (report, bots.iter().map(ledger).collect())
    }
}
