//! One recorded tick: its motion packed as replication packs it, and its edits as they were logged.

use everzone_protocol::motion::{Section, read_sections};
use everzone_world::{Data, EntityId, Entry, Name, Slot, Tick, Transform, World};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

pub struct Take {
    pub(super) tick: Tick,
    pub(super) time: u64,
    /// Its motion stands alone, so a seek can start from it.
    pub(super) is_keyframe: bool,
    /// Entities whose motion ends here, and then those whose motion starts here from zero.
    went: Box<[EntityId]>,
    came: Box<[(Slot, EntityId, u8)]>,
    motion: Box<[u8]>,
    edits: Box<[u8]>,
    /// Those that changed, or all of them in a keyframe. The ring keeps them apart.
    pub(super) slices: Vec<(Name, Option<Data>)>,
}

/// The sealed tick's entries that a seek must take back, but for motion and slices.
pub(super) fn edits(world: &World) -> impl Iterator<Item = &Entry> {
    world.log().notable().map(|(_, _, entry)| entry).filter(|entry| {
        use Entry::*;
        !matches!(entry, Slice { .. } | Mail { .. } | Chunk { .. } | Occurrence { .. })
    })
}

impl Take {
    /// Reads the sealed tick. `section` is scratch space.
    pub(super) fn of(world: &World, is_keyframe: bool, section: &mut Section) -> Self {
        let (mut passed, mut slices) = (BTreeSet::new(), Vec::new());
        for (_, _, entry) in world.log().notable() {
            match entry {
                Entry::Entity { entity, .. } => _ = passed.insert(entity.id),
                Entry::Slice { id, after, .. } => slices.push((*id, after.clone())),
                _ => {}
            }
        }
        let fresh: Vec<_> = if is_keyframe {
            slices.extend(world.slices().iter().map(|(&id, data)| (id, Some(data.clone()))));
            world.dynamic_entities().collect()
        } else {
            pack_moves(world, &passed, section);
            passed.iter().filter_map(|&id| world.slot(id).zip(world.entity(id))).collect()
        };
        let (mut came, zero) = (Vec::new(), Transform::default());
        for (slot, entity) in fresh.into_iter().filter(|(_, entity)| entity.is_mobile()) {
            came.push((slot, entity.id, entity.bones));
            section.push(slot, None, &zero, &entity.transform);
            (0..)
                .zip(&entity.pose)
                .for_each(|(bone, it)| section.push(slot, Some(bone), &zero, it));
        }
        let mut motion = Vec::new();
        section.finish(world.plan().zone, &mut motion);
        let append = |bytes, entry| postcard::to_extend(entry, bytes).expect("plain data");
        Self {
            tick: world.tick(),
            time: world.time(),
            is_keyframe,
            went: passed.into_iter().collect(),
            came: came.into(),
            motion: motion.into(),
            edits: edits(world).fold(Vec::new(), append).into(),
            slices,
        }
    }

    /// The memory that it takes, without its slices.
    pub(super) fn bytes(&self) -> usize {
        let lists = size_of_val(&*self.went) + size_of_val(&*self.came);
        size_of::<Self>() + lists + self.motion.len() + self.edits.len()
    }

    pub(super) fn edits(&self) -> Vec<Entry> {
        let (mut entries, mut rest) = (Vec::new(), &self.edits[..]);
        while !rest.is_empty() {
            let entry;
            (entry, rest) = postcard::take_from_bytes(rest).expect("a take reads what it wrote");
            entries.push(entry);
        }
        entries
    }
}

/// An entity that came or went is left out, for it is recorded as the tick left it.
fn pack_moves(world: &World, passed: &BTreeSet<EntityId>, section: &mut Section) {
    for (_, entry, hint) in world.log().hinted() {
        let (id, bone, before, after) = match entry {
            Entry::Move { id, before, after, .. } => (id, None, before, after),
            Entry::Pose { id, bone, before, after } => (id, Some(*bone), before, after),
            _ => continue,
        };
        if let Some(slot) = hint.or_else(|| world.slot(*id)).filter(|_| !passed.contains(id)) {
            section.push(slot, bone, before, after);
        }
    }
}

struct Mover {
    id: EntityId,
    transform: Transform,
    bones: Vec<Transform>,
}

/// Where everything that can move stands after these takes, of which the first is a keyframe.
pub(super) fn motion<'a>(
    takes: impl Iterator<Item = &'a Take>,
) -> Vec<(EntityId, Transform, Vec<Transform>)> {
    let (mut movers, mut slots) = (Vec::<Option<Mover>>::new(), FxHashMap::default());
    for take in takes {
        for slot in take.went.iter().filter_map(|id| slots.remove(id)) {
            movers[slot] = None;
        }
        for &(slot, id, bones) in &take.came {
            let (slot, transform) = (slot as usize, Transform::default());
            movers.resize_with(movers.len().max(slot + 1), || None);
            movers[slot] = Some(Mover { id, transform, bones: vec![transform; bones.into()] });
            slots.insert(id, slot);
        }
        let read = read_sections(&take.motion, |step| {
            if let Some(Some(mover)) = movers.get_mut(step.slot as usize) {
                let part =
                    step.bone.map_or(&mut mover.transform, |n| &mut mover.bones[usize::from(n)]);
                *part = step.applied_to(*part);
            }
        });
        read.expect("a take reads what it wrote");
    }
    let finish = |Mover { id, transform, bones }| {
        let is_at_rest = bones.iter().all(|bone| *bone == Transform::default());
        (id, transform, if is_at_rest { Vec::new() } else { bones })
    };
    movers.into_iter().flatten().map(finish).collect()
}
