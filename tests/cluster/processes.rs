//! Stopping, and clusters of several processes.

use crate::{
    api::Api,
    harness::{APART, Cluster, MIDDLES, Port, TOKEN, assert_says, wait_until},
    player::{Player, place, say},
};
use rusqlite::Connection;
use serde_json::json;

/// The slots in zone 0's snapshot, and the mutations that a start would replay after it.
fn snapshot_and_mutations(cluster: &Cluster) -> (u32, u32) {
    let db = Connection::open(cluster.path("data/fabric_journal_0.db")).unwrap();
    let sql = "SELECT slot_count, (SELECT count(*) FROM entity_mutations) FROM entity_snapshots";
    db.query_row(sql, [], |row| row.try_into()).unwrap()
}

#[test]
fn a_signal_tells_players_takes_a_snapshot_and_is_no_restart() {
    let mut cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    for (y, signal) in [(1, "TERM"), (2, "INT")] {
        ada.act(place([30, y, 30], "stone"));
        cluster.give("ada", "gold", 1);
        let digests = cluster.durable_digests();
        cluster.stop("up", signal);
        ada.expect_close("the server is stopping");
        assert_eq!(snapshot_and_mutations(&cluster), (56, 0));
        cluster.restart("up");
        assert_eq!(cluster.figures("restarts"), [0; 4]);
        assert_eq!(cluster.durable_digests(), digests);
        ada = ada.again(&cluster);
    }
    cluster.kill("up");
    cluster.restart("up");
    assert_eq!(cluster.figures("restarts"), [1; 4]);
}

#[test]
fn zones_and_gateways_stop_cleanly_on_either_signal() {
    let mut cluster = Cluster::apart("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    for signal in ["TERM", "INT"] {
        cluster.give("ada", "gold", 1);
        cluster.stop("zone --id 0", signal);
        ada.see("that the zone is away", |it| it.waiting);
        assert_eq!(snapshot_and_mutations(&cluster), (56, 0));
        cluster.restart("zone --id 0");
        ada.act(say("still here"));
        cluster.stop("gateway", signal);
        ada.expect_close("the server is stopping");
        cluster.restart("gateway");
        ada = ada.again(&cluster);
    }
    assert_eq!(cluster.figures("restarts"), [0; 4]);
}

#[test]
fn a_player_has_one_session_over_two_gateways() {
    let (mut cluster, port) = (Cluster::apart(""), Port::new());
    cluster.start(&format!("gateway --listen {}", port.address()));
    let other = Api::at(&port);
    wait_until("the second gateway", || other.is_ready());
    let mut ada = cluster.player_at("ada", MIDDLES[1]);
    for (round, gateway) in (1..).zip([&other, &cluster, &other]) {
        ada.act(place([30, round, 94], "stone"));
        let newer = ada.again(gateway);
        ada.expect_close("joined from elsewhere");
        assert_eq!(newer.last_id, round as u64);
        ada = newer;
    }
    Player::opening(&other, json!({"type": "join", "name": "ada"})).expect_close("taken");
    cluster.kill("gateway");
    ada.act(say("this gateway is still up"));
    assert_eq!(other.figures("players"), [0, 1, 0, 0]);
}

#[test]
fn a_stopped_zone_is_named_and_the_rest_play_on() {
    let mut cluster = Cluster::apart("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let mut bob = cluster.player_at("bob", MIDDLES[2]);
    cluster.give("bob", "gem", 3);
    cluster.run("health");
    cluster.stop("zone --id 2", "TERM");

    bob.send_action(1, &place([94, 1, 94], "wood"));
    ada.act(place([30, 1, 30], "stone"));
    assert_eq!(cluster.get("/api/zones")["zones"][2]["state"], "down");
    cluster.call("GET /api/items", "").is_problem(503, "zone 2 is not running");
    cluster.call("GET /readyz", "").is_problem(503, "zone 2 is down");
    assert!(cluster.answers("GET /healthz"));
    cluster.run("health --zone 0");
    cluster.fails("health --zone 2", &["zone 2 is not well"]);
    cluster.fails("health", &["zone 2 is down"]);

    cluster.restart("zone --id 2");
    bob.expect("ack", "");
    assert_eq!(cluster.get("/api/items"), json!({"totals": {"gem": 3}}));
}

/// Starts a gateway, and a zone 3, that the cluster must have nothing to do with.
fn is_kept_out(cluster: &mut Cluster, cause: &str) {
    let port = Port::new();
    let gateway = format!("gateway --listen {}", port.address());
    let zone = "zone --id 3 --data elsewhere";
    cluster.stop("zone --id 3", "TERM");
    for stranger in [&gateway, zone] {
        cluster.start(stranger);
        wait_until("the reason", || cluster.output(stranger, "stderr").contains(cause));
    }
    wait_until("the reason", || cluster.output("gateway", "stderr").contains(cause));
    Api::at(&port).call("GET /readyz", "").is_problem(503, "zone 0 is down");
    assert_eq!(cluster.get("/api/zones")["zones"][3]["state"], "down");
}

#[test]
fn a_process_with_another_secret_is_refused_and_says_why() {
    let mut cluster = Cluster::apart("");
    cluster.env.insert("EVERZONE_SECRET", "not the cluster's");
    is_kept_out(&mut cluster, "another secret");
}

#[test]
fn a_process_with_another_config_is_refused_and_says_why() {
    let mut cluster = Cluster::new("");
    cluster.env.insert("EVERZONE_SECRET", "shared");
    let mut cluster = cluster.with(&APART);
    cluster.configure("world.seed = 7");
    is_kept_out(&mut cluster, "seed 7");
    assert_says(cluster.output("gateway", "stderr"), "share one cluster.toml");
}

#[test]
fn the_token_command_prints_the_token_that_the_first_start_made() {
    let mut cluster = Cluster::new("");
    assert_eq!(cluster.run("token").trim(), TOKEN);
    cluster.env.clear();
    cluster.refuses("token", &["admin-token", "Start the server first"]);
    cluster.refuses("health --zone 0", &["link-secret"]);
    cluster.restart("up");
    let token = cluster.run("token");
    assert!(cluster.with_token(Some(token.trim())).answers("GET /api/zones"));
    assert!(!cluster.answers("GET /api/zones"));
    let banner = cluster.output("up", "stdout");
    assert_says(&banner, &format!("everzone token)\" http://{}/api/zones", cluster.address));
    assert!(!banner.contains(token.trim()));
}
