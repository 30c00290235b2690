//! A rehearsal between two ticks, as much of it as a rewind brings back.

use super::rehearsal::{Plumbing, Rehearsal};
use crate::{
    ChunkPos, MatchRoom, Plan, Stored, StoredChunk, World,
    slice::{Bindings, Slices},
};

pub(super) struct Keyframe {
    stored: Stored,
    chunks: Vec<(ChunkPos, StoredChunk)>,
    /// Only their types: the values come from the snapshots.
    slices: Bindings,
    match_room: MatchRoom,
    plumbing: Plumbing,
}

impl Keyframe {
    pub fn of(rehearsal: &Rehearsal) -> Self {
        let (world, mut blank) = (&rehearsal.world, Slices::default());
        blank.rebuild(&world.slices.live);
        let stored = |at| (at, world.chunks[&at].stored());
        Self {
            stored: world.snapshot(),
            chunks: world.loaded_chunks().into_iter().map(stored).collect(),
            slices: blank.live,
            match_room: world.match_room,
            plumbing: rehearsal.plumbing.clone(),
        }
    }

    /// Unlike a rewind it takes serial numbers back too, so that new entities get the same ids.
    pub fn restore(&self, plan: Plan) -> Rehearsal {
        let mut world = World::new(plan, self.stored.clone());
        self.chunks.iter().for_each(|(at, chunk)| world.load_chunk(*at, chunk.clone()));
        world.slices.rebuild(&self.slices);
        world.set_match_room(self.match_room);
        Rehearsal::of(world, self.plumbing.clone())
    }
}
