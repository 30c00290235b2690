//! Sandbox players who keep to the borders, and operators who meddle.

use super::{director, matchmaker, moderator::Moderator, pick};
use crate::{Cluster, GatewayId, Player};
use everzone_protocol::request::{Order, Reply, Request};
use everzone_sandbox::{Action, Input, names::*};
use everzone_world::{AssetId, BlockPos, ChunkPos, DVec3, Name, Position, ZoneId, limits::CHUNK_M};
use fastrand::Rng;
use serde_json::json;

const ASSET: &[u8] = b"a statue";
/// A player with this many unanswered actions sends no more.
const UNANSWERED: usize = 12;

struct Walker {
    name: String,
    player: Player,
    has_items: bool,
}

/// What operators and hosts do. A seed has only some, so that the common ones do not hide the rest.
#[derive(Clone, Copy)]
enum Feature {
    Undo,
    Rewind,
    Match,
    Backup,
    Restore,
}

pub(super) struct Workload {
    /// Each with its chance in a thousand turns.
    features: Vec<(Feature, u32)>,
    /// Turns in each call of [`play`](Self::play).
    haste: u32,
    walkers: Vec<Walker>,
    /// Where play gathers: the point at which most zones meet, and one other on a border.
    haunts: [DVec3; 2],
    hold: u64,
    pub moderator: Moderator,
}

impl Workload {
    pub fn new(cluster: &mut Cluster, random: &mut Rng, is_long: bool) -> Self {
        let (map, asset) = (cluster.map().clone(), AssetId::of(ASSET));
        let stored = cluster.ask(map.keeper(asset), Request::PutAsset(asset, ASSET.into()));
        assert_eq!(stored, Some(Reply::Done));

        let zones_at = |&ChunkPos([x, z]): &ChunkPos| {
            let around = ChunkPos([x - 1, z - 1]).through(ChunkPos([x, z]));
            around.fold(0u32, |zones, cell| zones | 1 << map.owner(cell).0).count_ones()
        };
        let last = map.size_m() as i32 / CHUNK_M - 1;
        let mut corners: Vec<_> = ChunkPos([1, 1]).through(ChunkPos([last; 2])).collect();
        corners.retain(|corner| zones_at(corner) > 1);
        random.shuffle(&mut corners);
        let busiest = *corners.iter().max_by_key(|it| zones_at(it)).expect("zones have borders");
        let haunts = [busiest, corners[0]].map(|corner| corner.block(0).centre().with_y(0.0));

        let walker = |n| {
            let name = format!("player{n}");
            let player = cluster.connect(&name, GatewayId(n % cluster.gateways.len()));
            Walker { name, player, has_items: false }
        };
        let walkers = (0..random.usize(if is_long { 3..=7 } else { 2..=4 })).map(walker).collect();
        let haste = if is_long { 1 } else { 2 };
        let mut features = vec![(Feature::Undo, 4 * haste), (Feature::Rewind, 18 * haste)];
        features.extend([(Feature::Match, 10 * haste), (Feature::Backup, 3 * haste)]);
        features.retain(|_| random.u8(..4) > 0);
        features.extend((random.u8(..4) == 0).then_some((Feature::Restore, 2 * haste)));
        cluster.run_until(|it| it.clients.iter().any(|client| client.session.is_playing()));
        Self { features, haste, walkers, haunts, hold: 0, moderator: Moderator::default() }
    }

    /// Has everyone stand still, and brings back some of those who are away.
    pub fn rest(&mut self, cluster: &mut Cluster) {
        for (n, walker) in self.walkers.iter().enumerate() {
            cluster.input(walker.player, Input::default());
            if n % 2 == 0 {
                cluster.clients[walker.player.0].gateway.get_or_insert(GatewayId(0));
            }
        }
    }

    fn place(&self, cluster: &Cluster, random: &mut Rng) -> DVec3 {
        let size = f64::from(cluster.options.size_m);
        let haunt = self.haunts[usize::from(random.u8(..4) == 0)];
        let spread = pick(random, &[8.0, 8.0, 40.0, 2.0 * size]);
        let offset = DVec3::new(random.f64() - 0.5, 0.0, random.f64() - 0.5) * spread;
        (haunt + offset).clamp(DVec3::ZERO, DVec3::splat(size - 1.0)).with_y(1.0)
    }

    pub fn play(&mut self, cluster: &mut Cluster, random: &mut Rng) {
        for _ in 0..self.haste {
            self.take_turn(cluster, random);
            for (feature, chance) in self.features.clone() {
                (random.u32(..1000) < chance).then(|| self.meddle(feature, cluster, random));
            }
        }
    }

    fn meddle(&mut self, feature: Feature, cluster: &mut Cluster, random: &mut Rng) {
        let Walker { name, player, .. } = &self.walkers[random.usize(..self.walkers.len())];
        let account = name.parse().expect("it is a player's name");
        match (feature, whereabouts(cluster, *player)) {
            (Feature::Undo, _) => {
                let place = self.place(cluster, random);
                self.moderator.meddle(cluster, random, name, place);
            }
            (Feature::Rewind, Some(zone)) => {
                // A recording is worth more to come back to than to begin.
                let mut zones = cluster.zone_ids();
                zones.retain(|&it| cluster.zone(it).is_some_and(|zone| zone.is_walled()));
                let zone = random.choice(zones).filter(|_| random.u8(..4) > 0).unwrap_or(zone);
                director::steer(cluster, random, zone, (*player, account));
            }
            (Feature::Match, Some(zone)) => matchmaker::arrange(cluster, random, zone, *player),
            (Feature::Backup, _) => cluster.start_backup(),
            (Feature::Restore, _) => _ = cluster.restore(),
            (_, None) => {}
        }
    }

    fn take_turn(&mut self, cluster: &mut Cluster, random: &mut Rng) {
        let (mut place, index) = (self.place(cluster, random), random.usize(..self.walkers.len()));
        let gateway = GatewayId(random.usize(..cluster.gateways.len()));
        let walker = &mut self.walkers[index];
        let (player, session) = (walker.player, cluster.session(walker.player));
        let (zone, is_idle) = (whereabouts(cluster, player), session.unanswered() < UNANSWERED);
        let is_known = zone.is_some();
        if zone.is_some_and(ZoneId::is_match) {
            place = (place % 8.0 + f64::from(matchmaker::ARENA_M / 2 - 4)).with_y(1.0);
        }
        let own = session.welcome().and_then(|it| session.replica().entity(it.entity));
        let position = own.map(|seen| seen.entity.transform.position);
        let order = |cluster: &mut Cluster, order| {
            zone.map(|zone| cluster.post(zone, cluster.order_for(player, order)));
        };
        if is_known && !std::mem::replace(&mut walker.has_items, true) {
            // No more gems are minted and none is eaten, so every later count of them is exact.
            ITEMS.into_iter().for_each(|item| order(cluster, Order::Give { item, count: 60 }));
        }
        match (random.u32(..1000), position) {
            (0..3, _) => cluster.leave(player),
            (3..6, _) => walker.player = cluster.connect(&walker.name, gateway),
            (6..12, _) => cluster.reconnect(player, gateway),
            (12..40, _) if cluster.session(player).closed().is_some() => {
                walker.player = cluster.connect(&walker.name, gateway);
            }
            (12..40, _) => _ = cluster.clients[player.0].gateway.get_or_insert(gateway),
            (40..60, _) if is_known => {
                order(
                    cluster,
                    Order::Teleport(Position::from_metres(place).expect("it is inside")),
                );
            }
            (60..65, _) if is_known => order(cluster, Order::Give { item: APPLE, count: 3 }),
            (65..80, _) => cluster.start_count(self.hold),
            (80..82, _) if random.u32(..self.haste.pow(2)) == 0 => {
                self.hold += 1;
                for zone in cluster.map().zones() {
                    cluster.post(zone, Request::Hold(self.hold));
                }
            }
            (82..90, _) if is_idle => {
                let (asset, position) = (AssetId::of(ASSET).to_string(), place.to_array());
                let action =
                    json!({"type": "instance_asset", "asset": asset, "position": position});
                cluster.send(player, action);
            }
            (90..150, Some(from)) => {
                let way = place - from.metres();
                cluster.input(player, Input { walk: [way.x, way.z] });
            }
            (150..170, _) => cluster.input(player, Input::default()),
            (170..450, Some(at)) if is_idle => {
                for action in actions(cluster, player, at.block(), random) {
                    cluster.send(player, action);
                }
            }
            (450..465, _) if zone.is_some_and(ZoneId::is_match) => {
                order(cluster, Order::Give { item: GOLD, count: 9 });
            }
            _ => {}
        }
    }
}

/// The match that a player sees, or else the zone that has them. None until they are known.
fn whereabouts(cluster: &Cluster, player: Player) -> Option<ZoneId> {
    let zone = cluster.ledger.open.zone_of(cluster.session(player).welcome()?.entity)?;
    Some(cluster.replica(player).in_match.unwrap_or(zone))
}

/// A few actions that make sense together, given what the player sees.
fn actions(cluster: &Cluster, player: Player, feet: BlockPos, random: &mut Rng) -> Vec<Action> {
    let at = feet.offset([random.i32(-5..=5), random.i32(0..=1), random.i32(-5..=5)]);
    let (item, count) = (pick(random, &ITEMS), random.u64(1..6));
    let replica = cluster.replica(player);
    let cells = feet.chunk().around(1).filter_map(|cell| replica.cell(cell));
    let mut chests: Vec<_> = cells.flat_map(|cell| cell.block_entities.keys().copied()).collect();
    chests.retain(|chest| chest.centre().distance(feet.centre()) < 8.0);
    let chest = random.choice(chests).unwrap_or(at);
    let place = |block: Name| Action::Place { at, block };
    match random.u8(..40) {
        0..4 => vec![place(CHEST), Action::Put { at, item, count }],
        4..10 => vec![Action::Put { at: chest, item, count }],
        10..16 => vec![Action::Take { at: chest, item, count }],
        16..18 => vec![Action::Break { at: chest }],
        18..24 => vec![Action::Drop { item, count }],
        24..31 => vec![Action::Pickup { item, count: count * random.u64(1..3) }],
        31..34 => vec![place(pick(random, &[WOOD, WOOD, STONE, WATER, FIRE]))],
        34 => vec![place(TNT), Action::Ignite { at }],
        35..38 => vec![Action::Break { at: at.offset([0, -1, 0]) }],
        38 => vec![Action::Eat { item: APPLE, count }],
        _ => vec![Action::Say { text: "hello".into() }],
    }
}
