//! What a run has done, to show that it did real work.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub virtual_s: u64,
    /// That a storm brought.
    pub faults: u64,
    pub failed_commits: u64,
    /// Those that took effect.
    pub actions: u64,
    pub crossings: u64,
    /// Counts of items that made one cut, and were checked.
    pub cuts: u64,
    /// Undos and redos that put something right, and the blocks, entities and slots that they did.
    pub undos: u64,
    pub mended: u64,
    /// Ticks that a paused zone came to show, and that an operator was sent, each with its live digest.
    pub seeks: u64,
    pub scenes: u64,
    /// Those that changed a block or an entity.
    pub resumes: u64,
    pub matches: u64,
    /// Those that made one cut, and were checked.
    pub backups: u64,
    pub restores: u64,
    pub reshards: u64,
    /// Of all that clients were sent, and when.
    pub fingerprint: u64,
}

impl Report {
    /// Each count, with what it is of.
    pub fn counts(&mut self) -> [(&mut u64, &'static str); 15] {
        [
            (&mut self.virtual_s, "virtual seconds"),
            (&mut self.faults, "faults"),
            (&mut self.failed_commits, "failed commits"),
            (&mut self.actions, "actions"),
            (&mut self.crossings, "crossings"),
            (&mut self.cuts, "item counts"),
            (&mut self.undos, "undos"),
            (&mut self.mended, "things undone"),
            (&mut self.seeks, "seeks"),
            (&mut self.scenes, "scenes"),
            (&mut self.resumes, "resumes"),
            (&mut self.matches, "matches"),
            (&mut self.backups, "backups"),
            (&mut self.restores, "restores"),
            (&mut self.reshards, "reshards"),
        ]
    }

    pub fn add(&mut self, mut other: Report) {
        self.counts().into_iter().zip(other.counts()).for_each(|(sum, more)| *sum.0 += *more.0);
        self.fingerprint ^= other.fingerprint;
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        { *self }.counts().iter().try_for_each(|(count, what)| write!(f, "{count} {what}, "))?;
        write!(f, "fingerprint {:016x}", self.fingerprint)
    }
}
