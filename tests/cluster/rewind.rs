//! Recordings and matches, over HTTP and `/play`.

use crate::{
    harness::{Cluster, MIDDLES, wait_until},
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
