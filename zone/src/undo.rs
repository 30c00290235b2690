//! Looks up history, and undoes it.

use crate::{Effect, Zone, requests::Asker};
use everzone_journal::{Batch, Findings, Problem, Rows};
use everzone_protocol::history::{Inquiry, UndoLetter};
use everzone_world::{Blame, Tick, Totals, ZoneId};

pub(crate) struct Undos;

impl Undos {
    pub fn recover(_rows: &mut Rows) -> Result<Self, Problem> {
        Ok(Self)
    }

    /// Adds this tick's changes to its batch.
    pub fn write_to(&mut self, _batch: &mut Batch) {}

    /// Whether an effect that arrives from another zone is to be dropped.
    pub fn bans(&self, _blame: &Blame) -> bool {
        false
    }

    /// Items that jobs hold here, which count in the totals.
    pub fn escrow(&self) -> Totals {
        Totals::default()
    }

    /// Whether a job has begun to change this zone, and is not finished with it.
    pub fn is_at_work(&self) -> bool {
        false
    }
}

impl Zone {
    /// Runs between ticks.
    pub(crate) fn inquire(&mut self, _asker: Asker, inquiry: Inquiry) {
        match inquiry {}
    }

    /// Runs between ticks.
    pub(crate) fn hear_history(&mut self, findings: Findings) {
        match findings {}
    }

    /// Runs in a tick. It changes no state of the world, which may be walled or paused.
    pub(crate) fn admit_undo(&mut self, _from: ZoneId, letter: UndoLetter) {
        match letter {}
    }

    /// Runs in every tick, after mail is admitted and before players act. It leaves a walled
    /// zone's world alone. Returns the replies, which must wait for this tick's batch.
    pub(crate) fn work_on_undos(&mut self, _batch: &mut Batch, _now_ms: u64) -> Vec<Effect> {
        Vec::new()
    }

    /// This tick plays on from the end of tick `_from`, and abandons what had followed that.
    pub(crate) fn note_resume(&mut self, _batch: &mut Batch, _from: Tick) {}
}
