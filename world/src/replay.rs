//! Applies entries to the state: for setters, for undoing them, and for replaying a log.

use crate::{
    Blame, BlockPos, Chunk, ChunkPos, Contents, Entity, EntityId, Entry, Holder, Log, Presence,
    StoredChunk, World, log::Kind,
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a span that holds a chunk entry cannot be undone")]
pub struct ChunkBarrier;

impl World {
    /// The one way that state changes: an entry is applied and appended.
    pub(crate) fn write(&mut self, entry: Entry) {
        self.apply(&entry);
        self.log.push(entry);
    }

    /// Takes back the running unit's entries, leaving no trace of them.
    pub(crate) fn roll_back(&mut self, to_len: usize) {
        while self.log.entries.len() > to_len {
            if let Some(inverse) = self.log.pop().and_then(|entry| entry.inverse()) {
                self.apply(&inverse);
            }
        }
    }

    /// Undoes the newest changes to whatever `entries` touch, by appending their inverses
    /// in reverse order as a span of its own.
    pub fn undo(&mut self, entries: &[Entry], blame: Blame) -> Result<(), ChunkBarrier> {
        if entries.iter().any(|entry| entry.kind() == Kind::Chunk) {
            return Err(ChunkBarrier);
        }
        entries.iter().rev().filter_map(Entry::inverse).for_each(|inverse| self.write(inverse));
        self.log.close(&blame);
        Ok(())
    }

    /// Repeats a tick from its log, running no game code. `chunks` gives what each load brought.
    pub fn replay(&mut self, log: &Log, mut chunks: impl FnMut(ChunkPos) -> StoredChunk) {
        for entry in &log.entries {
            match *entry {
                Entry::Chunk { at, loaded: true } => self.load_chunk(at, chunks(at)),
                Entry::Chunk { at, loaded: false } => _ = self.unload_chunk(at),
                _ => self.apply(entry),
            }
        }
        self.serial = self.serial.max(log.serial);
        self.log.clone_from(log);
    }

    fn apply(&mut self, entry: &Entry) {
        match entry {
            Entry::Time { after, .. } => self.time = *after,
            Entry::Move { id, after, .. } => {
                self.touch(*id);
                self.store.set_transform(*id, self.store.slot(*id), *after);
            }
            Entry::Pose { id, bone, after, .. } => self.store.any_mut(*id).set_bone(*bone, *after),
            Entry::Block { at, after, .. } => self.chunk_mut(*at).blocks.set(at.index(), *after),
            Entry::Field { holder, name, audience, after, .. } => {
                self.change_contents(*holder, |Contents { fields, .. }| {
                    _ = match after {
                        Some(data) => fields.insert(*name, (*audience, data.clone())),
                        None => fields.remove(name),
                    }
                });
            }
            Entry::Items { item, from, to } => {
                for slot in from.iter().chain(to) {
                    self.change_contents(slot.holder, |it| it.set_count(*item, slot.after));
                }
            }
            Entry::Slice { id, after, .. } => self.slices.replace(*id, after.as_ref()),
            Entry::Entity { entity, before, after } => self.move_entity(entity, *before, *after),
            Entry::BlockEntity { at, contents, added } => {
                let block_entities = &mut self.chunk_mut(*at).block_entities;
                match added {
                    true => block_entities.insert(*at, (**contents).clone()),
                    false => block_entities.remove(at),
                };
            }
            Entry::Timer { timer, added: true } => {
                let old = self.timers.insert(timer.key(), (**timer).clone());
                self.timer_bytes += timer.event_bytes();
                self.timer_bytes -= old.map_or(0, |it| it.event_bytes());
            }
            Entry::Timer { timer, added: false } => {
                self.timer_bytes -=
                    self.timers.remove(&timer.key()).map_or(0, |it| it.event_bytes());
            }
            // The zone reads these from the sealed log; the world keeps nothing of them.
            Entry::Mail { .. } | Entry::Occurrence { .. } | Entry::Chunk { .. } => {}
        }
    }

    fn move_entity(&mut self, entity: &Entity, before: Presence, after: Presence) {
        self.touch(entity.id);
        match before {
            Presence::Live => self.store.remove(entity.id),
            Presence::Saved => self.store.unsave(entity.id),
            Presence::Nowhere | Presence::Zone(_) => {}
        }
        match after {
            Presence::Live => self.store.insert(entity.clone()),
            Presence::Saved => self.store.save(entity.clone()),
            Presence::Nowhere | Presence::Zone(_) => {}
        }
    }

    fn touch(&mut self, id: EntityId) {
        if id.is_static() {
            self.changed_statics.insert(id);
            self.static_census.take();
        }
    }

    fn chunk_mut(&mut self, at: BlockPos) -> &mut Chunk {
        let chunk = self.chunks.get_mut(&at.chunk()).expect("the log names only loaded chunks");
        chunk.part.set(None);
        chunk
    }

    fn change_contents(&mut self, holder: Holder, change: impl FnOnce(&mut Contents)) {
        match holder {
            Holder::Entity(id) => {
                self.touch(id);
                self.store.change_contents(id, change);
            }
            Holder::Block(at) => {
                let contents = self.chunk_mut(at).block_entities.get_mut(&at);
                change(contents.expect("the log names only block entities that exist"));
            }
        }
    }
}
