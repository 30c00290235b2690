//! Takes a job from stage to stage, as the zones answer.

use super::{
    USHER,
    limits::{LOOSE_EDITS, ORIGIN_RUNS, RULES},
};
use crate::Zone;
use everzone_protocol::history::{Answer, JobReport, Message, Order, Stage, Stamp, Work};
use everzone_world::{
    Author, Filter, Name, Origin, Tick, ZoneId,
    mend::{Claims, Deed, JobId, REDO, Reach, Seizures, Settlement, Traces, UNDO},
};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub report: JobReport,
    /// The undo whose marks it takes off. A redo of a redo has none: it puts them on again.
    pub unmarks: Option<JobId>,
    /// The last tick that it covers in each zone.
    pub surveyed: BTreeMap<ZoneId, Tick>,
    /// The answers, deeds or turn that its stage still waits for.
    pub awaited: usize,
    pub walled: BTreeSet<ZoneId>,
    pub is_cancelled: bool,
    loose: u64,
}

/// What a job has been told. Each is a row of its own, so that none is written twice.
#[derive(Serialize, Deserialize)]
pub(super) enum Note {
    Reach(Reach),
    Claims(Claims),
    Traces(Traces),
    Sights(Vec<Deed>),
    Settlement(Settlement),
    /// They outlast the job, for a redo to take back.
    Deeds(Vec<Deed>),
}

impl Job {
    pub fn new(
        id: JobId,
        filter: Filter,
        work: Work,
        operator: Name,
        dry_run: bool,
        started_ms: u64,
    ) -> Self {
        let (tally, total, repaid, shortfall, escrow) = Default::default();
        let (horizon_ms, reversed_by, waiting, error) = Default::default();
        let report = JobReport {
            id,
            work,
            filter,
            operator,
            dry_run,
            started_ms,
            stage: Stage::Queued,
            tally,
            total,
            repaid,
            shortfall,
            escrow,
            horizon_ms,
            reversed_by,
            waiting,
            error,
        };
        let (unmarks, surveyed, walled, is_cancelled, loose) = Default::default();
        Self { report, unmarks, surveyed, awaited: 1, walled, is_cancelled, loose }
    }

    pub fn check_reversible(&self) -> Result<(), String> {
        let JobReport { id, stage, dry_run, reversed_by, .. } = self.report;
        Err(match reversed_by {
            Some(redo) => format!("job {id} is already reversed by job {redo}"),
            _ if dry_run => format!("job {id} is a dry run, and changed nothing"),
            _ if self.is_purge() => format!("job {id} is a purge, which cannot be reversed"),
            _ if !stage.is_over() => format!("job {id} is not over; wait for it, or cancel it"),
            _ if stage != Stage::Done && !self.is_cancelled => format!("job {id} changed nothing"),
            _ => return Ok(()),
        })
    }

    fn is_purge(&self) -> bool {
        matches!(self.report.work, Work::Purge(_))
    }

    fn stamp(&self) -> Stamp {
        let JobReport { id, operator, dry_run, .. } = self.report;
        let cause = if matches!(self.report.work, Work::Redo(_)) { REDO } else { UNDO };
        Stamp {
            blame: Origin { author: Author::Operator(operator), action: id.0 }.by(cause),
            dry_run,
        }
    }
}

impl Zone {
    pub(super) fn job(&mut self, id: JobId) -> &mut Job {
        self.undos.jobs.get_mut(id).expect("an open job is kept")
    }

    pub(super) fn notes(&self, id: JobId) -> impl DoubleEndedIterator<Item = (u32, &Note)> {
        self.undos.notes.range((id, 0)..=(id, u32::MAX)).map(|(&(_, nth), note)| (nth, note))
    }

    pub(super) fn add_note(&mut self, id: JobId, note: Note) {
        let nth = self.notes(id).next_back().map_or(0, |(last, _)| last + 1);
        self.undos.notes.insert((id, nth), note);
    }

    pub(super) fn drop_notes(&mut self, id: JobId, is_spent: impl Fn(&Note) -> bool) {
        let spent: Vec<_> = self.notes(id).filter(|it| is_spent(it.1)).map(|it| it.0).collect();
        spent.into_iter().for_each(|nth| _ = self.undos.notes.remove((id, nth)));
    }

    pub(super) fn hear_as_keeper(&mut self, id: JobId, from: ZoneId, message: Message) {
        // A job is given up only while no letter about it can carry items.
        if !self.undos.open.contains(&id) {
            return;
        }
        let job = self.job(id);
        job.awaited -= usize::from(matches!(message, Message::Turn | Message::Answer(_)));
        match message {
            Message::Walled(true) => _ = job.walled.insert(from),
            Message::Walled(false) => _ = job.walled.remove(&from),
            Message::Answer(Answer::Surveyed {
                last_tick,
                edits,
                loose,
                reach,
                horizon_ms,
                rules,
            }) => {
                job.surveyed.insert(from, last_tick);
                job.loose += loose;
                job.report.horizon_ms = job.report.horizon_ms.max(horizon_ms);
                if job.is_purge() {
                    job.report.total += edits;
                } else if rules >= RULES && job.unmarks.is_none() {
                    let advice = "purge its oldest history, or wait for retention to";
                    let error = format!("zone {from} remembers {RULES} undos already; {advice}");
                    return self.give_up(id, Stage::Failed, Some(error));
                }
                self.add_note(id, Note::Reach(reach));
            }
            Message::Answer(Answer::Traced(traces)) => self.add_note(id, Note::Traces(traces)),
            Message::Progress(tally, claims, found) => {
                job.report.tally.add(tally);
                job.report.total += found;
                if claims != Claims::default() {
                    self.add_note(id, Note::Claims(claims));
                }
            }
            Message::Deeds(deeds) => self.hear_deeds(id, deeds),
            _ => {}
        }
    }

    /// Begins a stage in which every zone carries out an order.
    pub(super) fn order_all(&mut self, id: JobId, stage: Stage, order: impl Fn(ZoneId) -> Order) {
        let map = self.world.plan().map.clone();
        let job = self.job(id);
        (job.report.stage, job.awaited) = (stage, map.count());
        let stamp = job.stamp();
        map.zones().for_each(|zone| self.write_about(id, zone, Message::Order(stamp, order(zone))));
    }

    /// Goes on for as long as the job has nothing to wait for.
    pub(super) fn advance(&mut self, id: JobId) {
        while self.undos.open.contains(&id) && self.undos.jobs[&id].awaited == 0 {
            let job = self.job(id);
            let (filter, everything) = (job.report.filter.clone(), job.is_purge());
            match (job.report.stage, job.unmarks) {
                (Stage::Queued, _) => {
                    let surveyed = job.surveyed.clone();
                    self.order_all(id, Stage::Surveying, |zone| {
                        let last_tick = surveyed.get(&zone).copied();
                        Order::Survey { filter: filter.clone(), last_tick, everything }
                    });
                }
                (Stage::Surveying, _) if everything && !job.report.dry_run => {
                    self.order_all(id, Stage::Purging, |_| Order::Purge(filter.clone()));
                }
                (Stage::Surveying | Stage::Purging, _) if everything => {
                    let JobReport { tally, total, .. } = &mut job.report;
                    (tally.edits, tally.applied) = (*total, *total);
                    self.finish(id, Seizures::new());
                }
                // It has surveyed only to learn the horizon.
                (Stage::Surveying, Some(of)) => {
                    self.order_all(id, Stage::Banning, |_| Order::Unmark(of))
                }
                (Stage::Surveying, None) => self.ban(id, filter),
                (Stage::Banning, _) => self.order_all(id, Stage::Sweeping, |_| Order::Sweep),
                (Stage::Finishing, _) => {
                    let stage = if job.is_cancelled { Stage::Cancelled } else { Stage::Done };
                    self.end(id, stage);
                }
                (stage, _) => self.go_on_settling(id, stage),
            }
        }
    }

    fn ban(&mut self, id: JobId, filter: Filter) {
        let mut reach = Reach::default();
        for (_, note) in self.notes(id) {
            if let Note::Reach(part) = note {
                reach.add(part.clone());
            }
        }
        self.drop_notes(id, |_| true);
        let what = match self.job(id).loose {
            loose if loose > LOOSE_EDITS => {
                format!("{loose} edits of items and entities, and the limit is {LOOSE_EDITS}")
            }
            _ if reach.runs() > ORIGIN_RUNS => format!("over {ORIGIN_RUNS} scattered actions"),
            _ => {
                let order = Order::Mark(filter, reach.into());
                return self.order_all(id, Stage::Banning, |_| order.clone());
            }
        };
        let error = format!("the filter selects {what}; undo it in parts, the newest first");
        self.give_up(id, Stage::Failed, Some(error));
    }

    pub(super) fn finish(&mut self, id: JobId, seized: Seizures) {
        self.order_all(id, Stage::Finishing, |_| Order::Finish(seized.clone()));
    }

    /// Ends a job that has changed nothing, without waiting for any zone.
    pub(super) fn give_up(&mut self, id: JobId, stage: Stage, error: Option<String>) {
        let report = &mut self.job(id).report;
        report.error = error;
        let (has_begun, work) = (report.stage != Stage::Queued, report.work.clone());
        if let Work::Redo(of) = work {
            self.job(of).report.reversed_by.take_if(|redo| *redo == id);
        }
        if has_begun {
            self.finish(id, Seizures::new());
        }
        self.end(id, stage);
    }

    fn end(&mut self, id: JobId, stage: Stage) {
        self.job(id).report.stage = stage;
        self.undos.open.remove(&id);
        self.drop_notes(id, |note| !matches!(note, Note::Deeds(_)));
        self.write_about(id, USHER, Message::Release);
    }
}
