//! After a kill, a zone's journal must hold exactly what was committed to it.

use super::Ledger;
use everzone_journal::{Done, Job, Journal, Read, Table, Tracked};
use everzone_protocol::link::Letter;
use everzone_world::{
    BlockPos, Blocks, ChunkPos, Contents, Entity, EntityId, Plan, Presence, World, ZoneId, ZoneMap,
    limits::CHUNK_M,
};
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

fn terrain(plan: &Plan, cell: ChunkPos) -> Blocks {
    Blocks::generate(cell, |x, z, column| plan.rules.terrain(x, z, column))
}

impl Ledger {
    pub fn audit(&mut self, plan: &Plan, journal: &mut Journal) {
        for ((zone, presence), entity) in self.entities.values_mut() {
            if *zone == plan.zone && entity.transient && !matches!(presence, Presence::Zone(_)) {
                *presence = Presence::Nowhere;
            }
        }
        if !self.is_off
            && let Err(difference) =
                self.audit_entities(plan, journal).and_then(|()| self.audit_chunks(plan, journal))
        {
            panic!("P3: after a kill, zone {}'s journal has {difference}", plan.zone);
        }
    }

    fn audit_entities(&self, plan: &Plan, journal: &mut Journal) -> Result<(), String> {
        let mut recovered = journal.restart(plan).expect("the journal recovers");
        let world = World::new(plan.clone(), recovered.stored);
        let mut found: BTreeMap<_, _> =
            held_by(&world).map(|it| lasting(it, world.presence(it.id))).collect();
        // An outbox keeps a letter for a while after the other zone has admitted it.
        let outbox = Tracked::<(ZoneId, u64), Letter>::recover(&mut recovered.rows, Table::Outbox);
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
        let may_be_parked = |presence| matches!(presence, Presence::Zone(to) if self.rewinds.get(&to).is_some_and(|it| it.has_paused));
        let here = here.filter(|(place, it)| found.contains_key(&it.id) || !may_be_parked(place.1));
        compare(&found, &here.map(|(place, entity)| lasting(entity, place.1)).collect())
    }

    fn audit_chunks(&self, plan: &Plan, journal: &mut Journal) -> Result<(), String> {
        let own = cells(&plan.map).filter(|&cell| plan.map.owner(cell) == plan.zone);
        let reads = own.map(|cell| Job::Read(Read::Chunk(cell))).collect();
        for done in journal.run(reads).expect("chunks can be read") {
            let Done::Chunk(cell, stored) = done else { unreachable!("only chunks were read") };
            let place = |(index, block)| (cell.block(index), block);
            let expected = self.blocks_in(plan, cell).built().map(place).collect();
            compare(&stored.built.into_iter().map(place).collect(), &expected)?;
            compare(&stored.block_entities, &self.block_entities_in(cell).collect())?;
        }
        Ok(())
    }

    pub(super) fn blocks_in(&self, plan: &Plan, cell: ChunkPos) -> Blocks {
        let mut blocks = terrain(plan, cell);
        let written = self.blocks.iter().filter(|(at, _)| at.chunk() == cell);
        written.for_each(|(at, &block)| blocks.set(at.index(), block));
        blocks
    }

    pub(super) fn block_entities_in(
        &self,
        cell: ChunkPos,
    ) -> impl Iterator<Item = (BlockPos, Contents)> {
        let inside = self.block_entities.iter().filter(move |(at, _)| at.chunk() == cell);
        inside.map(|(&at, contents)| (at, contents.clone()))
    }
}
