//! What an operator's monitoring is told.

use crate::{
    harness::{APART, Cluster, MIDDLES, assert_says, wait_for, wait_until},
    player::place,
};
use serde_json::Value;
use std::collections::BTreeMap;

fn scrape(cluster: &Cluster) -> BTreeMap<String, f64> {
    let text = String::from_utf8(cluster.call("GET /metrics", "").body).unwrap();
    let samples = text.lines().filter(|line| !line.starts_with('#'));
    let samples =
        samples.map(|line| line.strip_prefix("everzone_").unwrap().rsplit_once(' ').unwrap());
    samples.map(|(series, value)| (series.replace('"', ""), value.parse().unwrap())).collect()
}

/// The first scrape in which a zone is in a state.
fn scrape_with(cluster: &Cluster, zone: u32, state: &str) -> BTreeMap<String, f64> {
    let series = format!("zone_state{{zone={zone},state={state}}}");
    wait_for(&series, || Some(scrape(cluster)).filter(|metrics| metrics[&series] == 1.0))
}

#[test]
fn metrics_follow_players_and_a_lost_zone() {
    let mut cluster = Cluster::apart("");
    let mut ada = cluster.player_at("ada", MIDDLES[2]);
    ada.act(place([94, 1, 94], "stone"));
    cluster.call("GET /api/players/nobody", "");
    let metrics = scrape_with(&cluster, 2, "running");
    let missed =
        "http_request_duration_seconds_count{method=GET,route=/api/players/{name},status=404}";
    for series in ["sockets", "sockets_opened_total", "zone_players{zone=2}", missed] {
        assert_eq!(metrics[series], 1.0, "{series}");
    }
    assert_eq!(metrics["zone_slots_used{zone=2}"], 56.0);
    assert!(metrics["sent_bytes_total"] > 0.0);
    for figure in ["busy_seconds_total", "journal_bytes", "disk_free_bytes"] {
        assert!(metrics[&format!("zone_{figure}{{zone=2}}")] > 0.0, "{figure}");
    }

    cluster.kill("zone --id 2");
    drop(ada);
    assert_eq!(scrape_with(&cluster, 2, "unreachable").get("zone_players{zone=2}"), None);
    wait_until("the cause", || cluster.run("status").contains("Connection refused"));
    cluster.restart("zone --id 2");
    assert_eq!(scrape_with(&cluster, 2, "running")["zone_restarts_total{zone=2}"], 1.0);
    wait_until("the socket to be counted out", || scrape(&cluster)["sockets"] == 0.0);
}

#[test]
fn a_zone_that_is_linked_but_does_not_tick_is_not_ready() {
    let mut cluster = Cluster::apart("");
    // Silence soon ends the link too, so a slow test may need another try.
    wait_until("the stall to be named", || {
        cluster.signal("zone --id 0", "STOP");
        let answer = cluster.call("GET /readyz", "");
        cluster.signal("zone --id 0", "CONT");
        answer.is_problem(503, "zone 0 is down");
        cluster.wait_ready();
        String::from_utf8_lossy(&answer.body).contains("its tick has stalled")
    });
}

#[test]
fn with_json_logs_each_line_is_an_object_down_to_the_last_error() {
    let mut cluster = Cluster::new("");
    cluster.env.insert("EVERZONE_LOG_FORMAT", "json");
    let mut cluster = cluster.with(&APART);
    cluster.call("POST /api/zones/1/crash", "").ok();
    wait_until("the restart", || cluster.figures("restarts")[1] == 1);
    cluster.stop("zone --id 1", "TERM");
    cluster.fails("zone --id 9", &[]);
    let lines = |args| -> Vec<Value> {
        cluster.output(args, "stderr").lines().map(|it| serde_json::from_str(it).unwrap()).collect()
    };
    let (zone, refused) = (lines("zone --id 1"), lines("zone --id 9"));
    assert!(
        zone.iter().any(|it| it["message"] == "running" && it["zone"] == 1 && it["restarts"] == 1)
    );
    assert_says(zone.iter().find(|it| it["level"] == "ERROR").unwrap(), "fault drill");
    assert_says(&refused[0]["message"], "the zone id is 9");
}

#[test]
fn the_shipped_compose_file_is_the_one_written_for_the_shipped_config() {
    let mut cluster = Cluster::new("");
    std::fs::write(cluster.path("cluster.toml"), include_str!("../../cluster.toml")).unwrap();
    let shipped = include_str!("../../docker-compose.yml");
    assert!(cluster.run("compose") == shipped, "run: everzone compose > docker-compose.yml");
    std::fs::write(cluster.path("cluster.toml"), "zones.count = 7").unwrap();
    let seven = cluster.run("compose");
    assert!(seven.contains(",zone-6:7100\n") && !seven.contains("zone-7"), "{seven}");
}
