//! A hash of the state, and a count of its items, that do not depend on what is loaded.

use crate::{ChunkPos, Entity, StoredChunk, Totals, World};
use serde::{Deserialize, Serialize};
use std::fmt;

pub(crate) fn feed(hasher: &mut blake3::Hasher, value: &impl Serialize) {
    hasher.update(&postcard::to_stdvec(value).expect("state is plain data"));
}

/// The blake3 of one piece of state. Parts add, so they can be cached and taken in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Part([u128; 2]);

impl Part {
    fn of(what: &str, value: &impl Serialize) -> Self {
        let mut hasher = blake3::Hasher::new();
        feed(&mut hasher, &(what, value));
        let hash = hasher.finalize();
        let halves = hash.as_bytes().as_chunks().0;
        Self([0, 1].map(|half| u128::from_le_bytes(halves[half])))
    }

    fn of_chunk(at: ChunkPos, chunk: &StoredChunk) -> Self {
        if *chunk == StoredChunk::default() {
            Self::default()
        } else {
            Self::of("chunk", &(at, chunk))
        }
    }

    /// All of an entity that a crash may not take: its motion and crossing count are left out.
    fn of_entity(entity: &Entity) -> Self {
        let Entity { id, active, transient, bones, kind, contents, origin, avatar, asset, .. } =
            entity;
        let fixed = (!entity.is_mobile()).then_some(entity.transform);
        let state = (id, fixed, active, transient, bones, kind, contents, origin, avatar, asset);
        Self::of("entity", &state)
    }

    fn add(&mut self, other: Self) {
        self.0 = [0, 1].map(|half| self.0[half].wrapping_add(other.0[half]));
    }
}

/// A hash of state, taken from a [`Census`]. It is hex in text.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Digest([u8; 32]);

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&blake3::Hash::from(self.0), f)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The digest parts and item totals of some of a zone. The world takes one of what it holds,
/// the journal one of the chunks that are not loaded, and their sum covers the zone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Census {
    durable: Part,
    /// Motion, time and transient entities.
    fleeting: Part,
    pub items: Totals,
}

impl Census {
    /// Takes stock of a chunk that is not loaded.
    pub fn of_chunk(at: ChunkPos, chunk: &StoredChunk) -> Self {
        let mut census = Self { durable: Part::of_chunk(at, chunk), ..Self::default() };
        chunk.block_entities.values().for_each(|contents| census.items.count(contents));
        census
    }

    pub fn add(&mut self, other: &Census) {
        self.durable.add(other.durable);
        self.fleeting.add(other.fleeting);
        self.items.add(&other.items);
    }

    /// Covers all state, and leaves out plumbing: tick numbers, ids yet to be given, slots,
    /// who is online and which chunks are loaded.
    pub fn digest(&self) -> Digest {
        Self::finish(&[self.durable.0, self.fleeting.0])
    }

    /// Also leaves out motion, time and transient state, so a crash does not change it.
    pub fn durable_digest(&self) -> Digest {
        Self::finish(&[self.durable.0])
    }

    fn finish(parts: &[[u128; 2]]) -> Digest {
        let mut hasher = blake3::Hasher::new();
        feed(&mut hasher, &parts);
        Digest(hasher.finalize().into())
    }
}

impl World {
    /// Takes stock between ticks. Chunks and the static world are hashed once, until they change.
    pub fn census(&self) -> Census {
        let mut census = self.static_census.get_or_init(|| self.count_statics()).clone();
        let live = self.dynamic_entities().map(|(_, entity)| entity);
        for entity in live.chain(self.saved_entities()) {
            let part = if entity.transient { &mut census.fleeting } else { &mut census.durable };
            part.add(Part::of_entity(entity));
            census.fleeting.add(Part::of("motion", &(entity.id, entity.transform, &entity.pose)));
            census.items.count(&entity.contents);
        }
        for at in self.loaded_chunks() {
            let chunk = &self.chunks[&at];
            let part = chunk.part.get().unwrap_or_else(|| Part::of_chunk(at, &chunk.stored()));
            chunk.part.set(Some(part));
            census.durable.add(part);
            chunk.block_entities.values().for_each(|contents| census.items.count(contents));
        }
        for timer in self.timers.values() {
            census.durable.add(Part::of("timer", &(timer.due, &timer.task, timer.blame)));
        }
        census.durable.add(Part::of("slices", self.slices()));
        census.fleeting.add(Part::of("time", &self.time));
        census
    }

    fn count_statics(&self) -> Census {
        let mut statics: Vec<&Entity> = self.store.all().filter(|e| e.id.is_static()).collect();
        statics.sort_unstable_by_key(|entity| entity.id);
        let mut census = Census { durable: Part::of("statics", &statics), ..Census::default() };
        statics.iter().for_each(|entity| census.items.count(&entity.contents));
        census
    }
}
