//! Looks up history and runs undos, as an operator would.

use crate::Cluster;
use everzone_protocol::{
    history::{Cursor, Inquiry, JobReport, Report, Row, Work},
    request::{Reply, Request},
};
use everzone_world::{Filter, Name, ZoneId, mend::JobId};

/// One page of a lookup over the whole cluster.
pub struct Merged {
    pub rows: Vec<(ZoneId, Row)>,
    pub has_more: bool,
    pub missing: Vec<ZoneId>,
    pub horizon_ms: Option<u64>,
}

pub(crate) fn start(work: Work, dry_run: bool) -> Request {
    Request::History(Inquiry::Start { operator: Name::new("operator"), work: work.into(), dry_run })
}

impl Cluster {
    /// The next page of a lookup. Each zone is asked in turn, while the world goes on.
    pub fn page(&mut self, cursor: &mut Cursor, limit: usize) -> Merged {
        let (mut pages, mut missing) = (Vec::new(), Vec::new());
        for (zone, inquiry) in cursor.inquiries(limit) {
            match self.ask(zone, Request::History(inquiry)) {
                Some(Reply::History(Report::Page(page))) => pages.push((zone, page)),
                _ => missing.push(zone),
            }
        }
        let horizon_ms = pages.iter().filter_map(|(_, page)| page.horizon_ms).max();
        let (rows, has_more) = cursor.merge(pages, limit);
        Merged { rows, has_more, missing, horizon_ms }
    }

    /// Every matching edit, newest first.
    #[track_caller]
    pub fn history(&mut self, filter: Filter) -> Vec<Row> {
        let page = self.page(&mut Cursor::new(filter, 0, self.map.count()), usize::MAX - 1);
        assert!(page.missing.is_empty(), "zones {:?} do not answer", page.missing);
        page.rows.into_iter().map(|(_, row)| row).collect()
    }

    /// Asks a job's keeper, until it answers. An error is the reason for a refusal.
    #[track_caller]
    fn ask_keeper(&mut self, keeper: ZoneId, request: Request) -> Result<JobReport, String> {
        self.wait(|it| match it.ask(keeper, request.clone()) {
            Some(Reply::History(Report::Job(job))) => Ok(Ok(*job)),
            Some(Reply::Refused(reason)) => Ok(Err(reason)),
            reply => Err(format!("zone {keeper} answers {reply:?}")),
        })
    }

    /// Starts a job, at the first zone that is running unless it is a redo.
    #[track_caller]
    pub fn start_job(&mut self, work: Work, dry_run: bool) -> Result<JobId, String> {
        let keeper = match work {
            Work::Redo(of) => of.keeper(&self.map),
            _ => self.map.zones().find(|&zone| self.is_running(zone)),
        };
        Ok(self.ask_keeper(keeper.expect("a zone can keep it"), start(work, dry_run))?.id)
    }

    #[track_caller]
    fn ask_about(&mut self, id: JobId, inquiry: Inquiry) -> Result<JobReport, String> {
        self.ask_keeper(
            id.keeper(&self.map).expect("a job has a keeper"),
            Request::History(inquiry),
        )
    }

    #[track_caller]
    pub fn job(&mut self, id: JobId) -> JobReport {
        self.ask_about(id, Inquiry::Job(id)).expect("a job can always be shown")
    }

    #[track_caller]
    pub fn cancel_job(&mut self, id: JobId) -> Result<JobReport, String> {
        self.ask_about(id, Inquiry::Cancel(id))
    }

    /// Polls a job until the condition holds.
    #[track_caller]
    pub fn job_when(&mut self, id: JobId, condition: impl Fn(&JobReport) -> bool) -> JobReport {
        self.wait(|it| match it.job(id) {
            job if condition(&job) => Ok(job),
            job => Err(format!("the job is {job:?}")),
        })
    }

    #[track_caller]
    pub fn finish_job(&mut self, id: JobId) -> JobReport {
        self.job_when(id, |job| job.stage.is_over())
    }

    /// Starts a job, and waits for its end.
    #[track_caller]
    pub fn run_job(&mut self, work: Work, dry_run: bool) -> JobReport {
        let id = self.start_job(work, dry_run).expect("the job starts");
        self.finish_job(id)
    }

    /// The jobs of every keeper that answers.
    pub fn jobs(&mut self) -> Vec<JobReport> {
        let zones = self.map.zones();
        let kept = |zone| match self.ask(zone, Request::History(Inquiry::Jobs)) {
            Some(Reply::History(Report::Jobs(jobs))) => jobs,
            _ => Vec::new(),
        };
        zones.flat_map(kept).collect()
    }
}
