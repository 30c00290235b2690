use crate::stage::{FLAT, SIZE, Stage};
use everzone_client::{
    Replica, Welcome,
    bots::{Bot, Options},
};
use everzone_protocol::{
    play::ServerMessage,
    view::{ChunkView, EntityView},
};
use everzone_sandbox::{
    Config, GIFT, Input, Terrain,
    bots::{Builder, Resident},
    names::{GOLD, WOOD},
};
use everzone_world::{Contents, EntityId, Holder, Name, World, ZoneId};
use serde_json::json;
use std::{collections::BTreeSet, time::Duration};

const BOTS: usize = 4;
const PURSE: u64 = 50;

fn replica_of(world: &World) -> Replica {
    let (mut replica, zone) = (Replica::default(), ZoneId(0));
    for cell in world.loaded_chunks() {
        let chunk = ChunkView::of(zone, cell, world.chunk(cell).unwrap(), Vec::new());
        let entities = world.in_cell(cell).map(|(slot, it)| EntityView::of(slot, it)).collect();
        replica.watch(cell);
        replica.apply(&ServerMessage::Chunk(chunk)).unwrap();
        replica.apply(&ServerMessage::Cell { zone, cell, entities }).unwrap();
    }
    replica
}

fn welcome(player: Name, entity: EntityId) -> Welcome {
    Welcome {
        player,
        token: "".into(),
        last_id: 0,
        entity,
        tick_hz: 20,
        size: SIZE,
        game: "game".into(),
        version: 1,
    }
}

#[test]
fn a_crowd_of_bots_stays_gathered_and_its_ledgers_match_the_world() {
    let (mut stage, options) = (Stage::flat(), Options::new("", BOTS, Duration::ZERO));
    let mut crowd = std::array::from_fn::<_, BOTS, _>(|index| {
        let bot = Builder::new(options.seat(index)).around([10.0, 20.0], 4.0);
        let (entity, player) = (stage.join(bot.name()), Name::new(bot.name()));
        stage.give(entity, GOLD, PURSE);
        let me = welcome(player, entity);
        (bot, me, Input::default())
    });

    let mut acked = BTreeSet::new();
    for _ in 0..300 {
        // All decide from the same view, so some ask for what another has just taken.
        let mut replica = replica_of(&stage.world);
        for (bot, me, held) in &mut crowd {
            replica.you = stage.world.entity(me.entity).unwrap().contents.clone();
            let decision = bot.decide(me, &replica);
            *held = decision.input.unwrap_or(*held);
            (0..5).for_each(|_| stage.input(me.entity, &json!(held)));
            let Some(action) = decision.action else { continue };
            let outcome = stage.try_act(me.entity, &json!(action));
            acked.extend(outcome.is_ok().then(|| action.name().to_string()));
            let answer = outcome.map(|()| stage.world.tick()).map_err(|fault| fault.to_string());
            bot.answered(action, Some(answer));
        }
        stage.wait(1);
    }

    assert_eq!(Vec::from_iter(acked), ["break", "drop", "pickup", "place", "put", "say", "take"]);
    assert_eq!(stage.total(GOLD), u128::from(PURSE) * BOTS as u128);
    let scores = stage.scores();
    let gold =
        |holder: Holder| stage.world.contents(holder).map(|it: &Contents| it.count(GOLD) as i64);
    for (bot, me, _) in &crowd {
        let ledger = bot.ledger();
        assert_eq!(scores["scores"][bot.name()], ledger.placements);
        assert_eq!(
            gold(me.entity.into()),
            Some(PURSE as i64 + ledger.inventory.get(&GOLD).unwrap_or(&0))
        );
        for (at, &block) in &ledger.blocks {
            assert_eq!(stage.block(at.0), block, "{at}");
        }
        for (&at, holds) in &ledger.chests {
            assert_eq!(gold(at.into()), Some(holds.values().sum()), "{at}");
        }
        let at = stage.world.entity(me.entity).unwrap().position();
        assert!((at.x - 10.0).hypot(at.z - 20.0) < 8.0, "{at}");
    }
}

#[test]
fn residents_build_and_trade_and_the_griefer_robs_and_wrecks_what_they_built() {
    let mut stage = Stage::with(Config { terrain: Terrain::Hills, ..FLAT }, |_| {});
    let options = Options::residents("", 4, String::new());
    let mut town = std::array::from_fn::<_, 4, _>(|index| {
        let bot = Resident::new(&options.seat(index));
        let name = bot.name().unwrap();
        (bot, welcome(Name::new(&name), stage.join(&name)), Input::default())
    });
    let mut deeds = BTreeSet::new();
    // Two minutes.
    for _ in 0..480 {
        let mut replica = replica_of(&stage.world);
        for (bot, me, held) in &mut town {
            replica.you = stage.world.entity(me.entity).unwrap().contents.clone();
            let decision = bot.decide(me, &replica);
            *held = decision.input.unwrap_or(*held);
            let done = decision.action.filter(|it| stage.try_act(me.entity, &json!(it)).is_ok());
            deeds.extend(done.map(|action| format!("{} {}", me.player, action.name())));
            (0..5).for_each(|_| stage.input(me.entity, &json!(held)));
        }
        stage.wait(5);
    }

    let builders = ["builder-0 place", "builder-0 put", "builder-3 place"];
    let others = ["trader-2 put", "trader-2 take", "griefer take", "griefer ignite"];
    for deed in builders.into_iter().chain(others) {
        assert!(deeds.contains(deed), "{deed} is not in {deeds:?}");
    }
    assert!(stage.built(WOOD).len() > 100);
    assert!(
        stage
            .history
            .iter()
            .any(|(blame, _)| ["explosion", "fire"].contains(&blame.cause.as_str()))
    );
    GIFT.into_iter().for_each(|(item, count)| assert_eq!(stage.total(item), 4 * u128::from(count)));
}
