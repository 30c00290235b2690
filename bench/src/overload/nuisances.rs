//! Clients that flood, stall or come all at once. Each dials again when it is closed.

use super::{LASTS, TOKEN};
use actix_http::ws::{OpCode, Parser};
use anyhow::{Result, ensure};
use bytes::BytesMut;
use everzone_protocol::{limits::ASSET_BYTES, play::Encoding};
use everzone_world::AssetId;
use serde_json::{Value, json};
use std::{
    net::SocketAddr,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpSocket, TcpStream},
    task::JoinSet,
    time::{sleep, timeout},
};

/// Between the writes of a flood, and before dialling again.
const PAUSE: Duration = Duration::from_millis(100);

static ASSET: LazyLock<Vec<u8>> = LazyLock::new(|| vec![7; ASSET_BYTES]);
static DOWNLOAD: LazyLock<Vec<u8>> =
    LazyLock::new(|| get(&format!("/assets/{}", AssetId::of(&ASSET))));

#[derive(Clone, Copy)]
pub struct Nuisance {
    pub name: &'static str,
    pub count: u64,
    pub world_m: u64,
    /// They stand for many addresses. Otherwise all come from one, which has its limits.
    is_crowd: bool,
    is_tls: bool,
    plays: bool,
    reads: bool,
    downloads: bool,
    /// When it hangs up by itself.
    stays: Duration,
    /// Its nth write.
    write: fn(u64) -> Vec<u8>,
}

fn frame(kind: OpCode, payload: &[u8]) -> Vec<u8> {
    let mut frame = BytesMut::new();
    Parser::write_message(&mut frame, payload, kind, true, true);
    frame.into()
}

fn message(message: Value) -> Vec<u8> {
    frame(OpCode::Binary, &Encoding::Cbor.encode(&message))
}

fn get(path: &str) -> Vec<u8> {
    format!("GET {path} HTTP/1.1\r\nHost: x\r\n\r\n").into()
}

fn walk(nth: u64) -> Vec<u8> {
    let heading = nth as f64 / 4.0;
    message(json!({"type": "input", "seq": nth, "input": {"walk": [heading.sin(), heading.cos()]}}))
}

/// As many as one player may send.
fn actions(nth: u64, action: Value) -> Vec<u8> {
    let one = |id| message(json!({"type": "action", "id": nth * 20 + id, "action": action}));
    (1..=20).flat_map(one).collect()
}

/// Nearly as long and as deep as a message may be.
fn monster(_: u64) -> Vec<u8> {
    static MONSTER: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let input = (0..60).fold(json!(vec![0; 60_000]), |inner, _| json!([inner]));
        message(json!({"type": "input", "seq": 1, "input": input}))
    });
    MONSTER.clone()
}

pub fn all() -> Vec<Nuisance> {
    let player = Nuisance {
        name: "",
        count: 250,
        world_m: 128,
        is_crowd: false,
        is_tls: false,
        plays: true,
        reads: true,
        downloads: false,
        stays: LASTS,
        write: |_| Vec::new(),
    };
    let http = Nuisance { plays: false, count: 500, ..player };
    let crowd = Nuisance { is_crowd: true, count: 2000, ..player };
    let chat = |nth| actions(nth, json!({"type": "say", "text": "a".repeat(256)}));
    vec![
        Nuisance { name: "nothing", count: 0, ..player },
        Nuisance { name: "huge, nested messages", write: monster, ..player },
        Nuisance { name: "a flood of inputs", write: |nth| walk(nth).repeat(95), ..player },
        Nuisance {
            name: "a flood of pings",
            write: |_| frame(OpCode::Ping, &[]).repeat(9999),
            ..player
        },
        Nuisance {
            name: "a flood of actions",
            write: |nth| actions(nth, json!({"type": "go_to_town"})),
            ..player
        },
        Nuisance { name: "a flood of chat", write: chat, ..player },
        Nuisance { name: "chatters who never read", write: chat, reads: false, ..player },
        Nuisance { name: "a flood of joins", stays: 2 * PAUSE, ..player },
        Nuisance {
            name: "a flood of HTTP requests",
            write: |_| get("/readyz").repeat(999),
            ..http
        },
        Nuisance { name: "endless HTTP heads", write: |_| vec![b'A'; 32 << 10], ..http },
        Nuisance {
            name: "downloads that are never read",
            write: |_| DOWNLOAD.repeat(999),
            reads: false,
            downloads: true,
            ..http
        },
        Nuisance { name: "silent connections", plays: false, ..crowd },
        Nuisance { name: "silent TLS connections", plays: false, is_tls: true, ..crowd },
        Nuisance { name: "a storm of reconnections", world_m: 1024, stays: LASTS / 2, ..crowd },
        Nuisance { name: "everyone in one cell", world_m: 16, count: 500, write: walk, ..crowd },
    ]
}

#[derive(Default)]
struct Tally {
    dialled: AtomicU64,
    welcomed: AtomicU64,
}

impl Nuisance {
    pub async fn prepare(self, server: SocketAddr) -> Result<()> {
        if self.downloads {
            let mut socket = TcpStream::connect(server).await?;
            let head = format!(
                "Host: x\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {ASSET_BYTES}"
            );
            socket
                .write_all(format!("POST /api/assets HTTP/1.1\r\n{head}\r\n\r\n").as_bytes())
                .await?;
            socket.write_all(&ASSET).await?;
            let mut status = [0; 12];
            socket.read_exact(&mut status).await?;
            ensure!(status.ends_with(b"200") && !DOWNLOAD.is_empty(), "the upload failed");
        }
        Ok(())
    }

    /// Says how far they got.
    pub async fn run(self, plain: SocketAddr, tls: SocketAddr) -> String {
        let (tally, mut clients) = (Arc::<Tally>::default(), JoinSet::new());
        for nth in 0..self.count {
            let (server, tally) = (if self.is_tls { tls } else { plain }, tally.clone());
            clients.spawn(async move {
                loop {
                    _ = timeout(self.stays, self.visit(server, nth, &tally)).await;
                    sleep(PAUSE).await;
                }
            });
        }
        sleep(LASTS).await;
        format!(
            "{} dialled, {} welcomed",
            tally.dialled.load(Relaxed),
            tally.welcomed.load(Relaxed)
        )
    }

    async fn visit(self, server: SocketAddr, nth: u64, tally: &Tally) -> Result<()> {
        let socket = TcpSocket::new_v4()?;
        socket.bind(([127, 0, 0, if self.is_crowd { 1 } else { 2 }], 0).into())?;
        let (mut reader, mut writer) = socket.connect(server).await?.into_split();
        tally.dialled.fetch_add(1, Relaxed);
        if self.plays {
            let join =
                json!({"type": "join", "name": format!("pest-{nth}"), "claim": "a".repeat(32)});
            writer
                .write_all(&[crate::players::UPGRADE.as_bytes(), &message(join)].concat())
                .await?;
            let mut heard = Vec::with_capacity(1024);
            while !heard.windows(7).any(|it| it == b"welcome") {
                ensure!(reader.read_buf(&mut heard).await? > 0, "closed");
            }
            tally.welcomed.fetch_add(1, Relaxed);
        }
        let write = async {
            for nth in 0.. {
                writer.write_all(&(self.write)(nth)).await?;
                sleep(PAUSE).await;
            }
            Ok(())
        };
        let mut nowhere = tokio::io::sink();
        tokio::select! {
            ended = write => ended,
            _ = tokio::io::copy(&mut reader, &mut nowhere), if self.reads => Ok(()),
        }
    }
}
