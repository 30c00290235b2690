//! An entity's own hooks, when they change things past a border.

use crate::{summon, world};
use clumsy::{CROP, Deed, POKES};
use everzone::{BlockPos, EntityId, TestWorld};

fn pokes(world: &TestWorld, id: EntityId) -> u32 {
    world.entity(id).unwrap().get(POKES).unwrap_or(0)
}

#[test]
fn two_entities_on_either_side_change_each_other() {
    let (mut world, ada) = world();
    let imps = [63.0, 65.0].map(|x| summon(&mut world, ada, x, Deed::Poke(3.0)));
    world.step(40);
    assert!(imps.iter().all(|&imp| pokes(&world, imp) > 20));
}

#[test]
fn an_input_changes_what_is_past_the_border() {
    let (mut world, ada) = world();
    let imp = summon(&mut world, ada, 65.0, Deed::Rest);
    world.teleport(ada, [63.0, 1.0, 20.0]);
    world.input(ada, Deed::Poke(3.0));
    world.step(40);
    assert!(pokes(&world, imp) > 20);
}

#[test]
fn an_update_that_can_finish_on_neither_side_is_reported_and_changes_nothing() {
    let (mut world, ada) = world();
    let bystanders = [62.0, 66.0].map(|x| summon(&mut world, ada, x, Deed::Rest));
    let imp = summon(&mut world, ada, 63.0, Deed::Poke(4.0));
    world.step(400);
    let advice =
        format!("update of entity {imp} was undone: it keeps changing things on both sides");
    let failures = world.take_failures();
    assert!(
        !failures.is_empty() && failures.iter().all(|it| it.starts_with(&advice)),
        "{failures:#?}"
    );
    assert_eq!(bystanders.map(|it| pokes(&world, it)), [0, 0]);
}

#[test]
fn an_update_that_reaches_too_far_is_told_to_send() {
    let (mut world, ada) = world();
    summon(&mut world, ada, 65.0, Deed::Rest);
    summon(&mut world, ada, 46.0, Deed::Poke(19.5));
    world.step(10);
    assert!(world.take_failures()[0].contains("over 12 m away; use Unit::send"));
}

#[test]
fn a_wide_query_waits_once_for_all_that_it_lacks() {
    let (mut world, ada) = world();
    let imp = summon(&mut world, ada, 60.0, Deed::Rest);
    world.input(ada, Deed::Poke(128.0));
    world.step(5);
    assert!(pokes(&world, imp) > 0);
}

#[test]
fn a_crop_past_the_border_is_reaped_once() {
    let (mut world, ada) = world();
    let at = BlockPos([66, 1, 8]);
    world.act(ada, Deed::Sow(vec![at])).unwrap();
    world.teleport(ada, [8.0, 1.0, 8.0]);
    world.teleport(ada, [62.0, 1.0, 8.0]);
    world.input(ada, Deed::Reap(at));
    world.step(40);
    assert_eq!(world.avatar(ada).count(CROP), 1);
}

#[test]
fn a_message_sets_blocks_on_both_sides_and_changes_what_is_past_the_border() {
    let (mut world, ada) = world();
    let (imp, places) = (summon(&mut world, ada, 65.0, Deed::Rest), [[65, 1, 8], [62, 1, 8]]);
    for deed in [Deed::Sow(places.map(BlockPos).into()), Deed::Poke(3.0)] {
        world.teleport(ada, [8.0, 1.0, 8.0]);
        world.teleport(ada, [63.0, 1.0, 20.0]);
        world.act(ada, Deed::Later(deed.into())).unwrap();
        world.step(40);
    }
    assert_eq!((places.map(|at| world.block(at)), pokes(&world, imp)), ([CROP; 2], 1));
}
