//! Seeded property runs, and a replica with something in view.

use everzone_protocol::{Replica, play::ServerMessage, view::*};
use everzone_world::*;
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngSeed, TestRunner},
};

pub const WEST: ChunkPos = ChunkPos([0, 0]);
pub const EAST: ChunkPos = ChunkPos([1, 0]);
pub const WOLF: EntityId = EntityId(1 << 44);

pub fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let rng_seed = RngSeed::Fixed(1);
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let passed = TestRunner::new(config).run(&strategy, |value| {
        test(value);
        Ok(())
    });
    passed.unwrap_or_else(|failure| panic!("{failure}"));
}

pub fn changes(zone: u32, cell: ChunkPos, change: Change) -> ServerMessage {
    ServerMessage::Changes { zone: ZoneId(zone), cell, changes: vec![change] }
}

/// The wolf, which has bones, enters slot 0 of a zone.
pub fn enter(zone: u32, cell: ChunkPos, crossings: u32) -> ServerMessage {
    let entity = Spawn::new(Name::new("wolf"), cell.block(64).centre()).humanoid().build();
    let entity = Entity { id: WOLF, crossings, ..entity.unwrap() };
    changes(zone, cell, Change::Enter(Box::new(EntityView::of(0, &entity))))
}

/// Sees both cells, with the wolf in the west one and in zone 0.
pub fn replica() -> Replica {
    let mut replica = Replica::default();
    replica.apply(&ServerMessage::View { centre: WEST, radius: 1 }).unwrap();
    replica.apply(&enter(0, WEST, 0)).unwrap();
    replica
}
