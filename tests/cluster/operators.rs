//! Operators' tokens, their roles, and the audit log.

use crate::{
    api::Api,
    harness::{Cluster, MIDDLES, Port, assert_says, wait_for, wait_until},
    player::place,
};
use serde_json::{Value, json};

fn grant(cluster: &Api, name: &str, role: &str) -> Api {
    let made = cluster.post("/api/tokens", json!({"name": name, "role": role}));
    cluster.with_token(made["token"].as_str())
}

/// Each entry as `operator method path status`, once all have their status.
fn audit(api: &Api, query: &str) -> Vec<String> {
    let line = |it: &Value| {
        let [operator, method, path] = ["operator", "method", "path"].map(|key| it[key].as_str());
        Some(format!("{} {} {} {}", operator?, method?, path?, it["status"].as_u64()?))
    };
    wait_for("every answer to be noted", || {
        api.get(&format!("/api/audit{query}"))["entries"].as_array()?.iter().map(line).collect()
    })
}

#[test]
fn every_route_refuses_a_role_below_the_one_that_it_declares() {
    let cluster = Cluster::up("");
    let roles = ["viewer", "moderator"].map(|role| (role, grant(&cluster, role, role)));
    let (document, mut refused) = (cluster.get("/openapi.json"), Vec::new());
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let Some(needed) = operation["security"][0]["token"][0].as_str() else {
                assert!(!path.starts_with("/api"), "{path} is open to all");
                continue;
            };
            assert!(method == "get" || needed != "viewer", "a viewer may {method} {path}");
            let route = format!("{} {}", method.to_uppercase(), path.replace(['{', '}'], ""));
            for (role, api) in roles.iter().take_while(|(role, _)| *role != needed) {
                api.call(&route, "").is_problem(403, &format!("needs the role {needed}"));
                refused.push(format!("{role} {route}"));
            }
        }
    }
    for expected in [
        "viewer POST /api/sanctions",
        "viewer GET /api/audit",
        "viewer GET /api/accounts/name",
        "moderator POST /api/tokens",
        "moderator POST /api/players/name/give",
        "moderator POST /api/purges",
    ] {
        assert!(refused.iter().any(|it| it == expected), "{expected} was not refused");
    }
    roles[0].1.get("/api/zones");
    assert_eq!(audit(&cluster, ""), ["admin POST /api/tokens 200"; 2]);
}

#[test]
fn history_undo_rewind_and_the_audit_log_name_the_operator_through_a_kill() {
    let mut cluster = Cluster::up("");
    let token = cluster.run("tokens add Grace --role moderator");
    let grace = cluster.with_token(Some(token.trim()));
    assert_eq!(grace.get("/api/me"), json!({"name": "grace", "role": "moderator"}));
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    ada.act(place([33, 1, 33], "stone"));
    grace.post("/api/players/ada/teleport", json!({"position": [30, 1, 30]}));
    grace
        .call("POST /api/players/bob/teleport", r#"{"position": [1, 1, 1]}"#)
        .is_problem(404, "bob");
    assert_eq!(grace.post("/api/undos", json!({"filter": {"player": "ada"}}))["operator"], "grace");
    wait_until("the undo", || cluster.get("/api/undos")["undos"][0]["state"] == "done");

    let id = wait_for("a recording", || {
        let started = cluster.call("POST /api/zones/0/recordings", "");
        (started.status == 200).then(|| started.ok()["id"].as_str().unwrap().to_owned())
    });
    let before = ada.act(place([31, 1, 31], "wood"))["tick"].take();
    ada.act(place([31, 2, 31], "wood"));
    cluster.post(&format!("/api/recordings/{id}/seek"), json!({"tick": before}));
    grace.post(&format!("/api/recordings/{id}/resume"), json!({}));

    let resume = format!("grace POST /api/recordings/{id}/resume 200");
    let done = [
        &*resume,
        "grace POST /api/undos 200",
        "grace POST /api/players/bob/teleport 404",
        "grace POST /api/players/ada/teleport 200",
    ];
    assert_eq!(audit(&grace, "?operator=grace"), done);
    cluster.kill("up");
    cluster.restart("up");
    let history = grace.get("/api/history?operator=grace");
    let causes =
        history["entries"].as_array().unwrap().iter().map(|it| it["cause"].as_str().unwrap());
    assert_eq!(
        std::collections::BTreeSet::from_iter(causes),
        ["rewind", "teleport", "undo"].into()
    );

    let page = grace.get("/api/audit?operator=grace&limit=3");
    assert_eq!(page["entries"][2]["body"], r#"{"position":[1,1,1]}"#);
    assert_eq!(page["entries"][2]["address"], "127.0.0.1");
    let rest = format!("?operator=grace&limit=1&cursor={}", page["next"].as_str().unwrap());
    assert_eq!(audit(&grace, &rest), done[3..]);
    assert_eq!(grace.get(&format!("/api/audit{rest}"))["next"], Value::Null);
    assert_says(cluster.run("audit --operator grace"), "/api/players/bob/teleport");
    assert!(!cluster.run("audit").contains(token.trim()));

    assert_says(cluster.run("tokens"), "grace  moderator  admin");
    cluster.fails("tokens add GRACE --role admin", &["grace has a token"]);
    cluster.fails("tokens add Admin --role viewer", &["the cluster's own token"]);
    cluster.run(&format!("tokens revoke grace --json --url {}", cluster.address));
    grace.call("GET /api/me", "").is_problem(401, "revoked");
    cluster.fails("tokens revoke grace", &["grace has no token"]);
}

#[test]
fn while_zone_0_is_down_what_a_gateway_knew_holds_and_a_new_one_lets_nobody_in() {
    let mut cluster = Cluster::apart("");
    let grace = grant(&cluster, "grace", "moderator");
    // The homes of these two are other zones.
    let map = everzone_world::ZoneMap::even(128, 4);
    let mut names = (0..).map(|n| format!("p{n}")).filter(|it| map.home(it.parse().unwrap()).0 > 0);
    let [good, bad] = [(); 2].map(|()| names.next().unwrap());
    let [honest, banned] = [&good, &bad].map(|name| cluster.player_at(name, MIDDLES[2]));
    grace.post("/api/sanctions", json!({"kind": "ban", "player": bad}));

    cluster.kill("zone --id 0");
    honest.again(&cluster).act(place([97, 1, 97], "stone"));
    banned.return_to(&cluster).expect_dismissal("banned");
    assert_eq!(grace.get("/api/sanctions")["sanctions"][0]["player"], bad);
    let teleport = format!("/api/players/{good}/teleport");
    grace.post(&teleport, json!({"position": [99, 1, 99]}));

    let port = Port::new();
    let fresh = Api::at(&port);
    cluster.start(&format!("gateway --listen {}", fresh.address));
    wait_until("the new gateway", || fresh.answers("GET /api/zones"));
    let [mut honest, mut banned] = [&honest, &banned].map(|it| it.return_to(&fresh));
    [&mut honest, &mut banned].into_iter().for_each(|it| it.see("the notice", |it| it.waiting));
    fresh.with_token(grace.token.as_deref()).call("GET /api/me", "").is_problem(503, "zone 0");

    cluster.restart("zone --id 0");
    honest.welcomed();
    banned.expect_dismissal("banned");
    wait_until("the entry", || audit(&grace, "?limit=1") == [format!("grace POST {teleport} 200")]);
}

#[test]
fn a_request_that_was_begun_before_its_token_was_revoked_is_refused() {
    use std::io::{Read, Write};
    let cluster = Cluster::up("");
    let token = grant(&cluster, "grace", "admin").token.unwrap();
    let (padding, body) = (" ".repeat(1000), r#"{"name": "heir", "role": "admin"}"#);
    let mut socket = std::net::TcpStream::connect(&cluster.address).unwrap();
    let headers = format!("Authorization: Bearer {token}\r\nContent-Length: {}", 1000 + body.len());
    write!(socket, "POST /api/tokens HTTP/1.1\r\nHost: x\r\n{headers}\r\n\r\n{padding}").unwrap();
    cluster.call("DELETE /api/tokens/grace", "").ok();
    socket.write_all(body.as_bytes()).unwrap();
    let mut status = [0; 12];
    socket.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 401");
}

#[test]
fn a_sanction_takes_in_an_ipv6_hosts_network_and_refuses_a_huge_duration() {
    let cluster = Cluster::up("");
    let ban = cluster.post("/api/sanctions", json!({"kind": "ban", "address": "2001:db8::7"}));
    assert_eq!(ban["address"], "2001:db8::/64");
    let ban =
        json!({"kind": "ban", "address": "192.0.2.7", "duration": "18446744073709551615s 1000ms"});
    cluster.call("POST /api/sanctions", ban.to_string()).is_problem(400, "duration");
}
