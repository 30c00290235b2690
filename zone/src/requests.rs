//! Answers gateways' requests: reads at once, and writes in the next tick.

use crate::{
    Effect, LinkId, Zone,
    limits::{HOLD_S, LOGINS_PER_S, LOOK_BLOCKS, REQUESTS},
    looks::Glimpse,
    players::instance,
};
use everzone_journal::{Batch, Built, Read};
use everzone_protocol::{
    link::FromZone,
    recording::{Scene, Terms},
    request::{Count, Order, Reply, Request},
};
use everzone_world::{
    Author, BlockPos, Census, EntityId, Fault, Name, Origin, Presence, Rules, Tick, Totals, Unit,
    World, limits::BONES,
};
use std::collections::BTreeMap;

/// Who asked, and their number for the request.
pub(crate) type Asker = (LinkId, u64);

/// What an answer still needs from the journal.
pub(crate) enum Awaited {
    Digest(Tick, Census),
    Scene(Box<Sight>),
    Count(Count),
    Glimpse(Glimpse),
    Asset,
    /// With the answer for if all goes well.
    Copy(Box<Reply>),
}

/// A scene, but for the chunks that are not loaded.
#[derive(Clone)]
pub(crate) struct Sight(Scene, Census);

impl Sight {
    pub fn of(world: &World, tick: Tick) -> Self {
        let players = world.dynamic_entities().filter_map(|(_, entity)| {
            Some((entity.avatar.as_ref()?.name, entity.position().to_array()))
        });
        let (census, time, slices) = (world.census(), world.time(), world.slices().clone());
        Self(
            Scene { tick, time, digest: census.digest(), slices, players: players.collect() },
            census,
        )
    }
}

#[derive(Default)]
pub(crate) struct Requests {
    for_tick: Vec<(Asker, Request)>,
    for_journal: BTreeMap<u64, (Asker, Awaited)>,
    tickets: u64,
    /// Counts and backups that are holding mail back, and the ticks that each may still do so.
    holds: BTreeMap<u64, u64>,
}

impl Requests {
    pub fn ticket(&mut self, asker: Asker, awaited: Awaited) -> u64 {
        self.tickets += 1;
        self.for_journal.insert(self.tickets, (asker, awaited));
        self.tickets
    }

    pub fn redeem(&mut self, ticket: u64) -> Option<(Asker, Awaited)> {
        self.for_journal.remove(&ticket)
    }

    pub fn release_mail(&mut self, hold: u64) {
        self.holds.remove(&hold);
    }

    /// Call once a tick.
    pub fn holds_mail(&mut self) -> bool {
        self.holds.retain(|_, ticks| {
            *ticks -= 1;
            *ticks > 0
        });
        !self.holds.is_empty()
    }
}

pub(crate) fn reply((link, id): Asker, reply: Reply) -> Effect {
    Effect::ToCaller(link, vec![FromZone::Reply { id, reply }])
}

impl Zone {
    pub(crate) fn ask(&mut self, asker: Asker, request: Request) {
        let waiting = self.requests.for_tick.len() + self.requests.for_journal.len();
        // So that a crowd at the door leaves room for operators.
        let most = if matches!(request, Request::Login(_)) { REQUESTS / 2 } else { REQUESTS };
        let busy = self.refusal().or((waiting >= most).then_some("too many requests are waiting"));
        match (request, busy) {
            (Request::Status, _) => {
                self.gate.pass(reply(asker, Reply::Status(Box::new(self.status()))))
            }
            (Request::Crash, _) => self.gate.pass(Effect::Crash),
            (_, Some(why)) => self.gate.pass(reply(asker, Reply::Unavailable(why.into()))),
            (Request::History(inquiry), None) => self.inquire(asker, inquiry),
            (Request::Recording(id, command), None) => self.command_recording(asker, id, command),
            (request, None) => {
                if let Some(answer) = self.read(asker, request) {
                    self.gate.hold(reply(asker, answer));
                }
            }
        }
    }

    /// None if the answer has to wait for the journal or for a tick.
    fn read(&mut self, asker: Asker, request: Request) -> Option<Reply> {
        match request {
            Request::Slices => return Some(Reply::Slices(self.world.slices().clone())),
            Request::Entity(id) => return Some(self.find_entity(id)),
            Request::Find(key) => return Some(self.find_account(key)),
            Request::Account(account) => return Some(self.describe_account(account)),
            Request::Roll(roll) => return Some(Reply::Roll(self.call_roll(roll))),
            Request::Look(look) => self.answer_with_glimpse(asker, Glimpse::of(&self.world, look)),
            Request::Assets(after, limit) => {
                let ticket = self.requests.ticket(asker, Awaited::Asset);
                self.gate.read(Read::Assets { ticket, after, limit });
            }
            Request::Hold(number) => {
                self.requests.holds.insert(number, HOLD_S * self.hz());
                return Some(Reply::Done);
            }
            Request::Block(at) if let Some(answer) = self.read_block(at) => return Some(answer),
            Request::Record(terms) => {
                let started =
                    self.start_recording(Terms { host: terms.host.or(self.host()), ..terms });
                return Some(started.err().unwrap_or_else(|| self.status_reply()));
            }
            Request::Matches => {
                let running = self.running_matches().map(|(id, it)| (id, it.clone()));
                return Some(Reply::Matches(running.collect()));
            }
            Request::Digest => {
                let tick = self.paused_at().unwrap_or(self.world.tick());
                self.await_census(asker, Awaited::Digest(tick, self.world.census()));
            }
            Request::Count(number) => {
                self.requests.release_mail(number);
                let held = self.present_census().items;
                let count = self.count(held);
                self.await_census(asker, Awaited::Count(count));
            }
            Request::Backup(id, step) => self.back_up(asker, id, step),
            Request::GetAsset(id) | Request::HasAsset(id) => {
                let bytes = matches!(request, Request::GetAsset(_));
                let ticket = self.requests.ticket(asker, Awaited::Asset);
                self.gate.read(Read::Asset { ticket, id, bytes });
            }
            request => self.requests.for_tick.push((asker, request)),
        }
        None
    }

    /// This zone's part of a cut, given the items in its world.
    pub(crate) fn count(&self, mut held: Totals) -> Count {
        [self.undos.escrow(), self.parked_items()].iter().for_each(|more| held.add(more));
        Count { held, ..self.mail.count(&self.world.plan().map) }
    }

    fn await_census(&mut self, asker: Asker, awaited: Awaited) {
        let ticket = self.requests.ticket(asker, awaited);
        self.gate.read(Read::Census { ticket, loaded: self.world.loaded_chunks() });
    }

    pub(crate) fn answer_with_scene(&mut self, asker: Asker, sight: Sight) {
        self.await_census(asker, Awaited::Scene(Box::new(sight)));
    }

    pub(crate) fn answer_with_glimpse(&mut self, asker: Asker, glimpse: Glimpse) {
        let chunks = glimpse.unloaded();
        let ticket = self.requests.ticket(asker, Awaited::Glimpse(glimpse));
        self.gate.read(Read::Built { ticket, chunks, budget: LOOK_BLOCKS });
    }

    pub(crate) fn finish_glimpse(&mut self, ticket: u64, stored: Vec<Built>) {
        if let Some((asker, Awaited::Glimpse(it))) = self.requests.redeem(ticket) {
            self.gate.pass(reply(asker, Reply::Seen(it.complete(stored))));
        }
    }

    /// The journal answers in order, so all that these show is durable.
    pub(crate) fn finish_census(&mut self, ticket: u64, unloaded: &Census) {
        let (asker, answer) = match self.requests.redeem(ticket) {
            Some((asker, Awaited::Digest(tick, mut census))) => {
                census.add(unloaded);
                let (digest, durable_digest) = (census.digest(), census.durable_digest());
                (asker, Reply::Digest { tick, digest, durable_digest })
            }
            Some((asker, Awaited::Scene(sight))) => {
                let Sight(scene, mut census) = *sight;
                census.add(unloaded);
                (asker, Reply::Scene(Scene { digest: census.digest(), ..scene }))
            }
            Some((asker, Awaited::Count(mut count))) => {
                count.held.add(&unloaded.items);
                (asker, Reply::Count(count))
            }
            _ => return,
        };
        self.gate.pass(reply(asker, answer));
    }

    pub(crate) fn finish_asset(&mut self, ticket: u64, answer: Reply) {
        if let Some((asker, _)) = self.requests.redeem(ticket) {
            self.gate.pass(reply(asker, answer));
        }
    }

    /// Returns the replies, which must wait for this tick's batch.
    pub(crate) fn serve_requests(&mut self, batch: &mut Batch, now_ms: u64) -> Vec<Effect> {
        let (mut replies, mut logins) = (Vec::new(), 0..LOGINS_PER_S.div_ceil(self.hz()));
        for (asker, request) in std::mem::take(&mut self.requests.for_tick) {
            let answer = match &request {
                Request::Login(login) => logins.next().map(|_| self.log_in(login)),
                &Request::Claim { key, account, proof } => Some(self.claim(key, account, proof)),
                Request::Access(petition) => Some(self.rule_on(petition, now_ms)),
                Request::Order { player, operator, order } => {
                    Some(self.obey(*player, *operator, order))
                }
                &Request::Block(at) => self.read_block(at),
                &Request::Instance { operator, asset, position } => {
                    Some(self.operate(operator, "instance_asset", |_, unit| {
                        unit.spawn_at_owner(instance(asset, position)).map(Reply::Found)
                    }))
                }
                Request::PutAsset(id, bytes) => {
                    batch.put_asset(*id, bytes.clone());
                    Some(Reply::Done)
                }
                Request::Snapshot => Some(self.refuse_in_pause().unwrap_or_else(|| {
                    self.scribe.ask_for_snapshot();
                    Reply::Done
                })),
                Request::StartMatch { host, options } => Some(self.make_match(*host, options)),
                Request::EndMatch if !self.id().is_match() => Some(Reply::NotFound),
                Request::EndMatch => {
                    self.begin_ending();
                    Some(Reply::Done)
                }
                _ => unreachable!("every other request is a read"),
            };
            match answer {
                Some(answer) => replies.push(reply(asker, answer)),
                None => self.requests.for_tick.push((asker, request)),
            }
        }
        replies
    }

    fn read_block(&mut self, at: BlockPos) -> Option<Reply> {
        if !self.world.plan().map.has_block(at) || !self.load_own(at.chunk()) {
            return Some(Reply::NotFound);
        }
        let (block, contents) = (self.world.block(at)?, self.world.contents(at.into()).cloned());
        Some(Reply::Block { block, contents })
    }

    /// A bone's id is a little above that of the entity that has it.
    fn find_entity(&self, id: EntityId) -> Reply {
        for bone in (0..=BONES).take_while(|&bone| u64::from(bone) <= id.0) {
            let root = EntityId(id.0 - u64::from(bone));
            if let Some(entity) = self.find_held(root).filter(|entity| bone <= entity.bones) {
                if let Some(zone) = self.match_of(root).filter(|_| bone == 0) {
                    return Reply::Elsewhere(Some(zone));
                }
                let online = self.world.presence(root) == Presence::Live;
                return Reply::Entity { entity: Box::new(entity.clone()), online };
            }
            if let Some(emigrant) = self.emigrants.get(&root).filter(|it| bone <= it.bones) {
                return Reply::Elsewhere(Some(emigrant.at.zone));
            }
        }
        match self.registrar(id) {
            Some(zone) if zone != self.id() => Reply::Elsewhere(None),
            _ => Reply::NotFound,
        }
    }

    fn obey(&mut self, player: EntityId, operator: Name, order: &Order) -> Reply {
        let is_in_match = self.id().is_match() && self.standings.contains_key(&player);
        match *order {
            Order::LeaveMatch if is_in_match => {
                self.send_home(player);
                Reply::Done
            }
            _ if self.id().is_match() && !is_in_match => Reply::Elsewhere(None),
            _ if self.find_held(player).is_none() => self.find_entity(player),
            Order::EnterMatch(id) => self.invite(player, id),
            _ if let Some(zone) = self.match_of(player) => Reply::Elsewhere(Some(zone)),
            Order::LeaveMatch => Reply::Conflict("that player is not in a match".into()),
            Order::Teleport(to) => {
                let reply = self.operate(operator, "teleport", |_, unit| {
                    unit.teleport(player, to.metres()).map(|()| Reply::Done)
                });
                // The margin is for those who walk. This goes to the zone that owns the place.
                if reply == Reply::Done {
                    self.send_to_owner(player);
                }
                reply
            }
            Order::Give { item, count } => self.operate(operator, "give", |rules, unit| {
                rules.allow_item(item)?;
                unit.mint(player, item, count).map(|()| Reply::Done)
            }),
        }
    }

    fn refuse_in_pause(&self) -> Option<Reply> {
        let (zone, Tick(shown)) = (self.id(), self.paused_at()?);
        let why = format!("zone {zone} is paused at tick {shown}; resume or cancel first");
        Some(Reply::Conflict(why))
    }

    /// Runs a unit in an operator's name.
    fn operate(
        &mut self,
        operator: Name,
        cause: &str,
        work: impl FnOnce(&dyn Rules, &mut Unit) -> Result<Reply, Fault>,
    ) -> Reply {
        if let Some(refusal) = self.refuse_in_pause() {
            return refusal;
        }
        let action = self.world.unique_number();
        let blame = Origin { author: Author::Operator(operator), action }.by(Name::new(cause));
        match self.world.run(&self.strip, blame, action, |unit| work(&*self.rules, unit)) {
            Ok(reply) => reply,
            Err(Fault::Wall) => Reply::Unavailable("the zone there is down, full or walled".into()),
            Err(fault) => Reply::Refused(fault.to_string()),
        }
    }
}
