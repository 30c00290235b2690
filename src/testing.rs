//! A game author's harness, over the simulator.

use crate::config::Config;
use everzone_client::{Control, Replica};
use everzone_protocol::{
    history::Work,
    recording::{Command, RecordingId, Terms},
    request::{Order, Reply, Request},
};
use everzone_sim::{Cluster, GatewayId, Options, Player};
use everzone_world::{
    Account, Author, BlockPos, ChunkPos, DVec3, Entity, EntityId, Filter, Game, Name, Pose,
    SnapshotSlice, Tick, ZoneId,
};
use everzone_zone::Zone;
use serde::{Serialize, de::DeserializeOwned};
use std::collections::BTreeMap;
use toml::Table;

/// Its scenery is as dense as a default world's.
const SMALL: &str = "world = { size = 128, static_entities = 1600 }";

/// A whole cluster and its players in one thread, on virtual time. The same calls always give the
/// same run, and no file or socket is used.
///
/// The world is 128 m a side, with borders at x = 64 and z = 64. A call that cannot be done panics.
/// So does the end of a test in which a hook failed, unless [`take_failures`](Self::take_failures)
/// has taken that.
///
/// ```
/// # use {everzone::{Name, TestWorld}, everzone_sandbox::Sandbox, serde_json::json};
/// let (mut world, apple) = (TestWorld::new::<Sandbox>(), Name::new("apple"));
/// let ada = world.join("ada");
/// let before = world.avatar(ada).count(apple);
/// world.give(ada, apple, 3);
/// world.act(ada, json!({"type": "eat", "item": "apple", "count": 1})).unwrap();
/// world.crash();
/// assert_eq!(world.avatar(ada).count(apple), before + 2);
/// ```
pub struct TestWorld {
    cluster: Cluster,
    /// The one that was last marked.
    recording: Option<RecordingId>,
    /// Those who are connected.
    players: Vec<Player>,
}

/// Starting, and the passing of time.
impl TestWorld {
    /// With the game's default config.
    #[track_caller]
    pub fn new<G: Game>() -> Self {
        Self::with::<G>("")
    }

    /// With some keys of `cluster.toml`, such as `"game.wolves = 3"`.
    #[track_caller]
    pub fn with<G: Game>(settings: &str) -> Self {
        let mut file = BTreeMap::<String, Table>::new();
        for text in [SMALL, settings] {
            let tables: BTreeMap<String, Table> =
                toml::from_str(text).unwrap_or_else(|it| panic!("{it}"));
            tables
                .into_iter()
                .for_each(|(name, table)| file.entry(name).or_default().extend(table));
        }
        let config = Config::parse::<G>(&toml::to_string(&file).expect("it was TOML"));
        let config = config.unwrap_or_else(|error| panic!("{error:#}"));
        let plan = config.plan(ZoneId(0));
        let options = Options {
            seed: plan.seed,
            size_m: config.world.size,
            zones: config.zones.count,
            gateways: 1,
            static_entities: plan.static_entities,
            slots: plan.slots,
            tick_hz: plan.tick_hz,
            view_cells: config.gateway_settings().view_cells,
            logout_grace_s: config.zones.logout_grace_s,
            retention: config.retention,
            ..Options::default()
        };
        let mut world = Self {
            cluster: Cluster::unchecked(plan.rules, options),
            recording: None,
            players: Vec::new(),
        };
        world.rest();
        world
    }

    /// Goes on to just before the next tick, by when the last has reached every client.
    fn rest(&mut self) {
        let tick_ms = self.cluster.tick_ms();
        self.cluster.run_ms(tick_ms - 1 - self.cluster.now_ms() % tick_ms);
    }

    /// Plays this many ticks. There are 20 in a second by default.
    pub fn step(&mut self, ticks: u64) {
        self.cluster.run_ticks(ticks);
    }

    /// Plays ticks until the condition holds, for at most two minutes of game time.
    #[track_caller]
    pub fn step_until(&mut self, condition: impl Fn(&Self) -> bool) {
        for _ in 0..120_000 / self.cluster.tick_ms() {
            if condition(self) {
                return;
            }
            self.step(1);
        }
        panic!(
            "the condition is still false after two minutes; hooks that failed: {:#?}",
            self.cluster.failures
        );
    }

    /// Kills every zone and match, restarts them from their journals, and waits for the players.
    #[track_caller]
    pub fn crash(&mut self) {
        self.cluster.zone_ids().into_iter().for_each(|zone| self.cluster.kill(zone));
        self.step(1);
        self.cluster.heal();
        self.recording = None;
        self.wait_for_views();
    }

    #[track_caller]
    fn wait_for_views(&mut self) {
        self.rest();
        self.step_until(|it| it.players.iter().all(|&player| it.has_view(player)));
    }

    /// Whether the player sees their avatar in the zone that has it, on ground that has come.
    fn has_view(&self, player: Player) -> bool {
        let (session, id) = (self.cluster.session(player), self.id(player));
        let seen =
            session.replica().entity(id).filter(|_| session.is_playing() && !session.is_waiting());
        seen.is_some_and(|seen| {
            let held = self.cluster.zone(seen.zone).and_then(|zone| zone.world().entity(id));
            held.is_some_and(|it| session.replica().block(it.transform.position.block()).is_some())
        })
    }

    /// What the server has logged since the last call about hooks that failed or panicked.
    pub fn take_failures(&mut self) -> Vec<String> {
        std::mem::take(&mut self.cluster.failures)
    }
}

impl Drop for TestWorld {
    fn drop(&mut self) {
        let failures = self.take_failures();
        assert!(failures.is_empty() || std::thread::panicking(), "hooks failed: {failures:#?}");
    }
}

/// What players do.
impl TestWorld {
    /// Brings in a new player, and waits until they see the world.
    #[track_caller]
    pub fn join(&mut self, name: &str) -> Player {
        let player = self.cluster.join(name);
        self.players.push(player);
        self.wait_for_views();
        player
    }

    /// Closes the player's connection, and waits until they are offline.
    #[track_caller]
    pub fn leave(&mut self, player: Player) {
        let id = self.id(player);
        self.cluster.leave(player);
        self.players.retain(|&it| it != player);
        self.step_until(|it| it.zones().all(|zone| zone.world().entity(id).is_none()));
    }

    /// Brings back a player who has left.
    #[track_caller]
    pub fn rejoin(&mut self, player: Player) {
        self.cluster.reconnect(player, GatewayId(0));
        self.players.push(player);
        self.wait_for_views();
    }

    /// Sends an action as its JSON, and waits for the answer. The error is the reason for a refusal.
    #[track_caller]
    pub fn act(&mut self, player: Player, action: impl Serialize) -> Result<(), String> {
        let answer = self.cluster.act(player, action);
        self.rest();
        answer.map(drop)
    }

    /// Holds an input until the next.
    pub fn input(&mut self, player: Player, input: impl Serialize) {
        self.cluster.input(player, input);
    }

    /// Holds the player's bones in a pose until the next.
    pub fn pose(&mut self, player: Player, pose: Pose) {
        self.cluster.pose(player, pose);
    }
}

/// What an operator does.
impl TestWorld {
    #[track_caller]
    fn ask(&mut self, zone: ZoneId, request: Request) -> Reply {
        let reply = self.cluster.insist(zone, request);
        self.rest();
        match reply {
            Reply::Refused(why) | Reply::Conflict(why) | Reply::Unavailable(why) => panic!("{why}"),
            reply => reply,
        }
    }

    #[track_caller]
    fn order(&mut self, player: Player, order: Order) {
        let request = self.cluster.order_for(player, order);
        while let Reply::Elsewhere(_) = self.ask(self.zone_of(player), request.clone()) {}
    }

    /// Mints items for a player.
    #[track_caller]
    pub fn give(&mut self, player: Player, item: Name, count: u64) {
        self.order(player, Order::Give { item, count });
    }

    /// Moves a player, and waits until they see the place.
    #[track_caller]
    pub fn teleport(&mut self, player: Player, to: impl Into<DVec3>) {
        let to = everzone_world::Position::from_metres(to).unwrap_or_else(|it| panic!("{it}"));
        self.order(player, Order::Teleport(to));
        self.wait_for_views();
    }

    /// Makes a match from [`Game::arena`], and waits until the players are in it.
    #[track_caller]
    pub fn start_match(&mut self, players: &[Player], options: impl Serialize) {
        let options = serde_json::to_string(&options).expect("options are JSON");
        let Reply::Matches(made) = self.ask(ZoneId(0), Request::StartMatch { host: None, options })
        else {
            unreachable!("a match is made or refused")
        };
        for (&player, &id) in players.iter().zip(made.keys().cycle()) {
            self.order(player, Order::EnterMatch(id));
            self.step_until(|it| it.view(player).in_match == Some(id));
        }
        self.wait_for_views();
    }

    /// Undoes all that a player has done in the open world.
    #[track_caller]
    pub fn undo(&mut self, player: Player) {
        let account: Option<Account> = self.avatar(player).avatar.as_ref().map(|it| it.account);
        self.cluster.run_job(
            Work::Undo(Filter { author: account.map(Author::Player), ..Filter::default() }),
            false,
        );
        self.rest();
    }

    /// Gives the present tick of the player's zone or match, to [`seek`](Self::seek) to later.
    /// It starts a recording there, unless one is running.
    #[track_caller]
    pub fn mark(&mut self, player: Player) -> Tick {
        let zone = self.zone_of(player);
        let running = self.cluster.zone(zone).and_then(|zone| zone.status().recording);
        self.recording = Some(match running {
            Some(status) => status.id,
            None => match self.ask(zone, Request::Record(Terms::default())) {
                Reply::Recording(status) => status.id,
                other => unreachable!("{other:?}"),
            },
        });
        self.cluster.zone(zone).expect("it has just answered").world().tick()
    }

    #[track_caller]
    fn control(&mut self, control: Control) {
        let id = self.recording.expect("mark a tick first");
        self.ask(
            id.birthplace().expect("a zone made it"),
            Request::Recording(id, Command::Control(control)),
        );
        self.step(1);
    }

    /// Pauses the zone that was last marked, and shows a past tick.
    #[track_caller]
    pub fn seek(&mut self, tick: Tick) {
        self.control(Control::Seek(tick));
    }

    /// Plays on from the tick that was sought.
    #[track_caller]
    pub fn resume(&mut self) {
        self.control(Control::Resume);
    }

    /// Goes back from a seek to the present.
    #[track_caller]
    pub fn cancel(&mut self) {
        self.control(Control::Cancel);
    }
}

/// What to assert on.
impl TestWorld {
    fn zones(&self) -> impl DoubleEndedIterator<Item = &Zone> {
        self.cluster.zone_ids().into_iter().filter_map(|id| self.cluster.zone(id))
    }

    /// A match's avatar comes before the one that waits for it, and one that is held before one that is leaving.
    fn find(&self, id: EntityId) -> Option<(&Zone, &Entity)> {
        let held = self.zones().rev().find_map(|zone| Some((zone, zone.world().held(id)?)));
        held.or_else(|| {
            self.zones().find_map(|zone| Some((zone, zone.departed().find(|it| it.id == id)?)))
        })
    }

    #[track_caller]
    fn zone_of(&self, player: Player) -> ZoneId {
        self.find(self.id(player)).expect("an avatar is somewhere").0.world().plan().zone
    }

    /// The id of the player's avatar.
    #[track_caller]
    pub fn id(&self, player: Player) -> EntityId {
        self.cluster.id_of(player)
    }

    /// The player's avatar as the server has it, with every field.
    #[track_caller]
    pub fn avatar(&self, player: Player) -> &Entity {
        self.entity(self.id(player)).expect("an avatar is somewhere")
    }

    /// An entity as the server has it, wherever that is.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        Some(self.find(id)?.1)
    }

    /// Every live entity of a kind, in the open world and in matches, in id order.
    pub fn entities(&self, kind: Name) -> Vec<&Entity> {
        let held = self.zones().map(Zone::world).flat_map(|world| {
            let last = world.plan().map.size_m() as i32 / everzone_world::limits::CHUNK_M - 1;
            ChunkPos([0; 2])
                .through(ChunkPos([last; 2]))
                .flat_map(|cell| world.in_cell(cell))
                .map(|it| it.1)
        });
        let all = self.zones().flat_map(Zone::departed).chain(held).filter(|it| it.kind == kind);
        BTreeMap::from_iter(all.map(|it| (it.id, it))).into_values().collect()
    }

    /// A block of the open world. For one in a match, see [`view`](Self::view).
    #[track_caller]
    pub fn block(&mut self, at: [i32; 3]) -> Name {
        let at = BlockPos(at);
        self.cluster.map().check(at).unwrap_or_else(|it| panic!("{it}"));
        match self.ask(self.cluster.map().owner(at.chunk()), Request::Block(at)) {
            Reply::Block { block, .. } => block,
            other => unreachable!("{other:?}"),
        }
    }

    /// A slice's snapshot in the player's zone or match, unless it has none.
    #[track_caller]
    pub fn slice<S: SnapshotSlice>(&self, player: Player) -> Option<S::Snapshot> {
        let data = self.cluster.zone(self.zone_of(player))?.world().slices().get(&S::id())?;
        Some(data.decode().unwrap_or_else(|it| panic!("{it}")))
    }

    /// How many of an item there are in the open world, wherever they are held.
    #[track_caller]
    pub fn total(&mut self, item: Name) -> u128 {
        let totals = self.cluster.totals();
        self.rest();
        totals.0.get(&item).copied().unwrap_or(0)
    }

    /// All that the player's client has been shown, and no more.
    pub fn view(&self, player: Player) -> &Replica {
        self.cluster.replica(player)
    }

    /// What [`Unit::tell`](crate::Unit::tell) has sent the player under a name, oldest first.
    #[track_caller]
    pub fn messages<T: DeserializeOwned>(&self, player: Player, name: Name) -> Vec<T> {
        let named = self.cluster.messages(player).iter().filter(|it| it.0 == name);
        named.map(|(_, data)| data.decode().unwrap_or_else(|it| panic!("{it}"))).collect()
    }
}
