//! A flat sandbox of four zones, of which the one at the origin is recorded.

use everzone_client::Control;
use everzone_protocol::{
    recording::{Command, RecordingId, RecordingStatus, Scene, Terms},
    request::{Reply, Request},
    view::{ContentsView, EntityView},
};
use everzone_sandbox::{Action, Config, Input, Sandbox, Terrain, names::*};
use everzone_sim::{Cluster, Options, Player};
use everzone_world::{Audience, BlockPos, Contents, Data, Digest, Name, Tick, ZoneId};
use fastrand::Rng;
use std::collections::BTreeMap;

pub const HERE: ZoneId = ZoneId(0);
pub const MIDDLE: [f64; 3] = [24.5, 1.0, 24.5];

pub fn sandbox() -> Cluster {
    let config = Config { terrain: Terrain::Flat, humanoid: true };
    Cluster::new::<Sandbox>(config, Options::default())
}

pub fn join_at(cluster: &mut Cluster, name: &str, at: [f64; 3]) -> Player {
    let player = cluster.join(name);
    cluster.teleport(player, at);
    converge(cluster, &[player]);
    player
}

pub fn place(at: [i32; 3], block: Name) -> Action {
    Action::Place { at: BlockPos(at), block }
}

pub fn gold(cluster: &mut Cluster) -> u128 {
    cluster.totals().0.get(&GOLD).copied().unwrap_or(0)
}

#[track_caller]
pub fn says(reply: Reply, words: &str) {
    let (Reply::Refused(why) | Reply::Conflict(why)) = &reply else { panic!("{reply:?}") };
    assert!(why.contains(words), "{why}");
}

#[derive(Clone, Copy)]
pub struct Tape(pub RecordingId);

impl Tape {
    #[track_caller]
    pub fn start(cluster: &mut Cluster, zone: ZoneId, terms: Terms) -> Self {
        match cluster.insist(zone, Request::Record(terms)) {
            Reply::Recording(status) => Self(status.id),
            other => panic!("{other:?}"),
        }
    }

    pub fn here(cluster: &mut Cluster) -> Self {
        Self::start(cluster, HERE, Terms::default())
    }

    pub fn zone(self) -> ZoneId {
        self.0.birthplace().unwrap()
    }

    pub fn request(self, control: Control) -> Request {
        Request::Recording(self.0, Command::Control(control))
    }

    pub fn run(self, cluster: &mut Cluster, command: Command) -> Reply {
        cluster.insist(self.zone(), Request::Recording(self.0, command))
    }

    #[track_caller]
    pub fn status(self, cluster: &mut Cluster, command: Command) -> RecordingStatus {
        match self.run(cluster, command) {
            Reply::Recording(status) => *status,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    fn scene(self, cluster: &mut Cluster, command: Command) -> Scene {
        match self.run(cluster, command) {
            Reply::Scene(scene) => scene,
            other => panic!("{other:?}"),
        }
    }

    #[track_caller]
    pub fn view(self, cluster: &mut Cluster, tick: Tick) -> Scene {
        self.scene(cluster, Command::View(tick))
    }

    #[track_caller]
    pub fn seek(self, cluster: &mut Cluster, tick: Tick) -> Scene {
        self.scene(cluster, Command::Control(Control::Seek(tick)))
    }

    #[track_caller]
    pub fn control(self, cluster: &mut Cluster, control: Control) -> RecordingStatus {
        self.status(cluster, Command::Control(control))
    }
}

/// How a zone stood at one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub tick: Tick,
    pub digest: Digest,
    pub durable_digest: Digest,
    pub slices: BTreeMap<Name, Data>,
}

/// Lets a tick pass first, so that the mark is of one that was played if any is.
pub fn mark(cluster: &mut Cluster, zone: ZoneId) -> Mark {
    cluster.run_ticks(1);
    loop {
        let Reply::Slices(slices) = cluster.insist(zone, Request::Slices) else { panic!() };
        let Reply::Digest { tick, digest, durable_digest } = cluster.insist(zone, Request::Digest)
        else {
            panic!()
        };
        if cluster.zone(zone).unwrap().world().slices() == &slices {
            return Mark { tick, digest, durable_digest, slices };
        }
    }
}

impl Mark {
    #[track_caller]
    pub fn matches(&self, scene: &Scene) {
        assert_eq!(
            (scene.tick, scene.digest, &scene.slices),
            (self.tick, self.digest, &self.slices)
        );
    }
}

/// Sends one of the sandbox's actions at random, or a new direction.
pub fn meddle(cluster: &mut Cluster, player: Player, random: &mut Rng) {
    let Some(seen) = cluster.replica(player).entity(cluster.id_of(player)) else { return };
    let [x, _, z] = seen.entity.transform.position.block().0;
    // Rounded, so that players often pick the same blocks.
    let at =
        BlockPos([x / 4 * 4 + random.i32(0..3), random.i32(0..3), z / 4 * 4 + random.i32(0..3)]);
    let (item, count) = (GOLD, random.u64(1..4));
    let action = match random.u8(0..12) {
        0..4 => place(at.0, [STONE, WOOD, CHEST, CHEST, TNT, WATER][random.usize(0..6)]),
        4 => Action::Break { at },
        5 => Action::Put { at, item, count },
        6 => Action::Take { at, item, count },
        7 => Action::Drop { item, count },
        8 => Action::Pickup { item, count },
        9 => Action::Ignite { at },
        _ => {
            return cluster
                .input(player, Input { walk: [(); 2].map(|()| random.f64() * 2.0 - 1.0) });
        }
    };
    cluster.send(player, action);
}

/// Waits until these players have no unanswered action, and see just what the zones show.
#[track_caller]
pub fn converge(cluster: &mut Cluster, players: &[Player]) {
    cluster.heal();
    let mut difference = Ok(());
    for _ in 0..4000 {
        cluster.run_ms(7);
        difference = players.iter().try_for_each(|&player| compare(cluster, player));
        if difference.is_ok() {
            return;
        }
    }
    panic!("after a long wait, a player has {}", difference.unwrap_err());
}

fn same<T: PartialEq + std::fmt::Debug>(seen: T, real: T) -> Result<(), String> {
    if seen == real { Ok(()) } else { Err(format!("{seen:?}, not {real:?}")) }
}

fn compare(cluster: &Cluster, player: Player) -> Result<(), String> {
    let (session, replica, id) =
        (cluster.session(player), cluster.replica(player), cluster.id_of(player));
    same((session.is_playing(), session.is_waiting(), session.unanswered()), (true, false, 0))?;
    let zones = replica.in_match.map_or(cluster.map().zones().collect(), |zone| vec![zone]);
    let zones: Option<Vec<_>> = zones.into_iter().map(|zone| cluster.zone(zone)).collect();
    let zones = zones.ok_or("a view of a match that is over")?;
    match zones.iter().find(|zone| zone.world().entity(id).is_some()) {
        Some(zone) => {
            let you = ContentsView::of(&zone.world().entity(id).unwrap().contents, Audience::Owner);
            same(&replica.you, &Contents::from(you))?;
            same(replica.recording.as_ref().and_then(|it| it.paused_at), zone.paused_at())?;
            replica.entity(id).ok_or("no sight of their avatar")?;
        }
        None => _ = zones.iter().find_map(|zone| zone.paused_at()).ok_or("no live avatar")?,
    }
    let map = &zones[0].world().plan().map;
    let cells = || replica.cells().filter(|&cell| map.has_chunk(cell));
    let held = zones.iter().flat_map(|zone| cells().flat_map(|cell| zone.world().in_cell(cell)));
    let held: BTreeMap<_, _> = held.map(|(_, it)| (it.id, EntityView::of(0, it))).collect();
    same(
        replica.entities().map(|it| (it.entity.id, EntityView::of(0, &it.entity))).collect(),
        held,
    )?;
    for cell in cells() {
        let copy = replica.cell(cell).unwrap();
        let blocks = copy.blocks.as_ref().ok_or("a chunk missing")?;
        // A chunk that nothing reads is unloaded, and then nothing has changed it either.
        let Some(chunk) = zones.iter().find_map(|zone| zone.world().chunk(cell)) else { continue };
        let mut low = (0..256).flat_map(|column| (56..72).map(move |y| column * 256 + y));
        low.try_for_each(|index| same(blocks.get(index), chunk.blocks.get(index)))?;
        let public = |(&at, it)| (at, ContentsView::of(it, Audience::Public).into());
        same(&copy.block_entities, &chunk.block_entities.iter().map(public).collect())?;
    }
    Ok(())
}
