//! Encodes each watched cell once a tick, whatever the number of viewers.

mod cells;
mod changes;
mod moves;

use crate::{
    LinkId,
    limits::{WHOLE_BYTES_PER_TICK, WHOLES_PER_TICK},
};
use bytes::Bytes;
use cells::{Cells, Watched};
use everzone_protocol::{
    link::{CellChanges, Frame},
    motion,
    play::{Encoding, ServerMessage},
    view::{ChunkView, EntityView},
};
use everzone_world::{ChunkPos, EntityId, World};
use moves::Moves;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Viewer {
    cells: BTreeSet<ChunkPos>,
    /// Cells that it must be sent whole.
    wanted: BTreeSet<ChunkPos>,
    requests: u64,
}

#[derive(Default)]
pub(crate) struct Replication {
    cells: Cells,
    viewers: BTreeMap<LinkId, Viewer>,
    moves: Moves,
    /// Players whose private state must be sent.
    private: BTreeSet<EntityId>,
}

fn cbor(message: &ServerMessage) -> Bytes {
    Encoding::Cbor.encode(message).into()
}

impl Replication {
    pub fn watch(&mut self, link: LinkId, add: &[ChunkPos], drop: &[ChunkPos]) {
        let viewer = self.viewers.entry(link).or_default();
        viewer.requests += 1;
        for &cell in drop {
            viewer.wanted.remove(&cell);
            viewer.cells.remove(&cell);
            self.cells.leave(cell, link);
        }
        for &cell in add {
            viewer.wanted.insert(cell);
            if viewer.cells.insert(cell) {
                self.cells.join(cell, link);
            }
        }
    }

    pub fn link_lost(&mut self, link: LinkId) {
        let cells = self.viewers.remove(&link).into_iter().flat_map(|viewer| viewer.cells);
        cells.for_each(|cell| self.cells.leave(cell, link));
    }

    pub fn show_private(&mut self, player: EntityId) {
        self.private.insert(player);
    }

    pub fn take_private(&mut self) -> BTreeSet<EntityId> {
        std::mem::take(&mut self.private)
    }

    /// Reads the sealed tick into a frame for each link that watches anything.
    /// Also returns the chunks that must be loaded before their cells can be sent whole.
    pub fn frames(&mut self, world: &World) -> (BTreeMap<LinkId, Frame>, Vec<ChunkPos>) {
        self.read_log(world);
        let watching = self.viewers.iter().filter(|(_, viewer)| !viewer.cells.is_empty());
        let frame = |viewer: &Viewer| Frame { watch_requests: viewer.requests, ..Frame::default() };
        let mut frames = watching.map(|(&link, viewer)| (link, frame(viewer))).collect();
        self.add_updates(world, &mut frames);
        let missing = self.add_wholes(world, &mut frames);
        (frames, missing)
    }

    fn add_updates(&mut self, world: &World, frames: &mut BTreeMap<LinkId, Frame>) {
        let (zone, mut section) = (world.plan().zone, Vec::new());
        self.cells.take_changed(|cell, watched, chain| {
            section.clear();
            motion::write_section(zone, self.moves.follow(chain), &mut section);
            if !watched.changes.is_empty() {
                let changes = std::mem::take(&mut watched.changes);
                let message = cbor(&ServerMessage::Changes { zone, cell, changes });
                watched.encoded.push(CellChanges { cell, message, from: None });
            }
            for link in &watched.links {
                let frame = frames.get_mut(link).expect("each link that watches has a frame");
                watched.encoded.iter().for_each(|changes| frame.changes.push(changes.clone()));
                if !section.is_empty() {
                    frame.motion.extend_from_slice(&section);
                    frame.sections.push((cell, section.len() as u32));
                }
            }
            watched.encoded.clear();
        });
    }

    fn add_wholes(&mut self, world: &World, frames: &mut BTreeMap<LinkId, Frame>) -> Vec<ChunkPos> {
        let (mut encoded, mut missing) = (FxHashMap::default(), Vec::new());
        for (link, viewer) in &mut self.viewers {
            let (mut wholes, mut bytes) = (Vec::new(), 0);
            for &cell in viewer.wanted.iter().take(WHOLES_PER_TICK) {
                let watched = self.cells.get_mut(cell).expect("wanted cells are watched");
                match encoded.entry(cell).or_insert_with(|| whole(world, cell, watched)) {
                    Some(messages) => {
                        bytes += messages.iter().map(Bytes::len).sum::<usize>();
                        wholes.push((cell, messages.clone()));
                    }
                    None => missing.push(cell),
                }
                if bytes >= WHOLE_BYTES_PER_TICK {
                    break;
                }
            }
            if !wholes.is_empty() {
                wholes.iter().for_each(|(cell, _)| _ = viewer.wanted.remove(cell));
                frames.entry(*link).or_default().wholes = wholes;
            }
        }
        missing
    }
}

/// All that this zone holds in a cell, or none if its chunk is ours and is not loaded.
fn whole(world: &World, cell: ChunkPos, watched: &mut Watched) -> Option<Vec<Bytes>> {
    let zone = world.plan().zone;
    let views = |statics: bool| {
        let entities = world.in_cell(cell).filter(|(_, entity)| entity.id.is_static() == statics);
        entities.map(|(slot, entity)| EntityView::of(slot, entity)).collect()
    };
    if watched.scenery.is_none() && world.plan().map.owner(cell) == zone {
        let view = ChunkView::of(zone, cell, world.chunk(cell)?, views(true));
        // It is kept, so it is copied out of the encoder's larger buffer.
        watched.scenery = Some(Bytes::copy_from_slice(&cbor(&ServerMessage::Chunk(view))));
    }
    let entities = cbor(&ServerMessage::Cell { zone, cell, entities: views(false) });
    Some(watched.scenery.clone().into_iter().chain([entities]).collect())
}
