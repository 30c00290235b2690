use crate::stage::FLAT;
use everzone_sandbox::{names::*, turf::*, *};
use everzone_world::{BlockPos, EntityId, Name, ReplayCheck, Rewards, SnapshotSlice, Wish};
use serde_json::{Value, json};

const SECOND: u64 = ReplayCheck::SETUP.tick_hz as u64;
const RED: Name = Name::new("red");
const BLUE: Name = Name::new("blue");

pub struct Match {
    pub check: ReplayCheck,
    pub ada: EntityId,
    pub bob: EntityId,
}

impl Match {
    /// Ada is red and Bob is blue.
    pub fn new(config: Config, options: Value) -> Self {
        let mut check = ReplayCheck::arena::<Sandbox>(config, options).unwrap();
        Self { ada: check.join("ada"), bob: check.join("bob"), check }
    }

    /// A short round has just begun, with both players in the field, which is from 26 to 37.
    pub fn playing() -> Self {
        let mut it = Self::new(FLAT, json!({"warmup_s": 1, "round_s": 20, "linger_s": 5}));
        for player in [it.ada, it.bob] {
            it.check.arrange(move |unit| unit.teleport(player, [28.5, 1.0, 28.5].into())).unwrap();
        }
        it.reach(Phase::Playing);
        it
    }

    #[track_caller]
    pub fn place(&mut self, player: EntityId, block: Name, at: [i32; 3]) {
        self.check.act(player, Action::Place { at: BlockPos(at), block }).unwrap();
    }

    pub fn round(&self) -> Round {
        self.check.snapshot::<Round>().unwrap()
    }

    pub fn reach(&mut self, phase: Phase) {
        while self.round().phase != phase {
            assert!(self.check.world().time() < 60 * SECOND, "{phase:?} never comes");
            self.check.step(1);
        }
    }

    /// Red's and blue's, once a second has passed.
    fn rates(&mut self) -> [u64; 2] {
        self.check.step(SECOND);
        [RED, BLUE].map(|team| self.check.snapshot::<Points>().unwrap().rate[&team])
    }

    fn json<S: SnapshotSlice>(&self) -> Value {
        self.check.world().slices()[&S::id()].json()
    }

    /// Plays until the match ends by itself, and returns Ada's and Bob's gold.
    pub fn finish(&mut self) -> [u64; 2] {
        self.reach(Phase::Over);
        self.check.step(5 * SECOND - 1);
        assert!(!self.check.is_over());
        assert_eq!(self.check.snapshot::<Rewards>(), None);
        self.check.step(1);
        assert!(self.check.is_over());
        assert_eq!(self.check.failures(), [""; 0]);
        let Rewards(rewards) = self.check.snapshot::<Rewards>().unwrap_or_default();
        [self.ada, self.bob].map(|player| rewards.get(&player).map_or(0, |items| items[&GOLD]))
    }
}

#[test]
fn by_default_every_action_works_in_every_phase_and_nobody_is_moved() {
    let mut check = ReplayCheck::arena::<Sandbox>(FLAT, json!({})).unwrap();
    let ada = check.join("ada");
    let avatar = check.world().entity(ada).unwrap().clone();
    assert!(avatar.contents.inventory.is_empty());
    let feet = avatar.transform.position.block();
    let [chest, wood] = [[2, 0, 0], [0, 0, 2]].map(|by| feet.offset(by));
    let block = |at| check.world().block(at).unwrap();
    assert_eq!([feet, feet.offset([0, -1, 0])].map(block), [AIR, DIRT]);
    assert_eq!(feet.0[1], 1);
    let (item, count) = (GOLD, 1);
    for (nth, phase) in [Phase::Waiting, Phase::Warmup, Phase::Playing].into_iter().enumerate() {
        check.arrange(move |unit| unit.mint(ada, item, count)).unwrap();
        let actions = [
            Action::Place { at: chest, block: CHEST },
            Action::Put { at: chest, item, count },
            Action::Take { at: chest, item, count },
            Action::Drop { item, count },
            Action::Pickup { item, count },
            Action::Eat { item, count },
            Action::Break { at: chest },
            Action::Place { at: wood, block: WOOD },
            Action::Ignite { at: wood },
            Action::Break { at: wood },
            Action::Say { text: "hello".into() },
        ];
        actions.into_iter().for_each(|action| check.act(ada, action).unwrap());
        assert_eq!(check.snapshot::<Round>().unwrap().phase, phase);
        let score = check.world().slices()[&MatchScore::id()].json();
        assert_eq!(score, json!({"scores": {"ada": 2 * (nth + 1)}}));
        match phase {
            Phase::Waiting => _ = check.join("bob"),
            _ => check.step(31 * SECOND),
        }
    }
    assert_eq!(check.world().entity(ada).unwrap().transform, avatar.transform);
    assert_eq!(check.failures(), [""; 0]);
}

#[test]
fn the_clock_is_shown_and_changes_only_with_the_phase() {
    let mut it = Match::new(FLAT, json!(null));
    let shown = [MatchScore::id(), Teams::id(), Points::id(), Round::id()].map(Wish::ShowSlice);
    assert!(it.check.wishes().eq(&shown));
    let warmup = json!({
        "phase": "warmup", "ends_at": 602, "as_of": 2, "tick_hz": 20,
        "field": {"from": 26, "to": 37, "height": 3}, "winner": null, "winners": [],
    });
    assert_eq!(it.json::<Round>(), warmup);
    it.check.step(30 * SECOND - 1);
    assert_eq!(it.json::<Round>(), warmup);
    it.check.step(1);
    assert_eq!((it.round().phase, it.round().ends_at), (Phase::Playing, Some(602 + 480 * SECOND)));
    let slices = it.check.world().slices().clone();
    it.check.step(3 * SECOND);
    assert_eq!(it.check.world().slices(), &slices);
    it.check.join("cy");
    assert_eq!(it.round().as_of, it.check.world().time());
}

#[test]
fn a_newcomer_joins_the_smallest_team_and_whoever_was_offline_keeps_theirs() {
    let mut it = Match::new(FLAT, json!({"teams": 3}));
    it.check.join("cy");
    it.check.leave(it.bob).unwrap();
    it.check.leave(it.ada).unwrap();
    assert_eq!(it.json::<Teams>(), json!({"red": [], "blue": [], "green": ["cy"]}));
    it.check.join("bob");
    it.check.join("di");
    assert_eq!(it.json::<Teams>(), json!({"red": ["di"], "blue": ["bob"], "green": ["cy"]}));
}

#[test]
fn only_building_blocks_placed_in_the_field_during_the_round_earn_points() {
    let mut it = Match::new(FLAT, json!({"warmup_s": 1}));
    let ada = it.ada;
    it.check.arrange(move |unit| unit.teleport(ada, [31.5, 1.0, 31.5].into())).unwrap();
    it.place(ada, STONE, [30, 1, 30]);
    it.reach(Phase::Playing);
    it.check.act(ada, Action::Break { at: BlockPos([30, 0, 31]) }).unwrap();
    for at in [[25, 1, 31], [31, 1, 38], [31, 4, 31], [30, 0, 31]] {
        it.place(ada, STONE, at);
    }
    it.place(ada, CHEST, [29, 1, 29]);
    it.place(ada, TNT, [28, 1, 29]);
    assert_eq!(it.rates(), [0, 0]);
    it.place(ada, STONE, [26, 1, 31]);
    it.place(ada, DIRT, [31, 3, 37]);
    it.place(ada, WOOD, [32, 1, 32]);
    assert_eq!(it.rates(), [4, 0]);
    let before = it.check.snapshot::<Points>().unwrap().total[&RED];
    it.check.step(3 * SECOND);
    assert_eq!(it.check.snapshot::<Points>().unwrap().total[&RED], before + 12);
}

#[test]
fn breaking_fire_and_tnt_each_take_a_teams_blocks_away() {
    let mut it = Match::playing();
    let (ada, bob) = (it.ada, it.bob);
    (26..30).for_each(|x| it.place(ada, WOOD, [x, 1, 26]));
    (26..30).for_each(|x| it.place(ada, STONE, [x, 1, 34]));
    assert_eq!(it.rates(), [12, 0]);
    it.check.act(bob, Action::Break { at: BlockPos([26, 1, 34]) }).unwrap();
    it.place(bob, STONE, [26, 1, 34]);
    assert_eq!(it.rates(), [11, 1]);
    it.check.act(bob, Action::Ignite { at: BlockPos([26, 1, 26]) }).unwrap();
    it.check.step(2 * SECOND);
    assert_eq!(it.rates(), [3, 1]);
    it.place(bob, TNT, [30, 1, 34]);
    it.check.act(bob, Action::Ignite { at: BlockPos([30, 1, 34]) }).unwrap();
    it.check.step(3 * SECOND);
    assert_eq!(it.rates(), [0, 1]);
}

#[test]
fn the_winners_at_the_result_are_paid_when_the_match_ends_by_itself() {
    let mut it = Match::playing();
    it.place(it.ada, STONE, [26, 1, 26]);
    it.place(it.bob, WOOD, [27, 1, 26]);
    it.reach(Phase::Over);
    let totals = json!({"total": {"red": 20, "blue": 40}, "rate": {"red": 1, "blue": 2}});
    assert_eq!((it.round().winner, it.json::<Points>()), (Some(BLUE), totals.clone()));
    assert_eq!(it.finish(), [0, 2]);
    assert_eq!(it.json::<Points>(), totals);
}

#[test]
fn a_winner_may_leave_and_a_latecomer_gets_nothing() {
    let mut it = Match::playing();
    let ada = it.ada;
    it.place(ada, STONE, [26, 1, 26]);
    it.reach(Phase::Over);
    it.check.arrange(move |unit| unit.leave_match(ada)).unwrap();
    it.check.join("cy");
    assert_eq!(it.json::<Teams>()["red"], json!(["cy"]));
    it.check.step(5 * SECOND);
    let paid = Rewards([(ada, [(GOLD, 2)].into())].into());
    assert_eq!(it.check.snapshot::<Rewards>(), Some(paid));
}

#[test]
fn a_draw_or_a_round_that_is_cut_short_pays_nothing() {
    let mut draw = Match::playing();
    draw.place(draw.ada, STONE, [26, 1, 26]);
    draw.place(draw.bob, STONE, [27, 1, 26]);
    assert_eq!((draw.finish(), draw.round().winner), ([0, 0], None));

    let mut short = Match::playing();
    short.place(short.ada, STONE, [26, 1, 26]);
    assert_eq!(short.rates(), [1, 0]);
    short.check.arrange(|unit| unit.end_match()).unwrap();
    assert!(short.check.is_over());
    assert_eq!(short.check.snapshot::<Rewards>(), None);
}

#[test]
fn on_hills_the_field_follows_the_ground() {
    let mut it = Match::new(Config::default(), json!({"warmup_s": 0}));
    let (ada, y) = (it.ada, Terrain::Hills.height(ReplayCheck::SETUP.seed, 30, 30));
    assert!(y > 3);
    it.check.arrange(move |unit| unit.teleport(ada, BlockPos([31, y, 31]).centre())).unwrap();
    (1..=4).for_each(|up| it.place(ada, STONE, [30, y + up, 30]));
    assert_eq!(it.rates(), [3, 0]);
}

#[test]
fn players_appear_outside_the_field_even_in_the_tightest_arena() {
    let mut it = Match::new(FLAT, json!({"size_m": 48, "field_m": 24}));
    let Bounds { from, to, .. } = it.round().field;
    for nth in 0..40 {
        let player = it.check.join(&format!("p{nth}"));
        let [x, _, z] = it.check.world().entity(player).unwrap().transform.position.block().0;
        assert!([x, z].iter().all(|axis| (8..40).contains(axis)), "{x} {z}");
        assert!([x, z].iter().any(|axis| !(from..=to).contains(axis)), "{x} {z}");
    }
}

#[test]
fn a_bad_option_is_refused_by_name() {
    let refusals = [
        (json!({"teams": 1}), "teams is a whole number from 2 to 4"),
        (json!({"teams": 5}), "teams is a whole number from 2 to 4"),
        (json!({"round_s": "long"}), "round_s is a whole number from 10 to 3600"),
        (json!({"warmup_s": -1}), "warmup_s is a whole number from 0 to 600"),
        (json!({"linger_s": 5.5}), "linger_s is a whole number"),
        (json!({"field_m": null}), "field_m is a whole number"),
        (json!({"size_m": 1u64 << 40}), "size_m is a whole number"),
        (json!({"size_m": 50}), "size_m is a multiple of 16"),
        (json!({"rounds": 2}), "rounds is not an option: choose from teams, size_m,"),
        (json!([2]), "expected a map"),
    ];
    for (options, expected) in refusals {
        let refusal = ReplayCheck::arena::<Sandbox>(FLAT, &options).err().unwrap().to_string();
        assert!(refusal.contains(expected), "{options}: {refusal}");
    }
}
