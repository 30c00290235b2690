//! Values that the API spells in its own way.

use everzone_world::Data;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::{Duration, UNIX_EPOCH};

/// A BLAKE3 hash, in hex.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hash(#[schemars(pattern("^[0-9a-fA-F]{64}$"))] pub String);

impl Hash {
    pub fn hex(hash: impl ToString) -> Self {
        Self(hash.to_string())
    }
}

/// RFC 3339, in UTC.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("format" = "date-time"))]
pub(crate) struct Time(String);

impl Time {
    pub fn at(unix_ms: u64) -> Self {
        /// The end of the year 9999, past which it has no form.
        const LAST_MS: u64 = 253_402_300_799_999;
        let time = UNIX_EPOCH + Duration::from_millis(unix_ms.min(LAST_MS));
        Self(humantime::format_rfc3339_millis(time).to_string())
    }
}

/// The game's own values, by name.
#[derive(Serialize, JsonSchema)]
pub(crate) struct GameData(serde_json::Map<String, Value>);

impl GameData {
    pub fn of<'a>(values: impl IntoIterator<Item = (impl ToString, &'a Data)>) -> Self {
        Self(values.into_iter().map(|(name, data)| (name.to_string(), data.json())).collect())
    }
}
