//! Connections that are silent, deaf, greedy or many are held to bounds, and others are served.

use crate::{
    harness::{APART, Cluster, Port, assert_says, wait_until},
    player::{Player, say},
    public::{connect_from, dial},
    tls::tls,
};
use serde_json::json;
use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    process::Command,
    thread,
    time::{Duration, Instant},
};

const HEALTH: &str = "GET /healthz HTTP/1.1\r\nhost: x\r\n\r\n";

fn sending(mut stream: TcpStream, text: &str) -> TcpStream {
    _ = stream.write_all(text.as_bytes());
    stream
}

/// Of the first answer, unless the connection is closed without one.
fn status(mut stream: &TcpStream) -> Option<u16> {
    let mut start = [0; "HTTP/1.1 200".len()];
    stream.read_exact(&mut start).ok()?;
    Some(String::from_utf8_lossy(&start[9..]).parse().unwrap())
}

/// All that comes before the server closes the connection, as it must.
#[track_caller]
fn rest(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), ErrorKind::ConnectionReset);
    }
    String::from_utf8_lossy(&bytes).into()
}

fn up_with_tls(port: &Port, settings: &str) -> Cluster {
    let mut cluster = Cluster::new(&format!("{}\n{settings}", tls(port, "a.pem", "a.key")));
    cluster.certify("a");
    cluster.env.insert("SSL_CERT_FILE", "a.pem");
    cluster.with(&["up"])
}

#[test]
fn connections_that_never_speak_are_closed_while_others_are_served() {
    let secure = Port::new();
    let mut cluster = up_with_tls(&secure, "");
    let mut ada = Player::join(&cluster, "ada");
    let endless = "POST /healthz HTTP/1.1\r\nhost: x\r\ntransfer-encoding: chunked\r\n\r\n";
    let mut silent = Vec::from_iter((0..300).map(|_| dial(&secure.address(), 1)));
    for text in ["", "GET /hea", HEALTH, &format!("{HEALTH}GET /hea"), endless] {
        silent.push(sending(dial(&cluster.address, 1), text));
    }
    let mut nameless = connect_from(&cluster, 1, None).unwrap();
    cluster.run(&format!("status --url https://{}", secure.address()));
    silent.into_iter().for_each(|stream| _ = rest(stream));
    nameless.expect_close("no join came");
    ada.act(say("still here"));
}

#[test]
fn a_client_is_not_blamed_for_the_time_that_the_server_loses() {
    let cluster = Cluster::up("");
    let (early, nameless) = (dial(&cluster.address, 1), connect_from(&cluster, 1, None).unwrap());
    cluster.signal("up", "STOP");
    thread::sleep(Duration::from_secs(12));
    cluster.signal("up", "CONT");
    wait_until("the server to go on", || cluster.answers("GET /healthz"));
    assert_eq!(status(&sending(early, HEALTH)), Some(200));
    nameless.named("ada").welcomed();
}

#[test]
fn one_address_cannot_take_all_plain_or_secure_connections_unless_it_is_a_proxy() {
    let secure = Port::new();
    let cluster = up_with_tls(
        &secure,
        "gateway.trusted_proxies = ['127.0.0.3']
         limits = { shared_addresses = ['127.0.0.1'], connections_per_address = 2 }",
    );
    let is_served = |host| status(&sending(dial(&cluster.address, host), HEALTH)) == Some(200);
    let hold = |address: &str, host| Vec::from_iter((0..130).map(|_| dial(address, host)));
    for address in [cluster.address.clone(), secure.address()] {
        let held = [1, 2, 3].map(|host| hold(&address, host));
        wait_until("the address to be refused", || !is_served(2));
        assert!([1, 3, 4].into_iter().all(is_served));
        drop(held);
        wait_until("the places to be given back", || is_served(2));
    }
}

#[test]
fn requests_past_the_rate_wait_and_far_past_it_are_refused() {
    let cluster = Cluster::up(
        "gateway.trusted_proxies = ['127.0.0.3']
         limits = { shared_addresses = ['127.0.0.1'], requests_per_second = 2 }",
    );
    let (started, last) = (Instant::now(), HEALTH.replace("host", "connection: close\r\nhost"));
    let answers = rest(sending(dial(&cluster.address, 2), &(HEALTH.repeat(6) + &last)));
    assert_eq!(answers.matches("200 OK").count(), 7);
    // The connection takes a turn too, and four are saved up. A slow machine can only be later.
    assert!(started.elapsed().as_secs() >= 2);

    let forwarded = |address: &str| {
        let request = last.replace("host", &format!("x-forwarded-for: {address}\r\nhost"));
        sending(dial(&cluster.address, 3), &request)
    };
    let flood = [(); 200].map(|()| forwarded("192.0.2.1"));
    let mut answers = flood.into_iter().rev().map(rest);
    assert_says(answers.find(|it| !it.contains("200 OK")).unwrap(), "2 requests a second");
    assert_eq!(status(&forwarded("192.0.2.2")), Some(200));
}

#[test]
fn long_messages_from_one_address_wait_their_turn_and_keep_their_order() {
    let cluster = Cluster::up("limits.shared_addresses = ['127.0.0.1']");
    let mut ada = connect_from(&cluster, 2, None).unwrap().named("ada").welcomed();
    let started = Instant::now();
    for id in 1..=36 {
        let padding = " ".repeat(id as usize % 2 * (60 << 10));
        ada.send(json!({"type": "action", "id": id, "action": say("hello"), "padding": padding}));
    }
    (1..=36).for_each(|id| assert_eq!(ada.expect("ack", "")["id"], id));
    // The last of 18 comes after 1,020 KiB.
    assert!(started.elapsed().as_secs() >= 1);
}

#[test]
fn huge_and_deeply_nested_requests_are_refused() {
    let cluster = Cluster::up("");
    let long = |kib: usize| format!("a: {}\r\n", "x".repeat(kib << 10));
    for (header, expected) in [(long(31), 200), (long(33), 400), ("a: b\r\n".repeat(100), 431)] {
        let request = HEALTH.replace("host", &format!("{header}host"));
        assert_eq!(status(&sending(dial(&cluster.address, 1), &request)), Some(expected));
    }
    cluster.with_token(None).call("POST /api/assets", vec![7; 100 << 10]).is_problem(401, "token");
    let nested = format!(r#"{{"players": [], "options": {}"#, "[".repeat(50_000));
    cluster.call("POST /api/matches", nested).is_problem(400, "recursion");
    cluster.call("POST /api/matches", " ".repeat(65_537)).is_problem(413, "64 KiB");
}

#[test]
fn requests_and_downloads_that_are_never_read_take_little_memory() {
    let cluster = Cluster::up("");
    let download = format!("/assets/{}", cluster.upload(vec![7; 8 << 20]));
    assert!(cluster.answers(&format!("GET {download}")) && cluster.answers("GET /openapi.json"));
    let before = cluster.peak_mib("up");
    let deaf = [&*download, "/openapi.json", "/readyz"].map(|path| {
        let requests = HEALTH.replace("/healthz", path).repeat(4000);
        let stream = |()| {
            let stream = dial(&cluster.address, 1);
            stream.set_nonblocking(true).unwrap();
            sending(stream, &requests)
        };
        [(); 30].map(stream)
    });
    for stream in deaf.as_flattened() {
        stream.set_nonblocking(false).unwrap();
        assert_eq!(status(stream), Some(200));
    }
    Player::join(&cluster, "ada").act(say("still served"));
    let grown = cluster.peak_mib("up") - before;
    assert!(grown < 100, "it grew by {grown} MiB");
}

#[test]
fn connections_leave_the_zones_their_files() {
    let (mut cluster, mut prlimit) = (Cluster::new(""), Command::new("prlimit"));
    prlimit.args(["--nofile=512", env!("CARGO_BIN_EXE_everzone")]);
    cluster.start_by(prlimit, "up");
    cluster.wait_ready();
    let mut ada = Player::join(&cluster, "ada");
    let join = |nth| connect_from(&cluster, 1, None).map(|it| it.named(&format!("p{nth}")));
    let _crowd = Vec::from_iter((1..224).map(|nth| join(nth).unwrap()));
    assert_says(join(224).err().unwrap(), "full, at 224 players");
    let _silent = Vec::from_iter((0..600).map(|_| dial(&cluster.address, 1)));
    // A match needs threads and a journal of its own.
    ada.act(json!({"type": "start_match"}));
    ada.act(say("in the match"));
    assert!(!cluster.output("up", "stderr").contains("open files (os error"));
}

#[test]
fn silent_sockets_do_not_keep_a_gateway_from_a_zone() {
    let mut cluster = Cluster::new("");
    APART[..4].iter().for_each(|zone| cluster.start(zone));
    let address = cluster.ports[1].address();
    wait_until("the zone to listen", || TcpStream::connect(&address).is_ok());
    let silent = Vec::from_iter((0..600).map(|_| dial(&address, 1)));
    cluster.restart("gateway");
    silent.into_iter().for_each(|stream| _ = rest(stream));
}

#[test]
fn a_crowd_that_joins_and_rejoins_one_cell_at_once_is_all_let_in() {
    let cluster = Cluster::up(
        "world = { size = 16, static_entities = 0, tick_hz = 10 }
         zones.count = 1
         game.humanoid = false",
    );
    let before = cluster.peak_mib("up");
    let join = |nth| connect_from(&cluster, 1, None).unwrap().named(&format!("p{nth}"));
    let crowd = Vec::from_iter((0..200).map(join));
    let crowd = Vec::from_iter(crowd.into_iter().map(Player::welcomed));
    let mut again = Vec::from_iter(crowd.iter().map(|it| it.return_to(&cluster)));
    again.iter_mut().for_each(|it| _ = it.expect("welcome", ""));
    let last = again.last_mut().unwrap();
    last.see("everyone", |it| it.replica.entities().count() == 200);
    last.act(say("hello"));
    assert_eq!(cluster.figures("players"), [200]);
    let grown = cluster.peak_mib("up") - before;
    assert!(grown < 200, "it grew by {grown} MiB");
}
