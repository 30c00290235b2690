//! The HTTP API, with good input and bad.

use crate::{
    harness::{Cluster, MIDDLES},
    player::Player,
};
use serde_json::json;

#[test]
fn every_api_route_needs_the_token() {
    let cluster = Cluster::up("");
    let document = cluster.with_token(None).get("/openapi.json");
    let mut guarded = vec!["GET /api/nothing".to_owned()];
    for (path, operations) in document["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            match operation["security"] == json!([]) {
                true => assert!(!path.starts_with("/api"), "{path} is open"),
                false => {
                    let path = path.split('/').map(|it| if it.starts_with('{') { "0" } else { it });
                    let path = Vec::from_iter(path).join("/");
                    guarded.push(format!("{} {path}", method.to_uppercase()));
                }
            }
        }
    }
    assert!(guarded.contains(&"POST /api/zones/0/crash".into()), "{guarded:?}");
    for route in &guarded {
        let response = cluster.with_token(None).call(route, "");
        response.is_problem(401, "Authorization: Bearer");
        assert_eq!(response.headers["www-authenticate"], "Bearer");
        cluster.with_token(Some("wrong")).call(route, "").is_problem(401, "not this cluster's");
    }
    for open in ["GET /", "GET /healthz", "GET /readyz", "HEAD /healthz", "HEAD /readyz"] {
        assert!(cluster.with_token(None).answers(open), "{open}");
    }
    assert_eq!(cluster.figures("restarts"), [0; 4]);
}

#[test]
fn the_routes_describe_the_world() {
    let cluster = Cluster::up("");
    for (zone, [x, z]) in MIDDLES.into_iter().enumerate() {
        assert_eq!(cluster.get(&format!("/api/locate?x={x}.5&z={z}")), json!({"zone": zone}));
        assert_eq!(cluster.block([x, 0, z]), json!({"block": "dirt"}));
        assert_eq!(cluster.block([x, 1, z]), json!({"block": "air"}));
        let listed = &cluster.get("/api/zones")["zones"][zone];
        assert_eq!((&listed["id"], &listed["state"]), (&json!(zone), &json!("running")));
    }
    assert_eq!(cluster.get("/api/items"), json!({"totals": {}}));
    let prop = cluster.get("/api/entities/7");
    let (x, z) = (&prop["position"][0], &prop["position"][2]);
    assert_eq!(prop["zone"], cluster.get(&format!("/api/locate?x={x}&z={z}"))["zone"]);

    let ada = cluster.player_at("Ada", MIDDLES[3]);
    let before = cluster.durable_digests();
    cluster.give("ada", "apple", 2);
    let changed: Vec<_> =
        cluster.durable_digests().iter().zip(before).map(|(a, b)| *a != b).collect();
    assert_eq!(changed, [false, false, false, true]);
    let player = cluster.get("/api/players/ADA");
    let shown = ["zone", "online", "position", "inventory"].map(|key| &player[key]);
    assert_eq!(json!(shown), json!([3, true, [96.0, 1.0, 32.0], {"apple": 2}]));
    let entity = cluster.get(&format!("/api/entities/{}", ada.entity()));
    let shown = ["id", "zone", "kind", "position"].map(|key| &entity[key]);
    assert_eq!(json!(shown), json!([ada.entity().to_string(), 3, "player", [96.0, 1.0, 32.0]]));
    assert_eq!(cluster.figures("players"), [0, 0, 0, 1]);
    assert_eq!(cluster.figures("dynamic_entities"), [0, 0, 0, 56]);
}

#[test]
fn a_bad_request_is_a_problem_that_names_its_cause_and_changes_nothing() {
    let cluster = Cluster::up("");
    let _ada = Player::join(&cluster, "ada");
    let digests = cluster.durable_digests();
    let (teleport, give) = ("POST /api/players/ada/teleport", "POST /api/players/ada/give");
    for (route, body, status, detail) in [
        ("GET /nothing", "", 404, "no route /nothing"),
        ("GET /api/nothing", "", 404, "no route /api/nothing"),
        ("DELETE /api/zones", "", 405, "takes GET"),
        ("GET /api/zones/0/crash", "", 405, "takes POST"),
        ("GET /play", "", 400, "WebSocket"),
        ("GET /api/zones/4/digest", "", 404, "0 to 3"),
        ("GET /api/zones/x/slices", "", 404, "no zone x"),
        ("POST /api/zones/-1/crash", "", 404, "no zone -1"),
        ("GET /api/locate?x=1", "", 400, "`z`"),
        ("GET /api/locate?x=128&z=0", "", 400, "outside the world"),
        ("GET /api/locate?x=-0.01&z=0", "", 400, "outside the world"),
        ("GET /api/locate?x=NaN&z=0", "", 400, "outside the world"),
        ("GET /api/locate?x=east&z=0", "", 400, "x=east"),
        ("GET /api/blocks?x=1&y=1.5&z=1", "", 400, "y=1.5"),
        ("GET /api/blocks?x=1&y=9999&z=1", "", 400, "outside the world"),
        ("GET /api/blocks?x=1&y=1&z=1&w=1", "", 400, "`w`"),
        ("GET /api/entities/first", "", 400, "digits"),
        ("GET /api/entities/999999", "", 404, "no entity"),
        ("GET /api/entities/18446744073709551615", "", 404, "no entity"),
        ("GET /api/players/nobody", "", 404, "no player nobody"),
        ("GET /api/players/%00%ff", "", 404, "no player"),
        ("POST /api/players/nobody/give", r#"{"item":"gold","count":1}"#, 404, "no player"),
        (teleport, "", 400, "JSON"),
        (teleport, "position=1,2,3", 400, "JSON"),
        (teleport, "{}", 400, "`position`"),
        (teleport, r#"{"position":[1,2]}"#, 400, "length 3"),
        (teleport, r#"{"position":[128,1,0]}"#, 400, "outside the world"),
        (teleport, r#"{"position":[1,1e30,0]}"#, 400, "world"),
        (teleport, &" ".repeat(70_000), 413, "at most 64 KiB"),
        (give, r#"{"item":"gold","count":-1}"#, 400, "-1"),
        (give, r#"{"item":"gold","count":1,"to":2}"#, 400, "`to`"),
        (give, r#"{"item":"gold","count":0}"#, 400, "at least 1"),
        (give, r#"{"item":"gold","count":18446744073709551615}"#, 422, "gold"),
        (give, r#"{"item":"sword","count":1}"#, 422, "sword"),
        ("POST /api/assets", "", 400, "empty"),
        ("GET /assets/abc", "", 400, "hex"),
        (&format!("GET /assets/{}", "0".repeat(64)), "", 404, "no asset"),
        ("POST /api/instances", r#"{"asset":"abc","position":[1,1,1]}"#, 400, "hex"),
    ] {
        println!("{route}");
        cluster.call(route, body).is_problem(status, detail);
    }
    assert_eq!(cluster.durable_digests(), digests);
    assert_eq!(cluster.figures("restarts"), [0; 4]);
}

#[test]
fn the_default_world_holds_100_000_static_entities_over_four_zones() {
    let cluster = Cluster::new("");
    let only_the_port = format!("gateway.listen = {:?}", cluster.address);
    std::fs::write(cluster.path("cluster.toml"), only_the_port).unwrap();
    let cluster = cluster.with(&["up"]);
    let shares = cluster.figures("static_entities");
    assert_eq!((shares.len(), shares.iter().sum()), (4, 100_000));
    assert!(shares.iter().all(|share| share.abs_diff(25_000) < 1000), "{shares:?}");
    assert_eq!(cluster.figures("slots"), [1800; 4]);
    assert_eq!(cluster.get("/api/entities/99999")["id"], "99999");
}
