use super::*;

fn hunted_at(place: [f64; 3]) -> (TestWorld, Player, EntityId) {
    let mut world = TestWorld::with::<Wilds>("game.pack = 1");
    let ada = world.join("ada");
    world.teleport(ada, place);
    world.step_until(|world| !world.entities(WOLF).is_empty());
    let wolf = world.entities(WOLF)[0].id;
    (world, ada, wolf)
}

#[test]
fn a_wolf_chases_a_player_over_a_border_and_through_a_crash() {
    let (mut world, ada, wolf) = hunted_at([30.0, 1.0, 30.0]);
    world.input(ada, [1.0, 0.0]);
    world.step_until(|world| world.avatar(ada).position().x > 70.0);
    world.crash();
    world.step_until(|world| world.avatar(ada).position().x > 110.0);
    world.input(ada, [0.0, 0.0]);

    let health = world.avatar(ada).get(HEALTH);
    world.step_until(|world| world.avatar(ada).get(HEALTH) < health);
    assert!(world.entity(wolf).unwrap().position().x > 105.0);
    assert_eq!(world.entities(WOLF).len(), 1);
}

#[test]
fn a_wolf_eats_a_player_who_stands_on_a_border_and_everyone_hears() {
    for x in [63.0, 65.0] {
        let (mut world, ada, _) = hunted_at([x, 1.0, 100.0]);
        world.step_until(|world| !world.messages::<String>(ada, EATEN).is_empty());
        assert_eq!(world.messages::<String>(ada, EATEN), ["ada"]);
        assert_eq!(world.avatar(ada).position(), CAMP.into());
    }
}

#[test]
fn a_stone_kills_a_wolf_for_its_pelt() {
    let (mut world, ada, wolf) = hunted_at([60.0, 1.0, 60.0]);
    let at = world.entity(wolf).unwrap().position();
    world.act(ada, Action::Throw { toward: [at.x, at.z] }).unwrap();
    assert_eq!(world.act(ada, Action::Throw { toward: [0.0; 2] }), Err("catch your breath".into()));
    world.step_until(|world| world.avatar(ada).count(PELT) == 1);
    assert!(world.entity(wolf).is_none() && world.entities(STONE).is_empty());
}
