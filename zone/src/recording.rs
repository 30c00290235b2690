//! Starts and stops a zone's recording, and hands each tick to its recorder.

mod recorder;
mod ring;
mod steering;
mod take;

pub(crate) use recorder::RecorderThread;
pub use recorder::{Cue, Recorded, Recorder};

use crate::{
    Effect, Zone,
    arrivals::Arrival,
    limits::{RECORDER_BACKLOG, RECORDING_MIB, RECORDING_S},
};
use everzone_protocol::{
    motion::Section,
    play::ServerMessage,
    recording::{RecordingId, RecordingStatus, Terms},
    request::Reply,
};
use everzone_world::{Census, EntityId, Present, Tick, World};
use recorder::News;
use ring::{Capacity, Extent};
use std::collections::VecDeque;
use steering::Steering;
use take::Take;

/// A keyframe is taken once the ticks since the last have cost this many times as much. That
/// bounds both the memory that keyframes add and the motion that a seek replays.
const KEYFRAME_RATIO: usize = 32;
/// And at least this many fit in the ring, which drops ticks from one to the next.
const KEYFRAMES: usize = 16;

pub(crate) struct Recording {
    id: RecordingId,
    terms: Terms,
    capacity: Capacity,
    /// A match made it by itself, and no operator has asked for it since.
    pub is_automatic: bool,
    /// Ticks since it started, paused or not.
    age: u64,
    /// The last tick taken, and how many the recorder has not answered for.
    newest: Tick,
    backlog: u64,
    extent: Extent,
    lost: Option<[Tick; 2]>,
    /// What may still be taken before the next keyframe.
    until_keyframe: Capacity,
    section: Section,
    /// What came from outside, and when. A resume from before then takes it in again.
    arrivals: VecDeque<(Tick, Arrival)>,
    steering: Steering,
    /// Searches begun. Only the last one's answer is wanted.
    searches: u64,
}

fn limit(name: &str, given: Option<u64>, [default, most]: [u64; 2]) -> Result<u64, Reply> {
    let refusal =
        |value| Reply::Refused(format!("{name} is {value}, and must be from 1 to {most}"));
    given.map_or(Ok(default), |value| {
        (1..=most).contains(&value).then_some(value).ok_or(refusal(value))
    })
}

impl Zone {
    /// Whether it may yet be rewound, so that nothing may leave it.
    pub fn is_walled(&self) -> bool {
        self.recording.as_ref().is_some_and(|it| !it.terms.watch_only)
    }

    /// The tick that it shows, while it is paused.
    pub fn paused_at(&self) -> Option<Tick> {
        Some(self.recording.as_ref()?.steering.pause.as_ref()?.shown)
    }

    pub(crate) fn present(&self) -> Option<&Present> {
        Some(&self.recording.as_ref()?.steering.pause.as_ref()?.present)
    }

    /// Of the world as it really is, whatever it shows.
    pub(crate) fn present_census(&mut self) -> Census {
        match self.recording.as_ref().and_then(|it| it.steering.pause.as_ref()) {
            Some(pause) => self.world.view_present(&pause.present, World::census),
            None => self.world.census(),
        }
    }

    /// Runs between ticks. The recording's first tick is the last one sealed.
    pub(crate) fn start_recording(&mut self, terms: Terms) -> Result<(), Reply> {
        if let Some(running) = &mut self.recording {
            let same = Terms { host: terms.host.and(running.terms.host), ..Terms::default() };
            return match terms == same && std::mem::take(&mut running.is_automatic) {
                true => Ok(()),
                false => Err(Reply::Conflict(format!(
                    "recording {} is already running there; use it, or stop it first",
                    running.id
                ))),
            };
        }
        let seconds = limit("seconds", terms.seconds, RECORDING_S)?;
        let memory_mib = limit("memory_mib", terms.memory_mib, RECORDING_MIB)?;
        if !terms.watch_only && self.undos.is_at_work() {
            return Err(Reply::Conflict("an undo is at work in this zone; wait for it".into()));
        }
        let capacity =
            Capacity { ticks: (seconds * self.hz()) as usize, bytes: (memory_mib << 20) as usize };
        let id = EntityId(self.world.unique_number());
        self.gate.pass(Effect::Recorder(Cue::Begin(id, capacity)));
        self.recording = Some(Box::new(Recording {
            id,
            terms,
            capacity,
            is_automatic: false,
            age: 0,
            newest: self.world.tick(),
            backlog: 0,
            extent: Extent::default(),
            lost: None,
            until_keyframe: Capacity::default(),
            section: Section::default(),
            arrivals: VecDeque::new(),
            steering: Steering::default(),
            searches: 0,
        }));
        self.record();
        self.announce_recording();
        Ok(())
    }

    /// Runs between ticks, and returns to the present first.
    pub(crate) fn stop_recording(&mut self) {
        if self.recording.is_some() {
            self.drop_steering("the recording has stopped");
            let was_walled = self.is_walled();
            self.recording = None;
            self.gate.pass(Effect::Recorder(Cue::End));
            was_walled.then(|| self.notify(&self.recording_message()));
        }
    }

    /// Runs before each tick.
    pub(crate) fn age_recording(&mut self) {
        let is_timed = self.is_walled() && !self.id().is_match();
        let Some(recording) = &mut self.recording else { return };
        recording.age += 1;
        let why = if is_timed && recording.age > recording.capacity.ticks as u64 {
            "its time is up"
        } else if recording.backlog > RECORDER_BACKLOG {
            "its actor is not keeping up"
        } else {
            return;
        };
        tracing::warn!(zone = self.id().0, "the recording stops: {why}");
        self.stop_recording();
    }

    /// Hands the sealed tick to the recorder, unless the zone is paused.
    pub(crate) fn record(&mut self) {
        let recording = self.recording.as_mut().filter(|it| it.steering.pause.is_none());
        let Some(recording) = recording else { return };
        let Recording { until_keyframe: left, capacity, section, .. } = &mut **recording;
        let take = Take::of(&self.world, left.ticks == 0 || left.bytes == 0, section);
        if take.is_keyframe {
            left.ticks = capacity.ticks.div_ceil(KEYFRAMES);
            left.bytes = (take.bytes() * KEYFRAME_RATIO).min(capacity.bytes / KEYFRAMES);
        } else {
            let slices = take.slices.iter().flat_map(|(_, data)| data).map(|it| it.bytes().len());
            left.ticks -= 1;
            left.bytes = left.bytes.saturating_sub(take.bytes() + slices.sum::<usize>());
        }
        recording.steering.note_tick(&self.world);
        (recording.newest, recording.backlog) = (take.tick, recording.backlog + 1);
        self.gate.pass(Effect::Recorder(Cue::Take(Box::new(take))));
    }

    pub(crate) fn note_arrival(&mut self, arrival: &Arrival) {
        if let Some(recording) = self.recording.as_mut().filter(|it| !it.terms.watch_only) {
            recording.arrivals.push_back((self.world.tick(), arrival.clone()));
        }
    }

    pub fn hear_recorder(&mut self, Recorded { id, extent, news }: Recorded) {
        let Some(recording) = self.recording.as_mut().filter(|it| it.id == id) else { return };
        recording.extent = extent;
        match extent.ticks {
            Some([first, _]) => {
                while recording.arrivals.pop_front_if(|it| it.0 <= first).is_some() {}
            }
            None => recording.until_keyframe = Capacity::default(),
        }
        match news {
            News::Taken => recording.backlog = recording.backlog.saturating_sub(1),
            News::Found(ticket, passage) if ticket == recording.searches => {
                self.hear_passage(passage)
            }
            News::Found(..) => {}
            News::Lost(ticks) => {
                (recording.lost, recording.backlog) = (ticks, 0);
                let lost =
                    ticks.map_or("nothing".into(), |[a, b]| format!("ticks {} to {}", a.0, b.0));
                let why = format!("recording {id} failed and has restarted; it lost {lost}");
                tracing::error!(zone = self.id().0, "{why}");
                self.drop_steering(&why);
                self.announce_recording();
            }
        }
    }

    pub fn recording_status(&self) -> Option<RecordingStatus> {
        let recording = self.recording.as_ref()?;
        let Recording { id, terms, capacity, newest, extent, lost, .. } = **recording;
        Some(RecordingStatus {
            id,
            zone: self.id(),
            host: terms.host,
            watch_only: terms.watch_only,
            walled: self.is_walled() && !self.id().is_match(),
            first_tick: extent.ticks.map_or(newest, |[first, _]| first),
            last_tick: newest,
            paused_at: self.paused_at(),
            speed: recording.steering.speed(),
            seconds: capacity.ticks as u64 / self.hz(),
            memory_mib: capacity.bytes as u64 >> 20,
            bytes: extent.bytes,
            slice_snapshots: extent.slice_snapshots,
            lost,
        })
    }

    /// Players hear only of a recording that can affect them.
    pub(crate) fn recording_message(&self) -> ServerMessage {
        let recording = self.recording_status().filter(|it| !it.watch_only).map(Box::new);
        ServerMessage::Recording { recording, time: self.world.time() }
    }

    fn announce_recording(&mut self) {
        if self.is_walled() {
            self.notify(&self.recording_message());
        }
    }
}
