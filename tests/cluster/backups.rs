//! Backup, restore and verify, from the command line.

use crate::{api::Api, harness::*, history::*, player::*};
use serde_json::{Value, json};
use std::{
    fs,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread,
};

/// Another machine: it has the config and the backup, and no secret of the first.
fn elsewhere(from: &Cluster, backup: &str) -> Cluster {
    let other = Cluster::new("");
    copy_folder(&from.path(backup), &other.path("backup"));
    other
}

/// Puts gold in chests on both sides of a border and takes it out, crossing for each, and builds.
fn shuttle(api: &Api, player: &mut Player, z: i32, built: &AtomicU64, stop: &AtomicBool) {
    let [west, east] = [[62, 1, z], [65, 1, z]];
    [west, east].into_iter().for_each(|at| _ = player.act(place(at, "chest")));
    for nth in (0..100).take_while(|_| !stop.load(SeqCst)) {
        for (action, at) in [("put", west), ("put", east), ("take", west), ("take", east)] {
            player.act(transfer(action, at, 5));
        }
        player.act(place(brick(z, nth), "stone"));
        built.store(nth as u64 + 1, SeqCst);
    }
    assert_eq!(api.block(west)["inventory"], json!({}));
}

fn brick(z: i32, nth: i32) -> [i32; 3] {
    [61 + nth % 5, 3 + nth / 25, z - 2 + nth / 5 % 5]
}

#[test]
fn a_backup_taken_during_crossings_restores_whole_on_another_machine() {
    let mut cluster = Cluster::apart("");
    let rows = [10, 25, 40, 63, 80, 100];
    let mut players = rows.map(|z| cluster.player_at(&format!("p{z}"), [63, z + 1]));
    rows.iter().for_each(|z| cluster.give(&format!("p{z}"), "gold", 10));
    let asset = cluster.upload(vec![7; 3 << 20]);
    let (api, stop, built) = (
        &cluster.with_token(Some(TOKEN)),
        &AtomicBool::new(false),
        rows.map(|_| AtomicU64::new(0)),
    );
    let acknowledged = thread::scope(|scope| {
        for ((player, z), built) in players.iter_mut().zip(rows).zip(&built) {
            scope.spawn(move || shuttle(api, player, z, built, stop));
        }
        wait_until("everyone to build", || built.iter().all(|it| it.load(SeqCst) > 0));
        let before = built.each_ref().map(|it| it.load(SeqCst) as i32);
        for nth in 0..6 {
            assert_says(cluster.run(&format!("backup --to b{nth}")), "Backed up 4 zones");
        }
        stop.store(true, SeqCst);
        before
    });
    for nth in 0..6 {
        assert_says(cluster.run(&format!("verify --data b{nth}")), "60 gold");
    }

    let mut other = elsewhere(&cluster, "b0");
    other.run("restore --from backup");
    other.restart("up");
    assert_eq!(other.get("/api/items")["totals"], json!({"gold": 60}));
    assert_eq!(other.call(&format!("GET /assets/{asset}"), "").body.len(), 3 << 20);
    for ((player, z), built) in players.iter().zip(rows).zip(acknowledged) {
        assert!((0..built).all(|nth| other.block(brick(z, nth))["block"] == "stone"));
        player.again(&other).act(say("back"));
    }
    finish(&other, other.post("/api/undos", json!({"filter": {"block": "stone"}})));
    assert!(rows.iter().all(|&z| other.block(brick(z, 0))["block"] == "air"));
    assert_eq!(other.get("/api/items")["totals"], json!({"gold": 60}));
}

#[test]
fn a_running_match_is_backed_up_and_each_zone_can_be_restored_by_itself() {
    let mut cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[0]);
    let id = cluster.post("/api/matches", json!({"players": ["ada"]}))["zone"].take();
    ada.act(say("in the match"));
    assert_says(cluster.run("backup --to b"), "4 zones and 1 match");

    let mut other = elsewhere(&cluster, "b");
    other.env.insert("EVERZONE_SECRET", "a-new-link-secret");
    for zone in 0..4 {
        other.run(&format!("restore --from backup --zone {zone} --data d{zone}"));
        assert_says(
            other.run(&format!("verify --zone {zone} --data d{zone}")),
            "No damage in 1 zone",
        );
        other.start(&format!("zone --id {zone} --data d{zone}"));
    }
    other.restart("gateway");
    assert_eq!(other.get("/api/players/ada")["zone"], id);
    let mut back = ada.again(&other);
    assert_eq!(back.last_id, 1);
    back.act(say("still in it"));
}

#[test]
fn a_bad_backup_or_an_occupied_folder_is_refused_and_nothing_changes() {
    let mut cluster = Cluster::up("");
    griefed(&cluster);
    let digests = cluster.durable_digests();
    cluster.run("backup --to good");
    cluster.fails("backup --to good", &["good is not empty"]);
    cluster.env.insert("EVERZONE_ADMIN_TOKEN", "another-clusters-token");
    cluster.fails("backup --to denied", &["token"]);
    cluster.env.insert("EVERZONE_ADMIN_TOKEN", TOKEN);
    assert!(!cluster.path("denied").exists());
    cluster.fails("restore --from good --force", &["in use by another process"]);
    cluster.give("bob", "gem", 1);
    cluster.stop("up", "TERM");
    cluster.fails("backup --to late", &["no gateway answers"]);
    cluster.refuses("restore --from good", &["has a world in it", "--force"]);
    cluster.fails("up --data good", &["good is a backup"]);

    type Change = fn(Vec<u8>) -> Option<Vec<u8>>;
    let changes: [(&str, Change, &str); 5] = [
        ("fabric_journal_2.db", |it| Some(it[..5000].into()), "journal_2.db is truncated"),
        (
            "fabric_journal_1.db",
            |it| Some([&it[..99], &[!it[99]], &it[100..]].concat()),
            "journal_1.db is damaged",
        ),
        ("fabric_journal_3.db", |_| None, "cannot read bad/fabric_journal_3.db"),
        ("backup.json", |it| Some(it[..100].into()), "backup.json is damaged"),
        ("backup.json", |_| None, "is an unfinished one"),
    ];
    for (file, change, words) in changes {
        copy_folder(&cluster.path("good"), &cluster.path("bad"));
        let path = cluster.path("bad").join(file);
        match change(fs::read(&path).unwrap()) {
            Some(bytes) => fs::write(&path, bytes).unwrap(),
            None => fs::remove_file(&path).unwrap(),
        }
        cluster.refuses("restore --from bad --force", &[words]);
        (file != "backup.json").then(|| cluster.fails("verify --data bad", &[words]));
    }
    cluster.configure("world.seed = 2");
    cluster.run("verify --data good");
    cluster.fails("restore --from good --data new", &["world.seed 1", "good/cluster.toml"]);
    assert!(!cluster.path("new").exists());
    cluster.run("restore --from good --force --config good/cluster.toml");
    cluster.configure("");
    cluster.restart("up");
    assert_eq!(cluster.durable_digests(), digests);
}

#[test]
fn a_backup_needs_every_zone_and_its_copies_are_bounded() {
    let mut cluster = Cluster::apart("");
    let [first, _] = [(); 2].map(|()| cluster.post("/api/backups", Value::Null)["id"].take());
    cluster.fails("backup --to b", &["2 backups are under way"]);
    let path = format!("/api/backups/{}", first.as_str().unwrap());
    cluster.call(&format!("DELETE {path}"), "").ok();
    cluster.call(&format!("GET {path}/journals/0"), "").is_problem(404, "zone 0 has no copy");
    cluster.run("backup --to b");
    cluster.kill("zone --id 2");
    cluster.fails("backup --to c", &["zone 2 is down"]);
}

#[test]
fn one_zone_from_an_older_copy_or_wiped_is_refused() {
    let mut cluster = Cluster::up("");
    let ada = cluster.player_at("ada", MIDDLES[1]);
    cluster.stop("up", "TERM");
    cluster.run("backup --stopped --to old");
    cluster.restart("up");
    ada.again(&cluster).act(place([33, 1, 96], "stone"));
    cluster.stop("up", "TERM");

    cluster.run("restore --from old --zone 1 --force");
    for command in ["up", "verify", "reshard --zones 2"] {
        cluster.refuses(command, &["zone 1's journal", "is an older copy"]);
    }
    let is_stale = |cluster: &Cluster| {
        cluster.answers("GET /api/zones")
            && cluster.get("/api/zones")["zones"][1]["state"] == "stale"
    };
    APART.iter().for_each(|args| cluster.start(args));
    wait_until("the older zone to stop playing", || is_stale(&cluster));
    cluster.call("GET /readyz", "").is_problem(503, "zone 1 is stale");

    cluster.kill("zone --id 1");
    wait_until("the zone to be missed", || !is_stale(&cluster));
    cluster.env.insert(
        "EVERZONE_SECRET",
        fs::read_to_string(cluster.path("data/secrets/link-secret")).unwrap().leak(),
    );
    cluster.start("zone --id 1 --data wiped");
    wait_until("the wiped zone to stop playing", || is_stale(&cluster));
}

#[test]
fn verify_names_each_damaged_journal_and_totals_that_do_not_add_up() {
    let mut cluster = Cluster::up("");
    griefed(&cluster);
    cluster.fails("verify", &["in use by another process"]);
    let mut cyd = cluster.player_at("cyd", MIDDLES[2]);
    cluster.give("cyd", "gem", 3);
    cyd.act(place([97, 1, 96], "chest"));
    cluster.run("backup --to before");
    cyd.act(json!({"type": "put", "at": [97, 1, 96], "item": "gem", "count": 2}));
    cluster.stop("up", "TERM");
    let found: Value = serde_json::from_str(&cluster.run("verify --json")).unwrap();
    assert_eq!(
        (&found["world"]["totals"], &found["world"]["players"]),
        (&json!({"gem": 3, "gold": 7}), &json!(3))
    );

    let change = |cluster: &Cluster, zone: u32, sql: &str| {
        let db =
            rusqlite::Connection::open(cluster.path(&format!("data/fabric_journal_{zone}.db")))
                .unwrap();
        db.execute("ATTACH ? AS old", [cluster.path("before/fabric_journal_2.db").to_str()])
            .unwrap();
        db.execute_batch(sql).unwrap();
    };
    // The row is sound in itself, as after a write that the disk lost.
    change(&cluster, 2, "REPLACE INTO block_entities SELECT * FROM old.block_entities");
    cluster.refuses("verify", &["holds 1 gem, but 3 were minted"]);
    change(&cluster, 0, "DELETE FROM main.block_entities");
    change(&cluster, 3, "UPDATE main.history_tail SET body = x'00'");
    let named =
        ["zone 0's journal", "block_entities has 0 rows", "zone 3's journal", "history_tail"];
    cluster.refuses("verify", &named);
    cluster.refuses("backup --stopped --to after", &named);
}
