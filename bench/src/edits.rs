//! Makes edits by the path that a zone uses: setters, log, scribe and journal.

use anyhow::Result;
use everzone::config::Config;
use everzone_journal::{Batch, Found, Job, Journal, Scribe};
use everzone_sandbox::Sandbox;
use everzone_world::{
    Account, Alone, BlockPos, ChunkPos, EntityId, Field, Name, Origin, Outcome, Plan, Random,
    Spawn, StoredChunk, Unit, World, ZoneId,
};
use std::path::Path;

/// One zone with a quarter of the default static world, over 4,096 chunks.
pub const CONFIG: &str = "
    world = { static_entities = 25000 }
    zones = { count = 1, slots = 2000, player_slots = 200 }
";
pub const ENTITIES: u64 = 1800;
const AUTHORS: usize = 200;
const BLOCKS: [Name; 4] = [Name::AIR, Name::new("dirt"), Name::new("stone"), Name::new("wood")];
const HEALTH: Field<u64> = Field::public("health");

pub struct Editor {
    pub world: World,
    pub journal: Journal,
    scribe: Scribe,
    random: Random,
    /// Each author, and their last action's id.
    pub authors: Vec<(Account, u64)>,
    entities: Vec<EntityId>,
}

pub fn plan() -> Result<Plan> {
    Ok(Config::parse::<Sandbox>(CONFIG)?.plan(ZoneId(0)))
}

impl Editor {
    /// On a new journal, with every chunk loaded and every entity spawned.
    pub fn new(folder: &Path) -> Result<Self> {
        let (journal, recovered) = Found::in_folder(folder, &plan()?)?.open()?;
        let author = |n| (format!("builder-{n}").parse().expect("a valid name"), 0);
        let mut editor = Self {
            world: World::new(plan()?, recovered.stored),
            journal,
            scribe: Scribe::new(recovered.clock),
            random: Random::keyed([7]),
            authors: (0..AUTHORS).map(author).collect(),
            entities: Vec::new(),
        };
        let chunks = ChunkPos([0, 0]).through(ChunkPos([63, 63]));
        chunks.for_each(|at| editor.world.load_chunk(at, StoredChunk::default()));
        editor.commit(ENTITIES, "spawn", |unit, random, _| {
            let [x, z] = [(); 2].map(|()| 1024.0 * random.fraction() * 0.999);
            let spawn = Spawn::new(Name::new("crate"), [x, 20.0, z]).field(HEALTH, &0);
            unit.spawn(spawn.rotation([360.0 * random.fraction(), 0.0, 0.0])).map(drop)
        })?;
        editor.entities = editor.world.dynamic_entities().map(|(_, entity)| entity.id).collect();
        Ok(editor)
    }

    /// One tick of `count` units, each a random author's next action, made durable.
    fn commit(
        &mut self,
        count: u64,
        cause: &str,
        mut edit: impl FnMut(&mut Unit, &mut Random, &[EntityId]) -> Outcome,
    ) -> Result<()> {
        let cause = Name::new(cause);
        self.world.begin_tick();
        for key in 0..count {
            let (account, action) = &mut self.authors[self.random.below(AUTHORS as u64) as usize];
            *action += 1;
            let blame = Origin::player(*account, *action).by(cause);
            self.world
                .run(&Alone, blame, key, |unit| edit(unit, &mut self.random, &self.entities))?;
        }
        self.world.seal();
        let now_ms = 1_800_000_000_000 + 50 * self.world.time() + self.random.below(3);
        let batch = self.scribe.write(&self.world, Batch::default(), now_ms, false);
        self.journal.run(batch.map(|it| Job::Commit(Box::new(it))).into_iter().collect())?;
        Ok(())
    }

    /// Each changes a block, anywhere in the lowest 48 m above sea level.
    pub fn edit_blocks(&mut self, count: u64) -> Result<()> {
        self.commit(count, "place", |unit, random, _| {
            let at = BlockPos([1024, 48, 1024].map(|limit| random.below(limit) as i32));
            let (now, kind) = (unit.block(at)?, random.below(4) as usize);
            unit.set_block(at, BLOCKS[if BLOCKS[kind] == now { kind ^ 1 } else { kind }])
        })
    }

    /// Each changes a field of another entity, so that none is merged with the one before.
    pub fn edit_entities(&mut self, count: u64) -> Result<()> {
        let mut next = self.random.below(ENTITIES) as usize;
        self.commit(count, "hit", |unit, random, entities| {
            next = (next + 7) % entities.len();
            let health = unit.entity(entities[next])?.contents.get(HEALTH).unwrap_or(0);
            unit.set(entities[next], HEALTH, &((health + 1 + random.below(999)) % 1000))
        })
    }
}
