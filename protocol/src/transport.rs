//! Carries links: through channels inside one process, and over TCP between processes.
//!
//! A link delivers batches in order until it breaks. It never slows its sender: one that falls
//! too far behind is dropped, and the caller makes a new one.

mod handshake;
mod tcp;

pub use handshake::Credentials;
pub use tcp::{Wire, serve};

use crate::{
    limits::LINK_BATCHES,
    link::{Caller, FromZone, ToZone},
    request::Reply,
};
use everzone_world::ZoneId;
use futures_util::{Stream, stream};
use std::{io, time::Duration};
use tokio::sync::mpsc;

/// One end of a link.
pub struct Link<Out, In> {
    pub tx: mpsc::Sender<Vec<Out>>,
    pub rx: mpsc::Receiver<Vec<In>>,
}

fn pair<A, B>() -> (Link<A, B>, Link<B, A>) {
    let (a, b) = (mpsc::channel(LINK_BATCHES), mpsc::channel(LINK_BATCHES));
    (Link { tx: a.0, rx: b.1 }, Link { tx: b.0, rx: a.1 })
}

/// A link that a zone has been called on. The zone takes it by sending any batch, even an empty one.
pub struct Incoming {
    pub caller: Caller,
    /// The zone behind the door, or one of its matches.
    pub callee: ZoneId,
    pub link: Link<FromZone, ToZone>,
}

impl Incoming {
    /// For a zone that cannot write. The call fails with this reason, as `StorageFull`.
    pub fn turn_away(self, why: String) {
        _ = self.link.tx.try_send(vec![FromZone::Reply { id: 0, reply: Reply::Unavailable(why) }]);
    }
}

/// Where a zone's supervisor is handed links. It outlasts the zone's restarts.
pub type Door = mpsc::Sender<Incoming>;

/// A door, and the supervisor's side of it.
pub fn door() -> (Door, mpsc::Receiver<Incoming>) {
    mpsc::channel(256)
}

/// How to reach a zone, and the matches that it has made.
#[derive(Clone)]
pub enum Route {
    Local(Door),
    /// The address is resolved on every call, because a restarted container may have moved.
    Tcp {
        address: String,
        credentials: Credentials,
    },
}

impl Route {
    /// Makes a link, and waits for the zone's first batch.
    pub async fn call(
        &self,
        caller: Caller,
        zone: ZoneId,
    ) -> io::Result<(Link<ToZone, FromZone>, Vec<FromZone>)> {
        let mut link = match self {
            Self::Local(door) => {
                let (ours, link) = pair();
                door.send(Incoming { caller, callee: zone, link })
                    .await
                    .map_err(|_| not_running())?;
                ours
            }
            Self::Tcp { address, credentials } => {
                tcp::call(address, credentials, caller, zone).await?
            }
        };
        let first = link.rx.recv().await.ok_or_else(not_running)?;
        match &first[..] {
            [FromZone::Reply { reply: Reply::Unavailable(why), .. }] => {
                Err(io::Error::new(io::ErrorKind::StorageFull, why.clone()))
            }
            _ => Ok((link, first)),
        }
    }
}

fn not_running() -> io::Error {
    io::Error::other("the zone is not running")
}

/// What [`keep_link`] yields: calls that failed, `Up`, batches, `Down`, and round again.
pub enum LinkEvent {
    Unanswered(io::Error),
    /// Dropping the sender drops the link.
    Up(mpsc::Sender<Vec<ToZone>>),
    Batch(Vec<FromZone>),
    Down,
}

/// Keeps a link to a zone for as long as the stream is polled.
pub fn keep_link(route: Route, caller: Caller, zone: ZoneId) -> impl Stream<Item = LinkEvent> {
    /// The pause before a call grows from the first of these to the second. It does so by an eighth
    /// each time, and so adds no more than that to a short outage.
    const SHORTEST: Duration = Duration::from_millis(20);
    const LONGEST: Duration = Duration::from_millis(250);
    enum State {
        /// After a pause, and with the last cause that was logged.
        Calling(Duration, String),
        Up(mpsc::Receiver<Vec<FromZone>>, Option<Vec<FromZone>>),
    }
    let first = State::Calling(Duration::ZERO, String::new());
    stream::unfold((route, first), move |(route, state)| async move {
        let (event, state) = match state {
            State::Calling(pause, mut logged) => {
                tokio::time::sleep(pause).await;
                match route.call(caller, zone).await {
                    Ok((link, batch)) => (LinkEvent::Up(link.tx), State::Up(link.rx, Some(batch))),
                    Err(error) => {
                        // Zones start and stop in any order, so a brief absence is not worth a line.
                        if pause == LONGEST && error.to_string() != logged {
                            logged = error.to_string();
                            tracing::warn!("cannot reach zone {zone}: {logged}");
                        }
                        let pause = (pause + pause / 8).clamp(SHORTEST, LONGEST);
                        (LinkEvent::Unanswered(error), State::Calling(pause, logged))
                    }
                }
            }
            State::Up(rx, Some(batch)) => (LinkEvent::Batch(batch), State::Up(rx, None)),
            State::Up(mut rx, None) => match rx.recv().await {
                Some(batch) => (LinkEvent::Batch(batch), State::Up(rx, None)),
                None => (LinkEvent::Down, State::Calling(SHORTEST, String::new())),
            },
        };
        Some((event, (route, state)))
    })
}
