//! What an operator types: filters, cursors, times, durations and names.

use crate::journal;
use everzone_gateway::Range;
use everzone_protocol::{
    duration,
    history::{Cursor, Inquiry, Query},
};
use everzone_world::{Account, AssetId, Filter, Name, ZoneMap};
use serde_json::json;

const NOW_MS: u64 = 1_800_000_000_000;

fn filter(query: Query) -> Option<Filter> {
    let map = ZoneMap::even(journal::SIZE_M, 1);
    let filter = query.filter(&map, NOW_MS).ok()?;
    assert!(filter.near.is_none_or(|(centre, _)| map.has_block(centre)), "{filter:?}");
    assert!(filter.since_ms.zip(filter.until_ms).is_none_or(|(since, until)| since < until));
    Some(filter)
}

fn filter_of(json: &[u8]) -> Option<Filter> {
    filter(serde_json::from_slice(json).ok()?)
}

pub fn filters() -> Vec<Vec<u8>> {
    let filters = [
        json!({"player": "Ada", "since": "2h 30m", "until": "5s", "block": "stone"}),
        json!({"operator": "admin", "since": "2001-01-31T03:00:00.5+01:00", "item": "gold"}),
        json!({"at": [10, 1, 10.5], "radius": 20, "cause": "place"}),
        json!({"at": "[10, 1, 10]", "radius": "3"}),
        json!({"all": true}),
    ];
    filters.map(|it| it.to_string().into()).into()
}

/// A filter that is taken can be looked up, and carried in a cursor.
pub fn read_filter(bytes: &[u8]) -> bool {
    let Some(filter) = filter_of(bytes) else { return false };
    read_cursor(&postcard::to_stdvec(&Cursor::new(filter, NOW_MS, 1)).unwrap())
        || panic!("its cursor cannot be read")
}

pub fn cursors() -> Vec<Vec<u8>> {
    let cursor = |json: &Vec<u8>| Cursor::new(filter_of(json).unwrap(), NOW_MS, 2);
    filters().iter().map(|json| postcard::to_stdvec(&cursor(json)).unwrap()).collect()
}

/// A cursor is hex, and its filter has not been through a query's checks.
pub fn read_cursor(bytes: &[u8]) -> bool {
    let Ok(cursor) = hex::encode(bytes).parse::<Cursor>() else { return false };
    assert_eq!(cursor.to_string().parse().as_ref(), Ok(&cursor));
    for (_, inquiry) in cursor.inquiries(10).into_iter().take(2) {
        let Inquiry::Lookup { filter, before, limit } = inquiry else { panic!("{inquiry:?}") };
        let edits = journal::with(|journal| journal.history(&filter, before, limit).unwrap());
        assert!(
            edits.iter().all(|it| filter.covers(it.at) && filter.overlaps(it.time_ms, it.time_ms))
        );
    }
    true
}

pub fn words() -> Vec<Vec<u8>> {
    let times = ["1y 2months 3.5h 4ms", "2027-01-31 03:00:00.25z", "1970-01-01T00:00:00+14:00"];
    let (names, asset) = (["Ada Σίσυφος", "ﬁn_1", "10.0.0.0/8", "fc00::1"], "ab".repeat(32));
    times.into_iter().chain(names).chain([&*asset]).map(Into::into).collect()
}

/// One word is read as each kind of thing. What is shown for it reads the same.
pub fn read_word(bytes: &[u8]) -> bool {
    fn read<T: std::str::FromStr + ToString + PartialEq>(text: &str) -> bool {
        let is_stable = |it: &T| it.to_string().parse().is_ok_and(|again: T| again == *it);
        text.parse().inspect(|it| assert!(is_stable(it), "{text:?} reads two ways")).is_ok()
    }
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let time = filter(Query(vec![("until".into(), text.into())]));
    let range = text.parse::<Range>().is_ok();
    read::<Name>(text);
    read::<Account>(text) | read::<AssetId>(text) | duration(text).is_ok() | time.is_some() | range
}
