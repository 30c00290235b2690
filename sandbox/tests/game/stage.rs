//! The harness: a small world, with a player who starts on the corner of four chunks.

use everzone_sandbox::{Config, Sandbox, Terrain, names::PILE};
use everzone_world::{
    Alone, Blame, BlockPos, ChunkPos, Entity, EntityId, Entry, Fault, Game, Name, Origin, Outcome,
    Plan, Presence, Setup, Slots, Stored, StoredChunk, Unit, World, ZoneId, ZoneMap,
};
use serde_json::{Value, json};
use std::sync::Arc;

pub const SIZE: u32 = 32;
pub const FLAT: Config = Config { terrain: Terrain::Flat, humanoid: false };

pub struct Stage {
    pub world: World,
    pub ada: EntityId,
    /// Every entry of the ticks sealed so far.
    pub history: Vec<(Blame, Entry)>,
}

impl Stage {
    pub fn flat() -> Self {
        Self::with(FLAT, |_| {})
    }

    pub fn with(config: Config, adjust: impl FnOnce(&mut Plan)) -> Self {
        let game = |tick_hz| {
            Arc::new(Sandbox::new(config, Setup { seed: 1, size: SIZE, tick_hz }).unwrap())
        };
        let mut plan = Plan {
            rules: game(20),
            zone: ZoneId(0),
            map: ZoneMap::even(SIZE, 1),
            seed: 1,
            tick_hz: 20,
            static_entities: 0,
            slots: Slots { total: 1000, for_players: 0 },
        };
        adjust(&mut plan);
        plan.rules = game(plan.tick_hz);
        let (rules, mut world) = (plan.rules.clone(), World::new(plan, Stored::default()));
        world.begin_tick();
        for chunk in ChunkPos([0, 0]).through(ChunkPos([1, 1])) {
            world.load_chunk(chunk, StoredChunk::default());
        }
        let mut stage = Self { world, ada: EntityId(0), history: Vec::new() };
        stage.arrange(|unit| rules.start(unit));
        stage.ada = stage.join("Ada");
        if config.terrain == Terrain::Flat {
            stage.teleport([16.0, 1.0, 16.0]);
        }
        stage
    }

    pub fn join(&mut self, name: &str) -> EntityId {
        let id = self.world.create_player(&Alone, name.parse().unwrap(), Name::new(name)).unwrap();
        self.world.relocate(id, Presence::Live, Blame::world("join"));
        id
    }

    /// Changes the world without the game's rules.
    pub fn arrange(&mut self, change: impl FnOnce(&mut Unit) -> Outcome) {
        self.world.run(&Alone, Blame::world("arrange"), 0, change).unwrap();
    }

    pub fn teleport(&mut self, to: [f64; 3]) {
        let ada = self.ada;
        self.arrange(|unit| unit.teleport(ada, to.into()));
    }

    pub fn give(&mut self, to: EntityId, item: Name, count: u64) {
        self.arrange(|unit| unit.mint(to, item, count));
    }

    pub fn set(&mut self, block: Name, places: impl IntoIterator<Item = [i32; 3]>) {
        self.arrange(|unit| {
            places.into_iter().try_for_each(|at| unit.set_block(BlockPos(at), block))
        });
    }

    pub fn try_act(&mut self, player: EntityId, action: &Value) -> Outcome {
        let account = self.world.entity(player).unwrap().avatar.as_ref().unwrap().account;
        let blame = Origin::player(account, 1).by(Name::new("action"));
        let (rules, json) = (self.world.plan().rules.clone(), action.to_string());
        self.world.act(&Alone, blame, 0, true, |unit| rules.action(unit, player, &json))
    }

    #[track_caller]
    pub fn act(&mut self, action: Value) {
        assert_eq!(self.try_act(self.ada, &action), Ok(()), "{action}");
    }

    #[track_caller]
    pub fn place(&mut self, block: Name, at: [i32; 3]) {
        self.act(json!({"type": "place", "at": at, "block": block}));
    }

    #[track_caller]
    pub fn refuses(&mut self, action: Value, expected: &str) {
        match self.try_act(self.ada, &action) {
            Err(Fault::Refused(reason)) => assert!(reason.contains(expected), "{action}: {reason}"),
            other => panic!("{action} gave {other:?}"),
        }
    }

    pub fn input(&mut self, player: EntityId, input: &Value) {
        let rules = self.world.plan().rules.clone();
        let input = rules.read_input(&input.to_string()).unwrap();
        self.arrange(|unit| rules.input(unit, player, &input));
    }

    /// Holds a direction for some ticks, and returns where that leads.
    pub fn walk(&mut self, direction: [f64; 2], ticks: u32) -> [f64; 3] {
        (0..ticks).for_each(|_| self.input(self.ada, &json!({"walk": direction})));
        self.player().position().into()
    }

    pub fn wait(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let log = self.world.seal();
            for span in log.spans() {
                self.history.extend(log.entries_of(span).iter().map(|it| (span.blame, it.clone())));
            }
            self.world.begin_tick();
            self.world.run_timers(&Alone);
            assert_eq!(self.world.take_failures(), []);
        }
    }

    /// Plays until nothing is scheduled.
    pub fn settle(&mut self) {
        for _ in 0..1000 {
            if self.world.timer_count() == 0 {
                return self.wait(1);
            }
            self.wait(1);
        }
        panic!("the world never comes to rest");
    }

    pub fn player(&self) -> &Entity {
        self.world.entity(self.ada).unwrap()
    }

    pub fn block(&self, at: [i32; 3]) -> Name {
        self.world.block(BlockPos(at)).unwrap()
    }

    /// Where `block` stands in place of the generated one, in order.
    pub fn built(&self, block: Name) -> Vec<[i32; 3]> {
        let mut found = Vec::new();
        for chunk in self.world.loaded_chunks() {
            let built = self.world.chunk(chunk).unwrap().blocks.built();
            found.extend(built.filter(|it| it.1 == block).map(|(index, _)| chunk.block(index).0));
        }
        found.sort();
        found
    }

    /// The position of each pile, and how much of `item` it holds.
    pub fn piles(&self, item: Name) -> Vec<([f64; 3], u64)> {
        let piles = self.world.dynamic_entities().filter(|(_, entity)| entity.kind == PILE);
        piles.map(|(_, pile)| (pile.position().into(), pile.contents.count(item))).collect()
    }

    pub fn total(&self, item: Name) -> u128 {
        self.world.census().items.0.get(&item).copied().unwrap_or(0)
    }

    pub fn scores(&mut self) -> Value {
        self.wait(1);
        self.world.slices()[&Name::new("match-score")].json()
    }

    /// The cause and author of the last change to a block.
    pub fn blame(&self, block: [i32; 3]) -> (&str, Origin) {
        let is_it = |entry: &Entry| matches!(entry, Entry::Block { at, .. } if at.0 == block);
        let (blame, _) = self.history.iter().rfind(|(_, entry)| is_it(entry)).unwrap();
        (blame.cause.as_str(), blame.origin)
    }
}

pub fn by_ada(cause: &str) -> (&str, Origin) {
    (cause, Origin::player("ada".parse().unwrap(), 1))
}
