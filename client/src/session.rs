//! One player's side of the protocol, with no I/O and no clock.

use everzone_protocol::{
    Replica,
    limits::ACTIONS_IN_FLIGHT,
    play::{ClientMessage, ServerMessage, Welcome},
    pose,
    recording::Control,
    view::Change,
};
use everzone_world::{BlockPos, Data, Name, Outcome, Pose, Tick};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};

/// Who a session joins as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Login {
    /// A new guest. `claim` is 32 random hex digits, which make the join safe to repeat.
    Guest { name: String, claim: String },
    /// From an earlier welcome, or from the game's backend.
    Token(String),
}

/// Counts a session's actions from 0. An action has one before it has an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActionHandle(pub u64);

/// The tick that applied an action, or the reason that it was refused.
pub type Answer = Result<Tick, String>;

/// What a session has heard.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// One for each connection.
    Welcome(Welcome),
    /// One for each action.
    Answer { action: ActionHandle, answer: Answer },
    /// Something happened in view that changed no state, such as chat.
    Occurrence { at: [f64; 3], name: Name, data: Data },
    /// A block in view has changed. Only for a session [that asks](Session::telling_of_blocks).
    Block { at: BlockPos, block: Name },
    /// From the game, to this player, their zone or everyone.
    Message { name: Name, data: Data },
    /// The player's zone has gone away, or is back.
    Waiting(bool),
    /// A problem that the session outlives.
    Error(String),
    /// The session has ended for good.
    Closed(String),
}

#[derive(Clone, Debug, PartialEq)]
enum Phase {
    Offline,
    Connected,
    Joining,
    Playing,
    Closed(String),
}

/// After telling it anything, drain [`poll_message`](Self::poll_message) and
/// [`poll_event`](Self::poll_event).
#[derive(Clone, Debug)]
pub struct Session {
    login: Login,
    phase: Phase,
    welcome: Option<Welcome>,
    replica: Replica,
    is_waiting: bool,
    /// The id of handle 0, once the first welcome has come.
    first_id: u64,
    /// By handle, as are the next four.
    unanswered: BTreeMap<u64, Value>,
    next_handle: u64,
    next_to_send: u64,
    first_never_sent: u64,
    /// Where sending starts again at the next second. Until then no action is sent.
    retry_from: Option<u64>,
    input: Option<Value>,
    input_seq: u32,
    input_is_sent: bool,
    /// The pose that is wanted, and the last that this connection sent.
    poses: Option<Box<[Pose; 2]>>,
    version: Option<u32>,
    tells_of_blocks: bool,
    controls: VecDeque<Control>,
    events: VecDeque<Event>,
}

impl Session {
    /// It joins once it is [`connected`](Self::connected).
    pub fn new(login: Login) -> Self {
        Self {
            login,
            phase: Phase::Offline,
            welcome: None,
            replica: Replica::default(),
            is_waiting: false,
            first_id: 0,
            unanswered: BTreeMap::new(),
            next_handle: 0,
            next_to_send: 0,
            first_never_sent: 0,
            retry_from: None,
            input: None,
            input_seq: 0,
            input_is_sent: false,
            poses: None,
            version: None,
            tells_of_blocks: false,
            controls: VecDeque::new(),
            events: VecDeque::new(),
        }
    }

    /// Has a server that runs any other version of the game refuse it.
    pub fn for_version(self, version: u32) -> Self {
        Self { version: Some(version), ..self }
    }

    /// Has it give an [`Event::Block`] for each change that it sees to the open world's blocks.
    pub fn telling_of_blocks(self) -> Self {
        Self { tells_of_blocks: true, ..self }
    }

    /// The world in view.
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// The latest welcome.
    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    /// Whether the present connection has been welcomed.
    pub fn is_playing(&self) -> bool {
        self.phase == Phase::Playing
    }

    /// Whether the player's zone is away, as last heard.
    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Why the session has ended, if it has.
    pub fn closed(&self) -> Option<&str> {
        if let Phase::Closed(reason) = &self.phase { Some(reason) } else { None }
    }

    /// Actions that have no answer yet, sent or not.
    pub fn unanswered(&self) -> usize {
        self.unanswered.len()
    }

    /// A socket has opened.
    pub fn connected(&mut self) {
        if self.closed().is_none() {
            (self.phase, self.replica) = (Phase::Connected, Replica::default());
        }
    }

    /// The socket has closed.
    pub fn disconnected(&mut self) {
        self.controls.clear();
        if self.closed().is_none() {
            self.phase = Phase::Offline;
        }
    }

    /// Ends the session for good.
    pub fn close(&mut self, reason: impl Into<String>) {
        if self.closed().is_none() {
            let reason = reason.into();
            self.events.push_back(Event::Closed(reason.clone()));
            self.phase = Phase::Closed(reason);
        }
    }

    /// Call once a second.
    pub fn second(&mut self) {
        self.replica.expire();
        if let Some(handle) = self.retry_from.take() {
            self.next_to_send = self.next_to_send.min(handle);
        }
    }

    /// Queues an action. An [`Event::Answer`] will name its handle.
    pub fn act(&mut self, action: Value) -> ActionHandle {
        self.unanswered.insert(self.next_handle, action);
        self.next_handle += 1;
        ActionHandle(self.next_handle - 1)
    }

    /// Holds an input until the next. Returns the number that [`Replica::input_seq`] will reach.
    pub fn input(&mut self, input: Value) -> u32 {
        (self.input, self.input_is_sent) = (Some(input), false);
        self.input_seq = self.input_seq.wrapping_add(1);
        self.input_seq
    }

    /// Holds the player's bones in a pose until the next.
    pub fn pose(&mut self, pose: Pose) {
        self.poses.get_or_insert_default()[0] = pose;
    }

    /// Steers the recording that this player hosts; [`Replica::recording`] shows the outcome.
    /// It is dropped while there is no connection, for the zone may since have played on.
    pub fn control(&mut self, control: Control) {
        if self.is_playing() {
            self.controls.push_back(control);
        }
    }

    /// Fails if the replica cannot take the message. A new connection mends that.
    pub fn receive(&mut self, message: ServerMessage) -> Outcome {
        if matches!(self.phase, Phase::Offline | Phase::Closed(_)) {
            return Ok(());
        }
        self.replica.apply(&message)?;
        match message {
            ServerMessage::Welcome(welcome) => self.welcomed(welcome),
            ServerMessage::Ack { id, tick } => self.answer(id, Ok(tick)),
            ServerMessage::Refused { id, reason } => self.answer(id, Err(reason)),
            ServerMessage::Error { reason, reconnect: Some(false), .. } => self.close(reason),
            ServerMessage::Error { reason, id: Some(id), .. } => self.retry(id, reason),
            ServerMessage::Error { reason, .. } => self.events.push_back(Event::Error(reason)),
            ServerMessage::Message { name, data } => {
                self.events.push_back(Event::Message { name, data: data.0 })
            }
            ServerMessage::Waiting { waiting } => self.set_waiting(waiting),
            ServerMessage::Changes { changes, .. } => {
                let tells_of_blocks = self.tells_of_blocks && self.replica.in_match.is_none();
                self.events.extend(changes.into_iter().filter_map(|change| match change {
                    Change::Event { at, name, data } => {
                        Some(Event::Occurrence { at, name, data: data.0 })
                    }
                    Change::Block { at, block } if tells_of_blocks => {
                        Some(Event::Block { at, block })
                    }
                    _ => None,
                }));
            }
            _ => {}
        }
        Ok(())
    }

    /// The next message to send on the present connection.
    pub fn poll_message(&mut self) -> Option<ClientMessage> {
        match self.phase {
            Phase::Connected => {
                self.phase = Phase::Joining;
                let (name, claim, token) = match self.login.clone() {
                    Login::Guest { name, claim } => (Some(name), Some(claim), None),
                    Login::Token(token) => (None, None, Some(token)),
                };
                Some(ClientMessage::Join { name, token, claim, version: self.version })
            }
            Phase::Playing => {
                let control = self.controls.pop_front().map(ClientMessage::from);
                control
                    .or_else(|| self.next_action())
                    .or_else(|| self.next_input())
                    .or_else(|| self.next_pose())
            }
            Phase::Offline | Phase::Joining | Phase::Closed(_) => None,
        }
    }

    /// The next thing that it has heard.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    fn oldest_unanswered(&self) -> u64 {
        self.unanswered.keys().next().copied().unwrap_or(self.next_handle)
    }

    fn next_action(&mut self) -> Option<ClientMessage> {
        let (&handle, action) = self.unanswered.range(self.next_to_send..).next()?;
        // Measured from the oldest, so that its answer is still kept if it must be asked again.
        let is_in_window = handle - self.oldest_unanswered() < ACTIONS_IN_FLIGHT as u64;
        if !is_in_window || self.retry_from.is_some() {
            return None;
        }
        self.next_to_send = handle + 1;
        self.first_never_sent = self.first_never_sent.max(handle + 1);
        Some(ClientMessage::Action { id: self.first_id + handle, action: action.clone() })
    }

    fn next_input(&mut self) -> Option<ClientMessage> {
        let input = self.input.as_ref().filter(|_| !self.input_is_sent)?.clone();
        self.input_is_sent = true;
        Some(ClientMessage::Input { seq: self.input_seq, input })
    }

    fn next_pose(&mut self) -> Option<ClientMessage> {
        let [wanted, sent] = self.poses.as_deref_mut().filter(|[wanted, sent]| wanted != sent)?;
        let data = pose::encode(&std::mem::replace(sent, wanted.clone()), wanted).into();
        Some(ClientMessage::Pose { data })
    }

    fn welcomed(&mut self, welcome: Welcome) {
        let next_id = welcome.last_id + 1;
        if self.welcome.is_none() {
            self.first_id = next_id;
        }
        if next_id > self.first_id + self.first_never_sent {
            // Playing on would take that session's answers for this one's.
            return self.close("another session has acted as this player");
        }
        if next_id < self.first_id + self.oldest_unanswered() {
            // Playing on would leave a gap in the ids that nothing can fill.
            return self.close("the server has gone back to before actions that it answered");
        }
        self.login = Login::Token(welcome.token.clone());
        self.phase = Phase::Playing;
        self.poses.iter_mut().for_each(|poses| poses[1] = Pose::default());
        (self.next_to_send, self.retry_from, self.input_is_sent) = (0, None, false);
        self.events.push_back(Event::Welcome(welcome.clone()));
        self.welcome = Some(welcome);
        // The connection that said to wait may have been lost before it could say otherwise.
        self.set_waiting(false);
    }

    fn set_waiting(&mut self, waiting: bool) {
        if std::mem::replace(&mut self.is_waiting, waiting) != waiting {
            self.events.push_back(Event::Waiting(waiting));
        }
    }

    /// The handle of an action that was sent and has no answer.
    fn in_flight(&self, id: u64) -> Option<u64> {
        let handle = id.checked_sub(self.first_id)?;
        (handle < self.first_never_sent && self.unanswered.contains_key(&handle)).then_some(handle)
    }

    fn answer(&mut self, id: u64, answer: Answer) {
        if let Some(handle) = self.in_flight(id) {
            self.unanswered.remove(&handle);
            self.events.push_back(Event::Answer { action: ActionHandle(handle), answer });
        }
    }

    fn retry(&mut self, id: u64, reason: String) {
        let Some(handle) = self.in_flight(id) else { return };
        // Every action behind the first fails for the gap, which is no news.
        if self.retry_from.is_none() {
            self.events.push_back(Event::Error(reason));
        }
        self.retry_from = Some(self.retry_from.map_or(handle, |from| from.min(handle)));
    }
}
