//! Scheduled updates.

use crate::{Blame, BlockPos, Data, EntityId, Name};
use serde::{Deserialize, Serialize};

/// What a timer does when it falls due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    /// Calls the game's block update.
    Block { at: BlockPos, event: Data },
    /// Delivers an event to an entity, following it through `hops` zones so far.
    Entity { id: EntityId, event: Data, hops: u32 },
    /// Sets a block on behalf of a unit in another zone.
    Write { at: BlockPos, block: Name },
    /// Calls the game's timer hook.
    Timer { event: Data },
}

/// A scheduled update.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    /// In game time.
    pub due: u64,
    /// Orders timers that fall due together.
    pub serial: u64,
    pub task: Task,
    pub blame: Blame,
}

impl Timer {
    /// Unique in a zone, and the order in which timers run.
    pub fn key(&self) -> (u64, u64) {
        (self.due, self.serial)
    }

    pub(crate) fn event_bytes(&self) -> usize {
        match &self.task {
            Task::Block { event, .. } | Task::Entity { event, .. } | Task::Timer { event } => {
                event.bytes().len()
            }
            Task::Write { .. } => 0,
        }
    }
}
