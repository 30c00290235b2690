//! Water, blasts, fire and what entities do go with the action that began them.

use crate::{harness::*, yard::*};

#[test]
fn ground_that_was_dug_and_flooded_is_whole_and_dry_but_for_anothers_block() {
    let (mut cluster, ada, bob) = sandbox();
    let (pond, trench) =
        (BlockPos([60, 0, 22]), cube(BlockPos([61, 0, 22]), BlockPos([66, 0, 22])));
    cluster.play(bob, [dig(pond), place(pond, WATER)]);
    cluster.calm();
    cluster.play(ada, trench.iter().rev().map(|&at| dig(at)));
    cluster.calm();
    assert_eq!(cluster.blocks(&trench), [WATER; 6]);
    cluster.play(bob, [place(trench[4], WOOD)]);

    let job = cluster.undo(by("ada"));
    cluster.calm();
    assert_eq!(cluster.blocks(&trench), [DIRT, DIRT, DIRT, DIRT, WOOD, DIRT]);
    assert_eq!(
        (cluster.block(pond), job.tally.conflicts),
        (WATER, vec![conflict(trench[4], "bob")])
    );
}

#[test]
fn a_chain_of_blasts_over_a_border_and_a_restart_is_mended_and_anothers_crater_is_not() {
    let (mut cluster, ada, bob) = sandbox();
    let chain = [62, 65, 68].map(|x| BlockPos([x, 1, 23]));
    let bobs = BlockPos([62, 1, 15]);
    cluster.play(bob, chain[1..].iter().chain([&bobs]).map(|&at| place(at, TNT)));
    cluster.play(ada, [place(chain[0], TNT)]);
    cluster.run_ticks(2);
    let since_ms = Some(cluster.now_ms());
    cluster.play(ada, [Action::Ignite { at: chain[0] }]);
    cluster.play(bob, [Action::Ignite { at: bobs }]);
    let until_ms = Some(cluster.now_ms());
    cluster.restart_all();
    cluster.calm();
    let ground = cube(BlockPos([58, -2, 20]), BlockPos([72, 0, 26]));
    assert!(cluster.blocks(&ground).iter().filter(|&&it| it == AIR).count() > 60);

    // Only the lighting is in this time and place.
    cluster.undo(Filter { since_ms, until_ms, near: Some((chain[0], 0)), ..by("ada") });
    assert!(cluster.blocks(&ground).iter().all(|&it| it == DIRT));
    assert_eq!(chain.map(|at| cluster.look(at)), [(); 3].map(|()| (TNT, None)));
    assert_eq!(cluster.blocks(&[bobs, bobs.offset([0, -1, 0])]), [AIR; 2]);
}

/// Bob's, across the border.
fn house(cluster: &mut Cluster, bob: Player) -> Vec<BlockPos> {
    let house = cube(BlockPos([59, 1, 23]), BlockPos([68, 2, 24]));
    cluster.play(bob, house.iter().map(|&at| place(at, WOOD)));
    house
}

#[test]
fn a_fire_that_is_undone_while_it_burns_stays_out_and_the_house_is_whole() {
    let (mut cluster, ada, bob) = sandbox();
    let house = house(&mut cluster, bob);
    // The job meets the fire before it crosses the border, as it does, and after.
    for ticks in [5, 33, 36, 39, 42, 45, 70] {
        cluster.play(ada, [Action::Ignite { at: house[0] }]);
        cluster.run_ticks(ticks);
        assert!(cluster.worlds().any(|world| world.timer_count() > 0));
        cluster.run_job(Work::Undo(by("ada")), false);
        cluster.run_ticks(1000);
        assert_eq!(cluster.blocks(&house), [WOOD; 40], "after {ticks} ticks");
    }
}

#[test]
fn an_effect_that_was_held_up_in_the_mail_is_dropped_when_it_arrives() {
    let (mut cluster, ada, bob) = sandbox();
    let [near, over] = [BlockPos([64, 1, 62]), BlockPos([64, 1, 64])];
    let between = BlockPos([64, 1, 63]);
    for player in [ada, bob] {
        cluster.teleport(player, [66.5, 1.0, 60.5]);
    }
    cluster.play(bob, [near, between, over].map(|at| place(at, WOOD)));
    cluster.play(ada, [Action::Ignite { at: near }]);
    let [from, to] = [near, over].map(|at| cluster.map().owner(at.chunk()));
    cluster.stall(from, to);
    cluster.run_ticks(30);
    assert!(cluster.zone(from).unwrap().status().mail_backlog > 0);
    cluster.run_job(Work::Undo(by("ada")), false);
    cluster.heal();
    cluster.calm();
    assert_eq!(cluster.blocks(&[near, between, over]), [WOOD; 3]);
}

#[test]
fn a_redo_lets_an_interrupted_fuse_burn_on() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, TNT), Action::Ignite { at: SPOT }]);
    let job = cluster.run_job(Work::Undo(by("ada")), false);
    cluster.calm();
    assert_eq!(cluster.blocks(&[SPOT, SPOT.offset([0, -1, 0])]), [AIR, DIRT]);
    cluster.run_job(Work::Redo(job.id), false);
    cluster.calm();
    assert_eq!(cluster.block(SPOT.offset([0, -1, 0])), AIR);
}

#[test]
fn a_filter_that_matches_only_consequences_leaves_the_rest_of_their_chain() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, TNT), Action::Ignite { at: SPOT }]);
    cluster.calm();
    let [inside, outside] = [SPOT.offset([2, -1, 0]), SPOT.offset([1, -1, 0])];
    cluster.undo(Filter { near: Some((inside, 0)), ..Filter::default() });
    assert_eq!(cluster.blocks(&[inside, outside]), [DIRT, AIR]);
}

#[test]
fn an_active_entity_does_no_more_harm_while_it_is_being_undone() {
    for transient in [false, true] {
        let (mut cluster, ada, _) = yard(Options::default());
        cluster.play(ada, [Chore::Mole { transient }]);
        cluster.run_ticks(10);
        assert!(cluster.run_job(Work::Undo(by("ada")), false).tally.applied >= 20);
        cluster.run_ticks(10);
        assert_eq!(cluster.count(MOLE), 0);
        assert!(!cluster.blocks(&hill()).contains(&STONE));
    }
}

#[test]
fn undoing_one_deed_of_an_entity_leaves_the_rest_and_lets_it_go_on() {
    let (mut cluster, ada, _) = yard(Options::default());
    cluster.play(ada, [Chore::Mole { transient: false }]);
    cluster.run_ticks(10);
    let heaped = |it: &mut Cluster| it.history(Filter { cause: Some(HEAP), ..by("ada") });
    let near = Some((heaped(&mut cluster)[0].edit.at, 0));
    let job = cluster.run_job(Work::Undo(Filter { near, ..by("ada") }), false);
    assert_eq!((job.tally.applied, cluster.count(MOLE)), (1, 1));
    let before = heaped(&mut cluster).len();
    cluster.run_ticks(5);
    assert!(heaped(&mut cluster).len() > before);
}
