//! What can go wrong with a journal, and what the operator should do next.

use everzone_world::ZoneId;
use rusqlite::ErrorCode;
use std::{io, path::PathBuf};

#[derive(Debug, thiserror::Error)]
#[error("zone {zone}'s journal {} {problem}", path.display())]
pub struct Error {
    pub zone: ZoneId,
    pub path: PathBuf,
    pub problem: Problem,
}

#[derive(Debug, thiserror::Error)]
pub enum Problem {
    #[error("is in use by another process. Stop that one, or choose another folder with --data")]
    Locked,
    #[error(
        "is missing. Restore the data folder from a backup, \
         or start a new world in an empty folder with --data"
    )]
    Missing,
    #[error(
        "is an older copy, or not the journal that zone {0} knows, and would lose or double things. \
         Put the newer one back, or restore every zone from one backup"
    )]
    Stale(ZoneId),
    #[error(
        "has {has} of the {had} commits that it made: it is an older copy, or its -wal file is \
         missing or damaged. Put the newer files back, or restore from a backup. \
         To accept the loss, delete its .lock file"
    )]
    Behind { has: u64, had: u64 },
    #[error(
        "is not the one that last ran here, and may be another world's. Put that one back, \
         or restore from a backup. If you meant to replace it, delete its .lock file"
    )]
    Replaced,
    #[error("is damaged: {0}. Restore the data folder from a backup")]
    Damaged(String),
    #[error(
        "was made with {what} {stored}, but is being opened with {given}. \
         Change that back, or start a new world in another folder with --data"
    )]
    Mismatch { what: String, stored: String, given: String },
    #[error(
        "holds version {stored} of the game, and this is version {given}. Run the migrate command"
    )]
    Outdated { stored: u32, given: u32 },
    #[error(
        "holds version {stored} of the game, and this is only version {given}. \
         Run the newer game, or go back to the backup that its migration made"
    )]
    Ahead { stored: u32, given: u32 },
    #[error("cannot be migrated, and nothing has changed: {0}")]
    Migration(String),
    #[error(
        "has format version {0}, and this build reads up to {max}. Run a newer Everzone",
        max = crate::FORMAT_VERSION
    )]
    Newer(u32),
    #[error(
        "cannot be read or written: {0}. \
         Check the permissions and free space of the folder that --data names"
    )]
    Storage(String),
}

impl Problem {
    /// Whether it may pass without anyone changing the files or settings.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Storage(_))
    }
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(
                DiskFull
                | SystemIoFailure
                | ReadOnly
                | CannotOpen
                | PermissionDenied
                | DatabaseBusy
                | DatabaseLocked
                | OutOfMemory
                | FileLockingProtocolFailed,
            ) => Self::Storage(error.to_string()),
            // Our statements are fixed, so any other failure comes from what the file holds.
            _ => Self::Damaged(error.to_string()),
        }
    }
}

pub(crate) type Result<T> = std::result::Result<T, Problem>;
