//! The routes that the console draws from.

use crate::{
    harness::{APART, Cluster, MIDDLES, wait_until},
    player::{Player, place},
};
use serde_json::{Value, from_value, json};
use std::collections::BTreeMap;

#[test]
fn a_zone_reports_its_tick_time_and_its_journals_lag_and_size() {
    let cluster = Cluster::up("zones.count = 1");
    cluster.upload(vec![7; 1 << 20]);
    wait_until("the size of the journal's files", || {
        let files =
            ["db", "db-wal"].map(|end| cluster.path(&format!("data/fabric_journal_0.{end}")));
        let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
        bytes > 1 << 20 && cluster.figures("journal_bytes") == [bytes]
    });
    let zone = cluster.get("/api/zones")["zones"][0].take();
    let [mean, slowest, lag] =
        ["tick_ms", "slowest_tick_ms", "journal_lag_ms"].map(|it| zone[it].as_f64().unwrap());
    assert!(0.0 < mean && mean <= slowest && 0.0 < lag, "{zone}");
}

fn sorted(rows: &Value, pick: impl Fn(&Value) -> Value) -> Value {
    let mut rows = Vec::from_iter(rows.as_array().unwrap().iter().map(pick));
    rows.sort_by_key(Value::to_string);
    rows.into()
}

/// Each changed column, with its block by name.
fn built(cluster: &Cluster, query: &str) -> Value {
    let map = cluster.get(&format!("/api/map/blocks?{query}"));
    assert_eq!((&map["truncated"], &map["missing_zones"]), (&json!(false), &json!([])));
    let block = |it: &Value| &map["palette"][it.as_u64().unwrap() as usize];
    sorted(&map["columns"], |it| json!([it[0], it[1], it[2], block(&it[3]), it[4]]))
}

fn figures(cluster: &Cluster, query: &str) -> Value {
    let map = cluster.get(&format!("/api/map/entities?{query}"));
    sorted(&map["entities"], |it| json!([it["kind"], it["player"], it["position"]]))
}

#[test]
fn zones_rectangles_tile_the_world_as_it_is_owned() {
    let cluster = Cluster::up("world.size = 176\nzones.count = 4");
    let (world, mut owners) = (cluster.get("/api/world"), BTreeMap::new());
    assert_eq!((&world["game"], &world["size"]), (&json!("sandbox"), &json!(176)));
    for zone in world["zones"].as_array().unwrap() {
        for [x, z, width, depth] in from_value::<Vec<[u32; 4]>>(zone["rectangles"].clone()).unwrap()
        {
            for at in
                (0..width * depth / 256).map(|n| (x + n * 16 % width, z + n * 16 / width * 16))
            {
                assert!(owners.insert(at, &zone["id"]).is_none(), "{at:?} is there twice");
            }
        }
    }
    assert_eq!(owners.len(), 11 * 11);
    for ((x, z), owner) in owners {
        assert_eq!(cluster.get(&format!("/api/locate?x={x}&z={z}"))["zone"], *owner);
    }
}

#[test]
fn terrain_samples_and_scenery_are_the_worlds_own() {
    let cluster = Cluster::up("game.terrain = 'hills'");
    let terrain = cluster.get("/api/map/terrain?x=3&z=20&step=6");
    let shape = [&terrain["width"], &terrain["depth"], &terrain["palette"]];
    assert_eq!(json!(shape), json!([21, 18, ["dirt"]]));
    let heights: Vec<i32> = from_value(terrain["heights"].clone()).unwrap();
    assert_eq!(heights.len(), 21 * 18);
    for (nth, y) in (0..).zip(heights).step_by(29) {
        let block = |y| cluster.block([3 + nth % 21 * 6, y, 20 + nth / 21 * 6])["block"].take();
        assert_eq!([y, y + 1].map(block), ["dirt", "air"]);
    }

    let scenery = cluster.get("/api/map/scenery");
    assert_eq!(scenery["entities"].as_array().unwrap().len(), 200);
    let [id, kind, x, z] = [0, 1, 2, 3].map(|nth| &scenery["entities"][77][nth]);
    let entity = cluster.get(&format!("/api/entities/{}", id.as_str().unwrap()));
    let eighths = |axis: usize| (entity["position"][axis].as_f64().unwrap() * 8.0).floor() / 8.0;
    let kind = &scenery["palette"][kind.as_u64().unwrap() as usize];
    assert_eq!(json!([kind, x, z]), json!([entity["kind"], eighths(0), eighths(2)]));

    for (query, status, detail) in [
        ("terrain?x=128&z=0", 400, "outside the world"),
        ("terrain?x=0&z=0&step=0", 400, "step is 0, and must be from 1"),
        ("terrain?x=0&z=0&samples=129", 400, "from 1 to 128"),
        ("blocks?size=272", 400, "from 1 to 256"),
        ("scenery?x=8", 400, "multiples of 16"),
        ("entities?x=-16", 400, "outside the world"),
        ("entities?tick=1", 400, "go together"),
        ("blocks?recording=1&tick=1", 404, "no recording 1"),
        ("blocks?zone=256", 404, "no match 256"),
    ] {
        cluster.call(&format!("GET /api/map/{query}"), "").is_problem(status, detail);
    }
}

#[test]
fn the_map_shows_what_is_built_whether_loaded_or_not_and_names_a_zone_that_is_down() {
    let mut cluster = Cluster::apart("zones.logout_grace_s = 0");
    let mut ada = cluster.player_at("ada", [62, 32]);
    ada.act(place([60, 1, 30], "stone"));
    ada.act(place([60, 3, 30], "wood"));
    ada.act(json!({"type": "break", "at": [66, 0, 31]}));
    let all = json!([[60, 30, 3, "wood", 3], [66, 31, -1, "dirt", 0]]);
    assert_eq!(built(&cluster, ""), all);
    assert_eq!(built(&cluster, "x=64&z=16&size=16"), json!([all[1]]));
    assert_eq!(
        figures(&cluster, "x=48&z=32&size=16"),
        json!([["player", "ada", [62.0, 1.0, 32.0]]])
    );
    assert_eq!(figures(&cluster, "x=48&z=16&size=16"), json!([]));
    drop(ada);
    wait_until("her to log out", || figures(&cluster, "") == json!([]));
    wait_until("nothing to be left to seep", || cluster.figures("scheduled_updates") == [0; 4]);

    cluster.kill("zone --id 3");
    let rest = cluster.get("/api/map/blocks");
    assert_eq!((&rest["missing_zones"], &rest["palette"]), (&json!([3]), &json!(["wood"])));
    APART.iter().filter(|&&it| it != "zone --id 3").for_each(|process| cluster.kill(process));
    cluster.restart("up");
    assert_eq!(built(&cluster, ""), all);
    assert_eq!(cluster.figures("loaded_chunks"), [0; 4]);
}

#[test]
fn the_map_follows_a_viewed_tick_and_a_seek_in_a_match() {
    let cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let zone =
        cluster.post("/api/matches", json!({"players": ["ada"], "host": "ada"}))["zone"].take();
    let (arena, teleport) = (format!("zone={zone}"), "/api/players/ada/teleport");
    assert_eq!(
        cluster.get(&format!("/api/world?{arena}"))["zones"][0]["rectangles"],
        json!([[0, 0, 64, 64]])
    );
    let id = cluster.post(&format!("/api/zones/{zone}/recordings"), json!({}))["id"].take();
    let id = id.as_str().unwrap();
    cluster.post(teleport, json!({"position": [10, 1, 10]}));
    ada.act(place([12, 1, 12], "wood"));
    let tick = cluster.get(&format!("/api/zones/{zone}/digest"))["tick"].take();
    let map = |query: &str| (built(&cluster, query), figures(&cluster, query));
    let then = (json!([[12, 12, 1, "wood", 1]]), json!([["player", "ada", [10.0, 1.0, 10.0]]]));
    ada.act(place([12, 2, 12], "stone"));
    cluster.post(teleport, json!({"position": [20, 1, 20]}));

    assert_eq!(map(&format!("{arena}&recording={id}&tick={tick}")), then);
    let now = (json!([[12, 12, 2, "stone", 2]]), json!([["player", "ada", [20.0, 1.0, 20.0]]]));
    assert_eq!((map(&arena), map("")), (now, (json!([]), json!([]))));
    assert_eq!(cluster.get("/api/players?online=true")["players"][0]["zone"], zone);
    let unkept = format!("GET /api/map/blocks?{arena}&recording={id}&tick=99999999");
    cluster.call(&unkept, "").is_problem(422, "not in the recording");
    cluster.post(&format!("/api/recordings/{id}/seek"), json!({"tick": tick}));
    assert_eq!(map(&arena), then);
    cluster.call(&format!("POST /api/zones/{zone}/snapshot"), "").is_problem(409, "paused");
}

/// Every row's `field`, following `next` two rows at a time.
fn walk(cluster: &Cluster, route: &str, query: &str, field: &str) -> Vec<Value> {
    let (mut rows, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = cluster.get(&format!("/api/{route}?limit=2{query}{cursor}"));
        rows.extend(page[route].as_array().unwrap().iter().map(|row| row[field].clone()));
        let Some(next) = page["next"].as_str() else { return rows };
        cursor = format!("&cursor={next}");
    }
}

#[test]
fn players_and_assets_are_listed_in_pages_over_all_zones() {
    let cluster = Cluster::up("zones.logout_grace_s = 0");
    let names = ["ab", "Ada", "adam", "ADELE", "ado", "bob", "cy"];
    let mut players = Vec::from(names.map(|name| Player::join(&cluster, name)));
    assert_eq!(walk(&cluster, "players", "", "name"), names);
    assert_eq!(walk(&cluster, "players", "&search=aD", "name"), names[1..5]);
    assert_eq!(walk(&cluster, "players", "&search=%25", "name"), [""; 0]);
    drop(players.remove(2));
    let online = || walk(&cluster, "players", "&search=ad&online=true", "name");
    wait_until("adam to log out", || online() == ["Ada", "ADELE", "ado"]);
    assert_eq!(walk(&cluster, "players", "&search=ada", "online"), [true, false]);
    cluster.call("GET /api/players?limit=0", "").is_problem(400, "from 1 to 1000");

    let assets = BTreeMap::from_iter((1..=5).map(|bytes| (cluster.upload(vec![0; bytes]), bytes)));
    assert_eq!(walk(&cluster, "assets", "", "asset"), Vec::from_iter(assets.keys().cloned()));
    assert_eq!(walk(&cluster, "assets", "", "bytes"), Vec::from_iter(assets.into_values()));
}

#[test]
fn an_undos_preview_says_where_it_would_put_blocks_right() {
    let cluster = Cluster::up("");
    let (mut ada, mut bob) =
        (cluster.player_at("ada", [62, 32]), cluster.player_at("bob", [62, 30]));
    for at in [[60, 1, 30], [60, 2, 30], [66, 1, 31], [61, 1, 29]] {
        ada.act(place(at, "wood"));
    }
    bob.act(json!({"type": "break", "at": [61, 1, 29]}));
    let id =
        cluster.post("/api/undos", json!({"filter": {"player": "ada"}, "dry_run": true}))["id"]
            .take();
    let job = || cluster.get(&format!("/api/undos/{}", id.as_str().unwrap()));
    wait_until("the preview", || job()["state"] == "done");
    assert_eq!(job()["places"], json!({"side": 1, "squares": [[60, 30, 2], [66, 31, 1]]}));
}

#[test]
fn a_snapshot_on_request_takes_the_place_of_the_mutations() {
    let mut cluster = Cluster::up("zones.count = 1");
    let instance = json!({"asset": cluster.upload("a teapot"), "position": [8, 1, 8]});
    cluster.post("/api/instances", instance);
    assert_eq!(cluster.post("/api/zones/0/snapshot", json!({})), json!({"zone": 0}));
    cluster.kill("up");
    let journal = rusqlite::Connection::open(cluster.path("data/fabric_journal_0.db")).unwrap();
    let sql = "SELECT slot_count, (SELECT count(*) FROM entity_mutations) FROM entity_snapshots";
    assert_eq!(journal.query_row(sql, [], |row| <(u32, u32)>::try_from(row)), Ok((1, 0)));
}
