//! A resume may take back what its zone did, but nothing that has come in or gone out.

use super::realm::Realm;
use everzone_world::{Blame, Contents, Entry, Name, Presence, ZoneId};
use std::collections::{BTreeMap, BTreeSet};

/// Items minted, less those burnt.
type Issue = BTreeMap<Name, i128>;

#[derive(Clone, Default)]
pub(super) struct Rewinds {
    pub has_paused: bool,
    /// By the zone: now, and at every earlier time.
    issued: Issue,
    earlier: BTreeSet<Issue>,
}

impl Realm {
    pub(super) fn has_paused(&self, zone: ZoneId) -> bool {
        self.rewinds.get(&zone).is_some_and(|it| it.has_paused)
    }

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
        // Of each player that it touches: whether the zone had them.
        let (mut gained, mut players) = (Issue::new(), BTreeMap::new());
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
                    entity.avatar.is_some().then(|| players.entry(id).or_insert(!comes));
                    count(&entity.contents, comes);
                    self.put(&entity, (zone, after));
                }
                Entry::BlockEntity { at, contents, added } => {
                    count(&contents, added);
                    let block_entities = &mut self.ground_mut(at).block_entities;
                    let (known, gone) = (block_entities.remove(&at), !added);
                    assert_eq!(known.as_ref(), gone.then_some(&*contents), "P5: rewinding {at}");
                    block_entities.extend(added.then_some((at, *contents)));
                }
                Entry::Block { at, after, .. } => self.ground_mut(at).blocks.set(at.index(), after),
                Entry::Move { id, after, .. } => self.entity_mut(zone, id).transform = after,
                other => unreachable!("a resume has no such edit as {other:?}"),
            }
        }
        players.retain(|id, had| *had == (self.entities[id].0.1 == Presence::Nowhere));
        for (_, entry) in rest {
            let Entry::Entity { entity, before, after } = entry else { continue };
            let (id, arrives) = (entity.id, matches!(before, Presence::Zone(_)));
            if arrives || *after == Presence::Nowhere {
                players.extract_if(id..=id, |_, had| *had == arrives).for_each(drop);
            }
            if let (Presence::Zone(from), false) = (before, zone.is_match())
                && self.entities.get(&id).is_some_and(|it| it.0 == (zone, Presence::Nowhere))
            {
                count(&entity.contents, true);
                self.put(entity, (*from, Presence::Zone(zone)));
            }
        }
        assert!(players.is_empty(), "P5: a resume in zone {zone} loses or revives {players:?}");
        self.issue(zone, gained.clone());
        let Rewinds { issued, earlier, .. } = &self.rewinds[&zone];
        assert!(earlier.contains(issued), "P5: a resume in zone {zone} gains {gained:?}");
    }
}
