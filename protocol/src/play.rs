//! The messages of the `/play` WebSocket.

use crate::{
    limits::VALUE_DEPTH,
    recording::{Control, RecordingStatus},
    view::{Change, ChunkView, ContentsView, EntityView, Value},
};
use bytes::Bytes;
use ciborium_ll::{Decoder, Header};
use everzone_world::{ChunkPos, EntityId, Name, Tick, ZoneId};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, DeserializeOwned},
};
use std::collections::BTreeMap;

const CUT_SHORT: &str = "the CBOR item is cut short";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Each message is one binary frame.
    Cbor,
    /// Each message is one text frame, but for `motion`, which stays binary CBOR.
    Json,
}

impl Encoding {
    pub const ALL: [Self; 2] = [Self::Cbor, Self::Json];

    pub fn subprotocol(self) -> &'static str {
        match self {
            Self::Cbor => "everzone.v1.cbor",
            Self::Json => "everzone.v1.json",
        }
    }

    pub fn encode(self, message: &impl Serialize) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(128);
        match self {
            Self::Cbor => ciborium::into_writer(message, &mut bytes).is_ok(),
            Self::Json => serde_json::to_writer(&mut bytes, message).is_ok(),
        }
        .then_some(bytes)
        .expect("messages are plain data")
    }

    /// Takes exactly one message. The error is fit to show its sender.
    pub fn decode<T: DeserializeOwned>(self, mut bytes: &[u8]) -> Result<T, String> {
        use ciborium::de::Error;
        if self == Self::Json {
            return serde_json::from_slice(bytes).map_err(|error| error.to_string());
        }
        if has_false_count(bytes) {
            return Err(CUT_SHORT.into());
        }
        // The same depth that serde_json allows.
        match ciborium::de::from_reader_with_recursion_limit(&mut bytes, 128) {
            Ok(message) if bytes.is_empty() => Ok(message),
            Ok(_) => Err("bytes follow the CBOR item".into()),
            Err(Error::Semantic(_, cause)) => Err(cause),
            Err(Error::Io(_)) => Err(CUT_SHORT.into()),
            Err(Error::Syntax(offset)) => Err(format!("not CBOR at byte {offset}")),
            Err(Error::RecursionLimitExceeded) => Err("nested too deeply".into()),
        }
    }
}

/// Whether arrays and maps claim more entries than there are bytes. Serde sets aside up to 1 MiB
/// on the word of each, at every level.
fn has_false_count(mut cbor: &[u8]) -> bool {
    // Most messages have no byte that could begin a count of over 23.
    if !cbor.iter().fold(false, |found, byte| found | matches!(byte & !0x20, 0x98..=0x9b)) {
        return false;
    }
    let (mut claimed, len) = (0usize, cbor.len());
    while let Ok(header) = Decoder::from(&mut cbor).pull() {
        match header {
            Header::Array(Some(count)) | Header::Map(Some(count)) => {
                claimed = claimed.saturating_add(count);
            }
            Header::Bytes(Some(len)) | Header::Text(Some(len)) => {
                cbor = cbor.get(len..).unwrap_or_default();
            }
            _ => {}
        }
    }
    claimed > len
}

fn shallow<'de, D: Deserializer<'de>>(deserializer: D) -> Result<serde_json::Value, D::Error> {
    use serde_json::Value::{self, Array, Object};
    fn depth(value: &Value) -> usize {
        match value {
            Array(parts) => 1 + parts.iter().map(depth).max().unwrap_or(0),
            Object(parts) => 1 + parts.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }
    Some(Value::deserialize(deserializer)?)
        .filter(|value| depth(value) <= VALUE_DEPTH)
        .ok_or_else(|| de::Error::custom(format!("nested too deeply: the limit is {VALUE_DEPTH}")))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ClientMessage {
    /// A new guest gives a `name`; a returning one gives a `token`.
    Join {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        name: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        token: Option<String>,
        /// A new guest's own random secret, which makes the join safe to repeat.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        claim: Option<String>,
        /// The version of the game that the client was written for, if it cares.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        version: Option<u32>,
    },
    Action {
        id: u64,
        #[serde(deserialize_with = "shallow")]
        action: serde_json::Value,
    },
    Input {
        seq: u32,
        #[serde(deserialize_with = "shallow")]
        input: serde_json::Value,
    },
    /// See [`pose`](crate::pose). It may be a binary CBOR frame in either encoding.
    Pose {
        data: Bytes,
    },
    /// This and the next three are for the host of their zone's recording.
    Seek {
        tick: Tick,
    },
    Playback {
        speed: f64,
    },
    Resume,
    Cancel,
}

impl From<Control> for ClientMessage {
    fn from(control: Control) -> Self {
        match control {
            Control::Seek(tick) => Self::Seek { tick },
            Control::Playback(speed) => Self::Playback { speed },
            Control::Resume => Self::Resume,
            Control::Cancel => Self::Cancel,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ServerMessage {
    Welcome(Welcome),
    /// The action is applied and durable.
    Ack {
        id: u64,
        tick: Tick,
    },
    /// Nothing changed, and the id is used up.
    Refused {
        id: u64,
        reason: String,
    },
    Error {
        reason: String,
        /// An action that was not applied, and whose id is not used up.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        id: Option<u64>,
        /// Set when the socket is closing: whether connecting again may help.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        reconnect: Option<bool>,
    },
    /// The player's zone has gone away, or is back. Actions wait meanwhile.
    Waiting {
        waiting: bool,
    },
    /// The player has entered a match, or is back in the open world. The client forgets its view.
    World {
        r#match: Option<ZoneId>,
        size: u32,
    },
    /// Snapshots of the slices that the player's zone shows. Null removes one.
    Slices {
        slices: BTreeMap<Name, Option<Value>>,
        /// There are no others.
        whole: bool,
    },
    /// The recording that can rewind the player's zone, and whether it has paused it.
    Recording {
        recording: Option<Box<RecordingStatus>>,
        /// The zone's game time as this is sent, for countdowns.
        #[serde(default)]
        time: u64,
    },
    /// From the game, to this player, their zone or everyone.
    Message {
        name: Name,
        data: Value,
    },
    /// All that the player's own avatar holds and its owner may see.
    You(ContentsView),
    /// The square of cells now in view. The client forgets the rest.
    View {
        centre: ChunkPos,
        radius: i32,
    },
    /// Replaces a cell's blocks, block entities and static entities.
    Chunk(ChunkView),
    /// Replaces the dynamic entities that one zone keeps in a cell.
    Cell {
        zone: ZoneId,
        cell: ChunkPos,
        entities: Vec<EntityView>,
    },
    Changes {
        zone: ZoneId,
        cell: ChunkPos,
        changes: Vec<Change>,
    },
    /// See [`motion`](crate::motion).
    Motion {
        data: Bytes,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub player: Name,
    pub token: String,
    /// The last action id that was used.
    pub last_id: u64,
    pub entity: EntityId,
    pub tick_hz: u32,
    /// Metres along the world's side.
    pub size: u32,
    /// The game's name and version.
    pub game: String,
    pub version: u32,
}
