//! The `/play` WebSocket.
//!
//! The response's body is the socket's pump. Each poll passes what the client has sent to the
//! gateway, and yields the frames that the gateway has written. So a socket needs no task
//! of its own, and a client that stops reading is no longer read.

mod outlet;

pub(crate) use outlet::Outlet;

use crate::{
    actor::Inlet,
    api::Problem,
    visitors::{Visit, Visitors},
};
use actix_http::ws::{self, Codec, Frame, Item, ProtocolError};
use actix_web::{
    HttpRequest, HttpResponse,
    body::BodyStream,
    http::header::SEC_WEBSOCKET_PROTOCOL,
    web::{Data, Payload},
};
use bytes::{Bytes, BytesMut};
use everzone_protocol::{limits::CLIENT_MESSAGE_BYTES, link::SocketId, play::Encoding};
use futures_util::{Stream, StreamExt};
use outlet::Writes;
use std::{
    convert::Infallible,
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    task::{Context, Poll, Waker},
};
use tokio::time::{Sleep, sleep};
use tokio_util::codec::Decoder;

struct Pump {
    socket: SocketId,
    inlet: Data<Inlet>,
    /// None once the client has closed, or broken the protocol.
    payload: Option<Payload>,
    received: BytesMut,
    codec: Codec,
    /// The start of a message that comes in several frames.
    partial: Option<(Encoding, BytesMut)>,
    /// A message that waits for its turn. Nothing more is read meanwhile.
    held: Option<(Pin<Box<Sleep>>, Encoding, Bytes)>,
    writes: Writes,
    /// A socket counts for as long as it is open, which may be longer than its session.
    visit: Arc<Visit>,
}

impl Pump {
    fn read(&mut self, task: &mut Context) {
        while let Some(payload) = &mut self.payload {
            if let Some((turn, encoding, bytes)) = &mut self.held {
                let Poll::Ready(()) = turn.as_mut().poll(task) else { return };
                self.inlet.tell(|gateway| gateway.hear_socket(self.socket, *encoding, bytes));
                self.held = None;
            } else {
                // The connection polls its body after each read, so a wake would only poll it twice.
                match payload.poll_next_unpin(&mut Context::from_waker(Waker::noop())) {
                    Poll::Ready(Some(Ok(chunk))) => self.received.extend_from_slice(&chunk),
                    Poll::Ready(_) => return self.stop_reading(None),
                    Poll::Pending => return,
                }
            }
            match self.decode() {
                Ok(()) => {}
                Err(ProtocolError::Overflow) => self.stop_reading(Some(format!(
                    "a message may be at most {CLIENT_MESSAGE_BYTES} bytes"
                ))),
                Err(error) => self.stop_reading(Some(format!("bad WebSocket frame: {error}"))),
            }
        }
    }

    fn decode(&mut self) -> Result<(), ProtocolError> {
        while self.held.is_none()
            && let Some(frame) = self.codec.decode(&mut self.received)?
        {
            let message = match frame {
                Frame::Text(bytes) => Some((Encoding::Json, bytes)),
                Frame::Binary(bytes) => Some((Encoding::Cbor, bytes)),
                Frame::Continuation(item) => self.join(item)?,
                Frame::Ping(bytes) => {
                    self.inlet.tell(|gateway| gateway.pinged(self.socket, &bytes));
                    continue;
                }
                Frame::Pong(_) => None,
                Frame::Close(_) => {
                    self.stop_reading(None);
                    break;
                }
            };
            let Some((encoding, bytes)) = message else {
                self.inlet.tell(|gateway| _ = gateway.admit(self.socket, &[]));
                continue;
            };
            match self.visit.count_message(bytes.len()) {
                Some(wait) => self.held = Some((Box::pin(sleep(wait)), encoding, bytes)),
                None => {
                    self.inlet.tell(|gateway| gateway.hear_socket(self.socket, encoding, &bytes))
                }
            }
        }
        Ok(())
    }

    fn join(&mut self, item: Item) -> Result<Option<(Encoding, Bytes)>, ProtocolError> {
        let (first, piece, last) = match item {
            Item::FirstText(piece) => (Some(Encoding::Json), piece, false),
            Item::FirstBinary(piece) => (Some(Encoding::Cbor), piece, false),
            Item::Continue(piece) => (None, piece, false),
            Item::Last(piece) => (None, piece, true),
        };
        let begun = first.map(|encoding| (encoding, BytesMut::new())).or(self.partial.take());
        let (encoding, mut bytes) = begun.ok_or(ProtocolError::ContinuationNotStarted)?;
        bytes.extend_from_slice(&piece);
        if bytes.len() > CLIENT_MESSAGE_BYTES {
            return Err(ProtocolError::Overflow);
        }
        if last {
            return Ok(Some((encoding, bytes.freeze())));
        }
        self.partial = Some((encoding, bytes));
        Ok(None)
    }

    fn stop_reading(&mut self, fault: Option<String>) {
        if self.payload.take().is_some() {
            self.inlet.closed(self.socket, fault);
        }
    }
}

impl Stream for Pump {
    type Item = Result<Bytes, Infallible>;

    fn poll_next(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<Option<Self::Item>> {
        self.read(task);
        self.writes.poll_piece(task).map(|piece| piece.map(Ok))
    }
}

impl Drop for Pump {
    fn drop(&mut self) {
        self.stop_reading(None);
    }
}

/// The first subprotocol offered that is ours. A client that offers none gets JSON.
fn negotiate(request: &HttpRequest) -> Result<Option<Encoding>, Problem> {
    let headers = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL);
    let offers: Vec<&str> = headers.flat_map(|it| it.to_str().unwrap_or("").split(',')).collect();
    let ours = |offer: &&str| Encoding::ALL.into_iter().find(|it| it.subprotocol() == offer.trim());
    match offers.iter().find_map(ours) {
        None if !offers.is_empty() => {
            let known = Encoding::ALL.map(Encoding::subprotocol).join(" or ");
            Err(Problem::bad_request(format!("the subprotocol must be {known}")))
        }
        chosen => Ok(chosen),
    }
}

pub(crate) async fn play(
    request: HttpRequest,
    payload: Payload,
    inlet: Data<Inlet>,
    visitors: Data<Visitors>,
) -> Result<HttpResponse, Problem> {
    static SOCKETS: AtomicU64 = AtomicU64::new(0);
    let mut response = ws::handshake(request.head())
        .map_err(|error| Problem::bad_request(format!("/play is a WebSocket: {error}")))?;
    let encoding = negotiate(&request)?;
    if let Some(encoding) = encoding {
        response.insert_header((SEC_WEBSOCKET_PROTOCOL, encoding.subprotocol()));
    }
    let address = visitors.address(&request)?;
    let visit = Arc::new(visitors.into_inner().admit(address)?);
    let (socket, encoding) =
        (SocketId(SOCKETS.fetch_add(1, Relaxed)), encoding.unwrap_or(Encoding::Json));
    let (outlet, writes) = outlet::pair(encoding);
    inlet.opened(socket, encoding, outlet, visit.clone());
    let (payload, received) = (Some(payload), BytesMut::new());
    let codec = Codec::new().max_size(CLIENT_MESSAGE_BYTES);
    let pump =
        Pump { socket, inlet, payload, received, codec, partial: None, held: None, writes, visit };
    Ok(HttpResponse::from(response.finish()).set_body(BodyStream::new(pump)).map_into_boxed_body())
}
