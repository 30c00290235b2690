//! What finished jobs leave to the zones that follow a reshard, so that they can still be reversed.

use super::{
    keeper::{Job, Note},
    rules::Ruling,
};
use everzone_journal::{Problem, Rows, Successors, Table, Timeline};
use everzone_world::{
    Plan, Task, Tick, ZoneId, ZoneMap,
    mend::{Dropped, JobId, Rule},
};
use std::collections::{BTreeMap, BTreeSet};

/// An undo that is in force in any old zone.
struct Undo {
    ruling: Ruling,
    /// When each zone laid it down.
    laid: Vec<(ZoneId, Tick)>,
    /// Each with the zone that is to schedule it again on a redo.
    dropped: Vec<(ZoneId, Dropped)>,
}

#[derive(Default)]
pub(crate) struct Estate {
    jobs: BTreeMap<JobId, Job>,
    notes: BTreeMap<(JobId, u32), Note>,
    undos: BTreeMap<JobId, Undo>,
}

impl Estate {
    pub fn take(&mut self, old: &Plan, heir: ZoneId, rows: &mut Rows) -> Result<(), Problem> {
        self.jobs.extend(rows.take(Table::UndoJobs)?);
        self.notes.extend(rows.take(Table::UndoNotes)?);
        let mut reversed = BTreeSet::new();
        let rulings = rows.take::<(Tick, JobId), Ruling>(Table::UndoRules)?;
        for ((tick, job), mut ruling) in rulings.into_iter().rev().filter(|(_, it)| !it.dry_run) {
            match &mut ruling.rule {
                Rule::Unmark(of) => _ = reversed.insert(*of),
                Rule::Mark(_) if reversed.contains(&job) => {}
                Rule::Mark(selection) => {
                    // Its edits carry its mark from now on, so it only bans.
                    (selection.surveyed, selection.banned) = Default::default();
                    let dropped = std::mem::take(&mut ruling.dropped);
                    let blank = Undo { ruling, laid: Vec::new(), dropped: Vec::new() };
                    let undo = self.undos.entry(job).or_insert(blank);
                    undo.laid.push((old.zone, tick));
                    undo.dropped.extend(dropped.into_iter().map(|it| (heir, it)));
                }
            }
        }
        Ok(())
    }

    /// A job that is under way has its progress in the old zones' terms.
    pub fn check(&self) -> Result<(), String> {
        let open = self.jobs.iter().find(|(_, job)| !job.report.stage.is_over());
        open.map_or(Ok(()), |(id, _)| {
            Err(format!("job {id} is not over; start the world, and let it end or cancel it"))
        })
    }

    /// `zone_for` takes a task and the heir of the zone that had it.
    pub fn address_tasks(&mut self, zone_for: impl Fn(&Task, ZoneId) -> ZoneId) {
        for (zone, (_, task, _)) in self.undos.values_mut().flat_map(|undo| &mut undo.dropped) {
            *zone = zone_for(task, *zone);
        }
    }

    /// The old zones' ticks that it refers to.
    pub fn landmarks(&self) -> BTreeSet<(ZoneId, Tick)> {
        let surveyed = self.jobs.values().flat_map(|job| job.surveyed.clone());
        surveyed.chain(self.undos.values().flat_map(|undo| undo.laid.clone())).collect()
    }

    pub fn bequeath(self, timeline: &Timeline, map: &ZoneMap, new: &mut Successors) {
        let keeper = |job: JobId| job.keeper(map).expect("a zone gave the job its id");
        let latest = |old: Vec<_>| old.iter().map(|it| timeline.landmarks[it]).max();
        for (id, mut job) in self.jobs {
            let surveyed = latest(std::mem::take(&mut job.surveyed).into_iter().collect());
            job.surveyed = map.zones().filter_map(|zone| Some((zone, surveyed?))).collect();
            new.put(keeper(id), Table::UndoJobs, &id, &job);
        }
        self.notes.iter().for_each(|(key, it)| new.put(keeper(key.0), Table::UndoNotes, key, it));
        for (job, Undo { mut ruling, laid, dropped }) in self.undos {
            let key = (latest(laid).unwrap_or_default(), job);
            for zone in map.zones() {
                let own = dropped.iter().filter(|(to, _)| *to == zone);
                ruling.dropped = own.map(|(_, it)| it.clone()).collect();
                new.put(zone, Table::UndoRules, &key, &ruling);
            }
        }
        for (zone, runs) in map.zones().zip(&timeline.abandoned) {
            for [first, last] in runs {
                new.put(zone, Table::Resumes, &Tick(last.0 + 1), &Tick(first.0 - 1));
            }
        }
    }
}
