//! Links between processes: the handshake, the framing after it, and the batches in the frames.

use crate::{
    messages::assert_in_order,
    traffic::{self, TRAFFIC},
};
use everzone_protocol::{
    Piece, Watchers,
    limits::LINK_BATCH_BYTES,
    link::{Caller, Frame, FromZone, ToZone},
    play::Encoding,
    transport::{Credentials, Wire},
};
use everzone_world::ZoneId;
use serde::{Serialize, de::DeserializeOwned};
use std::io::{self, Cursor, ErrorKind};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

/// A peer that has proved itself is taken at its word for the length of one frame.
pub const FRAME_BYTES: u64 = LINK_BATCH_BYTES as u64;

fn run<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(work)
}

async fn open<S: AsyncRead + AsyncWrite + Unpin>(end: S, is_zone: bool) -> io::Result<Wire<S>> {
    let (who, calling) = match is_zone {
        true => (Caller::Zone(ZoneId(0)), None),
        false => (Caller::Gateway, Some(ZoneId(0))),
    };
    Ok(Wire::open(end, &Credentials::new("secret", "world"), who, calling).await?.0)
}

fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes(), body].concat()
}

/// A greeting, and then a proof that is wrong.
pub fn handshakes() -> Vec<Vec<u8>> {
    let greet = |is_zone| {
        let mut said = Vec::new();
        assert!(run(open(tokio::io::join(tokio::io::empty(), &mut said), is_zone)).is_err());
        // The nonce is random, and a seed must not be.
        said[4..36].fill(1);
        [said, framed(&[2; 32])].concat()
    };
    [false, true].map(greet).into()
}

/// No stranger is let in. Input counts as taken if it gets as far as the proof.
pub fn shake(bytes: &[u8]) -> bool {
    [false, true].into_iter().all(|is_zone| {
        let opened = run(open(tokio::io::join(Cursor::new(bytes), tokio::io::sink()), is_zone));
        opened.err().expect("a stranger was let in").kind() == ErrorKind::PermissionDenied
    })
}

fn encoded<T: Serialize + std::fmt::Debug>(messages: &[T]) -> Vec<Vec<u8>> {
    traffic::distinct(messages)
        .into_iter()
        .map(|it| postcard::to_stdvec(&[it][..]).unwrap())
        .collect()
}

pub fn streams() -> Vec<Vec<u8>> {
    let batches = encoded(&TRAFFIC.to_zones);
    batches.chunks(3).map(|some| some.iter().flat_map(|it| framed(it)).collect()).collect()
}

/// What a caller sends once it has proved itself.
pub fn read_stream(bytes: &[u8]) -> bool {
    run(async {
        let (mut caller, zone) = tokio::io::duplex(bytes.len() + 1024);
        let (calling, called) = tokio::join!(open(&mut caller, false), open(zone, true));
        let (_, mut wire) = (calling.unwrap(), called.unwrap());
        caller.write_all(bytes).await.unwrap();
        drop(caller);
        loop {
            if let Err(error) = wire.receive::<Vec<ToZone>>().await {
                return error.kind() == ErrorKind::UnexpectedEof;
            }
        }
    })
}

pub fn batches() -> Vec<Vec<u8>> {
    [encoded(&TRAFFIC.to_zones), encoded(&TRAFFIC.from_zones)].concat()
}

/// Whatever is read can be written, and then reads the same.
fn read<T: Serialize + DeserializeOwned>(bytes: &[u8]) -> Option<Vec<T>> {
    let batch: Vec<T> = postcard::from_bytes(bytes).ok()?;
    let written = postcard::to_stdvec(&batch).unwrap();
    let again: Vec<T> = postcard::from_bytes(&written).unwrap();
    assert_eq!(postcard::to_stdvec(&again).unwrap(), written);
    Some(batch)
}

pub fn read_batch(bytes: &[u8]) -> bool {
    let from_zone = read::<FromZone>(bytes);
    for message in from_zone.iter().flatten() {
        if let FromZone::Frame(frame) = message {
            follow(frame);
        }
    }
    read::<ToZone>(bytes).is_some() || from_zone.is_some()
}

/// As a zone follows its neighbour.
fn follow(frame: &Frame) {
    let (mut replica, mut watchers) = (traffic::replica(), Watchers::default());
    replica.cells().for_each(|cell| watchers.watch(cell, ()));
    watchers.deliver(frame, |piece, _| match piece {
        Piece::Motion(sections) => _ = replica.apply_motion(sections),
        Piece::Changes(cbor) | Piece::Whole(cbor) => {
            _ = Encoding::Cbor.decode(cbor).map(|message| replica.apply(&message));
        }
    });
    assert_in_order(replica);
}
