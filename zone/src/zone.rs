//! A zone's state, and what goes into it between ticks.

use crate::{
    Effect, LinkId,
    access::Access,
    accounts::{Alias, Registration},
    answers::Answers,
    arrivals::Arrival,
    crossing::Emigrant,
    gate::Gate,
    loading::Loading,
    mail::Mail,
    recording::Recording,
    replication::Replication,
    requests::Requests,
    seats::{Call, SeatId, Seats},
    status::Measures,
    strip::Strip,
    undo::Undos,
    witness::Witnessing,
};
use everzone_journal::{Done, Problem, Recovered, Retention, Scribe, Table, Tracked};
use everzone_protocol::{
    link::{Caller, Frame, FromZone, Match, Notice, Stage, Standing, ToZone},
    request::Reply,
};
use everzone_world::{Account, EntityId, Name, Plan, Rules, Watch, World, ZoneId};
use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// How long a player stays in the world after their connection is lost.
    pub logout_grace_s: u64,
    pub retention: Retention,
    /// Slots that the spawns of one player may take, if there is a limit.
    pub spawns_per_player: Option<u32>,
    /// What offline players may be charged before the world takes no new ones, likewise.
    pub offline_bytes: Option<u64>,
}

pub(crate) struct Link {
    pub caller: Caller,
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
    pub(crate) witnessing: Witnessing,
    pub(crate) emigrants: Tracked<EntityId, Emigrant>,
    /// Arrivals that are saved until a slot is free.
    pub(crate) waiting: VecDeque<EntityId>,
    /// Arrivals that may stay past the margin until this game time, having come for an action.
    pub(crate) errands: BTreeMap<EntityId, u64>,
    /// How often each entity has lately left because its own hook reached over the border.
    pub(crate) follows: BTreeMap<EntityId, u32>,
    pub(crate) accounts: Tracked<Account, Registration>,
    pub(crate) aliases: Tracked<Account, Alias>,
    pub(crate) access: Access,
    pub(crate) standings: Tracked<EntityId, Standing>,
    pub(crate) answers: Answers,
    pub(crate) seats: Seats,
    pub(crate) requests: Requests,
    pub(crate) measures: Measures,
    pub(crate) undos: Undos,
    pub(crate) recording: Option<Box<Recording>>,
    /// What arrived during a pause, in order.
    pub(crate) parked: Tracked<u64, Arrival>,
    /// Play has not gone on since a pause.
    pub(crate) is_unsettled: bool,
    /// Entities that were born elsewhere and despawned behind a wall.
    pub(crate) farewells: Tracked<EntityId, ()>,
    pub(crate) public_slices: Tracked<Name, ()>,
    pub(crate) notices: Vec<Notice>,
    /// Those that it has made; or, in a match, itself.
    pub(crate) matches: Tracked<ZoneId, Match>,
    pub(crate) matches_changed: bool,
    pub(crate) failed_matches: Vec<ZoneId>,
    /// In a match: ticks with nobody connected, and whether it has begun to record for its host.
    pub(crate) deserted: u64,
    pub(crate) has_recorded: bool,
    pub(crate) links: BTreeMap<LinkId, Link>,
    /// What calling zones were last told of [`room`](Self::room).
    pub(crate) told_room: ([u32; 2], bool, bool),
    /// The last warning about each hook and slice.
    pub(crate) warnings: BTreeMap<String, String>,
    /// What the last tick logged about the game's code.
    pub(crate) failures: Vec<String>,
    /// The game's start hook has run.
    pub(crate) started: bool,
    pub(crate) stopping: bool,
}

impl Zone {
    pub fn new(plan: Plan, settings: Settings, recovered: Recovered) -> Result<Self, Problem> {
        let Recovered { clock, stored, mut rows } = recovered;
        let standings = Tracked::<EntityId, Standing>::recover(&mut rows, Table::Standings)?;
        let live = stored.live.iter().filter(|it| it.avatar.is_some()).map(|it| it.id);
        let joined = standings.iter().filter(|(_, standing)| standing.online).map(|(&id, _)| id);
        let online = live.chain(joined).map(|id| (id, Default::default())).collect();
        let matches = Tracked::<ZoneId, Match>::recover(&mut rows, Table::Matches)?;
        let made = matches.iter().filter(|(_, it)| it.stage != Stage::Over).map(|(&id, _)| id);
        let peers: Vec<ZoneId> = match plan.zone.is_match() {
            true => vec![plan.zone.maker()],
            false => plan.map.zones().chain(made).collect(),
        };
        let parked = Tracked::recover(&mut rows, Table::Parked)?;
        Ok(Self {
            settings,
            rules: plan.rules.clone(),
            scribe: Scribe::new(clock),
            gate: Gate::default(),
            replication: Replication::default(),
            strip: Strip::new(plan.zone, plan.map.clone()),
            loading: Loading::default(),
            mail: Mail::recover(&mut rows, peers.into_iter(), clock.journal)?,
            witnessing: Witnessing::default(),
            emigrants: Tracked::recover(&mut rows, Table::Whereabouts)?,
            waiting: stored.saved.iter().filter(|it| it.avatar.is_none()).map(|it| it.id).collect(),
            errands: BTreeMap::new(),
            follows: BTreeMap::new(),
            accounts: Tracked::recover(&mut rows, Table::Accounts)?,
            aliases: Tracked::recover(&mut rows, Table::Aliases)?,
            access: Access::recover(&mut rows)?,
            standings,
            answers: Answers::recover(&mut rows)?,
            seats: Seats { online, ..Seats::default() },
            requests: Requests::default(),
            measures: Measures::default(),
            undos: Undos::recover(&mut rows)?,
            links: BTreeMap::new(),
            recording: None,
            is_unsettled: !parked.is_empty(),
            parked,
            farewells: Tracked::recover(&mut rows, Table::Farewells)?,
            public_slices: Tracked::recover(&mut rows, Table::PublicSlices)?,
            notices: Vec::new(),
            matches,
            matches_changed: true,
            failed_matches: Vec::new(),
            deserted: 0,
            has_recorded: false,
            told_room: ([0; 2], false, false),
            warnings: BTreeMap::new(),
            failures: Vec::new(),
            started: false,
            stopping: false,
            world: World::new(plan, stored),
        })
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    /// Has it say which of the game's hooks is running, and refuse those that are shunned.
    pub fn set_watch(&mut self, watch: Arc<Watch>) {
        self.world.set_watch(watch);
    }

    pub fn id(&self) -> ZoneId {
        self.world.plan().zone
    }

    pub(crate) fn hz(&self) -> u64 {
        self.world.plan().tick_hz.into()
    }

    /// The zones that it has mail with, and so must keep a link to.
    pub fn peers(&self) -> impl Iterator<Item = ZoneId> {
        self.mail.zones().filter(|&zone| zone != self.id())
    }

    /// Free slots for what neighbours send, whether it takes no effects, and whether it is crowded.
    pub(crate) fn room(&self) -> ([u32; 2], bool, bool) {
        match self.is_walled() {
            true => ([0; 2], true, self.is_crowded()),
            false => (self.world.room(), self.world.is_full_of_timers(), self.is_crowded()),
        }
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
        let (room, walled, crowded) = self.room();
        let frame = Frame { room, walled, crowded, ..Frame::default() };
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
            (_, Caller::Zone(zone)) if !self.mail.knows(zone) => {}
            (ToZone::Control { socket, control }, _) => self.hear_host((link, socket), control),
            (ToZone::Watch { add, drop }, _) => self.replication.watch(link, &add, &drop),
            (ToZone::Attach { socket, player, name, session, crossings }, _) => {
                self.seats.attach(Call {
                    seat: (link, socket),
                    player,
                    name: Some(name),
                    session,
                    crossings,
                    waited: 0,
                });
            }
            (ToZone::Mute { socket, is_muted }, _) => {
                self.seats.seats.entry((link, socket)).and_modify(|it| it.is_muted = is_muted);
            }
            (ToZone::FollowAccess, _) => self.add_follower(link),
            (ToZone::Detach { socket }, _) => _ = self.seats.seats.remove(&(link, socket)),
            (ToZone::Input { socket, seq, json }, _) => self.hold_input((link, socket), seq, &json),
            (ToZone::Pose { socket, data }, _) => self.hold_pose((link, socket), &data),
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
        if !self.mail.knows(zone) {
            return;
        }
        self.forget_transients_in(zone);
        self.gate.pass(Effect::ToPeer(zone, vec![ToZone::Greet(self.mail.greeting(zone))]));
    }

    pub fn peer_lost(&mut self, zone: ZoneId) {
        self.mail.knows(zone).then(|| self.mail.link_lost(zone));
        self.strip.link_lost(zone);
    }

    pub fn hear_peer(&mut self, zone: ZoneId, message: FromZone) {
        match message {
            _ if !self.mail.knows(zone) => return,
            FromZone::Frame(frame) => return self.strip.receive(zone, &frame),
            FromZone::Greet(theirs) => self.mail.accept_answer(zone, theirs),
            FromZone::Admitted(number) => self.mail.acknowledge(zone, number),
            FromZone::Reply { .. } | FromZone::Error { .. } | FromZone::Access(_) => {}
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
            Done::Measured(commit, bytes) => {
                (self.measures.commit, self.measures.journal_bytes) = (commit, bytes)
            }
            Done::Chunk(at, stored) => self.loading.arrived.push_back((at, stored)),
            Done::Census(ticket, census) => self.finish_census(ticket, &census),
            Done::Built(ticket, stored) => self.finish_glimpse(ticket, stored),
            Done::Asset(ticket, bytes) => {
                self.finish_asset(ticket, bytes.map_or(Reply::NotFound, Reply::Asset))
            }
            Done::Assets(ticket, sizes) => self.finish_asset(ticket, Reply::Assets(sizes)),
            Done::Copy(ticket, copied) => self.finish_copy(ticket, copied),
            Done::History(findings) => self.hear_history(findings),
        }
    }

    pub(crate) fn send_to_peer(&mut self, zone: ZoneId) {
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
        let stale = self.mail.is_stale().then_some("the zone's journal is not its latest");
        self.stopping.then_some("the zone is stopping").or(stale).or(backlogged)
    }

    /// Sends an error, which shows no edit and so need not wait for the disk.
    pub(crate) fn tell_now(&mut self, (link, socket): SeatId, id: Option<u64>, reason: String) {
        self.gate.pass(Effect::ToCaller(link, vec![FromZone::Error { socket, id, reason }]));
    }
}
