use crate::stage::{Stage, by_ada};
use everzone_sandbox::names::*;
use serde_json::json;

const HERE: [i32; 3] = [16, 1, 16];

fn ignite(stage: &mut Stage, at: [i32; 3]) {
    stage.act(json!({"type": "ignite", "at": at}));
}

#[test]
fn tnt_goes_off_after_two_seconds_and_clears_three_metres_in_every_chunk() {
    let mut stage = Stage::flat();
    stage.place(TNT, HERE);
    ignite(&mut stage, HERE);
    stage.wait(39);
    assert_eq!(stage.block(HERE), TNT);
    stage.wait(1);
    assert_eq!(stage.block(HERE), AIR);
    stage.settle();
    // The sphere's three layers that lie in the ground.
    assert_eq!(stage.built(AIR).len(), 25 + 21 + 1);
    assert_eq!(stage.blame([14, 0, 14]), by_ada("explosion"));
}

#[test]
fn a_spare_fuse_does_not_set_off_the_tnt_that_replaces_its_own() {
    let mut stage = Stage::flat();
    stage.place(TNT, HERE);
    ignite(&mut stage, HERE);
    stage.wait(20);
    ignite(&mut stage, HERE);
    stage.wait(25);
    stage.place(TNT, HERE);
    stage.settle();
    assert_eq!(stage.block(HERE), TNT);
}

#[test]
fn a_chain_of_tnt_runs_to_the_worlds_edge_and_stays_its_lighters() {
    let mut stage = Stage::flat();
    stage.set(TNT, [16, 19, 22, 25, 28, 31, 12].map(|x| [x, 1, 16]));
    ignite(&mut stage, HERE);
    stage.settle();
    assert_eq!(stage.built(TNT), [[12, 1, 16]]);
    assert_eq!(stage.blame([31, -2, 16]), by_ada("explosion"));
}

#[test]
fn fire_spreads_through_touching_wood_and_burns_out() {
    let mut stage = Stage::flat();
    stage.set(WOOD, [HERE, [15, 1, 16], [15, 2, 16], [15, 2, 15], [18, 1, 16]]);
    ignite(&mut stage, HERE);
    stage.place(FIRE, [20, 1, 20]);
    assert_eq!(stage.built(FIRE), [HERE, [20, 1, 20]]);
    stage.settle();
    assert_eq!((stage.built(WOOD), stage.built(FIRE)), (vec![[18, 1, 16]], vec![]));
    assert_eq!(stage.blame([15, 2, 15]), by_ada("fire"));
}

#[test]
fn water_stays_put_on_open_ground_until_a_hole_opens_beside_it() {
    let mut stage = Stage::flat();
    stage.place(WATER, HERE);
    stage.settle();
    assert_eq!(stage.built(WATER), [HERE]);
    for at in [[16, 0, 16], [15, 0, 16], [12, 0, 16]] {
        stage.act(json!({"type": "break", "at": at}));
    }
    stage.settle();
    assert_eq!(stage.built(WATER), [[15, 0, 16], [16, 0, 16], HERE]);
    assert_eq!(stage.blame([15, 0, 16]), by_ada("water"));
}

#[test]
fn water_fills_a_crater_that_it_touches() {
    let mut stage = Stage::flat();
    stage.set(WATER, [[19, 0, 16]]);
    stage.place(TNT, HERE);
    ignite(&mut stage, HERE);
    stage.settle();
    assert_eq!((stage.built(AIR), stage.built(WATER).len()), (vec![], 1 + 47));
}

#[test]
fn a_flood_falls_and_spreads_only_so_far() {
    let mut stage = Stage::flat();
    stage.set(AIR, (0..32).map(|x| [x, 0, 16]));
    stage.place(WATER, HERE);
    stage.settle();
    let trench = stage.built(WATER).into_iter().filter(|at| at[1] == 0).map(|at| at[0]);
    assert_eq!(trench.collect::<Vec<_>>(), (9..=23).collect::<Vec<_>>());
}
