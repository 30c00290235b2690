//! What jobs and resumes have left behind in this zone: the marks, and the bans.

use everzone_journal::{Batch, Problem, Rows, Table, Tracked};
use everzone_world::{
    Origin, Tick,
    mend::{Dropped, JobId, Marks, Reach, Rule, Seizures},
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeSet, sync::Arc};

#[derive(Serialize, Deserialize)]
pub(super) struct Ruling {
    pub rule: Rule,
    /// Only its own job sees it.
    pub dry_run: bool,
    /// A redo schedules them again.
    pub dropped: Vec<Dropped>,
    pub seized: Seizures,
}

pub(super) struct Rules {
    rulings: Tracked<(Tick, JobId), Ruling>,
    /// The tick of each resume, and the one that it played on from.
    resumes: Tracked<Tick, Tick>,
    /// Both follow from the rows above.
    pub marks: Arc<Marks>,
    bans: Vec<Arc<Reach>>,
}

impl Rules {
    pub fn recover(rows: &mut Rows) -> Result<Self, Problem> {
        let mut rules = Self {
            rulings: Tracked::recover(rows, Table::UndoRules)?,
            resumes: Tracked::recover(rows, Table::Resumes)?,
            marks: Arc::default(),
            bans: Vec::new(),
        };
        rules.refresh();
        Ok(rules)
    }

    pub fn write_to(&mut self, batch: &mut Batch) {
        self.rulings.write_to(batch);
        self.resumes.write_to(batch);
    }

    fn refresh(&mut self) {
        self.marks = self.marks_for(None);
        let reaches = self.marks.in_force().map(|(_, selection)| selection.reach.clone());
        self.bans = reaches.filter(|reach| reach.runs() > 0).collect();
    }

    /// As a job sees them, which for a dry run is as if it were real.
    pub fn marks_for(&self, viewer: Option<JobId>) -> Arc<Marks> {
        let seen = self.rulings.iter().filter(|&(key, it)| !it.dry_run || Some(key.1) == viewer);
        let rules = seen.map(|(&(_, job), ruling)| (job, ruling.rule.clone())).collect();
        Marks::new(rules, self.resumes.iter().map(|(&tick, &from)| (tick, from))).into()
    }

    pub fn bans(&self, origin: &Origin) -> bool {
        self.bans.iter().any(|reach| reach.bans(origin))
    }

    /// None unless the job is an undo that is in force.
    pub fn reach_of(&self, job: JobId) -> Option<Arc<Reach>> {
        self.marks.in_force().find(|(it, _)| *it == job).map(|(_, it)| it.reach.clone())
    }

    pub fn count(&self) -> usize {
        self.marks.rules.len()
    }

    /// By all the undos in force.
    pub fn seized(&self) -> Seizures {
        let in_force: BTreeSet<_> = self.marks.in_force().map(|(job, _)| job).collect();
        let rulings = self.rulings.iter().filter(|((_, job), _)| in_force.contains(job));
        let mut seized = Seizures::new();
        for (&key, count) in rulings.flat_map(|(_, ruling)| &ruling.seized) {
            *seized.entry(key).or_default() += count;
        }
        seized
    }

    pub fn add(&mut self, tick: Tick, job: JobId, ruling: Ruling) {
        self.rulings.insert((tick, job), ruling);
        self.refresh();
    }

    /// Changes a job's ruling, if there is one, and keeps it if `change` says so.
    pub fn amend(&mut self, job: JobId, change: impl FnOnce(&mut Ruling) -> bool) {
        if let Some(&key) = self.rulings.keys().rfind(|(_, it)| *it == job) {
            if !self.rulings.get_mut(key).is_some_and(change) {
                self.rulings.remove(key);
            }
            self.refresh();
        }
    }

    pub fn resume(&mut self, tick: Tick, from: Tick) {
        self.resumes.insert(tick, from);
        self.refresh();
    }

    /// Drops what bears only on edits before `first`, which history no longer has.
    pub fn forget_before(&mut self, first: Tick, is_running: impl Fn(JobId) -> bool) {
        let old = self.rulings.keys().take_while(|(tick, _)| *tick < first);
        let rulings: Vec<_> = old.filter(|(_, job)| !is_running(*job)).copied().collect();
        let resumes: Vec<_> = self.resumes.range(..first).map(|(&tick, _)| tick).collect();
        if !rulings.is_empty() || !resumes.is_empty() {
            rulings.into_iter().for_each(|key| _ = self.rulings.remove(key));
            resumes.into_iter().for_each(|key| _ = self.resumes.remove(key));
            self.refresh();
        }
    }
}
