//! What the gateway has written to one socket, until the connection takes it.

use crate::{
    limits::{ALL_UNREAD_BYTES, BUFFER_BYTES, UNREAD_BYTES, UNREAD_SHARE_BYTES},
    metrics::METRICS,
    outgoing::Outgoing,
};
use actix_http::ws::CloseCode;
use bytes::Bytes;
use everzone_protocol::play::{Encoding, ServerMessage};
use std::{
    cell::RefCell,
    collections::VecDeque,
    rc::Rc,
    task::{Context, Poll, Waker},
};

#[derive(Default)]
struct Queue {
    writes: VecDeque<Bytes>,
    unread: usize,
    /// What the connection has taken since it last flushed its buffer.
    buffered: usize,
    closed: bool,
    connection: Option<Waker>,
}

impl Queue {
    fn set_unread(&mut self, bytes: usize) {
        METRICS.unread_bytes.add(bytes as i64 - self.unread as i64);
        self.unread = bytes;
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.set_unread(0);
    }
}

/// The gateway's end. Dropping it closes the socket once all is written.
pub(crate) struct Outlet(Rc<RefCell<Queue>>, Encoding);

/// The connection's end.
pub(super) struct Writes(Rc<RefCell<Queue>>);

pub(super) fn pair(encoding: Encoding) -> (Outlet, Writes) {
    let queue = Rc::<RefCell<Queue>>::default();
    (Outlet(queue.clone(), encoding), Writes(queue))
}

impl Outlet {
    /// Returns false if the client is too far behind. Then the writes that it has not begun are
    /// dropped for the reason, and nothing more may be written.
    pub fn write(&self, mut bytes: Bytes) -> bool {
        let queue = &mut *self.0.borrow_mut();
        let is_short = METRICS.unread_bytes.get() > ALL_UNREAD_BYTES as i64;
        let keeps_up = queue.unread <= if is_short { UNREAD_SHARE_BYTES } else { UNREAD_BYTES };
        if !keeps_up {
            queue.writes.truncate(1);
            queue.set_unread(queue.writes[0].len());
            let mut last = Outgoing::new(self.1);
            let reason = "the client is not reading fast enough".into();
            last.send(&ServerMessage::Error { reason, id: None, reconnect: Some(true) });
            last.close(CloseCode::Policy);
            bytes = last.take(&mut Vec::new());
        }
        queue.set_unread(queue.unread + bytes.len());
        queue.writes.push_back(bytes);
        queue.connection.iter().for_each(Waker::wake_by_ref);
        keeps_up
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        let queue = &mut *self.0.borrow_mut();
        queue.closed = true;
        queue.connection.iter().for_each(Waker::wake_by_ref);
    }
}

impl Writes {
    /// What fits the rest of the connection's buffer, or none once the socket is to close.
    pub fn poll_piece(&self, task: &Context) -> Poll<Option<Bytes>> {
        let queue = &mut *self.0.borrow_mut();
        let room = BUFFER_BYTES - queue.buffered;
        let piece = match queue.writes.front_mut() {
            Some(long) if long.len() > room => Some(long.split_to(room)),
            _ => queue.writes.pop_front(),
        };
        if piece.is_none() && !queue.closed {
            queue.connection.get_or_insert_with(|| task.waker().clone()).clone_from(task.waker());
            queue.buffered = 0;
            return Poll::Pending;
        }
        let len = piece.as_ref().map_or(0, Bytes::len);
        queue.set_unread(queue.unread - len);
        queue.buffered = (queue.buffered + len) % BUFFER_BYTES;
        Poll::Ready(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_who_do_not_read_are_held_to_a_bound_each_and_to_one_together() {
        let mib = Bytes::from(vec![0; 1 << 20]);
        let fill =
            |outlet: &Outlet, most| (0..most).take_while(|_| outlet.write(mib.clone())).count();
        let (alone, _) = pair(Encoding::Json);
        assert_eq!(fill(&alone, 99), (UNREAD_BYTES >> 20) + 1);
        let kept = &alone.0.borrow().writes;
        assert!(kept.len() == 2 && String::from_utf8_lossy(&kept[1]).contains("not reading"));

        let crowd = [(); 100].map(|()| pair(Encoding::Json).0);
        let taken = crowd.each_ref().map(|outlet| fill(outlet, 4));
        assert_eq!((taken[0], taken[99]), (4, 1));
        drop(crowd);
        assert_eq!(fill(&pair(Encoding::Json).0, 4), 4);
    }

    #[test]
    fn writes_come_out_in_pieces_and_before_the_close() {
        let ((outlet, writes), task) = (pair(Encoding::Json), Context::from_waker(Waker::noop()));
        let next = || writes.poll_piece(&task).map(|piece| piece.map(|it| it.len()));
        assert_eq!(next(), Poll::Pending);
        assert!(outlet.write(vec![0; BUFFER_BYTES + 5].into()));
        assert_eq!(next(), Poll::Ready(Some(BUFFER_BYTES)));
        assert!(outlet.write(vec![0; BUFFER_BYTES].into()));
        drop(outlet);
        let rest = [Some(5), Some(BUFFER_BYTES - 5), Some(5), None];
        assert_eq!([(); 4].map(|()| next()), rest.map(Poll::Ready));
    }
}
