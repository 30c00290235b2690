use super::{round::*, *};

fn red_and_blue() -> (TestWorld, Player, Player) {
    let mut world = TestWorld::new::<Lobby>();
    let [ada, bob] = ["ada", "bob"].map(|name| world.join(name));
    for (player, action) in [(ada, Action::Host), (bob, Action::Join)] {
        world.act(player, action).unwrap();
        world.step_until(|world| world.view(player).slices.contains_key(&Score::ID));
    }
    (world, ada, bob)
}

fn go(world: &mut TestWorld, player: Player, to: DVec3) {
    world.teleport(player, to);
    world.step(2);
}

fn capture(world: &mut TestWorld, red: Player) {
    BASES.into_iter().rev().for_each(|base| go(world, red, base));
}

fn shown(world: &TestWorld, player: Player) -> [u32; 2] {
    world.view(player).slices[&Score::ID].decode::<Score>().unwrap().captures
}

#[test]
fn three_captures_win_a_medal_through_a_crash() {
    let (mut world, ada, bob) = red_and_blue();
    capture(&mut world, ada);
    world.crash();
    assert_eq!((shown(&world, bob), world.entities(FLAG).len()), ([1, 0], 2));
    (0..2).for_each(|_| capture(&mut world, ada));
    world.step_until(|world| world.view(ada).you.count(MEDAL) == 1);
    assert_eq!(world.total(MEDAL), 1);
}

#[test]
fn a_defender_sends_the_flag_home() {
    let (mut world, ada, bob) = red_and_blue();
    go(&mut world, ada, BASES[1]);
    go(&mut world, ada, DVec3::new(16.0, 1.0, 16.0));
    let carried = &world.view(bob).entity(world.entities(FLAG)[1].id).unwrap().entity;
    assert_eq!(carried.position().x, 16.0);
    assert_eq!(carried.contents.fields[&CARRIER.name].1.json(), world.id(ada).to_string());
    go(&mut world, bob, DVec3::new(17.0, 1.0, 16.0));
    assert_eq!(world.entities(FLAG)[1].position(), BASES[1]);
}

#[test]
fn a_rewind_takes_back_the_win_and_the_scoreboard() {
    let (mut world, ada, bob) = red_and_blue();
    go(&mut world, ada, BASES[1]);
    let carrying = world.mark(ada);
    go(&mut world, ada, BASES[0]);
    (0..2).for_each(|_| capture(&mut world, ada));
    assert_eq!(shown(&world, bob), [3, 0]);

    world.seek(carrying);
    assert_eq!(shown(&world, bob), [0, 0]);
    world.cancel();
    assert_eq!(shown(&world, bob), [3, 0]);
    world.seek(carrying);
    world.resume();
    world.step(400);
    assert_eq!(world.slice::<Score>(ada).unwrap().captures, [0, 0]);
    assert_eq!(world.entities(FLAG)[1].get(CARRIER), Some(world.id(ada)));
}

#[test]
fn a_round_keeps_nothing_that_a_rewind_would_miss() {
    let mut check = ReplayCheck::arena::<Lobby>((), ()).unwrap();
    let [ada, _] = ["ada", "bob"].map(|name| check.join(name));
    for (way, ticks) in [([0.0, -1.0], 13), ([1.0, 0.0], 80), ([-1.0, 0.0], 80)] {
        check.input(ada, way).unwrap();
        check.step(ticks);
    }
    assert_eq!(check.snapshot::<Score>().unwrap().captures, [1, 0]);
    check.verify().unwrap();
}
