//! What ticks, zones, entities, players and assets are called.

use crate::Name;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{fmt, str::FromStr};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// A zone's tick number. It only grows, and a restart skips ahead rather than repeat one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tick(pub u64);

/// A zone of the open world, counted from 0, or a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ZoneId(pub u32);

impl ZoneId {
    /// The open world's zones are below this, and matches are from here up.
    pub const FIRST_MATCH: u32 = 256;
    /// A match's id must fit in its entities' ids.
    pub const LAST_MATCH: u32 = (1 << 30) - 1;

    /// Whether it is a match.
    pub fn is_match(self) -> bool {
        self.0 >= Self::FIRST_MATCH
    }

    /// The zone whose process runs this one: for a match, the zone that made it.
    pub fn maker(self) -> Self {
        Self(self.0 % Self::FIRST_MATCH)
    }

    /// The match that the same maker makes after this one. After a maker itself comes its first.
    pub fn next_match(self) -> Self {
        Self(self.0 + Self::FIRST_MATCH)
    }

    /// For tables of the open world's zones.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for ZoneId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Unique across the cluster, never reused, and kept across borders.
///
/// The top bits name the zone that gave the id, or are zero for the static world.
/// It is a string in JSON, because JavaScript cannot hold 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId(pub u64);

impl EntityId {
    const SERIAL_BITS: u32 = 44;
    /// Marks an id given by a match. Matches are many and short, so they divide the bits otherwise.
    const OF_MATCH: u64 = 1 << 62;
    const MATCH_SERIAL_BITS: u32 = 32;

    /// The id that a zone gives for a number.
    pub fn new(zone: ZoneId, serial: u64) -> Self {
        let (top, bits) = match zone.is_match() {
            true => (Self::OF_MATCH >> Self::MATCH_SERIAL_BITS, Self::MATCH_SERIAL_BITS),
            false => (1, Self::SERIAL_BITS),
        };
        assert!(serial < 1 << bits, "zone {zone} has used up its ids");
        Self((top + u64::from(zone.0)) << bits | serial)
    }

    /// The zone that gave this id. None for a static entity.
    pub fn birthplace(self) -> Option<ZoneId> {
        match self.0.checked_sub(Self::OF_MATCH) {
            Some(rest) => Some(ZoneId((rest >> Self::MATCH_SERIAL_BITS) as u32)),
            None => ((self.0 >> Self::SERIAL_BITS) as u32).checked_sub(1).map(ZoneId),
        }
    }

    /// Whether it is scenery.
    #[inline]
    pub fn is_static(self) -> bool {
        self.0 < 1 << Self::SERIAL_BITS
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Serialize for EntityId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            serializer.serialize_u64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for EntityId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl de::Visitor<'_> for Either {
            type Value = EntityId;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an entity id")
            }

            fn visit_u64<E>(self, id: u64) -> Result<EntityId, E> {
                Ok(EntityId(id))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<EntityId, E> {
                text.parse().map(EntityId).map_err(|_| E::custom("an entity id is decimal digits"))
            }
        }
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(Either)
        } else {
            deserializer.deserialize_u64(Either)
        }
    }
}

/// A player's lasting identity. Names that differ only by case or Unicode form share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Account(Name);

impl Account {
    /// The alias for the id that a game's backend gives a player. No name has this form.
    pub fn of_subject(id: &str) -> Self {
        Self(Name::new(&format!("#{}", &blake3::hash(id.as_bytes()).to_hex()[..31])))
    }

    /// As text.
    pub fn name(self) -> Name {
        self.0
    }
}

/// Letters and marks that draw nothing, with which one name could pass for another.
fn is_unseen(c: char) -> bool {
    matches!(
        u32::from(c),
        0x34f | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0xfe00..=0xfe0f | 0xe0100..
    )
}

impl FromStr for Account {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        name.parse::<Name>()?;
        // The way through upper case joins letters with two lower forms, such as σ and ς.
        let upper = name.nfkc().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
        let folded: String = upper.flat_map(char::to_lowercase).nfkc().collect();
        let allowed = |c: char| c.is_alphanumeric() || is_combining_mark(c) || "-_ ".contains(c);
        if !folded.chars().all(|c| allowed(c) && !is_unseen(c))
            || folded.starts_with(is_combining_mark)
            || folded.trim() != folded
        {
            return Err("a player's name has letters, digits, - and _, and inner spaces".into());
        }
        folded.parse().map(Self)
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The blake3 of an asset's bytes. It is hex in text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct AssetId(pub [u8; 32]);

impl AssetId {
    /// Hashes an asset.
    pub fn of(bytes: &[u8]) -> Self {
        Self(blake3::hash(bytes).into())
    }
}

impl FromStr for AssetId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hash =
            blake3::Hash::from_hex(text).map_err(|_| "an asset is named by 64 hex digits")?;
        Ok(Self(hash.into()))
    }
}

impl fmt::Display for AssetId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(f)
    }
}
