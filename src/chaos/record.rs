//! The world as its history tells it, read while the drill runs so that retention takes nothing.

use crate::operator::{Remote, list, text};
use anyhow::{Context, Result, ensure};
use everzone_world::{BlockPos, EntityId, Holder, Name};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::Duration,
};

/// History is read up to this long ago, by when every edit of that time has been sealed.
pub(super) const LAG: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// Of an entity: true or false.
    Exists,
    Block,
    Item(Name),
    Field(Name),
    /// Where a teleport put an entity. It moves on from there with no edit.
    Arrival,
}

pub(super) type Fact = (Holder, Part);

pub(super) fn describe((holder, part): Fact) -> String {
    let holder = match holder {
        Holder::Block(at) => format!("block {at}"),
        Holder::Entity(id) => format!("entity {id}"),
    };
    match part {
        Part::Exists => format!("the existence of {holder}"),
        Part::Block => holder,
        Part::Item(item) => format!("the {item} in {holder}"),
        Part::Field(field) => format!("the field {field} of {holder}"),
        Part::Arrival => format!("the place of {holder}"),
    }
}

#[derive(Default)]
pub(super) struct Record {
    /// The times between which it has been read, by the gateway's clock.
    span: [String; 2],
    pub edits: u64,
    pub crossings: u64,
    /// The [`hash`] of every value that edits gave each fact, in order.
    pub past: BTreeMap<Fact, Vec<u64>>,
    /// What each holder should be now, and the number of the edit that last changed it.
    pub present: BTreeMap<Holder, (u64, BTreeMap<Part, Value>)>,
    /// Each tick and zone in which a player's action made edits itself.
    pub actions: BTreeMap<(String, u64), BTreeSet<[u64; 2]>>,
    /// Edits that did not start from what the one before had left.
    pub breaks: Vec<String>,
}

/// Of an entry, or of one side of a transfer.
fn holder(named: &Value) -> Result<Holder> {
    Ok(match named.get("entity") {
        Some(id) => Holder::Entity(EntityId(text(id).parse()?)),
        None => Holder::Block(BlockPos::deserialize(&named["at"])?),
    })
}

pub(super) fn hash(value: &Value) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

fn lag() -> String {
    format!("{}ms", LAG.as_millis())
}

/// Shows `take` each page of history between two times, newest first.
fn read(remote: &Remote, [since, until]: [&str; 2], mut take: impl FnMut(Value)) -> Result<()> {
    let pair = |key: &str, value: &str| (key.to_owned(), value.to_owned());
    let mut query = vec![pair("since", since), pair("until", until)];
    while !query.is_empty() {
        query.push(pair("limit", "2000"));
        let page = remote.get("/api/history", &query)?;
        ensure!(page["partial"] == false, "zones {} did not answer", page["missing_zones"]);
        query = Vec::from_iter(page["next"].as_str().map(|cursor| pair("cursor", cursor)));
        take(page);
    }
    Ok(())
}

impl Record {
    pub fn start(remote: &Remote) -> Result<Self> {
        let page = remote.get(&format!("/api/history?limit=1&until={}", lag()), &[])?;
        Ok(Self { span: [(); 2].map(|()| text(&page["filter"]["until"])), ..Self::default() })
    }

    /// Reads the edits since the last call that succeeded.
    pub fn catch_up(&mut self, remote: &Remote) -> Result<()> {
        let mut pages = Vec::new();
        read(remote, [&self.span[1], &lag()], |page| pages.push(page))?;
        let is_whole = pages.iter().all(|page| page["past_horizon"] == false);
        ensure!(is_whole, "history expires before the drill can read it");
        self.span[1] = text(&pages[0]["filter"]["until"]);
        let mut entries = pages.iter().flat_map(|page| list(&page["entries"])).rev();
        entries.try_for_each(|it| self.enter(it).with_context(|| format!("cannot read {it}")))
    }

    /// How many edits history has now of those that were read, unless some have expired.
    pub fn count_again(&self, remote: &Remote) -> Result<Option<u64>> {
        let (mut edits, mut is_whole) = (0, true);
        read(remote, [&self.span[0], &self.span[1]], |page| {
            edits += list(&page["entries"]).len() as u64;
            is_whole &= page["past_horizon"] == false;
        })?;
        Ok(is_whole.then_some(edits))
    }

    pub fn enter(&mut self, entry: &Value) -> Result<()> {
        self.edits += 1;
        let name = |key| Name::deserialize(&entry[key]);
        match entry["kind"].as_str().unwrap_or_default() {
            "block" => self.change((holder(entry)?, Part::Block), entry, entry),
            "field" => self.change((holder(entry)?, Part::Field(name("field")?)), entry, entry),
            "move" => self.write((holder(entry)?, Part::Arrival), &entry["after"]),
            "items" => {
                for side in ["from", "to"].into_iter().filter_map(|side| entry.get(side)) {
                    self.change((holder(side)?, Part::Item(name("item")?)), side, entry);
                }
            }
            "block_entity" => self.forget_contents(holder(entry)?),
            kind @ ("spawn" | "despawn") => {
                let (entity, exists) = (holder(entry)?, kind == "spawn");
                self.forget_contents(entity);
                self.change(
                    (entity, Part::Exists),
                    &json!({"before": !exists, "after": exists}),
                    entry,
                );
            }
            kind => {
                // A crossing may be for an action that is then refused.
                self.crossings += u64::from(kind == "arrive");
                return Ok(());
            }
        }
        if let [Some(action), Some(tick), Some(zone)] =
            ["action", "tick", "zone"].map(|key| entry[key].as_u64())
            && entry["consequence"] != true
        {
            self.actions.entry((text(&entry["author"]), action)).or_default().insert([tick, zone]);
        }
        Ok(())
    }

    fn forget_contents(&mut self, holder: Holder) {
        let (edit, parts) = self.present.entry(holder).or_default();
        parts.retain(|part, _| matches!(part, Part::Exists | Part::Block));
        *edit = self.edits;
    }

    fn change(&mut self, fact @ (holder, part): Fact, change: &Value, entry: &Value) {
        let (edit, parts) = self.present.entry(holder).or_default();
        let (before, after) = (&change["before"], &change["after"]);
        *edit = self.edits;
        if let Some(left) = parts.insert(part, after.clone()).filter(|left| left != before) {
            let (what, zone, tick) = (describe(fact), &entry["zone"], &entry["tick"]);
            let when = format!("zone {zone} found {before} at tick {tick}");
            self.breaks.push(format!("{what} was left as {left}, but {when}"));
        }
        self.write(fact, after);
    }

    fn write(&mut self, fact: Fact, value: &Value) {
        self.past.entry(fact).or_default().push(hash(value));
    }
}
