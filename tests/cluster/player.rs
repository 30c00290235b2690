//! A player on a bare WebSocket, who sends and reads the documented messages and nothing cleverer.

use crate::{
    api::Api,
    harness::{PATIENCE, assert_says},
};
use everzone_protocol::{
    Replica,
    play::{Encoding, ServerMessage},
};
use everzone_world::EntityId;
use serde_json::{Value, json};
use std::{collections::VecDeque, net::TcpStream, time::Instant};
use tokio_tungstenite::tungstenite::{
    self, ClientRequestBuilder, HandshakeError, Message, WebSocket,
};

pub struct Player {
    pub socket: WebSocket<TcpStream>,
    encoding: Encoding,
    pub replica: Replica,
    /// Welcomes, answers and errors that have arrived and not been taken.
    unread: VecDeque<Value>,
    pub welcome: Value,
    pub last_id: u64,
    /// The player's zone is away.
    pub waiting: bool,
}

pub fn place(at: [i32; 3], block: &str) -> Value {
    json!({"type": "place", "at": at, "block": block})
}

pub fn say(text: &str) -> Value {
    json!({"type": "say", "text": text})
}

pub fn items(action: &str, item: &str, count: u64) -> Value {
    json!({"type": action, "item": item, "count": count})
}

impl Player {
    pub fn connect(api: &Api, encoding: Encoding) -> Self {
        Self::handshake(api, TcpStream::connect(&api.address).unwrap(), encoding, None).unwrap()
    }

    /// Fails with the status and body of a refusal.
    pub fn handshake(
        api: &Api,
        stream: TcpStream,
        encoding: Encoding,
        forwarded_for: Option<&str>,
    ) -> Result<Self, String> {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_nodelay(true).unwrap();
        let url = format!("ws://{}/play", api.address).parse().unwrap();
        let request = ClientRequestBuilder::new(url).with_sub_protocol(encoding.subprotocol());
        let forward = |it: ClientRequestBuilder, hops| it.with_header("x-forwarded-for", hops);
        let request = forwarded_for.into_iter().fold(request, forward);
        let (socket, _) = tungstenite::client(request, stream).map_err(|error| match error {
            HandshakeError::Failure(tungstenite::Error::Http(it)) => {
                format!("{} {}", it.status(), String::from_utf8_lossy(it.body().as_ref().unwrap()))
            }
            other => panic!("{other}"),
        })?;
        let (replica, unread, welcome) = Default::default();
        Ok(Self { socket, encoding, replica, unread, welcome, last_id: 0, waiting: false })
    }

    /// Connects and sends one message.
    pub fn opening(api: &Api, message: Value) -> Self {
        let mut player = Self::connect(api, Encoding::Json);
        player.send(message);
        player
    }

    #[track_caller]
    pub fn join(api: &Api, name: &str) -> Self {
        Self::opening(api, json!({"type": "join", "name": name})).welcomed()
    }

    /// The same player on a new socket.
    #[track_caller]
    pub fn again(&self, api: &Api) -> Self {
        self.return_to(api).welcomed()
    }

    pub fn return_to(&self, api: &Api) -> Self {
        Self::opening(api, json!({"type": "join", "token": self.welcome["token"]}))
    }

    #[track_caller]
    pub fn welcomed(mut self) -> Self {
        self.welcome = self.next();
        assert_eq!(self.welcome["type"], "welcome", "{}", self.welcome);
        self.last_id = self.welcome["last_id"].as_u64().unwrap();
        self
    }

    pub fn frame(&self, message: &Value) -> Message {
        match self.encoding {
            Encoding::Json => message.to_string().into(),
            Encoding::Cbor => self.encoding.encode(message).into(),
        }
    }

    pub fn send(&mut self, message: Value) {
        self.socket.send(self.frame(&message)).unwrap();
    }

    pub fn send_action(&mut self, id: u64, action: &Value) {
        self.send(json!({"type": "action", "id": id, "action": action}));
    }

    /// Takes in one message. False once the socket has ended.
    fn read(&mut self, deadline: Instant, what: &str) -> bool {
        let message = self.socket.read();
        assert!(Instant::now() < deadline, "gave up waiting for {what}; has {:?}", self.unread);
        let (encoding, bytes) = match message {
            Ok(text @ Message::Text(_)) => (Encoding::Json, text.into_data()),
            Ok(Message::Binary(bytes)) => (Encoding::Cbor, bytes),
            Ok(Message::Close(_)) | Err(_) => return false,
            Ok(_) => return true,
        };
        match encoding.decode(&bytes).unwrap() {
            ServerMessage::Waiting { waiting } => self.waiting = waiting,
            message => self.replica.apply(&message).unwrap(),
        }
        if let Ok(message) = encoding.decode::<Value>(&bytes)
            && ["welcome", "ack", "refused", "error"].iter().any(|it| message["type"] == *it)
        {
            assert_eq!(encoding, self.encoding);
            self.unread.push_back(message);
        }
        true
    }

    /// The next welcome, answer or error, unless the socket ends first.
    pub fn try_next(&mut self) -> Option<Value> {
        let deadline = Instant::now() + PATIENCE;
        while self.unread.is_empty() && self.read(deadline, "a message") {}
        self.unread.pop_front()
    }

    #[track_caller]
    pub fn next(&mut self) -> Value {
        self.try_next().expect("the socket ended")
    }

    #[track_caller]
    pub fn see(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !holds(self) {
            assert!(self.read(deadline, what), "the socket ended before {what}: {:?}", self.unread);
        }
    }

    /// Requires the next message to be of this type, with these words in its reason.
    #[track_caller]
    pub fn expect(&mut self, kind: &str, reason: &str) -> Value {
        let message = self.next();
        assert_eq!(message["type"], kind, "{message}");
        assert_says(&message["reason"], reason);
        message
    }

    #[track_caller]
    pub fn expect_close(&mut self, reason: &str) {
        self.expect("error", reason);
        assert_eq!(self.try_next(), None);
    }

    #[track_caller]
    fn answer(&mut self, action: Value, kind: &str, reason: &str) -> Value {
        self.last_id += 1;
        self.send_action(self.last_id, &action);
        let answer = self.expect(kind, reason);
        assert_eq!(answer["id"], self.last_id);
        answer
    }

    /// Sends the next action, which must be acknowledged.
    #[track_caller]
    pub fn act(&mut self, action: Value) -> Value {
        self.answer(action, "ack", "")
    }

    #[track_caller]
    pub fn is_refused(&mut self, action: Value, reason: &str) -> Value {
        self.answer(action, "refused", reason)
    }

    pub fn entity(&self) -> EntityId {
        serde_json::from_value(self.welcome["entity"].clone()).unwrap()
    }

    pub fn position(&self) -> Option<[f64; 3]> {
        Some(self.replica.entity(self.entity())?.entity.position().to_array())
    }

    pub fn sees_block(&self, at: [i32; 3], block: &str) -> bool {
        self.replica.block(everzone_world::BlockPos(at)).is_some_and(|it| it.as_str() == block)
    }
}
