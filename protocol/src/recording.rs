//! What is asked and told about a zone's recording.

use crate::look::Look;
use everzone_world::{Account, Data, Digest, EntityId, Name, Tick, ZoneId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Its top bits name its zone, as an entity's do.
pub type RecordingId = EntityId;

/// How to record. A limit that is not given has its default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The player who may control it over `/play`.
    pub host: Option<Account>,
    /// It can be viewed but not sought, and walls nothing.
    pub watch_only: bool,
    pub seconds: Option<u64>,
    pub memory_mib: Option<u64>,
}

/// What a host or an operator does with the seek bar.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Control {
    /// Pauses the zone, and shows everyone in it this tick.
    Seek(Tick),
    /// Pauses the zone, and seeks this many recorded ticks on for each that passes.
    Playback(f64),
    /// Plays on from the tick that is shown.
    Resume,
    /// Returns to the present.
    Cancel,
}

/// What an operator asks of a recording.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Command {
    Status,
    View(Tick),
    /// Views a tick from above.
    Look(Tick, Look),
    Control(Control),
    /// [`Control::Resume`], with the operator whom history is to name instead of `admin`.
    ResumeAs(Name),
    Stop,
    /// Panics the recording's actor.
    Crash,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct RecordingStatus {
    pub id: RecordingId,
    pub zone: ZoneId,
    pub host: Option<Account>,
    pub watch_only: bool,
    /// Nothing crosses its zone's borders until it stops.
    pub walled: bool,
    /// The ticks that are kept, both included.
    pub first_tick: Tick,
    pub last_tick: Tick,
    /// The tick that the zone shows, while it is paused.
    pub paused_at: Option<Tick>,
    /// Of playback.
    pub speed: f64,
    pub seconds: u64,
    pub memory_mib: u64,
    /// What it holds now.
    pub bytes: usize,
    pub slice_snapshots: usize,
    /// The first and last tick that were dropped when it last failed.
    pub lost: Option<[Tick; 2]>,
}

/// A recorded tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub tick: Tick,
    /// Game time.
    pub time: u64,
    pub digest: Digest,
    pub slices: BTreeMap<Name, Data>,
    /// Those who were online, and where they stood.
    pub players: Vec<(Name, [f64; 3])>,
}
