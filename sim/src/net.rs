//! Ordered connections whose delay can change at any moment.

use everzone_world::ZoneId;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// What a message takes with no fault, so that each hop is a step of its own.
const HOP_MS: u64 = 1;

/// Gateways count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct GatewayId(pub usize);

/// One client. Two that join under one name are two sessions of one account.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Player(pub(crate) usize);

/// Anything that sends and receives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Node {
    Zone(ZoneId),
    /// A zone's journal. The delay to it is that of a commit, and from it that of the news.
    Disk(ZoneId),
    Gateway(GatewayId),
    Player(Player),
}

impl From<ZoneId> for Node {
    fn from(zone: ZoneId) -> Self {
        Self::Zone(zone)
    }
}

impl From<GatewayId> for Node {
    fn from(gateway: GatewayId) -> Self {
        Self::Gateway(gateway)
    }
}

impl From<Player> for Node {
    fn from(player: Player) -> Self {
        Self::Player(player)
    }
}

/// The time, and the present state of every path.
#[derive(Default)]
pub(crate) struct Net {
    pub now_ms: u64,
    /// By sender and receiver.
    pub delays_ms: BTreeMap<(Node, Node), u64>,
    /// Pairs that cannot connect, both ways round.
    pub partitions: BTreeSet<(Node, Node)>,
}

/// One direction of a connection.
pub(crate) struct Pipe<T> {
    pub from: Node,
    pub to: Node,
    /// With the time of sending. None is the end of the stream.
    queue: VecDeque<(u64, Option<T>)>,
    closed: bool,
}

impl<T> Pipe<T> {
    pub fn new(from: Node, to: Node) -> Self {
        Self { from, to, queue: VecDeque::new(), closed: false }
    }

    pub fn send(&mut self, net: &Net, message: T) {
        if !self.closed {
            self.queue.push_back((net.now_ms, Some(message)));
        }
    }

    fn close(&mut self, net: &Net) {
        if !std::mem::replace(&mut self.closed, true) {
            self.queue.push_back((net.now_ms, None));
        }
    }

    /// When the next message arrives.
    pub fn due_ms(&self, net: &Net) -> Option<u64> {
        let (sent_ms, _) = self.queue.front()?;
        let delay_ms = net.delays_ms.get(&(self.from, self.to)).copied().unwrap_or(0);
        Some((sent_ms + HOP_MS).saturating_add(delay_ms))
    }

    /// The next message that has arrived, which is none at the end of the stream.
    pub fn receive(&mut self, net: &Net) -> Option<Option<T>> {
        self.due_ms(net).filter(|&due_ms| due_ms <= net.now_ms)?;
        self.queue.pop_front().map(|(_, message)| message)
    }

    /// Ends the stream if `node` writes it, and discards it if `node` reads it.
    fn hang_up(&mut self, net: &Net, node: Node) {
        if self.from == node {
            self.close(net);
        } else if self.to == node {
            (self.closed, self.queue) = (true, VecDeque::new());
        }
    }

    fn cut(&mut self, net: &Net) {
        self.queue.retain(|(_, message)| message.is_none());
        self.close(net);
    }
}

/// A connection. Each end learns by itself that it has broken.
pub(crate) struct Wire<Up, Down> {
    pub up: Pipe<Up>,
    pub down: Pipe<Down>,
}

impl<Up, Down> Wire<Up, Down> {
    pub fn new(caller: Node, callee: Node) -> Self {
        Self { up: Pipe::new(caller, callee), down: Pipe::new(callee, caller) }
    }

    /// One end goes away. What it has sent still arrives.
    pub fn hang_up(&mut self, net: &Net, node: Node) {
        self.up.hang_up(net, node);
        self.down.hang_up(net, node);
    }

    /// Loses all that is in flight, if it joins these two.
    pub fn cut_between(&mut self, net: &Net, a: Node, b: Node) {
        if [(a, b), (b, a)].contains(&(self.up.from, self.up.to)) {
            self.up.cut(net);
            self.down.cut(net);
        }
    }

    pub fn due_ms(&self, net: &Net) -> Option<u64> {
        self.up.due_ms(net).into_iter().chain(self.down.due_ms(net)).min()
    }

    pub fn is_finished(&self) -> bool {
        self.up.closed && self.down.closed && self.up.queue.is_empty() && self.down.queue.is_empty()
    }
}
