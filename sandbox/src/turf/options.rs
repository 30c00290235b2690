//! What a match may be made with.

use super::{drones::DRONES, teams::COLOURS};
use everzone_world::limits::CHUNK_M;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use std::{collections::BTreeMap, ops::RangeInclusive};

/// Each option may be left out. One that is unknown or out of range is refused by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, Given>")]
pub struct MatchOptions {
    pub teams: u32,
    /// A side of the arena.
    pub size_m: u32,
    /// A side of the field.
    pub field_m: u32,
    pub warmup_s: u32,
    pub round_s: u32,
    /// From the result to the end of the match: the host's time to rewind.
    pub linger_s: u32,
    /// Rivals that the game plays itself.
    pub drones: u32,
}

impl Default for MatchOptions {
    /// The warm-up and the round fit in the ten minutes that a recording keeps.
    fn default() -> Self {
        Self {
            teams: 2,
            size_m: 64,
            field_m: 12,
            warmup_s: 30,
            round_s: 480,
            linger_s: 180,
            drones: 0,
        }
    }
}

/// Any value is read, so that the refusal of a wrong one can name its option.
#[derive(Deserialize)]
#[serde(untagged)]
enum Given {
    Number(u32),
    Other(IgnoredAny),
}

impl MatchOptions {
    fn table(&mut self) -> [(&'static str, &mut u32, RangeInclusive<u32>); 7] {
        [
            ("teams", &mut self.teams, 2..=COLOURS.len() as u32),
            // In the smallest, players still appear outside the largest field.
            ("size_m", &mut self.size_m, 48..=256),
            // The whole field is read once a second.
            ("field_m", &mut self.field_m, 2..=24),
            // Together these bound how long a match holds its zone's room.
            ("warmup_s", &mut self.warmup_s, 0..=600),
            ("round_s", &mut self.round_s, 10..=3600),
            ("linger_s", &mut self.linger_s, 5..=3600),
            ("drones", &mut self.drones, 0..=DRONES.len() as u32),
        ]
    }
}

impl TryFrom<BTreeMap<String, Given>> for MatchOptions {
    type Error = String;

    fn try_from(mut given: BTreeMap<String, Given>) -> Result<Self, String> {
        let mut options = Self::default();
        for (name, value, range) in options.table() {
            match given.remove(name) {
                None => {}
                Some(Given::Number(number)) if range.contains(&number) => *value = number,
                Some(_) => {
                    let (least, most) = range.into_inner();
                    return Err(format!("{name} is a whole number from {least} to {most}"));
                }
            }
        }
        if let Some(unknown) = given.keys().next() {
            let known = options.table().map(|(name, ..)| name).join(", ");
            return Err(format!("{unknown} is not an option: choose from {known}"));
        }
        if !options.size_m.is_multiple_of(CHUNK_M as u32) {
            return Err(format!("size_m is a multiple of {CHUNK_M}"));
        }
        Ok(options)
    }
}
