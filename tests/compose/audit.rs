//! Compares the world, as the HTTP API shows it, with what the bots were promised.

use crate::{
    api::Api,
    crowd::{GIFTS, Ledgers},
};
use everzone_sandbox::bots::Ledger;
use everzone_world::BlockPos;
use serde_json::{Value, json};
use std::{collections::BTreeMap, thread};

/// Every difference, each starting with a word for its kind.
pub fn audit(api: &Api, ledgers: &Ledgers) -> Vec<String> {
    let mut faults: Vec<_> = thread::scope(|scope| {
        let start = |(name, ledger)| scope.spawn(move || audit_player(api, name, ledger));
        let audits: Vec<_> = ledgers.iter().map(|(name, it)| (&**name, it)).map(start).collect();
        audits.into_iter().flat_map(|audit| audit.join().unwrap()).collect()
    });
    let given = BTreeMap::from(GIFTS.map(|(item, count)| (item, count * ledgers.len() as i64)));
    faults.extend(differ("totals", &api.get("items")["totals"], json!(given)));

    let count = |of: fn(&Ledger) -> usize| ledgers.values().map(of).sum::<usize>();
    let (blocks, chests) = (count(|it| it.blocks.len()), count(|it| it.chests.len()));
    println!("audited      {blocks} blocks and {chests} chests");
    faults
}

fn audit_player(api: &Api, name: &str, ledger: &Ledger) -> Vec<String> {
    let read = |BlockPos([x, y, z])| api.get(&format!("blocks?x={x}&y={y}&z={z}"));
    let mut faults = Vec::new();
    for (&at, block) in &ledger.blocks {
        faults.extend(differ(&format!("block {at}"), &read(at)["block"], json!(block)));
    }
    for (&at, items) in &ledger.chests {
        faults.extend(differ(&format!("chest {at}"), &read(at)["inventory"], json!(items)));
    }

    let mut held = ledger.inventory.clone();
    GIFTS.into_iter().for_each(|(item, count)| *held.entry(item).or_default() += count);
    held.retain(|_, count| *count != 0);
    let player = api.get(&format!("players/{name}"));
    faults.extend(differ(&format!("inventory of {name}"), &player["inventory"], json!(held)));

    let slices = |zone| api.get(&format!("zones/{zone}/slices"));
    let scores = (0..4).filter_map(|zone| slices(zone)["match-score"]["scores"][name].as_u64());
    let score = json!(scores.sum::<u64>());
    faults.extend(differ(&format!("score of {name}"), &score, json!(ledger.placements)));
    faults
}

fn differ(what: &str, found: &Value, promised: Value) -> Option<String> {
    (*found != promised).then(|| format!("{what} is {found}, and should be {promised}"))
}
