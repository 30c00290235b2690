//! Players light enough for thousands to share one core. Each sends a turning walk every tick,
//! and of what comes back reads only the frame headers and the input number.

use actix_http::ws::{OpCode, Parser};
use anyhow::Result;
use bytes::BytesMut;
use everzone_protocol::{
    motion,
    play::{ClientMessage, Encoding},
};
use everzone_world::Random;
use std::{
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    task::JoinSet,
    time::{Instant, MissedTickBehavior, interval_at, sleep},
};

pub const UPGRADE: &str = "GET /play HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n\
    Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Protocol: everzone.v1.cbor\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

#[derive(Clone, Copy, Default)]
pub struct Received {
    pub bytes: u64,
    /// Motion messages that report a newer input: at most one for each of the zone's ticks.
    pub ticks: u64,
    pub closed: u64,
}

/// The players stop when it is dropped.
pub struct Load {
    received: Arc<Mutex<Received>>,
    _players: JoinSet<()>,
}

impl Load {
    pub async fn start(address: SocketAddr, players: u64) -> Result<Self> {
        let (received, mut tasks) = (Arc::<Mutex<Received>>::default(), JoinSet::new());
        for player in 0..players {
            let (socket, received) = (connect(address).await?, received.clone());
            tasks.spawn(async move {
                _ = play(socket, player, &received).await;
                received.lock().unwrap().closed += 1;
            });
            if player % 4 == 0 {
                sleep(Duration::from_millis(2)).await;
            }
        }
        Ok(Self { received, _players: tasks })
    }

    pub fn received(&self) -> Received {
        *self.received.lock().unwrap()
    }
}

async fn connect(address: SocketAddr) -> Result<TcpStream> {
    let mut socket = TcpStream::connect(address).await?;
    socket.set_nodelay(true)?;
    socket.write_all(UPGRADE.as_bytes()).await?;
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(socket.read_u8().await?);
    }
    Ok(socket)
}

async fn send(socket: &mut TcpStream, message: &ClientMessage) -> Result<()> {
    let mut frame = BytesMut::new();
    Parser::write_message(&mut frame, Encoding::Cbor.encode(message), OpCode::Binary, true, true);
    Ok(socket.write_all(&frame).await?)
}

async fn play(mut socket: TcpStream, player: u64, received: &Mutex<Received>) -> Result<()> {
    let name = Some(format!("walker-{player}"));
    send(&mut socket, &ClientMessage::Join { name, token: None, claim: None, version: None })
        .await?;
    let mut random = Random::keyed([player]);
    let first = Instant::now() + Duration::from_micros(random.below(50_000));
    let mut ticks = interval_at(first, Duration::from_millis(50));
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let (mut heading, mut turn, mut speed) = (random.fraction() * 7.0, 0.0, 0.0);
    let (mut buffer, mut seq, mut applied) = (BytesMut::new(), 0, 0);
    let mut header = Vec::new();
    motion::header(0, 0, &mut header);
    loop {
        buffer.reserve(4096);
        tokio::select! {
            _ = ticks.tick() => {
                if seq % 40 == 0 {
                    (turn, speed) = (0.1 * (random.fraction() - 0.5), 0.2 + 0.8 * random.fraction());
                }
                (heading, seq) = (heading + turn, seq + 1);
                let input = serde_json::json!({"walk": [speed * heading.sin(), speed * heading.cos()]});
                send(&mut socket, &ClientMessage::Input { seq, input }).await?;
            }
            read = socket.read_buf(&mut buffer) => {
                let (read, mut ticks) = (read?, 0);
                anyhow::ensure!(read > 0, "closed");
                while let Some((_, _, payload)) = Parser::parse(&mut buffer, false, 1 << 30)? {
                    if let Some(motion) = payload.filter(|it| it.starts_with(&header[..13])) {
                        let seq = motion::take_unsigned(&mut &motion[header.len() - 1..])?;
                        ticks += u64::from(std::mem::replace(&mut applied, seq) != seq);
                    }
                }
                let mut received = received.lock().unwrap();
                (received.bytes, received.ticks) = (received.bytes + read as u64, received.ticks + ticks);
            }
        }
    }
}
