//! Compares the world, as the HTTP API shows it, with what the bots were promised.

use crate::{
    api::Api,
    crowd::{GIFTS, Ledgers},
};
use serde_json::json;
use std::{collections::BTreeMap, thread};

/// Every difference, each starting with a word for its kind.
pub fn audit(api: &Api, ledgers: &Ledgers) -> Vec<String> {
    let get = |path: &str| api.try_get(path.trim_start_matches("/api/"));
    let mut faults: Vec<_> = thread::scope(|scope| {
        let audits = ledgers.iter().map(|(name, it)| scope.spawn(|| it.audit(name, &GIFTS, &get)));
        Vec::from_iter(audits).into_iter().flat_map(|it| it.join().unwrap().unwrap()).collect()
    });
    let given =
        json!(BTreeMap::from(GIFTS.map(|(item, each)| (item, each * ledgers.len() as u64))));
    let totals = &api.get("items")["totals"];
    faults
        .extend((*totals != given).then(|| format!("totals are {totals}, and should be {given}")));
    faults
}
