//! One zone of two, driven as a real one is, with a map in place of its disk.

use crate::game::*;
use everzone_world::*;
use std::{collections::BTreeMap, sync::Arc};

/// The chunks that scripts work in, all zone 0's.
pub const HOME: [ChunkPos; 4] =
    [ChunkPos([0, 0]), ChunkPos([0, 1]), ChunkPos([1, 0]), ChunkPos([1, 1])];
pub const HERE: BlockPos = BlockPos([15, 1, 15]);
/// In zone 1, past the margin.
pub const FAR: BlockPos = BlockPos([63, 1, 63]);
pub const TEST: Blame = Blame::world("test");

#[derive(Clone, Debug)]
pub enum Step {
    Act(Script),
    LogInOrOut,
    LoadOrUnload(ChunkPos),
    Tick,
}

pub fn plan() -> Plan {
    Plan {
        rules: Arc::new(Scripted),
        zone: ZoneId(0),
        map: ZoneMap::even(64, 2),
        seed: 1,
        tick_hz: 20,
        static_entities: 8,
        slots: Slots { total: 300, for_players: 112 },
    }
}

pub fn ada() -> Account {
    "ada".parse().unwrap()
}

pub struct Sim {
    pub world: World,
    pub player: EntityId,
    /// The chunks that are not loaded.
    pub disk: BTreeMap<ChunkPos, StoredChunk>,
    /// The ticks sealed since the start, or since the last fork.
    pub logs: Vec<Log>,
    /// What each chunk load in `logs` brought.
    pub loads: Vec<StoredChunk>,
}

impl Sim {
    /// Within a tick, with the home chunks loaded and one player online.
    pub fn new() -> Self {
        let mut world = World::new(plan(), Stored::default());
        HOME.into_iter().for_each(|at| world.load_chunk(at, StoredChunk::default()));
        let player = world.create_player(&Alone, ada(), Name::new("Ada")).unwrap();
        world.relocate(player, Presence::Live, TEST);
        world.begin_tick();
        Self { world, player, disk: BTreeMap::new(), logs: Vec::new(), loads: Vec::new() }
    }

    pub fn after(steps: &[Step]) -> Self {
        let mut sim = Self::new();
        sim.play(steps);
        sim
    }

    pub fn run<T>(&mut self, work: impl FnOnce(&mut Unit) -> Result<T, Fault>) -> Result<T, Fault> {
        self.world.run(&Alone, TEST, 0, work)
    }

    pub fn spawn(&mut self, spawn: Spawn) -> EntityId {
        self.run(|unit| unit.spawn(spawn)).unwrap()
    }

    pub fn act(&mut self, script: &[Op]) -> Outcome {
        let (json, player) = (serde_json::to_string(script).unwrap(), self.player);
        self.world.act(&Alone, TEST, 0, true, |unit| Rules::action(&Scripted, unit, player, &json))
    }

    pub fn play(&mut self, steps: &[Step]) {
        for step in steps {
            match *step {
                Step::Act(ref script) => _ = self.act(script),
                Step::LogInOrOut => {
                    let online = self.world.entity(self.player).is_some();
                    let after = if online { Presence::Saved } else { Presence::Live };
                    self.world.relocate(self.player, after, TEST);
                }
                Step::LoadOrUnload(at) => match self.disk.remove(&at) {
                    Some(stored) => {
                        self.loads.push(stored.clone());
                        self.world.load_chunk(at, stored);
                    }
                    None => _ = self.disk.insert(at, self.world.unload_chunk(at).unwrap().stored()),
                },
                Step::Tick => self.tick(),
            }
        }
    }

    pub fn seal(&mut self) {
        self.logs.push(self.world.seal().clone());
    }

    /// Finishes this tick and begins the next.
    pub fn tick(&mut self) {
        self.world.update_entities(&Alone);
        self.world.run_timers(&Alone);
        self.seal();
        self.world.begin_tick();
    }

    /// Seals this tick, makes a world from a snapshot, and records afresh from the next tick.
    pub fn fork(&mut self) -> World {
        self.world.seal();
        let mut copy = World::new(plan(), self.world.snapshot());
        chunks(&self.world).into_iter().for_each(|(at, stored)| copy.load_chunk(at, stored));
        self.logs.clear();
        self.loads.clear();
        self.world.begin_tick();
        copy
    }

    pub fn census(&self) -> Census {
        let mut census = self.world.census();
        self.disk.iter().for_each(|(&at, chunk)| census.add(&Census::of_chunk(at, chunk)));
        census
    }

    pub fn digest(&self) -> Digest {
        self.census().digest()
    }
}

fn chunks(world: &World) -> BTreeMap<ChunkPos, StoredChunk> {
    world.loaded_chunks().into_iter().map(|at| (at, world.chunk(at).unwrap().stored())).collect()
}

/// All that can be read from a world, gathered without the digest.
#[derive(Debug, PartialEq)]
pub struct State {
    stored: Stored,
    chunks: BTreeMap<ChunkPos, StoredChunk>,
    grid: BTreeMap<EntityId, (ChunkPos, Entity)>,
    counts: [u32; 2],
    saved_size: (usize, usize),
}

pub fn state(world: &World) -> State {
    let cells = ChunkPos([0, 0]).through(ChunkPos([3, 3]));
    let in_cell = |cell| world.in_cell(cell).map(move |(_, it)| (it.id, (cell, it.clone())));
    State {
        // The list of changed statics may name one that was put back; the grid shows them all.
        stored: Stored { statics: BTreeMap::new(), ..world.snapshot() },
        chunks: chunks(world),
        grid: cells.flat_map(in_cell).collect(),
        counts: [world.static_count(), world.dynamic_count()],
        saved_size: world.saved_size(),
    }
}

/// The state without the numbers that a rewind does not take back.
pub fn rewindable_state(world: &World) -> State {
    let mut state = state(world);
    (state.stored.tick, state.stored.serial) = (Tick(0), 0);
    state
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: Result<T, Fault>, cause: &str) {
    let named = matches!(&result, Err(Fault::Refused(reason)) if reason.contains(cause));
    assert!(named, "expected a refusal that says {cause:?}, got {result:?}");
}
