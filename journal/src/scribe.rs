//! Reads each sealed tick's edits into a batch, and decides when to checkpoint and snapshot.

use crate::{
    Batch, Clock, Edit, Table, blob,
    entities::{Motion, Mutation},
    roles::{self, Overwrites},
};
use everzone_world::{
    Address, BlockPos, Entity, EntityId, Entry, Holder, Presence, Tick, Transform, World,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Ticks and serial numbers reserved at a time: an idle zone writes about once an hour.
const RESERVED: u64 = 1 << 16;
/// A snapshot is taken once replaying the mutations would cost a few times as much as reading it.
const MUTATIONS_PER_SLOT: u64 = 4;
const MUTATIONS_AT_LEAST: u64 = 4096;
/// And after this long, if anything has been mutated.
const SNAPSHOT_S: u64 = 60;

pub struct Scribe {
    clock: Clock,
    batches: u64,
    snapshot_time: u64,
    checkpoint_time: u64,
    moved: bool,
    /// The world shows another time than the present, so nothing may be read from it in bulk.
    paused: bool,
    snapshot_due: bool,
    touched: FxHashMap<EntityId, Option<Presence>>,
    /// While an undo sets it, it takes note of the blocks that others write.
    pub overwrites: Option<Overwrites>,
}

impl Scribe {
    pub fn new(mut clock: Clock) -> Self {
        clock.restarts += u64::from(clock.running);
        clock.running = true;
        Self {
            clock,
            batches: 0,
            snapshot_time: clock.time,
            checkpoint_time: clock.time,
            moved: false,
            paused: false,
            snapshot_due: false,
            touched: FxHashMap::default(),
            overwrites: None,
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// While paused it writes edits, but neither game time, motion nor a snapshot.
    /// Afterwards anything may have moved, and time may have gone back.
    pub fn set_paused(&mut self, paused: bool) {
        self.snapshot_due |= std::mem::replace(&mut self.paused, paused);
    }

    /// The next batch takes one, unless the world is paused.
    pub fn ask_for_snapshot(&mut self) {
        self.snapshot_due = true;
    }

    /// Adds the world's sealed tick to `batch`, and returns it if it needs writing.
    /// The `last` tick before a clean stop takes a snapshot.
    pub fn write(
        &mut self,
        world: &World,
        mut batch: Batch,
        now_ms: u64,
        last: bool,
    ) -> Option<Batch> {
        batch.now_ms = now_ms;
        self.read_edits(world, &mut batch);
        if let Some(overwrites) = &mut self.overwrites {
            overwrites.note(&batch.edits);
        }
        let checkpoint = !self.paused && self.checkpoint(world, &mut batch, last);
        let reserve = self.reserve(world, last);
        if batch.is_empty() && !checkpoint && !reserve {
            return None;
        }
        self.batches += 1;
        Some(Batch { number: self.batches, clock: self.clock, ..batch })
    }

    fn reserve(&mut self, world: &World, last: bool) -> bool {
        let (tick, serial, clock) = (world.tick(), world.serial(), &mut self.clock);
        let due = last || tick > clock.tick_limit || serial > clock.serial_limit;
        if due {
            let ahead = if last { 0 } else { RESERVED };
            (clock.tick_limit, clock.serial_limit) = (Tick(tick.0 + ahead), serial + ahead);
            clock.running = !last;
        }
        due
    }

    /// Returns whether game time must be written, even if nothing else is.
    fn checkpoint(&mut self, world: &World, batch: &mut Batch, last: bool) -> bool {
        let (time, hz) = (world.time(), u64::from(world.plan().tick_hz));
        self.clock.time = time;
        self.checkpoint_time = self.checkpoint_time.min(time);
        let lasting = || world.dynamic_entities().map(|(_, it)| it).filter(|it| !it.transient);
        let mutations = self.clock.mutation_seq - self.clock.snapshot_seq;
        let enough = MUTATIONS_AT_LEAST.max(MUTATIONS_PER_SLOT * u64::from(world.dynamic_count()));
        if std::mem::take(&mut self.snapshot_due)
            || last
            || mutations >= enough
            || mutations > 0 && time >= self.snapshot_time + SNAPSHOT_S * hz
        {
            let entities: Vec<&Entity> = lasting().collect();
            let slots = entities.iter().map(|entity| entity.weight()).sum();
            batch.snapshot = Some((blob::encode(&entities), slots));
            (self.clock.snapshot_seq, self.clock.has_motion) = (self.clock.mutation_seq, false);
            (self.snapshot_time, self.moved) = (time, false);
        }
        // A fifth of the second that motion may lose is left for the commit.
        if time < self.checkpoint_time + hz * 4 / 5 {
            return false;
        }
        self.checkpoint_time = time;
        if std::mem::take(&mut self.moved) {
            let mobile = lasting().filter(|entity| entity.is_mobile());
            let motion: Vec<Motion<&[Transform]>> =
                mobile.map(|it| (it.id, it.transform, &it.pose[..])).collect();
            batch.motion = (!motion.is_empty()).then(|| blob::encode(&motion));
            self.clock.has_motion |= batch.motion.is_some();
        }
        world.timer_count() > 0
    }

    fn read_edits(&mut self, world: &World, batch: &mut Batch) {
        let log = world.log();
        // The last form of each entity that came or went, for those that are no longer here.
        let mut forms: FxHashMap<EntityId, &Entity> = FxHashMap::default();
        let mut notable = 0;
        for (_, _, entry) in log.notable() {
            notable += 1;
            if let Entry::Entity { entity, .. } = entry {
                forms.insert(entity.id, entity);
            }
        }
        // One entry is the passing of time.
        self.moved |= log.deltas() > notable + 1;
        batch.edits.reserve(notable);

        let mut entities: Vec<EntityId> = Vec::new();
        let mut block_entities: BTreeSet<BlockPos> = BTreeSet::new();
        let touched = &mut self.touched;
        let find = |id| world.held(id).or_else(|| forms.get(&id).copied());
        let is_player = |id| find(id).is_some_and(|entity| entity.avatar.is_some());
        // Notes that a holder must be written, and gives its place. None if it is transient.
        let mut touch = |holder: Holder, was: Option<Presence>| match holder {
            Holder::Block(at) => {
                block_entities.insert(at);
                Some(at)
            }
            Holder::Entity(id) => {
                let entity = find(id).filter(|entity| !entity.transient)?;
                let first = touched.entry(id).or_insert_with(|| {
                    entities.push(id);
                    None
                });
                *first = first.or(was);
                Some(entity.transform.position.block())
            }
        };
        for (seq, span, entry) in log.notable() {
            let place = match entry {
                Entry::Block { at, .. } => Some(*at),
                Entry::BlockEntity { at, .. } => touch((*at).into(), None),
                Entry::Field { holder, .. } => touch(*holder, None),
                Entry::Move { id, after, .. } => {
                    touch((*id).into(), None).and(Some(after.position.block()))
                }
                Entry::Entity { entity, before, .. } => touch(entity.id.into(), Some(*before))
                    .and(Some(entity.transform.position.block())),
                // Filed under the container, if there is one.
                Entry::Items { from, to, .. } => {
                    let holders = from.iter().chain(to).map(|slot| slot.holder);
                    let places =
                        holders.map(|it| (matches!(it, Holder::Block(_)), touch(it, None)));
                    places.max_by_key(|(is_block, _)| *is_block).and_then(|(_, place)| place)
                }
                Entry::Timer { timer, added } => {
                    batch.put(Table::Timers, &timer.serial, added.then_some(timer));
                    None
                }
                Entry::Slice { id, after, .. } => {
                    batch.put(Table::Slices, id, after.as_ref());
                    None
                }
                Entry::Mail { .. } | Entry::Chunk { .. } | Entry::Occurrence { .. } => None,
                Entry::Time { .. } | Entry::Pose { .. } => None,
            };
            batch.edits.extend(place.map(|at| Edit {
                address: Address { tick: log.tick(), seq },
                role: roles::of(log, span, entry, is_player),
                time_ms: batch.now_ms,
                blame: span.blame,
                at,
                entry: entry.clone(),
            }));
        }
        let contents = |at: BlockPos| (at, world.contents(at.into()).cloned());
        batch.block_entities = block_entities.into_iter().map(contents).collect();
        for id in entities {
            let was = self.touched.remove(&id).flatten();
            self.write_entity(world, batch, id, was);
        }
    }

    /// Writes an entity as the tick left it. `was` is its presence before, if that changed.
    fn write_entity(
        &mut self,
        world: &World,
        batch: &mut Batch,
        id: EntityId,
        was: Option<Presence>,
    ) {
        let slot = world.slot(id);
        let live = slot.and_then(|slot| world.entity_in(slot));
        if id.is_static() {
            return batch.put(Table::StaticOverrides, &id, Some(&live));
        }
        let saved = if live.is_some() { None } else { world.held(id) };
        if saved.is_some() || was == Some(Presence::Saved) {
            batch.put(Table::SavedEntities, &id, saved);
        }
        let op = match (was.map_or(live.is_some(), |was| was == Presence::Live), live.is_some()) {
            (false, true) => "spawn",
            (true, true) => "payload_update",
            (true, false) => "despawn",
            (false, false) => return,
        };
        let start = batch.entities.len();
        blob::append(&mut batch.entities, &(id, live));
        self.clock.mutation_seq += 1;
        let (seq, bytes) = (self.clock.mutation_seq, start..batch.entities.len());
        batch.mutations.push(Mutation { seq, op, slot, id, bytes });
    }
}
