//! One TCP connection, from its admission on, and when it is read.
//!
//! Left to itself, the HTTP library reads all that a client sends, and queues every request in
//! it. So one connection could take the thread and megabytes of memory. Here connections take
//! turns, and one that is being answered is not read.

use crate::{
    limits::{HEAD_BYTES, READ_BYTES, REQUEST_S},
    visitors::{Place, Visitors},
};
use actix_web::{
    Error, HttpRequest,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::StatusCode,
    middleware::Next,
    web::Data,
};
use futures_util::{FutureExt, future::LocalBoxFuture};
use std::{
    cell::RefCell,
    io::{self, IoSlice},
    net::IpAddr,
    pin::Pin,
    rc::Rc,
    sync::Arc,
    task::{Context, Poll, Waker},
    time::Duration,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, ReadBuf},
    net::TcpStream,
    time::sleep,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

/// For a request.
#[derive(Default)]
struct Wait {
    bytes_read: usize,
    /// It is made when there is first nothing to read.
    patience: Option<LocalBoxFuture<'static, ()>>,
}

enum Phase {
    Waiting(Wait),
    Answering,
    /// An operator's request, whose body may be large.
    Receiving,
    Playing,
}

/// How a request tells its connection what it is doing.
#[derive(Clone)]
pub(crate) struct Line(Rc<RefCell<(Phase, Option<Waker>)>>);

impl Line {
    fn enter(&self, phase: Phase) {
        let (_, reader) = self.0.replace((phase, None));
        reader.into_iter().for_each(Waker::wake);
    }
}

/// Lets the body of this request be read.
pub(crate) fn receive_body(request: &HttpRequest) {
    request.conn_data::<Line>().into_iter().for_each(|line| line.enter(Phase::Receiving));
}

/// Every request passes through here first.
pub(crate) async fn take_turn(
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, Error> {
    let line = request.conn_data::<Line>().cloned().expect("each connection has a line");
    let visitors = request.app_data::<Data<Visitors>>().cloned().expect("the server counts them");
    line.enter(Phase::Answering);
    let response = async {
        // The routes that need an address say why there is none.
        if let Ok(address) = visitors.address(request.request())
            && let Some(wait) = visitors.turn(address)?
        {
            sleep(wait).await;
        }
        next.call(request).await
    };
    let response = response.await;
    line.enter(match &response {
        Ok(it) if it.status() == StatusCode::SWITCHING_PROTOCOLS => Phase::Playing,
        _ => Phase::Waiting(Wait::default()),
    });
    response
}

/// It counts its own seconds, so that the server's lateness is not held against a client.
async fn patience(stop: CancellationToken) {
    for _ in 0..REQUEST_S {
        stop.run_until_cancelled(sleep(Duration::from_secs(1))).await;
    }
}

trait Io: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Io for T {}

pub(crate) struct Connection {
    io: Box<dyn Io>,
    pub line: Line,
    /// Since it last let others have the thread.
    bytes_read: usize,
    /// The client has not taken the last write.
    is_blocked: bool,
    stop: CancellationToken,
    _place: Place,
}

impl Connection {
    pub async fn open(
        stream: TcpStream,
        peer: IpAddr,
        tls: Option<TlsAcceptor>,
        visitors: Arc<Visitors>,
        stop: CancellationToken,
    ) -> io::Result<Self> {
        let place = visitors.connect(peer.to_canonical());
        let (_place, wait) = place.ok_or(io::ErrorKind::ConnectionRefused)?;
        if let Some(wait) = wait {
            sleep(wait).await;
        }
        stream.set_nodelay(true)?;
        let io: Box<dyn Io> = match tls {
            Some(tls) => tokio::select! {
                secured = Box::pin(tls.accept(stream)) => Box::new(secured?),
                () = patience(stop.clone()) => return Err(io::ErrorKind::TimedOut.into()),
            },
            None => Box::new(stream),
        };
        let line = Line(Rc::new(RefCell::new((Phase::Waiting(Wait::default()), None))));
        Ok(Self { io, line, bytes_read: 0, is_blocked: false, stop, _place })
    }

    fn read_in_turn(&mut self, task: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let room = buffer.remaining().min(READ_BYTES - self.bytes_read);
        let mut piece = ReadBuf::new(buffer.initialize_unfilled_to(room));
        let read = match self.bytes_read < READ_BYTES {
            true => Pin::new(&mut self.io).poll_read(task, &mut piece),
            false => {
                task.waker().wake_by_ref();
                Poll::Pending
            }
        };
        let len = piece.filled().len();
        buffer.advance(len);
        self.bytes_read = if read.is_ready() { self.bytes_read + len } else { 0 };
        read
    }

    fn note<T>(&mut self, task: &Context, written: Poll<T>) -> Poll<T> {
        if std::mem::replace(&mut self.is_blocked, written.is_pending()) && written.is_ready() {
            task.waker().wake_by_ref();
        }
        written
    }
}

impl AsyncRead for Connection {
    fn poll_read(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let line = self.line.clone();
        let (phase, reader) = &mut *line.0.borrow_mut();
        reader.get_or_insert_with(|| task.waker().clone());
        match phase {
            Phase::Playing => self.read_in_turn(task, buffer),
            Phase::Receiving => Pin::new(&mut self.io).poll_read(task, buffer),
            Phase::Answering => Poll::Pending,
            Phase::Waiting(_) if self.is_blocked => Poll::Pending,
            Phase::Waiting(wait) => {
                let start = buffer.filled().len();
                let read = self.read_in_turn(task, buffer);
                let piece = &mut buffer.filled_mut()[start..];
                wait.bytes_read += piece.len();
                if wait.bytes_read > HEAD_BYTES {
                    // No head can hold these, so it is refused. A refused body is still drained.
                    piece.fill(0);
                }
                if read.is_ready() {
                    return read;
                }
                let begin = || patience(self.stop.clone()).fuse().boxed_local();
                // Nothing read means the end.
                wait.patience.get_or_insert_with(begin).poll_unpin(task).map(Ok)
            }
        }
    }
}

impl AsyncWrite for Connection {
    fn poll_write(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.io).poll_write(task, bytes);
        self.note(task, written)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        task: &mut Context,
        pieces: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.io).poll_write_vectored(task, pieces);
        self.note(task, written)
    }

    /// Or each download would have its own copy of an asset.
    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(task)
    }
}
