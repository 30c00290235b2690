//! The fault drill, on processes that it starts itself.

use crate::harness::{Cluster, assert_says, wait_until};
use serde_json::Value;

fn drill(args: &str) -> Value {
    let mut cluster = Cluster::new("world.tick_hz = 20");
    let verdict = cluster.run(&format!("chaos --bots 6 --duration 5m --json {args}"));
    assert!(!cluster.path("data").exists(), "it touched the user's own world");
    let verdict: Value = serde_json::from_str(&verdict).unwrap();
    for figure in ["/bots/acked", "/edits", "/crossings", "/shown", "/compared", "/totals/gold"] {
        assert!(verdict.pointer(figure).unwrap().as_u64() > Some(0), "{figure} in {verdict}");
    }
    verdict
}

#[test]
fn the_sandbox_loses_nothing_to_faults_of_every_kind() {
    let verdict = drill("--seed 101 --kills 1");
    assert_eq!(verdict["faults"].as_object().unwrap().len(), 4, "{verdict}");
}

#[test]
fn nor_to_kills_among_undos_and_the_spared_gateway_keeps_its_sockets() {
    let verdict = drill("--faults kill --kills 6 --undos --gateways 1 --spare gateway");
    assert_eq!(verdict["bots"]["reconnects"], 0);
}

#[test]
fn a_signal_ends_the_faults_and_there_is_still_a_verdict() {
    let (mut cluster, args) = (Cluster::new(""), "chaos --bots 2 --faults kill --duration 5m");
    cluster.start(args);
    wait_until("the first kill", || cluster.output(args, "stderr").contains(" s  kill "));
    cluster.stop(args, "INT");
    assert_says(cluster.output(args, "stdout"), "PASSED");
}

#[test]
fn a_drill_that_cannot_be_run_says_why() {
    let mut cluster = Cluster::new("");
    cluster.fails("chaos --spare zone-4", &["--spare names zone-4", "zone-3, gateway, gateway-2"]);
    cluster.configure("zones.count = 33");
    cluster.fails("chaos", &["zones.count is 33", "up to 32"]);
}

#[test]
fn a_drill_with_no_fault_does_not_pass() {
    let (mut cluster, args) = (Cluster::new(""), "chaos --bots 1 --faults cut --duration 0s");
    cluster.env.insert("TMPDIR", ".");
    cluster.start(args);
    assert_eq!(cluster.exit_of(args).code(), Some(1));
    assert_says(cluster.output(args, "stdout"), "FAILED\n  no fault was struck");
}
