//! `backup.json`: what a backup holds. It is written last, so a backup without one is unfinished.

use super::journal_path;
use anyhow::{Context, Result, anyhow, ensure};
use everzone_world::ZoneId;
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
};

pub(super) const FILE: &str = "backup.json";
/// The configuration that the world ran with. It may be edited, so it has no checksum.
pub(super) const CONFIG: &str = "cluster.toml";

#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    /// In RFC 3339.
    pub taken: String,
    pub journals: Vec<Listed>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Listed {
    pub zone: ZoneId,
    pub bytes: u64,
    pub blake3: String,
}

impl Manifest {
    pub fn read(backup: &Path) -> Result<Self> {
        let path = backup.join(FILE);
        let text = fs::read(&path).map_err(|error| {
            let (backup, path) = (backup.display(), path.display());
            anyhow!("{backup} is not a backup, or is an unfinished one: {path}: {error}")
        })?;
        serde_json::from_slice(&text).with_context(|| format!("{} is damaged", path.display()))
    }

    pub fn bytes(&self) -> u64 {
        self.journals.iter().map(|it| it.bytes).sum()
    }
}

impl Listed {
    /// Reads a journal through, and hands on each piece.
    pub fn of(
        folder: &Path,
        zone: ZoneId,
        mut pass: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<Self> {
        let (path, mut hasher) = (journal_path(folder, zone), blake3::Hasher::new());
        let unreadable = || format!("cannot read {}", path.display());
        let (mut file, mut piece) = (File::open(&path).with_context(unreadable)?, vec![0; 1 << 20]);
        while let len @ 1.. = file.read(&mut piece).with_context(unreadable)? {
            hasher.write_all(&piece[..len])?;
            pass(&piece[..len])?;
        }
        Ok(Self { zone, bytes: hasher.count(), blake3: hasher.finalize().to_string() })
    }

    /// The same, and refuses it unless it is as it was listed.
    pub fn check(&self, folder: &Path, pass: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (found, path) = (Self::of(folder, self.zone, pass)?, journal_path(folder, self.zone));
        let (path, Self { bytes, .. }) = (path.display(), self);
        ensure!(
            found.bytes >= *bytes,
            "{path} is truncated: it has {} of {bytes} bytes",
            found.bytes
        );
        ensure!(found == *self, "{path} is damaged: it fails its checksum in {FILE}");
        Ok(())
    }
}
