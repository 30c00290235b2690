//! Brings in the chunks that units and viewers want, and drops those that nothing does.

use crate::{
    Zone,
    limits::{CHUNKS_PER_TICK, IDLE_S},
};
use everzone_journal::Read;
use everzone_world::{ChunkPos, EntityId, StoredChunk};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

#[derive(Default)]
pub(crate) struct Loading {
    /// Asked of the journal, and not yet in the world.
    asked: FxHashSet<ChunkPos>,
    pub arrived: VecDeque<(ChunkPos, StoredChunk)>,
}

impl Zone {
    /// Returns whether the chunk is this zone's.
    pub(crate) fn load_own(&mut self, at: ChunkPos) -> bool {
        if self.world.chunk(at).is_some() {
            return true;
        }
        let own = self.world.plan().map.owner(at) == self.id();
        // Its last edit was in an earlier tick, whose batch is ahead of this read.
        if own && self.loading.asked.insert(at) {
            self.gate.read(Read::Chunk(at));
        }
        own
    }

    /// Keeps the ground that a player may reach next at hand, on either side of a border.
    pub(crate) fn load_around(&mut self, player: EntityId) {
        let entity = self.world.entity(player).filter(|_| !self.world.is_stray(player));
        let Some(centre) = entity.map(|entity| entity.transform.position.chunk()) else { return };
        for at in centre.around(1) {
            if self.world.plan().map.has_chunk(at) && !self.load_own(at) {
                self.strip.want(at);
            }
        }
    }

    /// Runs before any unit of the tick.
    pub(crate) fn load_and_unload(&mut self) {
        // A pause needs every chunk that it has changed.
        if self.world.time().is_multiple_of(self.hz()) && self.paused_at().is_none() {
            self.strip.drop_unused(IDLE_S);
            for at in self.world.idle_chunks(IDLE_S * self.hz()) {
                self.world.unload_chunk(at);
            }
        }
        let count = self.loading.arrived.len().min(CHUNKS_PER_TICK);
        for (at, stored) in self.loading.arrived.drain(..count) {
            self.loading.asked.remove(&at);
            self.world.load_chunk(at, stored);
        }
    }

    /// Runs after the last unit of the tick.
    pub(crate) fn load_wanted(&mut self) {
        self.strip.missed.take().into_iter().for_each(|at| self.strip.want(at));
        for at in self.world.take_wanted() {
            self.load_own(at);
            self.strip.want(at);
        }
    }
}
