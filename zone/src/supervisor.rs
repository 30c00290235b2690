//! Restarts a zone and its journal together, from disk, whenever either fails.
//!
//! actix's own supervisor does not survive a panic. Here each start gets new actors, arbiters
//! and channels, so nothing from before a restart can land after it.

mod matches;
mod room;
mod stalls;

use crate::{
    Settings, Zone,
    actor::{Event, Exit, Wiring, ZoneActor},
};
use actix::{Actor, Arbiter};
use everzone_journal::{Error, Found, Journal, JournalActor};
use everzone_protocol::transport::{Incoming, Route};
use everzone_world::{Fault, Plan, Suspect, Watch, ZoneId};
use matches::Matches;
pub(crate) use matches::folder as match_folder;
pub use matches::{journal_folder, owner_of_file};
use std::{
    path::PathBuf,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};
use tokio::{
    sync::{mpsc, oneshot},
    task::spawn_blocking,
    time::{MissedTickBehavior, interval, sleep},
};
use tokio_util::sync::CancellationToken;

/// The pause before a restart doubles from the first of these to the second.
const BACK_OFF: [Duration; 2] = [Duration::from_millis(25), Duration::from_secs(2)];
/// Running for this long forgives earlier failures.
const SETTLED: Duration = Duration::from_secs(10);
/// Panics in a row that end the process, for an orchestrator to restart.
const PANICS: u32 = 8;
/// Seconds without a tick that do so too: a stuck thread cannot be stopped any other way.
const STALL_S: u32 = 10;

/// Why a zone cannot go on in this process.
#[derive(Debug, thiserror::Error)]
pub enum Fatal {
    #[error(transparent)]
    Journal(#[from] Error),
    #[error("zone {0} keeps panicking; the log above has the cause")]
    Panics(ZoneId),
    #[error("zone {0} has not ticked for {STALL_S} s")]
    Stalled(ZoneId),
    #[error(
        "zone {0} has been stuck for {STALL_S} s in {1}; look for an endless loop. \
         Start it again, and it will refuse that call until its next clean stop"
    )]
    Looping(ZoneId, Suspect),
    #[error("the game no longer gives an arena for match {0}: {1}")]
    Arena(ZoneId, Fault),
}

pub struct Supervisor {
    pub plan: Plan,
    pub settings: Settings,
    /// The folder that holds the journal.
    pub data: PathBuf,
    /// To every zone, by id.
    pub routes: Vec<Route>,
    pub door: mpsc::Receiver<Incoming>,
}

impl Supervisor {
    /// Runs the zone until `stop` is cancelled and its last snapshot is durable.
    /// A journal that cannot be opened the first time is fatal, whatever the cause.
    pub async fn run(self, found: Found, stop: CancellationToken) -> Result<(), Fatal> {
        self.supervise(Some(found), stop).await
    }

    async fn supervise(
        mut self,
        found: Option<Found>,
        stop: CancellationToken,
    ) -> Result<(), Fatal> {
        let mut matches = Matches::default();
        let ended = self.keep_running(found, &mut matches, stop).await;
        matches.stop(&self.data).await;
        ended
    }

    async fn keep_running(
        &mut self,
        found: Option<Found>,
        matches: &mut Matches,
        stop: CancellationToken,
    ) -> Result<(), Fatal> {
        let zone = self.plan.zone;
        let mut opened = match found {
            Some(found) => Ok(self.open(Some(found)).await?),
            None => self.open(None).await,
        };
        let (mut pause, mut panics) = (BACK_OFF[0], 0);
        loop {
            let began = Instant::now();
            let exit = match opened {
                Ok((journal, state)) => self.watch(journal, state, matches, &stop).await?,
                Err(Fatal::Journal(error)) => Some(Exit::Journal(error)),
                Err(fatal) => return Err(fatal),
            };
            if began.elapsed() >= SETTLED || matches!(exit, Some(Exit::Drill)) {
                (pause, panics) = (BACK_OFF[0], 0);
            }
            let mut unwritable = None;
            match exit {
                Some(Exit::Stopped) => {
                    stalls::forget(&self.data, zone);
                    return Ok(());
                }
                Some(Exit::Drill) => {}
                // Room on a full disk may come back at any time, so that is retried for ever.
                Some(Exit::Journal(error))
                    if error.problem.is_transient() && !stop.is_cancelled() =>
                {
                    tracing::error!(zone = zone.0, "{error}");
                    unwritable = Some(error.to_string());
                }
                Some(Exit::Journal(error)) => return Err(error.into()),
                None if panics + 1 == PANICS => return Err(Fatal::Panics(zone)),
                None => panics += 1,
            }
            tracing::warn!(zone = zone.0, "restarting from the journal in {pause:?}");
            match unwritable {
                Some(why) => {
                    stop.run_until_cancelled(self.wait_for_room(pause, why, matches)).await
                }
                None => stop.run_until_cancelled(sleep(pause)).await,
            };
            pause = (pause * 2).min(BACK_OFF[1]);
            opened = self.open(None).await;
        }
    }

    /// Meanwhile it tells callers why the zone is away.
    async fn wait_for_room(&mut self, at_least: Duration, why: String, matches: &Matches) {
        let mut room = pin!(async {
            sleep(at_least).await;
            room::wait_for(&self.data).await;
        });
        loop {
            tokio::select! {
                () = &mut room => return,
                Some(incoming) = self.door.recv() => match incoming.callee == self.plan.zone {
                    true => incoming.turn_away(why.clone()),
                    false => matches.put_through(incoming),
                },
            }
        }
    }

    async fn open(&self, found: Option<Found>) -> Result<(Journal, Zone), Fatal> {
        let (plan, settings, data) = (self.plan.clone(), self.settings, self.data.clone());
        let open = move || {
            let (journal, recovered) =
                found.map_or_else(|| Found::in_folder(&data, &plan), Ok)?.open()?;
            let zone = Zone::new(plan, settings, recovered).map_err(|it| journal.error(it))?;
            Ok((journal, zone))
        };
        spawn_blocking(open).await.unwrap_or(Err(Fatal::Panics(self.plan.zone)))
    }

    /// Runs one start to its end, and until its journal is closed. None means a panic.
    async fn watch(
        &mut self,
        journal: Journal,
        mut zone: Zone,
        matches: &mut Matches,
        stop: &CancellationToken,
    ) -> Result<Option<Exit>, Fatal> {
        let (id, status) = (zone.id(), zone.status());
        let (statics, dynamics) = (status.static_entities, status.dynamic_entities);
        tracing::info!(zone = id.0, statics, dynamics, restarts = status.restarts, "running");

        let shunned = stalls::read(&self.data, id);
        shunned
            .iter()
            .for_each(|it| tracing::warn!(zone = id.0, "{it} once never returned, and is refused"));
        let watch = Arc::new(Watch::shunning(shunned));
        zone.set_watch(watch.clone());
        let arbiters = [Arbiter::new(), Arbiter::new()];
        let (results_tx, results) = mpsc::unbounded_channel();
        let journal = JournalActor::new(journal, results_tx);
        let journal = JournalActor::start_in_arbiter(&arbiters[1].handle(), |_| journal);
        let ((exit, mut exited), pulse) = (oneshot::channel(), Arc::<AtomicU64>::default());
        let ((lists_tx, mut lists), routes) = (mpsc::unbounded_channel(), self.routes.clone());
        let wiring =
            Wiring { journal, results, routes, matches: lists_tx, exit, pulse: pulse.clone() };
        let new = |context: &mut _| ZoneActor::new(zone, wiring, context);
        let actor = ZoneActor::start_in_arbiter(&arbiters[0].handle(), new);

        // The watchdog counts its own checks, so a paused process or a sleeping host is no stall.
        let mut watchdog = interval(Duration::from_secs(1));
        watchdog.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let (mut stalled_s, mut stopping, data) = (0, false, self.data.clone());
        let mut measuring =
            pin!(room::keep_telling(&data, |it| actor.do_send(Event::DiskFree(it))));
        let exit = loop {
            tokio::select! {
                biased;
                exit = &mut exited => break exit.ok(),
                () = stop.cancelled(), if !stopping => {
                    stopping = true;
                    actor.do_send(Event::Stop);
                }
                _ = watchdog.tick() => {
                    stalled_s = if pulse.swap(0, Ordering::Relaxed) > 0 { 0 } else { stalled_s + 1 };
                    if stalled_s > STALL_S {
                        let suspect = watch.running().inspect(|&it| stalls::add(&self.data, id, it));
                        return Err(suspect.map_or(Fatal::Stalled(id), |it| Fatal::Looping(id, it)));
                    }
                }
                _ = &mut measuring => {}
                Some(running) = lists.recv() => matches.reconcile(self, running).await,
                Some(incoming) = self.door.recv() => match incoming.callee == id {
                    true => actor.do_send(Event::Called(incoming)),
                    false => matches.put_through(incoming),
                },
                (ended, outcome) = matches.next_end() => {
                    matches.clear_up(&self.data, ended).await;
                    match outcome {
                        Ok(()) => {}
                        Err(stalled @ (Fatal::Stalled(_) | Fatal::Looping(..))) => return Err(stalled),
                        Err(fatal) => {
                            tracing::error!("match {ended} is ended, and its players sent home: {fatal}");
                            actor.do_send(Event::MatchFailed(ended));
                        }
                    }
                }
            }
        };
        for arbiter in arbiters {
            arbiter.stop();
            _ = spawn_blocking(|| arbiter.join()).await;
        }
        Ok(exit)
    }
}
