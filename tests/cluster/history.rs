//! History and undo, by HTTP and from the command line.

use crate::{harness::*, player::*};
use serde_json::{Value, json};

pub fn finish(cluster: &Cluster, job: Value) -> Value {
    let path = format!("/api/undos/{}", job["id"].as_str().unwrap());
    wait_for("the job to be done", || Some(cluster.get(&path)).filter(|job| job["state"] == "done"))
}

pub fn transfer(action: &str, at: [i32; 3], count: u64) -> Value {
    json!({"type": action, "at": at, "item": "gold", "count": count})
}

pub const CHEST: [i32; 3] = [62, 1, 30];
const WALL: [[i32; 3]; 3] = [[63, 1, 34], [64, 1, 34], [65, 1, 34]];

/// Ada builds a wall across a border, robs Bob's chest and eats some. Bob replaces one block.
pub fn griefed(cluster: &Cluster) -> [Player; 2] {
    let [mut ada, mut bob] = ["Ada", "bob"].map(|name| cluster.player_at(name, [62, 32]));
    cluster.give("bob", "gold", 10);
    bob.act(place(CHEST, "chest"));
    bob.act(transfer("put", CHEST, 10));
    WALL.into_iter().for_each(|at| _ = ada.act(place(at, "stone")));
    ada.act(transfer("take", CHEST, 10));
    ada.act(items("eat", "gold", 3));
    bob.act(json!({"type": "break", "at": WALL[2]}));
    bob.act(place(WALL[2], "wood"));
    [ada, bob]
}

pub fn wall(cluster: &Cluster) -> [Value; 3] {
    WALL.map(|at| cluster.block(at)["block"].take())
}

#[test]
fn a_griefer_is_looked_up_previewed_undone_and_redone_across_a_kill() {
    let mut cluster = Cluster::up("");
    griefed(&cluster);
    let first = cluster.get("/api/history?player=ADA&cause=place&since=1h+30m&limit=2");
    let rest = cluster.get(&format!("/api/history?cursor={}", first["next"].as_str().unwrap()));
    let entries = [&first, &rest].map(|page| page["entries"].as_array().unwrap().clone()).concat();
    assert!(entries.iter().map(|it| &it["at"]).eq(WALL.map(|at| json!(at)).iter().rev()));
    assert_eq!((&entries[0]["author"], &entries[0]["after"]), (&json!("ada"), &json!("stone")));
    assert_eq!((&rest["next"], &rest["partial"]), (&Value::Null, &json!(false)));
    let theft = &cluster.get("/api/history?at=62,1,30&item=gold")["entries"][0];
    assert_eq!((&theft["count"], &theft["to"]["player"]), (&json!(10), &json!("ada")));

    let (filter, digests) =
        (json!({"player": "Ada", "at": CHEST, "radius": 9}), cluster.durable_digests());
    let dry =
        finish(&cluster, cluster.post("/api/undos", json!({"filter": filter, "dry_run": true})));
    assert_eq!(cluster.durable_digests(), digests);
    let job = cluster.post("/api/undos", json!({"filter": filter}));
    cluster.kill("up");
    cluster.restart("up");
    let job = finish(&cluster, job);
    let expected = json!({
        "applied": 3, "skipped": 1, "shortfall": {"gold": 3}, "conflicts": [{"at": WALL[2], "by": "bob"}],
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!((&dry[key], &job[key]), (value, value));
    }
    assert_eq!(wall(&cluster), ["air", "air", "wood"]);
    assert_eq!(cluster.block(CHEST)["inventory"], json!({"gold": 7}));
    assert_eq!(cluster.get("/api/items")["totals"], json!({"gold": 7}));
    assert_eq!(
        cluster.get("/api/history?operator=admin&cause=undo")["entries"][0]["job"],
        job["id"]
    );

    let redo = cluster.call(&format!("POST /api/undos/{}/redo", job["id"].as_str().unwrap()), "");
    let redo = finish(&cluster, redo.ok());
    assert_eq!(cluster.durable_digests(), digests);
    assert_eq!(cluster.get("/api/undos")["undos"][1]["reversed_by"], redo["id"]);
}

#[test]
fn with_a_zone_down_a_lookup_is_partial_and_a_job_is_pending() {
    let mut cluster = Cluster::apart("");
    griefed(&cluster);
    cluster.kill("zone --id 0");
    let page = cluster.get("/api/history?player=ada&cause=place");
    assert_eq!((&page["partial"], &page["missing_zones"]), (&json!(true), &json!([0])));
    assert_eq!(page["entries"].as_array().unwrap().len(), 2);
    let job = cluster.post("/api/undos", json!({"filter": {"player": "ada"}}));
    let path = format!("/api/undos/{}", job["id"].as_str().unwrap());
    wait_until("the job to be pending", || cluster.get(&path)["state"] == "pending");
    cluster.restart("zone --id 0");
    finish(&cluster, job);
    assert_eq!(wall(&cluster), ["air", "air", "wood"]);
}

#[test]
fn whatever_is_unknown_impossible_or_ambiguous_is_refused_by_name() {
    let cluster = Cluster::up("");
    cluster.player_at("ada", [62, 32]);
    for (query, status, words) in [
        ("player=nobody", 404, "no player nobody"),
        ("playr=ada", 400, "playr"),
        ("player=", 400, "player is"),
        ("player=ada&player=bob", 400, "more than once"),
        ("player=ada&operator=admin", 400, "not both"),
        ("since=90", 400, "with its unit"),
        ("since=30M", 400, "minutes or months"),
        ("since=2027-01-01T03:00:00", 400, "with its offset"),
        ("since=1h&until=2h", 400, "earlier than until"),
        ("since=2027-01-01T03:00:00Z&until=2027-01-01T04:00:00%2B02:00", 400, "earlier than until"),
        ("radius=5", 400, "needs at"),
        ("at=1,2", 400, "three numbers"),
        ("at=1,2,nan", 400, "three numbers"),
        ("at=1,2,999", 400, "outside the world"),
        ("at=1,2,3&radius=-1", 400, "radius is"),
        ("item=glod", 400, "glod is not an item"),
        ("item=gold&block=chest", 400, "both a block and an item"),
        ("all=true&player=ada", 400, "cannot go with"),
    ] {
        cluster.call(&format!("GET /api/history?{query}"), "").is_problem(status, words);
        let pairs = query.split('&').map(|pair| pair.split_once('=').unwrap());
        let pairs = pairs.map(|(key, value)| format!("{key:?}: {:?}", value.replace("%2B", "+")));
        let body = format!(r#"{{"filter": {{{}}}}}"#, pairs.collect::<Vec<_>>().join(","));
        cluster.call("POST /api/undos", body).is_problem(status, words);
    }
    for (route, body, status, words) in [
        ("GET /api/history?limit=0", "", 400, "limit is"),
        ("GET /api/history?cursor=zz", "", 400, "cursor must be"),
        ("POST /api/undos", "{}", 400, "filter"),
        ("POST /api/undos", r#"{"filter": {}}"#, 400, "the filter is empty"),
        ("POST /api/purges", r#"{"filter": {}}"#, 400, "the filter is empty"),
        ("POST /api/undos", r#"{"filter": {"player": null}}"#, 400, "player is null"),
        ("POST /api/undos", r#"{"filter": {"all": true}, "dryrun": true}"#, 400, "dryrun"),
        ("POST /api/undos", r#"{"filter": {"cause": "undo"}}"#, 422, "redo reverses a job"),
        ("POST /api/undos", r#"{"filter": {"cause": "fier"}}"#, 422, "the cause fier"),
        ("POST /api/purges", r#"{"filter": {"block": "tmt"}}"#, 422, "the block tmt"),
        ("POST /api/undos", r#"{"filter": {"operator": "admn"}}"#, 422, "the operator admn"),
        ("POST /api/undos", r#"{"filter": {"since": "2999-01-01T00:00:00Z"}}"#, 400, "future"),
        ("GET /api/undos/seven", "", 404, "no job seven"),
        ("POST /api/undos/17592186144416/redo", "", 404, "no job 17592186144416"),
    ] {
        cluster.call(route, body).is_problem(status, words);
    }
    let next = cluster.get("/api/history?limit=1")["next"].take();
    let route = format!("GET /api/history?player=ada&cursor={}", next.as_str().unwrap());
    cluster.call(&route, "").is_problem(400, "another filter");
    assert_eq!(cluster.get("/api/undos")["undos"], json!([]));
}

#[test]
fn the_command_line_finds_the_cluster_previews_and_changes_nothing_without_a_yes() {
    let mut cluster = Cluster::up("");
    griefed(&cluster);
    assert_says(cluster.run("status"), "running");
    let history = cluster.run("history --player ada --since 1h");
    for words in ["(UTC)", "air → stone", "10 gold: block 62,1,30 → ada"] {
        assert_says(&history, words);
    }
    cluster.fails("undo --yes", &["the filter is empty"]);
    cluster.fails("undo --player ava --yes", &["no player ava"]);
    assert_says(cluster.run("undo --player ada --dry-run"), "block 65,1,34 has later work by bob");
    assert_eq!(wall(&cluster), ["stone", "stone", "wood"]);

    let answer = |cluster: &Cluster, answer: &str| {
        let line = format!("echo {answer} | \"$0\" undo --player ada --since 1h --json");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &line, env!("CARGO_BIN_EXE_everzone")]).current_dir(cluster.path(""));
        shell.envs(&cluster.env).output().unwrap()
    };
    let declined = answer(&cluster, "n");
    assert_says(String::from_utf8_lossy(&declined.stderr), "shortfall   3 gold");
    assert!(!declined.status.success() && wall(&cluster)[0] == "stone");
    let job: Value = serde_json::from_slice(&answer(&cluster, "y").stdout).unwrap();
    assert_eq!(wall(&cluster), ["air", "air", "wood"]);
    assert_says(cluster.run("undo --player ada --yes"), "There is nothing to undo.");
    assert_says(cluster.run("history --cause undo"), "7 gold: ada → escrow");
    cluster.run(&format!("redo {} --yes", job["id"].as_str().unwrap()));
    assert_eq!(wall(&cluster), ["stone", "stone", "wood"]);
    let jobs = cluster.run("undos");
    ["reversed", "player ada, since 2"].into_iter().for_each(|words| assert_says(&jobs, words));

    assert_says(cluster.run("purge --player ada --cause place --yes"), "edits       3");
    assert_says(cluster.run("history --player ada"), "History is incomplete");

    let recording = cluster.post("/api/zones/0/recordings", json!({}));
    let walled = format!("Zone 0 is walled by recording {}", recording["id"].as_str().unwrap());
    assert_says(cluster.run("status"), &walled);
}
