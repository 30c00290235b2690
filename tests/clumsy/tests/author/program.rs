//! The game's own binary.

use crate::binary::{Server, command, run};
use clumsy::{Deed, IMP, PRODS};
use std::{fs, io::Read};
use tempfile::TempDir;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let config = "world = { size = 64, static_entities = 0 }\ngateway.listen = '127.0.0.1:0'";
    fs::write(folder.path().join("cluster.toml"), config).unwrap();
    folder
}

#[tokio::test]
async fn a_hook_that_never_returns_is_named_and_not_run_again() {
    let folder = folder();
    let mut server = Server::up(&folder, 1);
    let ada = server.ada().await;
    ada.act(&Deed::Summon([9.0, 1.0, 8.0], Deed::Poke(2.0).into())).await.unwrap();
    let mut errors = server.0.stderr.take().unwrap();
    let log = tokio::task::spawn_blocking(move || {
        let mut log = String::new();
        errors.read_to_string(&mut log).map(|_| log).unwrap()
    });
    let log = tokio::select! { answer = ada.act(&Deed::Hang) => panic!("{answer:?}"), log = log => log.unwrap() };
    let named = format!("action hook for action 2 of entity {}", ada.welcome().entity);
    assert!(log.contains(&named) && log.contains("endless loop"), "{log}");
    drop((ada, server));

    let server = Server::up(&folder, 1);
    let ada = server.ada().await;
    assert!(ada.act(&Deed::Hang).await.unwrap_err().to_string().contains("never returned"));
    ada.act(&Deed::Rest).await.unwrap();
}

#[tokio::test]
async fn version_two_opens_version_ones_world_once_it_is_migrated() {
    let folder = folder();
    let server = Server::up(&folder, 1);
    let ada = server.ada().await;
    for deed in [Deed::Summon([9.0, 1.0, 8.0], Deed::Rest.into()), Deed::Poke(2.0), Deed::Poke(2.0)]
    {
        ada.act(&deed).await.unwrap();
    }
    assert!(run(&folder, 2, "migrate").unwrap_err().contains("in use"));
    drop((ada, server));

    let foretold = run(&folder, 2, "migrate --dry-run").unwrap();
    assert!(foretold.starts_with("zone 0 would go from version 1 to 2"), "{foretold}");
    assert!(
        foretold
            .ends_with("values\nnothing is called mana, which has a rule; check its spelling\n")
    );
    assert!(run(&folder, 2, "up").unwrap_err().contains("Run the migrate command"));
    assert!(
        run(&folder, 2, "migrate")
            .unwrap()
            .contains("its backup is data/backup_v1/fabric_journal_0.db")
    );
    assert!(run(&folder, 1, "up").unwrap_err().contains("only version 1"));

    let server = Server::up(&folder, 2);
    let ada = server.ada().await;
    let is_prodded =
        |it: &everzone::client::Seen| it.entity.kind == IMP && it.entity.get(PRODS) == Some(20);
    ada.wait_until(|view| view.entities().any(is_prodded)).await.unwrap();
}

#[test]
fn a_game_serves_its_own_pages_and_has_bots() {
    let folder = folder();
    let server = Server::up(&folder, 1);
    let get = |path: &str| ureq::get(format!("{}{path}", server.1)).call();
    for (path, title) in [("/", "clumsy"), ("/two%20words", "two words")] {
        let mut page = get(path).unwrap();
        assert_eq!(page.headers()["content-type"], "text/html; charset=utf-8");
        assert!(
            page.headers()["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'self';")
        );
        assert!(page.body_mut().read_to_string().unwrap().contains(title));
    }
    for path in ["/.hidden", "/%2e%2e/Cargo.toml", "/..%2fCargo.toml", "/missing.js", "/%00"] {
        assert!(matches!(get(path), Err(ureq::Error::StatusCode(404))), "{path}");
    }
    let report =
        run(&folder, 1, &format!("bots --url {} --count 2 --duration 1s --json", server.1));
    assert!(report.unwrap().contains(r#""joined":2"#));
}

#[test]
fn a_drill_fails_a_game_whose_state_a_kill_forgets() {
    let folder = folder();
    fs::write(folder.path().join("cluster.toml"), "world.size = 64\nzones.count = 1").unwrap();
    let drill = |args| {
        let args = format!("chaos --bots 1 --gateways 1 --faults kill --kills 2{args}");
        let output =
            command(1, &args).current_dir(&folder).env("TMPDIR", folder.path()).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let (code, said) = drill(" --spare zone-0");
    assert!(code == Some(0) && said.contains("PASSED"), "{said}");
    let (code, said) = drill("");
    assert!(code == Some(1) && said.contains("FAILED\n  the count is "), "{said}");
    assert!(said.contains("journals are kept in"), "{said}");
}

#[test]
fn new_writes_a_project_and_overwrites_nothing() {
    let folder = folder();
    run(&folder, 1, "new games/sky-race --git https://example.com/a\"b").unwrap();
    let read = |file| fs::read_to_string(folder.path().join("games/sky-race").join(file)).unwrap();
    assert!(read("Cargo.toml").contains(r#"everzone = { git = 'https://example.com/a"b' }"#));
    let example = include_str!("../../../../examples/gems/src/main.rs");
    assert_eq!(read("src/main.rs"), example.replace(r#""gems""#, r#""sky-race""#));
    assert!(
        read("Dockerfile").contains("release/sky-race")
            && read("Dockerfile").contains("ENTRYPOINT")
    );
    assert!(read("docker-compose.yml").contains(r#"image: "sky-race""#));
    for (name, words) in
        [("games/sky-race", "exists already"), ("Sky", "small letters"), ("test", "Cargo uses it")]
    {
        assert!(run(&folder, 1, &format!("new {name}")).unwrap_err().contains(words));
    }
}
