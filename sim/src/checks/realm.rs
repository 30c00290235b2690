//! The committed state of the open world, or of one match, in which nothing may be doubled or lost.

use super::{
    audit::held_by,
    ledger::{Rest, Sealed},
    resumes::Rewinds,
    shown::Facts,
};
use crate::zones::ZoneHost;
use everzone_world::{
    BlockPos, Blocks, ChunkPos, Contents, Entity, EntityId, Entry, Holder, Name, Plan, Presence,
    Rules, SlotChange, Stored, StoredChunk, Totals, World, ZoneId, mend::job_of,
};
use std::{borrow::Cow, collections::BTreeMap, sync::Arc};

/// The last zone to commit anything about an entity, and where that zone says it is.
pub(super) type Place = (ZoneId, Presence);

/// All items that have ever come into the world, and left it.
#[derive(Clone, Default)]
pub(crate) struct Flow {
    minted: Totals,
    burnt: Totals,
}

impl Flow {
    /// A burn is negative.
    pub(super) fn add(&mut self, item: Name, count: i128) {
        let totals = if count < 0 { &mut self.burnt } else { &mut self.minted };
        *totals.0.entry(item).or_default() += count.unsigned_abs();
    }

    pub(super) fn net(&self, item: Name) -> i128 {
        count(&self.minted, item) - count(&self.burnt, item)
    }
}

fn count(totals: &Totals, item: Name) -> i128 {
    totals.0.get(&item).map_or(0, |&count| count as i128)
}

#[derive(Clone)]
pub(super) struct Ground {
    pub blocks: Blocks,
    pub block_entities: BTreeMap<BlockPos, Contents>,
}

impl Ground {
    fn natural(rules: &dyn Rules, cell: ChunkPos) -> Self {
        let blocks = Blocks::generate(cell, |x, z, column| rules.terrain(x, z, column));
        Self { blocks, block_entities: BTreeMap::new() }
    }

    pub fn stored(&self) -> StoredChunk {
        let built = self.blocks.built().collect();
        StoredChunk { built, block_entities: self.block_entities.clone() }
    }
}

#[derive(Clone)]
pub(crate) struct Realm {
    rules: Arc<dyn Rules>,
    pub flow: Flow,
    /// Despawned ones too, so that no id is given twice.
    pub(super) entities: BTreeMap<EntityId, (Place, Entity)>,
    /// The chunks that have been written.
    pub(super) written: BTreeMap<ChunkPos, Ground>,
    pub(super) rest: BTreeMap<ZoneId, Rest>,
    pub(super) facts: Facts,
    pub(super) rewinds: BTreeMap<ZoneId, Rewinds>,
}

impl Realm {
    pub(super) fn new(plan: &Plan) -> Self {
        let (flow, entities, written, rest, facts, rewinds) = Default::default();
        Self { rules: plan.rules.clone(), flow, entities, written, rest, facts, rewinds }
    }

    /// Adds a zone's scenery.
    pub(super) fn populate(&mut self, plan: &Plan) {
        for entity in held_by(&World::new(plan.clone(), Stored::default())) {
            self.flow.minted.count(&entity.contents);
            self.put(entity, (plan.zone, Presence::Live));
        }
    }

    pub fn zone_of(&self, id: EntityId) -> Option<ZoneId> {
        let ((_, Presence::Zone(zone)) | (zone, _)) = self.entities.get(&id)?.0;
        Some(zone)
    }

    pub(super) fn ground(&self, cell: ChunkPos) -> Cow<'_, Ground> {
        let natural = || Cow::Owned(Ground::natural(&*self.rules, cell));
        self.written.get(&cell).map_or_else(natural, Cow::Borrowed)
    }

    pub(super) fn ground_mut(&mut self, at: BlockPos) -> &mut Ground {
        self.written.entry(at.chunk()).or_insert_with(|| Ground::natural(&*self.rules, at.chunk()))
    }

    pub(super) fn commit(&mut self, zone: ZoneId, Sealed { resume, entries, rest, .. }: Sealed) {
        match rest {
            Some(rest) => _ = self.rest.insert(zone, rest),
            None => self.rewinds.entry(zone).or_default().has_paused = true,
        }
        if !resume.is_empty() {
            self.resume(zone, resume, &entries);
        }
        for (blame, entry) in entries {
            match entry {
                Entry::Entity { entity, before, after } => {
                    self.relocate(zone, &entity, before, after, job_of(&blame).is_some())
                }
                Entry::Move { id, after, .. } => self.entity_mut(zone, id).transform = after,
                Entry::Block { at, before, after, .. } => {
                    let blocks = &mut self.ground_mut(at).blocks;
                    assert_eq!(blocks.get(at.index()), before, "P3: {at} was committed otherwise");
                    blocks.set(at.index(), after);
                    // A seek may show the generated block again.
                    self.facts.add_block(at, before);
                    self.facts.add_block(at, after);
                }
                Entry::BlockEntity { at, contents, added: true } => {
                    assert!(contents.inventory.is_empty(), "P5: {at} came with items");
                    self.ground_mut(at).block_entities.insert(at, *contents);
                }
                Entry::BlockEntity { at, added: false, .. } => {
                    let gone = self.ground_mut(at).block_entities.remove(&at);
                    assert!(gone.is_some_and(|it| it.inventory.is_empty()), "P5: {at} lost items");
                }
                Entry::Field { holder, name, audience, after, .. } => {
                    after
                        .iter()
                        .for_each(|data| self.facts.add_field(holder, name, audience, data));
                    let fields = &mut self.contents_mut(zone, holder).fields;
                    match after {
                        Some(data) => fields.insert(name, (audience, data)),
                        None => fields.remove(&name),
                    };
                }
                Entry::Items { item, from, to } => {
                    self.move_items(zone, item, from, to, job_of(&blame).is_some())
                }
                _ => {}
            }
        }
    }

    /// Each entity must be in the zone that now has its place, or be about to arrive there.
    pub(super) fn follow_reshard(&mut self, zones: &mut [ZoneHost]) {
        let (map, mut placed) = (zones[0].plan.map.clone(), BTreeMap::new());
        for ZoneHost { plan, journal, .. } in zones {
            let world =
                World::new(plan.clone(), journal.restart(plan).expect("it recovers").stored);
            self.rest.insert(plan.zone, Rest::of(&world));
            placed.extend(held_by(&world).map(|it| (it.id, (plan.zone, world.presence(it.id)))));
        }
        self.rewinds.clear();
        for (id, (place, entity)) in self.entities.clone() {
            let place = match (place, placed.remove(&id)) {
                ((_, Presence::Live | Presence::Saved), Some(now)) => now,
                ((zone, Presence::Nowhere), None) => (zone, Presence::Nowhere),
                ((zone, Presence::Zone(_)), None) if entity.transient => (zone, Presence::Nowhere),
                ((from, Presence::Zone(_)), None) => {
                    (from, Presence::Zone(map.owner(entity.transform.position.chunk())))
                }
                (was, now) => panic!("P5: a reshard takes entity {id} from {was:?} to {now:?}"),
            };
            self.put(&entity, place);
        }
    }

    pub(super) fn put(&mut self, entity: &Entity, place: Place) {
        self.facts.add_entity(entity, place);
        self.entities.insert(entity.id, (place, entity.clone()));
    }

    fn relocate(
        &mut self,
        zone: ZoneId,
        entity: &Entity,
        before: Presence,
        after: Presence,
        by_job: bool,
    ) {
        // An avatar in a match is made afresh for each visit, with whatever the game gives it.
        let is_visit = zone.is_match() && entity.avatar.is_some();
        let enters = is_visit && before == Presence::Zone(zone.maker());
        let expected = match before {
            _ if enters => None,
            Presence::Nowhere => None,
            Presence::Zone(from) => Some((from, Presence::Zone(zone))),
            held => Some((zone, held)),
        };
        let (id, known) = (entity.id, self.entities.get(&entity.id));
        // An undo may bring back what is gone, under the id that it had.
        let known =
            known.filter(|(place, _)| !((by_job || enters) && place.1 == Presence::Nowhere));
        let place = known.map(|(place, _)| *place);
        assert!(
            place == expected,
            "P5: zone {zone} takes entity {id} from {before:?}, but it is committed as {place:?}"
        );
        let changed = known.is_some_and(|(_, it)| {
            (&it.contents, it.bones, &it.avatar) != (&entity.contents, entity.bones, &entity.avatar)
        });
        assert!(!changed, "P5: entity {id} changed on its way from {before:?} to {after:?}");
        if enters || before == Presence::Nowhere || after == Presence::Nowhere {
            let items = &entity.contents.inventory;
            assert!(is_visit || items.is_empty(), "P5: {id} came or went with items");
            let sign = if enters { 1 } else { -1 };
            self.issue(zone, items.iter().map(|(&it, &n)| (it, sign * i128::from(n))).collect());
        }
        self.put(entity, (zone, after));
    }

    pub(super) fn entity_mut(&mut self, zone: ZoneId, id: EntityId) -> &mut Entity {
        let holds = |place| [(zone, Presence::Live), (zone, Presence::Saved)].contains(&place);
        match self.entities.get_mut(&id) {
            Some((place, entity)) if holds(*place) => entity,
            _ => panic!("P5: zone {zone} changes entity {id}, which it does not hold"),
        }
    }

    fn contents_mut(&mut self, zone: ZoneId, holder: Holder) -> &mut Contents {
        match holder {
            Holder::Entity(id) => &mut self.entity_mut(zone, id).contents,
            Holder::Block(at) => {
                self.ground_mut(at).block_entities.get_mut(&at).expect("P5: a holder exists")
            }
        }
    }

    fn move_items(
        &mut self,
        zone: ZoneId,
        item: Name,
        from: Option<SlotChange>,
        to: Option<SlotChange>,
        by_job: bool,
    ) {
        for SlotChange { holder, before, after } in from.into_iter().chain(to) {
            let contents = self.contents_mut(zone, holder);
            assert_eq!(contents.count(item), before, "P5: {holder} had other {item} committed");
            contents.set_count(item, after);
            let audience = contents.inventory_audience;
            self.facts.add_items(holder, item, audience, after);
        }
        let moved = |slot: SlotChange| i128::from(slot.before.abs_diff(slot.after));
        match (from.map(moved), to.map(moved)) {
            // The other side is the job's escrow, which every cut must count.
            _ if by_job => {}
            (None, Some(count)) => self.issue(zone, [(item, count)].into()),
            (Some(count), None) => self.issue(zone, [(item, -count)].into()),
            (taken, given) => assert_eq!(taken, given, "P5: a transfer of {item} does not balance"),
        }
    }

    /// A cut may be on either side of each mint and burn since `before`. Otherwise it is exact.
    pub(super) fn check_cut(&self, before: &Flow, cut: &Totals) {
        for &item in self.flow.minted.0.keys().chain(cut.0.keys()) {
            let least = count(&before.minted, item) - count(&self.flow.burnt, item);
            let most = count(&self.flow.minted, item) - count(&before.burnt, item);
            let counted = count(cut, item);
            assert!(
                (least..=most).contains(&counted),
                "P5: a cut counts {counted} {item}, and there are from {least} to {most}"
            );
        }
    }
}
