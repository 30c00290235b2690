//! What survives SIGKILL, a panic and a lost socket.

use crate::{
    harness::{Cluster, MIDDLES, wait_until},
    player::{Player, items, place},
};
use everzone_world::{BlockPos, Entity, Fault, Name};
use fastrand::Rng;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    thread,
    time::Duration,
};

/// Where all four zones meet.
const CORNER: [i32; 2] = [64, 64];

/// Picks the point of a kill within a tick or two. No outcome depends on it.
fn dither(random: &mut Rng) {
    thread::sleep(Duration::from_micros(random.u64(..40_000)));
}

/// Places one block for each action id, and keeps the answers.
struct Builder {
    name: String,
    player: Player,
    stand: [i32; 2],
    sent: u64,
    answers: BTreeMap<u64, Value>,
}

impl Builder {
    fn site(&self, id: u64) -> [i32; 3] {
        let ([x, z], n) = (self.stand, id as i32);
        [x - 4 + n % 8, 3 + n / 64, z - 4 + n / 8 % 8]
    }

    fn send(&mut self, id: u64) {
        self.player.send_action(id, &place(self.site(id), "stone"));
        self.sent = self.sent.max(id);
    }

    /// A place that ran twice would be refused as filled, and a repeated answer must be the first.
    fn note(&mut self, answer: Value) {
        let met_a_wall = answer["reason"] == Fault::Wall.to_string() && self.stand == CORNER;
        assert!(answer["type"] == "ack" || met_a_wall, "{answer}");
        assert_eq!(
            *self.answers.entry(answer["id"].as_u64().unwrap()).or_insert(answer.clone()),
            answer
        );
    }

    fn reconnect(&mut self, cluster: &Cluster) {
        while let Some(answer) = self.player.try_next() {
            self.note(answer);
        }
        self.player = self.player.again(cluster);
        let acked = self.answers.len() as u64;
        assert!(self.player.last_id >= acked, "{} lost an acknowledged action", self.name);
        (acked.max(1)..=self.sent).for_each(|id| self.send(id));
    }
}

fn build_through_kills(mut cluster: Cluster, victims: &[&str], seed: u64) {
    let mut random = Rng::with_seed(seed);
    let mut builders = Vec::new();
    for (n, stand) in MIDDLES.into_iter().chain([CORNER]).enumerate() {
        let name = format!("builder{n}");
        let player = cluster.player_at(&name, stand);
        builders.push(Builder { name, player, stand, sent: 0, answers: BTreeMap::new() });
    }
    for victim in victims {
        for _ in 0..random.u32(1..5) {
            for builder in &mut builders {
                (0..random.u32(1..8)).for_each(|_| builder.send(builder.sent + 1));
            }
            dither(&mut random);
        }
        cluster.kill(victim);
        cluster.restart(victim);
        for builder in &mut builders {
            // Sockets outlive a zone.
            if !victim.starts_with("zone") {
                builder.reconnect(&cluster);
            }
            builder.send(builder.sent + 1);
        }
        for builder in &mut builders {
            while !builder.answers.contains_key(&builder.sent) {
                let answer = builder.player.next();
                builder.note(answer);
            }
        }
    }
    for builder in &builders {
        assert_eq!(builder.answers.len() as u64, builder.sent);
        let acks = builder.answers.values().filter(|answer| answer["type"] == "ack");
        assert_eq!(cluster.score(&builder.name), acks.count() as u64);
    }
    thread::scope(|scope| {
        for builder in &builders {
            scope.spawn(|| {
                for (&id, answer) in &builder.answers {
                    let block = if answer["type"] == "ack" { "stone" } else { "air" };
                    assert_eq!(cluster.block(builder.site(id))["block"], block);
                }
            });
        }
    });
}

#[test]
fn every_acknowledged_action_is_there_once_after_kills_of_the_whole_cluster() {
    build_through_kills(Cluster::up(""), &["up"; 5], 1);
}

#[test]
fn every_acknowledged_action_is_there_once_after_kills_of_zones_and_the_gateway() {
    let victims = ["zone --id 0", "zone --id 2", "gateway", "zone --id 1", "zone --id 3"];
    build_through_kills(Cluster::apart(""), &victims, 2);
}

fn join_through_kills(mut cluster: Cluster, victims: &[&str], seed: u64) {
    let mut random = Rng::with_seed(seed);
    let join = |name| json!({"type": "join", "name": name, "claim": "c".repeat(32)});
    let mut players = Vec::new();
    for victim in victims {
        let names = (players.len()..players.len() + 6).map(|n| format!("guest{n}"));
        let names: Vec<_> = names.collect();
        let mut joining = Vec::new();
        for pair in names.chunks(2) {
            joining.extend(pair.iter().map(|name| Player::opening(&cluster, join(name.clone()))));
            dither(&mut random);
        }
        cluster.kill(victim);
        cluster.restart(victim);
        for slots in cluster.figures("dynamic_entities") {
            assert_eq!(slots % 56, 0, "a zone holds part of a body");
        }
        for (name, mut first) in names.into_iter().zip(joining) {
            let welcome = first.try_next();
            let player = Player::opening(&cluster, join(name)).welcomed();
            assert!(welcome.is_none_or(|it| it["entity"] == player.welcome["entity"]));
            players.push(player);
        }
    }
    assert_eq!(cluster.figures("dynamic_entities").iter().sum::<u64>(), 56 * players.len() as u64);
    let mut ids = BTreeSet::new();
    for player in &players {
        let id = player.entity().0;
        assert!((id..=id + 55).all(|id| ids.insert(id)), "an id was given twice");
        let last_bone = cluster.get(&format!("/api/entities/{}", id + 55));
        assert_eq!(last_bone["parent"], player.welcome["entity"]);
    }
}

#[test]
fn a_kill_of_the_cluster_during_joins_leaves_whole_bodies_or_none() {
    join_through_kills(Cluster::up(""), &["up"; 3], 3);
}

#[test]
fn a_kill_of_a_zone_during_joins_leaves_whole_bodies_or_none() {
    join_through_kills(Cluster::apart(""), &["zone --id 1", "zone --id 3", "gateway"], 4);
}

#[test]
fn the_despawned_stay_gone_and_their_ids_are_not_given_again() {
    for (mut cluster, process) in [(Cluster::up(""), "up"), (Cluster::apart(""), "zone --id 0")] {
        let mut ada = cluster.player_at("ada", MIDDLES[0]);
        cluster.give("ada", "gold", 1);
        let mut piles = BTreeSet::new();
        for clean in [false, true, false] {
            ada.act(items("drop", "gold", 1));
            let pile = |it: &Player| {
                let mut entities = it.replica.entities().map(|seen| &seen.entity);
                entities.find(|it| it.kind.as_str() == "pile").map(|it| it.id)
            };
            ada.see("the pile", |it| pile(it).is_some());
            assert!(piles.insert(pile(&ada).unwrap()), "an id was given twice");
            ada.act(items("pickup", "gold", 1));
            if clean {
                cluster.stop(process, "TERM")
            } else {
                cluster.kill(process)
            }
            cluster.restart(process);
            for pile in &piles {
                cluster.call(&format!("GET /api/entities/{pile}"), "").is_problem(404, "no entity");
            }
            assert_eq!(cluster.get("/api/items"), json!({"totals": {"gold": 1}}));
            ada = ada.again(&cluster);
        }
    }
}

/// The entities in view, and the blocks on the ground in the view from 40, 40.
fn view(player: &Player) -> (BTreeMap<u64, Entity>, Vec<Option<Name>>) {
    let entities = player.replica.entities().map(|seen| (seen.entity.id.0, seen.entity.clone()));
    let sites = (16..64).flat_map(|x| (16..64).map(move |z| BlockPos([x, 1, z])));
    (entities.collect(), sites.map(|at| player.replica.block(at)).collect())
}

#[test]
fn a_retry_after_a_lost_ack_applies_once_and_the_view_equals_a_fresh_one() {
    let cluster = Cluster::up("");
    // Near a cell's edge, the centre of a view would depend on where its player came from.
    let [mut bob, mut ada] = ["bob", "ada"].map(|name| cluster.player_at(name, [40, 40]));
    cluster.give("ada", "gem", 5);
    let actions = [items("drop", "gem", 2), place([42, 1, 41], "wood")];
    (1..).zip(&actions).for_each(|(id, action)| ada.send_action(id, action));
    bob.see("the commit", |it| it.sees_block([42, 1, 41], "wood"));
    ada.socket.get_ref().shutdown(std::net::Shutdown::Both).unwrap();

    let mut ada = ada.again(&cluster);
    assert_eq!(ada.last_id, 2);
    for (id, action) in (1..).zip(&actions) {
        ada.send_action(id, action);
        assert_eq!(ada.expect("ack", "")["id"], id);
    }
    assert_eq!(cluster.get("/api/players/ada")["inventory"], json!({"gem": 3}));
    assert_eq!(cluster.score("ada"), 1);
    ada.act(place([43, 1, 41], "stone"));
    bob.see("the last edit", |it| it.sees_block([43, 1, 41], "stone"));
    bob.see("every chunk", |it| !view(it).1.contains(&None));
    let unbroken = view(&bob);
    ada.see("what an unbroken socket sees", |it| view(it) == unbroken);
    bob.again(&cluster).see("what an unbroken socket sees", |it| view(it) == unbroken);
}

#[test]
fn a_crashed_zone_restarts_from_its_journal_while_its_players_stay_connected() {
    for cluster in [Cluster::up(""), Cluster::apart("")] {
        let mut ada = cluster.player_at("ada", MIDDLES[0]);
        cluster.give("ada", "gold", 9);
        for round in 1..=3 {
            let tick = ada.act(place([30, round, 30], "chest"))["tick"].as_u64().unwrap();
            ada.act(json!({"type": "put", "at": [30, round, 30], "item": "gold", "count": 2}));
            let digests = cluster.durable_digests();
            cluster.post("/api/zones/0/crash", json!({}));
            wait_until("the restart", || cluster.figures("restarts") == [round as u64, 0, 0, 0]);
            assert_eq!(cluster.durable_digests(), digests);
            assert!(cluster.figures("tick")[0] > tick);
        }
        ada.act(place([31, 1, 30], "stone"));
        ada.see("all of it", |it| {
            it.sees_block([30, 3, 30], "chest") && it.sees_block([31, 1, 30], "stone")
        });
        assert_eq!(cluster.score("ada"), 4);
    }
}
