//! The file beside a journal that gives it one owner, and knows how far it had got.
//!
//! A journal that has lost its last commits looks sound, so only another file can tell. This one is
//! written after each commit is durable, and never synced. A power cut may leave it behind the
//! journal or unreadable, which is harmless, but never ahead.

use crate::{
    blob::{Key, Place},
    error::{Problem, Result},
    open::beside,
};
use std::{
    fs::{File, TryLockError},
    io::{Read, Seek, Write},
    path::Path,
};

const PLACE: Place = Place("lock", Key::Number(0));
/// Two numbers and their checksum. Each mark overwrites the last, so they have one length.
const MARK_BYTES: u64 = 24;

#[derive(Clone, Copy)]
pub(crate) struct Mark {
    pub journal: u64,
    pub commits: u64,
}

/// The lock is on a file of its own: closing any handle on the database drops SQLite's.
pub struct Lock(File);

impl Drop for Lock {
    /// Closing is not enough while a child process that is just starting shares the handle.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

impl Lock {
    pub(crate) fn take(journal: &Path) -> Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(beside(journal, ".lock"))?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Problem::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    /// Without a lock file, as in a copied folder, a journal has no owner to keep out yet.
    pub(crate) fn take_if_used(journal: &Path) -> Result<Option<Self>> {
        beside(journal, ".lock").try_exists()?.then(|| Self::take(journal)).transpose()
    }

    /// Whether its journal has ever been opened for writing.
    pub(crate) fn is_marked(&self) -> Result<bool> {
        Ok(self.0.metadata()?.len() > 0)
    }

    pub(crate) fn mark(&self, Mark { journal, commits }: Mark) -> Result<()> {
        (&self.0).rewind()?;
        Ok((&self.0).write_all(&PLACE.pack(&[journal, commits].map(u64::to_le_bytes)))?)
    }

    /// Refuses a journal that is not the one that was marked, or has not got as far.
    pub(crate) fn check(&self, found: Mark) -> Result<()> {
        let mut bytes = Vec::new();
        (&self.0).rewind()?;
        (&self.0).take(MARK_BYTES).read_to_end(&mut bytes)?;
        match PLACE.unpack(bytes).map(|mark: [[u8; 8]; 2]| mark.map(u64::from_le_bytes)) {
            Ok([journal, _]) if journal != found.journal => Err(Problem::Replaced),
            Ok([_, had]) if had > found.commits => Err(Problem::Behind { has: found.commits, had }),
            _ => Ok(()),
        }
    }
}
