//! Keeps a ring away from the tick, and starts it afresh if it ever panics.

use super::{
    ring::{Capacity, Extent, Ring, Target},
    take::Take,
};
use actix::{Actor, Addr, Arbiter, Context, Handler, Message, Recipient};
use everzone_protocol::recording::RecordingId;
use everzone_world::{Passage, Tick};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// From a zone to its recorder.
#[derive(Message)]
#[rtype(result = "()")]
pub enum Cue {
    Begin(RecordingId, Capacity),
    Take(Box<Take>),
    Find { ticket: u64, from: Tick, to: Target },
    Crash,
    End,
}

/// From a recorder to its zone, for each take, search and failure.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Recorded {
    pub(super) id: RecordingId,
    pub(super) extent: Extent,
    pub(super) news: News,
}

pub(super) enum News {
    Taken,
    /// None if the tick is not kept.
    Found(u64, Option<Passage>),
    /// It has failed, and dropped these ticks.
    Lost(Option<[Tick; 2]>),
}

#[derive(Default)]
pub struct Recorder(Option<(RecordingId, Ring)>);

impl Recorder {
    pub fn run(&mut self, cue: Cue) -> Option<Recorded> {
        match cue {
            Cue::Begin(id, capacity) => self.0 = Some((id, Ring::new(capacity))),
            Cue::End => self.0 = None,
            _ => {}
        }
        let (id, ring) = self.0.as_mut()?;
        let held = ring.extent().ticks;
        let work = AssertUnwindSafe(|| match cue {
            Cue::Take(take) => {
                ring.push(*take);
                Some(News::Taken)
            }
            Cue::Find { ticket, from, to } => Some(News::Found(ticket, ring.passage(from, to))),
            Cue::Crash => panic!("an operator asked for a fault drill"),
            Cue::Begin(..) | Cue::End => None,
        });
        let news = catch_unwind(work).unwrap_or_else(|_| {
            *ring = Ring::new(ring.capacity);
            Some(News::Lost(held))
        })?;
        Some(Recorded { id: *id, extent: ring.extent(), news })
    }
}

struct RecorderActor {
    recorder: Recorder,
    zone: Recipient<Recorded>,
}

impl Actor for RecorderActor {
    type Context = Context<Self>;
}

impl Handler<Cue> for RecorderActor {
    type Result = ();

    fn handle(&mut self, cue: Cue, _: &mut Context<Self>) {
        if let Some(recorded) = self.recorder.run(cue) {
            self.zone.do_send(recorded);
        }
    }
}

/// A recorder's actor on a thread of its own, which ends when this is dropped.
pub(crate) struct RecorderThread(Arbiter, Addr<RecorderActor>);

impl RecorderThread {
    pub fn start(zone: Recipient<Recorded>) -> Self {
        let (arbiter, actor) =
            (Arbiter::new(), RecorderActor { recorder: Recorder::default(), zone });
        let address = RecorderActor::start_in_arbiter(&arbiter.handle(), |_| actor);
        Self(arbiter, address)
    }

    pub fn send(&self, cue: Cue) {
        self.1.do_send(cue);
    }
}

impl Drop for RecorderThread {
    fn drop(&mut self) {
        self.0.stop();
    }
}
