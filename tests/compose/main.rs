//! Fault drills on the shipped `docker-compose.yml`. They need Docker and the `everzone` image.

mod api;
mod audit;
mod crowd;
mod disk;
mod hosts;
mod stack;

use audit::audit;
use crowd::Crowd;
use everzone_sandbox::names::{GOLD, TNT};
use everzone_world::BlockPos;
use serde_json::{Value, json};
use stack::{GATEWAY, SERVICES, Stack};
use std::{
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

/// The longest wait for anything that must happen. Only a failure lasts this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(100));
    }
}

/// The verdict of `everzone chaos`, which must pass.
fn drill(stack: &Stack, args: &str) -> Value {
    let mut chaos = Command::new(env!("CARGO_BIN_EXE_everzone"));
    chaos.args([
        "chaos",
        "--compose",
        stack.project(),
        "--json",
        "--bots",
        "8",
        "--duration",
        "5m",
    ]);
    let output = chaos.args(args.split(' ')).output().unwrap();
    let [verdict, log] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{log}{verdict}");
    serde_json::from_str(&verdict).unwrap()
}

#[test]
fn killing_zones_loses_nothing_and_drops_no_socket() {
    let verdict = drill(&Stack::up(), "--faults kill --kills 8 --spare gateway");
    assert_eq!(verdict["bots"]["reconnects"], 0);
    assert!(verdict["crossings"].as_u64() > Some(0), "{verdict}");
}

#[test]
fn faults_of_every_kind_lose_nothing() {
    let verdict = drill(&Stack::written(2, ""), "--seed 101 --kills 1");
    assert_eq!(verdict["faults"].as_object().unwrap().len(), 4, "{verdict}");
    assert!(verdict["bots"]["reconnects"].as_u64() >= Some(8), "{verdict}");
}

#[test]
fn a_stop_is_clean_and_keeps_the_world() {
    let stack = Stack::up();
    let api = stack.api();
    let stop_and_start = || {
        // Past the timeout Docker kills a container, and its exit code is then 137.
        stack.compose(&["stop", "--timeout", "10"]);
        for service in SERVICES {
            let state = &stack.inspect(service)["State"];
            assert!(state["Status"] == "exited" && state["ExitCode"] == 0, "{service}: {state}");
        }
        stack.start();
    };

    let crowd = Crowd::gather(api);
    stop_and_start();
    crowd.wait_for_progress();
    let (_, ledgers) = crowd.leave();

    wait_until("all have logged out", || api.of_zones("players") == [0; 4]);
    wait_until("the mail has settled", || api.of_zones("mail_backlog") == [0; 4]);
    let digest = |zone| api.get(&format!("zones/{zone}/digest"))["durable_digest"].to_string();
    let before = [0, 1, 2, 3].map(digest);
    stop_and_start();
    assert_eq!([0, 1, 2, 3].map(digest), before);
    assert_eq!(api.of_zones("restarts"), [0; 4]);
    assert_eq!(audit(api, &ledgers), [""; 0]);
}

#[test]
fn containers_are_confined_and_become_healthy() {
    let stack = Stack::up();
    for service in SERVICES {
        let is_healthy = || stack.inspect(service)["State"]["Health"]["Status"] == "healthy";
        wait_until(&format!("{service} is healthy"), is_healthy);

        let container = stack.inspect(service);
        let (user, host) = (&container["Config"]["User"], &container["HostConfig"]);
        assert_eq!(user, "65532:65532", "{service}");
        assert_eq!(host["ReadonlyRootfs"], true, "{service}");
        assert_eq!(host["CapDrop"], json!(["ALL"]), "{service}");

        let published = stack.docker(&["port"], service);
        let gateway = format!("8080/tcp -> 127.0.0.1:{}", stack.ports()[0]);
        assert_eq!(published, if service == GATEWAY { &gateway } else { "" });
    }
}

#[test]
fn the_audit_finds_each_kind_of_difference() {
    let stack = Stack::up();
    let api = stack.api();
    let crowd = Crowd::gather(api);
    let (_, mut ledgers) = crowd.leave();
    assert_eq!(audit(api, &ledgers), [""; 0]);

    let mut entry = ledgers.first_entry().expect("there are bots");
    api.post(&format!("players/{}/give", entry.key()), json!({"item": GOLD, "count": 1}));
    let (ledger, at) = (entry.get_mut(), BlockPos([512, 40, 512]));
    ledger.blocks.insert(at, TNT);
    ledger.chests.entry(at).or_default().insert(GOLD, 1);
    ledger.placements += 1;

    let faults = audit(api, &ledgers);
    let kinds: Vec<_> = faults.iter().filter_map(|fault| fault.split(' ').next()).collect();
    assert_eq!(kinds, ["block", "chest", "inventory", "score", "totals"], "{faults:#?}");
}
