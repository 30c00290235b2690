//! What a local cluster takes from its machine, to show whether that levels off.

use serde::Serialize;
use std::{fs, path::Path};
use sysinfo::System;

/// The memory and handles are those of the process with the most.
#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Footprint {
    pub memory_bytes: u64,
    pub handles: u64,
    pub wal_bytes: u64,
    pub journal_bytes: u64,
}

impl Footprint {
    pub fn measure(system: &System, data: &Path) -> Self {
        let processes = || system.processes().values();
        let bytes = |extension| {
            let files = fs::read_dir(data).into_iter().flatten().flatten();
            let files =
                files.filter(|file| file.path().extension().is_some_and(|it| it == extension));
            files.filter_map(|file| Some(file.metadata().ok()?.len())).sum()
        };
        Self {
            memory_bytes: processes().map(|it| it.memory()).max().unwrap_or(0),
            handles: processes().filter_map(|it| it.open_files()).max().unwrap_or(0) as u64,
            wal_bytes: bytes("db-wal"),
            journal_bytes: bytes("db"),
        }
    }

    /// The greater of each.
    pub fn max(self, other: Self) -> Self {
        Self {
            memory_bytes: self.memory_bytes.max(other.memory_bytes),
            handles: self.handles.max(other.handles),
            wal_bytes: self.wal_bytes.max(other.wal_bytes),
            journal_bytes: self.journal_bytes.max(other.journal_bytes),
        }
    }
}
