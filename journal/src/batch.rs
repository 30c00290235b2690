//! All that one tick makes durable.

use crate::{Edit, Shelf, Table, blob, entities::Mutation, rows::Row};
use bytes::Bytes;
use everzone_world::{AssetId, BlockPos, Contents, Tick};
use serde::{Deserialize, Serialize};

/// Written with every commit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Clock {
    /// Drawn when the journal was made, so that neighbours notice if it is replaced.
    pub journal: u64,
    /// Game time.
    pub time: u64,
    /// Ticks and serial numbers up to these may have been used. A restart goes on from here.
    pub tick_limit: Tick,
    pub serial_limit: u64,
    /// The last entity mutation, so that recovery notices if it is missing.
    pub mutation_seq: u64,
    /// The last of them that the snapshot holds.
    pub snapshot_seq: u64,
    /// Motion has been checkpointed since that snapshot.
    pub has_motion: bool,
    /// The journal keeps this part itself.
    pub history: Shelf,
    pub restarts: u64,
    /// A zone has started, and has not yet stopped cleanly.
    pub running: bool,
}

#[derive(Debug, Default)]
pub struct Batch {
    /// Counts from 1 at each start, without gaps.
    pub(crate) number: u64,
    pub(crate) clock: Clock,
    /// Unix milliseconds.
    pub(crate) now_ms: u64,
    pub(crate) mutations: Vec<Mutation>,
    /// The mutations' entities, end to end.
    pub(crate) entities: Vec<u8>,
    /// Every live dynamic entity, and the slots that they take.
    pub(crate) snapshot: Option<(Vec<u8>, u32)>,
    pub(crate) motion: Option<Vec<u8>>,
    pub(crate) block_entities: Vec<(BlockPos, Option<Contents>)>,
    pub(crate) rows: Vec<Row>,
    pub(crate) edits: Vec<Edit>,
    pub(crate) assets: Vec<(AssetId, Bytes)>,
    pub(crate) returned: Vec<Contents>,
}

impl Batch {
    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    pub fn put_asset(&mut self, id: AssetId, bytes: Bytes) {
        self.assets.push((id, bytes));
    }

    /// An entity arrives for a second time, because a rewind has taken back the first. So what it
    /// holds comes from no other zone.
    pub fn note_return(&mut self, contents: &Contents) {
        self.returned.push(contents.clone());
    }

    pub(crate) fn put<V: Serialize>(
        &mut self,
        table: Table,
        key: &impl Serialize,
        value: Option<&V>,
    ) {
        self.rows.push(Row { table, key: blob::encode(key), body: value.map(blob::encode) });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.mutations.is_empty()
            && self.snapshot.is_none()
            && self.motion.is_none()
            && self.block_entities.is_empty()
            && self.rows.is_empty()
            && self.edits.is_empty()
            && self.assets.is_empty()
    }

    /// Whether it changes more than motion, time and the mail's own records.
    pub fn has_news(&self) -> bool {
        let is_news = |row: &Row| ![Table::Outbox, Table::MailCursors].contains(&row.table);
        !self.edits.is_empty() || !self.assets.is_empty() || self.rows.iter().any(is_news)
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let rows = self.rows.iter().map(|row| row.body.as_ref().map_or(0, Vec::len) + 64);
        self.entities.len()
            + self.snapshot.as_ref().map_or(0, |(bytes, _)| bytes.len())
            + self.motion.as_ref().map_or(0, Vec::len)
            + size_of_val(&self.edits[..])
            + rows.chain(self.assets.iter().map(|(_, bytes)| bytes.len())).sum::<usize>()
    }
}
