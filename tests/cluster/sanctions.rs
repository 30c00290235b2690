//! Kicks, mutes and bans.

use crate::{
    api::Api,
    harness::{Cluster, MIDDLES, Port, assert_says, wait_until},
    player::{Player, place, say},
    public::connect_from,
};
use serde_json::json;

/// Whether a line of chat gets through.
fn is_heard(player: &mut Player) -> bool {
    player.last_id += 1;
    player.send_action(player.last_id, &say("hello"));
    player.next()["type"] == "ack"
}

#[test]
fn a_sanction_reaches_every_gateway_and_outlasts_a_kill() {
    let (mut cluster, port) = (Cluster::apart(""), Port::new());
    let (other, second) = (Api::at(&port), format!("gateway --listen {}", port.address()));
    cluster.start(&second);
    wait_until("the other gateway", || other.is_ready());
    let [mut ada, mut bob, mut cy] = ["ada", "bob", "cy"].map(|name| Player::join(&other, name));

    cluster.run("kick Ada --reason breathe");
    ada.expect_dismissal("you were kicked: breathe");
    let mut ada = ada.again(&other);
    cluster.run("ban bob --for 2h --reason griefing");
    bob.expect_dismissal("you are banned until");
    cluster.run("mute cy");
    wait_until("the mute", || !is_heard(&mut cy));

    // The kick is still kept, and is sent again, but falls only once.
    cluster.kill("zone --id 0");
    cluster.restart("zone --id 0");
    cluster.run("mute ada");
    wait_until("the mute", || !is_heard(&mut ada));
    ada.is_refused(say("hello"), "you are muted");

    cluster.kill(&second);
    crate::harness::APART.iter().for_each(|process| cluster.kill(process));
    cluster.restart("up");
    bob.return_to(&cluster).expect_dismissal(": griefing");
    let mut cy = cy.again(&cluster);
    cy.is_refused(say("hello"), "you are muted");
    let listed = cluster.get("/api/sanctions")["sanctions"].take();
    let players = listed.as_array().unwrap().iter().map(|it| &it["player"]);
    assert_eq!(Vec::from_iter(players), ["ada", "cy", "bob"]);
    assert_says(cluster.run("sanctions"), "griefing");
    for lifted in [&listed[1], &listed[2]] {
        cluster.run(&format!("lift {}", lifted["id"].as_str().unwrap()));
    }
    cy.act(say("thank you"));
    bob.again(&cluster);
}

#[test]
fn a_mute_follows_its_player_alone_over_borders_and_into_a_match_and_ends() {
    let cluster = Cluster::up("");
    let [mut ada, mut bob] = ["ada", "bob"].map(|name| cluster.player_at(name, MIDDLES[0]));
    cluster.post("/api/sanctions", json!({"kind": "mute", "player": "ada"}));
    ada.is_refused(say("hello"), "you are muted");
    ada.act(place([33, 1, 33], "stone"));
    bob.act(say("hello"));
    cluster.post("/api/players/ada/teleport", json!({"position": [96, 1, 96]}));
    ada.is_refused(say("hello"), "you are muted");
    cluster.post("/api/matches", json!({"players": ["ada"]}));
    ada.is_refused(say("hello"), "you are muted");

    cluster.post("/api/sanctions", json!({"kind": "mute", "player": "ada", "duration": "1s"}));
    wait_until("the mute to end", || is_heard(&mut ada));
    assert_eq!(cluster.get("/api/sanctions")["sanctions"], json!([]));
}

#[test]
fn a_ban_on_addresses_makes_no_account_and_spares_neighbours_and_operators() {
    let mut cluster = Cluster::up("");
    let from = |cluster: &Api, host, name| connect_from(cluster, host, None).unwrap().named(name);
    let [mut ada, mut bob] =
        [(3, "ada"), (4, "bob")].map(|(at, it)| from(&cluster, at, it).welcomed());
    assert_says(cluster.run("account ada"), "127.0.0.3");
    assert_says(cluster.run("ban --address 127.0.0.2/30"), "127.0.0.0/30");
    ada.expect_dismissal("you are banned");
    from(&cluster, 2, "cy").expect_dismissal("you are banned");
    cluster.call("GET /api/players/cy", "").is_problem(404, "no player");
    bob.act(say("hello"));
    let count = |query| cluster.get(query)["sanctions"].as_array().unwrap().len();
    let queries = ["/api/sanctions?address=127.0.0.3", "/api/sanctions?address=127.0.0.4"];
    assert_eq!(queries.map(count), [1, 0]);
    cluster.run("kick --address 127.0.0.4");
    bob.expect_dismissal("you were kicked");
}

#[test]
fn a_bad_sanction_is_refused_by_name_and_changes_nothing() {
    let cluster = Cluster::up("");
    let mut ada = Player::join(&cluster, "ada");
    for (body, status, words) in [
        (json!({"kind": "ban"}), 400, "a player or an address"),
        (json!({"kind": "ban", "player": "ada", "address": "::1"}), 400, "not both"),
        (json!({"kind": "ban", "player": "eve"}), 404, "no player eve"),
        (json!({"kind": "jail", "player": "ada"}), 400, "jail"),
        (json!({"kind": "ban", "address": "300.1.1.1"}), 400, "not an address"),
        (json!({"kind": "ban", "address": "0.0.0.0/0"}), 400, "wider than a /8"),
        (json!({"kind": "ban", "player": "ada", "duration": "0s"}), 400, "from 1s"),
        (json!({"kind": "ban", "player": "ada", "duration": "9000y"}), 400, "to 100y"),
        (json!({"kind": "ban", "player": "ada", "duration": "5M"}), 400, "minutes or months"),
        (json!({"kind": "kick", "player": "ada", "duration": "1h"}), 400, "no duration"),
        (json!({"kind": "ban", "player": "ada", "reason": "x".repeat(257)}), 400, "256 bytes"),
    ] {
        cluster.call("POST /api/sanctions", body.to_string()).is_problem(status, words);
    }
    cluster.call("DELETE /api/sanctions/7", "").is_problem(404, "no such sanction");
    assert_eq!(cluster.get("/api/sanctions")["sanctions"], json!([]));
    ada.act(say("hello"));
}
