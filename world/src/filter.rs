//! Edits as history keeps them, and the filter that selects them.

use crate::{Address, Author, Blame, BlockPos, Entry, Name};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub address: Address,
    pub role: Role,
    /// Unix milliseconds.
    pub time_ms: u64,
    pub blame: Blame,
    /// The block, or where the entity was.
    pub at: BlockPos,
    pub entry: Entry,
}

/// An edit's part in what its origin did, which decides what an undo takes with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// All that an action did.
    Lone,
    /// Made by an action that did more, or set something going.
    Root,
    /// Made later, by a scheduled update or an entity that the action left behind.
    Consequence,
    /// Never undone: a mint, burn, login or crossing, a change to a player's fields or place,
    /// and the work of an undo or a rewind.
    Fixed,
    /// The same, but made later, like a consequence.
    FixedConsequence,
}

impl Role {
    #[inline]
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Fixed | Self::FixedConsequence)
    }

    pub fn is_consequence(self) -> bool {
        matches!(self, Self::Consequence | Self::FixedConsequence)
    }
}

/// Every part that is set must match.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    pub author: Option<Author>,
    /// Unix milliseconds, included.
    pub since_ms: Option<u64>,
    /// Unix milliseconds, not included.
    pub until_ms: Option<u64>,
    /// A centre and a radius: the cube of blocks no further than that along any axis.
    pub near: Option<(BlockPos, u16)>,
    pub cause: Option<Name>,
    /// The block that an edit put there, or the one that it replaced.
    pub block: Option<Name>,
    pub item: Option<Name>,
}

impl Filter {
    /// Whether any time from `first_ms` to `last_ms` matches.
    #[inline]
    pub fn overlaps(&self, first_ms: u64, last_ms: u64) -> bool {
        self.since_ms.is_none_or(|since| since <= last_ms)
            && self.until_ms.is_none_or(|until| first_ms < until)
    }

    /// Whether the place matches.
    #[inline]
    pub fn covers(&self, at: BlockPos) -> bool {
        self.near.is_none_or(|(centre, radius)| {
            (0..3).all(|axis| centre.0[axis].abs_diff(at.0[axis]) <= radius.into())
        })
    }

    /// Whether it reaches back to a horizon: the time of the newest edit that history has lost.
    pub fn reaches(&self, horizon_ms: Option<u64>) -> bool {
        horizon_ms.is_some_and(|horizon| self.since_ms.is_none_or(|since| since <= horizon))
    }
}
