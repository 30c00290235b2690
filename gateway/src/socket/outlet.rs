//! What the gateway has written to one socket, until the connection takes it.

use crate::limits::PIECE_BYTES;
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
    /// The next [`PIECE_BYTES`] at most, or none once the socket is to close.
    pub fn poll_piece(&self, task: &Context) -> Poll<Option<Bytes>> {
        let queue = &mut *self.0.borrow_mut();
        let piece = match queue.writes.front_mut() {
            Some(long) if long.len() > PIECE_BYTES => Some(long.split_to(PIECE_BYTES)),
            _ => queue.writes.pop_front(),
        };
        if piece.is_none() && !queue.closed {
            queue.connection.get_or_insert_with(|| task.waker().clone()).clone_from(task.waker());
            return Poll::Pending;
        }
        queue.unread -= piece.as_ref().map_or(0, Bytes::len);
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
        assert_eq!(outlet.write(vec![0; PIECE_BYTES + 5].into()), 0);
        assert_eq!(next(), Poll::Ready(Some(PIECE_BYTES)));
        assert_eq!(outlet.write(vec![0; 7].into()), 5);
        drop(outlet);
        assert_eq!([next(), next(), next()], [Some(5), Some(7), None].map(Poll::Ready));
    }
}
