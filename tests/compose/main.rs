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
use everzone_world::{BlockPos, Random};
use serde_json::json;
use stack::{GATEWAY, SERVICES, Stack, ZONES};
use std::{
    env,
    thread::sleep,
    time::{Duration, Instant},
};

/// How often a drill kills each of its victims.
const KILLS: usize = 3;
/// The longest that a kill is put off, and that its victim is left dead.
const PAUSE_MS: u64 = 1000;
/// The longest wait for anything that must happen. Only a failure lasts this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Chooses the victims, the moments and what the bots do.
fn seed() -> u64 {
    env::var("EVERZONE_CHAOS_SEED").map_or(1, |seed| seed.parse().expect("a seed is a number"))
}

#[track_caller]
fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        sleep(Duration::from_millis(100));
    }
}

/// Kills and starts each of `victims`, alone or several at once. The bots must thrive between kills.
fn drill(stack: &Stack, crowd: &Crowd, victims: &[&str]) {
    let mut random = Random::keyed([seed()]);
    let mut victims = victims.to_vec();
    for _ in 0..KILLS {
        victims.sort_by_cached_key(|_| random.bits());
        for doomed in victims.chunk_by(|_, _| random.below(3) == 0).collect::<Vec<_>>() {
            for act in ["kill", "start"] {
                for service in doomed {
                    sleep(Duration::from_millis(random.below(PAUSE_MS)));
                    println!("{act} {service}");
                    stack.docker(&[act], service);
                }
            }
            stack.api().wait_until_ready();
            crowd.wait_for_progress();
        }
    }
    assert_eq!(stack.api().of_zones("restarts"), [KILLS; 4]);
}

#[test]
fn killing_zones_loses_nothing_and_drops_no_socket() {
    let stack = Stack::up();
    let crowd = Crowd::gather(stack.api());
    drill(&stack, &crowd, &ZONES);
    let (report, ledgers) = crowd.leave();
    assert_eq!(report.reconnects, 0);
    assert_eq!(audit(stack.api(), &ledgers), [""; 0]);
}

#[test]
fn killing_zones_and_the_gateway_loses_nothing() {
    let stack = Stack::up();
    let crowd = Crowd::gather(stack.api());
    drill(&stack, &crowd, &SERVICES);
    let (report, ledgers) = crowd.leave();
    assert!(report.reconnects >= (KILLS * crowd::BOTS) as u64, "too few sockets dropped");
    assert_eq!(audit(stack.api(), &ledgers), [""; 0]);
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
