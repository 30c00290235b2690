use crate::{summon, world};
use clumsy::{Deed, IMP};

const MISTAKES: [(Deed, &str); 6] = [
    (Deed::Misread, "field pokes: a stored value is not a"),
    (Deed::Panic, "panicked: oops"),
    (Deed::TouchTheDead, "there is no entity"),
    (Deed::MoveToNan, "NaN"),
    (Deed::SpawnForEver, "no room for more entities"),
    (Deed::ReadForEver, "endless loop"),
];

#[test]
fn a_mistake_in_an_update_is_undone_and_reported_with_its_hook_and_entity() {
    for (habit, words) in MISTAKES {
        let (mut world, ada) = world();
        let imp = summon(&mut world, ada, 60.0, habit);
        world.step(10);
        let failures = world.take_failures();
        let is_named =
            |it: &String| it.starts_with(&format!("update of entity {imp}")) && it.contains(words);
        assert!(failures.len() == 5 && failures.iter().all(is_named), "{failures:#?}");
        assert!(failures[4].contains("quarantined"));
        assert_eq!(world.entities(IMP).len(), 1);
        world.act(ada, Deed::Rest).unwrap();
    }
}

#[test]
#[should_panic(expected = "hooks failed")]
fn a_hook_that_fails_unnoticed_fails_the_test() {
    let (mut world, ada) = world();
    world.input(ada, Deed::Panic);
    world.step(2);
}

#[test]
fn a_player_who_leaves_returns_as_they_were_and_can_be_undone() {
    let (mut world, ada) = world();
    let imp = summon(&mut world, ada, 60.0, Deed::Rest);
    world.leave(ada);
    world.crash();
    world.rejoin(ada);
    assert_eq!(world.avatar(ada).position().x, 60.0);
    assert!(world.view(ada).entity(imp).is_some());
    world.undo(ada);
    assert!(world.entity(imp).is_none());
}

#[test]
fn a_mistake_in_an_input_is_reported_once() {
    let (mut world, ada) = world();
    world.input(ada, Deed::MoveToNan);
    world.step(10);
    let failures = world.take_failures();
    assert!(
        matches!(&failures[..], [only] if only.starts_with("input of entity")),
        "{failures:#?}"
    );
}
