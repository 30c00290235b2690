//! What the setters refuse.

use crate::{game::*, harness::*, strategies::*};
use everzone_world::{limits::*, *};

#[test]
fn litter_cannot_take_the_players_slots_and_a_full_zone_refuses_a_spawn_whole() {
    let mut sim = Sim::new();
    assert_eq!(sim.world.dynamic_count(), 56);
    let (wolf, Slots { total, for_players }) = (Spawn::new(WOLF, MIDDLE), plan().slots);
    (0..total - for_players - 55).for_each(|_| _ = sim.spawn(wolf.clone()));
    let before = state(&sim.world);
    assert_refused(sim.run(|unit| unit.spawn(wolf.clone().humanoid())), "no room");
    assert_eq!(state(&sim.world), before);
    (0..55).for_each(|_| _ = sim.spawn(wolf.clone()));
    assert_refused(sim.run(|unit| unit.spawn(wolf)), "no room");
    assert!(sim.world.has_room(56, true) && !sim.world.has_room(57, true));
    sim.play(&[Step::LogInOrOut]);
    assert!(sim.world.has_room(for_players, true) && !sim.world.has_room(1, false));
}

#[test]
fn a_humanoid_takes_56_ids() {
    let mut sim = Sim::new();
    assert_eq!(sim.spawn(Spawn::new(WOLF, MIDDLE)).0, sim.player.0 + 56);
}

#[test]
fn places_that_are_not_finite_or_not_in_the_world_are_refused() {
    let mut sim = Sim::new();
    let (player, before, still) = (sim.player, state(&sim.world), Rotation::default());
    let wild = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, f64::MIN, 4_194_320.0];
    for (axis, edges) in [[-0.01, 64.0], [-64.01, 192.0], [-0.01, 63.9999]].iter().enumerate() {
        for &value in wild.iter().chain(edges) {
            let mut to = MIDDLE;
            to[axis] = value;
            assert_refused(sim.run(|unit| unit.move_to(player, to, still)), "outside");
            assert_refused(sim.run(|unit| unit.teleport(player, to)), "outside");
            assert_refused(sim.run(|unit| unit.spawn(Spawn::new(WOLF, to))), "outside");
            assert_refused(sim.run(|unit| unit.spawn_at_owner(Spawn::new(WOLF, to))), "outside");
            assert_refused(sim.run(|unit| unit.emit(to, WOLF, &1)), "outside");
        }
    }
    for value in wild {
        let to = DVec3::splat(value);
        assert_refused(sim.run(|unit| unit.pose(player, 0, to, still)), "outside");
        assert_refused(sim.run(|unit| unit.entities_near(to, 1.0).map(drop)), "outside");
        assert_refused(sim.run(|unit| unit.entities_near(MIDDLE, value).map(drop)), "radius");
    }
    assert_refused(Spawn::new(WOLF, MIDDLE).rotation([0.0, f64::NAN, 0.0]).build(), "rotation");
    assert_refused(Rotation::from_quat(DQuat::from_array([0.0; 4])), "rotation");
    assert_eq!(state(&sim.world), before);
}

#[test]
fn blocks_outside_the_world_are_refused_and_read_as_none() {
    let mut sim = Sim::new();
    for (axis, edges) in [[-1, 64], [-65, 192], [-1, 64]].iter().enumerate() {
        for &value in [i32::MIN, i32::MAX].iter().chain(edges) {
            let mut at = HERE;
            at.0[axis] = value;
            assert_refused(sim.run(|unit| unit.block(at)), "outside");
            assert_refused(sim.run(|unit| unit.set_block(at, STONE)), "outside");
            assert_refused(sim.run(|unit| unit.add_block_entity(at, Audience::Owner)), "outside");
            assert_refused(sim.run(|unit| unit.mint(at, GOLD, 1)), "outside");
            assert_refused(sim.run(|unit| unit.schedule(at, u64::MAX, &1)), "outside");
            assert_eq!(sim.world.block(at), None);
        }
    }
}

#[test]
fn a_query_may_reach_past_the_edge_of_the_widest_world() {
    let edge = DVec3::new(f64::from(WORLD_M) - 1.0, 0.0, 0.0);
    assert_eq!(Sim::new().run(|unit| Ok(unit.entities_near(edge, 8.0)?.len())), Ok(0));
}

#[test]
fn a_rotation_of_more_than_a_turn_is_stored_wrapped() {
    let mut sim = Sim::new();
    let over = Rotation::STEPS + 5;
    sim.act(&[Op::Move(0, MIDDLE.into(), over), Op::Pose(0, 0, over)]).unwrap();
    let player = sim.world.entity(sim.player).unwrap();
    assert_eq!([player.transform.rotation, player.bone(0).rotation], [Rotation([5, 0, 0]); 2]);
}

#[test]
fn entities_may_spawn_and_move_within_the_margin_but_not_through_a_wall() {
    let (mut sim, plan) = (Sim::new(), plan());
    let abroad = |at: &BlockPos| plan.map.owner(at.chunk()) != plan.zone;
    let over = [[33, 1, 8], [8, 1, 33]].map(BlockPos).into_iter().find(abroad).unwrap().centre();
    let wolf = sim.spawn(Spawn::new(WOLF, over));
    assert_eq!(sim.run(|unit| unit.spawn(Spawn::new(WOLF, FAR.centre()))), Err(Fault::Wall));
    assert_eq!(sim.run(|unit| unit.teleport(wolf, FAR.centre())), Err(Fault::Wall));
    sim.run(|unit| unit.move_to(wolf, FAR.centre(), Rotation::default())).unwrap();
    assert_eq!(sim.world.entity(wolf).unwrap().position(), over);
    let prop = sim.run(|unit| Ok(unit.entities_near(MIDDLE, 64.0)?[1].id)).unwrap();
    assert_refused(sim.run(|unit| unit.teleport(prop, over)), "static");
}

#[test]
fn what_holds_items_cannot_be_removed() {
    let mut sim = Sim::new();
    let wolf = sim.spawn(Spawn::new(WOLF, MIDDLE));
    let spark = sim.spawn(Spawn::new(WOLF, MIDDLE).transient());
    sim.act(&[Op::AddBlockEntity(HERE), Op::Mint(Who::Block(HERE), 2)]).unwrap();
    sim.run(|unit| unit.transfer(HERE, wolf, GOLD, 1)).unwrap();
    assert_refused(sim.run(|unit| unit.despawn(wolf)), "holds items");
    assert_refused(sim.run(|unit| unit.set_block(HERE, STONE)), "holds items");
    assert_refused(sim.run(|unit| unit.transfer(HERE, spark, GOLD, 1)), "transient");
    assert_refused(sim.run(|unit| unit.transfer(HERE, HERE, GOLD, 1)), "where they are");
    assert_refused(sim.run(|unit| unit.burn(wolf, GOLD, 2)), "not enough");
    for count in [ITEM_COUNT, u64::MAX] {
        assert_refused(sim.run(|unit| unit.mint(wolf, GOLD, count)), "at most");
    }
    assert_eq!(sim.census().items.0[&GOLD], 2);
}

#[test]
fn only_mints_and_burns_change_the_totals() {
    check(64, history(), |steps| {
        let mut sim = Sim::after(&steps);
        sim.seal();
        let change = |entry: &Entry| match entry {
            Entry::Items { from: None, to: Some(slot), .. }
            | Entry::Items { from: Some(slot), to: None, .. } => {
                i128::from(slot.after) - i128::from(slot.before)
            }
            _ => 0,
        };
        let minted: i128 = sim.logs.iter().flat_map(Log::entries).map(change).sum();
        assert_eq!(sim.census().items.0.values().sum::<u128>() as i128, minted);
    });
}

#[test]
fn timers_are_bounded_in_bytes_through_a_restart_and_give_their_room_back() {
    let (mut sim, event) = (Sim::new(), "x".repeat(DATA_BYTES - 3));
    let schedule = |unit: &mut Unit| unit.after(1, &event);
    let too_many =
        |unit: &mut Unit| (0..=TIMER_BYTES / DATA_BYTES).try_for_each(|_| schedule(unit));
    assert_refused(sim.run(too_many), "already scheduled");
    (0..TIMER_BYTES / DATA_BYTES).for_each(|_| sim.run(schedule).unwrap());
    assert!(sim.fork().is_full_of_timers());
    sim.tick();
    sim.run(schedule).unwrap();
}

#[test]
fn what_offline_players_hold_is_counted() {
    const DIARY: Field<String> = Field::server("diary");
    let mut sim = Sim::new();
    let player = sim.player;
    sim.run(|unit| unit.set(player, DIARY, &"x".repeat(50_000))).unwrap();
    assert_eq!(sim.world.saved_size(), (0, 0));
    sim.play(&[Step::LogInOrOut]);
    let before = sim.world.saved_size();
    sim.run(|unit| unit.mint(player, Name::new("gold"), 1)).unwrap();
    assert!((1, 50_000) < before && before < sim.world.saved_size());
    sim.play(&[Step::LogInOrOut]);
    assert_eq!(sim.world.saved_size(), (0, 0));
}

#[test]
fn any_orientation_is_kept_to_a_quarter_of_a_degree() {
    let assert_near = |quat: DQuat| {
        let kept = Rotation::from_quat(quat).unwrap().quat();
        let error = 2.0 * kept.dot(quat.normalize()).abs().min(1.0).acos();
        assert!(error.to_degrees() < 0.25, "{quat} is off by {error} radians");
    };
    check(2000, [const { -1.0..1.0 }; 4], |xyzw| assert_near(DQuat::from_array(xyzw)));
    let locked = (-180.0..180.0f64, -180.0..180.0f64, 0..18, -1.0..1.0f64);
    check(2000, locked, |(yaw, roll, nearness, offset)| {
        for pole in [-90.0, 90.0] {
            let pitch = pole + offset * 0.1f64.powi(nearness);
            let [yaw, pitch, roll] = [yaw, pitch, roll].map(f64::to_radians);
            assert_near(DQuat::from_euler(glam::EulerRot::YXZ, yaw, pitch, roll));
        }
    });
}
