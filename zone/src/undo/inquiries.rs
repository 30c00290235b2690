//! Answers a gateway: lookups, and the starting, showing and cancelling of jobs.

use super::{
    Reader, USHER,
    keeper::Job,
    limits::{DRY_RUNS_KEPT, JOBS_KEPT, LOOKUPS, OPEN_JOBS},
};
use crate::{
    Effect, Zone,
    requests::{Asker, reply},
};
use everzone_journal::{Errand, Finding, Hit, Progress, Scan};
use everzone_protocol::{
    history::{Inquiry, JobReport, Message, Page, Report, Row, Stage, Work},
    request::Reply,
};
use everzone_world::{Name, ZoneId, mend::JobId};

impl Zone {
    /// Runs between ticks.
    pub(crate) fn inquire(&mut self, asker: Asker, inquiry: Inquiry) {
        let lookups = self.undos.readers.values().filter(|it| matches!(it, Reader::Lookup(..)));
        let answer = match inquiry {
            Inquiry::Lookup { .. } if lookups.count() >= LOOKUPS => {
                Reply::Unavailable("too many lookups are under way".into())
            }
            Inquiry::Lookup { filter, before, limit } => {
                let doubt = filter.item.and_then(|item| self.rules.allow_item(item).err());
                let scan = Scan::lookup(self.undos.rules.marks.clone(), *filter, before, limit);
                let reader = Reader::Lookup(asker, doubt.map(|fault| fault.to_string()));
                return self.send_errand(reader, Errand::Scan(scan.into()));
            }
            Inquiry::Job(id) => self.show(id),
            Inquiry::Jobs => {
                let mut jobs: Vec<_> = self.undos.jobs.values().map(|it| self.report(it)).collect();
                for JobReport { tally, .. } in &mut jobs {
                    (tally.conflicts, tally.places) = Default::default();
                }
                Reply::History(Report::Jobs(jobs))
            }
            _ if self.undos.for_tick.len() >= OPEN_JOBS => {
                Reply::Unavailable("too many requests are waiting".into())
            }
            Inquiry::Start { .. } | Inquiry::Cancel(_) => {
                return self.undos.for_tick.push((asker, inquiry));
            }
        };
        self.gate.hold(reply(asker, answer));
    }

    /// The journal answers in order, so every edit that this shows is durable.
    pub(super) fn finish_lookup(
        &mut self,
        asker: Asker,
        found: Progress,
        horizon_ms: Option<u64>,
        doubt: Option<String>,
    ) {
        let Progress::Found(Finding::Hits(hits)) = found else { unreachable!("it was a lookup") };
        let row = |(edit, undone_by): Hit| {
            let abandoned = self.undos.rules.marks.is_abandoned(edit.address.tick);
            Row { edit, undone_by, abandoned }
        };
        let page = Page { rows: hits.into_iter().map(row).collect(), horizon_ms, doubt };
        self.gate.pass(reply(asker, Reply::History(Report::Page(page))));
    }

    fn show(&self, id: JobId) -> Reply {
        let report = self.undos.jobs.get(&id).map(|job| self.report(job));
        report.map_or(Reply::NotFound, |report| Reply::History(Report::Job(report.into())))
    }

    fn report(&self, job: &Job) -> JobReport {
        let why = |zone: ZoneId| match job.walled.contains(&zone) {
            true => Some(format!("zone {zone} is walled while a rewindable recording runs")),
            false if zone == self.id() => None,
            false => self.mail.problem(zone),
        };
        let zones = self.world.plan().map.zones().filter(|_| !job.report.stage.is_over());
        let waiting = zones.filter_map(|zone| Some((zone, why(zone)?))).collect();
        JobReport { waiting, ..job.report.clone() }
    }

    pub(super) fn serve_inquiries(&mut self, now_ms: u64) -> Vec<Effect> {
        let inquiries = std::mem::take(&mut self.undos.for_tick);
        let serve = |(asker, inquiry)| {
            let job = match inquiry {
                Inquiry::Start { operator, work, dry_run } => {
                    self.start_job(operator, *work, dry_run, now_ms)
                }
                Inquiry::Cancel(id) => self.cancel_job(id).map(|()| id),
                _ => unreachable!("every other inquiry is a read"),
            };
            reply(asker, job.map_or_else(Reply::Refused, |id| self.show(id)))
        };
        inquiries.into_iter().map(serve).collect()
    }

    fn start_job(
        &mut self,
        operator: Name,
        work: Work,
        dry_run: bool,
        now_ms: u64,
    ) -> Result<JobId, String> {
        if self.undos.open.len() >= OPEN_JOBS {
            return Err(format!("{OPEN_JOBS} jobs are unfinished; wait for them, or cancel some"));
        }
        let id = JobId(self.world.unique_number());
        let job = match work {
            Work::Undo(ref filter) | Work::Purge(ref filter) => {
                Job::new(id, filter.clone(), work, operator, dry_run, now_ms)
            }
            Work::Redo(of) => {
                // That there is no such job is what its id will show.
                let Some(old) = self.undos.jobs.get_mut(of) else { return Ok(of) };
                match old.report {
                    // Asking twice does no harm.
                    JobReport { reversed_by: Some(redo), .. } if !dry_run => return Ok(redo),
                    _ => old.check_reversible()?,
                }
                let mut job =
                    Job::new(id, old.report.filter.clone(), work, operator, dry_run, now_ms);
                job.unmarks = old.unmarks.is_none().then_some(of);
                job.surveyed = old.surveyed.clone();
                old.report.reversed_by = (!dry_run).then_some(id);
                job
            }
        };
        self.forget_old_jobs(dry_run);
        self.undos.jobs.insert(id, job);
        self.undos.open.insert(id);
        self.write_about(id, USHER, Message::Queue);
        Ok(id)
    }

    fn forget_old_jobs(&mut self, dry_run: bool) {
        let (jobs, kept) = (&self.undos.jobs, if dry_run { DRY_RUNS_KEPT } else { JOBS_KEPT });
        let is_needed = |job: &JobReport| {
            let is_read = |open: &JobId| jobs[open].report.work == Work::Redo(job.id);
            !job.stage.is_over() || !job.escrow.0.is_empty() || self.undos.open.iter().any(is_read)
        };
        let alike = jobs.values().rev().map(|job| &job.report).filter(|it| it.dry_run == dry_run);
        let old: Vec<_> =
            alike.skip(kept - 1).filter(|it| !is_needed(it)).map(|it| it.id).collect();
        for id in old {
            self.undos.jobs.remove(id);
            self.drop_notes(id, |_| true);
        }
    }

    fn cancel_job(&mut self, id: JobId) -> Result<(), String> {
        let Some(job) = self.undos.jobs.get_mut(id) else { return Ok(()) };
        let JobReport { stage, dry_run, .. } = job.report;
        match job.report.work {
            _ if stage == Stage::Cancelled => {}
            _ if stage.is_over() => return Err(format!("job {id} is over; redo it to reverse it")),
            _ if dry_run || stage <= Stage::Surveying => self.give_up(id, Stage::Cancelled, None),
            Work::Undo(_) if stage <= Stage::Sweeping => {
                job.is_cancelled = true;
                self.world
                    .plan()
                    .map
                    .zones()
                    .for_each(|to| self.write_about(id, to, Message::Halt));
            }
            Work::Undo(_) => {
                return Err(format!("job {id} is only settling items now; let it end"));
            }
            _ => return Err(format!("job {id} is a redo or a purge, and has begun; let it end")),
        }
        Ok(())
    }
}
