//! Goods go back to where they were, and none is ever made or lost.

use crate::harness::*;
use everzone_world::Totals;

/// Bob has a chest with 30 gold.
fn bank() -> (Cluster, Player, Player) {
    let (mut cluster, ada, bob) = sandbox();
    cluster.give(bob, GOLD, 30);
    cluster.play(bob, [place(SPOT, CHEST), put(SPOT, 30)]);
    (cluster, ada, bob)
}

#[test]
fn totals_hold_when_a_take_meets_the_undo_that_removes_its_chest() {
    let (mut cluster, ada, bob) = sandbox();
    let mut outcomes = Vec::new();
    for ticks in 0..26 {
        cluster.give(ada, GOLD, 10);
        cluster.play(ada, [place(SPOT, CHEST), put(SPOT, 10)]);
        let before = [ada, bob].map(|player| cluster.held(player));
        let job = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
        cluster.run_ticks(ticks);
        let taken = if cluster.act(bob, take(SPOT, 4)).is_ok() { 4 } else { 0 };
        let job = cluster.finish_job(job);
        assert_eq!((cluster.block(SPOT), job.shortfall), (AIR, gold(taken.into())));
        assert_eq!(
            [ada, bob].map(|it| cluster.held(it)),
            [before[0] + 10 - taken, before[1] + taken]
        );
        assert_eq!(cluster.totals(), gold(10 * u128::from(ticks + 1)));
        outcomes.push(taken);
    }
    assert!(outcomes.contains(&0) && outcomes.contains(&4), "{outcomes:?}");
}

#[test]
fn a_broken_chest_comes_back_with_its_contents_slot_for_slot() {
    let (mut cluster, ada, bob) = bank();
    cluster.give(bob, GEM, 5);
    cluster.play(bob, [Action::Put { at: SPOT, item: GEM, count: 5 }]);
    let chest = cluster.look(SPOT);
    let blast = SPOT.offset([1, 0, 0]);
    for grief in [
        vec![dig(SPOT)],
        vec![
            dig(SPOT),
            Action::Pickup { item: GEM, count: 5 },
            Action::Pickup { item: GOLD, count: 9 },
        ],
        vec![place(blast, TNT), Action::Ignite { at: blast }],
    ] {
        cluster.play(ada, grief);
        cluster.calm();
        assert_eq!(cluster.block(SPOT), AIR);
        let job = cluster.undo(by("ada"));
        assert_eq!((cluster.look(SPOT), job.shortfall), (chest.clone(), Totals::default()));
        assert_eq!((cluster.count(PILE), cluster.held(ada)), (0, 0));
    }
}

/// Of 30, Ada keeps 15, stashes 10 in another zone and eats 5, and then logs off.
fn robbed() -> (Cluster, Player) {
    let (mut cluster, ada, _) = bank();
    cluster.play(ada, [take(SPOT, 30)]);
    cluster.teleport(ada, AFAR);
    let eat = Action::Eat { item: GOLD, count: 5 };
    cluster.play(ada, [place(FAR_SPOT, CHEST), put(FAR_SPOT, 10), eat]);
    cluster.leave(ada);
    let id = cluster.id_of(ada);
    cluster.run_until(|it| it.worlds().all(|world| world.entity(id).is_none()));
    (cluster, ada)
}

#[test]
fn goods_are_recovered_from_an_offline_thief_and_their_stash_and_what_was_eaten_is_reported() {
    // The second filter selects the theft alone, so the stash has to be found.
    for (filter, stash) in
        [(by("ada"), None), (Filter { near: Some((SPOT, 0)), ..by("ada") }, Some(0))]
    {
        let (mut cluster, ada) = robbed();
        let job = cluster.undo(filter);
        assert_eq!((&job.repaid, &job.shortfall), (&gold(25), &gold(5)));
        assert_eq!((cluster.stored(SPOT), cluster.stored(FAR_SPOT)), (Some(25), stash));
        assert_eq!(cluster.held(ada), 0);

        cluster.redo(&job);
        assert_eq!((cluster.stored(SPOT), cluster.stored(FAR_SPOT)), (Some(0), Some(10)));
        assert_eq!(cluster.held(ada), 15);
    }
}

#[test]
fn a_recovery_survives_a_kill_of_any_zone_at_any_tick() {
    let (mut cluster, ada) = robbed();
    for ticks in 0..32 {
        let job = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
        cluster.run_ms(ticks * 37);
        assert_eq!(cluster.totals(), gold(25));
        cluster.restart_all();
        let job = cluster.finish_job(job);
        assert_eq!(
            (cluster.stored(SPOT), cluster.held(ada), job.shortfall),
            (Some(25), 0, gold(5))
        );
        cluster.run_job(Work::Redo(job.id), false);
    }
}

#[test]
fn goods_that_were_seized_from_a_stash_are_not_owed_to_the_thief_later() {
    let (mut cluster, ada, bob) = bank();
    let shared = SPOT.offset([1, 0, 0]);
    cluster.play(bob, [take(SPOT, 20), place(shared, CHEST), put(shared, 20)]);
    cluster.play(ada, [take(SPOT, 10), put(shared, 10)]);
    cluster.undo(Filter { near: Some((SPOT, 0)), ..by("ada") });
    cluster.undo(by("ada"));
    assert_eq!((cluster.stored(SPOT), cluster.stored(shared)), (Some(10), Some(20)));
    assert_eq!(cluster.held(ada), 0);
}

#[test]
fn what_has_passed_to_another_player_stays_with_them() {
    let (mut cluster, ada, _) = bank();
    let cyd = join_at(&mut cluster, "cyd", BORDER);
    cluster.play(ada, [take(SPOT, 10), Action::Drop { item: GOLD, count: 4 }]);
    cluster.play(cyd, [Action::Pickup { item: GOLD, count: 4 }]);
    let job = cluster.undo(by("ada"));
    assert_eq!((cluster.stored(SPOT), cluster.held(cyd), job.shortfall), (Some(26), 4, gold(4)));
}

#[test]
fn a_deposit_keeps_the_chest_that_it_is_in() {
    let (mut cluster, ada, bob) = sandbox();
    [ada, bob].into_iter().for_each(|player| cluster.give(player, GOLD, 5));
    cluster.play(ada, [place(SPOT, CHEST), put(SPOT, 5)]);
    cluster.play(bob, [put(SPOT, 3)]);
    assert_eq!(cluster.undo(by("ada")).tally.conflicts, [conflict(SPOT, "bob")]);
    assert_eq!((cluster.stored(SPOT), cluster.held(ada)), (Some(3), 5));
    cluster.undo(by("bob"));
    assert_eq!((cluster.block(SPOT), cluster.held(bob)), (AIR, 5));
}

#[test]
fn goods_whose_chest_is_gone_go_to_whoever_put_them_there() {
    let (mut cluster, ada, bob) = bank();
    cluster.play(ada, [take(SPOT, 30)]);
    cluster.play(bob, [dig(SPOT)]);
    cluster.undo(by("ada"));
    assert_eq!((cluster.block(SPOT), cluster.held(ada), cluster.held(bob)), (AIR, 0, 30));
}

#[test]
fn goods_go_back_to_the_thief_if_their_chest_goes_while_they_are_under_way() {
    let (mut cluster, ada, bob) = bank();
    cluster.play(ada, [take(SPOT, 30)]);
    cluster.teleport(ada, AFAR);
    let job = cluster.start_job(Work::Undo(by("ada")), false).unwrap();
    cluster.job_when(job, |job| job.stage == Stage::Collecting);
    cluster.play(bob, [dig(SPOT)]);
    let job = cluster.finish_job(job);
    assert_eq!((job.shortfall, job.escrow, cluster.held(ada)), (gold(30), gold(0), 30));
}

#[test]
fn a_pile_that_was_picked_up_comes_back_under_its_id() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.give(bob, GOLD, 6);
    cluster.play(bob, [Action::Drop { item: GOLD, count: 6 }]);
    cluster.calm();
    let dropped = cluster.digests();
    cluster.play(ada, [Action::Pickup { item: GOLD, count: 6 }]);
    cluster.undo(by("ada"));
    assert_eq!((cluster.count(PILE), cluster.held(ada)), (1, 0));
    // Every other zone is as it was, and the pile can be undone in its turn.
    assert_eq!(cluster.digests()[1..], dropped[1..]);
    cluster.undo(by("bob"));
    assert_eq!((cluster.count(PILE), cluster.held(bob)), (0, 6));
}

/// Cyd puts a chest where one has stood, with 5 gold of her own.
fn move_in(cluster: &mut Cluster, at: BlockPos) {
    let cyd = join_at(cluster, "cyd", BORDER);
    cluster.give(cyd, GOLD, 5);
    cluster.play(cyd, [place(at, CHEST), put(at, 5)]);
}

#[test]
fn a_strangers_chest_in_place_of_the_robbed_one_is_not_paid() {
    let (mut cluster, ada, bob) = bank();
    cluster.play(ada, [dig(SPOT), Action::Pickup { item: GOLD, count: 30 }]);
    move_in(&mut cluster, SPOT);
    cluster.undo(by("ada"));
    assert_eq!((cluster.stored(SPOT), cluster.held(ada), cluster.held(bob)), (Some(5), 0, 30));
}

#[test]
fn a_strangers_chest_in_place_of_a_deposit_or_a_stash_does_not_pay() {
    // The second filter selects the theft alone, which makes the deposit a stash.
    for filter in [by("ada"), Filter { near: Some((SPOT, 0)), ..by("ada") }] {
        let (mut cluster, ada, bob) = bank();
        let next = SPOT.offset([1, 0, 0]);
        cluster.play(bob, [place(next, CHEST)]);
        cluster.play(ada, [take(SPOT, 10), put(next, 10)]);
        cluster.play(bob, [take(next, 10), dig(next)]);
        move_in(&mut cluster, next);
        assert_eq!((cluster.undo(filter).shortfall, cluster.stored(next)), (gold(10), Some(5)));
    }
}
