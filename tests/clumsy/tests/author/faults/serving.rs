//! A first start, play across a border, a match, a backup and a clean stop.

use super::*;
use crate::binary::{Server, ada, url_in};
use everzone::client::Error;
use faulty_disk::{Disk, Process, Scenario, torment};
use std::time::Duration;
use tempfile::TempDir;
use tokio::{task::spawn_blocking, time::sleep};

const TOKEN: &str = "secrets/admin-token";

struct Serving;

async fn wait_for<T>(find: impl Fn() -> Option<T>) -> T {
    loop {
        match find() {
            Some(found) => return found,
            None => sleep(Duration::from_millis(2)).await,
        }
    }
}

fn noted<'a>(told: &'a str, key: &str) -> Vec<&'a str> {
    told.lines().filter_map(|line| line.strip_prefix(key)).collect()
}

fn crops(found: &Value) -> usize {
    found["world"]["totals"]["crop"].as_u64().unwrap_or(0) as usize
}

async fn play(server: &Process) {
    let (url, root) = (wait_for(|| url_in(&server.output())).await, server.root().to_owned());
    let token = fs::read_to_string(root.join(WORLD).join(TOKEN)).unwrap();
    server.note(&format!("token {}", token.trim()));
    let ada = loop {
        // A zone may be restarting.
        if let Ok(ada) = ada(&url).await {
            break ada;
        }
    };
    // After enough of that, an earlier server may have left her in a match.
    let is_due = noted(&server.told(), "reaped").len() < CROPS.len();
    for deed in farming().filter(|_| is_due) {
        let is_reaping = matches!(deed, Deed::Reap(_));
        is_reaping.then(|| server.note("reaping"));
        loop {
            match ada.act(&deed).await {
                Ok(_) => break,
                Err(Error::Closed(_)) => return,
                Err(error) => assert!(error.to_string().contains("right now"), "{error}"),
            }
        }
        is_reaping.then(|| server.note("reaped"));
    }
    // Any of these may be refused while a zone restarts, but none may go wrong.
    let operate = move || {
        let id = start_match(&root, &url);
        let to = TempDir::new().unwrap();
        let backup = format!("backup --url {url} --to {}", to.path().display());
        if run(&root, 1, &backup).is_ok() {
            let found = verify(&root, to.path().to_str().unwrap(), "cluster.toml").unwrap();
            assert!(crops(&found) >= CROPS.len(), "{found}");
        }
        id.and_then(|id| call(&root, &url, "DELETE", &format!("/api/matches/{id}"), ""));
    };
    spawn_blocking(operate).await.unwrap();
}

impl Scenario for Serving {
    fn command(&self) -> Command {
        command(1, "up")
    }

    fn accompany(&self, server: &Process) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async {
            tokio::select! {
                () = play(server) => server.terminate(),
                () = wait_for(|| server.is_over().then_some(())) => {}
            }
        });
    }

    fn names_the_place(&self, errors: &str) -> bool {
        names_the_place(errors)
    }

    fn check(&self, disk: &Disk) {
        let (root, told) = (disk.root(), disk.told());
        let tokens = noted(&told, "token ");
        if tokens.is_empty() {
            let server = Server::start(command(1, "up").current_dir(&root));
            return assert_ne!(server.1, "", "{:?}", run(&root, 1, "up"));
        }
        let token = fs::read_to_string(root.join(WORLD).join(TOKEN)).expect("the token is lost");
        assert!(tokens.iter().all(|it| *it == token.trim()), "the token has changed");
        let held = crops(&verify(&root, WORLD, "cluster.toml").unwrap());
        let [reaped, tried] = ["reaped", "reaping"].map(|key| noted(&told, key).len());
        assert!((reaped..=tried).contains(&held), "{held} held, {reaped} reaped of {tried}");
        assert!(!disk.is_done() || held >= CROPS.len(), "it stopped with {held}");
    }
}

#[test]
fn a_server_keeps_all_that_it_acknowledged() {
    torment(&Serving, &Disk::new(|root| configure(root, "cluster.toml", 2)), 6);
}
