//! The sockets that gateways have attached to players, and what each has sent.

use crate::LinkId;
use everzone_protocol::link::{Act, PlayerNews, SessionId, SocketId};
use everzone_world::{ChunkPos, EntityId, HeldInput};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

pub(crate) type SeatId = (LinkId, SocketId);

/// It takes input and actions from the attach on, even while its player is still on the way.
#[derive(Default)]
pub(crate) struct Seat {
    pub input: Option<HeldInput>,
    /// An input that has not been applied yet.
    pub fresh_seq: Option<u32>,
    pub actions: VecDeque<(u64, Act)>,
    /// The cell that the gateway last heard the player was in.
    pub shown_cell: Option<ChunkPos>,
}

/// An attach that has not been answered.
pub(crate) struct Call {
    pub seat: SeatId,
    pub player: EntityId,
    pub session: SessionId,
    pub crossings: u32,
    pub waited: u64,
}

/// A player who is here and online, connected or not.
#[derive(Default)]
pub(crate) struct Online {
    pub seat: Option<SeatId>,
    /// Ticks without a seat.
    pub idle: u64,
    /// Their gateway has found them since they arrived, or since the zone started.
    pub was_seated: bool,
}

#[derive(Default)]
pub(crate) struct Seats {
    pub seats: FxHashMap<SeatId, Seat>,
    pub calls: Vec<Call>,
    pub online: BTreeMap<EntityId, Online>,
    /// For this tick's frames.
    pub news: Vec<(SeatId, PlayerNews)>,
    /// Those that were taken in this tick.
    pub fresh: Vec<SeatId>,
}

impl Seats {
    pub fn attach(&mut self, call: Call) {
        self.seats.insert(call.seat, Seat::default());
        self.calls.push(call);
    }

    /// Tells a seat its last news, and drops it.
    pub fn dismiss(&mut self, seat: SeatId, news: PlayerNews) {
        if self.seats.remove(&seat).is_some() {
            self.news.push((seat, news));
        }
    }

    /// Has a player with no seat logged out at their next turn.
    pub fn end_grace(&mut self, player: EntityId) {
        self.online.entry(player).and_modify(|online| online.idle = u32::MAX.into());
    }

    pub fn seat_of(&self, player: EntityId) -> Option<SeatId> {
        self.online.get(&player)?.seat.filter(|seat| self.seats.contains_key(seat))
    }
}
