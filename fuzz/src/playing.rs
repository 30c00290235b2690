//! What a player sends, followed into the sandbox's own code.

use crate::{
    messages,
    traffic::{self, MIDDLE, SIZE_M},
};
use everzone_protocol::play::{Encoding, ServerMessage};
use everzone_sandbox::names::GOLD;
use everzone_world::{
    Alone, Blame, ChunkPos, Fault, Name, Outcome, Plan, Presence, Slots, Stored, StoredChunk, Unit,
    World, ZoneId, ZoneMap,
};
use serde_json::{Value, json};

fn lines(values: &[Value]) -> Vec<u8> {
    Vec::from_iter(values.iter().map(Value::to_string)).join("\n").into()
}

pub fn values() -> Vec<Vec<u8>> {
    let (actions, walk) = (traffic::actions(), [json!({"walk": [1.0, -0.5]})]);
    let fluids =
        ["water", "fire"].map(|it| json!({"type": "place", "at": [15, 1, 15], "block": it}));
    let join = json!({"type": "join_match", "match": 256});
    let others = [actions[6].clone(), actions[10].clone(), actions[11].clone(), join];
    [&actions[..3], &actions[3..6], &actions[7..10], &others, &fluids, &walk].map(lines).into()
}

/// Each line is tried as an action and as an input, in one zone with no journal.
pub fn act(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let (rules, blame) = (traffic::sandbox(SIZE_M), Blame::world("test"));
    let plan = Plan {
        rules: rules.clone(),
        zone: ZoneId(0),
        map: ZoneMap::even(SIZE_M, 1),
        seed: 1,
        tick_hz: 20,
        static_entities: 0,
        slots: Slots { total: 200, for_players: 0 },
    };
    let mut world = World::new(plan, Stored::default());
    world.begin_tick();
    let chunks = ChunkPos([0, 0]).through(ChunkPos([1, 1]));
    chunks.for_each(|chunk| world.load_chunk(chunk, StoredChunk::default()));
    let ada = world.create_player(&Alone, "ada".parse().unwrap(), Name::new("ada")).unwrap();
    world.relocate(ada, Presence::Live, blame);
    let mut run = |work: &dyn Fn(&mut Unit) -> Outcome| {
        let outcome = world.run(&Alone, blame, 0, work);
        assert!(!matches!(outcome, Err(Fault::Panicked(_))), "{outcome:?}");
        outcome.is_ok()
    };
    assert!(run(&|unit| unit.teleport(ada, MIDDLE.into()).and(unit.mint(ada, GOLD, 9))));
    let taken = text.lines().filter(|json| {
        run(&|unit| rules.action(unit, ada, json))
            || run(&|unit| rules.input(unit, ada, &rules.read_input(json)?))
    });
    taken.count() > 0
}

pub fn sessions() -> Vec<Vec<u8>> {
    let session = |actions: &[Value]| {
        let number = |(id, action)| json!({"type": "action", "id": id, "action": action});
        lines(&Vec::from_iter((1..).zip(actions).map(number).chain(messages::after_joining())))
    };
    let actions = traffic::actions();
    let instance = json!({"type": "instance_asset", "asset": "0".repeat(64), "position": MIDDLE});
    let leaving = [actions[11].clone(), json!({"type": "leave_match"}), instance];
    [&actions[..3], &actions[11..], &leaving].map(session).into()
}

/// Each line goes through a gateway to two zones. Nothing panics, and a bystander plays on.
pub fn play(bytes: &[u8]) -> bool {
    let lines = bytes.split(|&byte| byte == b'\n').take(16);
    let Ok(messages) = Result::<Vec<_>, _>::from_iter(lines.map(|it| Encoding::Json.decode(it)))
    else {
        return false;
    };
    let mut cluster = traffic::cluster();
    let [ada, bob] = ["ada", "bob"].map(|name| cluster.join(name));
    cluster.give(ada, GOLD, 9);
    cluster.teleport(ada, MIDDLE);
    for message in messages {
        cluster.send_raw(ada, &message);
        cluster.run_ticks(4);
    }
    cluster.act(bob, json!({"type": "say", "text": "still here"})).unwrap();
    let said = format!("{:?} {:?}", cluster.failures, cluster.told(ada));
    assert!(!said.contains(&Fault::Panicked(String::new()).to_string()), "{said}");
    cluster.told(ada).iter().any(|it| matches!(it, ServerMessage::Ack { .. }))
}
