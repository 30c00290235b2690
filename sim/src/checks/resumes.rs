//! A resume may take back what its zone did, but nothing that has come in or gone out.

use super::Ledger;
use everzone_world::{Blame, Contents, Entry, Name, Presence, ZoneId};
use std::collections::{BTreeMap, BTreeSet};

/// Items minted, less those burnt.
type Issue = BTreeMap<Name, i128>;

#[derive(Default)]
pub(crate) struct Rewinds {
    pub has_paused: bool,
    /// By the zone: now, and at every earlier time.
    issued: Issue,
    earlier: BTreeSet<Issue>,
}

impl Ledger {
    pub(super) fn issue(&mut self, zone: ZoneId, more: Issue) {
        let Rewinds { issued, earlier, .. } = self.rewinds.entry(zone).or_default();
        earlier.insert(issued.clone());
        for (item, count) in more {
            *issued.entry(item).or_default() += count;
            self.flow.add(item, count);
        }
        issued.retain(|_, count| *count != 0);
    }

    /// `rest` is the rest of its tick, in which what had arrived since arrives again.
    pub(super) fn resume(&mut self, zone: ZoneId, resume: Vec<Entry>, rest: &[(Blame, Entry)]) {
        let (mut gained, mut players) = (Issue::new(), BTreeSet::new());
        let mut count = |contents: &Contents, comes: bool| {
            for (&item, &count) in &contents.inventory {
                *gained.entry(item).or_default() += i128::from(count) * if comes { 1 } else { -1 };
            }
        };
        for entry in resume {
            match entry {
                Entry::Entity { entity, before, after } => {
                    let (id, comes) = (entity.id, before == Presence::Nowhere);
                    let (place, known) = &self.entities[&id];
                    assert!(
                        *place == (zone, before) && (comes || known.contents == entity.contents),
                        "P5: zone {zone} rewinds {entity:?}, but {known:?} is committed as {place:?}"
                    );
                    players.extend(entity.avatar.is_some().then_some(id));
                    count(&entity.contents, comes);
                    self.put(&entity, (zone, after));
                }
                Entry::BlockEntity { at, contents, added } => {
                    count(&contents, added);
                    let (known, gone) = (self.block_entities.remove(&at), !added);
                    assert_eq!(known.as_ref(), gone.then_some(&*contents), "P5: rewinding {at}");
                    self.block_entities.extend(added.then_some((at, *contents)));
                }
                Entry::Block { at, after, .. } => _ = self.blocks.insert(at, after),
                Entry::Move { id, after, .. } => self.entity_mut(zone, id).transform = after,
                other => unreachable!("a resume has no such edit as {other:?}"),
            }
        }
        for (_, entry) in rest {
            if let Entry::Entity { entity, before: Presence::Zone(from), .. } = entry
                && self.entities.get(&entity.id).is_some_and(|it| it.0 == (zone, Presence::Nowhere))
            {
                count(&entity.contents, true);
                self.put(entity, (*from, Presence::Zone(zone)));
            }
        }
        players.retain(|id| self.entities[id].0.1 == Presence::Nowhere);
        assert!(players.is_empty(), "P5: a resume in zone {zone} loses players {players:?}");
        self.issue(zone, gained.clone());
        let Rewinds { issued, earlier, .. } = &self.rewinds[&zone];
        assert!(earlier.contains(issued), "P5: a resume in zone {zone} gains {gained:?}");
    }
}
