//! Version 3 of a game opens what version 1 left on disk.

use everzone_journal::{Found, Journal, Table, Tracked};
use everzone_protocol::{
    link::{Caller, FromZone, Letter, ToZone},
    request::{Login, Order, Reply, Request},
};
use everzone_world::{
    Arena, Audience, BlockPos, Column, EntityId, Entry, Fault, Field, Filter, Game, Migration,
    Name, Options, Outcome, Plan, Random, Setup, Slice, Slots, Spawn, Task, Unit, ZoneId, ZoneMap,
};
use everzone_zone::{Effect, LinkId, Settings, Zone, migrate};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fs, path::Path, sync::Arc};

const HP: Field<u8> = Field::public("hp");
const MANA: Field<u8> = Field::server("mana");
const HEALTH: Field<f32> = Field::owner("health");
const HUNGER: Field<u8> = Field::owner("hunger");
const WOLF: Name = Name::new("wolf");
const CHEST: BlockPos = BlockPos([2, 1, 2]);
const ABROAD: BlockPos = BlockPos([30, 1, 2]);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Score(u8);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Scores(Vec<u8>);

impl Slice for Score {
    const ID: Name = Name::new("score");
}

impl Slice for Scores {
    const ID: Name = Score::ID;
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Flaw {
    #[default]
    None,
    MissingStep,
    ForgottenEvents,
    WrongType,
    OtherGround,
}

/// Its events are numbers in version 1, and text later.
struct Farm<const VERSION: u32>(Flaw);

impl<const VERSION: u32> Game for Farm<VERSION> {
    const NAME: &'static str = "farm";
    const VERSION: u32 = VERSION;
    type Config = ();
    type Action = ();
    type Input = ();
    type Event = String;

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self(Flaw::None))
    }

    fn terrain(&self, _: i32, _: i32, column: &mut Column) {
        column.fill_to(i32::from(self.0 == Flaw::OtherGround), Name::new("dirt"));
    }

    fn arena(&self, _: Options) -> Result<Arena, Fault> {
        Ok(Arena::new(Self(self.0), 32))
    }

    fn avatar(&self, _: Name, _: &mut Random) -> Spawn {
        Spawn::new(Name::new("player"), [4.0, 1.0, 4.0]).field(HP, &10).field(MANA, &3)
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        if VERSION == 1 {
            unit.set_block(CHEST, Name::new("chest"))?;
            unit.add_block_entity(CHEST, Audience::Public)?;
            let dog = unit.spawn(Spawn::new(Name::new("dog"), [5.0, 1.0, 5.0]).field(HP, &20))?;
            unit.set(dog, HP, &5)?;
            unit.set(CHEST, HP, &15)?;
            unit.slice_mut::<Score>()?.0 = 7;
            unit.after(1000, &1)?;
            unit.schedule(ABROAD, 1000, &2)?;
        }
        Ok(())
    }

    fn migrate(&self, from: u32) -> Option<Migration> {
        let step = Migration::new();
        Some(match (from, self.0) {
            (1, Flaw::WrongType) => {
                step.field("hp", HEALTH, |_: String| 0.0).events(|n: u8| n.to_string())
            }
            (1, Flaw::ForgottenEvents) => step,
            (1, _) => step
                .field("hp", HEALTH, |hp: u8| f32::from(hp) / 20.0)
                .events(|n: u8| n.to_string())
                .drop_field("mana"),
            (_, Flaw::MissingStep) => return None,
            _ => step
                .kind("dog", WOLF)
                .add_field(Name::new("player"), HUNGER, 9)
                .slice::<Scores, _>(|it: Score| Scores(vec![it.0])),
        })
    }
}

fn plans<const VERSION: u32>(flaw: Flaw) -> Vec<Plan> {
    let (map, slots) = (ZoneMap::even(32, 2), Slots { total: 100, for_players: 10 });
    let rules = Arc::new(Farm::<VERSION>(flaw));
    let plan = |zone| Plan {
        rules: rules.clone(),
        zone,
        map: map.clone(),
        seed: 1,
        tick_hz: 20,
        static_entities: 0,
        slots,
    };
    map.zones().map(plan).collect()
}

/// A zone with no neighbour running, so that its mail stays in the outbox.
struct Running(Zone, Journal);

impl Running {
    fn start(data: &Path, plan: &Plan) -> Self {
        let (journal, recovered) = Found::in_folder(data, plan).unwrap().open().unwrap();
        let mut running =
            Self(Zone::new(plan.clone(), Settings::default(), recovered).unwrap(), journal);
        (0..3).for_each(|_| _ = running.tick());
        running.0.caller_linked(LinkId(0), Caller::Gateway);
        running
    }

    fn tick(&mut self) -> Option<Reply> {
        let mut answer = None;
        self.0.tick(0);
        while let effects = self.0.effects()
            && !effects.is_empty()
        {
            effects.into_iter().for_each(|effect| match effect {
                Effect::Journal(jobs) => {
                    self.1.run(jobs).unwrap().into_iter().for_each(|it| self.0.hear_journal(it))
                }
                Effect::ToCaller(_, ref batch)
                    if let Some(FromZone::Reply { reply, .. }) = batch.last() =>
                {
                    answer = Some(reply.clone())
                }
                _ => {}
            });
        }
        answer
    }

    fn ask(&mut self, request: Request) -> Reply {
        self.0.hear_caller(LinkId(0), ToZone::Ask { id: 0, request });
        (0..5).find_map(|_| self.tick()).unwrap()
    }
}

/// Two zones and a match, killed. Returns an offline player.
fn version_one(data: &Path) -> EntityId {
    let [here, there] = &plans::<1>(Flaw::None)[..] else { panic!() };
    drop((
        Running::start(data, there),
        Running::start(&data.join("match_256"), &here.of_match(ZoneId(256), "{}").unwrap()),
    ));
    let mut zone = Running::start(data, here);
    let login = Request::Login(Login {
        account: "ada".parse().unwrap(),
        name: Some(Name::new("ada")),
        is_signed: false,
        proof: [0; 32],
        address: None,
        version: None,
    });
    let Reply::LoggedIn { player, .. } = zone.ask(login) else { panic!() };
    let order = Order::Give { item: Name::new("gold"), count: 4 };
    assert_eq!(
        zone.ask(Request::Order { player, operator: Name::new("admin"), order }),
        Reply::Done
    );
    zone.ask(Request::StartMatch { host: None, options: "{}".into() });
    player
}

fn journals(data: &Path) -> BTreeMap<String, Vec<u8>> {
    let names = ["fabric_journal_0.db", "fabric_journal_1.db", "match_256/fabric_journal_256.db"];
    names.map(|name| (name.into(), fs::read(data.join(name)).unwrap())).into()
}

#[test]
fn every_stored_value_comes_along_and_the_backup_is_the_old_world() {
    let folder = tempfile::tempdir().unwrap();
    let (data, new) = (folder.path(), plans::<3>(Flaw::None));
    let player = version_one(data);
    let refusal = |plan| Found::in_folder(data, plan).err().unwrap().to_string();
    assert!(
        refusal(&new[0])
            .contains("holds version 1 of the game, and this is version 3. Run the migrate")
    );

    let before = journals(data);
    let counts = |dry_run| {
        Vec::from_iter(
            migrate(new.clone(), data, dry_run)
                .unwrap()
                .iter()
                .map(|it| (it.zone.0, it.versions, it.values)),
        )
    };
    let foretold = counts(true);
    assert!(journals(data) == before && !data.join("backup_v1").exists());
    assert_eq!(counts(false), foretold);
    assert!(
        matches!(foretold[..], [(0, [1, 3], 10..), (256, [1, 3], 5..), (1, [1, 3], 0)]),
        "{foretold:?}"
    );
    assert!(counts(false).iter().all(|it| (it.1, it.2) == ([3, 3], 0)));
    let old = plans::<1>(Flaw::None);
    assert!(refusal(&old[0]).contains("only version 1"));

    let mut zone = Running::start(data, &new[0]);
    let world = zone.0.world();
    let (ada, wolf) = (world.held(player).unwrap(), world.dynamic_entities().next().unwrap().1);
    assert_eq!(
        (ada.get(HEALTH), ada.get(HUNGER), ada.contents.fields.len(), ada.count(Name::new("gold"))),
        (Some(0.5), Some(9), 2, 4)
    );
    assert_eq!(
        (wolf.kind, wolf.get(HEALTH), ada.contents.fields[&HEALTH.name].0),
        (WOLF, Some(0.25), Audience::Owner)
    );
    assert_eq!(world.slices()[&Score::ID].decode(), Ok(Scores(vec![7])));
    assert!(
        matches!(&world.snapshot().timers[0].task, Task::Timer { event } if event.json() == "1")
    );
    let Reply::Block { contents, .. } = zone.ask(Request::Block(CHEST)) else { panic!() };
    assert_eq!(contents.unwrap().get(HEALTH), Some(0.75));
    let edits = zone.1.history(&Filter::default(), None, 100).unwrap();
    let health = edits.iter().filter_map(|edit| match &edit.entry {
        Entry::Field { name, before, after, .. } if *name == HEALTH.name => {
            Some([before, after].map(|it| it.as_ref()?.decode().ok()))
        }
        _ => None,
    });
    assert_eq!(Vec::from_iter(health), [[None, Some(0.75)], [Some(1.0), Some(0.25f32)]]);
    let outbox = Tracked::<(ZoneId, u64), Letter>::recover(
        &mut zone.1.restart(&new[0]).unwrap().rows,
        Table::Outbox,
    )
    .unwrap();
    assert!(
        matches!(&outbox[&(ZoneId(1), 1)], Letter::Task { task: Task::Block { event, .. }, .. } if event.json() == "2")
    );
    let arena =
        Running::start(&data.join("match_256"), &new[0].of_match(ZoneId(256), "{}").unwrap());
    assert_eq!(arena.0.world().dynamic_entities().next().unwrap().1.kind, WOLF);

    let (_, backup) = Found::in_folder(&data.join("backup_v1"), &old[0]).unwrap().open().unwrap();
    assert_eq!(backup.stored.saved[0].get(HP), Some(10));
    assert_eq!(journals(&data.join("backup_v1")).len(), 3);
}

#[test]
fn a_migration_that_is_wrong_is_refused_by_name_and_changes_no_journal() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path();
    version_one(data);
    let before = journals(data);
    for (flaw, words) in [
        (Flaw::MissingStep, "no migration from version 2 to 3"),
        (Flaw::ForgottenEvents, "needs Migration::events"),
        (Flaw::WrongType, "field hp: a stored value is not a"),
        (Flaw::OtherGround, "terrain and scenery"),
    ] {
        // The zone that has nothing to convert goes first, and must not be committed either.
        let error = migrate(plans::<3>(flaw).into_iter().rev().collect(), data, false)
            .unwrap_err()
            .to_string();
        assert!(error.contains(words), "{error}");
        assert!(journals(data) == before, "{error}");
    }
    let _running = Running::start(data, &plans::<1>(Flaw::None)[1]);
    assert!(
        migrate(plans::<3>(Flaw::None), data, false).unwrap_err().to_string().contains("in use")
    );
}
