//! Looks up history, and undoes it.
//!
//! The zone that is asked for a job is its [`keeper`]. It sends each stage to every zone as an
//! order, and each does its [`part`]. All of it goes by mail and is kept in rows, so a job
//! survives any restart and waits for any zone.

mod chores;
mod estate;
mod inquiries;
mod keeper;
mod limits;
mod part;
mod rules;
mod settling;
mod sweep;

pub(crate) use estate::Estate;

use crate::{Effect, Zone, requests::Asker};
use everzone_journal::{
    Batch, Errand, Findings, Problem, Progress, Read, Rows, Table, Tables, Tracked,
};
use everzone_protocol::history::{Inquiry, Message, UndoLetter};
use everzone_world::{Blame, Tick, Totals, Upgrade, ZoneId, mend::JobId};
use keeper::{Job, Note};
use part::{Activity, Part};
use rules::{Rules, Ruling};
use std::collections::{BTreeMap, BTreeSet};

/// The zone that gives jobs their turns.
const USHER: ZoneId = ZoneId(0);

/// Who waits for an errand in the journal.
enum Reader {
    /// With the game's doubt about the filter's item.
    Lookup(Asker, Option<String>),
    Part(JobId),
    Tidy,
}

pub(crate) struct Undos {
    /// Those that this zone keeps, and the ones among them that are not over.
    jobs: Tracked<JobId, Job>,
    open: BTreeSet<JobId>,
    notes: Tracked<(JobId, u32), Note>,
    /// In the usher: the job whose turn it is, and then those that wait.
    turns: Tracked<u64, JobId>,
    parts: Tracked<JobId, Part>,
    activities: BTreeMap<JobId, Activity>,
    /// Letters of chores, in order of arrival.
    chores: Tracked<u64, UndoLetter>,
    rules: Rules,
    readers: BTreeMap<u64, Reader>,
    tickets: u64,
    /// Inquiries that change something, and so wait for a tick.
    for_tick: Vec<(Asker, Inquiry)>,
}

impl Undos {
    pub fn recover(rows: &mut Rows) -> Result<Self, Problem> {
        let jobs = Tracked::<JobId, Job>::recover(rows, Table::UndoJobs)?;
        let open = jobs.iter().filter(|(_, job)| !job.report.stage.is_over());
        Ok(Self {
            open: open.map(|(&id, _)| id).collect(),
            jobs,
            notes: Tracked::recover(rows, Table::UndoNotes)?,
            turns: Tracked::recover(rows, Table::UndoTurns)?,
            parts: Tracked::recover(rows, Table::UndoParts)?,
            activities: BTreeMap::new(),
            chores: Tracked::recover(rows, Table::UndoChores)?,
            rules: Rules::recover(rows)?,
            readers: BTreeMap::new(),
            tickets: 0,
            for_tick: Vec::new(),
        })
    }

    /// Adds this tick's changes to its batch.
    pub fn write_to(&mut self, batch: &mut Batch) {
        self.jobs.write_to(batch);
        self.notes.write_to(batch);
        self.turns.write_to(batch);
        self.parts.write_to(batch);
        self.chores.write_to(batch);
        self.rules.write_to(batch);
    }

    pub fn marks(&self) -> std::sync::Arc<everzone_world::mend::Marks> {
        self.rules.marks.clone()
    }

    /// Whether an effect that arrives from another zone is to be dropped.
    pub fn bans(&self, blame: &Blame) -> bool {
        self.rules.bans(&blame.origin)
    }

    /// Items that jobs hold here, which count in the totals.
    pub fn escrow(&self) -> Totals {
        let mut totals = Totals::default();
        self.jobs.values().for_each(|job| totals.add(&job.report.escrow));
        self.chores.values().for_each(|letter| totals.add(&letter.items()));
        totals
    }

    /// Whether a job has begun to change this zone, and is not finished with it.
    pub fn is_at_work(&self) -> bool {
        self.parts.values().any(|part| part.is_at_work)
    }
}

/// For a migration. What a job has under way is in too many forms to convert, so it must end first.
pub(crate) fn upgrade(tables: &Tables, upgrade: &Upgrade) -> Result<(), Problem> {
    let busy = || Err("an undo is under way; let the old version finish it, or cancel it".into());
    tables.each(
        Table::UndoJobs,
        |job: &mut Job| if job.report.stage.is_over() { Ok(()) } else { busy() },
    )?;
    tables.each(Table::UndoParts, |_: &mut Part| busy())?;
    tables.each(Table::UndoNotes, |note| match note {
        Note::Deeds(deeds) => deeds.iter_mut().try_for_each(|deed| upgrade.deed(deed)),
        _ => Ok(()),
    })?;
    tables.each(Table::UndoRules, |ruling: &mut Ruling| {
        ruling.dropped.iter_mut().try_for_each(|(_, task, _)| upgrade.task(task))
    })
}

/// Adds to a queue that is kept in rows.
fn push<V: serde::Serialize + serde::de::DeserializeOwned>(queue: &mut Tracked<u64, V>, value: V) {
    queue.insert(queue.last_key_value().map_or(0, |(last, _)| last + 1), value);
}

impl Zone {
    fn write_about(&mut self, job: JobId, to: ZoneId, message: Message) {
        let letter = UndoLetter { job, message: message.into() };
        self.post(to, everzone_protocol::link::Letter::Undo(letter));
    }

    fn tell_keeper(&mut self, job: JobId, message: Message) {
        let keeper = job.keeper(&self.world.plan().map);
        self.write_about(job, keeper.expect("a zone gave the job its id"), message);
    }

    fn send_errand(&mut self, reader: Reader, errand: Errand) {
        self.undos.tickets += 1;
        self.undos.readers.insert(self.undos.tickets, reader);
        self.gate.read(Read::History { ticket: self.undos.tickets, errand });
    }

    /// Runs between ticks.
    pub(crate) fn hear_history(&mut self, Findings { ticket, horizon_ms, progress }: Findings) {
        match (self.undos.readers.remove(&ticket), progress) {
            // The job has been given up.
            (None, _) => {}
            (Some(reader), Progress::Unfinished(errand)) => self.send_errand(reader, errand),
            (Some(Reader::Lookup(asker, doubt)), found) => {
                self.finish_lookup(asker, found, horizon_ms, doubt);
            }
            (Some(Reader::Part(job)), found) => self.hear_for_part(job, found, horizon_ms),
            (Some(Reader::Tidy), Progress::Tidied(Some(first))) if horizon_ms.is_some() => {
                let Undos { rules, parts, .. } = &mut self.undos;
                rules.forget_before(first, |job| parts.contains_key(&job));
            }
            (Some(Reader::Tidy), _) => {}
        }
    }

    /// Runs in a tick. It changes no state of the world, which may be walled or paused.
    pub(crate) fn admit_undo(&mut self, from: ZoneId, letter: UndoLetter) {
        let (job, turns) = (letter.job, &mut self.undos.turns);
        let first = turns.values().next().copied();
        match *letter.message {
            Message::Queue => push(turns, job),
            Message::Release => {
                let place = turns.iter().find(|(_, it)| **it == job).map(|(&place, _)| place);
                place.and_then(|place| turns.remove(place));
            }
            Message::Order(stamp, order) => return self.take_order(job, stamp, order),
            Message::Halt => {
                return self
                    .undos
                    .parts
                    .get_mut(job)
                    .into_iter()
                    .for_each(|it| it.is_halted = true);
            }
            Message::Chores(_) => return push(&mut self.undos.chores, letter),
            message => return self.hear_as_keeper(job, from, message),
        }
        if let Some(&next) = turns.values().next().filter(|&&next| Some(next) != first) {
            self.tell_keeper(next, Message::Turn);
        }
    }

    /// Runs in every tick, after mail is admitted and before players act. It leaves a walled
    /// zone's world alone. Returns the replies, which must wait for this tick's batch.
    pub(crate) fn work_on_undos(&mut self, _batch: &mut Batch, now_ms: u64) -> Vec<Effect> {
        let is_tidying = || self.undos.readers.values().any(|it| matches!(it, Reader::Tidy));
        if self.world.tick().0.is_multiple_of(limits::TIDY_S * self.hz()) && !is_tidying() {
            let retention = self.settings.retention;
            self.send_errand(Reader::Tidy, Errand::Tidy { retention, now_ms });
        }
        let replies = self.serve_inquiries(now_ms);
        for job in self.undos.open.clone() {
            self.advance(job);
        }
        for job in self.undos.parts.keys().copied().collect::<Vec<_>>() {
            self.do_part(job);
        }
        // Jobs take turns, so at most one has anything left to stop.
        let job = self.undos.parts.iter().rfind(|(_, part)| part.is_at_work);
        self.world.restrain(job.and_then(|(&job, _)| self.undos.rules.reach_of(job)));
        if !self.is_walled() {
            self.do_chores();
        }
        replies
    }

    /// This tick plays on from the end of tick `from`, and abandons what had followed that.
    pub(crate) fn note_resume(&mut self, batch: &mut Batch, from: Tick) {
        self.undos.rules.resume(self.world.tick(), from);
        self.undos.rules.write_to(batch);
    }
}
