//! A value of one of the game's own types, as the engine holds it.

use crate::Fault;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_test::Configure;
use smallvec::SmallVec;
use std::fmt;

/// One CBOR item. It describes itself, so the engine can show it without knowing its type.
#[derive(Clone, PartialEq, Eq)]
pub struct Data(SmallVec<[u8; 16]>);

/// Values are held in their human-readable form. So an entity id in one is a string, as JavaScript
/// needs it and as an entity's own `id` is there.
struct Readable<T>(T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Readable<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        T::deserialize(deserializer.readable()).map(Self)
    }
}

impl Data {
    /// Refuses a value that encodes to more than `max_bytes`.
    pub fn encode(value: &impl Serialize, max_bytes: usize) -> Result<Self, Fault> {
        let mut bytes = SmallVec::new();
        ciborium::into_writer(&value.readable(), &mut bytes).map_err(|error| error.to_string())?;
        if bytes.len() > max_bytes {
            let len = bytes.len();
            return Err(format!("a value of {len} bytes is over the limit of {max_bytes}").into());
        }
        Ok(Self(bytes))
    }

    /// Refuses a value of another type.
    pub fn decode<T: de::DeserializeOwned>(&self) -> Result<T, Fault> {
        ciborium::from_reader(self.bytes()).map(|Readable(value)| value).map_err(|error| {
            format!("a stored value is not a {}: {error}", std::any::type_name::<T>()).into()
        })
    }

    /// The value as JSON, or null if it has no JSON form.
    pub fn json(&self) -> serde_json::Value {
        let value = self.decode::<ciborium::Value>().ok();
        serde_json::to_value(value).unwrap_or_default()
    }

    /// As CBOR.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.json())
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.into()))
    }
}
