//! The static world, which every zone derives from the seed and never stores.

use crate::{Blocks, ChunkPos, Entity, EntityId, Plan, Position, Random, Rules};

fn draw(seed: u64, size_m: u32, id: EntityId) -> (Position, Random) {
    let mut random = Random::keyed([seed, id.0]);
    let mut axis = || random.below(u64::from(size_m) * Position::PER_METRE as u64) as i32;
    (Position([axis(), 0, axis()]), random)
}

/// Where a static entity was generated, at height 0. Its zone is the owner of that place.
pub fn static_position(seed: u64, size_m: u32, id: EntityId) -> Position {
    draw(seed, size_m, id).0
}

fn generate(plan: &Plan, id: EntityId, at: Position, mut random: Random) -> Entity {
    let [x, _, z] = at.metres().to_array();
    let entity = plan.rules.scenery(x, z, &mut random);
    let mut entity = entity.unwrap_or_else(|fault| panic!("static entity {id}: {fault}"));
    // The engine chose x and z, and with them the zone. Scenery is plain and still.
    entity.transform.position.0 = [at.0[0], entity.transform.position.0[1], at.0[2]];
    Entity { id, active: false, transient: false, bones: 0, ..entity }
}

/// The static entities on the plan's zone's ground. Their ids count from 1 over the whole world.
pub(crate) fn share(plan: &Plan) -> impl Iterator<Item = Entity> {
    (1..=u64::from(plan.static_entities)).map(EntityId).filter_map(|id| {
        let (at, random) = draw(plan.seed, plan.map.size_m(), id);
        (plan.map.owner(at.chunk()) == plan.zone).then(|| generate(plan, id, at, random))
    })
}

pub(crate) fn terrain(rules: &dyn Rules, at: ChunkPos) -> Blocks {
    Blocks::generate(at, |x, z, column| rules.terrain(x, z, column))
}

/// A hash of a sample of the terrain and scenery. Only differences from them are stored, so a
/// journal must not be opened under a generator that gives another.
pub fn fingerprint(plan: &Plan) -> String {
    let mut hasher = blake3::Hasher::new();
    for id in (1..=32).map(EntityId) {
        let (at, random) = draw(plan.seed, plan.map.size_m(), id);
        crate::digest::feed(&mut hasher, &generate(plan, id, at, random));
        if id.0 <= 4 {
            crate::digest::feed(&mut hasher, &terrain(&*plan.rules, at.chunk()).to_runs());
        }
    }
    hasher.finalize().to_hex()[..16].into()
}
