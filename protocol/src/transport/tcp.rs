//! A link over TCP: length-prefixed postcard batches, with a heartbeat each way.

use super::{Credentials, Door, Incoming, Link, handshake::shake, pair};
use crate::{
    limits::{HANDSHAKE, LINK_BATCH_BYTES, SILENCE, STRANGER_BYTES, STRANGERS},
    link::{Caller, FromZone, ToZone},
};
use bytes::Bytes;
use everzone_world::ZoneId;
use futures_util::{SinkExt, StreamExt};
use serde::{Serialize, de::DeserializeOwned};
use std::{collections::VecDeque, io, time::Duration};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::oneshot,
    time::{sleep, timeout},
};
use tokio_util::codec::{Framed, LengthDelimitedCodec};

const HEARTBEAT: Duration = Duration::from_secs(1);

/// A stream whose other end has proved itself.
pub struct Wire<S>(Framed<S, LengthDelimitedCodec>);

fn encode(message: &impl Serialize) -> io::Result<Bytes> {
    postcard::to_stdvec(message).map(Bytes::from).map_err(io::Error::other)
}

fn decode<T: DeserializeOwned>(frame: &[u8]) -> io::Result<T> {
    postcard::from_bytes(frame).map_err(|_| io::Error::other("it does not speak Everzone's link"))
}

impl<S: AsyncRead + AsyncWrite + Unpin> Wire<S> {
    /// Also returns who the other end is, and the zone that it is calling.
    pub async fn open(
        stream: S,
        credentials: &Credentials,
        who: Caller,
        calling: Option<ZoneId>,
    ) -> io::Result<(Self, (Caller, Option<ZoneId>))> {
        let codec = LengthDelimitedCodec::builder().max_frame_length(STRANGER_BYTES).new_codec();
        let mut wire = Self(Framed::new(stream, codec));
        let other = timeout(HANDSHAKE, shake(&mut wire, credentials, who, calling)).await??;
        wire.0.codec_mut().set_max_frame_length(LINK_BATCH_BYTES);
        Ok((wire, other))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.0.send(encode(message)?).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        decode(&self.0.next().await.ok_or(io::ErrorKind::UnexpectedEof)??)
    }

    /// Copies between the socket and the channels until either ends. An empty frame is a heartbeat.
    async fn pump<In: DeserializeOwned, Out: Serialize>(self, link: Link<In, Out>) {
        let ((mut sink, mut source), Link { tx, mut rx }) = (self.0.split(), link);
        let write = async {
            loop {
                match timeout(HEARTBEAT, rx.recv()).await {
                    Ok(Some(batch)) => sink.send(encode(&batch)?).await?,
                    Ok(None) => return Ok(()),
                    Err(_) => sink.send(Bytes::new()).await?,
                }
            }
        };
        let read = async {
            while let Some(frame) = timeout(SILENCE, source.next()).await?.transpose()? {
                if !frame.is_empty() && tx.send(decode(&frame)?).await.is_err() {
                    break;
                }
            }
            Ok(())
        };
        let ended: io::Result<()> =
            tokio::select! { ended = write => ended, ended = read => ended };
        if let Err(error) = ended {
            tracing::debug!("a link broke: {error}");
        }
    }
}

pub(super) async fn call(
    address: &str,
    credentials: &Credentials,
    caller: Caller,
    zone: ZoneId,
) -> io::Result<Link<ToZone, FromZone>> {
    let connect = async {
        let stream = timeout(HANDSHAKE, TcpStream::connect(address)).await??;
        stream.set_nodelay(true)?;
        Wire::open(stream, credentials, caller, Some(zone)).await
    };
    let (wire, _) =
        connect.await.map_err(|e| io::Error::new(e.kind(), format!("{address}: {e}")))?;
    let (ours, theirs) = pair();
    tokio::spawn(wire.pump(theirs));
    Ok(ours)
}

/// Hands each caller that proves itself to the zone behind `door`. It never returns.
pub async fn serve(listener: TcpListener, credentials: Credentials, zone: ZoneId, door: Door) {
    // Dropping one ends its handshake. To wait for a place would let silent sockets shut us out.
    let mut strangers = VecDeque::<oneshot::Sender<()>>::new();
    loop {
        let Ok((stream, from)) = listener.accept().await else {
            // Out of file handles, most likely. Others will close.
            sleep(HEARTBEAT).await;
            continue;
        };
        let ((place, displaced), credentials, door) =
            (oneshot::channel(), credentials.clone(), door.clone());
        strangers.retain(|it| !it.is_closed());
        strangers.push_front(place);
        strangers.truncate(STRANGERS);
        tokio::spawn(async move {
            _ = stream.set_nodelay(true);
            let opened = tokio::select! {
                opened = Wire::open(stream, &credentials, Caller::Zone(zone), None) => opened,
                _ = displaced => return,
            };
            match opened {
                Ok((wire, (caller, callee))) => {
                    let ((ours, link), callee) = (pair(), callee.unwrap_or(zone));
                    if door.send(Incoming { caller, callee, link }).await.is_ok() {
                        wire.pump(ours).await;
                    }
                }
                // The caller, if it is ours, reports the same cause to its operator.
                Err(error) => tracing::debug!("refused a link from {from}: {error}"),
            }
        });
    }
}
