//! One socket's life: joining, following its player from zone to zone, and closing.

use crate::{
    Gateway, Unreachable, actions,
    actions::Actions,
    gateway::{Asker, Seat},
    limits::{JOIN_S, MESSAGE_BURST, MESSAGES_PER_S, PING_S},
    outgoing::{Outgoing, Relayed},
};
use actix_http::ws::OpCode;
use everzone_protocol::{
    link::{Answer, PlayerNews, SessionId, SocketId, ToZone, Whereabouts},
    play::{ClientMessage, Encoding, ServerMessage, Welcome},
    recording::Control,
    request::{Reply, Request},
};
use everzone_world::{Account, AssetId, ChunkPos, EntityId, Fault, Name, ZoneId, ZoneMap};

enum Phase {
    New,
    /// `asked` is false while the home zone is down or busy.
    LoggingIn {
        account: Account,
        name: Option<Name>,
        secret: String,
        asked: bool,
    },
    Playing {
        player: EntityId,
        session: SessionId,
        at: Whereabouts,
    },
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
    /// Held until the player's zone has seated them.
    welcome: Option<Welcome>,
    input: Option<(u32, Box<str>)>,
    /// The client has been told that its zone is away.
    waiting: bool,
    age_s: u64,
    allowance: u32,
}

impl Session {
    pub fn new(socket: SocketId, encoding: Encoding) -> Self {
        Self {
            socket,
            out: Outgoing::new(encoding),
            actions: Actions::default(),
            view: None,
            arena: None,
            is_seated: false,
            phase: Phase::New,
            welcome: None,
            input: None,
            waiting: false,
            age_s: 0,
            allowance: MESSAGE_BURST,
        }
    }

    pub fn zone(&self) -> Option<ZoneId> {
        if let Phase::Playing { at, .. } = self.phase { Some(at.zone) } else { None }
    }

    /// Returns whether the client is within its rate.
    pub fn spend(&mut self, bytes: usize) -> bool {
        let left = self.allowance.checked_sub(1 + (bytes >> 10) as u32);
        left.inspect(|&left| self.allowance = left).is_some()
    }
}

/// The account, the name if it is new, and the secret.
fn credentials(
    name: Option<String>,
    token: Option<String>,
    claim: String,
) -> Result<(Account, Option<Name>, String), String> {
    let (account, new, secret) = match (&name, &token) {
        (Some(name), None) => (name.parse()?, Some(name.parse()?), &*claim),
        (None, Some(token)) => {
            let parts =
                token.rsplit_once('.').and_then(|(name, it)| Some((name.parse().ok()?, it)));
            let (account, secret) = parts.ok_or("the token is not one of this world's")?;
            return Ok((account, None, secret.into()));
        }
        _ => return Err("join takes either a name or a token".into()),
    };
    if !(32..=128).contains(&secret.len()) || !secret.bytes().all(|c| c.is_ascii_alphanumeric()) {
        return Err("a claim is 32 to 128 random letters and digits".into());
    }
    Ok((account, new, secret.into()))
}

impl Gateway {
    pub(crate) fn hear_client(&mut self, seat: Seat, message: ClientMessage) {
        let session = &mut self.sessions[seat];
        match (message, matches!(session.phase, Phase::New)) {
            (ClientMessage::Join { name, token, claim }, true) => {
                match credentials(name, token, claim.unwrap_or_else(|| self.new_secret())) {
                    Ok((account, name, secret)) => {
                        let phase = Phase::LoggingIn { account, name, secret, asked: false };
                        self.sessions[seat].phase = phase;
                        self.log_in(seat);
                    }
                    Err(reason) => self.dismiss(seat, &reason, false),
                }
            }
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
        if let Some(asset) = actions.push(id, actions::read(action)) {
            let asker = Asker::Asset(self.sessions[seat].socket, asset);
            self.ask_for(asker, self.settings.map.keeper(asset), Request::HasAsset(asset));
        }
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
        while let Some((id, act)) = self.sessions[seat].actions.next_to_send() {
            self.tell_zone(zone, ToZone::Act { socket: self.sessions[seat].socket, id, act });
        }
    }

    fn send_input(&mut self, seat: Seat) {
        let session = &self.sessions[seat];
        if let (Some(zone), Some((seq, json))) = (session.zone(), session.input.clone()) {
            self.tell_zone(zone, ToZone::Input { socket: session.socket, seq, json });
        }
    }

    fn log_in(&mut self, seat: Seat) {
        let session = &mut self.sessions[seat];
        if let Phase::LoggingIn { account, name, secret, asked: asked @ false } = &mut session.phase
        {
            *asked = true;
            let (account, name, proof) = (*account, *name, blake3::hash(secret.as_bytes()).into());
            let (asker, home) = (Asker::Login(session.socket), self.settings.map.home(account));
            self.ask_for(asker, home, Request::Login { account, name, proof });
        }
    }

    pub(crate) fn logged_in(&mut self, seat: Seat, reply: Result<Reply, Unreachable>) {
        let this = &mut self.sessions[seat];
        let Phase::LoggingIn { account, secret, asked, .. } = &mut this.phase else { return };
        match reply {
            Ok(Reply::LoggedIn { player, name, session, at }) => {
                this.welcome = Some(Welcome {
                    player: name,
                    token: format!("{account}.{secret}"),
                    last_id: 0,
                    entity: player,
                    tick_hz: self.settings.tick_hz,
                    size: self.settings.map.size_m(),
                });
                this.phase = Phase::Playing { player, session, at };
                self.attach(seat);
            }
            Ok(Reply::Refused(reason)) => self.dismiss(seat, &reason, false),
            _ => {
                *asked = false;
                self.set_waiting(seat, true);
            }
        }
    }

    /// Asks the player's zone for a seat, and sends it all that is unanswered.
    fn attach(&mut self, seat: Seat) {
        let this = &mut self.sessions[seat];
        let Phase::Playing { player, session, at } = this.phase else { return };
        let attach =
            ToZone::Attach { socket: this.socket, player, session, crossings: at.crossings };
        this.actions.send_again();
        this.is_seated = false;
        self.call(at.zone);
        self.tell_zone(at.zone, attach);
        self.send_input(seat);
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
        let Phase::Playing { player, session, at } = self.sessions[seat].phase else { return };
        // While the home zone is down, the last place heard of is the best guess.
        let home = player.birthplace().filter(|&home| self.is_up(home));
        let at = to.or(home.map(|zone| Whereabouts { zone, crossings: 0 })).unwrap_or(at);
        self.sessions[seat].phase = Phase::Playing { player, session, at };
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
        self.log_in(seat);
    }
}
