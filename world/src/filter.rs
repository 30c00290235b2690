//! Selects edits from history.

use crate::{Author, BlockPos, Name};
use serde::{Deserialize, Serialize};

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
}

impl Filter {
    /// Whether any time from `first_ms` to `last_ms` matches.
    pub fn overlaps(&self, first_ms: u64, last_ms: u64) -> bool {
        self.since_ms.is_none_or(|since| since <= last_ms)
            && self.until_ms.is_none_or(|until| first_ms < until)
    }

    /// Whether the place matches.
    pub fn covers(&self, at: BlockPos) -> bool {
        self.near.is_none_or(|(centre, radius)| {
            (0..3).all(|axis| centre.0[axis].abs_diff(at.0[axis]) <= radius.into())
        })
    }
}
