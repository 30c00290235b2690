//! TLS at the gateway itself, and behind the manual's reverse proxy.

use crate::{
    api::Api,
    harness::{Cluster, Port, assert_says, wait_until},
    public::{connect_from, example},
};
use serde_json::json;
use std::{
    fs,
    process::{Child, Command},
};

pub fn tls(port: &Port, certificate: &str, key: &str) -> String {
    format!(
        "tls = {{ listen = {:?}, certificate = {certificate:?}, key = {key:?} }}",
        port.address()
    )
}

#[test]
fn the_command_line_and_bots_reach_a_gateway_whose_certificate_they_trust() {
    let port = Port::new();
    let mut cluster = Cluster::new(&tls(&port, "live.pem", "live.key"));
    ["live", "next"].iter().for_each(|name| cluster.certify(name));
    fs::copy(cluster.path("live.pem"), cluster.path("first.pem")).unwrap();
    cluster.restart("up");
    let status = format!("status --url https://{}", port.address());
    let bots = format!("bots --url wss://{} --count 2 --duration 200ms", port.address());

    cluster.env.insert("SSL_CERT_FILE", "next.pem");
    cluster.fails(&status, &["certificate"]);
    cluster.env.insert("SSL_CERT_FILE", "first.pem");
    assert_says(cluster.run(&status), "running");
    cluster.run(&bots);

    // Half of a renewal changes nothing, and the whole needs no restart.
    fs::copy(cluster.path("next.key"), cluster.path("live.key")).unwrap();
    cluster.run(&status);
    fs::copy(cluster.path("next.pem"), cluster.path("live.pem")).unwrap();
    cluster.fails(&status, &["certificate"]);
    cluster.start(&bots);
    assert_eq!(cluster.exit_of(&bots).code(), Some(1));
    assert_says(cluster.output(&bots, "stdout"), "certificate");
    cluster.env.insert("SSL_CERT_FILE", "next.pem");
    cluster.run(&status);
    cluster.run("health");
}

#[test]
fn a_bad_certificate_or_key_stops_the_start_by_name() {
    let (port, mut cluster) = (Port::new(), Cluster::new(""));
    ["a", "b"].iter().for_each(|name| cluster.certify(name));
    for (certificate, key, words) in [
        ("gone.pem", "a.key", "cannot read gone.pem"),
        ("a.key", "a.key", "a.key holds no certificate"),
        ("a.pem", "a.pem", "a.pem holds no unencrypted private key"),
        ("a.pem", "b.key", "b.key is not a usable key for a.pem"),
    ] {
        cluster.configure(&tls(&port, certificate, key));
        cluster.refuses("up", &[words]);
    }
}

struct Nginx(Child);

impl Nginx {
    /// Runs the manual's recipe on our own ports and files. A plain port is added for bare sockets.
    fn start(cluster: &Cluster, secure: &Port, plain: &Port) -> Self {
        let listen = format!("listen {}; listen {} ssl;", plain.address(), secure.address());
        let recipe = [
            ("listen 443 ssl;", &*listen),
            ("127.0.0.1:8080", &cluster.address),
            ("/etc/letsencrypt/live/play.example.com/fullchain.pem", "proxy.pem"),
            ("/etc/letsencrypt/live/play.example.com/privkey.pem", "proxy.key"),
        ]
        .iter()
        .fold(example("nginx").to_owned(), |recipe, (theirs, ours)| {
            assert_says(&recipe, theirs);
            recipe.replace(theirs, ours)
        });
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];
        let scratch = scratch.map(|it| format!("{it}_temp_path scratch;")).concat();
        let main = "daemon off; master_process off; pid nginx.pid; events {}";
        let config = format!("{main} http {{ access_log off; {scratch}\n{recipe} }}");
        fs::write(cluster.path("nginx.conf"), config).unwrap();
        let mut nginx = Command::new("nginx");
        nginx.args(["-e", "nginx.stderr", "-c", "nginx.conf", "-p"]).arg(cluster.path(""));
        Self(nginx.spawn().expect("these tests need nginx"))
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn behind_nginx_a_player_has_their_own_address_whatever_they_claim() {
    let (secure, plain) = (Port::new(), Port::new());
    let mut cluster = Cluster::up("gateway.trusted_proxies = ['127.0.0.1']");
    cluster.certify("proxy");
    let (_nginx, proxy) = (Nginx::start(&cluster, &secure, &plain), Api::at(&plain));
    wait_until("nginx", || proxy.is_ready());

    let lie = Some("192.0.2.1");
    let mut ada = connect_from(&proxy, 2, lie).unwrap().named("ada").welcomed();
    let mut bob = connect_from(&cluster, 3, lie).unwrap().named("bob").welcomed();
    assert_eq!(proxy.get("/api/accounts/ada")["address"], "127.0.0.2");
    assert_eq!(proxy.get("/api/accounts/bob")["address"], "127.0.0.3");
    proxy.post("/api/sanctions", json!({"kind": "ban", "address": "127.0.0.2"}));
    ada.expect_dismissal("banned");
    connect_from(&proxy, 2, Some("127.0.0.3")).unwrap().named("cy").expect_dismissal("banned");
    bob.act(crate::player::say("still here"));

    // Past nginx's own limit of 1 MiB.
    proxy.upload(vec![7; 2 << 20]);
    cluster.env.insert("SSL_CERT_FILE", "proxy.pem");
    cluster.run(&format!("bots --url https://{} --count 2 --duration 200ms", secure.address()));
}
