//! Who is responsible for a change, and by what mechanism.

use crate::{Account, Name};
use serde::{Deserialize, Serialize};

/// Who a change is held against.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Author {
    #[default]
    World,
    Player(Account),
    Operator(Name),
}

/// The action that began a chain of changes. Scheduled updates, spawned entities and mail
/// inherit it, so a consequence stays its author's across borders and restarts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    pub author: Author,
    /// The author's action id, or 0 when no action began it.
    pub action: u64,
}

impl Origin {
    pub fn player(account: Account, action: u64) -> Self {
        Self { author: Author::Player(account), action }
    }

    /// Adds the mechanism.
    #[inline]
    pub fn by(self, cause: Name) -> Blame {
        Blame { origin: self, cause }
    }
}

/// What every span carries: who began it, and by what mechanism.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Blame {
    pub origin: Origin,
    /// The mechanism: `place`, `explosion`, `fire`…
    pub cause: Name,
}

impl Blame {
    /// What the engine does by itself.
    pub const fn world(cause: &str) -> Self {
        Self { origin: Origin { author: Author::World, action: 0 }, cause: Name::new(cause) }
    }
}
