//! Sorts a sealed tick's entries into the cells whose viewers must hear of them.
//!
//! What an entity did goes to the cell in which it began the tick, since that is where viewers
//! hold it. One that came or went is sent only as the tick left it.

use super::{Replication, cbor};
use everzone_protocol::{
    link::CellChanges,
    play::ServerMessage,
    view::{Change, ContentsView, EntityView, Of, Value},
};
use everzone_world::{
    Audience, ChunkPos, Entity, EntityId, Entry, Holder, Presence, Slot, Transform, World,
};
use std::collections::BTreeMap;

/// An entity that came or went in this tick.
struct Passage<'a> {
    /// Its first membership entry's number, and its presence before that.
    first: (u32, Presence),
    /// Where viewers hold it, or expect it to arrive.
    from: ChunkPos,
    /// Its last membership entry's form, and its presence after that.
    last: (&'a Entity, Presence),
}

type Passages<'a> = BTreeMap<EntityId, Passage<'a>>;

fn cell_of(entity: &Entity) -> ChunkPos {
    entity.transform.position.chunk()
}

fn enter(slot: Slot, entity: &Entity) -> Change {
    Change::Enter(Box::new(EntityView::of(slot, entity)))
}

impl Replication {
    pub(super) fn read_log(&mut self, world: &World) {
        let mut passages = Passages::new();
        for (seq, _, entry) in world.log().notable() {
            if let Entry::Entity { entity, before, after } = entry {
                let (first, from, last) = ((seq, *before), cell_of(entity), (&**entity, *after));
                passages.entry(entity.id).or_insert(Passage { first, from, last }).last = last;
            }
        }
        if !self.cells.is_empty() {
            self.read_motion(world, &mut passages);
        }
        for (_, _, entry) in world.log().notable() {
            self.read_edit(world, &passages, entry);
        }
        passages.iter().for_each(|(&id, passage)| self.read_passage(world, id, passage));
    }

    fn read_motion(&mut self, world: &World, passages: &mut Passages) {
        let mut poses = Vec::new();
        for (seq, entry) in world.log().entries().iter().enumerate() {
            match entry {
                Entry::Move { id, before, .. } => match passages.get_mut(id) {
                    Some(passage) if (seq as u32) < passage.first.0 => {
                        (passage.first.0, passage.from) = (0, before.position.chunk());
                    }
                    Some(_) => {}
                    None => self.read_move(world, *id, before),
                },
                Entry::Pose { id, bone, before, after } => poses.push((*id, *bone, before, after)),
                _ => {}
            }
        }
        for (id, bone, before, after) in poses {
            if let Some((slot, cell)) = self.start_of(world, passages, id)
                && let Some(watched) = self.cells.open(cell)
            {
                watched.motion.push(slot, Some(bone), before, after);
            }
        }
    }

    /// An entity's first move in a tick stands for all of them.
    #[inline]
    fn read_move(&mut self, world: &World, id: EntityId, before: &Transform) {
        let Some(slot) = world.slot(id) else { return };
        if self.starts.len() <= slot as usize {
            self.starts.resize(slot as usize + 1, Default::default());
        }
        let start = &mut self.starts[slot as usize];
        let Some(entity) = world.entity_in(slot).filter(|_| start.0 != world.tick()) else {
            return;
        };
        *start = (world.tick(), *before);
        let (from, cell) = (before.position.chunk(), cell_of(entity));
        if let Some(watched) = self.cells.open(from) {
            watched.motion.push(slot, None, before, &entity.transform);
        }
        if from != cell
            && let Some(watched) = self.cells.open(cell)
        {
            let (zone, changes) = (world.plan().zone, vec![enter(slot, entity)]);
            let message = cbor(&ServerMessage::Changes { zone, cell, changes });
            watched.encoded.push(CellChanges { cell, message, from: Some(from) });
        }
        if id.is_static() {
            [from, cell].into_iter().for_each(|cell| self.outdate_scenery(cell));
        }
    }

    /// The slot and starting cell of an entity that was live throughout the tick.
    fn start_of(
        &self,
        world: &World,
        passages: &Passages,
        id: EntityId,
    ) -> Option<(Slot, ChunkPos)> {
        let slot = world.slot(id).filter(|_| !passages.contains_key(&id))?;
        match self.starts.get(slot as usize) {
            Some((tick, start)) if *tick == world.tick() => Some((slot, start.position.chunk())),
            _ => Some((slot, cell_of(world.entity_in(slot)?))),
        }
    }

    fn outdate_scenery(&mut self, cell: ChunkPos) {
        if let Some(watched) = self.cells.get_mut(cell) {
            watched.scenery = None;
        }
    }

    fn tell(&mut self, cell: ChunkPos, change: impl FnOnce() -> Change) {
        if let Some(watched) = self.cells.open(cell) {
            watched.changes.push(change());
        }
    }

    fn read_edit(&mut self, world: &World, passages: &Passages, entry: &Entry) {
        let mut tell_of = |holder, audience, change: &dyn Fn(Of) -> Change| {
            self.tell_of(world, passages, holder, audience, change);
        };
        match entry {
            &Entry::Block { at, after, .. } => {
                tell_of(at.into(), Audience::Public, &|_| Change::Block { at, block: after });
            }
            Entry::BlockEntity { at, contents, added } => {
                let holds = || added.then(|| ContentsView::of(contents, Audience::Public));
                let change = |_| Change::BlockEntity { at: *at, holds: holds() };
                tell_of((*at).into(), Audience::Public, &change);
            }
            &Entry::Field { holder, name, audience, ref after, .. } => {
                tell_of(holder, audience, &|of| match after {
                    Some(data) => Change::Field { of, name, value: Value(data.clone()) },
                    None => Change::Unset { of, name },
                });
            }
            &Entry::Items { item, from, to } => {
                for slot in from.iter().chain(&to) {
                    let Some(contents) = world.contents(slot.holder) else { continue };
                    let change = |of| Change::Items { of, item, count: slot.after };
                    tell_of(slot.holder, contents.inventory_audience, &change);
                }
            }
            &Entry::Occurrence { at, name, ref data } => self.tell(at.chunk(), || Change::Event {
                at: at.metres().into(),
                name,
                data: Value(data.clone()),
            }),
            _ => {}
        }
    }

    fn tell_of(
        &mut self,
        world: &World,
        passages: &Passages,
        holder: Holder,
        audience: Audience,
        change: &dyn Fn(Of) -> Change,
    ) {
        let (cell, of, scenery) = match holder {
            Holder::Block(at) => (at.chunk(), Of::Block(at), true),
            Holder::Entity(id) => {
                if audience <= Audience::Owner
                    && world.entity(id).is_some_and(|it| it.avatar.is_some())
                {
                    self.private.insert(id);
                }
                let Some((_, cell)) = self.start_of(world, passages, id) else { return };
                (cell, Of::Entity(id), id.is_static())
            }
        };
        if audience == Audience::Public {
            self.tell(cell, || change(of));
            if scenery {
                self.outdate_scenery(cell);
            }
        }
    }

    fn read_passage(&mut self, world: &World, id: EntityId, passage: &Passage) {
        let &Passage { first: (_, was), from, last: (form, last) } = passage;
        let live = world.slot(id).and_then(|slot| Some((slot, world.entity_in(slot)?)));
        let to = match (live, last) {
            (Some((_, entity)), _) => Some(cell_of(entity)),
            (None, Presence::Zone(_)) => Some(cell_of(form)),
            (None, _) => None,
        };
        let stays_put = live.is_some() && to == Some(from);
        if matches!(was, Presence::Live | Presence::Zone(_)) && !stays_put {
            self.tell(from, || Change::Leave { id, crossings: form.crossings, to });
        }
        if let Some((slot, entity)) = live {
            self.tell(cell_of(entity), || enter(slot, entity));
        }
        if id.is_static() {
            to.into_iter().chain([from]).for_each(|cell| self.outdate_scenery(cell));
        }
    }
}
