//! The keeper's stages after the sweep, in which items and entities are put right.

use super::{
    keeper::{Job, Note},
    limits::CHORES_PER_LETTER,
};
use crate::Zone;
use everzone_protocol::history::{JobReport, Message, Order, Stage, Work};
use everzone_world::{
    Entity, Holder, Name, Totals,
    mend::{Case, Chore, Deed, JobId, Settlement, Trail},
};

fn add(totals: &mut Totals, item: Name, count: u64) {
    if count > 0 {
        *totals.0.entry(item).or_default() += u128::from(count);
    }
}

fn repay(report: &mut JobReport, item: Name, count: u64) {
    report.tally.applied += 1;
    add(&mut report.repaid, item, count);
    report.shortfall.0.entry(item).and_modify(|owed| *owed -= u128::from(count));
    report.shortfall.0.retain(|_, owed| *owed > 0);
}

impl Zone {
    fn deeds(&self, id: JobId) -> impl Iterator<Item = &Deed> {
        self.notes(id).flat_map(|(_, note)| if let Note::Deeds(it) = note { &it[..] } else { &[] })
    }

    fn settlement(&self, id: JobId) -> Settlement {
        let find = |(_, note): (_, &Note)| match note {
            Note::Settlement(settlement) => Some(settlement.clone()),
            _ => None,
        };
        self.notes(id).find_map(find).unwrap_or_default()
    }

    /// Adds up the job's notes.
    fn case(&self, id: JobId) -> Case {
        let mut case = Case::default();
        for (_, note) in self.notes(id) {
            match note {
                Note::Claims(claims) => case.claims.add(claims.clone()),
                Note::Traces(traces) => case.traces.add(traces.clone()),
                Note::Sights(deeds) => case.sights.extend(deeds.iter().filter_map(|deed| {
                    let Deed::Saw(holder, Some(sight)) = deed else { return None };
                    Some((*holder, (**sight).clone()))
                })),
                _ => {}
            }
        }
        let Job { report, unmarks, .. } = &self.undos.jobs[&id];
        for deed in unmarks.iter().flat_map(|&of| self.deeds(of)) {
            case.claims.note_deed(deed);
            if let Deed::Set(entity, change) = deed {
                case.sets.push((*entity, (**change).clone()));
            }
        }
        if let Work::Redo(of) = report.work {
            case.escrow = self.undos.jobs[&of].report.escrow.clone();
        }
        case.claims.net();
        case
    }

    /// Begins a stage that lasts until each chore has come back as a deed.
    fn assign(&mut self, id: JobId, stage: Stage, chores: Vec<Chore>) {
        let job = self.job(id);
        (job.report.stage, job.awaited) = (stage, chores.len());
        job.report.escrow.0.retain(|_, count| *count > 0);
        for chores in chores.chunks(CHORES_PER_LETTER) {
            self.write_about(id, self.id(), Message::Chores(chores.into()));
        }
    }

    pub(super) fn hear_deeds(&mut self, id: JobId, deeds: Vec<Deed>) {
        let Job { report, awaited, .. } = self.job(id);
        *awaited -= deeds.len();
        if report.stage == Stage::Looking {
            return self.add_note(id, Note::Sights(deeds));
        }
        for deed in &deeds {
            match *deed {
                Deed::Took(_, item, count) | Deed::Returned(item, count) => {
                    add(&mut report.escrow, item, count);
                }
                _ if report.stage == Stage::Refunding => {}
                Deed::Gave(_, item, count) => repay(report, item, count),
                Deed::Failed(conflict) => report.tally.skip(conflict),
                _ => report.tally.applied += 1,
            }
        }
        self.add_note(id, Note::Deeds(deeds));
    }

    /// Begins whatever follows a stage that is complete.
    pub(super) fn go_on_settling(&mut self, id: JobId, stage: Stage) {
        match stage {
            Stage::Sweeping | Stage::Tracing => {
                let case = self.case(id);
                let is_traced = stage == Stage::Tracing || self.job(id).unmarks.is_some();
                match case.claims.trail() {
                    trail if is_traced || trail == Trail::default() => {
                        let looks = case.holders().into_iter().map(Chore::Look);
                        self.assign(id, Stage::Looking, looks.collect());
                    }
                    trail => self.order_all(id, Stage::Tracing, |_| Order::Trace(trail.clone())),
                }
            }
            Stage::Looking => self.settle_claims(id),
            Stage::Collecting => {
                let settlement = self.settlement(id);
                let gives = settlement.gives(&mut self.job(id).report.escrow);
                self.assign(id, Stage::Repaying, [settlement.changes, gives].concat());
            }
            Stage::Repaying => self.refund(id),
            Stage::Refunding => self.finish(id, self.settlement(id).seized),
            _ => unreachable!("{stage:?} is no stage of settling"),
        }
    }

    fn settle_claims(&mut self, id: JobId) {
        let mut case = self.case(id);
        if self.job(id).unmarks.is_none() {
            case.seized = self.undos.rules.seized();
        }
        let (mut escrow, marks) = (case.escrow.clone(), self.undos.rules.marks_for(Some(id)));
        let undone: Vec<_> = marks.in_force().map(|(_, it)| &it.reach.followed).collect();
        let is_unborn = |entity: &Entity| undone.iter().any(|it| it.contains(&entity.origin));
        let settlement = case.settle(is_unborn);
        self.drop_notes(id, |_| true);

        let report = &mut self.job(id).report;
        report.tally.add(settlement.tally.clone());
        report.shortfall = settlement.owed.clone();
        if report.dry_run {
            for take in &settlement.takes {
                let &Chore::Take(_, item, count) = take else { continue };
                add(&mut escrow, item, count);
            }
            report.tally.applied += settlement.changes.len() as u64;
            let gives = settlement.gives(&mut escrow);
            gives.iter().filter_map(Chore::carries).for_each(|(item, n)| repay(report, item, n));
            return self.give_up(id, Stage::Done, None);
        }
        report.escrow = escrow;
        if let Work::Redo(of) = report.work {
            self.job(of).report.escrow = Totals::default();
        }
        self.assign(id, Stage::Collecting, settlement.takes.clone());
        self.add_note(id, Note::Settlement(settlement));
    }

    /// A holder may go between being seen and being paid. Its share returns to where it was
    /// taken from, a player first. What cannot stays in escrow, until a redo.
    fn refund(&mut self, id: JobId) {
        let source = |deed: &Deed| match *deed {
            Deed::Took(holder, item, count) => Some((holder, item, count)),
            _ => None,
        };
        let mut credits: Vec<(Holder, Name, u64)> = self.deeds(id).filter_map(source).collect();
        credits.sort_by_key(|&(holder, ..)| matches!(holder, Holder::Block(_)));
        let refunds = Settlement { credits, ..Settlement::default() };
        let gives = refunds.gives(&mut self.job(id).report.escrow);
        self.assign(id, Stage::Refunding, gives);
    }
}
