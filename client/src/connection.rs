//! The task that carries a session's messages, over one socket after another.

use crate::{
    Encoding, Event,
    limits::{BUFFER_BYTES, CLOSE_TIMEOUT, DIAL_TIMEOUT, FIRST_BACKOFF, LAST_BACKOFF, QUIET},
    shared::{Shared, State},
    tls,
};
use bytes::Bytes;
use futures_util::{
    SinkExt, StreamExt,
    stream::{SplitSink, SplitStream},
};
use std::{convert::Infallible, sync::Arc, time::Duration};
use tokio::{
    net::TcpStream,
    select,
    sync::Notify,
    time::{sleep, timeout},
};
use tokio_tungstenite::{
    Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config,
    tungstenite::{self, ClientRequestBuilder, Message, http::Uri, protocol::WebSocketConfig},
};

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// A gateway's `/play`, and the encoding to ask it for.
pub(crate) struct Endpoint {
    uri: Uri,
    encoding: Encoding,
}

impl Endpoint {
    pub fn new(url: &str, encoding: Encoding) -> Result<Self, String> {
        let (scheme, address) = match url.split_once("://") {
            Some(("http" | "ws", address)) => ("ws", address),
            Some(("https" | "wss", address)) => ("wss", address),
            _ => {
                return Err("the address must start with http://, https://, ws:// or wss://".into());
            }
        };
        let address = address.trim_end_matches('/');
        let path = if address.ends_with("/play") { "" } else { "/play" };
        let uri =
            format!("{scheme}://{address}{path}").parse::<Uri>().map_err(|e| e.to_string())?;
        Ok(Self { uri, encoding })
    }

    pub async fn dial(&self) -> Result<Socket, String> {
        let request = ClientRequestBuilder::new(self.uri.clone());
        let request = request.with_sub_protocol(self.encoding.subprotocol());
        let config = WebSocketConfig::default();
        let config = config.read_buffer_size(BUFFER_BYTES).write_buffer_size(BUFFER_BYTES);
        let no_delay = true;
        let is_secure = self.uri.scheme_str() == Some("wss");
        let tls = is_secure.then(|| Connector::Rustls(tls::CONFIG.clone()));
        let dialling =
            Box::pin(connect_async_tls_with_config(request, Some(config), no_delay, tls));
        match timeout(DIAL_TIMEOUT, dialling).await {
            Ok(Ok((socket, _))) => Ok(socket),
            Ok(Err(error)) => Err(refusal(&error).unwrap_or_else(|| error.to_string())),
            Err(_) => Err(format!("no answer within {DIAL_TIMEOUT:?}")),
        }
    }
}

/// The gateway's own words, if it is what turned the socket away.
fn refusal(error: &tungstenite::Error) -> Option<String> {
    let tungstenite::Error::Http(response) = error else { return None };
    let problem: serde_json::Value = serde_json::from_slice(response.body().as_ref()?).ok()?;
    Some(format!("{error}: {}", problem["detail"].as_str()?))
}

/// Runs until the session ends.
pub(crate) async fn run(shared: Arc<Shared>, endpoint: Endpoint, first: Socket) {
    let (mut socket, mut backoff) = (Some(first), FIRST_BACKOFF);
    while let Some(open) = socket {
        if converse(&shared, endpoint.encoding, open).await {
            backoff = FIRST_BACKOFF;
        }
        socket = select! {
            biased;
            _ = shared.wait(|state| state.closed()) => None,
            socket = redial(&endpoint, &mut backoff) => Some(socket),
        };
    }
    shared.update(|state| state.is_finished = true);
}

async fn redial(endpoint: &Endpoint, backoff: &mut Duration) -> Socket {
    loop {
        // Jitter keeps a restarted gateway's players from all returning at once.
        sleep(backoff.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        *backoff = LAST_BACKOFF.min(*backoff * 2);
        if let Ok(socket) = endpoint.dial().await {
            return socket;
        }
    }
}

/// Uses one socket until it fails or the session ends. Returns whether it was welcomed.
async fn converse(shared: &Shared, encoding: Encoding, socket: Socket) -> bool {
    shared.update(|state| state.session.connected());
    // Reading goes on while a write is blocked, so that neither end waits for the other.
    let ((mut sink, mut stream), ping) = (socket.split(), Notify::new());
    let writing = async {
        let Err(error) = write(shared, encoding, &mut sink, &ping).await;
        // The server's reason for closing may still be unread, and may forbid reconnecting.
        sleep(CLOSE_TIMEOUT).await;
        error.to_string()
    };
    let lost = select! {
        Err(cause) = read(shared, &mut stream, &ping) => Some(cause),
        cause = writing => Some(cause),
        () = count_seconds(shared) => None,
    };
    if lost.is_none() {
        let goodbye = async {
            _ = sink.close().await;
            while let Some(Ok(_)) = stream.next().await {}
        };
        _ = timeout(CLOSE_TIMEOUT, goodbye).await;
    }
    shared.update(|state| {
        let was_playing = state.session.is_playing();
        if let Some(cause) = lost.filter(|_| state.closed().is_none()) {
            state.queue(Event::Error(format!("the connection was lost: {cause}")));
        }
        state.session.disconnected();
        was_playing
    })
}

/// Returns when the session ends.
async fn count_seconds(shared: &Shared) {
    let second = Duration::from_secs(1);
    while timeout(second, shared.wait(|state| state.closed())).await.is_err() {
        shared.update(|state| state.session.second());
    }
}

/// The socket answers pings by itself as it is read.
async fn read(
    shared: &Shared,
    stream: &mut SplitStream<Socket>,
    ping: &Notify,
) -> Result<Infallible, String> {
    loop {
        let frame = match timeout(QUIET, stream.next()).await {
            Ok(frame) => frame,
            Err(_) => {
                ping.notify_one();
                timeout(QUIET, stream.next()).await.map_err(|_| "the server went silent")?
            }
        };
        let frame = frame.ok_or("the server closed it")?.map_err(|error| error.to_string())?;
        let (encoding, bytes) = match frame {
            Message::Text(text) => (Encoding::Json, text.into()),
            Message::Binary(bytes) => (Encoding::Cbor, bytes),
            _ => continue,
        };
        let message = encoding.decode(&bytes).map_err(|e| format!("an unreadable message: {e}"))?;
        let received = shared.update(|state| {
            state.traffic.bytes_received += bytes.len() as u64;
            state.session.receive(message)
        });
        received.map_err(|fault| fault.to_string())?;
    }
}

async fn write(
    shared: &Shared,
    encoding: Encoding,
    sink: &mut SplitSink<Socket, Message>,
    ping: &Notify,
) -> Result<Infallible, tungstenite::Error> {
    let next_frame = |state: &mut State| {
        let bytes = encoding.encode(&state.session.poll_message()?);
        Some(match encoding {
            Encoding::Cbor => Message::binary(bytes),
            Encoding::Json => Message::text(String::from_utf8(bytes).expect("JSON is text")),
        })
    };
    loop {
        let mut frame = select! {
            frame = shared.wait(next_frame) => Some(frame),
            () = ping.notified() => Some(Message::Ping(Bytes::new())),
        };
        while let Some(ready) = frame {
            sink.feed(ready).await?;
            frame = next_frame(&mut shared.lock());
        }
        sink.flush().await?;
    }
}
