//! What the gateway has written to one socket, until the connection takes it.

use crate::limits::BUFFER_BYTES;
use bytes::Bytes;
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

/// The gateway's end. Dropping it closes the socket once all is written.
pub(crate) struct Outlet(Rc<RefCell<Queue>>);

/// The connection's end.
pub(super) struct Writes(Rc<RefCell<Queue>>);

pub(super) fn pair() -> (Outlet, Writes) {
    let queue = Rc::<RefCell<Queue>>::default();
    (Outlet(queue.clone()), Writes(queue))
}

impl Outlet {
    /// Returns how many earlier bytes are still waiting.
    pub fn write(&self, bytes: Bytes) -> usize {
        let queue = &mut *self.0.borrow_mut();
        let waiting = queue.unread;
        queue.unread += bytes.len();
        queue.writes.push_back(bytes);
        queue.connection.iter().for_each(Waker::wake_by_ref);
        waiting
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
        queue.unread -= len;
        queue.buffered = (queue.buffered + len) % BUFFER_BYTES;
        Poll::Ready(piece)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_come_out_in_pieces_and_before_the_close() {
        let ((outlet, writes), task) = (pair(), Context::from_waker(Waker::noop()));
        let next = || writes.poll_piece(&task).map(|piece| piece.map(|it| it.len()));
        assert_eq!(next(), Poll::Pending);
        assert_eq!(outlet.write(vec![0; BUFFER_BYTES + 5].into()), 0);
        assert_eq!(next(), Poll::Ready(Some(BUFFER_BYTES)));
        assert_eq!(outlet.write(vec![0; BUFFER_BYTES].into()), 5);
        drop(outlet);
        let rest = [Some(5), Some(BUFFER_BYTES - 5), Some(5), None];
        assert_eq!([(); 4].map(|()| next()), rest.map(Poll::Ready));
    }
}
