use super::*;

#[test]
fn a_gem_buys_a_block_that_survives_a_crash() {
    let mut world = TestWorld::new::<Rules>();
    let ada = world.join("ada");
    let refusal = world.act(ada, Action::Build { at: BlockPos([10, 1, 10]) }).unwrap_err();
    assert!(refusal.contains("gem"), "{refusal}");

    world.input(ada, [1.0, 0.0]);
    world.step_until(|world| world.avatar(ada).count(GEM) > 0);
    world.input(ada, [0.0, 0.0]);
    world.teleport(ada, [8.0, 1.0, 8.0]);
    world.act(ada, Action::Build { at: BlockPos([10, 1, 10]) }).unwrap();

    world.crash();
    assert_eq!(world.block([10, 1, 10]), Name::new("brick"));
}
