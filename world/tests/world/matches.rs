//! What a game may ask of its zone about matches, and the ids that matches give.

use crate::{game::*, harness::*, strategies::check};
use everzone_world::{limits::*, *};
use proptest::prelude::*;

const FIRST: ZoneId = ZoneId(ZoneId::FIRST_MATCH);

fn with_room(next: ZoneId, free: usize) -> Sim {
    let mut sim = Sim::new();
    sim.world.set_match_room(MatchRoom { next, free });
    sim
}

fn in_a_match() -> Sim {
    let world = World::new(plan().of_match(FIRST, "32").unwrap(), Stored::default());
    Sim { world, ..Sim::new() }
}

#[test]
fn a_failed_unit_withdraws_its_own_wishes_and_frees_their_ids() {
    let mut sim = with_room(FIRST, 9);
    let player = sim.player;
    assert_eq!(sim.run(|unit| unit.start_match(None, &16)), Ok(FIRST));
    for end in [Op::Fail, Op::Panic] {
        let outcome = sim.run(|unit| {
            let id = unit.start_match(None, &48)?;
            unit.enter_match(player, id)?;
            unit.show::<Score>()?;
            play(unit, &[end])
        });
        assert!(outcome.is_err());
    }
    assert_eq!(sim.run(|unit| unit.start_match(Some(ada()), &32)), Ok(ZoneId(512)));
    let expected = [
        Wish::StartMatch { id: FIRST, host: None, options: "16".into() },
        Wish::StartMatch { id: ZoneId(512), host: Some(ada()), options: "32".into() },
    ];
    assert_eq!(sim.world.take_wishes(), expected);
    assert_eq!(sim.world.take_wishes(), []);
}

#[test]
fn no_match_is_started_past_the_zones_room_or_its_last_id() {
    for mut sim in [with_room(FIRST, 1), with_room(ZoneId(ZoneId::LAST_MATCH), 9)] {
        sim.run(|unit| unit.start_match(None, &16)).unwrap();
        assert_refused(sim.run(|unit| unit.start_match(None, &16)), "cannot start another");
    }
}

#[test]
fn options_and_arenas_are_checked_before_a_match_is_made() {
    let of = |options: &str| plan().of_match(FIRST, options).map(|plan| plan.map);
    assert_eq!(of("48"), Ok(ZoneMap::solo(48, FIRST)));
    assert_refused(of("20"), "a multiple of 16");
    assert_refused(of(&(WORLD_M + 16).to_string()), "up to 65536");
    assert_refused(of("\"big\""), "options is not one of this game's");
    assert_refused(of(&" ".repeat(OPTIONS_BYTES + 1)), "at most 16384 bytes");
    assert_eq!(of("0"), Err(Fault::Panicked("scripted".into())));
    assert_refused(with_room(FIRST, 1).run(|unit| unit.start_match(None, &20)), "a multiple of 16");
}

#[test]
fn only_an_id_that_one_of_the_worlds_zones_could_give_may_be_entered() {
    let mut sim = Sim::new();
    let player = sim.player;
    sim.run(|unit| unit.enter_match(player, ZoneId(257))).unwrap();
    for id in [1, 258, ZoneId::LAST_MATCH + 1] {
        assert_refused(sim.run(|unit| unit.enter_match(player, ZoneId(id))), "there is no match");
    }
}

#[test]
fn each_call_is_refused_on_the_wrong_side() {
    let (mut world, mut arena) = (with_room(FIRST, 1), in_a_match());
    let player = world.player;
    assert_refused(world.run(|unit| unit.leave_match(player)), "only in a match");
    assert_refused(world.run(|unit| unit.end_match()), "only in a match");
    assert_refused(world.run(|unit| unit.reward(player, GOLD, 1)), "only in a match");
    assert_refused(arena.run(|unit| unit.start_match(None, &16)), "cannot be done in a match");
    assert_refused(arena.run(|unit| unit.enter_match(player, FIRST)), "cannot be done in a match");
}

#[test]
fn rewards_add_up_and_one_that_is_refused_leaves_nothing() {
    let mut sim = in_a_match();
    let player = sim.player;
    let owed = sim.run(|unit| {
        unit.reward(player, GOLD, 2)?;
        unit.reward(player, GOLD, 3)?;
        for (item, count) in [(STONE, 0), (GOLD, ITEM_COUNT), (GOLD, u64::MAX)] {
            assert_refused(unit.reward(player, item, count), "a reward is from 1 to");
        }
        unit.slice::<Rewards>().cloned()
    });
    assert_eq!(owed, Ok(Rewards([(player, [(GOLD, 5)].into())].into())));
}

#[test]
fn a_stand_in_is_fresh_and_has_the_id_of_the_avatar_that_waits() {
    let Sim { world, player, .. } = in_a_match();
    let avatar = Avatar { account: ada(), name: Name::new("Ada") };
    let entity = world.stand_in(player, avatar.clone()).unwrap();
    assert_eq!((entity.id, entity.origin), (player, Origin::player(ada(), 0)));
    assert_eq!(
        (entity.avatar, entity.contents),
        (Some(avatar.clone().into()), Contents::default())
    );
    let tiny = World::new(plan().of_match(FIRST, "16").unwrap(), Stored::default());
    assert_refused(tiny.stand_in(player, avatar), "outside the world");
}

#[test]
fn a_match_is_always_its_makers() {
    for maker in [0, 1, ZoneId::FIRST_MATCH - 1].map(ZoneId) {
        assert_eq!((maker.is_match(), maker.maker()), (false, maker));
        let [first, second] = [maker.next_match(), maker.next_match().next_match()];
        assert!(first.is_match() && first < second);
        assert_eq!([first.maker(), second.maker()], [maker; 2]);
    }
}

#[test]
fn an_entity_id_names_its_zone_and_no_two_are_alike() {
    let edges = [0, ZoneId::FIRST_MATCH - 1, ZoneId::FIRST_MATCH, ZoneId::LAST_MATCH];
    let zone = prop_oneof![prop::sample::select(edges.to_vec()), 0..512u32, 0..=ZoneId::LAST_MATCH];
    let serial = prop_oneof![Just(0), Just(u64::MAX), any::<u64>()];
    let source = (zone, serial).prop_map(|(zone, serial)| {
        (ZoneId(zone), serial >> if ZoneId(zone).is_match() { 32 } else { 20 })
    });
    check(512, [source.clone(), source], |sources| {
        let ids = sources.map(|(zone, serial)| EntityId::new(zone, serial));
        assert_eq!(ids[0].cmp(&ids[1]), sources[0].cmp(&sources[1]));
        assert_eq!((ids[0].birthplace(), ids[0].is_static()), (Some(sources[0].0), false));
        assert!(i64::try_from(ids[0].0).is_ok(), "the journal stores signed integers");
    });
}

#[test]
#[should_panic = "zone 256 has used up its ids"]
fn a_match_never_gives_the_next_ones_ids() {
    EntityId::new(FIRST, 1 << 32);
}
