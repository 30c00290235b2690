//! One socket's life: joining, following its player from zone to zone, and closing.

mod joining;
mod sanctions;

use crate::{
    Gateway, Unreachable, actions,
    actions::{Actions, Next},
    gateway::{Asker, Seat},
    limits::{JOIN_S, MESSAGE_BURST, MESSAGES_PER_S, PING_S},
    outgoing::{Outgoing, Relayed},
    visitors::Visit,
};
use actix_http::ws::OpCode;
use bytes::Bytes;
use everzone_protocol::{
    link::{Answer, PlayerNews, SessionId, SocketId, ToZone, Whereabouts},
    play::{ClientMessage, Encoding, ServerMessage, Welcome},
    pose,
    recording::Control,
    request::{Reply, Request},
};
use everzone_world::{Account, AssetId, ChunkPos, EntityId, Fault, Name, Pose, ZoneId, ZoneMap};
use joining::Joining;
use std::sync::Arc;

enum Phase {
    New,
    LoggingIn(Box<Joining>),
    Playing { player: EntityId, name: Name, session: SessionId, at: Whereabouts },
}

pub(crate) struct Session {
    pub socket: SocketId,
    pub out: Outgoing,
    pub actions: Actions,
    /// The centre of the view.
    pub view: Option<ChunkPos>,
    /// The map of the match that the view is of.
    pub arena: Option<ZoneMap>,
    /// The zone that it is attached to has answered.
    pub is_seated: bool,
    phase: Phase,
    visit: Option<Arc<Visit>>,
    /// Once the client has proved it.
    account: Option<Account>,
    is_muted: bool,
    /// Held until the player's zone has seated them.
    welcome: Option<Welcome>,
    input: Option<(u32, Box<str>)>,
    pose: Option<Box<Pose>>,
    /// The client has been told that its zone is away.
    waiting: bool,
    age_s: u64,
    allowance: u32,
}

impl Session {
    pub fn new(socket: SocketId, encoding: Encoding, visit: Option<Arc<Visit>>) -> Self {
        Self {
            socket,
            out: Outgoing::new(encoding),
            actions: Actions::default(),
            view: None,
            arena: None,
            is_seated: false,
            phase: Phase::New,
            visit,
            account: None,
            is_muted: false,
            welcome: None,
            input: None,
            pose: None,
            waiting: false,
            age_s: 0,
            allowance: MESSAGE_BURST,
        }
    }

    pub fn zone(&self) -> Option<ZoneId> {
        if let Phase::Playing { at, .. } = self.phase { Some(at.zone) } else { None }
    }

    fn next_action(&mut self) -> Option<Next> {
        let payer = self.visit.as_ref().zip(self.account);
        self.actions
            .next(|bytes| payer.is_none_or(|(visit, account)| visit.count_action(account, bytes)))
    }

    /// Returns whether the client is within its rate.
    pub fn spend(&mut self, bytes: usize) -> bool {
        let left = self.allowance.checked_sub(1 + (bytes >> 10) as u32);
        left.inspect(|&left| self.allowance = left).is_some()
    }
}

impl Gateway {
    pub(crate) fn hear_client(&mut self, seat: Seat, message: ClientMessage) {
        let session = &mut self.sessions[seat];
        match (message, matches!(session.phase, Phase::New)) {
            (ClientMessage::Join { name, token, claim, version }, true) => {
                self.join(seat, name, token, claim, version);
            }
            (ClientMessage::Pose { data }, false) => self.hold_pose(seat, data),
            (ClientMessage::Join { .. }, false) => self.error(seat, None, "this socket has joined"),
            (ClientMessage::Action { id, .. }, true) => self.error(seat, Some(id), "join first"),
            (_, true) => self.error(seat, None, "join first"),
            (ClientMessage::Seek { tick }, false) => self.control(seat, Control::Seek(tick)),
            (ClientMessage::Playback { speed }, false) => {
                self.control(seat, Control::Playback(speed))
            }
            (ClientMessage::Resume, false) => self.control(seat, Control::Resume),
            (ClientMessage::Cancel, false) => self.control(seat, Control::Cancel),
            (ClientMessage::Action { id, action }, false) => self.queue_action(seat, id, action),
            (ClientMessage::Input { seq, input }, false) => {
                session.input = Some((seq, input.to_string().into()));
                self.send_input(seat);
            }
        }
    }

    /// It is kept whole, for whichever zone has the player next.
    fn hold_pose(&mut self, seat: Seat, data: Bytes) {
        let session = &mut self.sessions[seat];
        let held = session.pose.get_or_insert_default();
        let Some(pose) = pose::apply(held, &data) else {
            // Every later pose would be read from the wrong one.
            return self.dismiss(seat, "a pose is malformed", true);
        };
        **held = pose;
        if let (Some(zone), socket) = (session.zone(), session.socket) {
            self.tell_zone(zone, ToZone::Pose { socket, data });
        }
    }

    fn control(&mut self, seat: Seat, control: Control) {
        let session = &self.sessions[seat];
        match session.zone().filter(|_| session.is_seated) {
            Some(zone) => self.tell_zone(zone, ToZone::Control { socket: session.socket, control }),
            None => self.error(seat, None, "the player is not in a running zone just now"),
        }
    }

    fn queue_action(&mut self, seat: Seat, id: u64, action: serde_json::Value) {
        let actions = &mut self.sessions[seat].actions;
        if id == 0 {
            return self.error(seat, None, "action ids count up from 1");
        } else if self.draining_s.is_some() {
            return self.error(seat, Some(id), "the server is stopping; send it again later");
        } else if actions.is_full() {
            return self.error(seat, Some(id), "too many actions are waiting; send it again later");
        }
        actions.push(id, actions::read(action));
        self.send_actions(seat);
    }

    pub(crate) fn asset_checked(
        &mut self,
        seat: Seat,
        asset: AssetId,
        reply: Result<Reply, Unreachable>,
    ) {
        let refusal = match reply {
            Ok(Reply::Asset(_)) => None,
            Ok(Reply::NotFound) => Some(format!("no asset {asset} has been uploaded")),
            _ => Some(Fault::Wall.to_string()),
        };
        self.sessions[seat].actions.checked(asset, refusal);
        self.send_actions(seat);
    }

    fn send_actions(&mut self, seat: Seat) {
        let Some(zone) = self.sessions[seat].zone() else { return };
        while let Some(next) = self.sessions[seat].next_action() {
            let socket = self.sessions[seat].socket;
            match next {
                Next::Send(id, act) => self.tell_zone(zone, ToZone::Act { socket, id, act }),
                Next::Check(asset) => {
                    let keeper = self.settings.map.keeper(asset);
                    self.ask_for(Asker::Asset(socket, asset), keeper, Request::HasAsset(asset));
                }
            }
        }
    }

    fn send_input(&mut self, seat: Seat) {
        let session = &self.sessions[seat];
        if let (Some(zone), Some((seq, json))) = (session.zone(), session.input.clone()) {
            self.tell_zone(zone, ToZone::Input { socket: session.socket, seq, json });
        }
    }

    /// Asks the player's zone for a seat, and sends it all that is unanswered.
    fn attach(&mut self, seat: Seat) {
        let this = &mut self.sessions[seat];
        let Phase::Playing { player, name, session, at } = this.phase else { return };
        let (socket, is_muted) = (this.socket, this.is_muted);
        let attach = ToZone::Attach { socket, player, name, session, crossings: at.crossings };
        this.actions.send_again();
        this.is_seated = false;
        self.call(at.zone);
        self.tell_zone(at.zone, attach);
        if is_muted {
            self.tell_zone(at.zone, ToZone::Mute { socket, is_muted });
        }
        self.send_input(seat);
        if let Some(pose) = &self.sessions[seat].pose {
            let data = pose::encode(&Pose::default(), pose).into();
            self.tell_zone(at.zone, ToZone::Pose { socket, data });
        }
        self.send_actions(seat);
        // A link to a match is made only now, and seldom takes long enough to be worth a word.
        if !self.is_up(at.zone) && !at.zone.is_match() {
            self.set_waiting(seat, true);
        }
    }

    /// A link to a zone has been made or lost.
    pub(crate) fn zone_changed(&mut self, seat: Seat, zone: ZoneId) {
        match self.sessions[seat].zone() {
            Some(own) if own == zone => self.attach(seat),
            Some(_) => {}
            None => self.log_in(seat),
        }
    }

    pub(crate) fn hear_news(&mut self, seat: Seat, zone: ZoneId, news: PlayerNews) {
        match news {
            PlayerNews::Attached { last_id, size_m } => {
                if let Some(welcome) = self.sessions[seat].welcome.take() {
                    self.out(seat).send(&ServerMessage::Welcome(Welcome { last_id, ..welcome }));
                }
                self.sessions[seat].is_seated = true;
                self.enter_world(seat, zone.is_match().then_some(zone), size_m);
                self.set_waiting(seat, false);
            }
            PlayerNews::Moved(to) => self.follow(seat, to),
            // Closing instead would cost a new guest their name, for they have no token yet.
            PlayerNews::Full => self.set_waiting(seat, true),
            PlayerNews::Replaced => {
                self.dismiss(seat, "the player has joined from elsewhere", false)
            }
            PlayerNews::At(cell) => self.move_view(seat, Some(cell)),
            PlayerNews::Message(message) => self.out(seat).relay(&mut Relayed::new(&message)),
            PlayerNews::InputApplied(seq) => self.out(seat).input_applied(seq),
            PlayerNews::Answer { id, answer } => self.finish_action(
                seat,
                id,
                match answer {
                    Answer::Ack(tick) => ServerMessage::Ack { id, tick },
                    Answer::Refused(reason) => ServerMessage::Refused { id, reason },
                },
            ),
            PlayerNews::Error { id: None, reason } => self.error(seat, None, &reason),
            PlayerNews::Error { id: Some(id), reason } => {
                self.finish_action(
                    seat,
                    id,
                    ServerMessage::Error { reason, id: Some(id), reconnect: None },
                );
            }
        }
    }

    /// Ends the view if it is of another match than this, or of the open world instead.
    fn enter_world(&mut self, seat: Seat, r#match: Option<ZoneId>, size: u32) {
        let arena = r#match.map(|zone| ZoneMap::solo(size, zone));
        if self.sessions[seat].arena != arena {
            self.move_view(seat, None);
            self.sessions[seat].arena = arena;
            self.out(seat).send(&ServerMessage::World { r#match, size });
        }
    }

    fn finish_action(&mut self, seat: Seat, id: u64, message: ServerMessage) {
        self.out(seat).send(&message);
        self.sessions[seat].actions.answered(id);
        self.send_actions(seat);
    }

    fn follow(&mut self, seat: Seat, to: Option<Whereabouts>) {
        let Phase::Playing { player, name, session, at } = self.sessions[seat].phase else {
            return;
        };
        // While the home zone is down, the last place heard of is the best guess.
        let home = self.settings.map.registrar(player).filter(|&home| self.is_up(home));
        let at = to.or(home.map(|zone| Whereabouts { zone, crossings: 0 })).unwrap_or(at);
        self.sessions[seat].phase = Phase::Playing { player, name, session, at };
        self.attach(seat);
    }

    fn set_waiting(&mut self, seat: Seat, waiting: bool) {
        if std::mem::replace(&mut self.sessions[seat].waiting, waiting) != waiting {
            self.out(seat).send(&ServerMessage::Waiting { waiting });
        }
    }

    pub(crate) fn error(&mut self, seat: Seat, id: Option<u64>, reason: &str) {
        self.out(seat).send(&ServerMessage::Error { reason: reason.into(), id, reconnect: None });
    }

    pub(crate) fn age(&mut self, seat: Seat) {
        let session = &mut self.sessions[seat];
        session.age_s += 1;
        session.allowance = MESSAGE_BURST.min(session.allowance + MESSAGES_PER_S);
        if matches!(session.phase, Phase::New) && session.age_s > JOIN_S {
            return self.dismiss(seat, &format!("no join came within {JOIN_S} s"), true);
        }
        if session.age_s.is_multiple_of(PING_S) {
            self.out(seat).control(OpCode::Ping, &[]);
        }
        if let Some(zone) = self.sessions[seat].zone().filter(|zone| zone.is_match()) {
            self.call(zone);
            // It may be over. The player's avatar in the open world will know.
            if !self.is_up(zone) {
                self.set_waiting(seat, true);
                self.follow(seat, None);
            }
        }
        self.send_actions(seat);
        self.log_in(seat);
    }
}
