//! What the tests of a public world share: other addresses, certificates, and the manual's examples.

use crate::{
    api::Api,
    harness::{Cluster, PATIENCE},
    player::Player,
};
use everzone_protocol::play::Encoding;
use serde_json::json;
use socket2::{Domain, Socket, Type};
use std::{
    net::{SocketAddr, TcpStream},
    process::Command,
    sync::Once,
};

/// The manual's one block of code in this language.
pub fn example(language: &str) -> &'static str {
    let (_, rest) =
        include_str!("../../docs/public.md").split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

/// Connects from `127.0.0.HOST`, which is loopback too.
pub fn dial(address: &str, host: u8) -> TcpStream {
    static MANY_FILES: Once = Once::new();
    MANY_FILES.call_once(|| _ = rlimit::increase_nofile_limit(1 << 14));
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, host], 0)).into()).unwrap();
    socket.connect(&address.parse::<SocketAddr>().unwrap().into()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.into()
}

pub fn connect_from(api: &Api, host: u8, forwarded_for: Option<&str>) -> Result<Player, String> {
    Player::handshake(api, dial(&api.address, host), Encoding::Json, forwarded_for)
}

impl Player {
    pub fn named(mut self, name: &str) -> Self {
        self.send(json!({"type": "join", "name": name}));
        self
    }

    /// As [`expect_close`](Self::expect_close), and the client is told not to come back by itself.
    #[track_caller]
    pub fn expect_dismissal(&mut self, reason: &str) {
        assert_eq!(self.expect("error", reason)["reconnect"], false);
        assert_eq!(self.try_next(), None);
    }
}

impl Cluster {
    /// Writes `NAME.pem`, which vouches for itself and for 127.0.0.1, and `NAME.key`.
    pub fn certify(&self, name: &str) {
        let args = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
             -out {name}.pem -keyout {name}.key"
        );
        let mut openssl = Command::new("openssl");
        let made = openssl.args(args.split(' ')).current_dir(self.path("")).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    }
}
