//! What a game's author meets: in tests, and in their own program.

#[cfg(unix)]
mod binary;
mod borders;
#[cfg(target_os = "linux")]
mod faults;
mod mistakes;
#[cfg(unix)]
mod program;

use clumsy::{Clumsy, Deed, IMP};
use everzone::{EntityId, Player, TestWorld};

/// With no scenery, and a player near the border at x = 64.
fn world() -> (TestWorld, Player) {
    let mut world = TestWorld::with::<Clumsy<1>>("world.static_entities = 0");
    let ada = world.join("ada");
    world.teleport(ada, [60.0, 1.0, 8.0]);
    (world, ada)
}

fn summon(world: &mut TestWorld, player: Player, x: f64, habit: Deed) -> EntityId {
    let at = [x, 1.0, 20.0];
    world.act(player, Deed::Summon(at, habit.into())).unwrap();
    world.entities(IMP).iter().rfind(|it| it.position() == at.into()).unwrap().id
}
