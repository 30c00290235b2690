//! Why a unit stops early.

use crate::{ChunkPos, ZoneId};

/// What a hook returns. On any error its unit is undone, so hooks pass faults on with `?`
/// and refuse with `Err("the reason".into())`.
pub type Outcome = Result<(), Fault>;

/// Why a unit was undone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The rules, or a setter, said no. A player is shown the reason.
    #[error("{0}")]
    Refused(String),
    /// The unit is tried again once this chunk is at hand.
    #[error("chunk {0} is not loaded yet")]
    Needs(ChunkPos),
    /// Another zone owns the target. An action is run again there.
    #[error("that is too far away")]
    Foreign(ZoneId),
    /// The zone that the unit depends on is down or full.
    #[error("that part of the world cannot be reached right now")]
    Wall,
    /// The game's code panicked, with this message.
    #[error("the game's code panicked: {0}")]
    Panicked(String),
}

impl From<String> for Fault {
    fn from(reason: String) -> Self {
        Self::Refused(reason)
    }
}

impl From<&str> for Fault {
    fn from(reason: &str) -> Self {
        Self::Refused(reason.into())
    }
}
