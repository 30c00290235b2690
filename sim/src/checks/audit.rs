//! A zone's journal, after a kill or in a backup, must hold exactly what was committed to it.

use super::{Ledger, ledger::Rest, realm::Realm};
use everzone_journal::{Done, Job, Journal, Read, Recovered, Table, Tracked};
use everzone_protocol::link::Letter;
use everzone_world::{
    ChunkPos, Entity, EntityId, Plan, Presence, World, ZoneId, ZoneMap, limits::CHUNK_M,
};
use everzone_zone::Audit;
use std::{collections::BTreeMap, fmt::Debug};

fn cells(map: &ZoneMap) -> impl Iterator<Item = ChunkPos> {
    ChunkPos([0; 2]).through(ChunkPos([map.size_m() as i32 / CHUNK_M - 1; 2]))
}

/// Static, dynamic and saved.
pub(super) fn held_by(world: &World) -> impl Iterator<Item = &Entity> {
    let live = cells(&world.plan().map).flat_map(|cell| world.in_cell(cell));
    live.map(|(_, entity)| entity).chain(world.saved_entities())
}

/// Names the first key at which two maps differ.
pub(super) fn compare<K: Ord + Debug, V: PartialEq + Debug>(
    found: &BTreeMap<K, V>,
    expected: &BTreeMap<K, V>,
) -> Result<(), String> {
    match found.keys().chain(expected.keys()).find(|key| found.get(key) != expected.get(key)) {
        Some(key) => Err(format!("{key:?} as {:?}, not {:?}", found.get(key), expected.get(key))),
        None => Ok(()),
    }
}

/// An entity, less the motion that a kill may take.
fn lasting(entity: &Entity, presence: Presence) -> (EntityId, (Presence, Entity)) {
    let mut entity = entity.clone();
    if entity.is_mobile() && presence == Presence::Live {
        (entity.transform, entity.pose) = Default::default();
    }
    (entity.id, (presence, entity))
}

impl Ledger {
    /// Restarts the journal. `when` begins the complaint.
    pub fn audit(&mut self, plan: &Plan, journal: &mut Journal, when: &str) -> Recovered {
        let recovered = journal.restart(plan).expect("the journal recovers");
        if !self.is_off
            && let Err(difference) = self.realm_mut(plan.zone).audit(plan, journal, &recovered)
        {
            panic!("P3: {when}, zone {}'s journal has {difference}", plan.zone);
        }
        recovered
    }

    /// What `verify` has found must be sound, and add up to what was minted less what was burnt.
    pub fn check_verified(&self, Audit { damage, holdings, .. }: Audit, what: &str) {
        assert!(damage.is_empty(), "P5: {what} does not verify: {damage:?}");
        self.check_cut(&self.open.flow, &holdings.expect("a sound world has holdings").items);
    }
}

impl Realm {
    fn audit(
        &mut self,
        plan: &Plan,
        journal: &mut Journal,
        recovered: &Recovered,
    ) -> Result<(), String> {
        for ((zone, presence), entity) in self.entities.values_mut() {
            if *zone == plan.zone && entity.transient && !matches!(presence, Presence::Zone(_)) {
                *presence = Presence::Nowhere;
            }
        }
        self.audit_world(plan, recovered)?;
        self.audit_chunks(plan, journal)
    }

    fn audit_world(&self, plan: &Plan, recovered: &Recovered) -> Result<(), String> {
        let world = World::new(plan.clone(), recovered.stored.clone());
        let (rest, committed) = (Rest::of(&world), self.rest.get(&plan.zone));
        if committed.is_some_and(|it| *it != rest) {
            return Err(format!("{rest:?}, not {committed:?}"));
        }
        let mut found: BTreeMap<_, _> =
            held_by(&world).map(|it| lasting(it, world.presence(it.id))).collect();
        // An outbox keeps a letter for a while after the other zone has admitted it.
        let outbox = Tracked::<(ZoneId, u64), Letter>::recover(
            &mut recovered.rows.only(&[Table::Outbox]),
            Table::Outbox,
        );
        for (&(to, _), letter) in outbox.expect("the outbox recovers").iter() {
            if let Letter::Crossing { entity, .. } = letter
                && self
                    .entities
                    .get(&entity.id)
                    .is_none_or(|(_, it)| it.crossings <= entity.crossings)
                && found.insert(entity.id, lasting(entity, Presence::Zone(to)).1).is_some()
            {
                return Err(format!("entity {} twice", entity.id));
            }
        }
        let here = self.entities.values().filter(|(place, _)| place.0 == plan.zone);
        let here = here.filter(|(place, _)| place.1 != Presence::Nowhere);
        // A paused zone acknowledges a crossing, and parks it where the ledger cannot see.
        let may_be_parked =
            |presence| matches!(presence, Presence::Zone(to) if self.has_paused(to));
        let here = here.filter(|(place, it)| found.contains_key(&it.id) || !may_be_parked(place.1));
        compare(&found, &here.map(|(place, entity)| lasting(entity, place.1)).collect())
    }

    fn audit_chunks(&self, plan: &Plan, journal: &mut Journal) -> Result<(), String> {
        let own = cells(&plan.map).filter(|&cell| plan.map.owner(cell) == plan.zone);
        let reads = own.map(|cell| Job::Read(Read::Chunk(cell))).collect();
        for done in journal.run(reads).expect("chunks can be read") {
            let Done::Chunk(cell, stored) = done else { unreachable!("only chunks were read") };
            let expected = self.written.get(&cell).map(|it| it.stored()).unwrap_or_default();
            if stored != expected {
                let place = |(index, block)| (cell.block(index), block);
                let built = |blocks: Vec<_>| blocks.into_iter().map(place).collect();
                compare(&built(stored.built), &built(expected.built))?;
                compare(&stored.block_entities, &expected.block_entities)?;
            }
        }
        Ok(())
    }
}
