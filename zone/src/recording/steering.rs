//! Views, seeks, plays back, resumes and cancels, one command at a time.
//!
//! The zone plays on while its recorder finds a passage and the passage's chunks load. A seek is
//! then a tick of its own, which replication reads and the journal never sees.

use super::{Cue, ring::Target, take};
use crate::{
    Effect, Zone,
    limits::{COMMANDS, PAUSE_S, SPEED},
    looks::Glimpse,
    requests::{Asker, Sight, reply},
    seats::SeatId,
};
use everzone_journal::Batch;
use everzone_protocol::{
    look::Look,
    recording::{Command, Control, RecordingId},
    request::{OPERATOR, Reply},
};
use everzone_world::{Account, Author, Entry, Name, Origin, Passage, Present, REWIND, Tick, World};
use std::collections::VecDeque;

/// Who gave a command.
#[derive(Clone, Copy)]
enum Giver {
    Operator(Asker, Name),
    Host(SeatId, Account),
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    View(Tick),
    Look(Tick, Look),
    /// With the speed to play back at from there.
    Seek(Target, f64),
    Resume,
    Cancel,
}

/// The recorder's work on the first step.
#[derive(Default)]
struct Search {
    found: Option<Passage>,
    /// What takes back the edits made since it began, oldest first.
    since: Vec<Entry>,
}

pub(super) struct Pause {
    pub present: Present,
    pub shown: Tick,
    speed: f64,
    /// The part of a tick that playback is behind.
    owed: f64,
    /// Ticks since the last seek.
    idle: u64,
}

#[derive(Default)]
pub(super) struct Steering {
    pub pause: Option<Pause>,
    /// Seeks that follow one another are one step, with all their givers.
    steps: VecDeque<(Step, Vec<Giver>)>,
    search: Option<Search>,
    /// A seek has been shown since the last tick, so the next waits for another.
    has_sought: bool,
}

impl Steering {
    pub fn speed(&self) -> f64 {
        self.pause.as_ref().map_or(0.0, |pause| pause.speed)
    }

    pub fn note_tick(&mut self, world: &World) {
        if let Some(search) = &mut self.search {
            search.since.extend(take::edits(world).filter_map(Entry::inverse));
        }
    }
}

impl Zone {
    fn steering(&mut self) -> &mut Steering {
        &mut self.recording.as_mut().expect("only a recording is steered").steering
    }

    /// An operator's command, between ticks.
    pub(crate) fn command_recording(&mut self, asker: Asker, id: RecordingId, command: Command) {
        let name = if let Command::ResumeAs(name) = command { name } else { OPERATOR };
        let giver = Giver::Operator(asker, name);
        if self.recording.as_ref().is_none_or(|it| it.id != id) {
            return self.answer(&[giver], Reply::NotFound);
        }
        match command {
            Command::Status => self.answer(&[giver], self.status_reply()),
            Command::View(tick) => self.queue(Step::View(tick), giver),
            Command::Look(tick, look) => self.queue(Step::Look(tick, look), giver),
            Command::Control(control) => self.control(control, giver),
            Command::ResumeAs(_) => self.control(Control::Resume, giver),
            Command::Stop => {
                self.stop_recording();
                self.answer(&[giver], Reply::Done);
            }
            Command::Crash => {
                self.gate.pass(Effect::Recorder(Cue::Crash));
                self.answer(&[giver], Reply::Done);
            }
        }
    }

    /// A player's command, between ticks.
    pub(crate) fn hear_host(&mut self, seat: SeatId, control: Control) {
        let player = self.seats.online.iter().find(|(_, online)| online.seat == Some(seat));
        let avatar = player.and_then(|(&id, _)| self.find_held(id)?.avatar.as_ref());
        let host = self.recording.as_ref().and_then(|recording| recording.terms.host);
        match host.filter(|&host| avatar.is_some_and(|avatar| avatar.account == host)) {
            Some(host) => self.control(control, Giver::Host(seat, host)),
            None => self.tell_now(seat, None, "you are not the host of a recording here".into()),
        }
    }

    fn control(&mut self, control: Control, giver: Giver) {
        let refusal = match control {
            _ if !self.is_walled() => "this recording is watch-only: it can only be viewed".into(),
            Control::Seek(tick) => return self.queue(Step::Seek(Target::At(tick), 0.0), giver),
            Control::Playback(speed) if speed.abs() <= SPEED => {
                return self.queue(Step::Seek(Target::By(0), speed), giver);
            }
            Control::Playback(speed) => format!("a speed is from -{SPEED} to {SPEED}, not {speed}"),
            Control::Resume => return self.queue(Step::Resume, giver),
            Control::Cancel => return self.queue(Step::Cancel, giver),
        };
        self.answer(&[giver], Reply::Refused(refusal));
    }

    fn queue(&mut self, step: Step, giver: Giver) {
        let Steering { steps, search, .. } = self.steering();
        let (waiting, is_begun) = (steps.len(), steps.len() == 1 && search.is_some());
        match (steps.back_mut(), step) {
            (Some((last @ Step::Seek(..), givers)), Step::Seek(Target::At(_), _)) if !is_begun => {
                // A host is told only where the zone stands, so only their last seek needs an answer.
                givers.retain(|giver| matches!(giver, Giver::Operator(..)));
                *last = step;
                givers.push(giver);
            }
            _ if waiting < COMMANDS => steps.push_back((step, vec![giver])),
            _ => self.answer(&[giver], Reply::Unavailable("too many commands are waiting".into())),
        }
        self.steer();
    }

    pub(crate) fn status_reply(&self) -> Reply {
        self.recording_status().map_or(Reply::NotFound, |it| Reply::Recording(Box::new(it)))
    }

    fn answer(&mut self, givers: &[Giver], answer: Reply) {
        for giver in givers {
            match (*giver, &answer) {
                (Giver::Operator(asker, _), _) => self.gate.hold(reply(asker, answer.clone())),
                (
                    Giver::Host(seat, _),
                    Reply::Refused(why) | Reply::Conflict(why) | Reply::Unavailable(why),
                ) => self.tell_now(seat, None, why.clone()),
                (Giver::Host(..), _) => {}
            }
        }
    }

    fn finish_step(&mut self) -> Vec<Giver> {
        self.steering().search = None;
        self.steering().steps.pop_front().map(|(_, givers)| givers).unwrap_or_default()
    }

    /// Takes as many steps as can be taken between ticks.
    fn steer(&mut self) {
        while let Some(&(step, _)) = self.steering().steps.front() {
            match step {
                Step::Resume if self.paused_at().is_some() => return,
                Step::Resume => {
                    let (givers, why) = (self.finish_step(), "the zone is not paused; seek first");
                    self.answer(&givers, Reply::Conflict(why.into()));
                }
                Step::Cancel => {
                    self.cancel();
                    let givers = self.finish_step();
                    self.answer(&givers, self.status_reply());
                }
                Step::View(tick) => {
                    let Some(passage) = self.passage_to(Target::At(tick)) else { return };
                    let sight = self.world.view(passage, |world| Sight::of(world, tick));
                    self.finish_with_scene(|_| sight.clone());
                }
                Step::Look(tick, look) => {
                    let Some(passage) = self.passage_to(Target::At(tick)) else { return };
                    let glimpse = self.world.view(passage, |world| Glimpse::of(world, look));
                    if let [Giver::Operator(asker, _)] = self.finish_step()[..] {
                        self.answer_with_glimpse(asker, glimpse);
                    }
                }
                Step::Seek(..) if self.steering().has_sought => return,
                Step::Seek(target, speed) => {
                    let Some(passage) = self.passage_to(target) else { return };
                    let tick = passage.tick;
                    self.seek(passage, target, speed);
                    self.finish_with_scene(|world| Sight::of(world, tick));
                }
            }
        }
    }

    fn finish_with_scene(&mut self, sight: impl Fn(&World) -> Sight) {
        for giver in self.finish_step() {
            if let Giver::Operator(asker, _) = giver {
                self.answer_with_scene(asker, sight(&self.world));
            }
        }
    }

    /// None until the recorder has found it and its chunks are loaded.
    fn passage_to(&mut self, to: Target) -> Option<Passage> {
        let from = self.paused_at().unwrap_or(self.recording.as_ref()?.newest);
        let recording = self.recording.as_mut()?;
        let Some(Search { found, since }) = &mut recording.steering.search else {
            recording.searches += 1;
            recording.steering.search = Some(Search::default());
            self.gate.pass(Effect::Recorder(Cue::Find { ticket: recording.searches, from, to }));
            return None;
        };
        let passage = found.as_mut()?;
        passage.entries.splice(..0, since.drain(..).rev());
        let mut missing = passage.chunks();
        missing.retain(|&at| self.load_own(at) && self.world.chunk(at).is_none());
        self.steering().search.as_mut()?.found.take_if(|_| missing.is_empty())
    }

    pub(super) fn hear_passage(&mut self, passage: Option<Passage>) {
        let Some(search) = &mut self.steering().search else { return };
        search.found = passage;
        if let (true, Some(kept)) = (search.found.is_none(), self.recording_status()) {
            let (first, last, givers) = (kept.first_tick.0, kept.last_tick.0, self.finish_step());
            let why = format!("that tick is not in the recording, which keeps {first} to {last}");
            self.answer(&givers, Reply::Refused(why));
        }
        self.steer();
    }

    fn seek(&mut self, passage: Passage, target: Target, speed: f64) {
        let (shown, old) = (passage.tick, self.steering().pause.take());
        let has_run_out =
            old.as_ref().is_some_and(|it| it.shown == shown) && target != Target::By(0);
        let (mut present, owed) =
            old.map_or_else(|| (self.world.pause(), 0.0), |old| (old.present, old.owed));
        self.scribe.set_paused(true);
        self.world.begin_still_tick();
        self.world.seek(&mut present, passage);
        let speed = if has_run_out { 0.0 } else { speed };
        self.steering().pause = Some(Pause { present, shown, speed, owed, idle: 0 });
        self.steering().has_sought = true;
        self.show_seek();
    }

    fn cancel(&mut self) {
        let Some(pause) = self.steering().pause.take() else { return };
        self.world.begin_still_tick();
        self.world.cancel(pause.present);
        self.show_seek();
        self.play_on();
    }

    fn show_seek(&mut self) {
        for (_, _, entry) in self.world.log().notable() {
            if let Entry::Entity { entity, .. } = entry {
                self.replication.show_private(entity.id);
            }
        }
        self.announce_recording();
        self.send_frames();
    }

    /// Returns to the present, and fails every step that waits.
    pub(super) fn drop_steering(&mut self, why: &str) {
        self.cancel();
        for (_, givers) in std::mem::take(self.steering()).steps {
            self.answer(&givers, Reply::Conflict(why.into()));
        }
    }

    /// Runs before each tick.
    pub(crate) fn steer_on(&mut self) {
        let idle_limit = PAUSE_S * self.hz();
        let Some(recording) = &mut self.recording else { return };
        let Steering { pause, steps, has_sought, .. } = &mut recording.steering;
        *has_sought = false;
        if let Some(pause) = pause.as_mut().filter(|_| steps.is_empty()) {
            (pause.idle, pause.owed) = (pause.idle + 1, pause.owed + pause.speed);
            let (by, speed) = (pause.owed.trunc(), pause.speed);
            pause.owed -= by;
            if by != 0.0 {
                steps.push_back((Step::Seek(Target::By(by as isize), speed), Vec::new()));
            } else if pause.idle > idle_limit {
                steps.push_back((Step::Cancel, Vec::new()));
            }
        }
        self.steer();
        self.steering().has_sought = false;
        // Ticks that were played during a search may have pushed its tick out of the ring, and
        // with it the arrivals that a resume must take in again.
        let first = self.recording.as_ref().and_then(|it| it.extent.ticks).map(|[first, _]| first);
        if self.paused_at().is_some_and(|shown| first.is_none_or(|first| shown < first)) {
            self.drop_steering("the tick that was sought has left the recording");
        }
    }

    /// If a resume is due, starts this tick with it, and returns the replies to send once it is
    /// durable. Whatever had come from outside since the tick that is shown comes again.
    pub(crate) fn resume(&mut self, batch: &mut Batch) -> Option<Vec<Effect>> {
        let steering = &mut self.recording.as_mut()?.steering;
        let (_, givers) = steering.steps.pop_front_if(|(step, _)| *step == Step::Resume)?;
        let Pause { present, shown, .. } = steering.pause.take().expect("only a pause waits so");
        let author = match givers[0] {
            Giver::Host(_, account) => Author::Player(account),
            Giver::Operator(_, name) => Author::Operator(name),
        };
        self.world.resume(present, Origin { author, action: 0 }.by(REWIND));
        self.note_resume(batch, shown);
        let arrivals = self.recording.iter().flat_map(|recording| &recording.arrivals);
        let again: Vec<_> = arrivals.filter(|(tick, _)| *tick > shown).cloned().collect();
        for (_, arrival) in again {
            arrival.entity().inspect(|entity| batch.note_return(&entity.contents));
            self.apply_arrival(arrival);
        }
        self.play_on();
        self.announce_recording();
        let answer = |giver| match giver {
            Giver::Operator(asker, _) => Some(reply(asker, self.status_reply())),
            Giver::Host(..) => None,
        };
        Some(givers.into_iter().filter_map(answer).collect())
    }

    fn play_on(&mut self) {
        self.scribe.set_paused(false);
        // Seeks have given entities other slots.
        self.recording.iter_mut().for_each(|it| it.until_keyframe = Default::default());
        self.is_unsettled = true;
    }
}
