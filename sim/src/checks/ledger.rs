//! The committed state of the whole cluster, in which nothing may be doubled, lost or repeated.

use super::{audit::held_by, resumes::Rewinds, shown::Facts, witness::ACTIONS};
use crate::zones::ZoneHost;
use everzone_client::Answer;
use everzone_world::{
    Blame, BlockPos, Contents, Entity, EntityId, Entry, Holder, Log, Name, Plan, Presence,
    SlotChange, Stored, Tick, Totals, World, ZoneId, mend::job_of,
};
use std::collections::BTreeMap;

/// What one tick did, but for motion.
pub(crate) struct Sealed {
    tick: Tick,
    /// How a resume began it, which only the journal is told.
    pub resume: Vec<Entry>,
    pub entries: Vec<(Blame, Entry)>,
}

impl Sealed {
    pub fn of(log: &Log) -> Self {
        let entries = log.notable().map(|(_, span, entry)| (span.blame, entry.clone()));
        Self { tick: log.tick(), resume: Vec::new(), entries: entries.collect() }
    }
}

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
}

fn count(totals: &Totals, item: Name) -> i128 {
    totals.0.get(&item).map_or(0, |&count| count as i128)
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub is_off: bool,
    pub flow: Flow,
    pub crossings: u64,
    /// Despawned ones too, so that no id is given twice.
    pub(super) entities: BTreeMap<EntityId, (Place, Entity)>,
    /// Those that have been written.
    pub(super) blocks: BTreeMap<BlockPos, Name>,
    pub(super) block_entities: BTreeMap<BlockPos, Contents>,
    /// By player and id: the tick in which an action took effect, and its first answer heard.
    pub(super) applied: BTreeMap<(EntityId, u64), Tick>,
    pub(super) answers: BTreeMap<(EntityId, u64), Answer>,
    pub(super) facts: Facts,
    pub rewinds: BTreeMap<ZoneId, Rewinds>,
}

impl Ledger {
    pub fn new(plans: impl Iterator<Item = Plan>) -> Self {
        let mut ledger = Self::default();
        for world in plans.map(|plan| World::new(plan, Stored::default())) {
            for entity in held_by(&world) {
                ledger.flow.minted.count(&entity.contents);
                ledger.put(entity, (world.plan().zone, Presence::Live));
            }
        }
        ledger
    }

    pub fn actions(&self) -> usize {
        self.applied.len()
    }

    pub fn zone_of(&self, id: EntityId) -> ZoneId {
        match self.entities[&id].0 {
            (_, Presence::Zone(zone)) | (zone, _) => zone,
        }
    }

    pub fn commit(&mut self, zone: ZoneId, Sealed { tick, resume, entries }: Sealed) {
        if self.is_off {
            return;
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
                    self.blocks.insert(at, after);
                    // A seek may show the generated block again.
                    self.facts.add_block(at, before);
                    self.facts.add_block(at, after);
                }
                Entry::BlockEntity { at, contents, added: true } => {
                    self.block_entities.insert(at, *contents);
                }
                Entry::BlockEntity { at, added: false, .. } => {
                    let gone = self.block_entities.remove(&at);
                    assert!(gone.is_some_and(|it| it.inventory.is_empty()), "P5: {at} lost items");
                }
                Entry::Field { holder, name, audience, after, .. } => {
                    if let (Holder::Entity(player), true) = (holder, name == ACTIONS.name) {
                        self.apply_action(player, blame.origin.action, tick);
                    }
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
    pub fn follow_reshard(&mut self, zones: &mut [ZoneHost]) {
        let (map, mut placed) = (zones[0].plan.map.clone(), BTreeMap::new());
        for ZoneHost { plan, journal, .. } in zones {
            let world =
                World::new(plan.clone(), journal.restart(plan).expect("it recovers").stored);
            placed.extend(held_by(&world).map(|it| (it.id, (plan.zone, world.presence(it.id)))));
        }
        self.rewinds.clear();
        for (id, (place, entity)) in self.entities.clone() {
            let place = match (place, placed.remove(&id)) {
                _ if self.is_off => continue,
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
        let expected = match before {
            Presence::Nowhere => None,
            Presence::Zone(from) => Some((from, Presence::Zone(zone))),
            held => Some((zone, held)),
        };
        let (id, known) = (entity.id, self.entities.get(&entity.id));
        // An undo may bring back what is gone, under the id that it had.
        let known = known.filter(|(place, _)| !(by_job && place.1 == Presence::Nowhere));
        let place = known.map(|(place, _)| *place);
        assert!(
            place == expected,
            "P5: zone {zone} takes entity {id} from {before:?}, but it is committed as {place:?}"
        );
        let changed = known.is_some_and(|(_, it)| {
            (&it.contents, it.bones, &it.avatar) != (&entity.contents, entity.bones, &entity.avatar)
        });
        assert!(!changed, "P5: entity {id} changed on its way from {before:?} to {after:?}");
        let is_kept = before != Presence::Nowhere && after != Presence::Nowhere;
        assert!(
            is_kept || entity.contents.inventory.is_empty(),
            "P5: {id} came or went with items"
        );
        self.crossings += u64::from(matches!(before, Presence::Zone(_)));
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
            Holder::Block(at) => self.block_entities.get_mut(&at).expect("P5: a holder exists"),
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

    fn apply_action(&mut self, player: EntityId, id: u64, tick: Tick) {
        if let Some(((_, later), _)) = self.applied.range((player, id)..=(player, u64::MAX)).next()
        {
            panic!("P4: action {id} of player {player} takes effect after action {later} did");
        }
        if let Some(answer) = self.answers.get(&(player, id)) {
            panic!("P4: action {id} of player {player} takes effect after the answer {answer:?}");
        }
        self.applied.insert((player, id), tick);
    }

    /// A cut may be on either side of each mint and burn since `before`. Otherwise it is exact.
    pub fn check_cut(&self, before: &Flow, cut: &Totals) {
        for &item in self.flow.minted.0.keys().chain(cut.0.keys()).filter(|_| !self.is_off) {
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
