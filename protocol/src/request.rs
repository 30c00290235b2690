//! What a gateway asks of a zone, for a login or for the HTTP API.

use crate::{
    access::{Petition, Ruling},
    backup::{Pin, Step},
    history::{Inquiry, Report},
    link::{Match, SessionId, Whereabouts},
    look::{Look, Roll, Seen},
    recording::{Command, Control, RecordingId, RecordingStatus, Scene, Terms},
};
use bytes::Bytes;
use everzone_world::{
    Account, AssetId, BlockPos, Contents, Data, Digest, Entity, EntityId, Name, Position, Tick,
    Totals, ZoneId,
};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, net::IpAddr};

/// The name that history gives to what is done with the admin token.
pub const OPERATOR: Name = Name::new("admin");

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// To the home zone, as are the next three.
    Login(Login),
    /// Which entity is this player's, or which account does this alias stand for?
    Find(Account),
    /// Makes `key` an alias of `account`, unless it is someone else's.
    Claim {
        key: Account,
        account: Account,
        proof: [u8; 32],
    },
    Account(Account),
    /// To zone 0.
    Access(Petition),
    Status,
    Digest,
    Slices,
    /// Panics the zone actor.
    Crash,
    /// Has the journal take a snapshot of live entities.
    Snapshot,
    Look(Look),
    Roll(Roll),
    /// Up to this many of those that the zone keeps, in order, after one.
    Assets(Option<AssetId>, usize),
    Block(BlockPos),
    Entity(EntityId),
    Order {
        player: EntityId,
        operator: Name,
        order: Order,
    },
    /// Stops admitting mail until a count or a pin with the same number, or for two seconds.
    Hold(u64),
    Count(u64),
    Backup(u64, Step),
    /// To the zone that owns the position.
    Instance {
        operator: Name,
        asset: AssetId,
        position: Position,
    },
    PutAsset(AssetId, Bytes),
    GetAsset(AssetId),
    HasAsset(AssetId),
    History(Inquiry),
    Record(Terms),
    Recording(RecordingId, Command),
    /// To the zone that is to make it. `options` is JSON.
    StartMatch {
        host: Option<Account>,
        options: String,
    },
    /// The matches that a zone has made, and that are not over.
    Matches,
    /// To the match itself.
    EndMatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Login {
    pub account: Account,
    /// With one, the account is made unless it exists.
    pub name: Option<Name>,
    /// The game's backend vouches for the player, so the name replaces the one that they had.
    pub is_signed: bool,
    /// A hash that only the account's owner can have a gateway send.
    pub proof: [u8; 32],
    pub address: Option<IpAddr>,
    /// Of the game, if the client needs a certain one.
    pub version: Option<u32>,
}

impl Request {
    /// Whether it may be sent again when its answer is lost.
    pub fn is_repeatable(&self) -> bool {
        match self {
            Self::Order { .. } | Self::Instance { .. } | Self::StartMatch { .. } => false,
            Self::Recording(_, Command::Control(Control::Resume) | Command::ResumeAs(_)) => false,
            Self::History(inquiry) => inquiry.is_repeatable(),
            _ => true,
        }
    }
}

/// What an operator does to a player, online or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Teleport(Position),
    Give { item: Name, count: u64 },
    EnterMatch(ZoneId),
    LeaveMatch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reply {
    Done,
    Refused(String),
    /// Worth trying again later.
    Unavailable(String),
    NotFound,
    /// The entity is there; or, with none, has left, and the zone of its birth will know for where.
    Elsewhere(Option<ZoneId>),
    LoggedIn {
        player: EntityId,
        name: Name,
        session: SessionId,
        at: Whereabouts,
        /// The game's name and version.
        title: (String, u32),
    },
    Found(EntityId),
    Seen(Seen),
    Roll(Vec<(Account, EntityId)>),
    /// With their sizes.
    Assets(Vec<(AssetId, u64)>),
    /// The account that a later name, or an id at the game's backend, stands for.
    Alias(Account),
    /// As at the player's last login.
    Account {
        name: Name,
        address: Option<IpAddr>,
    },
    Access(Ruling),
    Status(Box<Status>),
    Digest {
        tick: Tick,
        digest: Digest,
        durable_digest: Digest,
    },
    Slices(BTreeMap<Name, Data>),
    Block {
        block: Name,
        contents: Option<Contents>,
    },
    /// For a bone's id, this is the entity that has the bone.
    Entity {
        entity: Box<Entity>,
        online: bool,
    },
    Count(Count),
    Pinned(Pin),
    /// Of a journal's copy, with the size and hash of the whole.
    Piece {
        bytes: Bytes,
        total: u64,
        blake3: [u8; 32],
    },
    Asset(Bytes),
    History(Report),
    /// What was asked for is at odds with how things stand.
    Conflict(String),
    Recording(Box<RecordingStatus>),
    Scene(Scene),
    Matches(BTreeMap<ZoneId, Match>),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Status {
    /// `running`; `backlogged` while the journal is too far behind to take more; `stale` if another
    /// zone has shown that the journal is an older copy, or has been replaced; or `down`.
    pub state: String,
    /// Why it is `down`.
    pub outage: Option<Outage>,
    pub tick: Tick,
    /// Starts that followed anything but a clean stop.
    pub restarts: u64,
    pub static_entities: u32,
    /// Slots taken, bones included.
    pub dynamic_entities: u32,
    pub slots: u32,
    /// Online.
    pub players: usize,
    pub loaded_chunks: usize,
    pub scheduled_updates: usize,
    /// The last tick's log.
    pub deltas_per_tick: usize,
    pub bytes_per_tick: usize,
    /// What playing a tick took in the last second: the mean, and the most.
    pub tick_ms: f64,
    pub slowest_tick_ms: f64,
    /// Since the zone last started: the time spent playing ticks.
    pub busy_ms: f64,
    /// Since the zone last started: the ticks that took longer than their period.
    pub slow_ticks: u64,
    /// The room left on the journal's disk, if that is known.
    pub disk_free_bytes: Option<u64>,
    /// How long the last commit took to be durable, or how long the next has waited if that is more.
    pub journal_lag_ms: f64,
    /// The journal's file, with its write-ahead log.
    pub journal_bytes: u64,
    /// Batches that are not yet durable.
    pub journal_backlog: u64,
    /// Letters that are not yet acknowledged.
    pub mail_backlog: usize,
    pub quarantined: Vec<EntityId>,
    /// Slices whose own code is failing, and how.
    pub broken_slices: BTreeMap<Name, String>,
    pub recording: Option<RecordingStatus>,
    /// What is wrong with its links to other zones; or, if it is down, what was last seen of it.
    pub problems: Vec<String>,
}

impl Status {
    /// For a gateway, which keeps the zone's last figures.
    pub fn go_down(&mut self, outage: Outage, why: &str) {
        (self.state, self.outage, self.problems) = ("down".into(), Some(outage), vec![why.into()]);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outage {
    /// No link to it can be made.
    Unreachable,
    /// It is linked, but does not answer.
    Stalled,
    /// Its disk is full, or cannot be written. It resumes by itself once that passes.
    Unwritable,
}

/// One zone's part of a cut across the cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Count {
    pub held: Totals,
    /// For each zone: letters written to it, acknowledged by it, and admitted from it.
    pub cursors: Vec<[u64; 3]>,
    /// The items in unacknowledged letters, by addressee and number.
    pub under_way: Vec<(ZoneId, u64, Totals)>,
}

impl Count {
    /// The world's totals, or none if mail moved between the counts so that they are not one cut.
    pub fn total(counts: &[Count]) -> Option<Totals> {
        let mut totals = Totals::default();
        for (from, count) in counts.iter().enumerate() {
            let admitted = |to: usize| counts[to].cursors[from][2];
            let mut cursors = count.cursors.iter().enumerate();
            if !cursors.all(|(to, &[sent, acked, _])| (acked..=sent).contains(&admitted(to))) {
                return None;
            }
            totals.add(&count.held);
            let unadmitted = count.under_way.iter().filter(|(to, n, _)| *n > admitted(to.index()));
            unadmitted.for_each(|(_, _, items)| totals.add(items));
        }
        Some(totals)
    }
}
