//! Simulated players, for load and for fault drills.

mod any;
mod report;

pub use any::AnyBot;
pub use report::{Latency, Report};

use crate::{
    Answer, Client, Encoding, Error, Event, Login, Replica, Session, Welcome, limits::BOT_ACTIONS,
};
use everzone_world::Random;
use futures_util::{StreamExt, future::join_all, stream::FuturesOrdered};
use report::Tally;
use serde::Serialize;
use serde_json::Value;
use std::{
    collections::VecDeque,
    panic::resume_unwind,
    pin::pin,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{
    select,
    sync::watch,
    time::{Instant, MissedTickBehavior, interval, sleep, timeout},
};

/// A simulated player's mind.
pub trait Bot: Send + 'static {
    type Action: Serialize + Send + 'static;
    type Input: Serialize;

    /// What it would be called, instead of [`Seat::name`]. Only a resident is asked.
    fn name(&self) -> Option<String> {
        None
    }

    /// Called every [`Options::think`]. The replica may still be empty.
    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Self::Action, Self::Input>;

    /// Called once for each action, in order. With no answer, the run ended first, and the
    /// action may or may not have been applied.
    fn answered(&mut self, action: Self::Action, answer: Option<Answer>) {
        _ = (action, answer);
    }

    /// Called before a decision, with each event since the last, such as chat.
    fn heard(&mut self, event: &Event) {
        _ = event;
    }

    /// Called after a [drill](Purpose::Drill) in which all its actions were answered. It gives
    /// each way in which the world differs from what those answers promised.
    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        _ = get;
        Ok(Vec::new())
    }
}

/// Reads a route of the HTTP API, such as `/api/players/ada`.
pub type Get<'a> = &'a dyn Fn(&str) -> Result<Value, String>;

/// Why bots play.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// They visit to make load: `everzone bots`.
    Load,
    /// They live in the world for players to meet: `everzone up --bots`.
    Resident,
    /// They play through faults, and are now and then teleported to a border: `everzone chaos`.
    Drill,
}

/// What a bot does next.
#[derive(Clone, Debug, PartialEq)]
pub struct Decision<A, I> {
    /// To send once.
    pub action: Option<A>,
    /// None keeps the input that is held.
    pub input: Option<I>,
}

/// One bot's place in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    /// From 0.
    pub index: usize,
    /// Bots in the run.
    pub count: usize,
    /// The player's.
    pub name: String,
    /// This bot's own.
    pub seed: u64,
    /// The run's.
    pub purpose: Purpose,
}

/// How a run goes.
#[derive(Clone, Debug)]
pub struct Options {
    /// The gateway's.
    pub url: String,
    /// How many bots play.
    pub count: usize,
    /// How long the bots play, once the last has started to join.
    pub duration: Duration,
    /// Each bot's own is drawn from it.
    pub seed: u64,
    /// Each bot is named this and its index.
    pub prefix: String,
    /// Of their messages.
    pub encoding: Encoding,
    /// Between one bot's join and the next's.
    pub stagger: Duration,
    /// Between a bot's decisions.
    pub think: Duration,
    /// The longest wait at the end for outstanding answers.
    pub drain: Duration,
    /// What the bots are told that they are for.
    pub purpose: Purpose,
    /// The claim with which residents join. With none, each bot is a new guest.
    pub claim: Option<String>,
}

impl Options {
    /// The prefix is random, because a guest's name can be taken only once.
    pub fn new(url: impl Into<String>, count: usize, duration: Duration) -> Self {
        Self {
            url: url.into(),
            count,
            duration,
            seed: 1,
            prefix: format!("bot-{:08x}-", fastrand::u32(..)),
            encoding: Encoding::Cbor,
            stagger: Duration::from_millis(4),
            think: Duration::from_millis(250),
            drain: Duration::from_secs(30),
            purpose: Purpose::Load,
            claim: None,
        }
    }

    /// Bots that play until they are stopped, and are the same players in every run with this
    /// `claim`, which is a secret of 32 to 128 letters and digits.
    pub fn residents(url: impl Into<String>, count: usize, claim: String) -> Self {
        let options = Self { purpose: Purpose::Resident, ..Self::new(url, count, Duration::MAX) };
        Self { prefix: "bot-".into(), drain: Duration::ZERO, claim: Some(claim), ..options }
    }

    /// One bot's place in this run.
    pub fn seat(&self, index: usize) -> Seat {
        let seed = Random::keyed([self.seed, index as u64]).bits();
        let name = format!("{}{index}", self.prefix);
        Seat { index, count: self.count, name, seed, purpose: self.purpose }
    }
}

/// Plays for [`Options::duration`]. Returns every bot in seat order, joined or not.
pub async fn run<B: Bot>(options: Options, make_bot: impl FnMut(Seat) -> B) -> (Report, Vec<B>) {
    run_until(options, make_bot, std::future::pending()).await
}

/// Like [`run`], but winds down early if `stop` completes.
pub async fn run_until<B: Bot>(
    options: Options,
    mut make_bot: impl FnMut(Seat) -> B,
    stop: impl Future<Output = ()>,
) -> (Report, Vec<B>) {
    // The bots stop when the sender is dropped, as it also is if this future is.
    let (playing, stopped) = watch::channel(());
    let run = Arc::new(Run { options, stopped, tally: Mutex::default() });
    let options = &run.options;
    let start = |index| {
        let (run, seat) = (run.clone(), options.seat(index));
        let mut bot = make_bot(seat.clone());
        tokio::spawn(async move {
            run.visit(seat, &mut bot).await;
            bot
        })
    };
    let tasks: Vec<_> = (0..options.count).map(start).collect();
    let joining = options.stagger * options.count.saturating_sub(1) as u32;
    _ = timeout(joining.saturating_add(options.duration), stop).await;
    drop(playing);
    let bots = join_all(tasks).await.into_iter();
    let bots = bots.map(|bot| bot.unwrap_or_else(|error| resume_unwind(error.into_panic())));
    (run.count(|tally| tally.report()), bots.collect())
}

struct Run {
    options: Options,
    stopped: watch::Receiver<()>,
    tally: Mutex<Tally>,
}

impl Run {
    fn count<T>(&self, count: impl FnOnce(&mut Tally) -> T) -> T {
        count(&mut self.tally.lock().expect("counting does not panic"))
    }

    async fn stop(&self) {
        _ = self.stopped.clone().changed().await;
    }

    async fn visit(&self, seat: Seat, bot: &mut impl Bot) {
        let Options { url, encoding, stagger, drain, claim, .. } = &self.options;
        let name = claim.as_ref().and_then(|_| bot.name()).unwrap_or(seat.name);
        let login = match claim.clone() {
            Some(claim) => Login::Guest { name: name.clone(), claim },
            None => Login::guest(&name),
        };
        let session = match seat.purpose {
            Purpose::Drill => Session::new(login).telling_of_blocks(),
            _ => Session::new(login),
        };
        let join = async {
            sleep(*stagger * seat.index as u32).await;
            Client::run(url, session, *encoding).await
        };
        let too_late = async {
            self.stop().await;
            sleep(*drain).await;
        };
        let joined = select! {
            joined = join => joined.map_err(|error| error.to_string()),
            () = too_late => Err("the run ended first".into()),
        };
        match joined {
            Ok(client) => {
                self.play(&client, bot).await;
                self.count(|tally| tally.played(client.traffic(), client.closed()));
                client.close().await;
            }
            Err(reason) => {
                // Only a run for load is sure to reach its report soon.
                if seat.purpose != Purpose::Load && self.stopped.has_changed().is_ok() {
                    tracing::warn!("the bot {name} could not join: {reason}");
                }
                self.count(|tally| tally.failed_to_join(reason));
            }
        }
    }

    async fn play<B: Bot>(&self, client: &Client, bot: &mut B) {
        let (mut asked, mut answers) = (VecDeque::new(), FuturesOrdered::new());
        let settle = |bot: &mut B, asked: Option<(B::Action, Instant)>, result| {
            let (action, since) = asked.expect("every answer has its action");
            let answer = match result {
                Some(Ok(tick)) => Some(Ok(tick)),
                None | Some(Err(Error::Closed(_))) => None,
                Some(Err(Error::Refused(reason))) => Some(Err(reason)),
                Some(Err(unsent)) => panic!("a bot's action {unsent}"),
            };
            self.count(|tally| tally.answered(&answer, since.elapsed()));
            bot.answered(action, answer);
        };
        let (me, mut stop) = (client.welcome(), pin!(self.stop()));
        let mut think = interval(self.options.think.max(Duration::from_millis(1)));
        think.set_missed_tick_behavior(MissedTickBehavior::Delay);
        while client.closed().is_none() {
            select! {
                biased;
                () = &mut stop => break,
                Some(result) = answers.next() => settle(bot, asked.pop_front(), Some(result)),
                _ = think.tick(), if asked.len() < BOT_ACTIONS => {
                    std::iter::from_fn(|| client.try_next_event()).for_each(|it| bot.heard(&it));
                    let decision = client.replica(|replica| bot.decide(&me, replica));
                    if let Some(Err(error @ Error::Unsendable(_))) =
                        decision.input.map(|input| client.input(&input))
                    {
                        panic!("a bot's input {error}");
                    }
                    if let Some(action) = decision.action {
                        answers.push_back(client.act(&action));
                        asked.push_back((action, Instant::now()));
                    }
                }
            }
        }
        let drain = async {
            while let Some(result) = answers.next().await {
                settle(bot, asked.pop_front(), Some(result));
            }
        };
        _ = timeout(self.options.drain, drain).await;
        asked.into_iter().for_each(|left| settle(bot, Some(left), None));
    }
}
