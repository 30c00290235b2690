//! What each zone tells a job's keeper about items and entities. The parts add up in any order.

use super::{Deed, Mend, Places, Trait};
use crate::{Address, Author, BlockPos, Entity, EntityId, Entry, Holder, Name, Presence};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// Conflicts that a job lists. The rest are only counted.
const CONFLICTS_LISTED: usize = 100;

/// Something that a job left alone, and whose later work that spared, if that is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conflict {
    pub subject: Holder,
    pub by: Option<Author>,
}

/// How far a job has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Edits whose mark it has changed.
    pub edits: u64,
    /// Blocks, entities and inventory slots put right.
    pub applied: u64,
    pub skipped: u64,
    /// The first few that were skipped, in order of place.
    pub conflicts: Vec<Conflict>,
    /// Of the blocks that its sweep put right.
    pub places: Places,
}

impl Tally {
    pub fn skip(&mut self, conflict: Conflict) {
        self.skipped += 1;
        self.list(conflict);
    }

    pub fn add(&mut self, other: Tally) {
        self.edits += other.edits;
        self.applied += other.applied;
        self.skipped += other.skipped;
        self.places.add(other.places);
        other.conflicts.into_iter().for_each(|conflict| self.list(conflict));
    }

    fn list(&mut self, conflict: Conflict) {
        let place = self.conflicts.partition_point(|it| it.subject <= conflict.subject);
        self.conflicts.insert(place, conflict);
        self.conflicts.truncate(CONFLICTS_LISTED);
    }
}

/// What one inventory slot has gained by the edits being undone. A loss is negative.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gain {
    pub count: i128,
    /// The times of the first of them, and of the last.
    pub since_ms: u64,
    pub until_ms: u64,
}

/// What the edits being undone did to items and entities, netted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Claims {
    pub gains: BTreeMap<(Holder, Name), Gain>,
    pub spawned: BTreeSet<EntityId>,
    pub despawned: BTreeMap<EntityId, Entity>,
    /// Entities with a field or place to restore.
    pub changed: BTreeSet<EntityId>,
    /// In a dry run, the block entities that would have been made, or removed.
    pub containers: BTreeMap<BlockPos, bool>,
    /// Mends that wait for their containers to be emptied.
    pub occupied: Vec<Mend>,
}

impl Claims {
    /// Takes in an edit that is being undone.
    pub fn note(&mut self, entry: &Entry, time_ms: u64) {
        match entry {
            Entry::Items { item, from, to } => from.iter().chain(to).for_each(|slot| {
                let count = i128::from(slot.after) - i128::from(slot.before);
                self.gain(slot.holder, *item, Gain { count, since_ms: time_ms, until_ms: time_ms });
            }),
            Entry::Entity { entity, before: Presence::Nowhere, .. } => {
                self.spawned.insert(entity.id);
            }
            Entry::Entity { entity, after: Presence::Nowhere, .. } => {
                self.despawned.insert(entity.id, (**entity).clone());
            }
            Entry::Field { holder: Holder::Entity(id), .. } | Entry::Move { id, .. } => {
                self.changed.insert(*id);
            }
            _ => {}
        }
    }

    /// Takes in a deed of the job that is being reversed.
    pub fn note_deed(&mut self, deed: &Deed) {
        let gain = |count| Gain { count, since_ms: 0, until_ms: 0 };
        match *deed {
            Deed::Took(holder, item, count) => self.gain(holder, item, gain(-i128::from(count))),
            Deed::Gave(holder, item, count) => self.gain(holder, item, gain(count.into())),
            Deed::Revived(id) => _ = self.spawned.insert(id),
            Deed::Removed(ref entity) => _ = self.despawned.insert(entity.id, (**entity).clone()),
            Deed::Set(id, _) => _ = self.changed.insert(id),
            _ => {}
        }
    }

    fn gain(&mut self, holder: Holder, item: Name, more: Gain) {
        let gain = self.gains.entry((holder, item)).or_insert(Gain { count: 0, ..more });
        gain.count += more.count;
        gain.since_ms = gain.since_ms.min(more.since_ms);
        gain.until_ms = gain.until_ms.max(more.until_ms);
    }

    pub fn add(&mut self, other: Claims) {
        other.gains.into_iter().for_each(|((holder, item), gain)| self.gain(holder, item, gain));
        self.spawned.extend(other.spawned);
        self.despawned.extend(other.despawned);
        self.changed.extend(other.changed);
        self.containers.extend(other.containers);
        self.occupied.extend(other.occupied);
    }

    /// Drops what has cancelled out, once every zone's part is in.
    pub fn net(&mut self) {
        self.gains.retain(|_, gain| gain.count != 0);
        for (id, _) in self.despawned.extract_if(.., |id, _| self.spawned.remove(id)) {
            self.changed.remove(&id);
        }
    }

    /// What history must be searched for, to settle these.
    pub fn trail(&self) -> Trail {
        let mut trail = Trail::default();
        for (&(holder, item), gain) in &self.gains {
            let until_ms = trail.holders.entry(holder).or_default();
            *until_ms = gain.until_ms.max(*until_ms);
            if let (Holder::Entity(id), 1..) = (holder, gain.count) {
                trail.debtors.insert((id, item), gain.since_ms);
            }
        }
        trail.entities = &self.spawned | &self.changed;
        trail
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Trail {
    /// All that gained or lost, with the time when they last did.
    pub holders: BTreeMap<Holder, u64>,
    /// With the time from which their deposits may hold the goods.
    pub debtors: BTreeMap<(EntityId, Name), u64>,
    pub entities: BTreeSet<EntityId>,
}

/// Orders edits from several zones: by the wall clock, and then as one zone would.
pub type Moment = (u64, Address);

/// The writes to one trait of an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// The value before the oldest.
    pub oldest: (Moment, Trait),
    /// The newest that is not undone.
    pub live: Option<(Moment, Trait, Author)>,
    /// The newest that this job undoes.
    pub flipped: Option<Moment>,
}

/// What a [`Trail`] led to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Traces {
    /// Who last wrote to an entity, of those whose work stands.
    pub touched: BTreeMap<EntityId, (Moment, Author)>,
    /// Who last put something into a holder before its loss, and is paid if that is gone.
    pub heirs: BTreeMap<Holder, (Moment, EntityId)>,
    /// Places where another container has since been put, which is not the one that gained or lost.
    pub replaced: BTreeSet<Holder>,
    /// What a debtor has since left in a holder, less what they took back, and when they last did.
    pub stashes: BTreeMap<(EntityId, Name, Holder), (i128, Moment)>,
    pub lineages: BTreeMap<(EntityId, Option<Name>), Lineage>,
}

fn keep_newest<K: Ord, V>(map: &mut BTreeMap<K, (Moment, V)>, key: K, value: (Moment, V)) {
    if map.get(&key).is_none_or(|known| known.0 < value.0) {
        map.insert(key, value);
    }
}

impl Traces {
    pub fn touch(&mut self, id: EntityId, by: (Moment, Author)) {
        keep_newest(&mut self.touched, id, by);
    }

    pub fn bequeath(&mut self, holder: Holder, heir: (Moment, EntityId)) {
        keep_newest(&mut self.heirs, holder, heir);
    }

    pub fn stash(&mut self, key: (EntityId, Name, Holder), (count, moment): (i128, Moment)) {
        let stash = self.stashes.entry(key).or_insert((0, moment));
        *stash = (stash.0 + count, stash.1.max(moment));
    }

    pub fn descend(&mut self, id: EntityId, more: Lineage) {
        let known = self.lineages.entry((id, more.oldest.1.key())).or_insert_with(|| more.clone());
        let moment = |it: &Lineage| it.live.as_ref().map(|(moment, ..)| *moment);
        if moment(known) < moment(&more) {
            known.live = more.live;
        }
        if more.oldest.0 < known.oldest.0 {
            known.oldest = more.oldest;
        }
        known.flipped = known.flipped.max(more.flipped);
    }

    pub fn add(&mut self, other: Traces) {
        other.touched.into_iter().for_each(|(id, by)| self.touch(id, by));
        other.heirs.into_iter().for_each(|(holder, heir)| self.bequeath(holder, heir));
        self.replaced.extend(other.replaced);
        other.stashes.into_iter().for_each(|(key, stash)| self.stash(key, stash));
        other.lineages.into_iter().for_each(|((id, _), lineage)| self.descend(id, lineage));
    }
}
