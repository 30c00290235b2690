//! Reads all that recovery leaves for later, to find damage in it and to take stock.

use super::{Caches, Journal, read_asset};
use crate::{
    Error,
    error::{Problem, Result},
};
use everzone_world::{AssetId, Census, ChunkPos, Name};
use rusqlite::Connection;
use std::collections::{BTreeMap, BTreeSet};

/// What a journal holds beyond what a zone keeps in memory.
#[derive(Debug)]
pub struct Stock {
    /// Of every chunk.
    pub census: Census,
    /// How many history has of each chunk.
    pub edits: Vec<(ChunkPos, u64)>,
    pub assets: usize,
    /// All that this zone has minted, less what it has burnt.
    pub minted: BTreeMap<Name, i128>,
}

pub(super) fn asset_ids(db: &Connection) -> Result<Vec<AssetId>> {
    let mut select = db.prepare("SELECT hash FROM assets")?;
    select.query_and_then([], |row| Ok(AssetId(row.get(0)?)))?.collect()
}

pub(crate) fn verify(db: &Connection, caches: &mut Caches) -> Result<Stock> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Problem::Damaged(verdict.replace('\n', " ")));
    }
    caches.chunks.counts.check(db)?;
    let assets = asset_ids(db)?;
    assets.iter().try_for_each(|&id| read_asset(db, id).map(drop))?;
    Ok(Stock {
        census: caches.chunks.census(db, &BTreeSet::new())?,
        edits: caches.history.verify(db)?.into_iter().collect(),
        assets: assets.len(),
        minted: caches.minted.clone(),
    })
}

impl Journal {
    pub fn verify(&mut self) -> std::result::Result<Stock, Error> {
        verify(&self.db, &mut self.caches).map_err(|problem| self.error(problem))
    }
}
