//! The messages between a zone and whoever has called it: a gateway, or another zone.

use crate::{
    access::Update,
    history::UndoLetter,
    recording::Control,
    request::{Reply, Request},
};
use bytes::{Bytes, BytesMut};
use everzone_world::{
    Account, AssetId, Avatar, Blame, ChunkPos, Entity, EntityId, Name, Position, Task, Tick,
    Totals, ZoneId,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Who made a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caller {
    Gateway,
    Zone(ZoneId),
}

/// A gateway's number for one client's socket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SocketId(pub u64);

/// Orders a player's logins. The newest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SessionId(pub u64);

/// The zone that an entity was last known to be in, or on its way to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Whereabouts {
    pub zone: ZoneId,
    /// Its crossing count once there.
    pub crossings: u32,
}

/// An action, as a gateway hands it to a zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Act {
    /// One of the game's actions, as JSON.
    Game(Box<str>),
    InstanceAsset {
        asset: AssetId,
        position: Position,
    },
    LeaveMatch,
    /// An action that the gateway found wanting. Its id is used up all the same.
    Refuse(String),
}

/// What became of an action. It is kept, so that a repeat gets the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Ack(Tick),
    Refused(String),
}

/// A player's plumbing, which travels with them and is never undone or rewound.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub session: SessionId,
    /// The game has seen them join, and not yet leave.
    pub online: bool,
    /// Zones that their next action has been sent on to.
    pub detours: u8,
    /// They are playing there, and this avatar waits.
    pub in_match: Option<ZoneId>,
}

/// What a player carries over a border besides their entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Luggage {
    pub standing: Standing,
    /// Their last answers, by page.
    pub answers: Vec<(u64, Vec<Answer>)>,
}

/// What a match's maker keeps of it. The match itself keeps only its host and stage.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Match {
    /// As JSON.
    pub options: String,
    pub host: Option<Account>,
    pub players: BTreeMap<EntityId, Name>,
    pub stage: Stage,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Running,
    /// The game's `finish` hook has yet to run.
    Ending,
    Over,
}

/// What follows a player to whichever zone of the open world has their avatar.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Parcel {
    Invitation(ZoneId),
    /// They are back from a match. With no luggage, what the avatar kept still holds.
    Return(Option<Luggage>),
    Reward(BTreeMap<Name, u64>),
    /// A CBOR message, for if they are online.
    Message(Bytes),
}

/// The one way that zones change each other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Letter {
    Crossing {
        entity: Box<Entity>,
        live: bool,
        blame: Blame,
        luggage: Option<Luggage>,
    },
    Task {
        delay: u64,
        task: Task,
        blame: Blame,
    },
    /// To the zone that an entity was born in: it has gone on to another, or has despawned.
    Whereabouts {
        id: EntityId,
        now: Option<Whereabouts>,
    },
    Undo(UndoLetter),
    ForPlayer {
        player: EntityId,
        parcel: Parcel,
    },
    /// A maker's first letter to its match.
    Host(Option<Account>),
    /// To a match, by way of its maker.
    Enter {
        id: ZoneId,
        player: EntityId,
        avatar: Avatar,
        luggage: Luggage,
    },
    /// A match's last letter to its maker.
    Over,
    /// Does nothing but count, so that an older copy of the sender is found out.
    Witness,
}

impl Letter {
    /// The items that it carries.
    pub fn items(&self) -> Totals {
        let mut items = Totals::default();
        match self {
            Self::Crossing { entity, .. } => items.count(&entity.contents),
            Self::Undo(letter) => items = letter.items(),
            _ => {}
        }
        items
    }
}

/// How far the mail between two zones has come, as one of them has it on disk.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Greeting {
    pub journal: u64,
    /// The journal that it knows the other zone by, once they have met.
    pub expects: Option<u64>,
    /// Letters to the other zone that may have been sent, and those of them that it has acknowledged.
    pub sent: u64,
    pub acknowledged: u64,
    /// Letters from the other zone that were admitted.
    pub admitted: u64,
}

/// Why two zones cannot have mail: it would lose or double what it carried.
#[derive(Clone, Copy, Debug)]
pub struct Quarrel {
    /// As said of the other zone.
    pub what: &'static str,
    /// It is our own journal that is older, or has been replaced.
    pub is_ours: bool,
}

impl Greeting {
    /// Compares ours with theirs, for the mail that goes one way.
    pub fn quarrel(&self, theirs: &Self, we_send: bool) -> Option<Quarrel> {
        const OLDER: &str =
            "disagrees about past mail, so one of the two journals is an older copy";
        let (sender, receiver) = if we_send { (self, theirs) } else { (theirs, self) };
        let (what, is_ours) = if self.expects.is_some_and(|known| known != theirs.journal) {
            ("has another journal than before", false)
        } else if theirs.expects.is_some_and(|known| known != self.journal) {
            ("knows this zone by another journal", true)
        } else if receiver.admitted > sender.sent {
            (OLDER, we_send)
        } else if receiver.admitted < sender.acknowledged {
            (OLDER, !we_send)
        } else {
            return None;
        };
        Some(Quarrel { what, is_ours })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToZone {
    /// Each cell added is sent whole, even if it was already watched.
    Watch {
        add: Vec<ChunkPos>,
        drop: Vec<ChunkPos>,
    },
    /// Binds a socket to a player, who should have crossed at least `crossings` borders by now.
    Attach {
        socket: SocketId,
        player: EntityId,
        /// As of this login.
        name: Name,
        session: SessionId,
        crossings: u32,
    },
    /// After an attach, the socket is not muted.
    Mute {
        socket: SocketId,
        is_muted: bool,
    },
    /// Asks for [`FromZone::Access`] for as long as the link lasts.
    FollowAccess,
    Detach {
        socket: SocketId,
    },
    Input {
        socket: SocketId,
        seq: u32,
        json: Box<str>,
    },
    Act {
        socket: SocketId,
        id: u64,
        act: Act,
    },
    /// Packed from the socket's last pose. After an attach, that is the rest pose.
    Pose {
        socket: SocketId,
        data: Bytes,
    },
    Control {
        socket: SocketId,
        control: Control,
    },
    Ask {
        id: u64,
        request: Request,
    },
    /// A calling zone's first message.
    Greet(Greeting),
    /// Letters count from 1 for each pair of zones.
    Mail {
        number: u64,
        letter: Letter,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FromZone {
    Frame(Frame),
    Access(Update),
    Reply {
        id: u64,
        reply: Reply,
    },
    /// The answer to a greeting that was in order. Mail may now flow.
    Greet(Greeting),
    /// Every letter up to this number is durable here.
    Admitted(u64),
    /// Sent at once rather than in a frame. See [`PlayerNews::Error`].
    Error {
        socket: SocketId,
        id: Option<u64>,
        reason: String,
    },
}

/// What one tick did, for one link.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Free slots, for a player and for anything else.
    pub room: [u32; 2],
    /// It is being recorded for a rewind, or is full of timers, and wants no effects sent to it.
    pub walled: bool,
    /// It holds all the offline players that it may, so the world must take no new ones.
    pub crowded: bool,
    /// `Watch` requests that the zone had received on this link.
    pub watch_requests: u64,
    pub changes: Vec<CellChanges>,
    /// Sections of packed motion, end to end, each for the entities that began the tick in one cell.
    pub motion: BytesMut,
    /// Each section's cell and length.
    pub sections: Vec<(ChunkPos, u32)>,
    /// Cells that were asked for, each as the CBOR messages that replace it.
    pub wholes: Vec<(ChunkPos, Vec<Bytes>)>,
    pub players: Vec<(SocketId, PlayerNews)>,
    pub notices: Vec<Notice>,
}

/// A CBOR message for every player whom the zone has seated.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub message: Bytes,
    /// It is for all the other players of the open world too.
    pub is_worldwide: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CellChanges {
    pub cell: ChunkPos,
    /// A CBOR `changes` message.
    pub message: Bytes,
    /// Set if it only enters an entity that moved in from this other cell.
    pub from: Option<ChunkPos>,
}

/// The stream that only a player's own socket is sent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlayerNews {
    Attached {
        last_id: u64,
        /// Of the open world, or of the match.
        size_m: u32,
    },
    /// Attach there instead, or, with none, ask the zone that the player was born in.
    Moved(Option<Whereabouts>),
    /// There is no slot for the player yet.
    Full,
    /// A newer session has the player.
    Replaced,
    /// Where the view should be centred.
    At(ChunkPos),
    /// A CBOR message.
    Message(Bytes),
    InputApplied(u32),
    Answer {
        id: u64,
        answer: Answer,
    },
    /// With an id, that action was not applied, and the id is not used up.
    Error {
        id: Option<u64>,
        reason: String,
    },
}
