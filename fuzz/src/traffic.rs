//! What real zones and gateways say to each other, for seeds.

use everzone_protocol::{
    Replica,
    history::Work,
    link::{Frame, FromZone, PlayerNews, ToZone},
    play::{Encoding, ServerMessage},
    request::Request,
};
use everzone_sandbox::{Config, Sandbox, Terrain, names::GOLD};
use everzone_sim::{Cluster, Options};
use everzone_world::{ChunkPos, Filter, Game, Rules, Setup, ZoneId};
use serde_json::{Value, json};
use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    fmt::Debug,
    rc::Rc,
    sync::{Arc, LazyLock},
};

pub const SIZE_M: u32 = 32;
/// Where the first player starts: on the corner of all four chunks.
pub const MIDDLE: [f64; 3] = [16.0, 1.0, 16.0];
pub const WHOLE_VIEW: ServerMessage = ServerMessage::View { centre: ChunkPos([1, 1]), radius: 1 };

pub fn sandbox(size: u32) -> Arc<dyn Rules> {
    let config = Config { terrain: Terrain::Flat, ..Config::default() };
    Arc::new(Sandbox::new(config, Setup { seed: 1, size, tick_hz: 20 }).unwrap())
}

pub fn cluster() -> Cluster {
    let (size_m, zones, gateways, static_entities) = (SIZE_M, 2, 1, 4);
    let options = Options { size_m, zones, gateways, static_entities, ..Options::default() };
    Cluster::unchecked(sandbox(SIZE_M), options)
}

/// One of each of the sandbox's, in an order in which they work.
pub fn actions() -> [Value; 12] {
    let (chest, tnt) = ([17, 1, 17], [14, 1, 14]);
    [
        json!({"type": "place", "at": chest, "block": "chest"}),
        json!({"type": "put", "at": chest, "item": "gold", "count": 2}),
        json!({"type": "take", "at": chest, "item": "gold", "count": 1}),
        json!({"type": "drop", "item": "gold", "count": 2}),
        json!({"type": "pickup", "item": "gold", "count": 1}),
        json!({"type": "eat", "item": "gold", "count": 1}),
        json!({"type": "say", "text": "hello"}),
        json!({"type": "break", "at": [15, 0, 17]}),
        json!({"type": "place", "at": tnt, "block": "tnt"}),
        json!({"type": "ignite", "at": tnt}),
        json!({"type": "go_to_town"}),
        json!({"type": "start_match", "options": {"size_m": 48, "warmup_s": 0, "drones": 1}}),
    ]
}

pub struct Traffic {
    pub to_zones: Vec<ToZone>,
    pub from_zones: Vec<FromZone>,
}

pub static TRAFFIC: LazyLock<Traffic> = LazyLock::new(|| {
    let (mut cluster, up, down) = (cluster(), Rc::default(), Rc::default());
    fn keep<T: Clone>(kept: &Rc<RefCell<Vec<T>>>) -> impl FnMut(&mut Vec<T>) + use<T> {
        let kept = kept.clone();
        move |batch| kept.borrow_mut().extend_from_slice(batch)
    }
    cluster.tamper_to_zones(keep(&up));
    cluster.tamper_from_zones(keep(&down));
    let [ada, bob] = ["ada", "bob"].map(|name| cluster.join(name));
    cluster.give(ada, GOLD, 9);
    cluster.teleport(ada, MIDDLE);
    cluster.input(bob, json!({"walk": [1, 1]}));
    cluster.pose(bob, crate::messages::waving());
    actions().into_iter().for_each(|action| _ = cluster.act(ada, action).unwrap());
    cluster.history(Filter::default());
    cluster.run_job(Work::Undo(Filter::default()), false);
    for request in [Request::Status, Request::Digest, Request::Slices, Request::Matches] {
        cluster.ask(ZoneId(0), request);
    }
    Traffic { to_zones: up.take(), from_zones: down.take() }
});

pub fn frames() -> impl Iterator<Item = &'static Frame> {
    TRAFFIC.from_zones.iter().filter_map(|it| match it {
        FromZone::Frame(frame) => Some(frame),
        _ => None,
    })
}

/// All that the frames carry for clients, after a view of the whole world.
pub fn shown() -> Vec<ServerMessage> {
    let mut shown = vec![WHOLE_VIEW];
    for frame in frames() {
        let wholes = frame.wholes.iter().flat_map(|(_, messages)| messages);
        let own = frame.players.iter().filter_map(|(_, news)| match news {
            PlayerNews::Message(message) => Some(message),
            _ => None,
        });
        let all = frame.changes.iter().map(|it| &it.message).chain(wholes).chain(own);
        shown.extend(all.map(|cbor| Encoding::Cbor.decode::<ServerMessage>(cbor).unwrap()));
    }
    shown
}

/// One that holds what those messages are about.
pub fn replica() -> Replica {
    static REPLICA: LazyLock<Replica> = LazyLock::new(|| {
        let mut replica = Replica::default();
        shown().iter().for_each(|message| replica.apply(message).unwrap());
        replica
    });
    allocation_counter::opt_out(|| _ = LazyLock::force(&REPLICA));
    REPLICA.clone()
}

/// The first of each shape, going by the names of the types and variants in it.
pub fn distinct<T: Debug>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut shapes = BTreeMap::new();
    for one in all {
        let text = format!("{one:?}");
        let words = text.split([' ', '(', ')', '[', ']', ',']);
        let is_name = |word: &&str| word.starts_with(char::is_uppercase) && !word.contains('\\');
        let shape = BTreeSet::from_iter(words.filter(is_name).map(str::to_owned));
        shapes.entry(shape).or_insert(one);
    }
    shapes.into_values().collect()
}
