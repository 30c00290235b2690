//! Another time in a zone's life, held as what differs from now, and the entries that lead there.

use crate::{
    BlockPos, ChunkPos, Contents, Data, Entity, EntityId, Entry, Holder, Name, Presence, Tick,
    Timer, Transform, World,
};
use std::collections::{BTreeMap, BTreeSet};

/// The way from one recorded tick to another.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Passage {
    /// Where it ends, as a tick and in game time.
    pub tick: Tick,
    pub time: u64,
    /// Edits to apply in order. Only their values after are read.
    pub entries: Vec<Entry>,
    /// Every live entity that can move, with its transform and pose.
    pub motion: Vec<(EntityId, Transform, Vec<Transform>)>,
    /// Every slice that had a snapshot by then.
    pub slices: BTreeMap<Name, Data>,
}

impl Passage {
    /// The chunks that must be loaded to follow it.
    pub fn chunks(&self) -> BTreeSet<ChunkPos> {
        let holders = self.entries.iter().flat_map(|entry| match *entry {
            Entry::Block { at, .. } | Entry::BlockEntity { at, .. } => [Some(at.into()), None],
            Entry::Field { holder, .. } => [Some(holder), None],
            Entry::Items { from, to, .. } => [from, to].map(|slot| Some(slot?.holder)),
            _ => [None, None],
        });
        let chunk = |it| if let Some(Holder::Block(at)) = it { Some(at.chunk()) } else { None };
        holders.filter_map(chunk).collect()
    }
}

/// Whole values for some of the state. None is a thing that is not there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moment {
    time: u64,
    slices: BTreeMap<Name, Data>,
    pub entities: BTreeMap<EntityId, Option<(Presence, Entity)>>,
    blocks: BTreeMap<BlockPos, Name>,
    block_entities: BTreeMap<BlockPos, Option<Contents>>,
    timers: BTreeMap<(u64, u64), Option<Timer>>,
}

fn held(world: &World, id: EntityId) -> Option<(Presence, Entity)> {
    Some((world.presence(id), world.held(id)?.clone()))
}

fn block(world: &World, at: BlockPos) -> Name {
    world.block(at).expect("a passage's chunks are loaded")
}

impl Moment {
    /// The world as it is, with nothing that differs yet.
    pub fn now(world: &World) -> Self {
        Self { time: world.time, slices: world.slices().clone(), ..Self::default() }
    }

    /// Where a passage leads from the world as it is.
    pub fn after(world: &World, passage: Passage) -> Self {
        let mut moment = Self { time: passage.time, slices: passage.slices, ..Self::default() };
        passage.entries.into_iter().for_each(|entry| moment.apply(world, entry));
        for (id, transform, pose) in passage.motion {
            if let Some(entity) = moment.entity(world, id) {
                (entity.transform, entity.pose) = (transform, pose);
            }
        }
        moment
    }

    /// Adds the world's values for whatever `other` holds and this does not yet.
    pub fn cover(&mut self, world: &World, other: &Self) {
        for &id in other.entities.keys() {
            self.entity(world, id);
        }
        for &at in other.blocks.keys() {
            self.blocks.entry(at).or_insert_with(|| block(world, at));
        }
        for &at in other.block_entities.keys() {
            self.contents(world, at.into());
        }
        for key in other.timers.keys() {
            self.timers.entry(*key).or_insert_with(|| world.timers.get(key).cloned());
        }
    }

    fn entity(&mut self, world: &World, id: EntityId) -> Option<&mut Entity> {
        Some(&mut self.entities.entry(id).or_insert_with(|| held(world, id)).as_mut()?.1)
    }

    fn contents(&mut self, world: &World, holder: Holder) -> Option<&mut Contents> {
        match holder {
            Holder::Entity(id) => Some(&mut self.entity(world, id)?.contents),
            Holder::Block(at) => {
                let now = || world.contents(holder).cloned();
                self.block_entities.entry(at).or_insert_with(now).as_mut()
            }
        }
    }

    /// A change to a thing that is not there is passed over: a later entry gives it whole.
    fn apply(&mut self, world: &World, entry: Entry) {
        match entry {
            Entry::Move { id, after, .. } => {
                _ = self.entity(world, id).map(|it| it.transform = after)
            }
            Entry::Block { at, after, .. } => _ = self.blocks.insert(at, after),
            Entry::Field { holder, name, audience, after, .. } => {
                let Some(Contents { fields, .. }) = self.contents(world, holder) else { return };
                match after {
                    Some(data) => fields.insert(name, (audience, data)),
                    None => fields.remove(&name),
                };
            }
            Entry::Items { item, from, to } => {
                for slot in from.into_iter().chain(to) {
                    _ = self.contents(world, slot.holder).map(|it| it.set_count(item, slot.after));
                }
            }
            Entry::Entity { entity, after, .. } => {
                let is_held = matches!(after, Presence::Live | Presence::Saved);
                self.entities.insert(entity.id, is_held.then_some((after, *entity)));
            }
            Entry::BlockEntity { at, contents, added } => {
                self.block_entities.insert(at, added.then_some(*contents));
            }
            Entry::Timer { timer, added } => {
                self.timers.insert(timer.key(), added.then_some(*timer));
            }
            _ => {}
        }
    }

    /// The entries that take the world as it is to this moment.
    pub fn entries_from(&self, world: &World) -> Vec<Entry> {
        let mut entries = vec![Entry::Time { before: world.time, after: self.time }];
        for &id in world.slices().keys().chain(self.slices.keys()).collect::<BTreeSet<_>>() {
            let [before, after] = [world.slices(), &self.slices].map(|slices| slices.get(&id));
            if before != after {
                entries.push(Entry::Slice { id, before: before.cloned(), after: after.cloned() });
            }
        }
        for (&id, then) in &self.entities {
            change_entity(world, id, then.as_ref(), &mut entries);
        }
        for (&at, &after) in self.blocks.iter().filter(|(at, it)| block(world, **at) != **it) {
            let before = block(world, at);
            let generated = world.chunks[&at.chunk()].blocks.natural(at.index());
            let natural = [before == generated, after == generated];
            entries.push(Entry::Block { at, before, after, natural });
        }
        for (&at, then) in &self.block_entities {
            let changes = swap(world.contents(at.into()), then.as_ref());
            entries.extend(changes.map(|(contents, added)| Entry::BlockEntity {
                at,
                contents,
                added,
            }));
        }
        for (key, then) in &self.timers {
            let changes = swap(world.timers.get(key), then.as_ref());
            entries.extend(changes.map(|(timer, added)| Entry::Timer { timer, added }));
        }
        entries
    }
}

/// If they differ, the old value to remove and then the new one to add.
fn swap<'a, T: Clone + PartialEq>(
    old: Option<&'a T>,
    new: Option<&'a T>,
) -> impl Iterator<Item = (Box<T>, bool)> {
    let both = [(old, false), (new, true)].into_iter().filter(move |_| old != new);
    both.filter_map(|(value, added)| Some((Box::new(value?.clone()), added)))
}

fn change_entity(
    world: &World,
    id: EntityId,
    then: Option<&(Presence, Entity)>,
    entries: &mut Vec<Entry>,
) {
    let (presence, now) = (world.presence(id), world.held(id));
    if let (Some(now), Some((was, then))) = (now, then)
        && presence == *was
        && now.differs_only_in_motion(then)
    {
        let edit = presence != Presence::Live || !now.is_mobile();
        let (before, after) = (now.transform, then.transform);
        entries.extend((before != after).then_some(Entry::Move { id, before, after, edit }));
        for bone in (0..now.bones).filter(|&bone| now.bone(bone) != then.bone(bone)) {
            entries.push(Entry::Pose { id, bone, before: now.bone(bone), after: then.bone(bone) });
        }
        return;
    }
    let relocate = |entity: &Entity, before, after| Entry::Entity {
        entity: Box::new(entity.clone()),
        before,
        after,
    };
    entries.extend(now.map(|entity| relocate(entity, presence, Presence::Nowhere)));
    entries.extend(then.map(|(was, entity)| relocate(entity, Presence::Nowhere, *was)));
}
