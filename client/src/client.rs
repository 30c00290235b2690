//! A player's connection to a gateway, as a game or a test uses it.

use crate::{
    Control, Encoding, Error, Event, Login, Replica, Session, Traffic, Welcome,
    connection::{self, Endpoint},
    limits::{JOIN_TIMEOUT, QUEUED_ACTIONS},
    shared::{Shared, State},
};
use everzone_protocol::{limits::CLIENT_MESSAGE_BYTES, play::ClientMessage};
use everzone_world::{Pose, Tick};
use serde::Serialize;
use serde_json::Value;
use std::{fmt, sync::Arc};
use tokio::{sync::oneshot, time::timeout};

/// A player online. It reconnects by itself until it is closed or dropped, or the server ends
/// the session.
pub struct Client {
    shared: Arc<Shared>,
    encoding: Encoding,
}

impl Login {
    /// A new guest, with a fresh claim.
    pub fn guest(name: impl Into<String>) -> Self {
        let mut claim = [0; 16];
        getrandom::fill(&mut claim).expect("the system gives random bytes");
        Self::Guest { name: name.into(), claim: hex::encode(claim) }
    }
}

impl Client {
    /// Joins as a new guest. `url` starts with `http://`, `https://`, `ws://` or `wss://`, and may end in `/play`.
    pub async fn join(url: &str, name: &str) -> Result<Self, Error> {
        Self::connect(url, Login::guest(name), Encoding::Cbor).await
    }

    /// Returns as the player whose [`Welcome`] held `token`.
    pub async fn resume(url: &str, token: &str) -> Result<Self, Error> {
        Self::connect(url, Login::Token(token.into()), Encoding::Cbor).await
    }

    /// Waits for the welcome. It fails at once if the gateway cannot be reached.
    pub async fn connect(url: &str, login: Login, encoding: Encoding) -> Result<Self, Error> {
        Self::run(url, Session::new(login), encoding).await
    }

    /// As [`connect`](Self::connect), for a session that has been [given a version](Session::for_version).
    pub async fn run(url: &str, session: Session, encoding: Encoding) -> Result<Self, Error> {
        let failed = |cause| Error::Connect { url: url.into(), cause };
        let endpoint = Endpoint::new(url, encoding).map_err(failed)?;
        let socket = endpoint.dial().await.map_err(failed)?;
        let client = Self { shared: Arc::new(Shared::new(session)), encoding };
        tokio::spawn(connection::run(client.shared.clone(), endpoint, socket));

        let mut cause = format!("no welcome within {JOIN_TIMEOUT:?}");
        let welcomed = async {
            loop {
                match client.next_event().await? {
                    Event::Welcome(_) => return Ok(()),
                    Event::Error(last) => cause = last,
                    _ => {}
                }
            }
        };
        let outcome = timeout(JOIN_TIMEOUT, welcomed).await;
        outcome.unwrap_or(Err(failed(cause))).map(|()| client)
    }

    /// The latest welcome, which holds the player's entity and the token to return with.
    pub fn welcome(&self) -> Welcome {
        self.shared.lock().session.welcome().expect("a client has been welcomed").clone()
    }

    /// Asks for an action, and gives the tick that applied it once that is durable.
    ///
    /// The action is queued by the call, whether or not the answer is awaited, so several may
    /// be in flight. They are applied in the order of the calls.
    pub fn act<A: Serialize>(
        &self,
        action: &A,
    ) -> impl Future<Output = Result<Tick, Error>> + Send + use<A> {
        let (waiter, answer) = oneshot::channel();
        let queued = self.submit(action, |state, action| {
            if state.session.unanswered() >= QUEUED_ACTIONS {
                return Err(Error::Backlog);
            }
            state.waiters.insert(state.session.act(action), waiter);
            Ok(())
        });
        async move {
            queued?;
            answer.await.unwrap_or_else(|_| Err(Error::Closed("the runtime has stopped".into())))
        }
    }

    /// Holds an input until the next. Returns the number that [`Replica::input_seq`] will reach.
    pub fn input(&self, input: &impl Serialize) -> Result<u32, Error> {
        self.submit(input, |state, input| Ok(state.session.input(input)))
    }

    /// Holds the player's bones in a pose until the next.
    pub fn pose(&self, pose: Pose) {
        self.shared.update(|state| state.session.pose(pose));
    }

    /// Steers the recording that this player hosts; [`Replica::recording`] shows the outcome.
    pub fn control(&self, control: Control) {
        self.shared.update(|state| state.session.control(control));
    }

    fn submit<T>(
        &self,
        value: &impl Serialize,
        queue: impl FnOnce(&mut State, Value) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let value = serde_json::to_value(value).map_err(|e| Error::Unsendable(e.to_string()))?;
        // A longer message would close the socket, and then be sent again on the next for ever.
        let longest = ClientMessage::Action { id: u64::MAX, action: value.clone() };
        if self.encoding.encode(&longest).len() > CLIENT_MESSAGE_BYTES {
            let reason = format!("a message is at most {CLIENT_MESSAGE_BYTES} bytes");
            return Err(Error::Unsendable(reason));
        }
        self.shared.update(|state| state.closed().map_or_else(|| queue(state, value), Err))
    }

    /// Reads the world in view. `read` runs under a lock, so it must not call this client.
    pub fn replica<T>(&self, read: impl FnOnce(&Replica) -> T) -> T {
        read(self.shared.lock().session.replica())
    }

    /// Waits until `holds` is true of the world in view. It must not call this client.
    pub async fn wait_until(&self, mut holds: impl FnMut(&Replica) -> bool) -> Result<(), Error> {
        self.wait_for(|replica| holds(replica).then_some(())).await
    }

    /// Waits until `find` finds something in the world in view. It must not call this client.
    pub async fn wait_for<T>(
        &self,
        mut find: impl FnMut(&Replica) -> Option<T>,
    ) -> Result<T, Error> {
        self.wait(|state| find(state.session.replica())).await
    }

    /// The oldest unread event, but for answers and the first welcome. At most
    /// [`QUEUED_EVENTS`](crate::limits::QUEUED_EVENTS) are kept.
    pub async fn next_event(&self) -> Result<Event, Error> {
        self.wait(|state| state.events.pop_front()).await
    }

    /// Like [`next_event`](Self::next_event), without waiting.
    pub fn try_next_event(&self) -> Option<Event> {
        self.shared.lock().events.pop_front()
    }

    async fn wait<T>(&self, mut find: impl FnMut(&mut State) -> Option<T>) -> Result<T, Error> {
        self.shared.wait(|state| find(state).map(Ok).or_else(|| state.closed().map(Err))).await
    }

    /// Why the session has ended, if it has.
    pub fn closed(&self) -> Option<String> {
        self.shared.lock().session.closed().map(str::to_owned)
    }

    /// What it has received so far.
    pub fn traffic(&self) -> Traffic {
        self.shared.lock().traffic
    }

    /// Ends the session, without waiting for unanswered actions, and shuts the socket.
    pub async fn close(&self) {
        self.end();
        self.shared.wait(|state| state.is_finished.then_some(())).await;
    }

    fn end(&self) {
        self.shared.update(|state| state.session.close("closed by the client"));
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.end();
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Client").field(&self.welcome().player).finish()
    }
}
