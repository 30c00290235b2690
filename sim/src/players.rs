//! Clients: real sessions, whose bytes go through real gateways.

use crate::{Cluster, GatewayId, Node, Player, net::Wire};
use actix_http::ws::{OpCode, Parser};
use bytes::{Bytes, BytesMut};
use everzone_client::{ActionHandle, Answer, Control, Encoding, Event, Login, Replica, Session};
use everzone_protocol::{
    link::SocketId,
    play::{ClientMessage, ServerMessage},
};
use everzone_world::{Data, Entity, EntityId, Name, Pose, ZoneId};
use serde::Serialize;
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hash,
};

/// A message this long is likely a chunk, which is slow to decode and comes again and again.
const CHUNK_BYTES: usize = 1024;

type Observer = Box<dyn FnMut(&Replica, u64)>;

pub(crate) struct Client {
    pub session: Session,
    /// The gateway that it wants to be connected to.
    pub gateway: Option<GatewayId>,
    socket: Option<u64>,
    encoding: Encoding,
    answers: BTreeMap<ActionHandle, Answer>,
    /// The ids of its actions that the engine carries out without the game.
    unmarked: BTreeSet<u64>,
    told: Vec<ServerMessage>,
    occurrences: usize,
    messages: Vec<(Name, Data)>,
    observer: Option<Observer>,
}

impl Cluster {
    /// Starts a session, without waiting for it.
    pub fn connect(&mut self, name: &str, gateway: GatewayId) -> Player {
        self.clients.push(Client {
            session: Session::new(Login::Guest { name: name.into(), claim: "0".repeat(32) }),
            gateway: Some(gateway),
            socket: None,
            encoding: self.options.encodings[self.clients.len() % self.options.encodings.len()],
            answers: BTreeMap::new(),
            unmarked: BTreeSet::new(),
            told: Vec::new(),
            occurrences: 0,
            messages: Vec::new(),
            observer: None,
        });
        Player(self.clients.len() - 1)
    }

    /// Joins by way of the first gateway, and waits for the welcome.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> Player {
        let player = self.connect(name, GatewayId(0));
        self.run_until(|it| it.session(player).is_playing());
        player
    }

    /// Closes the player's socket. They stay away until they [`reconnect`](Self::reconnect).
    pub fn leave(&mut self, player: Player) {
        self.trace(format_args!("{player:?} closes their socket"));
        self.clients[player.0].gateway = None;
        self.hang_up_client(player);
    }

    pub fn reconnect(&mut self, player: Player, gateway: GatewayId) {
        self.leave(player);
        self.clients[player.0].gateway = Some(gateway);
    }

    /// Sends an action, without waiting for its [`answer`](Self::answer).
    pub fn send(&mut self, player: Player, action: impl Serialize) -> ActionHandle {
        let action = serde_json::to_value(action).expect("an action is JSON");
        self.clients[player.0].session.act(action)
    }

    pub fn answer(&self, player: Player, action: ActionHandle) -> Option<&Answer> {
        self.clients[player.0].answers.get(&action)
    }

    #[track_caller]
    pub fn wait_for(&mut self, player: Player, action: ActionHandle) -> Answer {
        self.wait(|it| it.answer(player, action).cloned().ok_or("an action has no answer".into()))
    }

    /// Sends an action and waits for its answer.
    #[track_caller]
    pub fn act(&mut self, player: Player, action: impl Serialize) -> Answer {
        let action = self.send(player, action);
        self.wait_for(player, action)
    }

    /// Holds an input until the next.
    pub fn input(&mut self, player: Player, input: impl Serialize) {
        let input = serde_json::to_value(input).expect("an input is JSON");
        self.clients[player.0].session.input(input);
    }

    /// Holds the player's bones in a pose until the next.
    pub fn pose(&mut self, player: Player, pose: Pose) {
        self.clients[player.0].session.pose(pose);
    }

    /// Steers the recording that the player hosts.
    pub fn control(&mut self, player: Player, control: Control) {
        self.clients[player.0].session.control(control);
    }

    /// Writes to the player's socket behind their session's back.
    pub fn send_raw(&mut self, player: Player, message: &ClientMessage) {
        let client = &mut self.clients[player.0];
        if let ClientMessage::Action { id, action } = message
            && action["type"] == "leave_match"
        {
            client.unmarked.insert(*id);
        }
        if let Some(wire) = client.socket.and_then(|socket| self.sockets.get_mut(&socket)) {
            wire.up.send(&self.net, client.encoding.encode(message).into());
        }
    }

    /// Every welcome, answer, error and notice of waiting that the player has been sent.
    pub fn told(&self, player: Player) -> &[ServerMessage] {
        &self.clients[player.0].told
    }

    /// How many occurrences the player has heard of.
    pub fn occurrences(&self, player: Player) -> usize {
        self.clients[player.0].occurrences
    }

    /// Every message that the game has sent the player.
    pub fn messages(&self, player: Player) -> &[(Name, Data)] {
        &self.clients[player.0].messages
    }

    /// Calls `observer` with the replica and the time, after each message that the player applies.
    pub fn observe(&mut self, player: Player, observer: impl FnMut(&Replica, u64) + 'static) {
        self.clients[player.0].observer = Some(Box::new(observer));
    }

    pub fn session(&self, player: Player) -> &Session {
        &self.clients[player.0].session
    }

    pub fn replica(&self, player: Player) -> &Replica {
        self.session(player).replica()
    }

    #[track_caller]
    pub fn id_of(&self, player: Player) -> EntityId {
        self.session(player).welcome().expect("the player has been welcomed").entity
    }

    /// The player's entity, as its zone has it.
    #[track_caller]
    pub fn avatar(&self, player: Player) -> &Entity {
        self.entity(self.id_of(player)).expect("a running zone holds the player").1
    }

    /// The zone that has the player, or that they are on their way to, as far as is committed.
    #[track_caller]
    pub fn zone_of(&self, player: Player) -> ZoneId {
        let id = self.id_of(player);
        let holder = self.entity(id).filter(|_| self.ledger.is_off).map(|(zone, _)| zone);
        let unchecked = id.birthplace().filter(|_| self.ledger.is_off);
        holder.or(unchecked).or(self.ledger.open.zone_of(id)).expect("the player is committed")
    }

    pub(crate) fn hang_up_client(&mut self, player: Player) {
        let client = &mut self.clients[player.0];
        if let Some(wire) = client.socket.take().and_then(|socket| self.sockets.get_mut(&socket)) {
            wire.hang_up(&self.net, player.into());
        }
        client.session.disconnected();
    }

    pub(crate) fn dial_sockets(&mut self) {
        for player in (0..self.clients.len()).map(Player) {
            let Client { gateway, socket, encoding, ref session, .. } = self.clients[player.0];
            if let (Some(gateway), None, None) = (gateway, socket, session.closed())
                && self.is_running(gateway)
                && !self.net.partitions.contains(&(player.into(), gateway.into()))
            {
                let socket = self.number();
                self.trace(format_args!("{player:?} opens socket {socket} on {gateway:?}"));
                self.sockets.insert(socket, Wire::new(player.into(), gateway.into()));
                self.clients[player.0].socket = Some(socket);
                self.clients[player.0].session.connected();
                self.tell_gateway(gateway, |it| it.opened(SocketId(socket), encoding));
            }
        }
    }

    pub(crate) fn carry_sockets(&mut self) {
        let busy = self.sockets.iter().filter(|(_, wire)| wire.due_ms(&self.net).is_some());
        let busy: Vec<_> = busy.map(|(&number, it)| (number, it.up.from, it.up.to)).collect();
        for (number, from, to) in busy {
            let (Node::Player(player), Node::Gateway(gateway)) = (from, to) else {
                unreachable!("sockets lead from players to gateways")
            };
            let (socket, encoding) = (SocketId(number), self.clients[player.0].encoding);
            while let Some(wire) = self.sockets.get_mut(&number)
                && let Some(payload) = wire.up.receive(&self.net)
            {
                payload.is_none().then(|| wire.hang_up(&self.net, to));
                self.tell_gateway(gateway, |gateway| match payload {
                    Some(payload) => gateway.hear_socket(socket, encoding, &payload),
                    None => gateway.close(socket, None),
                });
            }
            while let Some(wire) = self.sockets.get_mut(&number)
                && let Some(bytes) = wire.down.receive(&self.net)
            {
                match bytes {
                    Some(bytes) => self.read_frames(player, bytes),
                    None => self.hang_up_client(player),
                }
            }
        }
        self.sockets.retain(|_, wire| !wire.is_finished());
    }

    fn read_frames(&mut self, player: Player, bytes: Bytes) {
        (self.now_ms(), &bytes).hash(&mut self.hasher);
        let mut bytes = BytesMut::from(bytes);
        while !bytes.is_empty() {
            let frame = Parser::parse(&mut bytes, false, usize::MAX).ok().flatten();
            let (encoding, payload) = match frame.expect("a write holds whole frames") {
                (_, OpCode::Text, Some(payload)) => (Encoding::Json, payload),
                (_, OpCode::Binary, Some(payload)) => (Encoding::Cbor, payload),
                _ => continue,
            };
            let decode = |payload: &BytesMut| encoding.decode(payload).expect("it can be read");
            let message = match payload.len() {
                ..CHUNK_BYTES => decode(&payload),
                _ => self.decoded.entry(payload).or_insert_with_key(decode).clone(),
            };
            self.receive(player, message);
        }
    }

    fn receive(&mut self, player: Player, message: ServerMessage) {
        use ServerMessage::*;
        if !matches!(message, Chunk(_) | Motion { .. }) {
            self.trace(format_args!("to {player:?}: {message:?}"));
        }
        let client = &mut self.clients[player.0];
        if let Welcome(_) | Ack { .. } | Refused { .. } | Error { .. } | Waiting { .. } = message {
            client.told.push(message.clone());
        }
        self.ledger.check_shown(&client.session, &message, |id| !client.unmarked.contains(&id));
        client.session.receive(message).expect("the replica takes the message");
        if let Some(observer) = &mut client.observer {
            observer(client.session.replica(), self.net.now_ms);
        }
    }

    pub(crate) fn run_clients(&mut self, second: bool) {
        for player in (0..self.clients.len()).map(Player) {
            let client = &mut self.clients[player.0];
            second.then(|| client.session.second());
            while let Some(event) = client.session.poll_event() {
                match event {
                    Event::Answer { action, answer } => _ = client.answers.insert(action, answer),
                    Event::Message { name, data } => client.messages.push((name, data)),
                    Event::Occurrence { .. } => client.occurrences += 1,
                    _ => {}
                }
            }
            if client.session.closed().is_some() {
                self.hang_up_client(player);
            }
            while let Some(message) = self.clients[player.0].session.poll_message() {
                self.send_raw(player, &message);
            }
        }
    }
}
