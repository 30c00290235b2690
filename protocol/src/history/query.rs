//! Reads a filter as an operator writes it, in a query string or in JSON.

use crate::BadDuration;
use everzone_world::{Author, BlockPos, Filter, Name, ZoneMap};
use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::Value;
use std::{fmt, time::UNIX_EPOCH};

const KEYS: &str = "player, operator, since, until, at, radius, cause, block, item or all";

/// A filter's keys and values, unread. Unlike a map, it keeps a key that is given twice.
#[derive(Clone, Debug, Default)]
pub struct Query(pub Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Query {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Pairs;
        impl<'de> Visitor<'de> for Pairs {
            type Value = Query;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "a filter: an object with {KEYS}")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Query, A::Error> {
                let pairs = std::iter::from_fn(|| map.next_entry().transpose());
                pairs.collect::<Result<_, _>>().map(Query)
            }
        }
        deserializer.deserialize_map(Pairs)
    }
}

impl Query {
    /// Removes a key, and reads its value.
    pub fn take<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Value) -> Result<T, String>,
    ) -> Result<Option<T>, String> {
        match &self.0.extract_if(.., |(it, _)| it == key).collect::<Vec<_>>()[..] {
            [] => Ok(None),
            [(_, value)] => read(value).map(Some).map_err(|why| format!("{key} is {value}: {why}")),
            _ => Err(format!("{key} is given more than once")),
        }
    }

    /// An age, such as `90s`, is reckoned back from `now_ms`. An empty query matches everything.
    pub fn filter(mut self, map: &ZoneMap, now_ms: u64) -> Result<Filter, String> {
        let player = self.take("player", |it| text(it)?.parse().map(Author::Player))?;
        let operator = self.take("operator", |it| name(it).map(Author::Operator))?;
        let (at, radius) = (self.take("at", |it| place(it, map))?, self.take("radius", radius)?);
        let filter = Filter {
            author: player.or(operator),
            since_ms: self.take("since", |it| Ok(time_us(it, now_ms)? / 1000))?,
            until_ms: self.take("until", |it| Ok(time_us(it, now_ms)?.div_ceil(1000)))?,
            near: at.map(|at| (at, radius.unwrap_or(0))),
            cause: self.take("cause", name)?,
            block: self.take("block", name)?,
            item: self.take("item", name)?,
        };
        let all = self.take("all", |it| match it {
            it if it == true || it == "true" => Ok(()),
            _ => Err("it can only be true".into()),
        })?;
        let Filter { since_ms, until_ms, block, item, .. } = filter;
        Err(match self.0.first() {
            Some((key, _)) => format!("{key:?} is no part of a filter: choose from {KEYS}"),
            _ if player.and(operator).is_some() => "give player or operator, not both".into(),
            _ if block.and(item).is_some() => "no edit has both a block and an item".into(),
            _ if radius.is_some() && at.is_none() => "radius needs at, for its centre".into(),
            _ if since_ms.zip(until_ms).is_some_and(|(since, until)| since >= until) => {
                "since must be earlier than until; an age such as 2h counts back from now".into()
            }
            _ if all.is_some() && filter != Filter::default() => {
                "all selects everything, so it cannot go with another key".into()
            }
            _ => return Ok(filter),
        })
    }
}

fn text(value: &Value) -> Result<&str, String> {
    value.as_str().ok_or_else(|| "it must be a string".into())
}

fn name(value: &Value) -> Result<Name, String> {
    text(value)?.parse()
}

/// In a query string, every value is text.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

fn radius(value: &Value) -> Result<u16, String> {
    let radius = number(value).filter(|it| (0.0..=u16::MAX.into()).contains(it));
    radius.map(|it| it as u16).ok_or_else(|| format!("it must be from 0 to {} metres", u16::MAX))
}

fn place(value: &Value, map: &ZoneMap) -> Result<BlockPos, String> {
    let numbers: Option<Vec<f64>> = match value {
        Value::Array(parts) => parts.iter().map(number).collect(),
        Value::String(text) => {
            let bare = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text);
            bare.split(',').map(|part| number(&part.into())).collect()
        }
        _ => None,
    };
    let numbers = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
    let at =
        BlockPos(numbers.ok_or("it must be three numbers, x,y,z")?.map(|it| it.floor() as i32));
    map.check(at).map(|()| at).map_err(|fault| fault.to_string())
}

/// Unix microseconds.
fn time_us(value: &Value, now_ms: u64) -> Result<u64, String> {
    let text = value.as_str().unwrap_or_default();
    let age = match crate::duration(text) {
        Err(why @ BadDuration::Ambiguous) => return Err(why.to_string()),
        age => age.ok(),
    };
    let past = age.map(|age| (u128::from(now_ms) * 1000).saturating_sub(age.as_micros()) as u64);
    past.or_else(|| date_us(text)).ok_or_else(|| {
        "it must be an age with its unit, such as 90s or 2h 30m, \
         or an RFC 3339 time with its offset, such as 2027-01-31T03:00:00Z"
            .into()
    })
}

fn date_us(text: &str) -> Option<u64> {
    let text = text.to_ascii_uppercase();
    let (local, ahead_s) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => {
            let (local, offset) = text.split_at_checked(text.len().checked_sub(6)?)?;
            // A plus that was not escaped in a query string arrives as a space.
            let west = offset.strip_prefix('-').map(|rest| (-1, rest));
            let (sign, clock) = west.or(offset.strip_prefix(['+', ' ']).map(|rest| (1, rest)))?;
            let clock = humantime::parse_rfc3339(&format!("1970-01-01T{clock}:00Z")).ok()?;
            (local, sign * clock.duration_since(UNIX_EPOCH).ok()?.as_secs() as i64)
        }
    };
    let local = humantime::parse_rfc3339(&format!("{}Z", local.replacen(' ', "T", 1))).ok()?;
    let micros = local.duration_since(UNIX_EPOCH).ok()?.as_micros() as u64;
    Some(micros.saturating_add_signed(-ahead_s * 1_000_000))
}
