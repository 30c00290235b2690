//! Uploaded bytes, by hash.

use crate::error::{Problem, Result};
use bytes::Bytes;
use everzone_world::AssetId;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

/// Every asset's hash, folded into one. It is written with the clock, to show if any has gone.
#[derive(Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Assets([u8; 32]);

impl Assets {
    fn note(&mut self, id: AssetId) {
        self.0.iter_mut().zip(id.0).for_each(|(sum, byte)| *sum ^= byte);
    }

    pub fn write(&mut self, db: &Connection, id: AssetId, bytes: &[u8]) -> Result<()> {
        let mut insert = db.prepare_cached("INSERT OR IGNORE INTO assets VALUES (?, ?)")?;
        if insert.execute((id.0, bytes))? > 0 {
            self.note(id);
        }
        Ok(())
    }

    pub fn check(&self, db: &Connection) -> Result<()> {
        let mut found = Self::default();
        ids(db)?.into_iter().for_each(|id| found.note(id));
        let lost = || Problem::Damaged("one of its assets is missing".into());
        (found == *self).then_some(()).ok_or_else(lost)
    }
}

pub(crate) fn ids(db: &Connection) -> Result<Vec<AssetId>> {
    let mut select = db.prepare("SELECT hash FROM assets ORDER BY hash")?;
    select.query_and_then([], |row| Ok(AssetId(row.get(0)?)))?.collect()
}

pub(crate) fn read(db: &Connection, id: AssetId) -> Result<Option<Bytes>> {
    let mut select = db.prepare_cached("SELECT body FROM assets WHERE hash = ?")?;
    match select.query_row([id.0], |row| row.get::<_, Vec<u8>>(0)).optional()? {
        Some(bytes) if AssetId::of(&bytes) != id => {
            Err(Problem::Damaged(format!("asset {id} does not match its hash")))
        }
        bytes => Ok(bytes.map(Bytes::from)),
    }
}

/// One that [`ids`] has listed.
pub(crate) fn read_listed(db: &Connection, id: AssetId) -> Result<Bytes> {
    read(db, id)?.ok_or_else(|| Problem::Damaged(format!("asset {id} is missing")))
}
