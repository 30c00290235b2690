//! The cluster, and how its time passes.

use crate::{
    Report,
    backups::Backups,
    checks::{Ledger, Witnessed},
    gateways::GatewayHost,
    links::Links,
    net::{Net, Wire},
    operator::Operator,
    players::Client,
    zones::ZoneHost,
};
use bytes::{Bytes, BytesMut};
use everzone_journal::Retention;
use everzone_protocol::play::{Encoding, ServerMessage};
use everzone_world::{Game, Plan, Rules, Setup, Slots, ZoneId, ZoneMap};
use rustc_hash::{FxHashMap, FxHasher};
use std::{collections::BTreeMap, fmt, hash::Hasher, sync::Arc};

/// How long a wait may take, in virtual time, before it fails.
const PATIENCE_MS: u64 = 120_000;
/// How often whatever has lost a connection tries for another.
const REDIAL_MS: u64 = 25;

/// The shape of a cluster. By default four zones are the quarters of a 128 m world.
#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    pub size_m: u32,
    pub zones: u32,
    pub gateways: usize,
    pub static_entities: u32,
    pub slots: Slots,
    pub tick_hz: u32,
    pub view_cells: i32,
    pub logout_grace_s: u64,
    pub retention: Retention,
    /// Clients take turns at these.
    pub encodings: &'static [Encoding],
    /// Prints what happens to stdout.
    pub trace: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 1,
            size_m: 128,
            zones: 4,
            gateways: 2,
            static_entities: 16,
            slots: Slots { total: 1800, for_players: 450 },
            tick_hz: 20,
            view_cells: 2,
            logout_grace_s: 2,
            retention: Retention::default(),
            encodings: &Encoding::ALL,
            trace: false,
        }
    }
}

/// Zones, gateways and clients. The same calls always give the same run.
///
/// Any method that lets time pass panics if a promise is broken meanwhile.
pub struct Cluster {
    pub(crate) options: Options,
    pub(crate) map: ZoneMap,
    pub(crate) net: Net,
    pub(crate) zones: Vec<ZoneHost>,
    pub(crate) matches: BTreeMap<ZoneId, ZoneHost>,
    pub(crate) gateways: Vec<GatewayHost>,
    pub(crate) clients: Vec<Client>,
    pub(crate) links: Links,
    pub(crate) sockets: BTreeMap<u64, Wire<Bytes, Bytes>>,
    /// Long messages to clients, by their bytes.
    pub(crate) decoded: FxHashMap<BytesMut, ServerMessage>,
    pub(crate) operator: Operator,
    pub(crate) backups: Backups,
    pub(crate) ledger: Ledger,
    /// What has been done so far.
    pub report: Report,
    /// What zones have logged about the game's code.
    pub failures: Vec<String>,
    /// Of all that clients have been sent, and when.
    pub(crate) hasher: FxHasher,
    numbers: u64,
}

impl Cluster {
    /// Starts every zone and gateway, and waits until they are linked.
    pub fn new<G: Game>(config: G::Config, options: Options) -> Self {
        let Options { seed, size_m, tick_hz, .. } = options;
        let game = G::new(config, Setup { seed, size: size_m, tick_hz });
        let rules = Arc::new(game.expect("the game accepts its configuration"));
        Self::start(Arc::new(Witnessed { rules, is_match: false }), options, true)
    }

    /// Runs the game exactly as it is, and does not check the engine's promises.
    pub fn unchecked(rules: Arc<dyn Rules>, options: Options) -> Self {
        Self::start(rules, options, false)
    }

    fn start(rules: Arc<dyn Rules>, options: Options, is_checked: bool) -> Self {
        let Options { seed, size_m, tick_hz, static_entities, slots, .. } = options;
        let map = ZoneMap::even(size_m, options.zones);
        let plan = |zone| {
            let (rules, map) = (rules.clone(), map.clone());
            Plan { rules, zone, map, seed, tick_hz, static_entities, slots }
        };
        let plans: Vec<Plan> = map.zones().map(plan).collect();
        let mut cluster = Self {
            ledger: Ledger::new(&plans, is_checked),
            zones: plans.into_iter().map(ZoneHost::new).collect(),
            gateways: (0..options.gateways).map(|_| GatewayHost::default()).collect(),
            backups: Backups::default(),
            report: Report::default(),
            failures: Vec::new(),
            matches: BTreeMap::new(),
            clients: Vec::new(),
            net: Net::default(),
            links: Links::default(),
            sockets: BTreeMap::new(),
            decoded: FxHashMap::default(),
            operator: Operator::default(),
            hasher: FxHasher::default(),
            numbers: 0,
            options,
            map,
        };
        cluster.settle();
        cluster.run_ticks(2);
        cluster
    }

    pub fn map(&self) -> &ZoneMap {
        &self.map
    }

    pub fn now_ms(&self) -> u64 {
        self.net.now_ms
    }

    pub fn tick_ms(&self) -> u64 {
        (1000 / self.options.tick_hz).into()
    }

    /// Equal for two runs in which clients were sent the same bytes at the same times.
    pub fn fingerprint(&self) -> u64 {
        self.hasher.finish()
    }

    /// Goes to the next moment at which anything happens: a tick, a commit or a message.
    pub fn step(&mut self) {
        self.advance(u64::MAX);
    }

    pub fn run_ms(&mut self, ms: u64) {
        let end_ms = self.now_ms() + ms;
        while self.now_ms() < end_ms {
            self.advance(end_ms);
        }
    }

    pub fn run_ticks(&mut self, ticks: u64) {
        self.run_ms(ticks * self.tick_ms());
    }

    /// Steps until the condition holds. Panics after two minutes of virtual time.
    #[track_caller]
    pub fn run_until(&mut self, condition: impl Fn(&Self) -> bool) {
        self.wait(|it| condition(it).then_some(()).ok_or_else(|| "the condition is false".into()))
    }

    /// Steps until `poll` has a value. If it never does, its last error is the reason.
    #[track_caller]
    pub(crate) fn wait<T>(&mut self, mut poll: impl FnMut(&mut Self) -> Result<T, String>) -> T {
        let deadline_ms = self.now_ms() + PATIENCE_MS;
        loop {
            match poll(self) {
                Ok(value) => return value,
                Err(why) if self.now_ms() > deadline_ms => panic!("after a long wait, {why}"),
                Err(_) => self.step(),
            }
        }
    }

    /// When the next message or commit arrives, if any is under way.
    pub(crate) fn next_arrival_ms(&self) -> Option<u64> {
        let links = self.links.wires.values().filter_map(|wire| wire.due_ms(&self.net));
        let sockets = self.sockets.values().filter_map(|wire| wire.due_ms(&self.net));
        let disks = self
            .hosts()
            .flat_map(|it| [it.disk.due_ms(&self.net), it.tape.due_ms(&self.net)])
            .flatten();
        let gateways = self.gateways.iter().filter_map(GatewayHost::due_ms);
        links.chain(sockets).chain(disks).chain(gateways).min()
    }

    fn advance(&mut self, limit_ms: u64) {
        let before_ms = self.now_ms();
        let ticks = self.hosts().map(|host| host.next_tick_ms);
        let next_ms = ticks.chain(self.next_arrival_ms()).fold(limit_ms, u64::min);
        self.net.now_ms = next_ms.max(before_ms + 1);
        let passed = |period_ms: u64| before_ms / period_ms != self.net.now_ms / period_ms;
        let (redial, second) = (passed(REDIAL_MS), passed(1000));
        self.carry_links();
        self.carry_sockets();
        self.run_zones();
        self.run_gateways(second);
        self.run_clients(second);
        self.check_counts();
        self.run_backup();
        if redial {
            self.dial_links();
            self.dial_sockets();
        }
    }

    /// A number that has not been given before.
    pub(crate) fn number(&mut self) -> u64 {
        self.numbers += 1;
        self.numbers
    }

    pub(crate) fn trace(&self, line: fmt::Arguments) {
        if self.options.trace {
            println!("{:>7} {line}", self.now_ms());
        }
    }
}
