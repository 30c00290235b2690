//! A gateway's state, and what goes into it.

use crate::{
    JwtKey,
    access::Access,
    limits::{DRAIN_S, MESSAGES_PER_S},
    links::Links,
    session::Session,
    visitors::Visit,
};
use actix_http::ws::{CloseCode, OpCode};
use bytes::Bytes;
use everzone_protocol::{
    access::KEEPER,
    link::{FromZone, PlayerNews, SocketId, ToZone},
    play::{ClientMessage, Encoding, ServerMessage},
    request::{Reply, Request},
};
use everzone_world::{AssetId, ZoneId, ZoneMap};
use rustc_hash::FxHashMap;
use slab::Slab;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Settings {
    pub map: ZoneMap,
    pub tick_hz: u32,
    /// A player sees this many cells each way from their own.
    pub view_cells: i32,
}

/// Who may play. By default anyone.
#[derive(Clone, Debug)]
pub struct Policy {
    pub guests: bool,
    pub jwt_key: Option<JwtKey>,
}

impl Default for Policy {
    fn default() -> Self {
        Self { guests: true, jwt_key: None }
    }
}

/// What a gateway needs done, in order.
#[derive(Debug)]
pub enum Effect {
    /// Whole WebSocket frames.
    Write(SocketId, Bytes),
    /// Once what was written has gone.
    Close(SocketId),
    ToZone(ZoneId, Vec<ToZone>),
    /// Keep a link to this match, as to every zone of the open world, until it is hung up.
    Call(ZoneId),
    HangUp(ZoneId),
    /// To [`Gateway::ask`], with its ticket.
    Reply(u64, Result<Reply, Unreachable>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreachable {
    /// The zone is down, and did nothing.
    NotSent,
    /// The link broke, and the zone may or may not have done it.
    Lost,
}

/// A session's index.
pub(crate) type Seat = usize;

pub(crate) enum Asker {
    Api(u64),
    Login(SocketId),
    Asset(SocketId, AssetId),
}

pub struct Gateway {
    pub(crate) settings: Settings,
    pub(crate) policy: Policy,
    /// None until zone 0 has first been heard from.
    pub(crate) access: Option<Access>,
    pub(crate) zones: Links,
    pub(crate) sessions: Slab<Session>,
    seats: FxHashMap<SocketId, Seat>,
    pub(crate) unflushed: Vec<Seat>,
    pub(crate) effects: Vec<Effect>,
    /// Something for a zone should not wait for company.
    pub(crate) urgent: bool,
    has_inputs: bool,
    /// Seconds since it was told to stop.
    pub(crate) draining_s: Option<u64>,
    secrets: blake3::OutputReader,
    questions: u64,
}

impl Gateway {
    /// New guests' secrets are drawn from `seed`, which must be random and kept nowhere.
    pub fn new(settings: Settings, seed: [u8; 32]) -> Self {
        Self {
            zones: Links::new(&settings.map),
            settings,
            policy: Policy::default(),
            access: None,
            sessions: Slab::new(),
            seats: FxHashMap::default(),
            unflushed: Vec::new(),
            effects: Vec::new(),
            urgent: false,
            has_inputs: false,
            draining_s: None,
            secrets: blake3::Hasher::new_keyed(&seed).finalize_xof(),
            questions: 0,
        }
    }

    pub fn with_policy(self, policy: Policy) -> Self {
        Self { policy, ..self }
    }

    pub(crate) fn new_secret(&mut self) -> String {
        let mut secret = [0; 16];
        self.secrets.fill(&mut secret);
        hex::encode(secret)
    }

    /// Takes what the gateway needs done. Call it after anything below.
    pub fn effects(&mut self) -> Vec<Effect> {
        if self.urgent {
            self.send_to_zones();
        }
        std::mem::take(&mut self.effects)
    }

    /// Whether a [`send_to_zones`](Self::send_to_zones) is owed.
    pub fn has_inputs(&self) -> bool {
        self.has_inputs
    }

    /// Lets what is urgent wait with the inputs, for a zone that is behind.
    pub(crate) fn defer(&mut self) {
        self.has_inputs |= std::mem::take(&mut self.urgent);
    }

    pub fn send_to_zones(&mut self) {
        (self.urgent, self.has_inputs) = (false, false);
        for (zone, link) in self.zones.iter_mut().filter(|(_, link)| link.up) {
            link.outbox.extend(link.watchers.take_request());
            if !link.outbox.is_empty() {
                self.effects.push(Effect::ToZone(zone, std::mem::take(&mut link.outbox)));
            }
        }
    }

    pub(crate) fn is_up(&self, zone: ZoneId) -> bool {
        self.zones.get(zone).is_some_and(|link| link.up)
    }

    /// Has a link made to a match, unless there is one.
    pub(crate) fn call(&mut self, zone: ZoneId) {
        if zone.is_match() && self.settings.map.has_zone(zone.maker()) && self.zones.want(zone) {
            self.effects.push(Effect::Call(zone));
        }
    }

    /// Dropped if the zone is down: sessions say it all again when it is back.
    pub(crate) fn tell_zone(&mut self, zone: ZoneId, message: ToZone) {
        if self.is_up(zone) {
            self.urgent |= !matches!(message, ToZone::Input { .. } | ToZone::Pose { .. });
            self.has_inputs = true;
            self.zones[zone].outbox.push(message);
        }
    }

    /// `socket` must never have been used before.
    pub fn opened(&mut self, socket: SocketId, encoding: Encoding) {
        self.opened_on(socket, encoding, None);
    }

    pub(crate) fn opened_on(
        &mut self,
        socket: SocketId,
        encoding: Encoding,
        visit: Option<Arc<Visit>>,
    ) {
        let seat = self.sessions.insert(Session::new(socket, encoding, visit));
        self.seats.insert(socket, seat);
        self.drain();
    }

    /// A whole WebSocket message. `encoding` is JSON for text and CBOR for binary.
    pub fn hear_socket(&mut self, socket: SocketId, encoding: Encoding, payload: &[u8]) {
        let Some(seat) = self.admit(socket, payload) else { return };
        let agreed = self.sessions[seat].out.encoding;
        let message = match encoding == agreed {
            true => encoding.decode(payload),
            false => match encoding.decode(payload) {
                Ok(pose @ ClientMessage::Pose { .. }) => Ok(pose),
                _ => Err(format!("it is the wrong kind of frame for {}", agreed.subprotocol())),
            },
        };
        match message {
            Ok(message) => self.hear_client(seat, message),
            Err(mut cause) => {
                // It may quote the message.
                cause.truncate(cause.floor_char_boundary(200));
                self.error(seat, None, &format!("the message cannot be read: {cause}"));
            }
        }
    }

    pub fn pinged(&mut self, socket: SocketId, payload: &[u8]) {
        if let Some(seat) = self.admit(socket, payload) {
            self.out(seat).control(OpCode::Pong, payload);
        }
    }

    /// Counts a frame against its socket's rate.
    pub(crate) fn admit(&mut self, socket: SocketId, payload: &[u8]) -> Option<Seat> {
        let seat = *self.seats.get(&socket)?;
        if !self.sessions[seat].spend(payload.len()) {
            self.dismiss(
                seat,
                &format!("more than {MESSAGES_PER_S} messages or KiB a second"),
                true,
            );
            return None;
        }
        Some(seat)
    }

    /// The socket has closed, or with a `reason`, is to be closed for it.
    pub fn close(&mut self, socket: SocketId, reason: Option<&str>) {
        match (self.seats.get(&socket), reason) {
            (Some(&seat), Some(reason)) => self.dismiss(seat, reason, true),
            (Some(&seat), None) => self.end(seat, CloseCode::Normal),
            (None, _) => {}
        }
    }

    pub(crate) fn dismiss(&mut self, seat: Seat, reason: &str, reconnect: bool) {
        let (reason, reconnect) = (reason.into(), Some(reconnect));
        self.out(seat).send(&ServerMessage::Error { reason, id: None, reconnect });
        self.end(seat, if self.draining_s.is_some() { CloseCode::Away } else { CloseCode::Policy });
    }

    fn end(&mut self, seat: Seat, code: CloseCode) {
        self.move_view(seat, None);
        let mut session = self.sessions.remove(seat);
        let socket = session.socket;
        self.seats.remove(&socket);
        if let Some(zone) = session.zone() {
            self.tell_zone(zone, ToZone::Detach { socket });
        }
        session.out.close(code);
        self.effects.push(Effect::Write(socket, session.out.take(&mut Vec::new())));
        self.effects.push(Effect::Close(socket));
    }

    pub(crate) fn all_seats(&self) -> Vec<Seat> {
        self.sessions.iter().map(|(seat, _)| seat).collect()
    }

    pub fn zone_linked(&mut self, zone: ZoneId) {
        self.zones[zone].up = true;
        self.urgent = true;
        if zone == KEEPER {
            self.tell_zone(zone, ToZone::FollowAccess);
        }
        self.all_seats().into_iter().for_each(|seat| self.zone_changed(seat, zone));
    }

    pub fn zone_lost(&mut self, zone: ZoneId) {
        let link = &mut self.zones[zone];
        link.up = false;
        link.outbox.clear();
        link.watchers.reset();
        for asker in std::mem::take(&mut link.asked).into_values() {
            self.answer(asker, Err(Unreachable::Lost));
        }
        self.all_seats().into_iter().for_each(|seat| self.zone_changed(seat, zone));
    }

    pub fn hear_zone(&mut self, zone: ZoneId, message: FromZone) {
        match message {
            FromZone::Frame(frame) => self.hear_frame(zone, frame),
            FromZone::Access(update) => self.hear_access(update),
            FromZone::Reply { id, reply } => {
                if let Some(asker) = self.zones[zone].asked.remove(&id) {
                    self.answer(asker, Ok(reply));
                }
            }
            FromZone::Error { socket, id, reason } => {
                self.hear_about(zone, socket, PlayerNews::Error { id, reason });
            }
            FromZone::Greet(_) | FromZone::Admitted(_) => {}
        }
        self.drain();
    }

    pub(crate) fn hear_about(&mut self, zone: ZoneId, socket: SocketId, news: PlayerNews) {
        if let Some(&seat) = self.seats.get(&socket)
            && self.sessions[seat].zone() == Some(zone)
        {
            self.hear_news(seat, zone, news);
        }
    }

    /// Sends a request for the HTTP API. [`Effect::Reply`] answers it.
    pub fn ask(&mut self, ticket: u64, zone: ZoneId, request: Request) {
        self.ask_for(Asker::Api(ticket), zone, request);
    }

    pub(crate) fn ask_for(&mut self, asker: Asker, zone: ZoneId, request: Request) {
        self.call(zone);
        if !self.is_up(zone) {
            return self.answer(asker, Err(Unreachable::NotSent));
        }
        self.questions += 1;
        self.zones[zone].asked.insert(self.questions, asker);
        self.tell_zone(zone, ToZone::Ask { id: self.questions, request });
    }

    fn answer(&mut self, asker: Asker, reply: Result<Reply, Unreachable>) {
        match asker {
            Asker::Api(ticket) => self.effects.push(Effect::Reply(ticket, reply)),
            Asker::Login(socket) if let Some(&seat) = self.seats.get(&socket) => {
                self.logged_in(seat, reply);
            }
            Asker::Asset(socket, asset) if let Some(&seat) = self.seats.get(&socket) => {
                self.asset_checked(seat, asset, reply);
            }
            Asker::Login(_) | Asker::Asset(..) => {}
        }
    }

    /// Call once a second.
    pub fn second(&mut self) {
        self.draining_s = self.draining_s.map(|seconds| seconds + 1);
        self.drain();
        self.all_seats().into_iter().for_each(|seat| self.age(seat));
        self.effects.extend(self.zones.drop_idle().into_iter().map(Effect::HangUp));
    }

    /// Takes no more actions, and closes each socket once those under way are answered.
    pub fn stop(&mut self) {
        self.draining_s.get_or_insert(0);
        self.drain();
    }

    fn drain(&mut self) {
        let Some(seconds) = self.draining_s else { return };
        for seat in self.all_seats() {
            if self.sessions[seat].actions.is_empty() || seconds >= DRAIN_S {
                self.dismiss(seat, "the server is stopping", true);
            }
        }
    }
}
