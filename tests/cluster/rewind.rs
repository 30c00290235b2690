//! Recordings and matches, over HTTP and `/play`.

use crate::{
    harness::{Cluster, MIDDLES, wait_for, wait_until},
    player::{Player, place},
};
use serde_json::{Value, json};

fn digest(cluster: &Cluster, zone: &Value) -> Value {
    cluster.get(&format!("/api/zones/{zone}/digest"))
}

fn score(cluster: &Cluster, zone: &Value) -> Value {
    cluster.get(&format!("/api/zones/{zone}/slices"))["match-score"]["scores"].take()
}

fn recording(cluster: &Cluster, zone: &Value, terms: Value) -> String {
    let started = cluster.post(&format!("/api/zones/{zone}/recordings"), terms);
    format!("/api/recordings/{}", started["id"].as_str().unwrap())
}

fn match_folders(cluster: &Cluster) -> usize {
    let names = cluster.path("data").read_dir().unwrap().map(|it| it.unwrap().file_name());
    names.filter(|name| name.to_string_lossy().starts_with("match_")).count()
}

/// Places a block in the air above the player.
fn build(player: &mut Player, height: i32) -> [i32; 3] {
    player.see("their avatar", |it| it.position().is_some());
    let [x, y, z] = player.position().unwrap().map(|metres| metres as i32);
    player.act(place([x, y + height, z], "stone"));
    [x, y + height, z]
}

#[test]
fn an_operator_views_seeks_and_resumes_and_the_new_timeline_survives_a_kill() {
    let (mut cluster, zone) = (Cluster::apart(""), &json!(0));
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let started = cluster.call("POST /api/zones/0/recordings", "").ok();
    assert_eq!((&started["walled"], &started["first_tick"]), (&json!(true), &started["last_tick"]));
    let tape = format!("/api/recordings/{}", started["id"].as_str().unwrap());
    assert_eq!(cluster.get("/api/zones")["zones"][0]["recording"]["id"], started["id"]);
    assert_eq!(cluster.get("/api/recordings")["recordings"][0]["id"], started["id"]);
    let kept = build(&mut ada, 3);
    let fork = digest(&cluster, zone);
    let dropped = build(&mut ada, 4);

    let seen = cluster.get(&format!("{tape}/ticks/{}", fork["tick"]));
    assert_eq!(
        (&seen["digest"], &seen["slices"]["match-score"]["scores"]),
        (&fork["digest"], &json!({"ada": 1}))
    );
    assert_eq!(cluster.block(dropped)["block"], "stone");
    assert_eq!(cluster.post(&format!("{tape}/seek"), json!({"tick": fork["tick"]})), seen);
    assert_eq!((digest(&cluster, zone), score(&cluster, zone)), (fork.clone(), json!({"ada": 1})));
    ada.is_refused(place([32, 9, 32], "wood"), "paused");
    ada.see("the block go", |it| it.sees_block(dropped, "air"));
    assert_eq!(cluster.post(&format!("{tape}/playback"), json!({"speed": 0})), seen);
    cluster.call(&format!("POST {tape}/cancel"), "").ok();
    assert_eq!(score(&cluster, zone), json!({"ada": 2}));

    cluster.post(&format!("{tape}/seek"), json!({"tick": fork["tick"]}));
    cluster.call(&format!("POST {tape}/resume"), "").ok();
    cluster.kill("zone --id 0");
    cluster.restart("zone --id 0");
    assert_eq!(digest(&cluster, zone)["durable_digest"], fork["durable_digest"]);
    assert_eq!([kept, dropped].map(|at| cluster.block(at)["block"].take()), ["stone", "air"]);
    cluster.call(&format!("GET {tape}"), "").is_problem(404, "ends when its zone restarts");
}

#[test]
fn a_recording_refuses_what_it_cannot_do_by_name() {
    let cluster = Cluster::up("");
    let mut bob = cluster.player_at("bob", MIDDLES[0]);
    let start =
        |zone: u32, body: &str| cluster.call(&format!("POST /api/zones/{zone}/recordings"), body);
    start(0, r#"{"host": "nobody"}"#).is_problem(404, "no player nobody");
    start(0, r#"{"watchonly": true}"#).is_problem(400, "unknown field `watchonly`");
    start(0, r#"{"memory_mib": 0}"#).is_problem(422, "memory_mib is 0");
    start(9, "").is_problem(404, "no zone 9");
    start(256, "").is_problem(404, "no match 256");
    let tape = recording(&cluster, &json!(0), json!({}));
    start(0, "").is_problem(409, "already running");
    let first = &cluster.get(&tape)["first_tick"];
    cluster
        .call(&format!("POST {tape}/seek"), r#"{"tick": 0}"#)
        .is_problem(422, &format!("keeps {first} to"));
    cluster.call(&format!("POST {tape}/seek"), r#"{"tick": -1}"#).is_problem(400, "-1");
    cluster.call(&format!("GET {tape}/ticks/soon"), "").is_problem(400, "whole number");
    cluster.call(&format!("POST {tape}/resume"), "").is_problem(409, "not paused");
    cluster.call(&format!("POST {tape}/playback"), r#"{"speed": 99}"#).is_problem(422, "-64 to 64");
    bob.send(json!({"type": "seek", "tick": first}));
    bob.expect("error", "not the host");

    cluster.call(&format!("POST {tape}/crash"), "").ok();
    wait_until("the loss to be told", || cluster.get(&tape)["lost"][0] == *first);
    assert_eq!(cluster.figures("restarts"), [0; 4]);
    cluster.call(&format!("DELETE {tape}"), "").ok();
    for id in [&tape[16..], "7", "x", "18446744073709551615"] {
        cluster.call(&format!("DELETE /api/recordings/{id}"), "").is_problem(404, "there is no");
    }
}

#[test]
fn a_match_is_made_rewound_by_its_host_killed_and_ended_and_leaves_no_files() {
    let mut cluster = Cluster::apart("");
    let [mut ada, mut bob] = ["ada", "bob"].map(|name| cluster.player_at(name, MIDDLES[1]));
    cluster.give("ada", "gold", 5);
    let made = cluster.post("/api/matches", json!({"players": ["ada", "Bob"], "host": "ada"}));
    let zone = &made["zone"];
    assert_eq!(cluster.get("/api/matches")["matches"], json!([made]));
    assert_eq!(cluster.get("/api/zones")["zones"][4]["id"], *zone);
    let inside = cluster.get("/api/players/ada");
    assert_eq!((&inside["zone"], &inside["inventory"]), (zone, &json!({})));
    cluster
        .call("POST /api/matches", r#"{"players": ["ada"]}"#)
        .is_problem(409, "already in match");

    [&mut ada, &mut bob]
        .into_iter()
        .for_each(|it| it.see("the arena", |it| it.replica.in_match.is_some()));
    let [x, y, z] = build(&mut ada, 3);
    let early = digest(&cluster, zone);
    build(&mut bob, 4);
    ada.send(json!({"type": "seek", "tick": early["tick"]}));
    bob.see("the pause", |it| {
        it.replica.recording.as_ref().is_some_and(|it| it.paused_at.is_some())
    });
    assert_eq!(digest(&cluster, zone), early);
    ada.send(json!({"type": "resume"}));
    bob.see("play go on", |it| {
        it.replica.recording.as_ref().is_some_and(|it| it.paused_at.is_none())
    });

    cluster.call(&format!("POST /api/zones/{zone}/crash"), "").ok();
    build(&mut ada, 5);
    let maker = format!("zone --id {}", zone.as_u64().unwrap() % 256);
    cluster.kill(&maker);
    cluster.restart(&maker);
    build(&mut ada, 6);
    assert_eq!(score(&cluster, zone), json!({"ada": 3}));
    assert_eq!(
        cluster.get(&format!("/api/blocks?x={x}&y={y}&z={z}&zone={zone}"))["block"],
        "stone"
    );
    assert_eq!(cluster.get("/api/items")["totals"], json!({"gold": 5}));

    assert_eq!(
        cluster.call(&format!("DELETE /api/matches/{zone}/players/bob"), "").ok()["zone"],
        1
    );
    cluster.post(&format!("/api/matches/{zone}/players"), json!({"player": "bob"}));
    assert_eq!(match_folders(&cluster), 1);
    cluster.call(&format!("DELETE /api/matches/{zone}"), "").ok();
    let home = cluster.get("/api/players/ada");
    assert_eq!((&home["zone"], &home["inventory"]), (&json!(1), &json!({"gold": 5})));
    ada.act(place([32, 4, 96], "wood"));
    wait_until("the files to go", || match_folders(&cluster) == 0);
    cluster.call(&format!("DELETE /api/matches/{zone}"), "").is_problem(404, "may be over");
}

#[test]
fn a_match_outlasts_a_clean_stop_and_a_damaged_one_sends_its_players_home() {
    let mut cluster = Cluster::up("");
    let ada = cluster.player_at("ada", MIDDLES[2]);
    let refused = |body: Value| cluster.call("POST /api/matches", body.to_string());
    refused(json!({"players": ["ada", "eve"]})).is_problem(404, "no player eve");
    refused(json!({"players": ["ada"], "options": {"colour": 1}})).is_problem(422, "colour");
    let zone = &cluster.post("/api/matches", json!({"players": ["ada"]}))["zone"];
    recording(&cluster, zone, json!({"host": "ada"}));
    cluster.stop("up", "TERM");
    cluster.restart("up");
    let mut ada = ada.again(&cluster);
    ada.see("the arena", |it| it.replica.in_match.is_some());
    build(&mut ada, 3);

    cluster.stop("up", "TERM");
    std::fs::write(cluster.path(&format!("data/match_{zone}/fabric_journal_{zone}.db")), "rubbish")
        .unwrap();
    cluster.restart("up");
    let home = wait_for("the player to be home", || {
        let answer = cluster.call("GET /api/players/ada", "");
        (answer.status == 200).then(|| answer.ok())
    });
    assert_eq!(home["zone"], 2);
    crate::harness::assert_says(cluster.output("up", "stderr"), "is damaged");
    wait_until("the files to go", || match_folders(&cluster) == 0);
}
