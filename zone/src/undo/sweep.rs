//! Puts a zone's blocks right, chunk by chunk along the Hilbert curve, within a budget each tick.
//!
//! The journal plans some chunks ahead, and the next of them are loaded meanwhile. A chunk is
//! mended in one tick, and the cursor moves past it in the same commit.

use super::{
    limits::{LOADS_PER_S, MENDS_PER_S, PLAN_CHUNKS, PLAN_EDITS, RAMP_TICKS, SWEEP_BACKLOG},
    part::Activity,
};
use crate::Zone;
use everzone_journal::{ChunkPlan, Finding, Scan};
use everzone_protocol::history::{Answer, Message, Stamp};
use everzone_world::{
    Tick,
    mend::{Claims, Conflict, JobId, Marks, Mended, Rule, Tally},
};
use std::{collections::VecDeque, sync::Arc};

pub(super) struct Sweep {
    marks: Arc<Marks>,
    /// The journal is at work for it.
    is_reading: bool,
    /// The chunks that are yet to be planned, and their flipped edits.
    located: VecDeque<(u32, u64)>,
    /// Edits found, once they have been.
    total: Option<u64>,
    /// Each takes account of edits up to a tick.
    planned: VecDeque<(ChunkPlan, Tick)>,
    /// Ticks in which it has had plans, up to [`RAMP_TICKS`].
    ramp: u64,
}

impl Sweep {
    pub fn new(marks: Arc<Marks>) -> Self {
        let (located, total, planned) = Default::default();
        Self { marks, is_reading: true, located, total, planned, ramp: 0 }
    }

    /// The next read of history, unless it is far enough ahead.
    fn next_scan(&mut self, job: JobId) -> Option<Scan> {
        let ahead: u64 = self.planned.iter().map(|(plan, _)| plan.tally.edits).sum();
        let is_ahead = ahead >= 2 * PLAN_EDITS || self.planned.len() >= 2 * PLAN_CHUNKS;
        if self.is_reading || is_ahead || self.located.is_empty() {
            return None;
        }
        let (mut codes, mut edits) = (Vec::new(), 0);
        while let Some((code, count)) =
            self.located.pop_front_if(|_| edits < PLAN_EDITS && codes.len() < PLAN_CHUNKS)
        {
            codes.push(code);
            edits += count;
        }
        self.is_reading = true;
        Some(Scan::plan(self.marks.clone(), job, codes))
    }
}

impl Zone {
    pub(super) fn hear_for_sweep(&mut self, job: JobId, finding: Finding) {
        let Some(Activity::Sweeping(sweep)) = self.undos.activities.get_mut(&job) else { return };
        sweep.is_reading = false;
        match finding {
            Finding::Located(chunks) => {
                sweep.total = Some(chunks.iter().map(|(_, edits)| edits).sum());
                sweep.located = chunks.into();
                self.scribe.overwrites.get_or_insert_default();
            }
            Finding::Plans(plans, tick) => {
                sweep.planned.extend(plans.into_iter().map(|it| (it, tick)))
            }
            _ => unreachable!("a sweep only locates and plans"),
        }
        if let Some(scan) = sweep.next_scan(job) {
            self.scan_for(job, scan);
        }
    }

    /// One tick's work.
    pub(super) fn sweep(&mut self, job: JobId, mut sweep: Sweep) -> Activity {
        let part = &self.undos.parts[&job];
        let (stamp, before) = (part.stamp, part.cursor);
        if part.is_halted {
            self.undos.rules.amend(job, |ruling| {
                if let Rule::Mark(selection) = &mut ruling.rule {
                    selection.halted_at = Some(before.unwrap_or(0));
                }
                true
            });
            return Activity::Answered(Answer::Done);
        }
        let Some(total) = sweep.total else { return Activity::Sweeping(sweep) };

        let (mut tally, mut claims) = Default::default();
        let mut cursor = before.unwrap_or(0);
        sweep.ramp =
            if sweep.planned.is_empty() { sweep.ramp } else { RAMP_TICKS.min(sweep.ramp + 1) };
        let share = if self.gate.backlog() < SWEEP_BACKLOG { sweep.ramp } else { 0 };
        let mut budget = MENDS_PER_S / self.hz() * share / RAMP_TICKS;
        while let Some((plan, tick)) = sweep.planned.pop_front_if(|(plan, _)| {
            budget > 0 && plan.chunk().is_none_or(|at| self.world.chunk(at).is_some())
        }) {
            (cursor, budget) =
                (plan.code.saturating_add(1), budget.saturating_sub(plan.tally.edits));
            self.mend_chunk(plan, tick, stamp, &mut tally, &mut claims);
        }
        if before != Some(cursor) {
            let part = self.part(job);
            (part.cursor, part.has_flipped) = (Some(cursor), part.has_flipped || tally.edits > 0);
            // After a restart the keeper has the total already.
            let found = if before.is_none() { total } else { 0 };
            self.tell_keeper(job, Message::Progress(tally, claims, found));
        }
        if !sweep.is_reading && sweep.located.is_empty() && sweep.planned.is_empty() {
            return Activity::Answered(Answer::Done);
        }
        self.look_ahead(job, &mut sweep);
        Activity::Sweeping(sweep)
    }

    fn look_ahead(&mut self, job: JobId, sweep: &mut Sweep) {
        let chunks = sweep.planned.iter().filter_map(|(plan, _)| plan.chunk());
        let missing = chunks.filter(|&at| self.world.chunk(at).is_none());
        for at in missing.take(LOADS_PER_S.div_ceil(self.hz()) as usize).collect::<Vec<_>>() {
            self.load_own(at);
        }
        if let (Some((_, oldest)), Some(overwrites)) =
            (sweep.planned.front(), &mut self.scribe.overwrites)
        {
            overwrites.forget_through(*oldest);
        }
        if let Some(scan) = sweep.next_scan(job) {
            self.scan_for(job, scan);
        }
    }

    fn mend_chunk(
        &mut self,
        plan: ChunkPlan,
        planned: Tick,
        stamp: Stamp,
        tally: &mut Tally,
        claims: &mut Claims,
    ) {
        tally.add(plan.tally);
        claims.add(plan.claims);
        let blame = Some(&stamp.blame).filter(|_| !stamp.dry_run);
        let mut mends = plan.mends;
        mends.retain(|mend| {
            let by = self.scribe.overwrites.as_ref().and_then(|it| it.after(planned, mend.at));
            by.inspect(|_| tally.skip(Conflict { subject: mend.at.into(), by })).is_none()
        });
        for (outcome, mend) in self.world.mend(&mends, blame).into_iter().zip(mends) {
            match outcome {
                Mended::Done(container) => {
                    tally.applied += 1;
                    tally.places.note(mend.at);
                    if let (Some(is_there), true) = (container, stamp.dry_run) {
                        claims.containers.insert(mend.at, is_there);
                    }
                }
                Mended::Occupied => claims.occupied.push(mend),
                Mended::Refused => tally.skip(Conflict { subject: mend.at.into(), by: None }),
            }
        }
    }
}
