//! A start that is refused gives the cause and the next step, and changes no file.

use crate::{
    harness::{Cluster, MIDDLES},
    player::place,
};
use std::{fs, net::TcpListener};

const SERVERS: [&str; 3] = ["up", "zone --id 2", "gateway"];
const JOURNAL: &str = "data/fabric_journal_2.db";

/// A world with an edit in zone 2, whose process was killed or stopped.
fn played(killed: bool) -> Cluster {
    let mut cluster = Cluster::up("");
    cluster.player_at("ada", MIDDLES[2]).act(place([94, 1, 94], "stone"));
    if killed {
        cluster.kill("up")
    } else {
        cluster.stop("up", "TERM")
    }
    cluster
}

#[test]
fn a_wrong_config_is_refused_by_name() {
    let mut cluster = Cluster::new("");
    for (settings, words) in [
        ("world.sede = 1", &["cluster.toml", "`sede`", "`seed`"][..]),
        ("game.terain = 'flat'", &["`terain`", "`terrain`"]),
        ("zone.count = 4", &["`zone`", "`zones`"]),
        ("game.terrain = 'lava'", &["`lava`", "`flat`"]),
        ("world.seed = 'one'", &["seed = \"one\""]),
        ("world.size = 100", &["world.size is 100", "multiple of 16"]),
        ("world.tick_hz = 0", &["world.tick_hz is 0", "from 1 to"]),
        ("zones.count = 0", &["zones.count is 0"]),
        ("zones.player_slots = 9999", &["zones.player_slots is 9999"]),
        ("gateway.listen = 'localhost'", &["gateway.listen", "HOST:PORT"]),
        ("gateway.listen = 'http://localhost:80'", &["gateway.listen", "HOST:PORT"]),
        ("zones.slots = 55", &["zones.slots is 55", "one player takes 56"]),
        ("history.max_age = '3m'", &["history.max_age", "minutes or months"]),
    ] {
        cluster.configure(settings);
        SERVERS.iter().for_each(|server| cluster.refuses(server, words));
    }
    cluster.configure("zones.count = 3");
    cluster.refuses("gateway", &["zones.addresses lists 4", "zones.count is 3"]);
    cluster.configure("");
    cluster.refuses("zone --id 4", &["zone id is 4", "from 0 to 3"]);
    let absent = format!("up --config absent.toml --listen {}", cluster.address);
    cluster.refuses(&absent, &["absent.toml", "No such file", "--config"]);
    cluster.env.insert("EVERZONE_ADMIN_TOKEN", " ");
    cluster.refuses("up", &["EVERZONE_ADMIN_TOKEN is empty"]);
    cluster.refuses("gateway", &["EVERZONE_ADMIN_TOKEN is empty"]);
}

#[test]
fn a_config_saved_on_windows_is_read() {
    let cluster = Cluster::new("");
    let text = fs::read_to_string(cluster.path("cluster.toml")).unwrap().replace('\n', "\r\n");
    fs::write(cluster.path("cluster.toml"), format!("\u{feff}{text}")).unwrap();
    assert_eq!(cluster.with(&["up"]).figures("static_entities").iter().sum::<u64>(), 200);
}

#[test]
fn a_space_or_quote_that_only_looks_plain_is_pointed_out() {
    let mut cluster = Cluster::new("");
    for (line, shown) in [("seed =\u{a0}1", r"'\u{a0}'"), ("seed = “1”", "'“'")] {
        fs::write(cluster.path("cluster.toml"), format!("[world] # —\n{line}")).unwrap();
        cluster.refuses("up", &["line 2", shown]);
    }
}

#[test]
fn a_port_in_use_is_refused() {
    let mut cluster = Cluster::new("");
    let _taken = [0, 3].map(|port| TcpListener::bind(cluster.ports[port].address()).unwrap());
    let (gateway, zone) = (cluster.ports[0].address(), cluster.ports[3].address());
    cluster.refuses("up", &[&gateway, "in use", "gateway.listen"]);
    cluster.refuses("gateway", &[&gateway, "in use", "gateway.listen"]);
    cluster.refuses("zone --id 2", &[&zone, "in use", "zones.addresses"]);
}

#[test]
fn a_second_process_on_the_same_data_is_refused() {
    let mut cluster = Cluster::up("");
    let mut ada = cluster.player_at("ada", MIDDLES[2]);
    for second in ["up --listen 127.0.0.1:0", "zone --id 2"] {
        cluster.fails(second, &["in use by another process", "--data"]);
    }
    assert!(!cluster.path("data/secrets").exists());
    ada.act(place([94, 1, 94], "stone"));
}

#[test]
fn a_journal_of_another_world_is_refused() {
    for killed in [false, true] {
        let mut cluster = played(killed);
        for (settings, words) in [
            ("world.seed = 2", "world.seed 1, but is being opened with 2"),
            ("world.size = 256", "world.size 128"),
            ("world.static_entities = 5", "world.static_entities 200"),
            ("game.terrain = 'hills'", "terrain"),
        ] {
            cluster.configure(settings);
            cluster.refuses("up", &[words, "Change that back"]);
            cluster.refuses("zone --id 2", &[words, "Change that back"]);
        }
        for count in [2, 7] {
            cluster.configure(&format!("zones.count = {count}"));
            cluster.refuses("up", &["zones.count 4", "Change that back"]);
        }
        cluster.configure("");
        cluster.restart("up");
        assert_eq!(cluster.block([94, 1, 94])["block"], "stone");
    }
}

#[test]
fn a_damaged_or_missing_journal_is_refused() {
    let mut cluster = played(false);
    let (path, words) = (cluster.path(JOURNAL), [JOURNAL, "damaged", "backup"]);
    let whole = fs::read(&path).unwrap();
    for damaged in [&whole[..whole.len() / 2], b"", b"my shopping list"] {
        fs::write(&path, damaged).unwrap();
        cluster.refuses("up", &words);
        cluster.refuses("zone --id 2", &words);
    }
    fs::remove_file(&path).unwrap();
    cluster.refuses("up", &[JOURNAL, "missing", "backup"]);
    cluster.refuses("zone --id 2", &[JOURNAL, "missing", "backup"]);

    // A copy of the journals alone has no lock files.
    for zone in 0..4 {
        fs::remove_file(cluster.path(&format!("data/fabric_journal_{zone}.db.lock"))).unwrap();
    }
    cluster.refuses("up", &[JOURNAL, "missing", "backup"]);
    fs::write(&path, whole).unwrap();
    cluster.restart("up");
    assert_eq!(cluster.block([94, 1, 94])["block"], "stone");
}

#[test]
fn a_data_folder_that_cannot_be_written_is_refused() {
    let mut cluster = Cluster::new("");
    fs::write(cluster.path("data"), "a file").unwrap();
    for server in SERVERS {
        let server = format!("{server} --data data/world");
        cluster.refuses(&server, &["data/world", "Not a directory", "--data"]);
    }
}
