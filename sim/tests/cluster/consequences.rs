//! Explosions, fire and water cross borders with their author.

use crate::harness::*;
use everzone_sandbox::{Action, names::*};
use everzone_sim::{Cluster, Player};
use everzone_world::{Author, BlockPos, Entry, Filter, Name};

/// Waits until `at` is `block`, and asserts that history blames that on Ada and on `cause`.
fn assert_blamed(cluster: &mut Cluster, ada: Player, at: BlockPos, block: Name, cause: &str) {
    cluster.run_until(|it| it.replica(ada).block(at) == Some(block));
    let filter = Filter { near: Some((at, 0)), ..Filter::default() };
    let edits = cluster.journal(cluster.map().owner(at.chunk())).history(&filter, None, 9).unwrap();
    let edit =
        edits.iter().find(|it| matches!(it.entry, Entry::Block { after, .. } if after == block));
    let blame = edit.expect("the edit is in history").blame;
    assert_eq!(blame.origin.author, Author::Player("ada".parse().unwrap()));
    assert_eq!(blame.cause.as_str(), cause);
}

/// Ada is in the west. What Bob builds is in the east.
fn neighbours(bobs: &[Action]) -> (Cluster, Player) {
    let mut cluster = sandbox();
    let (ada, bob) = (join_at(&mut cluster, "ada", WEST), join_at(&mut cluster, "bob", EAST));
    bobs.iter().for_each(|action| _ = cluster.act(bob, action).unwrap());
    (cluster, ada)
}

#[test]
fn a_chain_of_blasts_stays_its_lighters_across_a_border_and_restarts() {
    let second = EAST_BLOCK.offset([2, 0, 0]);
    // Restarts fall in the first fuse, around the first blast, and in the second fuse.
    for restart_after in [None, Some(20), Some(39), Some(40), Some(41), Some(43)] {
        let (mut cluster, ada) = neighbours(&[place(second, TNT)]);
        cluster.act(ada, place(WEST_BLOCK, TNT)).unwrap();
        cluster.act(ada, Action::Ignite { at: WEST_BLOCK }).unwrap();
        if let Some(ticks) = restart_after {
            cluster.run_ticks(ticks);
            sides(&cluster).into_iter().for_each(|zone| cluster.restart(zone));
        }
        // Only the second reaches this far.
        assert_blamed(&mut cluster, ada, second.offset([2, -1, 0]), AIR, "explosion");
        assert_blamed(&mut cluster, ada, EAST_BLOCK.offset([0, -1, 0]), AIR, "explosion");
    }
}

#[test]
fn fire_crosses_a_border_with_its_author() {
    let further = EAST_BLOCK.offset([1, 0, 0]);
    let (mut cluster, ada) = neighbours(&[place(EAST_BLOCK, WOOD), place(further, WOOD)]);
    cluster.act(ada, place(WEST_BLOCK, FIRE)).unwrap();
    assert_blamed(&mut cluster, ada, further, FIRE, "fire");
}

#[test]
fn water_crosses_a_border_with_its_author_once_the_zone_is_back() {
    let [west, east] = [WEST_BLOCK, EAST_BLOCK].map(|at| at.offset([0, -1, 0]));
    let (mut cluster, ada) = neighbours(&[Action::Break { at: east }]);
    cluster.act(ada, Action::Break { at: west }).unwrap();
    cluster.run_ticks(20);
    cluster.kill(sides(&cluster)[1]);
    cluster.act(ada, place(west, WATER)).unwrap();
    cluster.run_ticks(40);
    cluster.heal();
    assert_blamed(&mut cluster, ada, east, WATER, "water");
}
