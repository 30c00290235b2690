//! The `reshard` command.

use crate::{harness::*, history::*, player::*};
use serde_json::{Value, json};

fn zones(count: u32) -> String {
    format!("zones.count = {count}")
}

/// All of history but for logins since, and for what says which zone has an entry.
fn history(cluster: &Cluster) -> Vec<Value> {
    let Value::Array(mut entries) = cluster.get("/api/history?limit=10000")["entries"].take()
    else {
        panic!("a page has entries");
    };
    entries.retain(|it| it.get("entity_kind").is_none());
    for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
        entry.retain(|key, _| !["zone", "tick", "seq"].contains(&&**key));
    }
    // Edits that two zones made in one millisecond have no order.
    let moments = entries.chunk_by_mut(|a, b| a["time"] == b["time"]);
    moments.for_each(|entries| entries.sort_by_key(Value::to_string));
    entries
}

fn redo(cluster: &Cluster, job: &Value) -> Value {
    let route = format!("POST /api/undos/{}/redo", job["id"].as_str().unwrap());
    finish(cluster, cluster.call(&route, "").ok())
}

#[test]
fn four_zones_become_seven_and_then_two_with_nothing_lost() {
    let mut cluster = Cluster::up("");
    let [ada, bob] = griefed(&cluster);
    let mut players = Vec::from([ada, bob]);
    for (nth, [x, z]) in MIDDLES.into_iter().enumerate() {
        players.push(cluster.player_at(&format!("p{nth}"), [x, z]));
        players[2 + nth].act(place([x + 1, 1, z], "wood"));
    }
    let assets = [1, 2, 3, 4, 5].map(|nth| cluster.upload([nth; 100]));
    let body = json!({"asset": assets[0], "position": [120, 1, 10]});
    let teapot = format!(
        "/api/entities/{}",
        cluster.post("/api/instances", body)["entity"].as_str().unwrap()
    );
    let state = |cluster: &Cluster| {
        let blocks = MIDDLES.map(|[x, z]| cluster.block([x + 1, 1, z]));
        let assets =
            assets.each_ref().map(|it| cluster.call(&format!("GET /assets/{it}"), "").body);
        let things = (cluster.get("/api/items"), cluster.get(&teapot)["position"].take());
        (blocks, wall(cluster), cluster.block(CHEST), assets, things, history(cluster))
    };
    let mut job = Value::Null;
    for count in [7, 2] {
        if count == 2 {
            job =
                finish(&cluster, cluster.post("/api/undos", json!({"filter": {"player": "ada"}})));
            assert_eq!(
                (wall(&cluster), &job["repaid"]),
                (["air", "air", "wood"].map(Value::from), &json!({"gold": 7}))
            );
            players.push(cluster.player_at("late", MIDDLES[3]));
        }
        let before = state(&cluster);
        cluster.stop("up", "TERM");
        assert_says(cluster.run(&format!("reshard --zones {count}")), &format!("count = {count}"));
        cluster.refuses("up", &[&format!("made with zones.count {count}")]);
        cluster.configure(&zones(count));
        assert_says(cluster.run("verify"), "7 gold");
        cluster.restart("up");
        assert_eq!(state(&cluster), before);
        assert_eq!(cluster.figures("static_entities").iter().sum::<u64>(), 200);
        let scores = (0..count).map(|id| cluster.get(&format!("/api/zones/{id}/slices")));
        assert_eq!(
            scores.filter_map(|it| it["match-score"]["scores"]["Ada"].as_u64()).sum::<u64>(),
            3
        );
        for player in &mut players {
            let last_id = player.last_id;
            *player = player.again(&cluster);
            assert_eq!(player.last_id, last_id);
            player.act(say("still here"));
        }
    }
    let job = redo(&cluster, &job);
    assert_eq!(
        (wall(&cluster), &cluster.block(CHEST)["inventory"]),
        (["stone", "stone", "wood"].map(Value::from), &json!({}))
    );
    redo(&cluster, &job);
    assert_eq!(wall(&cluster), ["air", "air", "wood"]);
}

#[test]
fn balanced_ranges_share_out_the_edits() {
    let mut cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", [16, 16]);
    for [x, z] in [[15, 15], [15, 17], [17, 15], [17, 17]] {
        (1..6).for_each(|y| _ = ada.act(place([x, y, z], "stone")));
    }
    cluster.stop("up", "TERM");
    let said = cluster.run("reshard --zones 4 --balance");
    assert_says(&said, "starts = [0, 1, 2, 3]");
    cluster.refuses("up", &["made with zones.starts [0, 1, 2, 3]"]);
    cluster.configure("zones.starts = [0, 1, 2, 3]");
    let cluster = cluster.with(&APART);
    let page = cluster.get("/api/history?cause=place");
    let of = |zone: u32| {
        page["entries"].as_array().unwrap().iter().filter(|it| it["zone"] == zone).count()
    };
    assert_eq!([0, 1, 2, 3].map(of), [5; 4]);
    ada.again(&cluster).act(place([15, 6, 15], "stone"));
}

#[test]
fn an_impossible_reshard_is_refused_and_nothing_changes() {
    let mut cluster = Cluster::new("");
    cluster.refuses("reshard --zones 2", &["fabric_journal_0.db is missing"]);
    cluster.restart("up");
    let ada = cluster.player_at("ada", MIDDLES[0]);
    let id = cluster.post("/api/matches", json!({"players": ["ada"]}))["zone"].take();
    cluster.fails("reshard --zones 2", &["in use by another process"]);
    cluster.stop("up", "TERM");
    cluster.refuses("reshard --zones 65", &["64 chunks cannot have 65 zones"]);
    cluster.refuses("reshard --zones 2", &[&format!("running: {id}"), "--end-matches"]);
    for (settings, words) in [
        ("world.seed = 9", "world.seed 1"),
        ("world.size = 256", "world.size 128"),
        ("zones.starts = [0, 5]", "zones.starts lists 2"),
        ("zones.starts = [0, 5, 5, 9]", "zones.starts must begin at 0, and rise"),
    ] {
        cluster.configure(settings);
        cluster.refuses("reshard --zones 2", &[words]);
    }
    cluster.configure("");
    assert_says(cluster.run("reshard --zones 2 --end-matches --dry-run"), "Would move");
    assert_says(cluster.run("verify"), "4 zones and 1 match");

    cluster.configure(&zones(2));
    cluster.run("reshard --zones 2 --end-matches");
    assert_says(cluster.run("reshard --zones 2"), "already");
    cluster.restart("up");
    ada.again(&cluster).act(place([33, 1, 32], "stone"));
    let next = cluster.post("/api/matches", json!({"players": ["ada"]}))["zone"].take();
    assert!(next.as_u64() > id.as_u64(), "{next} follows {id}");
}

#[test]
fn a_kill_at_each_stage_leaves_the_old_world_or_the_new() {
    let mut cluster = Cluster::up("");
    griefed(&cluster);
    cluster.stop("up", "TERM");
    let found = cluster.run("verify");
    let holdings = found.split_once('\n').unwrap().1;
    copy_folder(&cluster.path("data"), &cluster.path("before"));
    let signs = [
        "incoming.draft",
        "incoming.draft/fabric_journal_6.db",
        "incoming.draft/replaces.txt",
        "incoming",
        "fabric_journal_5.db",
    ];
    for sign in signs {
        copy_folder(&cluster.path("before"), &cluster.path("data"));
        let [sign, end] = [sign, "fabric_journal_6.db"].map(|it| cluster.path("data").join(it));
        let began = std::time::Instant::now();
        cluster.start("reshard --zones 7");
        while !sign.exists() && !end.exists() {
            assert!(began.elapsed() < PATIENCE);
            std::thread::yield_now();
        }
        cluster.kill("reshard --zones 7");
        let is_new = end.exists() || cluster.path("data/incoming").exists();
        cluster.configure(&zones(if is_new { 7 } else { 4 }));
        assert_says(cluster.run("verify"), holdings);
        assert_says(cluster.run("reshard --zones 7"), if is_new { "already" } else { holdings });
    }
}
