//! Short names, held inline so that they copy without allocating and need no interning.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{fmt, str::FromStr};

/// The name of a block, item, entity kind, field, cause or player: 1 to 32 bytes of UTF-8.
///
/// ```
/// use everzone_world::Name;
/// const STONE: Name = Name::new("stone");
/// assert_eq!("stone".parse(), Ok(STONE));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name([u8; Name::MAX_BYTES]);

impl Name {
    /// Of UTF-8.
    pub const MAX_BYTES: usize = 32;
    /// The block that fills all space that nothing else does.
    pub const AIR: Name = Name::new("air");

    /// For constants, where a bad name fails the build. Use `parse` for a user's text.
    pub const fn new(text: &str) -> Self {
        Self::checked(text).expect("a name is 1 to 32 bytes, without NUL")
    }

    const fn checked(text: &str) -> Option<Self> {
        let text = text.as_bytes();
        if text.is_empty() || text.len() > Self::MAX_BYTES {
            return None;
        }
        let (mut bytes, mut i) = ([0; Self::MAX_BYTES], 0);
        while i < text.len() {
            if text[i] == 0 {
                return None;
            }
            bytes[i] = text[i];
            i += 1;
        }
        Some(Self(bytes))
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        let len = self.0.iter().position(|&byte| byte == 0).unwrap_or(Self::MAX_BYTES);
        str::from_utf8(&self.0[..len]).expect("names are made from text")
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::checked(text)
            .ok_or_else(|| format!("a name must be 1 to {} bytes, without NUL", Self::MAX_BYTES))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;
        impl de::Visitor<'_> for Text {
            type Value = Name;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "a name of 1 to {} bytes", Name::MAX_BYTES)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Name, E> {
                text.parse().map_err(E::custom)
            }
        }
        deserializer.deserialize_str(Text)
    }
}
