//! A stored world of each format version still opens, and plays on.
//!
//! `WRITE_FIXTURE=1 cargo test --test cluster formats` writes the present format's again. Once a
//! format has been released, a failure here calls for a new format version instead.

use crate::{harness::*, history::*, player::*};
use everzone_journal::FORMAT_VERSION;
use serde_json::{Value, json};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// History must outlast the fixture's age.
const SETTINGS: &str = "zones.count = 2\nhistory.max_age = '1000y'";
const TEAPOT: &[u8] = b"a teapot";

fn fixture(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/format-{version}"))
}

/// A backup with sealed and recent history, an undo in force, an asset and a running match.
fn write_fixture() {
    let mut cluster = Cluster::up(SETTINGS);
    let [ada, mut bob] = griefed(&cluster);
    let undo = finish(&cluster, cluster.post("/api/undos", json!({"filter": {"player": "ada"}})));
    // A purge seals all that came before it.
    finish(&cluster, cluster.post("/api/purges", json!({"filter": {"cause": "eat"}})));
    bob.act(transfer("take", CHEST, 2));
    bob.act(items("drop", "gold", 1));
    let asset = cluster.upload(TEAPOT);
    cluster.post("/api/instances", json!({"asset": asset, "position": [9, 1, 9]}));
    let mut cyd = Player::join(&cluster, "cyd");
    let playing = cluster.post("/api/matches", json!({"players": ["cyd"]}));
    cyd.act(say("in the match"));
    cluster.run("backup --to fixture");
    let tokens = [ada, bob, cyd].map(|it| it.welcome["token"].clone());
    let facts =
        json!({"tokens": tokens, "undo": undo["id"], "asset": asset, "match": playing["zone"]});
    fs::write(cluster.path("fixture/facts.json"), format!("{facts:#}\n")).unwrap();
    fs::remove_file(cluster.path("fixture/cluster.toml")).unwrap();
    copy_folder(&cluster.path("fixture"), &fixture(FORMAT_VERSION));
}

#[test]
fn a_stored_world_of_each_format_opens_and_plays_on() {
    if std::env::var_os("WRITE_FIXTURE").is_some() {
        write_fixture();
    }
    for version in 1..=FORMAT_VERSION {
        let mut cluster = Cluster::new(SETTINGS);
        copy_folder(&fixture(version), &cluster.path("fixture"));
        let facts = fs::read(cluster.path("fixture/facts.json")).expect("the format has a fixture");
        let facts: Value = serde_json::from_slice(&facts).unwrap();
        let text = |key: &str| facts[key].as_str().unwrap();
        assert_says(cluster.run("verify --data fixture"), "7 gold");
        cluster.run("restore --from fixture");
        cluster.restart("up");

        assert_eq!(wall(&cluster), ["air", "air", "wood"]);
        assert_eq!(cluster.block(CHEST)["inventory"], json!({"gold": 5}));
        assert_eq!(cluster.call(&format!("GET /assets/{}", text("asset")), "").body, TEAPOT);
        assert_eq!(cluster.get("/api/players/cyd")["zone"], facts["match"]);
        for (token, last_id) in facts["tokens"].as_array().unwrap().iter().zip([5, 6, 1]) {
            let mut player =
                Player::opening(&cluster, json!({"type": "join", "token": token})).welcomed();
            assert_eq!(player.last_id, last_id);
            player.act(say("back"));
        }
        finish(&cluster, cluster.call(&format!("POST /api/undos/{}/redo", text("undo")), "").ok());
        assert_eq!(wall(&cluster), ["stone", "stone", "wood"]);
    }
}
