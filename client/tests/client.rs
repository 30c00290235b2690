//! The client and the bot runner over real sockets, against a scripted gateway.

use everzone_client::{
    Answer, Client, Encoding, Error, Login, Replica, Welcome,
    bots::{self, Bot, Decision, Options},
};
use everzone_protocol::play::{ClientMessage, ServerMessage};
use everzone_world::{ChunkPos, EntityId, Name, Tick};
use futures_util::{SinkExt, StreamExt};
use std::time::Duration;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::oneshot,
    time::timeout,
};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async,
    tungstenite::{
        Message,
        handshake::server::{Callback, ErrorResponse, Request, Response},
    },
};

const DEADLINE: Duration = Duration::from_secs(60);

struct Gateway {
    listener: TcpListener,
    url: String,
    encoding: Encoding,
}

struct Handshake(Encoding);

impl Callback for Handshake {
    fn on_request(self, request: &Request, mut reply: Response) -> Result<Response, ErrorResponse> {
        const HEADER: &str = "sec-websocket-protocol";
        assert_eq!(request.uri().path(), "/play");
        assert_eq!(request.headers()[HEADER], self.0.subprotocol());
        reply.headers_mut().insert(HEADER, request.headers()[HEADER].clone());
        Ok(reply)
    }
}

impl Gateway {
    async fn new(encoding: Encoding) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener, encoding }
    }

    /// The next connection, once it has asked to join.
    async fn accept(&self) -> Peer {
        let (stream, _) = timeout(DEADLINE, self.listener.accept()).await.unwrap().unwrap();
        let socket = accept_hdr_async(stream, Handshake(self.encoding)).await.unwrap();
        let mut peer = Peer { socket, encoding: self.encoding };
        assert!(matches!(peer.hear().await, ClientMessage::Join { .. }));
        peer
    }

    async fn welcome(&self) -> Peer {
        let (mut peer, player, token) = (self.accept().await, Name::new("ada"), "token".into());
        let welcome = Welcome {
            player,
            token,
            last_id: 0,
            entity: EntityId(1),
            tick_hz: 20,
            size: 64,
            game: "game".into(),
            version: 1,
        };
        peer.say(ServerMessage::Welcome(welcome)).await;
        peer
    }

    async fn join(&self, url: &str) -> (Client, Peer) {
        let client = Client::connect(url, Login::guest("ada"), self.encoding);
        let (client, peer) = tokio::join!(client, self.welcome());
        (client.unwrap(), peer)
    }
}

struct Peer {
    socket: WebSocketStream<TcpStream>,
    encoding: Encoding,
}

impl Peer {
    async fn frame(&mut self) -> Message {
        timeout(DEADLINE, self.socket.next()).await.unwrap().unwrap().unwrap()
    }

    async fn hear(&mut self) -> ClientMessage {
        let frame = self.frame().await;
        assert_eq!(frame.is_text(), self.encoding == Encoding::Json);
        self.encoding.decode(&frame.into_data()).unwrap()
    }

    async fn expect_action(&mut self, expected: u64) {
        assert!(matches!(self.hear().await, ClientMessage::Action { id, .. } if id == expected));
    }

    async fn say(&mut self, message: ServerMessage) {
        let bytes = self.encoding.encode(&message);
        let frame = match self.encoding {
            Encoding::Cbor => Message::binary(bytes),
            Encoding::Json => Message::text(String::from_utf8(bytes).unwrap()),
        };
        self.socket.send(frame).await.unwrap();
    }

    async fn dismiss(&mut self, reason: &str) {
        let reason = reason.into();
        self.say(ServerMessage::Error { reason, id: None, reconnect: Some(false) }).await;
    }
}

#[tokio::test]
async fn actions_in_flight_are_answered_across_a_lost_connection_in_both_encodings() {
    for encoding in Encoding::ALL {
        let gateway = Gateway::new(encoding).await;
        let (client, mut peer) = gateway.join(&gateway.url).await;
        let (first, second) = (client.act(&"first"), client.act(&"second"));
        peer.expect_action(1).await;
        drop(peer);

        let mut peer = gateway.welcome().await;
        peer.expect_action(1).await;
        peer.expect_action(2).await;
        peer.say(ServerMessage::Ack { id: 1, tick: Tick(7) }).await;
        peer.say(ServerMessage::Refused { id: 2, reason: "no".into() }).await;
        assert_eq!((first.await, second.await), (Ok(Tick(7)), Err(Error::Refused("no".into()))));
        assert_eq!(client.traffic().connections, 2);
    }
}

#[tokio::test]
async fn a_retryable_error_is_retried_without_the_caller() {
    let gateway = Gateway::new(Encoding::Cbor).await;
    let (client, mut peer) = gateway.join(&gateway.url.replace("http", "ws")).await;
    drop(client.act(&"once"));
    peer.expect_action(1).await;
    peer.say(ServerMessage::Error { reason: "busy".into(), id: Some(1), reconnect: None }).await;
    peer.expect_action(1).await;
}

#[tokio::test]
async fn a_client_follows_the_view_answers_pings_and_says_goodbye() {
    let gateway = Gateway::new(Encoding::Cbor).await;
    let (client, mut peer) = gateway.join(&(gateway.url.replace("http", "ws") + "/play")).await;
    let playing = tokio::spawn(async move {
        client.wait_until(|replica| replica.cells().count() == 9).await.unwrap();
        client.close().await;
    });
    peer.socket.send(Message::Ping("?".into())).await.unwrap();
    assert_eq!(peer.frame().await, Message::Pong("?".into()));
    peer.say(ServerMessage::View { centre: ChunkPos([1, 1]), radius: 1 }).await;
    assert!(peer.frame().await.is_close());
    drop(peer);
    playing.await.unwrap();
}

#[tokio::test]
async fn an_ended_session_fails_whatever_waits_on_it() {
    let gateway = Gateway::new(Encoding::Cbor).await;
    let (client, mut peer) = gateway.join(&gateway.url).await;
    assert!(matches!(client.act(&"x".repeat(1 << 16)).await, Err(Error::Unsendable(_))));
    let pending = client.act(&"never answered");
    peer.dismiss("replaced").await;
    let closed = Error::Closed("replaced".into());
    assert_eq!(pending.await, Err(closed.clone()));
    assert_eq!(client.wait_until(|_| false).await, Err(closed.clone()));
    assert_eq!(client.act(&"too late").await, Err(closed));
}

#[tokio::test]
async fn a_first_connection_that_fails_says_why() {
    let gateway = Gateway::new(Encoding::Cbor).await;
    let refuse = async { gateway.accept().await.dismiss("taken").await };
    let (joined, ()) = tokio::join!(Client::join(&gateway.url, "ada"), refuse);
    assert_eq!(joined.unwrap_err(), Error::Closed("taken".into()));

    let hang_up = async { drop(gateway.listener.accept().await) };
    let (joined, ()) = tokio::join!(Client::join(&gateway.url, "ada"), hang_up);
    assert!(matches!(joined, Err(Error::Connect { url, .. }) if url == gateway.url));

    let error = Client::join("no scheme", "ada").await.unwrap_err().to_string();
    assert!(error.contains("must start with http://, https://, ws:// or wss://"), "{error}");
}

/// Asks for three actions, and keeps their answers.
#[derive(Default)]
struct Thrice {
    asked: u8,
    answers: Vec<(u8, Option<Answer>)>,
}

impl Bot for Thrice {
    type Action = u8;
    type Input = ();

    fn decide(&mut self, _: &Welcome, _: &Replica) -> Decision<u8, ()> {
        self.asked = self.asked.saturating_add(1);
        Decision { action: (self.asked <= 3).then_some(self.asked), input: None }
    }

    fn answered(&mut self, action: u8, answer: Option<Answer>) {
        self.answers.push((action, answer));
    }
}

#[tokio::test]
async fn a_run_waits_for_outstanding_answers_and_accounts_for_every_bot_and_action() {
    let gateway = Gateway::new(Encoding::Cbor).await;
    let think = Duration::from_millis(1);
    let options = Options { think, ..Options::new(&gateway.url, 2, DEADLINE) };
    let (stop, stopped) = oneshot::channel();
    let run = tokio::spawn(bots::run_until(options, |_| Thrice::default(), async {
        stopped.await.unwrap()
    }));
    gateway.accept().await.dismiss("taken").await;
    let mut peer = gateway.welcome().await;
    for id in 1..=3 {
        peer.expect_action(id).await;
    }
    stop.send(()).unwrap();
    peer.say(ServerMessage::Ack { id: 1, tick: Tick(7) }).await;
    peer.say(ServerMessage::Refused { id: 2, reason: "no".into() }).await;
    peer.dismiss("stopping").await;
    drop(peer);

    let (report, bots) = run.await.unwrap();
    assert_eq!([report.joined, report.acked, report.refused, report.unanswered], [1; 4]);
    assert_eq!(report.failed_joins, [("the session has ended: taken".into(), 1)].into());
    assert_eq!(report.ended_early, [("stopping".into(), 1)].into());
    let answers: Vec<_> = bots.into_iter().flat_map(|bot| bot.answers).collect();
    assert_eq!(answers, [(1, Some(Ok(Tick(7)))), (2, Some(Err("no".into()))), (3, None)]);
}
