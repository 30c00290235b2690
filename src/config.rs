//! `cluster.toml`, and the settings that each part is given from it.

mod public;

pub use public::{Limits, Tls};

use anyhow::{Context, Result, anyhow, bail, ensure};
use everzone_gateway::Pages;
use everzone_journal::Retention;
use everzone_protocol::limits::VIEW_CELLS;
use everzone_world::{
    Game, Name, Plan, Random, Rules, Setup, Slots, ZoneId, ZoneMap,
    limits::{BONES, CHUNK_M, WORLD_M},
};
use serde::Deserialize;
use std::{fmt::Display, fs, ops::RangeInclusive, path::Path, sync::Arc};

const DEFAULT_FILE: &str = "cluster.toml";
const HUMANOID_SLOTS: u32 = 1 + BONES as u32;
const FIRST_ZONE_PORT: u32 = 7100;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File<GameConfig> {
    pub world: World,
    pub zones: Zones,
    pub gateway: Gateway,
    pub history: History,
    pub limits: Limits,
    pub tls: Option<Tls>,
    pub game: GameConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct World {
    pub seed: u64,
    pub size: u32,
    pub static_entities: u32,
    pub tick_hz: u32,
}

impl Default for World {
    fn default() -> Self {
        Self { seed: 1, size: 1024, static_entities: 100_000, tick_hz: 20 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Zones {
    pub count: u32,
    pub slots: u32,
    /// By default a quarter of `slots`.
    pub player_slots: Option<u32>,
    pub logout_grace_s: u64,
    pub addresses: Option<Vec<String>>,
    /// Each zone's first chunk along the curve. By default the zones have equal shares.
    pub starts: Option<Vec<u32>>,
}

impl Default for Zones {
    fn default() -> Self {
        Self {
            count: 4,
            slots: 1800,
            player_slots: None,
            logout_grace_s: 10,
            addresses: None,
            starts: None,
        }
    }
}

impl Zones {
    fn map(&self, size_m: u32) -> Result<ZoneMap> {
        let Some(starts) = &self.starts else { return Ok(ZoneMap::even(size_m, self.count)) };
        let (listed, count) = (starts.len(), self.count);
        ensure!(
            listed == count as usize,
            "zones.starts lists {listed}, but zones.count is {count}"
        );
        ZoneMap::starting_at(size_m, starts).map_err(|cause| anyhow!("zones.starts {cause}"))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gateway {
    pub listen: String,
    /// In metres.
    pub view_distance: u32,
    pub threads: usize,
    pub guests: bool,
    pub trusted_proxies: Vec<everzone_gateway::Range>,
}

impl Default for Gateway {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:8080".into(),
            view_distance: 64,
            threads: 1,
            guests: true,
            trusted_proxies: Vec::new(),
        }
    }
}

impl Gateway {
    /// Where a command on the same machine reaches it.
    pub fn local_address(&self) -> String {
        reachable(&self.listen)
    }
}

/// An address that is listened on, as this machine calls it.
pub(crate) fn reachable(listen: &str) -> String {
    listen.replace("0.0.0.0:", "127.0.0.1:").replace("[::]:", "[::1]:")
}

/// How much history each zone keeps.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct History {
    /// Such as "90d".
    pub max_age: Option<String>,
    pub max_mib: Option<u64>,
}

impl History {
    fn retention(self) -> Result<Retention> {
        let mut retention = Retention::default();
        if let Some(text) = self.max_age {
            // Three months' history must not be cut to three minutes'.
            let mut units = text.split(|c: char| !c.is_alphabetic());
            ensure!(
                !units.any(|unit| unit.eq_ignore_ascii_case("m")),
                "history.max_age is {text:?}, which could be minutes or months; write min or months"
            );
            let age = everzone_protocol::duration(&text).ok().filter(|age| age.as_secs() > 0);
            let age = age.with_context(|| {
                format!("history.max_age is {text:?}, and must be 1s or more, such as \"90d\"")
            })?;
            retention.max_age_ms = age.as_secs().saturating_mul(1000);
        }
        if let Some(mib) = self.max_mib {
            within("history.max_mib", mib, 1..=1 << 24)?;
            retention.max_bytes = mib << 20;
        }
        Ok(retention)
    }
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<()> {
    let (least, most) = (range.start(), range.end());
    ensure!(range.contains(&value), "{key} is {value}, and must be from {least} to {most}");
    Ok(())
}

fn has_port(key: &str, address: &str) -> Result<()> {
    let (host, port) = address.rsplit_once(':').unwrap_or_default();
    let is_host = !host.is_empty() && !host.contains(['/', ' ']);
    ensure!(
        is_host && port.parse::<u16>().is_ok(),
        "{key} has {address:?}, which is not HOST:PORT"
    );
    Ok(())
}

/// Text from a web page or a word processor has spaces and quotes that only look like TOML's.
fn explain(text: &str, error: toml::de::Error) -> anyhow::Error {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let line = text.lines().nth(before.matches('\n').count()).unwrap_or_default();
    let mut code = line.chars().take_while(|&c| c != '#');
    match code.find(|c| !c.is_ascii() && !c.is_alphanumeric()).filter(|_| error.span().is_some()) {
        Some(c) => anyhow!("{error}The line has {c:?}; type it again with plain spaces and quotes"),
        None => error.into(),
    }
}

/// A checked configuration, with the game made from it.
#[derive(Clone)]
pub struct Config {
    pub world: World,
    pub zones: Zones,
    pub gateway: Gateway,
    pub limits: Limits,
    pub tls: Option<Tls>,
    pub retention: Retention,
    pub map: ZoneMap,
    /// As it was read.
    pub text: String,
    pub pages: Pages,
    rules: Arc<dyn Rules>,
}

impl Config {
    /// Reads `path`, or else `cluster.toml` if there is one, or else uses the defaults.
    pub fn load<G: Game>(path: Option<&Path>) -> Result<Self> {
        let default = Some(Path::new(DEFAULT_FILE)).filter(|it| it.try_exists().unwrap_or(true));
        let Some(path) = path.or(default) else { return Self::parse::<G>("") };
        let text = fs::read_to_string(path).map_err(|error| {
            let path = path.display();
            anyhow!("cannot read {path}: {error}. Name a TOML file, saved as UTF-8, with --config")
        })?;
        Self::parse::<G>(&text).with_context(|| format!("{} needs correcting", path.display()))
    }

    pub fn parse<G: Game>(text: &str) -> Result<Self> {
        let File::<G::Config> { world, zones, gateway, history, limits, tls, game } =
            toml::from_str(text).map_err(|error| explain(text, error))?;
        let chunk = CHUNK_M as u32;
        within("world.size", world.size, chunk..=WORLD_M)?;
        ensure!(
            world.size % chunk == 0,
            "world.size is {}, and must be a multiple of {chunk}",
            world.size
        );
        within("world.static_entities", world.static_entities, 0..=16_000_000)?;
        within("world.tick_hz", world.tick_hz, 1..=128)?;
        within("zones.count", zones.count, 1..=(world.size / chunk).pow(2).min(256))?;
        within("zones.slots", zones.slots, 1..=4_000_000)?;
        within("zones.player_slots", zones.player_slots.unwrap_or(0), 0..=zones.slots)?;
        within("zones.logout_grace_s", zones.logout_grace_s, 0..=3600)?;
        has_port("gateway.listen", &gateway.listen)?;
        within("gateway.view_distance", gateway.view_distance, chunk..=chunk * VIEW_CELLS as u32)?;
        within("gateway.threads", gateway.threads, 1..=64)?;
        limits.check()?;
        tls.iter().try_for_each(Tls::check)?;
        let setup = Setup { seed: world.seed, size: world.size, tick_hz: world.tick_hz };
        let rules: Arc<dyn Rules> =
            Arc::new(G::new(game, setup).map_err(|cause| anyhow!("[game]: {cause}"))?);
        if zones.slots < HUMANOID_SLOTS {
            let avatar = rules.avatar(Name::new("player"), &mut Random::keyed([world.seed]));
            let (slots, needed) = (zones.slots, avatar.build().map_or(1, |it| it.weight()));
            ensure!(needed <= slots, "zones.slots is {slots}, and one player takes {needed}");
        }
        let (map, retention) = (zones.map(world.size)?, history.retention()?);
        Ok(Self {
            text: text.into(),
            map,
            world,
            zones,
            gateway,
            limits,
            tls,
            retention,
            rules,
            pages: Pages::default(),
        })
    }

    pub fn zone(&self, id: u32) -> Result<ZoneId> {
        within("the zone id", id, 0..=self.zones.count - 1).map(|()| ZoneId(id))
    }

    /// Where each zone's own process is reached.
    pub fn addresses(&self) -> Result<Vec<String>> {
        let count = self.zones.count;
        match &self.zones.addresses {
            None => {
                Ok((0..count).map(|id| format!("127.0.0.1:{}", FIRST_ZONE_PORT + id)).collect())
            }
            Some(addresses) if addresses.len() == count as usize => {
                addresses.iter().try_for_each(|address| has_port("zones.addresses", address))?;
                Ok(addresses.clone())
            }
            Some(addresses) => bail!(
                "zones.addresses lists {}, but zones.count is {count}; give one address for each zone",
                addresses.len()
            ),
        }
    }

    pub fn plan(&self, zone: ZoneId) -> Plan {
        let Zones { slots, player_slots, .. } = self.zones;
        // At least one humanoid, unless that would be most of the zone.
        let for_players = player_slots.unwrap_or((slots / 4).max(HUMANOID_SLOTS.min(slots / 2)));
        Plan {
            rules: self.rules.clone(),
            zone,
            map: self.map.clone(),
            seed: self.world.seed,
            tick_hz: self.world.tick_hz,
            static_entities: self.world.static_entities,
            slots: Slots { total: slots, for_players },
        }
    }

    /// Of every zone, in order.
    pub fn plans(&self) -> Vec<Plan> {
        self.map.zones().map(|zone| self.plan(zone)).collect()
    }

    pub fn zone_settings(&self) -> everzone_zone::Settings {
        let spawns = self.limits.spawns_per_player.unwrap_or((self.zones.slots / 8).max(64));
        everzone_zone::Settings {
            spawns_per_player: Some(spawns),
            offline_bytes: Some(u64::from(self.limits.offline_mib) << 20),
            logout_grace_s: self.zones.logout_grace_s,
            retention: self.retention,
        }
    }

    pub fn gateway_settings(&self) -> everzone_gateway::Settings {
        let view_cells = self.gateway.view_distance.div_ceil(CHUNK_M as u32) as i32;
        everzone_gateway::Settings {
            map: self.map.clone(),
            tick_hz: self.world.tick_hz,
            view_cells,
        }
    }

    /// All that the processes of one cluster must agree on.
    pub fn describe(&self) -> String {
        let (World { seed, size, static_entities, tick_hz }, (game, version)) =
            (&self.world, self.rules.title());
        let (zones, generator) =
            (self.zones.count, everzone_world::fingerprint(&self.plan(ZoneId(0))));
        let is_even = self.map == ZoneMap::even(*size, zones);
        let starts = if is_even { String::new() } else { format!(" from {:?}", self.map.starts()) };
        format!(
            "{game} version {version}, seed {seed}, size {size}, {static_entities} static entities, \
             {tick_hz} Hz, {zones} zones{starts}, generator {generator}"
        )
    }
}
