//! Which rows each region should have. A row that damage has hidden would else load as bare terrain.
//!
//! A roster could be hidden too, so each names the next. Then the one before a region shows whether
//! that region has none, and a start need not read them all.

use crate::{
    blob::Place,
    error::{Problem, Result},
};
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

const TABLE: &str = "region_rosters";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Roster {
    next: Option<u64>,
    pub patches: u64,
    /// In all of those.
    pub patched_writes: u64,
    /// These two are by chunk.
    pub has_row: [bool; 16],
    pub block_entities: [u32; 16],
}

/// The first region always has one.
pub(crate) fn create(db: &Connection) -> Result<()> {
    Roster::default().write(db, 0)
}

/// Refuses rows that are not as many as a roster says.
pub(super) fn expect(table: &str, of: &str, id: u64, found: u64, had: u64) -> Result<()> {
    let wrong =
        || Problem::Damaged(format!("{table} has {found} rows of {of} {id}, and had {had}"));
    (found == had).then_some(()).ok_or_else(wrong)
}

impl Roster {
    /// A region's, or else the last before it, with its region.
    fn nearest(db: &Connection, region: u64) -> Result<(u64, Self)> {
        let sql = "SELECT id, body FROM region_rosters WHERE id <= ? ORDER BY id DESC LIMIT 1";
        let mut select = db.prepare_cached(sql)?;
        let row = select.query_row([region], |row| Ok((row.get(0)?, row.get(1)?))).optional()?;
        let missing = || Place::row(TABLE, region).damaged("is missing");
        let (id, blob) = row.ok_or_else(missing)?;
        let roster: Self = Place::row(TABLE, id).unpack(blob)?;
        let covers = (id..roster.next.unwrap_or(u64::MAX)).contains(&region);
        covers.then_some((id, roster)).ok_or_else(missing)
    }

    pub fn read(db: &Connection, region: u64) -> Result<Self> {
        let (id, roster) = Self::nearest(db, region)?;
        Ok(if id == region { roster } else { Self::default() })
    }

    pub fn edit(
        db: &Connection,
        region: u64,
        change: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (id, mut roster) = Self::nearest(db, region)?;
        if id != region {
            let next = roster.next.replace(region);
            roster.write(db, id)?;
            roster = Self { next, ..Self::default() };
        }
        change(&mut roster)?;
        roster.write(db, region)
    }

    fn write(&self, db: &Connection, region: u64) -> Result<()> {
        let mut replace = db.prepare_cached("REPLACE INTO region_rosters VALUES (?, ?)")?;
        replace.execute((region, Place::row(TABLE, region).pack(self)))?;
        Ok(())
    }

    /// The id of every chunk that any row may be about.
    pub fn chunks(db: &Connection) -> Result<Vec<u64>> {
        let (mut chunks, mut next) = (Vec::new(), Some(0));
        while let Some(region) = next {
            let it = Self::read(db, region)?;
            let is_stored =
                |&at: &usize| it.patches > 0 || it.has_row[at] || it.block_entities[at] > 0;
            chunks.extend((0..16).filter(is_stored).map(|at| region << 4 | at as u64));
            next = it.next;
        }
        Ok(chunks)
    }
}
