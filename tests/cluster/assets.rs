//! Uploading and instancing assets, and zones that are full.

use crate::{
    harness::{APART, Cluster, MIDDLES, wait_until},
    player::{Player, items, place},
};
use everzone_protocol::limits::ASSET_BYTES;
use everzone_world::AssetId;
use serde_json::{Value, json};

fn instance(asset: &str, position: [i32; 3]) -> Value {
    json!({"type": "instance_asset", "asset": asset, "position": position})
}

#[test]
fn an_asset_is_named_by_its_hash_open_to_all_and_survives_a_kill() {
    let mut large = vec![0; 16 << 20];
    fastrand::Rng::with_seed(1).fill(&mut large);
    let mut cluster = Cluster::apart("");
    let assets = [&b"a teapot"[..], &large].map(|bytes| (cluster.upload(bytes), bytes));
    assert_eq!(cluster.upload("a teapot"), assets[0].0);
    APART.iter().for_each(|process| cluster.kill(process));
    cluster.restart("up");
    for (asset, bytes) in assets {
        assert_eq!(asset, AssetId::of(bytes).to_string());
        let response = cluster.with_token(None).call(&format!("GET /assets/{asset}"), "");
        assert!(response.status == 200 && response.body == bytes);
    }
    cluster.call("POST /api/assets", vec![0; ASSET_BYTES + 1]).is_problem(413, "at most 64 MiB");
}

#[test]
fn the_zone_that_owns_a_position_makes_the_instance() {
    let mut cluster = Cluster::up("");
    let (asset, mut ada) = (cluster.upload("a teapot"), cluster.player_at("ada", MIDDLES[0]));
    ada.act(instance(&asset, [30, 1, 30]));
    ada.see("the instance", |it| it.replica.entities().any(|seen| seen.entity.asset.is_some()));

    ada.act(instance(&asset, [100, 1, 100]));
    ada.act(place([31, 1, 30], "stone"));
    ada.act(instance(&asset, [101, 1, 100]));
    wait_until("the player to be back", || cluster.figures("dynamic_entities") == [57, 0, 2, 0]);
    assert_eq!(cluster.get("/api/players/ada")["position"], json!([32.0, 1.0, 32.0]));

    let unknown = "0".repeat(64);
    ada.is_refused(instance(&unknown, [30, 1, 30]), "no asset");
    ada.is_refused(instance("teapot", [30, 1, 30]), "hex");
    ada.is_refused(instance(&asset, [128, 1, 30]), "outside the world");
    let body = |asset| json!({"asset": asset, "position": [100, 2.5, 20]});
    cluster.call("POST /api/instances", body(&unknown).to_string()).is_problem(404, "no asset");

    let made = cluster.post("/api/instances", body(&asset));
    assert_eq!(made["zone"], 3);
    cluster.kill("up");
    cluster.restart("up");
    let entity = cluster.get(&format!("/api/entities/{}", made["entity"].as_str().unwrap()));
    let shown = ["zone", "asset", "position"].map(|key| &entity[key]);
    assert_eq!(json!(shown), json!([3, asset, [100.0, 2.5, 20.0]]));
    assert_eq!(cluster.figures("dynamic_entities"), [57, 0, 2, 1]);
}

#[test]
fn a_zone_full_of_litter_refuses_more_and_still_admits_players() {
    let cluster = Cluster::up("zones.slots = 115\nzones.player_slots = 112");
    let (asset, mut ada) = (cluster.upload("a teapot"), cluster.player_at("ada", MIDDLES[0]));
    cluster.give("ada", "gold", 9);
    (0..3).for_each(|_| _ = ada.act(items("drop", "gold", 1)));
    ada.is_refused(items("drop", "gold", 1), "no room");
    ada.is_refused(instance(&asset, [30, 1, 30]), "no room");
    let body = json!({"asset": asset, "position": [30, 1, 30]}).to_string();
    cluster.call("POST /api/instances", body).is_problem(422, "no room");
    assert_eq!(cluster.get("/api/players/ada")["inventory"], json!({"gold": 6}));

    let mut bob = cluster.player_at("bob", MIDDLES[2]);
    bob.is_refused(instance(&asset, [30, 1, 30]), "no room");
    bob.act(place([94, 1, 94], "stone"));
    cluster.post("/api/players/bob/teleport", json!({"position": [30, 1, 30]}));
    assert_eq!(cluster.figures("dynamic_entities"), [115, 0, 0, 0]);
}

#[test]
fn a_new_guest_waits_for_room_for_a_whole_body_and_keeps_their_name() {
    let cluster = Cluster::up("zones.count = 1\nzones.slots = 111\nzones.logout_grace_s = 0");
    let ada = Player::join(&cluster, "ada");
    let mut bob = Player::opening(&cluster, json!({"type": "join", "name": "bob"}));
    bob.see("the notice", |bob| bob.waiting);
    assert_eq!(cluster.figures("dynamic_entities"), [56]);
    drop(ada);
    assert_eq!(bob.welcomed().welcome["player"], "bob");
}
