//! The sockets that gateways have attached to players, and what each has sent.

use crate::{LinkId, limits::UNHEARD};
use bytes::Bytes;
use everzone_protocol::link::{Act, PlayerNews, SessionId, SocketId};
use everzone_world::{ChunkPos, EntityId, HeldInput, Name, Pose};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, VecDeque};

pub(crate) type SeatId = (LinkId, SocketId);

/// It takes input and actions from the attach on, even while its player is still on the way.
#[derive(Default)]
pub(crate) struct Seat {
    pub input: Option<HeldInput>,
    /// An input that has not been applied yet.
    pub fresh_seq: Option<u32>,
    /// The game has refused one of its inputs.
    pub was_refused: bool,
    /// The client's last pose, and whether it has yet to be applied.
    pub pose: Option<(Box<Pose>, bool)>,
    pub actions: VecDeque<(u64, Act)>,
    pub is_muted: bool,
    /// The cell that the gateway last heard the player was in.
    pub shown_cell: Option<ChunkPos>,
}

/// An attach that has not been answered.
pub(crate) struct Call {
    pub seat: SeatId,
    pub player: EntityId,
    /// What they logged in as, if this comes from their gateway.
    pub name: Option<Name>,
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
    /// Messages that came while their gateway was following them here.
    pub unheard: Vec<Bytes>,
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

    /// Sends a player who is here a CBOR message, if they are connected or have just arrived.
    pub fn tell(&mut self, player: EntityId, message: Bytes) {
        match (self.seat_of(player), self.online.get_mut(&player)) {
            (Some(seat), _) => self.news.push((seat, PlayerNews::Message(message))),
            (None, Some(online)) if !online.was_seated && online.unheard.len() < UNHEARD => {
                online.unheard.push(message);
            }
            (None, _) => {}
        }
    }

    /// Has a player logged out at their next turn, even if the seat that this returns has been
    /// attached again by then.
    pub fn unseat(&mut self, player: EntityId) -> Option<SeatId> {
        let online = self.online.get_mut(&player)?;
        online.idle = u32::MAX.into();
        online.seat.take()
    }

    pub fn seat_of(&self, player: EntityId) -> Option<SeatId> {
        self.online.get(&player)?.seat.filter(|seat| self.seats.contains_key(seat))
    }
}
