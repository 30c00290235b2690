//! How the game's slices pass from a world's old zones to its new ones in a reshard.

use crate::{
    BlockPos, Data, Fault, Name, Outcome, Rules, SnapshotSlice, ZoneId, ZoneMap,
    limits::SLICE_BYTES, run::contain,
};
use std::collections::{BTreeMap, btree_map::Entry};

/// What [`Game::reshard`](crate::Game::reshard) works on.
///
/// Each old zone has an **heir**: the new zone that has the middle of its ground. A slice that the
/// game does not take goes there unchanged. If two of one id would meet, the reshard is refused.
pub struct Handover {
    map: ZoneMap,
    /// Each old zone's snapshot, with that zone's heir.
    old: BTreeMap<Name, Vec<(ZoneId, Data)>>,
    new: Vec<BTreeMap<Name, Data>>,
}

impl Handover {
    /// Gives each heir one snapshot, by adding to its first each other that it inherits.
    pub fn merge<S: SnapshotSlice>(
        &mut self,
        mut add: impl FnMut(&mut S::Snapshot, S::Snapshot),
    ) -> Outcome {
        let mut merged = BTreeMap::new();
        for (heir, snapshot) in self.take::<S>()? {
            match merged.entry(heir) {
                Entry::Vacant(entry) => _ = entry.insert(snapshot),
                Entry::Occupied(entry) => add(entry.into_mut(), snapshot),
            }
        }
        merged.iter().try_for_each(|(&heir, snapshot)| self.put::<S>(heir, snapshot))
    }

    /// Takes each old zone's snapshot, with that zone's heir. What is not [`put`](Self::put) is dropped.
    pub fn take<S: SnapshotSlice>(&mut self) -> Result<Vec<(ZoneId, S::Snapshot)>, Fault> {
        let snapshots = self.old.remove(&S::id()).into_iter().flatten();
        snapshots.map(|(heir, data)| Ok((heir, data.decode()?))).collect()
    }

    /// Gives a new zone its snapshot. One that is given none starts with the default.
    pub fn put<S: SnapshotSlice>(&mut self, zone: ZoneId, snapshot: &S::Snapshot) -> Outcome {
        self.give(zone, S::id(), Data::encode(snapshot, SLICE_BYTES)?)
    }

    /// The new zones.
    pub fn zones(&self) -> impl Iterator<Item = ZoneId> + use<> {
        self.map.zones()
    }

    /// The new zone that has a place.
    pub fn zone_at(&self, at: BlockPos) -> Result<ZoneId, Fault> {
        self.map.check(at).map(|()| self.map.owner(at.chunk()))
    }

    fn give(&mut self, zone: ZoneId, id: Name, data: Data) -> Outcome {
        let slices =
            self.new.get_mut(zone.index()).ok_or(format!("there is no new zone {zone}"))?;
        match slices.insert(id, data) {
            None => Ok(()),
            Some(_) => Err(format!(
                "zone {zone} would get the slice {id} from two zones; \
                 have the game's `reshard` hook merge them, or drop them"
            )
            .into()),
        }
    }

    /// Takes each old zone's slices with its heir, and returns each new zone's.
    #[doc(hidden)]
    pub fn run(
        rules: &dyn Rules,
        map: &ZoneMap,
        slices: Vec<(ZoneId, BTreeMap<Name, Data>)>,
    ) -> Result<Vec<BTreeMap<Name, Data>>, Fault> {
        let new = vec![BTreeMap::new(); map.count()];
        let mut handover = Self { map: map.clone(), old: BTreeMap::new(), new };
        for (heir, slices) in slices {
            for (id, data) in slices {
                handover.old.entry(id).or_default().push((heir, data));
            }
        }
        contain(|| rules.reshard(&mut handover))?;
        for (id, snapshots) in std::mem::take(&mut handover.old) {
            snapshots.into_iter().try_for_each(|(heir, data)| handover.give(heir, id, data))?;
        }
        Ok(handover.new)
    }
}
