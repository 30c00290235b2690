//! One lookup over every zone: each is asked for a page, and the pages are merged by time.

use super::Inquiry;
use everzone_world::{Address, Filter, ZoneId, filter::Edit, mend::JobId};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, fmt, str::FromStr};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub edit: Edit,
    pub undone_by: Option<JobId>,
    /// A rewind has taken it back.
    pub abandoned: bool,
}

/// One zone's part of a lookup.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// Newest first.
    pub rows: Vec<Row>,
    /// The time of the newest edit that the zone's history has lost.
    pub horizon_ms: Option<u64>,
    /// Why the game would not mint the filter's item, if it would not.
    pub doubt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Place {
    Newest,
    Before(Address),
    Finished,
}

/// Where a lookup has got to in each zone. It is hex in text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub filter: Filter,
    /// The moment from which the filter's ages were reckoned, so that they do not drift.
    pub now_ms: u64,
    zones: Vec<Place>,
}

impl Cursor {
    pub fn new(filter: Filter, now_ms: u64, zones: usize) -> Self {
        Self { filter, now_ms, zones: vec![Place::Newest; zones] }
    }

    pub fn zones(&self) -> usize {
        self.zones.len()
    }

    /// What to ask each zone that has more to give, for a page of `limit`.
    pub fn inquiries(&self, limit: usize) -> Vec<(ZoneId, Inquiry)> {
        let ask = |(zone, place): (u32, &Place)| {
            let before = match *place {
                Place::Newest => None,
                Place::Before(address) => Some(address),
                Place::Finished => return None,
            };
            // The extra one shows whether there is another page.
            let (filter, limit) = (self.filter.clone().into(), limit + 1);
            Some((ZoneId(zone), Inquiry::Lookup { filter, before, limit }))
        };
        (0..).zip(&self.zones).filter_map(ask).collect()
    }

    /// Takes the newest `limit` of the zones' rows, and moves past them. Also says whether those
    /// zones have more. One that did not answer keeps its place.
    pub fn merge(
        &mut self,
        pages: Vec<(ZoneId, Page)>,
        limit: usize,
    ) -> (Vec<(ZoneId, Row)>, bool) {
        let queue = |(zone, page): (ZoneId, Page)| (zone, VecDeque::from(page.rows));
        let (mut pages, mut rows): (Vec<_>, _) =
            (pages.into_iter().map(queue).collect(), Vec::new());
        while rows.len() < limit {
            let newest = pages.iter_mut().max_by_key(|(_, it)| Some(it.front()?.edit.time_ms));
            let Some(row) = newest.and_then(|(zone, it)| Some((*zone, it.pop_front()?))) else {
                break;
            };
            rows.push(row);
        }
        for (zone, rest) in &pages {
            // Just after the first row that is left, so that later edits stay out of later pages.
            self.zones[zone.index()] = rest.front().map_or(Place::Finished, |row| {
                Place::Before(Address { seq: row.edit.address.seq + 1, ..row.edit.address })
            });
        }
        (rows, pages.iter().any(|(_, rest)| !rest.is_empty()))
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&hex::encode(postcard::to_stdvec(self).expect("a cursor is plain data")))
    }
}

impl FromStr for Cursor {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match hex::decode(text).ok().as_deref().map(postcard::take_from_bytes) {
            Some(Ok((cursor, []))) => Ok(cursor),
            _ => Err("cursor must be the `next` of an earlier page".into()),
        }
    }
}
