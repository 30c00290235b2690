//! An exact copy of the public state of the cells in view.

use crate::{
    limits::VIEW_CELLS,
    motion::{self, Step},
    play::ServerMessage,
    recording::RecordingStatus,
    view::{Change, ChunkView, EntityView, Of},
};
use everzone_world::{
    Audience, BlockPos, Blocks, ChunkPos, Contents, Data, Entity, EntityId, Fault, Name, Outcome,
    Slot, ZoneId,
    limits::{CHUNK_M, WORLD_M},
};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Seconds that an entity which has left its zone is kept while its arrival is awaited.
const LINGER_S: u8 = 5;

/// An entity's public part, and the zone that last told of it.
#[derive(Clone, Debug)]
pub struct Seen {
    /// Its public part.
    pub entity: Entity,
    /// The zone that has it.
    pub zone: ZoneId,
    slot: Slot,
    /// The cell that it is in, or is leaving for.
    cell: ChunkPos,
    /// Seconds left, once it is leaving.
    leaving: Option<u8>,
}

impl Seen {
    /// Whether it has left [`zone`](Self::zone), and has not been seen to arrive anywhere.
    pub fn is_leaving(&self) -> bool {
        self.leaving.is_some()
    }
}

/// What a replica holds of one cell.
#[derive(Clone, Debug, Default)]
pub struct CellCopy {
    /// None until the chunk has arrived.
    pub blocks: Option<Blocks>,
    /// Their public parts.
    pub block_entities: BTreeMap<BlockPos, Contents>,
    entities: BTreeSet<EntityId>,
}

/// The cells in view, rebuilt from the server's messages.
#[derive(Clone, Debug, Default)]
pub struct Replica {
    cells: FxHashMap<ChunkPos, CellCopy>,
    entities: FxHashMap<EntityId, Seen>,
    slots: FxHashMap<(ZoneId, Slot), EntityId>,
    /// The player's own fields and inventory.
    pub you: Contents,
    /// The last input that the server applied.
    pub input_seq: u32,
    /// The match that the view is of, rather than the open world.
    pub in_match: Option<ZoneId>,
    /// The snapshots of the slices that the player's zone shows.
    pub slices: BTreeMap<Name, Data>,
    /// The recording that can rewind the player's zone.
    pub recording: Option<RecordingStatus>,
    /// The zone's game time, as last told: on being seated there, and with news of a recording.
    pub time: u64,
}

impl Replica {
    /// None unless it is in view.
    pub fn entity(&self, id: EntityId) -> Option<&Seen> {
        self.entities.get(&id)
    }

    /// In no fixed order.
    pub fn entities(&self) -> impl Iterator<Item = &Seen> {
        self.entities.values()
    }

    /// In id order.
    pub fn in_cell(&self, cell: ChunkPos) -> impl Iterator<Item = &Seen> {
        let ids = self.cells.get(&cell).into_iter().flat_map(|copy| &copy.entities);
        ids.map(|id| &self.entities[id])
    }

    /// None unless it is in view.
    pub fn cell(&self, cell: ChunkPos) -> Option<&CellCopy> {
        self.cells.get(&cell)
    }

    /// The cells in view, in no fixed order. They may reach outside the world.
    pub fn cells(&self) -> impl Iterator<Item = ChunkPos> {
        self.cells.keys().copied()
    }

    /// None if the block is out of view or has not arrived.
    pub fn block(&self, at: BlockPos) -> Option<Name> {
        let blocks = self.cell(at.chunk())?.blocks.as_ref()?;
        at.is_within_height().then(|| blocks.get(at.index()))
    }

    /// Its public part, if it is in view.
    pub fn block_entity(&self, at: BlockPos) -> Option<&Contents> {
        self.cell(at.chunk())?.block_entities.get(&at)
    }

    /// Brings a cell into view. News of any other cell is dropped.
    pub fn watch(&mut self, cell: ChunkPos) {
        self.cells.entry(cell).or_default();
    }

    /// Drops a cell from the view.
    pub fn forget(&mut self, cell: ChunkPos) {
        self.remove_where(cell, |_| true);
        self.cells.remove(&cell);
    }

    /// Call once a second, to drop entities whose arrival from another zone was never seen.
    pub fn expire(&mut self) {
        let mut expired = Vec::new();
        for (&id, seen) in &mut self.entities {
            seen.leaving = seen.leaving.map(|seconds| seconds - 1);
            expired.extend((seen.leaving == Some(0)).then_some(id));
        }
        expired.into_iter().for_each(|id| _ = self.remove(id));
    }

    /// Applies what concerns the world, and ignores any other message.
    pub fn apply(&mut self, message: &ServerMessage) -> Outcome {
        match message {
            ServerMessage::You(contents) => self.you = contents.clone().into(),
            &ServerMessage::World { r#match, .. } => {
                *self = Self { in_match: r#match, input_seq: self.input_seq, ..Self::default() };
            }
            ServerMessage::Slices { slices, whole } => {
                self.slices.retain(|id, _| !whole && !slices.contains_key(id));
                self.slices.extend(slices.iter().filter_map(|(&id, it)| Some((id, it.clone()?.0))));
            }
            ServerMessage::Recording { recording, time } => {
                (self.recording, self.time) = (recording.as_deref().cloned(), *time);
            }

            ServerMessage::View { centre, radius } => {
                let cells = 0..WORLD_M as i32 / CHUNK_M;
                if !centre.0.iter().all(|it| cells.contains(it))
                    || !(0..=VIEW_CELLS).contains(radius)
                {
                    return Err(format!("no view reaches {radius} cells from {centre}").into());
                }
                let gone: Vec<_> = self.cells().filter(|c| c.distance(*centre) > *radius).collect();
                gone.into_iter().for_each(|cell| self.forget(cell));
                centre.around(*radius).for_each(|cell| self.watch(cell));
            }
            ServerMessage::Chunk(chunk) => self.replace_chunk(chunk)?,
            ServerMessage::Cell { zone, cell, entities } => {
                self.remove_where(*cell, |seen| {
                    seen.zone == *zone && !seen.entity.id.is_static() && seen.leaving.is_none()
                });
                entities.iter().try_for_each(|view| self.enter(*zone, view))?;
            }
            ServerMessage::Changes { zone, cell, changes } => {
                changes.iter().try_for_each(|change| self.change(*zone, *cell, change))?;
            }
            ServerMessage::Motion { data } => {
                let mut data = &data[..];
                self.input_seq = motion::take_unsigned(&mut data).map_err(|e| e.to_string())?;
                self.apply_motion(data)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes sections alone, without the `seq` that starts a message.
    pub fn apply_motion(&mut self, sections: &[u8]) -> Outcome {
        motion::read_sections(sections, |step| self.step(step)).map_err(|e| e.to_string().into())
    }

    fn step(&mut self, step: Step) {
        let Some(&id) = self.slots.get(&(step.zone, step.slot)) else { return };
        let seen = self.entities.get_mut(&id).expect("a slot names a held entity");
        let entity = &mut seen.entity;
        match step.bone {
            Some(bone) if bone >= entity.bones => {}
            Some(bone) => entity.set_bone(bone, step.applied_to(entity.bone(bone))),
            None => entity.transform = step.applied_to(entity.transform),
        }
        let cell = entity.transform.position.chunk();
        if cell != seen.cell
            && let Some(seen) = self.remove(id)
        {
            self.insert(Seen { cell, ..seen });
        }
    }

    fn replace_chunk(&mut self, view: &ChunkView) -> Outcome {
        let blocks = Blocks::from_runs(view.palette.clone(), &view.runs);
        let blocks = blocks.ok_or_else(|| Fault::from("a chunk's runs do not fill it"))?;
        self.remove_where(view.cell, |seen| seen.entity.id.is_static());
        if let Some(copy) = self.cells.get_mut(&view.cell) {
            let block_entities = view.block_entities.iter().cloned();
            copy.block_entities = block_entities.map(|(at, holds)| (at, holds.into())).collect();
            copy.blocks = Some(blocks);
        }
        view.statics.iter().try_for_each(|entity| self.enter(view.zone, entity))
    }

    fn change(&mut self, zone: ZoneId, cell: ChunkPos, change: &Change) -> Outcome {
        let copy = self.cells.get_mut(&cell);
        match (change, copy) {
            (Change::Enter(view), _) => self.enter(zone, view)?,
            (&Change::Leave { id, crossings, to }, _) => self.leave(cell, id, crossings, to),
            (Change::Block { at, .. }, _) if !at.is_within_height() => {
                return Err(format!("no world has a block at {at}").into());
            }
            (Change::Block { at, block }, Some(CellCopy { blocks: Some(blocks), .. })) => {
                blocks.set(at.index(), *block);
            }
            (Change::BlockEntity { at, holds: Some(holds) }, Some(copy)) => {
                copy.block_entities.insert(*at, holds.clone().into());
            }
            (Change::BlockEntity { at, holds: None }, Some(copy)) => {
                copy.block_entities.remove(at);
            }
            (Change::Field { of, name, value }, _) => self.edit(zone, *of, |contents| {
                contents.fields.insert(*name, (Audience::Public, value.0.clone()));
            }),
            (Change::Unset { of, name }, _) => {
                self.edit(zone, *of, |it| _ = it.fields.remove(name))
            }
            (Change::Items { of, item, count }, _) => {
                self.edit(zone, *of, |contents| contents.set_count(*item, *count));
            }
            _ => {}
        }
        Ok(())
    }

    fn edit(&mut self, zone: ZoneId, of: Of, edit: impl FnOnce(&mut Contents)) {
        let contents = match of {
            Of::Block(at) => {
                self.cells.get_mut(&at.chunk()).and_then(|copy| copy.block_entities.get_mut(&at))
            }
            Of::Entity(id) => {
                let seen = self.entities.get_mut(&id).filter(|seen| seen.zone == zone);
                seen.map(|seen| &mut seen.entity.contents)
            }
        };
        contents.map(edit);
    }

    fn enter(&mut self, zone: ZoneId, view: &EntityView) -> Outcome {
        if self.entity(view.id).is_some_and(|seen| seen.entity.crossings > view.crossings) {
            // Old news from a zone that it has left. That zone's motion for it is old too.
            self.slots.remove(&(zone, view.slot));
            return Ok(());
        }
        let entity = view.clone().into_entity()?;
        let cell = entity.transform.position.chunk();
        self.remove(entity.id);
        self.insert(Seen { entity, zone, slot: view.slot, cell, leaving: None });
        Ok(())
    }

    fn leave(&mut self, cell: ChunkPos, id: EntityId, crossings: u32, to: Option<ChunkPos>) {
        let is_news = |seen: &Seen| {
            seen.entity.crossings < crossings
                || seen.entity.crossings == crossings && seen.cell == cell
        };
        if self.entity(id).is_some_and(is_news)
            && let (Some(seen), Some(cell)) = (self.remove(id), to)
        {
            self.insert(Seen { cell, leaving: Some(LINGER_S), ..seen });
        }
    }

    /// Keeps an entity only if its cell is in view.
    fn insert(&mut self, seen: Seen) {
        let id = seen.entity.id;
        if let Some(copy) = self.cells.get_mut(&seen.cell) {
            copy.entities.insert(id);
            if seen.leaving.is_none() {
                self.slots.insert((seen.zone, seen.slot), id);
            }
            self.entities.insert(id, seen);
        }
    }

    fn remove(&mut self, id: EntityId) -> Option<Seen> {
        let seen = self.entities.remove(&id)?;
        self.cells.get_mut(&seen.cell)?.entities.remove(&id);
        if self.slots.get(&(seen.zone, seen.slot)) == Some(&id) {
            self.slots.remove(&(seen.zone, seen.slot));
        }
        Some(seen)
    }

    fn remove_where(&mut self, cell: ChunkPos, doomed: impl Fn(&Seen) -> bool) {
        let ids = self.in_cell(cell).filter(|seen| doomed(seen)).map(|seen| seen.entity.id);
        ids.collect::<Vec<_>>().into_iter().for_each(|id| _ = self.remove(id));
    }
}
