//! A game's view of the world during one unit of work. Every setter here writes the log.

mod blocks;
mod bodies;
mod entities;
mod items;
mod messages;
mod queries;

pub use bodies::{Body, Footing};
pub use messages::To;
pub use queries::Hit;

use crate::{
    Account, Author, Blame, BlockPos, ChunkPos, Contents, Data, Entity, EntityId, Entry, Fault,
    Holder, Name, Outcome, Random, SnapshotSlice, Task, Wish, World, ZoneId,
    limits::{DATA_BYTES, TIMER_BYTES, TIMERS, UNIT_ENTRIES, UNIT_READS},
};
use serde::Serialize;
use std::cell::{Cell, OnceCell};

/// What a zone knows of the world past its border: public state only, and slightly stale.
/// A read fails with [`Fault::Needs`] until the cell has arrived.
pub trait Beyond {
    /// Whether `zone` is up, with room for `entity` if one is given.
    fn is_open(&self, zone: ZoneId, entity: Option<&Entity>) -> bool;
    /// Whether the mail that waits for `zone` is within its limit.
    fn takes_mail(&self, _zone: ZoneId) -> bool {
        true
    }
    /// A neighbour's block.
    fn block(&self, at: BlockPos) -> Result<Name, Fault>;
    /// Its fields and items.
    fn block_entity(&self, at: BlockPos) -> Result<Option<&Contents>, Fault>;
    /// An entity, and the neighbour that has it.
    fn entity(&self, id: EntityId) -> Option<(ZoneId, &Entity)>;
    /// The cell to wait for, if news of which zone has an entity may be on its way.
    fn awaited(&self, _id: EntityId) -> Option<ChunkPos> {
        None
    }
    /// The entities that other zones keep in `cell`.
    fn in_cell(&self, cell: ChunkPos) -> Result<Vec<&Entity>, Fault>;
}

/// A zone whose neighbours are all walls.
pub struct Alone;

impl Beyond for Alone {
    fn is_open(&self, _: ZoneId, _: Option<&Entity>) -> bool {
        false
    }

    fn block(&self, _: BlockPos) -> Result<Name, Fault> {
        Err(Fault::Wall)
    }

    fn block_entity(&self, _: BlockPos) -> Result<Option<&Contents>, Fault> {
        Err(Fault::Wall)
    }

    fn entity(&self, _: EntityId) -> Option<(ZoneId, &Entity)> {
        None
    }

    fn in_cell(&self, _: ChunkPos) -> Result<Vec<&Entity>, Fault> {
        Ok(Vec::new())
    }
}

/// One entity update, block update, input or action. It happens whole or not at all.
pub struct Unit<'w> {
    pub(crate) world: &'w mut World,
    beyond: &'w dyn Beyond,
    pub(crate) blame: Blame,
    reads: Cell<u32>,
    key: u64,
    random: Option<Random>,
    first_entry: usize,
    first_wish: usize,
    /// A fault that only the engine can mend. It ends the unit even if the game swallows it.
    interruption: OnceCell<Fault>,
    /// It is an action, which moves to the zone that owns what it changes.
    pub(crate) follows_target: bool,
    /// The entity whose own hook this is, until the unit has set a block.
    pub(crate) follower: Option<EntityId>,
    /// The neighbour whose state it last read.
    pub(crate) consulted: Cell<Option<ZoneId>>,
}

impl<'w> Unit<'w> {
    #[inline]
    pub(crate) fn new(
        world: &'w mut World,
        beyond: &'w dyn Beyond,
        blame: Blame,
        key: u64,
    ) -> Self {
        Self {
            first_entry: world.log.entries.len(),
            first_wish: world.wishes.len(),
            world,
            beyond,
            blame,
            key,
            reads: Cell::new(0),
            random: None,
            interruption: OnceCell::new(),
            follows_target: false,
            follower: None,
            consulted: Cell::new(None),
        }
    }

    #[inline(always)]
    pub(crate) fn finish(&mut self) -> Outcome {
        if let Some(fault) = self.interruption.get() {
            return Err(fault.clone());
        }
        self.world.slices.keep()?;
        self.world.log.close(&self.blame);
        Ok(())
    }

    /// Withdraws its wishes, and says why it really failed, whatever the game made of it.
    pub(crate) fn explain(&mut self, fault: Fault) -> Fault {
        self.world.wishes.truncate(self.first_wish);
        self.interruption.take().unwrap_or(fault)
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interruption.get().is_some()
    }

    /// Notes the entities whose contents it has changed so far, for [`World::take_handled`].
    pub(crate) fn note_handled(&mut self) {
        let holders = self.world.log.entries[self.first_entry..].iter().flat_map(|it| match *it {
            Entry::Items { from, to, .. } => [from, to].map(|slot| Some(slot?.holder)),
            Entry::Field { holder, .. } => [Some(holder), None],
            _ => [None, None],
        });
        let entity = |holder| if let Some(Holder::Entity(id)) = holder { Some(id) } else { None };
        self.world.handled = holders.filter_map(entity).collect();
    }

    fn interrupt(&self, fault: Fault) -> Fault {
        self.interruption.get_or_init(|| fault).clone()
    }

    #[inline]
    fn check_budget(&self) -> Outcome {
        if self.world.log.entries.len() - self.first_entry >= UNIT_ENTRIES {
            let reason = format!("one unit may make at most {UNIT_ENTRIES} changes");
            return Err(self.interrupt(reason.into()));
        }
        Ok(())
    }

    /// Counts a read. Only a panic is sure to end a loop, which may ignore errors.
    #[inline(always)]
    fn spend(&self) {
        self.reads.set(self.reads.get() + 1);
        assert!(
            self.reads.get() <= UNIT_READS,
            "one unit has made {UNIT_READS} reads; is it an endless loop?"
        );
    }

    pub(crate) fn write(&mut self, entry: Entry) -> Outcome {
        self.check_budget()?;
        self.world.write(entry);
        Ok(())
    }

    /// Game time, in ticks played.
    pub fn time(&self) -> u64 {
        self.spend();
        self.world.time
    }

    /// The length of a tick.
    pub fn tick_seconds(&self) -> f64 {
        1.0 / f64::from(self.world.plan.tick_hz)
    }

    /// A delay in ticks, rounded up.
    pub fn ticks(&self, seconds: f64) -> u64 {
        (seconds * f64::from(self.world.plan.tick_hz)).ceil() as u64
    }

    /// Numbers that depend only on the seed, game time and this unit.
    #[inline]
    pub fn random(&mut self) -> &mut Random {
        self.spend();
        let keys = [self.world.plan.seed, self.world.time, self.key];
        self.random.get_or_insert_with(|| Random::keyed(keys))
    }

    /// Whether a block lies inside the world.
    pub fn contains(&self, at: BlockPos) -> bool {
        self.world.plan.map.has_block(at)
    }

    /// The player whose action began this chain of changes.
    pub fn author(&self) -> Option<Account> {
        match self.blame.origin.author {
            Author::Player(account) => Some(account),
            Author::World | Author::Operator(_) => None,
        }
    }

    /// Names the mechanism that history shows for this unit, and for what it schedules from here.
    pub fn cause(&mut self, cause: Name) {
        self.blame.cause = cause;
    }

    /// This zone's value, or the default if none was written.
    pub fn slice<S: SnapshotSlice>(&mut self) -> Result<&S, Fault> {
        self.world.slices.get().map(|slice| &*slice)
    }

    /// The first call in a unit copies the slice, to restore it if the unit fails.
    pub fn slice_mut<S: SnapshotSlice>(&mut self) -> Result<&mut S, Fault> {
        self.world.slices.get_for_write()
    }

    /// From now on every player in this zone is sent the slice's snapshot whenever it changes.
    pub fn show<S: SnapshotSlice>(&mut self) -> Outcome {
        self.slice_mut::<S>()?;
        self.wish(Wish::ShowSlice(S::id()))
    }

    pub(crate) fn wish(&mut self, wish: Wish) -> Outcome {
        if self.world.wishes.len() - self.first_wish >= UNIT_ENTRIES {
            return Err(format!("one unit may make at most {UNIT_ENTRIES} changes").into());
        }
        self.world.wishes.push(wish);
        Ok(())
    }

    /// Has the game's block update run at `at`, anywhere in the world, in `delay` ticks.
    pub fn schedule(&mut self, at: BlockPos, delay: u64, event: &impl Serialize) -> Outcome {
        self.world.plan.map.check(at)?;
        let task = Task::Block { at, event: Data::encode(event, DATA_BYTES)? };
        self.post(self.world.plan.map.owner(at.chunk()), delay, task)
    }

    /// Has [`Game::timer`](crate::Game::timer) run in this zone in `delay` ticks.
    pub fn after(&mut self, delay: u64, event: &impl Serialize) -> Outcome {
        let task = Task::Timer { event: Data::encode(event, DATA_BYTES)? };
        self.post(self.world.plan.zone, delay, task)
    }

    /// Delivers an event to an entity in `delay` ticks, wherever it is by then.
    /// It is dropped if the entity is gone or offline, so `leave` should tidy up what it would have.
    pub fn send(&mut self, id: EntityId, delay: u64, event: &impl Serialize) -> Outcome {
        let task = Task::Entity { id, event: Data::encode(event, DATA_BYTES)?, hops: 0 };
        self.post(self.world.plan.zone, delay, task)
    }

    fn post(&mut self, to: ZoneId, delay: u64, task: Task) -> Outcome {
        if to != self.world.plan.zone {
            if !self.beyond.takes_mail(to) {
                return Err(self.interrupt(Fault::Wall));
            }
            return self.write(Entry::Mail { to, delay, task: Box::new(task), added: true });
        }
        if self.world.is_full_of_timers() {
            let mib = TIMER_BYTES >> 20;
            return Err(
                format!("{TIMERS} updates, or {mib} MiB, are already scheduled here").into()
            );
        }
        self.check_budget()?;
        self.world.schedule(delay, task, self.blame);
        Ok(())
    }
}
