//! Sorts a sealed tick's entries into the cells whose viewers must hear of them.
//!
//! What an entity did goes to the cell in which it began the tick, since that is where viewers
//! hold it. One that came or went is sent only as the tick left it.

use super::{Replication, cbor};
use everzone_protocol::{
    link::CellChanges,
    motion::Move,
    play::ServerMessage,
    view::{Change, ContentsView, EntityView, Of, Value},
};
use everzone_world::{Audience, ChunkPos, Entity, EntityId, Entry, Holder, Presence, Slot, World};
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

fn live_in(world: &World, slot: Slot) -> &Entity {
    world.entity_in(slot).expect("the slot was just looked up")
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
        self.moves.clear();
        if !self.cells.is_empty() {
            self.read_motion(world, &mut passages);
            self.sort_motion(world);
        }
        for (_, _, entry) in world.log().notable() {
            self.read_edit(world, &passages, entry);
        }
        passages.iter().for_each(|(&id, passage)| self.read_passage(world, id, passage));
    }

    fn read_motion(&mut self, world: &World, passages: &mut Passages) {
        for (seq, entry, slot) in world.log().hinted() {
            let (id, bone, before, after) = match entry {
                Entry::Move { id, before, after, .. } => (*id, None, before, after),
                Entry::Pose { id, bone, before, after } => (*id, Some(*bone), before, after),
                _ => continue,
            };
            if let Some(passage) = passages.get_mut(&id) {
                if bone.is_none() && seq < passage.first.0 {
                    (passage.first.0, passage.from) = (0, before.position.chunk());
                }
            } else if let Some(slot) = slot.or_else(|| world.slot(id)) {
                self.moves.add(slot, bone, before, after);
                if id.is_static() {
                    self.outdate_scenery(before.position.chunk());
                    self.outdate_scenery(after.position.chunk());
                }
            }
        }
    }

    fn sort_motion(&mut self, world: &World) {
        // Backwards, because a chain is read from its end.
        for place in (0..self.moves.len()).rev() {
            let &Move { slot, bone, before, after } = self.moves.get(place);
            let from = match bone {
                None => before.position.chunk(),
                Some(_) => self.first_cell(world, slot),
            };
            if let Some(chain) = self.cells.open_motion(from) {
                self.moves.link(place, chain);
            }
            let cell = after.position.chunk();
            if bone.is_none()
                && from != cell
                && let Some(watched) = self.cells.open(cell)
            {
                let (zone, changes) = (world.plan().zone, vec![enter(slot, live_in(world, slot))]);
                let message = cbor(&ServerMessage::Changes { zone, cell, changes });
                watched.encoded.push(CellChanges { cell, message, from: Some(from) });
            }
        }
    }

    /// Where the live entity in `slot` began the tick.
    fn first_cell(&self, world: &World, slot: Slot) -> ChunkPos {
        let moved = self.moves.of(slot).map(|it| it.before.position.chunk());
        moved.unwrap_or_else(|| cell_of(live_in(world, slot)))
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
                let live_throughout = world.slot(id).filter(|_| !passages.contains_key(&id));
                let Some(slot) = live_throughout else { return };
                (self.first_cell(world, slot), Of::Entity(id), id.is_static())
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
