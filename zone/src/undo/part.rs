//! One zone's part in a job: it carries out the keeper's orders, one at a time.

use super::{Reader, rules::Ruling, sweep::Sweep};
use crate::Zone;
use everzone_journal::{Errand, Finding, Progress, Scan};
use everzone_protocol::history::{Answer, Message, Order, Stamp};
use everzone_world::{
    Tick,
    mend::{JobId, Rule, Seizures, Selection},
};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Part {
    pub stamp: Stamp,
    /// Until it is answered. After a restart it is begun again.
    order: Option<Order>,
    surveyed: Tick,
    /// The Hilbert code from which the sweep goes on, once it has found its chunks.
    pub cursor: Option<u32>,
    pub has_flipped: bool,
    pub is_halted: bool,
    pub is_at_work: bool,
    /// As the keeper was last told.
    is_walled: bool,
}

/// How far an order has come since the zone started.
pub(super) enum Activity {
    Reading,
    Answered(Answer),
    Sweeping(Sweep),
}

impl Zone {
    pub(super) fn part(&mut self, job: JobId) -> &mut Part {
        self.undos.parts.get_mut(job).expect("a job that is worked on has a part")
    }

    pub(super) fn take_order(&mut self, job: JobId, stamp: Stamp, order: Order) {
        self.stop_activity(job);
        if !self.undos.parts.contains_key(&job) {
            let (order, surveyed, cursor) = Default::default();
            let [has_flipped, is_halted, is_at_work, is_walled] = [false; 4];
            let part = Part {
                stamp,
                order,
                surveyed,
                cursor,
                has_flipped,
                is_halted,
                is_at_work,
                is_walled,
            };
            self.undos.parts.insert(job, part);
        }
        self.part(job).order = Some(order);
    }

    fn stop_activity(&mut self, job: JobId) {
        self.undos.readers.retain(|_, reader| !matches!(reader, Reader::Part(it) if *it == job));
        self.undos.activities.remove(&job);
        if !self.undos.activities.values().any(|it| matches!(it, Activity::Sweeping(_))) {
            self.scribe.overwrites = None;
        }
    }

    pub(super) fn scan_for(&mut self, job: JobId, scan: Scan) {
        self.send_errand(Reader::Part(job), Errand::Scan(scan.into()));
    }

    pub(super) fn hear_for_part(&mut self, job: JobId, found: Progress, horizon_ms: Option<u64>) {
        let answer = match found {
            Progress::Found(Finding::Survey { edits, loose, reach }) => {
                let (last_tick, rules) =
                    (self.undos.parts[&job].surveyed, self.undos.rules.count());
                Answer::Surveyed { last_tick, edits, loose, reach, horizon_ms, rules }
            }
            Progress::Found(Finding::Traces(traces)) => Answer::Traced(traces),
            Progress::Found(finding) => return self.hear_for_sweep(job, finding),
            _ => Answer::Done,
        };
        self.undos.activities.insert(job, Activity::Answered(answer));
    }

    pub(super) fn do_part(&mut self, job: JobId) {
        let is_walled = self.is_walled();
        if self.undos.parts[&job].is_walled != is_walled {
            self.part(job).is_walled = is_walled;
            self.tell_keeper(job, Message::Walled(is_walled));
        }
        let activity = match (self.undos.activities.remove(&job), &self.undos.parts[&job].order) {
            (Some(Activity::Sweeping(sweep)), _) if !is_walled => self.sweep(job, sweep),
            (Some(activity), _) => activity,
            (None, Some(Order::Mark(..) | Order::Unmark(_))) if is_walled => return,
            (None, Some(order)) => self.begin(job, order.clone()),
            (None, None) => return,
        };
        let Activity::Answered(answer) = activity else {
            self.undos.activities.insert(job, activity);
            return;
        };
        self.stop_activity(job);
        if let Some(Order::Finish(_)) = self.part(job).order.take() {
            self.undos.parts.remove(job);
        }
        self.tell_keeper(job, Message::Answer(answer));
    }

    fn begin(&mut self, job: JobId, order: Order) -> Activity {
        let (tick, marks) = (self.world.tick(), self.undos.rules.marks_for(Some(job)));
        let Part { stamp, surveyed, cursor, .. } = self.undos.parts[&job];
        match order {
            Order::Survey { filter, last_tick, everything } => {
                // This tick's batch will be behind the scan.
                let last_tick = last_tick.unwrap_or(Tick(tick.0 - 1));
                self.part(job).surveyed = last_tick;
                self.scan_for(job, Scan::survey(marks, filter, last_tick, everything));
            }
            Order::Purge(filter) => {
                let (filter, last_tick) = (filter.into(), surveyed);
                let purge = Errand::Purge { filter, last_tick, segment: 0 };
                self.send_errand(Reader::Part(job), purge);
            }
            Order::Trace(trail) => self.scan_for(job, Scan::trace(marks, job, trail)),
            Order::Sweep => {
                self.scan_for(job, Scan::locate(marks.clone(), job, cursor.unwrap_or(0)));
                return Activity::Sweeping(Sweep::new(marks));
            }
            Order::Mark(filter, reach) => {
                // A dry run stops nothing, so what goes on happening is still its business.
                let banned = if stamp.dry_run { Tick(u64::MAX) } else { tick };
                let selection = Selection { filter, reach, surveyed, banned, halted_at: None };
                return self.lay_down(job, stamp, Rule::Mark(selection.into()));
            }
            Order::Unmark(of) => return self.lay_down(job, stamp, Rule::Unmark(of)),
            Order::Finish(seized) => return self.finish_part(job, seized),
        }
        Activity::Reading
    }

    fn lay_down(&mut self, job: JobId, Stamp { blame, dry_run }: Stamp, rule: Rule) -> Activity {
        let dropped = match &rule {
            Rule::Mark(selection) if !dry_run => self.world.drop_timers(&selection.reach, blame),
            _ => Vec::new(),
        };
        let ruling = Ruling { rule, dry_run, dropped, seized: Seizures::new() };
        self.undos.rules.add(self.world.tick(), job, ruling);
        self.part(job).is_at_work = !dry_run;
        Activity::Answered(Answer::Done)
    }

    fn finish_part(&mut self, job: JobId, seized: Seizures) -> Activity {
        let (has_flipped, mut reversed) = (self.undos.parts[&job].has_flipped, None);
        self.undos.rules.amend(job, |ruling| {
            ruling.seized = seized;
            match &ruling.rule {
                _ if ruling.dry_run => false,
                Rule::Mark(it) => has_flipped || it.reach.runs() > 0 || !ruling.seized.is_empty(),
                Rule::Unmark(of) => reversed.replace(*of).is_none(),
            }
        });
        // Only now are the blocks back that these updates were meant for.
        let mut dropped = Vec::new();
        if let Some(of) = reversed {
            self.undos.rules.amend(of, |ruling| {
                dropped = std::mem::take(&mut ruling.dropped);
                true
            });
        }
        dropped.into_iter().for_each(|(delay, task, by)| self.world.add_timer(delay, task, by));
        Activity::Answered(Answer::Done)
    }
}
