//! A flat sandbox of four zones, with a border at x = 64.

use everzone_protocol::play::{ClientMessage, ServerMessage};
use everzone_sandbox::{Action, Config, Sandbox, Terrain, names::*};
use everzone_sim::{Cluster, Options, Player, steps};
use everzone_world::{BlockPos, Name, ZoneId};

/// On either side of the border, within reach of each other.
pub const WEST: [f64; 3] = [61.5, 1.0, 20.5];
pub const EAST: [f64; 3] = [66.5, 1.0, 20.5];
/// The blocks that touch across it.
pub const WEST_BLOCK: BlockPos = BlockPos([63, 1, 22]);
pub const EAST_BLOCK: BlockPos = BlockPos([64, 1, 22]);

pub fn sandbox() -> Cluster {
    sandbox_with(Options::default())
}

pub fn sandbox_with(options: Options) -> Cluster {
    Cluster::new::<Sandbox>(Config { terrain: Terrain::Flat, humanoid: true }, options)
}

/// The zones west and east of the border.
pub fn sides(cluster: &Cluster) -> [ZoneId; 2] {
    [WEST_BLOCK, EAST_BLOCK].map(|at| cluster.map().owner(at.chunk()))
}

pub fn join_at(cluster: &mut Cluster, name: &str, at: [f64; 3]) -> Player {
    let player = cluster.join(name);
    cluster.teleport(player, at);
    cluster.settle();
    player
}

pub fn place(at: BlockPos, block: Name) -> Action {
    Action::Place { at, block }
}

pub fn eat(count: u64) -> Action {
    Action::Eat { item: GOLD, count }
}

/// In the whole world.
pub fn gold(cluster: &mut Cluster) -> u128 {
    cluster.totals().0.get(&GOLD).copied().unwrap_or(0)
}

pub fn held(cluster: &Cluster, player: Player) -> u64 {
    cluster.avatar(player).contents.count(GOLD)
}

/// Sends an action under any id, and returns the server's next word.
pub fn act_as(cluster: &mut Cluster, player: Player, id: u64, action: Action) -> ServerMessage {
    let (told, action) = (cluster.told(player).len(), serde_json::to_value(action).unwrap());
    cluster.send_raw(player, &ClientMessage::Action { id, action });
    cluster.run_until(|it| it.told(player).len() > told);
    cluster.told(player)[told].clone()
}

/// Plays `begin` over and over, with a `fault` one step later each time, until the fault comes
/// after the end. `begin` returns the test for that end. `verify` sees each outcome once settled.
pub fn at_each_step<IsOver: Fn(&Cluster) -> bool>(
    cluster: &mut Cluster,
    mut begin: impl FnMut(&mut Cluster) -> IsOver,
    mut fault: impl FnMut(&mut Cluster),
    mut verify: impl FnMut(&mut Cluster),
) {
    steps::at_each_step(|steps| {
        let is_over = begin(cluster);
        steps.take(cluster, is_over);
        fault(cluster);
        cluster.settle();
        verify(cluster);
    })
}
