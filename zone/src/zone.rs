//! A zone's state, what goes into it, and the order of a tick.

use crate::{
    Effect, LinkId,
    answers::Answers,
    crossing::Emigrant,
    gate::Gate,
    limits::FAILURES_LOGGED,
    loading::Loading,
    logins::Registration,
    mail::Mail,
    replication::Replication,
    requests::Requests,
    seats::{Call, SeatId, Seats},
    strip::Strip,
    undo::Undos,
};
use everzone_journal::{Batch, Done, Problem, Recovered, Retention, Scribe, Table, Tracked};
use everzone_protocol::link::{Caller, Frame, FromZone, Standing, ToZone};
use everzone_world::{Account, Blame, EntityId, Failure, Fault, Plan, Rules, World, ZoneId};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// How long a player stays in the world after their connection is lost.
    pub logout_grace_s: u64,
    pub retention: Retention,
}

struct Link {
    caller: Caller,
    /// A calling zone has greeted us, and may send mail.
    greeted: bool,
}

pub struct Zone {
    pub(crate) settings: Settings,
    pub(crate) rules: Arc<dyn Rules>,
    pub(crate) world: World,
    pub(crate) scribe: Scribe,
    pub(crate) gate: Gate,
    pub(crate) replication: Replication,
    pub(crate) strip: Strip,
    pub(crate) loading: Loading,
    pub(crate) mail: Mail,
    pub(crate) emigrants: Tracked<EntityId, Emigrant>,
    /// Arrivals that are saved until a slot is free.
    pub(crate) waiting: VecDeque<EntityId>,
    /// Arrivals that may stay past the margin until this game time, having come for an action.
    pub(crate) errands: BTreeMap<EntityId, u64>,
    pub(crate) accounts: Tracked<Account, Registration>,
    pub(crate) standings: Tracked<EntityId, Standing>,
    pub(crate) answers: Answers,
    pub(crate) seats: Seats,
    pub(crate) requests: Requests,
    pub(crate) undos: Undos,
    links: BTreeMap<LinkId, Link>,
    /// The free slots that calling zones were last told of.
    told_room: [u32; 2],
    /// The game's start hook has run.
    started: bool,
    stopping: bool,
}

impl Zone {
    pub fn new(plan: Plan, settings: Settings, recovered: Recovered) -> Result<Self, Problem> {
        let Recovered { clock, stored, mut rows } = recovered;
        let standings = Tracked::<EntityId, Standing>::recover(&mut rows, Table::Standings)?;
        let live = stored.live.iter().filter(|it| it.avatar.is_some()).map(|it| it.id);
        let joined = standings.iter().filter(|(_, standing)| standing.online).map(|(&id, _)| id);
        let online = live.chain(joined).map(|id| (id, Default::default())).collect();
        Ok(Self {
            settings,
            rules: plan.rules.clone(),
            scribe: Scribe::new(clock),
            gate: Gate::default(),
            replication: Replication::default(),
            strip: Strip::new(plan.zone, plan.map.clone()),
            loading: Loading::default(),
            mail: Mail::recover(&mut rows, &plan.map, clock.journal)?,
            emigrants: Tracked::recover(&mut rows, Table::Whereabouts)?,
            waiting: stored.saved.iter().filter(|it| it.avatar.is_none()).map(|it| it.id).collect(),
            errands: BTreeMap::new(),
            accounts: Tracked::recover(&mut rows, Table::Accounts)?,
            standings,
            answers: Answers::recover(&mut rows)?,
            seats: Seats { online, ..Seats::default() },
            requests: Requests::default(),
            undos: Undos::recover(&mut rows)?,
            links: BTreeMap::new(),
            told_room: [0; 2],
            started: false,
            stopping: false,
            world: World::new(plan, stored),
        })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn id(&self) -> ZoneId {
        self.world.plan().zone
    }

    pub(crate) fn hz(&self) -> u64 {
        self.world.plan().tick_hz.into()
    }

    /// Whether it may yet be rewound, so that nothing may leave it.
    pub fn is_walled(&self) -> bool {
        false
    }

    /// Takes what the zone needs done. Call it after anything below.
    pub fn effects(&mut self) -> Vec<Effect> {
        self.gate.take()
    }

    /// A gateway or another zone has called. Call it only after the first tick.
    pub fn caller_linked(&mut self, link: LinkId, caller: Caller) {
        // A greeting that is still on a zone's old link would be out of date.
        let old = self.links.iter().find(|(_, old)| old.caller == caller);
        if let (Some((&old, _)), Caller::Zone(_)) = (old, caller) {
            self.caller_lost(old);
        }
        self.links.insert(link, Link { caller, greeted: false });
        let frame = Frame { room: self.world.room(), ..Frame::default() };
        self.gate.hold(Effect::ToCaller(link, vec![FromZone::Frame(frame)]));
    }

    pub fn caller_lost(&mut self, link: LinkId) {
        self.links.remove(&link);
        self.replication.link_lost(link);
        self.seats.seats.retain(|seat, _| seat.0 != link);
    }

    pub fn hear_caller(&mut self, link: LinkId, message: ToZone) {
        let Some(Link { caller, greeted }) = self.links.get_mut(&link) else { return };
        match (message, *caller) {
            (ToZone::Watch { add, drop }, _) => self.replication.watch(link, &add, &drop),
            (ToZone::Attach { socket, player, session, crossings }, _) => {
                self.seats.attach(Call {
                    seat: (link, socket),
                    player,
                    session,
                    crossings,
                    waited: 0,
                });
            }
            (ToZone::Detach { socket }, _) => _ = self.seats.seats.remove(&(link, socket)),
            (ToZone::Input { socket, seq, json }, _) => self.hold_input((link, socket), seq, &json),
            (ToZone::Act { socket, id, act }, _) => self.queue_action((link, socket), id, act),
            (ToZone::Ask { id, request }, _) => self.ask((link, id), request),
            (ToZone::Greet(theirs), Caller::Zone(zone)) => {
                *greeted = self.mail.accept_caller(zone, theirs);
                let ours = FromZone::Greet(self.mail.greeting(zone));
                self.gate.hold(Effect::ToCaller(link, vec![ours]));
            }
            (ToZone::Mail { number, letter }, Caller::Zone(zone)) if *greeted => {
                self.mail.receive(zone, number, letter);
            }
            (ToZone::Greet(_) | ToZone::Mail { .. }, _) => {}
        }
    }

    /// Our call to another zone has been answered.
    pub fn peer_linked(&mut self, zone: ZoneId) {
        self.forget_transients_in(zone);
        self.gate.pass(Effect::ToPeer(zone, vec![ToZone::Greet(self.mail.greeting(zone))]));
    }

    pub fn peer_lost(&mut self, zone: ZoneId) {
        self.mail.link_lost(zone);
        self.strip.link_lost(zone);
    }

    pub fn hear_peer(&mut self, zone: ZoneId, message: FromZone) {
        match message {
            FromZone::Frame(frame) => return self.strip.receive(zone, &frame),
            FromZone::Greet(theirs) => self.mail.accept_answer(zone, theirs),
            FromZone::Admitted(number) => self.mail.acknowledge(zone, number),
            FromZone::Reply { .. } | FromZone::Error { .. } => {}
        }
        self.send_to_peer(zone);
    }

    pub fn hear_journal(&mut self, done: Done) {
        match done {
            Done::Durable(batch) => {
                let posted = self.gate.durable(batch);
                self.mail.durable(&posted);
                self.mail.zones().for_each(|zone| self.send_to_peer(zone));
            }
            Done::Chunk(at, stored) => self.loading.arrived.push_back((at, stored)),
            Done::Census(ticket, census) => self.finish_census(ticket, &census),
            Done::Asset(ticket, bytes) => self.finish_asset(ticket, bytes),
            Done::History(findings) => self.hear_history(findings),
        }
    }

    fn send_to_peer(&mut self, zone: ZoneId) {
        if self.mail.is_linked(zone) {
            let mut messages = self.mail.transmit(zone);
            messages.extend(self.strip.take_request(zone));
            if !messages.is_empty() {
                self.gate.pass(Effect::ToPeer(zone, messages));
            }
        }
    }

    /// Why the zone takes no new work, if it does not.
    pub(crate) fn refusal(&self) -> Option<&'static str> {
        let backlogged = self.gate.is_backlogged(self.hz());
        let backlogged = backlogged.then_some("the zone's disk is not keeping up");
        self.stopping.then_some("the zone is stopping").or(backlogged)
    }

    /// Sends an error, which shows no edit and so need not wait for the disk.
    pub(crate) fn tell_now(&mut self, (link, socket): SeatId, id: Option<u64>, reason: String) {
        self.gate.pass(Effect::ToCaller(link, vec![FromZone::Error { socket, id, reason }]));
    }

    /// Plays a tick at `now_ms`, Unix time, unless the journal is too far behind.
    pub fn tick(&mut self, now_ms: u64) {
        if self.refusal().is_none() {
            self.play_tick(now_ms);
        }
    }

    /// Plays a last tick and takes a snapshot. [`Effect::Stopped`] follows once that is durable.
    pub fn stop(&mut self, now_ms: u64) {
        if !std::mem::replace(&mut self.stopping, true) {
            self.play_tick(now_ms);
            self.gate.hold(Effect::Stopped);
        }
    }

    fn play_tick(&mut self, now_ms: u64) {
        let mut batch = Batch::default();
        self.gate.count_tick();
        self.world.begin_tick();
        for zone in self.mail.zones() {
            let (up, takes_mail) = (self.mail.is_linked(zone), self.mail.has_room(zone));
            self.strip.set_state(zone, up, takes_mail, self.mail.slots_under_way(zone));
        }
        self.load_and_unload();
        self.start_game();
        let mut replies = self.admit_mail();
        self.wake_waiting();
        replies.extend(self.serve_requests(&mut batch));
        replies.extend(self.work_on_undos(&mut batch, now_ms));
        self.answer_calls();
        self.play();
        self.world.run_timers(&self.strip).into_iter().for_each(|timer| self.forward(timer));
        self.world.update_entities(&self.strip);
        self.send_strays();
        self.world.seal();

        self.post_from_log();
        self.commit(batch, now_ms);
        self.send_frames();
        replies.into_iter().for_each(|reply| self.gate.hold(reply));
        self.load_wanted();
        self.mail.zones().for_each(|zone| self.send_to_peer(zone));
        self.log_failures();
    }

    fn start_game(&mut self) {
        if !self.started {
            let outcome = self
                .world
                .run(&self.strip, Blame::world("start"), 0, |unit| self.rules.start(unit));
            self.started = !matches!(outcome, Err(Fault::Needs(_) | Fault::Wall));
            if let (true, Err(fault)) = (self.started, outcome) {
                tracing::warn!(zone = self.id().0, "the game's start hook failed: {fault}");
            }
        }
    }

    /// Returns the acknowledgements, which must wait for this tick's batch.
    fn admit_mail(&mut self) -> Vec<Effect> {
        let mut acknowledgements = Vec::new();
        if self.requests.holds_mail() {
            return acknowledgements;
        }
        for from in self.mail.zones() {
            let Some((letters, number)) = self.mail.admit(from) else { continue };
            letters.into_iter().for_each(|letter| self.admit(from, letter));
            let links = self.links.iter().filter(|(_, link)| link.caller == Caller::Zone(from));
            let acknowledge = |link| Effect::ToCaller(link, vec![FromZone::Admitted(number)]);
            acknowledgements.extend(links.map(|(&link, _)| acknowledge(link)));
        }
        acknowledgements
    }

    fn commit(&mut self, mut batch: Batch, now_ms: u64) {
        self.mail.write_to(&mut batch);
        self.emigrants.write_to(&mut batch);
        self.accounts.write_to(&mut batch);
        self.standings.write_to(&mut batch);
        self.answers.write_to(&mut batch);
        self.undos.write_to(&mut batch);
        if let Some(batch) = self.scribe.write(&self.world, batch, now_ms, self.stopping) {
            self.gate.commit(batch, self.mail.posted());
        }
    }

    fn send_frames(&mut self) {
        let (mut frames, missing) = self.replication.frames(&self.world);
        missing.into_iter().for_each(|at| _ = self.load_own(at));
        self.tell_players();
        for ((link, socket), news) in self.seats.news.drain(..) {
            frames.entry(link).or_default().players.push((socket, news));
        }
        let room = self.world.room();
        if std::mem::replace(&mut self.told_room, room) != room {
            let zones = self.links.iter().filter(|(_, link)| link.caller != Caller::Gateway);
            zones.for_each(|(&link, _)| _ = frames.entry(link).or_default());
        }
        for (link, frame) in frames {
            self.gate.hold(Effect::ToCaller(link, vec![FromZone::Frame(Frame { room, ..frame })]));
        }
    }

    fn log_failures(&mut self) {
        let (zone, failures) = (self.id().0, self.world.take_failures());
        for Failure { hook, subject, fault, quarantined } in failures.iter().take(FAILURES_LOGGED) {
            let fate =
                if *quarantined { "; it is quarantined until the zone restarts" } else { "" };
            tracing::warn!(zone, "{hook} of {subject} was undone: {fault}{fate}");
        }
        if failures.len() > FAILURES_LOGGED {
            tracing::warn!(zone, "{} more units were undone", failures.len() - FAILURES_LOGGED);
        }
    }
}
