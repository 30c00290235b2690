//! Carries messages and ticks to a [`Zone`], and its effects away.

use crate::{Cue, Effect, LinkId, Recorded, Zone, recording::RecorderThread};
use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message};
use everzone_journal::{Done, Error, JournalActor, Submit};
use everzone_protocol::{
    link::{Caller, FromZone, ToZone},
    transport::{Incoming, LinkEvent, Route, keep_link},
};
use everzone_world::ZoneId;
use futures_util::{StreamExt, stream};
use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::{CancellationToken, DropGuard};

#[derive(Message)]
#[rtype(result = "()")]
pub(crate) enum Event {
    Called(Incoming),
    /// None when the link has ended.
    FromCaller(LinkId, Option<Vec<ToZone>>),
    Peer(ZoneId, LinkEvent),
    /// None when the journal's actor has died.
    Journal(Option<Result<Vec<Done>, Error>>),
    MatchFailed(ZoneId),
    DiskFree(Option<u64>),
    Stop,
}

/// Why the actor ended. After any other panic, it sends nothing.
pub(crate) enum Exit {
    Stopped,
    Drill,
    Journal(Error),
}

pub(crate) struct Wiring {
    pub journal: Addr<JournalActor>,
    pub results: mpsc::UnboundedReceiver<Result<Vec<Done>, Error>>,
    pub routes: Vec<Route>,
    pub matches: mpsc::UnboundedSender<BTreeMap<ZoneId, String>>,
    pub exit: oneshot::Sender<Exit>,
    /// Counts ticks, for the watchdog.
    pub pulse: Arc<AtomicU64>,
}

pub(crate) struct ZoneActor {
    zone: Zone,
    journal: Addr<JournalActor>,
    callers: BTreeMap<LinkId, mpsc::Sender<Vec<FromZone>>>,
    links_made: u64,
    peers: BTreeMap<ZoneId, mpsc::Sender<Vec<ToZone>>>,
    routes: Vec<Route>,
    /// Dropping one stops calling that zone.
    calls: BTreeMap<ZoneId, DropGuard>,
    matches: mpsc::UnboundedSender<BTreeMap<ZoneId, String>>,
    recorder: Option<RecorderThread>,
    next_tick: Instant,
    exit: Option<oneshot::Sender<Exit>>,
    pulse: Arc<AtomicU64>,
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

impl ZoneActor {
    pub fn new(zone: Zone, wiring: Wiring, context: &mut Context<Self>) -> Self {
        let Wiring { journal, mut results, routes, matches, exit, pulse } = wiring;
        let results = stream::poll_fn(move |task| results.poll_recv(task));
        context
            .add_message_stream(results.map(Some).chain(stream::iter([None])).map(Event::Journal));
        Self {
            zone,
            journal,
            callers: BTreeMap::new(),
            links_made: 0,
            peers: BTreeMap::new(),
            routes,
            calls: BTreeMap::new(),
            matches,
            recorder: None,
            next_tick: Instant::now(),
            exit: Some(exit),
            pulse,
        }
    }

    /// Keeps a link to each of the zone's peers, and to no other.
    fn call_peers(&mut self, context: &mut Context<Self>) {
        let mut old = std::mem::take(&mut self.calls);
        for peer in self.zone.peers() {
            let call = old.remove(&peer).unwrap_or_else(|| {
                let (route, end) =
                    (self.routes[peer.maker().index()].clone(), CancellationToken::new());
                let link = keep_link(route, Caller::Zone(self.zone.id()), peer);
                let link = link.take_until(end.clone().cancelled_owned());
                context.add_message_stream(link.map(move |event| Event::Peer(peer, event)));
                end.drop_guard()
            });
            self.calls.insert(peer, call);
        }
        self.peers.retain(|peer, _| self.calls.contains_key(peer));
    }

    fn arm_timer(&mut self, context: &mut Context<Self>) {
        context.run_later(
            self.next_tick.saturating_duration_since(Instant::now()),
            |it, context| {
                it.carry_on(context);
                it.arm_timer(context);
            },
        );
    }

    /// Ticks if it is time, and carries out the zone's effects. Every handler ends here, because
    /// a full mailbox starves timers.
    fn carry_on(&mut self, context: &mut Context<Self>) {
        let began = Instant::now();
        if began >= self.next_tick {
            let now = unix_time();
            self.zone.tick(now.as_millis() as u64);
            self.zone.note_tick_time(began.elapsed());
            self.pulse.fetch_add(1, Ordering::Relaxed);
            // Ticks fall on multiples of the period, so that zones tick together. A late one is
            // not made up for, and leaves a moment for messages.
            const SLACK: Duration = Duration::from_millis(1);
            let period = 1_000_000_000 / u128::from(self.zone.world().plan().tick_hz);
            let left = Duration::from_nanos((period - (now + SLACK).as_nanos() % period) as u64);
            self.next_tick = (began + SLACK + left).max(Instant::now() + SLACK);
        }
        // A link holds only so many batches, and one tick may have thousands of replies for it.
        let mut batches = BTreeMap::new();
        for effect in self.zone.effects() {
            self.carry_out(effect, &mut batches, context);
        }
        for (link, batch) in batches {
            if self.callers.get(&link).is_some_and(|caller| caller.try_send(batch).is_err()) {
                self.drop_caller(link);
            }
        }
    }

    fn carry_out(
        &mut self,
        effect: Effect,
        batches: &mut BTreeMap<LinkId, Vec<FromZone>>,
        context: &mut Context<Self>,
    ) {
        match effect {
            Effect::Journal(jobs) => self.journal.do_send(Submit(jobs)),
            Effect::ToCaller(link, batch) => batches.entry(link).or_default().extend(batch),
            Effect::ToPeer(zone, batch) => {
                if self.peers.get(&zone).is_some_and(|peer| peer.try_send(batch).is_err()) {
                    self.drop_peer(zone);
                }
            }
            Effect::Recorder(Cue::End) => self.recorder = None,
            Effect::Recorder(cue) => {
                let start = || RecorderThread::start(context.address().recipient());
                self.recorder.get_or_insert_with(start).send(cue);
            }
            Effect::Matches(running) => {
                _ = self.matches.send(running);
                self.call_peers(context);
            }
            Effect::Crash => {
                self.report(Exit::Drill);
                panic!("an operator asked for a fault drill");
            }
            Effect::Stopped => {
                self.report(Exit::Stopped);
                context.terminate();
            }
        }
    }

    fn report(&mut self, exit: Exit) {
        self.exit.take().map(|supervisor| supervisor.send(exit));
    }

    fn drop_caller(&mut self, link: LinkId) {
        self.callers.remove(&link);
        self.zone.caller_lost(link);
    }

    fn drop_peer(&mut self, zone: ZoneId) {
        self.peers.remove(&zone);
        self.zone.peer_lost(zone);
    }

    fn accept(&mut self, Incoming { caller, mut link, .. }: Incoming, context: &mut Context<Self>) {
        self.links_made += 1;
        let id = LinkId(self.links_made);
        let batches = stream::poll_fn(move |task| link.rx.poll_recv(task));
        let batches = batches.map(Some).chain(stream::iter([None]));
        context.add_message_stream(batches.map(move |batch| Event::FromCaller(id, batch)));
        self.callers.insert(id, link.tx);
        self.zone.caller_linked(id, caller);
    }
}

impl Actor for ZoneActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.call_peers(context);
        self.carry_on(context);
        self.arm_timer(context);
    }
}

impl Handler<Event> for ZoneActor {
    type Result = ();

    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        let zone = &mut self.zone;
        match event {
            Event::Called(incoming) => self.accept(incoming, context),
            Event::FromCaller(link, Some(batch)) => {
                batch.into_iter().for_each(|message| zone.hear_caller(link, message));
            }
            Event::FromCaller(link, None) => self.drop_caller(link),
            Event::Peer(peer, LinkEvent::Up(sender)) => {
                self.peers.insert(peer, sender);
                zone.peer_linked(peer);
            }
            Event::Peer(peer, LinkEvent::Batch(batch)) if self.peers.contains_key(&peer) => {
                batch.into_iter().for_each(|message| zone.hear_peer(peer, message));
            }
            Event::Peer(_, LinkEvent::Batch(_) | LinkEvent::Unanswered(_)) => {}
            Event::Peer(peer, LinkEvent::Down) => self.drop_peer(peer),
            Event::Journal(Some(Ok(done))) => done.into_iter().for_each(|it| zone.hear_journal(it)),
            Event::Journal(failure) => {
                if let Some(Err(error)) = failure {
                    self.report(Exit::Journal(error));
                }
                return context.terminate();
            }
            Event::MatchFailed(id) => zone.match_failed(id),
            Event::DiskFree(bytes) => zone.measures.disk_free_bytes = bytes,
            Event::Stop => zone.stop(unix_time().as_millis() as u64),
        }
        self.carry_on(context);
    }
}

impl Handler<Recorded> for ZoneActor {
    type Result = ();

    fn handle(&mut self, recorded: Recorded, context: &mut Context<Self>) {
        self.zone.hear_recorder(recorded);
        self.carry_on(context);
    }
}
