//! Reads all that recovery leaves for later, to find damage in it and to take stock.

use super::{Caches, Journal};
use crate::{
    Error, assets,
    error::{Problem, Result},
};
use everzone_world::{Census, ChunkPos, Name};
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

pub(crate) fn verify(db: &Connection, caches: &mut Caches) -> Result<Stock> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Problem::Damaged(verdict.replace('\n', " ")));
    }
    let assets = assets::ids(db)?;
    assets.iter().try_for_each(|&id| assets::read_listed(db, id).map(drop))?;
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
