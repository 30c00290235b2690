//! Guests, and players whom a game's backend signs in.

use crate::{
    api::Api,
    harness::{Cluster, wait_until},
    player::{Player, place},
    public::example,
};
use serde_json::json;
use std::process::Command;

const SECRET: &str = "a secret that the game's backend has too";

/// Runs the manual's example.
fn sign(secret: &str, id: &str, name: &str, hours: i32) -> String {
    let call = "import sys; print(everzone_token(sys.argv[1], sys.argv[2], int(sys.argv[3])))";
    let mut python = Command::new("python3");
    python.args(["-c", &format!("{}\n{call}", example("python")), id, name, &hours.to_string()]);
    let signed = python.env("EVERZONE_JWT_SECRET", secret).output().unwrap();
    assert!(signed.status.success(), "{signed:?}");
    String::from_utf8(signed.stdout).unwrap().trim().into()
}

fn offer(api: &Api, token: &str) -> Player {
    Player::opening(api, json!({"type": "join", "token": token}))
}

fn sign_in(api: &Api, id: &str, name: &str) -> Player {
    offer(api, &sign(SECRET, id, name, 1))
}

fn with_backend(settings: &str) -> Cluster {
    let mut cluster = Cluster::new(settings);
    cluster.env.insert("EVERZONE_JWT_SECRET", SECRET);
    cluster.with(&["up"])
}

#[test]
fn a_signed_player_keeps_their_account_through_a_new_name_and_a_kill() {
    let (mut cluster, id) = (with_backend(""), "6f1d2c3e-0b7a-4c58-9e21-5a8f3d9b7c44");
    let mut first = sign_in(&cluster, id, "Zoë").welcomed();
    cluster.post("/api/players/zo%C3%AB/teleport", json!({"position": [32, 1, 32]}));
    cluster.give(&format!("sub:{id}"), "gold", 3);
    first.act(place([33, 1, 33], "stone"));
    let mut witness = cluster.player_at("witness", [34, 34]);

    let mut second = sign_in(&cluster, id, "Grace").welcomed();
    first.expect_close("joined from elsewhere");
    assert_eq!((second.entity(), second.last_id), (first.entity(), 1));
    assert_eq!(second.welcome["player"], "Grace");
    let shown = |it: &Player| it.replica.entity(second.entity())?.entity.player();
    witness.see("the new name", |it| shown(it) == "Grace".parse().ok());
    second.act(place([33, 2, 33], "stone"));

    cluster.kill("up");
    cluster.restart("up");
    for name in ["zo%C3%AB", "GRACE"] {
        let player = cluster.get(&format!("/api/players/{name}"));
        assert_eq!(json!([player["name"], player["inventory"]]), json!(["Grace", {"gold": 3}]));
    }
    assert_eq!(second.again(&cluster).entity(), first.entity());
    cluster.post("/api/undos", json!({"filter": {"player": "Grace"}}));
    let is_air = |y| cluster.block([33, y, 33])["block"] == "air";
    wait_until("what they built under both names to go", || is_air(1) && is_air(2));
}

#[test]
fn a_name_has_one_owner_in_any_case_or_form() {
    let cluster = with_backend("");
    let guest = Player::join(&cluster, "Straße");
    sign_in(&cluster, "1", "Zoë").welcomed();
    sign_in(&cluster, "1", "Grace").welcomed();
    sign_in(&cluster, "2", "Bob").welcomed();
    for name in ["STRASSE", "ZOE\u{308}", "ｇｒａｃｅ"] {
        Player::opening(&cluster, json!({"type": "join", "name": name})).expect_dismissal("taken");
        // A new account, and one that is changing its name.
        ["3", "2"].iter().for_each(|id| sign_in(&cluster, id, name).expect_dismissal("taken"));
    }
    assert_eq!(sign_in(&cluster, "1", "ZOË").welcomed().welcome["player"], "ZOË");
    assert_eq!(guest.again(&cluster).entity(), guest.entity());
    // An id at the backend is no guest's secret.
    offer(&cluster, "bob.2").expect_dismissal("not one of this world's");
}

#[test]
fn with_guests_off_only_a_good_signed_token_joins() {
    let mut cluster = Cluster::up("");
    let guest = Player::join(&cluster, "guest");
    sign_in(&cluster, "1", "ada").expect_dismissal("no secret");
    cluster.stop("up", "TERM");
    cluster.configure("gateway.guests = false");
    cluster.refuses("up", &["gateway.guests", "EVERZONE_JWT_SECRET"]);
    cluster.env.insert("EVERZONE_JWT_SECRET", "short");
    cluster.refuses("up", &["at least 32"]);
    cluster.env.remove("EVERZONE_JWT_SECRET");
    std::fs::create_dir(cluster.path("data/secrets")).unwrap();
    std::fs::write(cluster.path("data/secrets/jwt-secret"), format!("{SECRET}\r\n")).unwrap();
    cluster.restart("up");

    Player::opening(&cluster, json!({"type": "join", "name": "ada"})).expect_dismissal("no guests");
    offer(&cluster, guest.welcome["token"].as_str().unwrap()).expect_dismissal("no guests");
    offer(&cluster, &sign("a guess", "1", "ada", 1)).expect_dismissal("signature is wrong");
    offer(&cluster, &sign(SECRET, "1", "ada", -1)).expect_dismissal("has expired");
    sign_in(&cluster, "1", "<b>ada</b>").expect_dismissal("a player's name has letters");
    cluster.call("GET /api/players/ada", "").is_problem(404, "no player");
    sign_in(&cluster, "1", "ada").welcomed();
}

#[test]
fn accounts_tokens_bans_and_the_audit_log_come_through_a_backup_and_a_reshard() {
    let mut cluster = with_backend("");
    let ids = ["1", "2", "3", "4"];
    let entities = ids.map(|id| {
        sign_in(&cluster, id, &format!("old{id}")).welcomed();
        sign_in(&cluster, id, &format!("new{id}")).welcomed().entity()
    });
    let token = cluster.run("tokens add grace --role moderator");
    let grace = cluster.with_token(Some(token.trim()));
    grace.post("/api/sanctions", json!({"kind": "ban", "player": "new4", "reason": "griefing"}));
    cluster.run("backup --to backup");
    cluster.kill("up");
    std::fs::remove_dir_all(cluster.path("data")).unwrap();
    cluster.run("restore --from backup");
    cluster.run("reshard --zones 3");
    cluster.configure("zones.count = 3");
    cluster.restart("up");

    for (id, entity) in ids.into_iter().zip(entities).take(3) {
        assert_eq!(grace.get(&format!("/api/accounts/new{id}"))["account"], format!("old{id}"));
        assert_eq!(sign_in(&cluster, id, &format!("third{id}")).welcomed().entity(), entity);
    }
    sign_in(&cluster, "4", "innocent").expect_dismissal("you are banned: griefing");
    assert_eq!(grace.get("/api/audit?operator=grace")["entries"][0]["path"], "/api/sanctions");
}
