//! What a client and its connection's task both hold.

use crate::{ActionHandle, Error, Event, Session, limits::QUEUED_EVENTS};
use everzone_world::Tick;
use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Mutex, MutexGuard, PoisonError},
};
use tokio::sync::{Notify, oneshot};

/// Counts over a client's whole life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Connections that were welcomed, the first included.
    pub connections: u64,
    /// The payloads of the messages received.
    pub bytes_received: u64,
}

pub(crate) struct State {
    pub session: Session,
    pub waiters: BTreeMap<ActionHandle, oneshot::Sender<Result<Tick, Error>>>,
    pub events: VecDeque<Event>,
    pub traffic: Traffic,
    /// The task has ended, and its socket is shut.
    pub is_finished: bool,
}

impl State {
    pub fn closed(&self) -> Option<Error> {
        self.session.closed().map(|reason| Error::Closed(reason.into()))
    }

    pub fn queue(&mut self, event: Event) {
        if self.events.len() == QUEUED_EVENTS {
            self.events.pop_front();
        }
        self.events.push_back(event);
    }

    /// Hands each answer to whoever waits for it, and queues the other events.
    fn deliver(&mut self) {
        while let Some(event) = self.session.poll_event() {
            match &event {
                Event::Answer { action, answer } => {
                    if let Some(waiter) = self.waiters.remove(action) {
                        _ = waiter.send(answer.clone().map_err(Error::Refused));
                    }
                    continue;
                }
                Event::Closed(reason) => {
                    for waiter in std::mem::take(&mut self.waiters).into_values() {
                        _ = waiter.send(Err(Error::Closed(reason.clone())));
                    }
                }
                Event::Welcome(_) => self.traffic.connections += 1,
                _ => {}
            }
            self.queue(event);
        }
    }
}

pub(crate) struct Shared {
    state: Mutex<State>,
    changed: Notify,
}

impl Shared {
    pub fn new(session: Session) -> Self {
        let state = State {
            session,
            waiters: BTreeMap::new(),
            events: VecDeque::new(),
            traffic: Traffic::default(),
            is_finished: false,
        };
        Self { state: state.into(), changed: Notify::new() }
    }

    /// A caller's closure that panics while reading the replica leaves the state sound.
    pub fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Changes the state, and wakes everything that waits on it.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.lock();
        let result = change(&mut state);
        state.deliver();
        drop(state);
        self.changed.notify_waiters();
        result
    }

    /// Tries `find` now and after each change, until it finds something.
    pub async fn wait<T>(&self, mut find: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = find(&mut self.lock()) {
                return found;
            }
            changed.await;
        }
    }
}
