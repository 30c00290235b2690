//! The state of one zone, and what may be read from it.

use crate::{
    Blame, BlockPos, Census, Chunk, ChunkPos, Contents, Data, Entity, EntityId, Entry, Failure,
    Fault, Holder, Log, MatchRoom, Name, Presence, Rules, Slot, Slots, StoredChunk, Tick, Timer,
    Watch, Wish, ZoneId, ZoneMap, mend::Reach, slice::Slices, statics, store::Store,
};
use rustc_hash::FxHashMap;
use std::{
    cell::OnceCell,
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

/// All that a zone's world is derived from.
#[derive(Clone)]
pub struct Plan {
    pub rules: Arc<dyn Rules>,
    pub zone: ZoneId,
    pub map: ZoneMap,
    pub seed: u64,
    pub tick_hz: u32,
    /// In the whole world.
    pub static_entities: u32,
    pub slots: Slots,
}

/// A world's state beyond its plan, but for chunks, which arrive as they are needed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stored {
    /// The last tick number that may have been used.
    pub tick: Tick,
    /// The next serial number for ids and timers.
    pub serial: u64,
    pub time: u64,
    pub live: Vec<Entity>,
    pub saved: Vec<Entity>,
    /// Static entities that were changed, or despawned.
    pub statics: BTreeMap<EntityId, Option<Entity>>,
    pub timers: Vec<Timer>,
    pub slices: BTreeMap<Name, Data>,
}

/// One zone's state, and the log of its running tick.
pub struct World {
    pub(crate) plan: Plan,
    pub(crate) time: u64,
    pub(crate) serial: u64,
    pub(crate) store: Store,
    pub(crate) chunks: FxHashMap<ChunkPos, Chunk>,
    pub(crate) timers: BTreeMap<(u64, u64), Timer>,
    /// Of their events.
    pub(crate) timer_bytes: usize,
    pub(crate) slices: Slices,
    pub(crate) log: Log,
    /// Static entities that differ, or once differed, from the generated ones.
    pub(crate) changed_statics: BTreeSet<EntityId>,
    pub(crate) static_census: OnceCell<Census>,
    /// Chunks that units were undone for want of.
    pub(crate) wanted: BTreeSet<ChunkPos>,
    /// Entities that the last failed action had changed.
    pub(crate) handled: BTreeSet<EntityId>,
    pub(crate) strikes: BTreeMap<EntityId, u8>,
    /// The origins whose entities an undo is holding still.
    pub(crate) restrained: Option<Arc<Reach>>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) watch: Arc<Watch>,
    pub(crate) wishes: Vec<Wish>,
    pub(crate) match_room: MatchRoom,
    /// The player whose turn it is has been muted.
    pub(crate) is_muted: bool,
}

impl World {
    /// Generates the zone's static share into the first slots, then adds what was stored.
    pub fn new(plan: Plan, mut stored: Stored) -> Self {
        let mut store = Store::new(plan.zone, plan.map.clone());
        let changed_statics = stored.statics.keys().copied().collect();
        let statics = statics::share(&plan)
            .filter_map(|entity| stored.statics.remove(&entity.id).unwrap_or(Some(entity)));
        statics.chain(stored.live).for_each(|entity| store.insert(entity));
        stored.saved.into_iter().for_each(|entity| store.save(entity));
        Self {
            is_muted: false,
            match_room: MatchRoom { next: plan.zone.next_match(), free: 0 },
            watch: Arc::default(),
            wishes: Vec::new(),
            plan,
            time: stored.time,
            serial: stored.serial,
            store,
            chunks: FxHashMap::default(),
            timer_bytes: stored.timers.iter().map(Timer::event_bytes).sum(),
            timers: stored.timers.into_iter().map(|timer| (timer.key(), timer)).collect(),
            slices: Slices::new(stored.slices),
            log: Log { tick: stored.tick, ..Log::default() },
            changed_statics,
            static_census: OnceCell::new(),
            wanted: BTreeSet::new(),
            handled: BTreeSet::new(),
            strikes: BTreeMap::new(),
            restrained: None,
            failures: Vec::new(),
        }
    }

    /// A copy of the state between ticks, from which [`World::new`] makes an equal world.
    pub fn snapshot(&self) -> Stored {
        let changed = |&id: &EntityId| (id, self.entity(id).cloned());
        Stored {
            tick: self.tick(),
            serial: self.serial,
            time: self.time,
            live: self.dynamic_entities().map(|(_, entity)| entity.clone()).collect(),
            saved: self.saved_entities().cloned().collect(),
            statics: self.changed_statics.iter().map(changed).collect(),
            timers: self.timers.values().cloned().collect(),
            slices: self.slices().clone(),
        }
    }

    pub fn set_watch(&mut self, watch: Arc<Watch>) {
        self.watch = watch;
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The running tick, or the last one sealed.
    pub fn tick(&self) -> Tick {
        self.log.tick
    }

    /// Game time, in ticks played.
    pub fn time(&self) -> u64 {
        self.time
    }

    /// The next serial number to be given.
    pub fn serial(&self) -> u64 {
        self.serial
    }

    /// Gives a number that is unique in the cluster, for what is not an entity.
    pub fn unique_number(&mut self) -> u64 {
        self.serial += 1;
        EntityId::new(self.plan.zone, self.serial - 1).0
    }

    /// The running tick's log, or the last one sealed.
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// A live entity.
    #[inline]
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.store.live(id)
    }

    /// A live or saved entity.
    pub fn held(&self, id: EntityId) -> Option<&Entity> {
        self.store.any(id)
    }

    /// Never [`Presence::Zone`]: a world does not know where an entity went.
    pub fn presence(&self, id: EntityId) -> Presence {
        match (self.entity(id), self.held(id)) {
            (Some(_), _) => Presence::Live,
            (None, Some(_)) => Presence::Saved,
            (None, None) => Presence::Nowhere,
        }
    }

    #[inline]
    pub fn slot(&self, id: EntityId) -> Option<Slot> {
        self.store.slot(id)
    }

    #[inline]
    pub fn entity_in(&self, slot: Slot) -> Option<&Entity> {
        self.store.at(slot)
    }

    /// The live entities in a cell, in no fixed order.
    pub fn in_cell(&self, cell: ChunkPos) -> impl Iterator<Item = (Slot, &Entity)> {
        self.store.in_cell(cell)
    }

    /// Live entities but for static ones, in id order.
    pub fn dynamic_entities(&self) -> impl Iterator<Item = (Slot, &Entity)> {
        self.store.dynamic.values().filter_map(|&slot| Some((slot, self.store.at(slot)?)))
    }

    pub fn saved_entities(&self) -> impl Iterator<Item = &Entity> {
        self.store.saved.values()
    }

    /// Entities that are past the margin, and due to cross.
    pub fn strays(&self) -> impl Iterator<Item = EntityId> {
        self.store.strays.iter().copied()
    }

    pub fn is_stray(&self, id: EntityId) -> bool {
        self.store.strays.contains(&id)
    }

    pub fn static_count(&self) -> u32 {
        self.store.statics
    }

    /// Slots taken by dynamic entities, bones included.
    pub fn dynamic_count(&self) -> u32 {
        self.store.taken.iter().sum()
    }

    /// Whether `weight` more slots are free, for a player or for anything else.
    pub fn has_room(&self, weight: u32, player: bool) -> bool {
        weight <= self.room()[usize::from(!player)]
    }

    /// Free slots, for a player and for anything else.
    pub fn room(&self) -> [u32; 2] {
        self.store.room(self.plan.slots)
    }

    /// Instances of assets that players have made.
    pub fn instance_count(&self) -> u32 {
        self.store.instances
    }

    /// Decides what [`Unit::may_speak`](crate::Unit::may_speak) says from now on.
    pub fn set_muted(&mut self, is_muted: bool) {
        self.is_muted = is_muted;
    }

    pub fn timer_count(&self) -> usize {
        self.timers.len()
    }

    pub fn is_full_of_timers(&self) -> bool {
        self.timers.len() >= crate::limits::TIMERS || self.timer_bytes >= crate::limits::TIMER_BYTES
    }

    /// How many entities are saved, and about how many bytes their fields and items take.
    pub fn saved_size(&self) -> (usize, usize) {
        (self.store.saved.len(), self.store.saved_bytes)
    }

    /// As of the last sealed tick.
    pub fn slices(&self) -> &BTreeMap<Name, Data> {
        &self.slices.sealed
    }

    /// Slices whose `capture` or `restore` is failing. Each keeps its last snapshot.
    pub fn broken_slices(&self) -> &BTreeMap<Name, Fault> {
        &self.slices.broken
    }

    /// A loaded chunk. Asking for it keeps it loaded.
    #[inline]
    pub fn chunk(&self, at: ChunkPos) -> Option<&Chunk> {
        self.chunks.get(&at).inspect(|chunk| chunk.used.set(self.time))
    }

    /// A loaded chunk, without keeping it so.
    pub fn peek_chunk(&self, at: ChunkPos) -> Option<&Chunk> {
        self.chunks.get(&at)
    }

    pub fn loaded_chunks(&self) -> BTreeSet<ChunkPos> {
        self.chunks.keys().copied().collect()
    }

    /// A block in a loaded chunk.
    pub fn block(&self, at: BlockPos) -> Option<Name> {
        let chunk = self.chunk(at.chunk())?;
        self.plan.map.has_block(at).then(|| chunk.blocks.get(at.index()))
    }

    /// What a live or saved entity, or a block entity in a loaded chunk, holds.
    pub fn contents(&self, holder: Holder) -> Option<&Contents> {
        match holder {
            Holder::Entity(id) => Some(&self.held(id)?.contents),
            Holder::Block(at) => self.chunk(at.chunk())?.block_entities.get(&at),
        }
    }

    /// Starts the next tick, and moves game time on.
    pub fn begin_tick(&mut self) {
        self.begin_still_tick();
        self.pass_time();
    }

    pub(crate) fn pass_time(&mut self) {
        self.write_alone(Entry::Time { before: self.time, after: self.time + 1 }, "time");
    }

    /// Ends the tick. Its log stays readable until the next begins.
    pub fn seal(&mut self) -> &Log {
        for (id, after) in self.slices.take_changed() {
            let before = self.slices.sealed.insert(id, after.clone());
            self.log.push(Entry::Slice { id, before, after: Some(after) });
        }
        self.log.close(&const { Blame::world("slice") });
        self.log.serial = self.serial;
        &self.log
    }

    /// Brings in a chunk of this zone, between units.
    pub fn load_chunk(&mut self, at: ChunkPos, stored: StoredChunk) {
        if !self.chunks.contains_key(&at) {
            let blocks = statics::terrain(&*self.plan.rules, at);
            self.chunks.insert(at, Chunk::new(blocks, stored, self.time));
            self.write_alone(Entry::Chunk { at, loaded: true }, "chunk");
        }
    }

    /// Drops a chunk, between units. Its edits must have been read from the log by then.
    pub fn unload_chunk(&mut self, at: ChunkPos) -> Option<Chunk> {
        let chunk = self.chunks.remove(&at)?;
        self.write_alone(Entry::Chunk { at, loaded: false }, "chunk");
        Some(chunk)
    }

    /// Loaded chunks that nothing has asked for in `ticks`.
    pub fn idle_chunks(&self, ticks: u64) -> BTreeSet<ChunkPos> {
        let since = self.time.saturating_sub(ticks);
        let idle = self.chunks.iter().filter(|(_, chunk)| chunk.used.get() < since);
        idle.map(|(&at, _)| at).collect()
    }

    /// Takes the chunks, this zone's or a neighbour's, that units were undone for want of.
    pub fn take_wanted(&mut self) -> BTreeSet<ChunkPos> {
        std::mem::take(&mut self.wanted)
    }

    /// Takes a live or saved entity out of its place and puts it in another: a login, a logout,
    /// or the first half of a crossing. The caller has checked that there is room.
    pub fn relocate(&mut self, id: EntityId, after: Presence, blame: Blame) {
        let entity = Box::new(self.held(id).expect("only held entities are relocated").clone());
        self.write(Entry::Entity { entity, before: self.presence(id), after });
        self.log.close(&blame);
    }

    /// The second half of a crossing. It cannot fail: what does not fit waits saved.
    pub fn admit(&mut self, mut entity: Box<Entity>, from: ZoneId, live: bool, blame: Blame) {
        entity.crossings += 1;
        let fits = live && self.has_room(entity.weight(), entity.avatar.is_some());
        let after = if fits { Presence::Live } else { Presence::Saved };
        self.write(Entry::Entity { entity, before: Presence::Zone(from), after });
        self.log.close(&blame);
    }

    /// Gives a player's avatar another name, by taking it out and putting it back.
    pub fn rename(&mut self, id: EntityId, name: Name) {
        let Some(held) = self.held(id).filter(|it| it.player().is_some_and(|old| old != name))
        else {
            return;
        };
        let (mut entity, blame) = (Box::new(held.clone()), held.origin.by(Name::new("rename")));
        let (place, away) = (self.presence(id), Presence::Zone(self.plan.zone));
        self.write(Entry::Entity { entity: entity.clone(), before: place, after: away });
        entity.avatar.iter_mut().for_each(|avatar| avatar.name = name);
        self.write(Entry::Entity { entity, before: away, after: place });
        self.log.close(&blame);
    }

    fn write_alone(&mut self, entry: Entry, cause: &str) {
        self.write(entry);
        self.log.close(&Blame::world(cause));
    }
}
