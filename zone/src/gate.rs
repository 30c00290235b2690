//! Holds back what a zone says until what it has done is durable.

use crate::{
    Cue,
    limits::{BACKLOG_BYTES, BACKLOG_S},
};
use everzone_journal::{Batch, Job, Read};
use everzone_protocol::link::{FromZone, ToZone};
use everzone_world::ZoneId;
use std::collections::{BTreeMap, VecDeque};

/// A link on which this zone was called. Never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u64);

/// What a zone needs done, in order.
pub enum Effect {
    Journal(Vec<Job>),
    ToCaller(LinkId, Vec<FromZone>),
    /// On the link that this zone made to another. Lost if that is down.
    ToPeer(ZoneId, Vec<ToZone>),
    /// For a [`Recorder`](crate::Recorder), whose answers go to `hear_recorder`.
    Recorder(Cue),
    /// The matches that are to run from now on, with their options. Any other's files are to go.
    Matches(BTreeMap<ZoneId, String>),
    /// An operator has asked for a fault drill.
    Crash,
    /// The last snapshot is durable.
    Stopped,
}

struct Waiting {
    batch: u64,
    bytes: usize,
    /// Ticks played since it was submitted.
    age: u64,
    held: Vec<Effect>,
    /// How many letters each zone may be sent once it is durable.
    letters: Vec<(ZoneId, u64)>,
}

#[derive(Default)]
pub(crate) struct Gate {
    waiting: VecDeque<Waiting>,
    ready: Vec<Effect>,
}

impl Gate {
    /// For what shows no edit.
    pub fn pass(&mut self, effect: Effect) {
        self.ready.push(effect);
    }

    /// Passes the effect once every batch so far is durable.
    pub fn hold(&mut self, effect: Effect) {
        self.waiting.back_mut().map_or(&mut self.ready, |last| &mut last.held).push(effect);
    }

    pub fn read(&mut self, read: Read) {
        self.submit(Job::Read(read));
    }

    pub fn commit(&mut self, batch: Batch, letters: Vec<(ZoneId, u64)>) {
        let (number, bytes) = (batch.number(), batch.bytes());
        self.waiting.push_back(Waiting { batch: number, bytes, age: 0, held: Vec::new(), letters });
        self.submit(Job::Commit(Box::new(batch)));
    }

    fn submit(&mut self, job: Job) {
        match self.ready.last_mut() {
            Some(Effect::Journal(jobs)) => jobs.push(job),
            _ => self.ready.push(Effect::Journal(vec![job])),
        }
    }

    /// Releases what waited for batches up to this one. Returns the letters now free to go.
    pub fn durable(&mut self, batch: u64) -> Vec<(ZoneId, u64)> {
        let mut letters = Vec::new();
        while let Some(done) = self.waiting.pop_front_if(|waiting| waiting.batch <= batch) {
            self.ready.extend(done.held);
            letters = done.letters;
        }
        letters
    }

    pub fn count_tick(&mut self) {
        self.waiting.iter_mut().for_each(|waiting| waiting.age += 1);
    }

    pub fn backlog(&self) -> usize {
        self.waiting.len()
    }

    /// Ticks played since the oldest batch that is not yet durable.
    pub fn ticks_behind(&self) -> u64 {
        self.waiting.front().map_or(0, |oldest| oldest.age)
    }

    pub fn is_backlogged(&self, tick_hz: u64) -> bool {
        self.ticks_behind() >= BACKLOG_S * tick_hz
            || self.waiting.iter().map(|waiting| waiting.bytes).sum::<usize>() >= BACKLOG_BYTES
    }

    pub fn take(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.ready)
    }
}
