//! The session's promises, with the server's part played by hand.

use everzone_client::{ActionHandle, Event, Login, Session, Welcome};
use everzone_protocol::{
    limits::ACTIONS_IN_FLIGHT,
    play::{ClientMessage, ServerMessage},
    view::{Change, Value},
};
use everzone_world::{ChunkPos, Data, EntityId, Name, Tick, ZoneId};
use serde_json::json;
use std::iter::from_fn;

struct Player(Session);

impl Player {
    fn new() -> Self {
        Self(Session::new(Login::Guest { name: "ada".into(), claim: "c".repeat(32) }))
    }

    /// Welcomed with no id used, and with actions 1 to `actions` sent.
    fn with_sent(actions: usize) -> Self {
        let mut player = Self::new();
        player.connect(0);
        (0..actions).for_each(|nth| _ = player.0.act(json!(nth)));
        _ = (player.sent(), player.events());
        player
    }

    /// Returns the join.
    fn connect(&mut self, last_id: u64) -> Vec<ClientMessage> {
        self.0.disconnected();
        self.0.connected();
        let join = self.sent();
        let (player, token) = (Name::new("ada"), "token".into());
        let welcome = Welcome {
            player,
            token,
            last_id,
            entity: EntityId(1),
            tick_hz: 20,
            size: 64,
            game: "game".into(),
            version: 1,
        };
        self.hear(ServerMessage::Welcome(welcome));
        join
    }

    fn hear(&mut self, message: ServerMessage) {
        self.0.receive(message).unwrap();
    }

    fn ack(&mut self, id: u64) {
        self.hear(ServerMessage::Ack { id, tick: Tick(id) });
    }

    fn error(&mut self, id: Option<u64>, reconnect: Option<bool>) {
        self.hear(ServerMessage::Error { reason: "no".into(), id, reconnect });
    }

    fn sent(&mut self) -> Vec<ClientMessage> {
        from_fn(|| self.0.poll_message()).collect()
    }

    fn sent_ids(&mut self) -> Vec<u64> {
        let id = |message| match message {
            ClientMessage::Action { id, .. } => id,
            other => panic!("{other:?} is not an action"),
        };
        self.sent().into_iter().map(id).collect()
    }

    fn events(&mut self) -> Vec<Event> {
        from_fn(|| self.0.poll_event()).collect()
    }
}

#[test]
fn a_guest_repeats_its_claim_until_welcomed_and_then_joins_by_token() {
    let mut ada = Player::new();
    ada.0.connected();
    let (name, claim) = (Some("ada".into()), Some("c".repeat(32)));
    let by_name = [ClientMessage::Join { name, token: None, claim, version: None }];
    assert_eq!(ada.sent(), by_name);
    assert_eq!(ada.connect(0), by_name);
    let token = Some("token".into());
    assert_eq!(
        ada.connect(0),
        [ClientMessage::Join { name: None, token, claim: None, version: None }]
    );
}

#[test]
fn actions_queued_before_the_welcome_are_numbered_from_it() {
    let mut ada = Player::new();
    let [_, second] = [1, 2].map(|nth| ada.0.act(json!(nth)));
    assert_eq!(ada.connect(40).len(), 1);
    assert_eq!(ada.sent_ids(), [41, 42]);
    ada.ack(42);
    assert_eq!(ada.events()[1..], [Event::Answer { action: second, answer: Ok(Tick(42)) }]);
}

#[test]
fn a_reconnection_resends_every_unanswered_action_and_the_held_input() {
    let mut ada = Player::with_sent(3);
    ada.0.input(json!("west"));
    ada.0.input(json!("east"));
    let input = ClientMessage::Input { seq: 2, input: json!("east") };
    assert_eq!(ada.sent(), std::slice::from_ref(&input));
    ada.ack(1);
    ada.connect(2);
    let action = |id: u64| ClientMessage::Action { id, action: json!(id - 1) };
    assert_eq!(ada.sent(), [action(2), action(3), input]);
}

#[test]
fn a_retryable_error_holds_actions_until_the_next_second_and_resends_from_it() {
    let mut ada = Player::with_sent(4);
    [2, 3, 4].into_iter().for_each(|id| ada.error(Some(id), None));
    ada.0.act(json!("later"));
    assert_eq!(ada.sent(), []);
    assert_eq!(ada.events(), [Event::Error("no".into())]);
    ada.0.second();
    assert_eq!(ada.sent_ids(), [2, 3, 4, 5]);
    ada.0.second();
    assert_eq!(ada.sent(), []);
}

#[test]
fn only_an_actions_first_answer_counts() {
    let mut ada = Player::with_sent(1);
    ada.hear(ServerMessage::Refused { id: 1, reason: "too far".into() });
    [1, 0, 9].into_iter().for_each(|id| ada.ack(id));
    ada.error(Some(1), None);
    let answer = Err("too far".into());
    assert_eq!(ada.events(), [Event::Answer { action: ActionHandle(0), answer }]);
}

#[test]
fn actions_past_the_cap_wait_for_the_oldest_answer() {
    let mut ada = Player::with_sent(ACTIONS_IN_FLIGHT + 5);
    let cap = ACTIONS_IN_FLIGHT as u64;
    ada.ack(2);
    assert_eq!(ada.sent(), []);
    ada.ack(1);
    assert_eq!(ada.sent_ids(), [cap + 1, cap + 2]);
}

#[test]
fn only_an_error_that_forbids_reconnecting_ends_the_session() {
    let mut ada = Player::with_sent(1);
    ada.error(None, Some(true));
    ada.error(None, Some(false));
    assert_eq!(ada.connect(0), []);
    assert_eq!(ada.sent(), []);
    assert_eq!(ada.events(), [Event::Error("no".into()), Event::Closed("no".into())]);
}

#[test]
fn a_welcome_whose_last_id_cannot_be_this_sessions_ends_it() {
    for (last_id, ends) in [(0, true), (1, false), (3, false), (4, true)] {
        let mut ada = Player::with_sent(3);
        ada.ack(1);
        ada.connect(last_id);
        assert_eq!(ada.0.closed().is_some(), ends, "last id {last_id}");
    }
}

#[test]
fn each_connection_starts_a_fresh_replica() {
    let mut ada = Player::with_sent(0);
    ada.hear(ServerMessage::View { centre: ChunkPos([1, 1]), radius: 1 });
    assert_eq!(ada.0.replica().cells().count(), 9);
    ada.connect(0);
    assert_eq!(ada.0.replica().cells().count(), 0);
}

#[test]
fn occurrences_become_events() {
    let mut ada = Player::with_sent(0);
    let (at, name, data) = ([1.0; 3], Name::new("chat"), Data::encode(&"hi", 16).unwrap());
    let changes = vec![Change::Event { at, name, data: Value(data.clone()) }];
    ada.hear(ServerMessage::Changes { zone: ZoneId(0), cell: ChunkPos([0, 0]), changes });
    assert_eq!(ada.events(), [Event::Occurrence { at, name, data }]);
}
