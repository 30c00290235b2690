//! The world as its history tells it, read while the drill runs so that retention takes nothing.

use crate::operator::{Remote, list, text};
use anyhow::{Context, Result, ensure};
use everzone_world::{BlockPos, EntityId, Holder, Name};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, time::Duration};

/// History is read up to this long ago, by when every edit of that time has been sealed.
pub(super) const LAG: Duration = Duration::from_millis(500);
/// Ticks that are kept for one action. Those of its consequences may never end.
const TICKS_KEPT: usize = 8;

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
    /// The time up to which it has been read, by the gateway's clock.
    until: Option<String>,
    pub edits: u64,
    pub crossings: u64,
    /// Every value that edits gave each fact, in order.
    pub past: BTreeMap<Fact, Vec<Value>>,
    /// What each holder should be now, and the number of the edit that last changed it.
    pub present: BTreeMap<Holder, (u64, BTreeMap<Part, Value>)>,
    /// The ticks of the edits that came of each player's action.
    pub actions: BTreeMap<(String, u64), Vec<u64>>,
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

impl Record {
    /// Reads the edits since the last call that succeeded. The first call only notes the time.
    pub fn catch_up(&mut self, remote: &Remote) -> Result<()> {
        let pair = |key: &str, value: &str| (key.to_owned(), value.to_owned());
        let until = pair("until", &format!("{}ms", LAG.as_millis()));
        let Some(since) = &self.until else {
            let page = remote.get("/api/history", &[until, pair("limit", "1")])?;
            self.until = Some(text(&page["filter"]["until"]));
            return Ok(());
        };
        let (mut query, mut pages) = (vec![pair("since", since), until], Vec::new());
        while !query.is_empty() {
            query.push(pair("limit", "2000"));
            let page = remote.get("/api/history", &query)?;
            ensure!(page["partial"] == false, "zones {} did not answer", page["missing_zones"]);
            ensure!(page["past_horizon"] == false, "history expires before the drill can read it");
            query = Vec::from_iter(page["next"].as_str().map(|cursor| pair("cursor", cursor)));
            pages.push(page);
        }
        self.until = Some(text(&pages[0]["filter"]["until"]));
        let mut entries = pages.iter().flat_map(|page| list(&page["entries"])).rev();
        entries.try_for_each(|it| self.enter(it).with_context(|| format!("cannot read {it}")))
    }

    pub fn enter(&mut self, entry: &Value) -> Result<()> {
        self.edits += 1;
        let name = |key| Name::deserialize(&entry[key]);
        match entry["kind"].as_str().unwrap_or_default() {
            "block" => self.change((holder(entry)?, Part::Block), entry, entry),
            "field" => self.change((holder(entry)?, Part::Field(name("field")?)), entry, entry),
            "move" => self.write((holder(entry)?, Part::Arrival), entry["after"].clone()),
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
        if let (Some(action), Some(tick)) = (entry["action"].as_u64(), entry["tick"].as_u64()) {
            let ticks = self.actions.entry((text(&entry["author"]), action)).or_default();
            if ticks.len() < TICKS_KEPT && ticks.last() != Some(&tick) {
                ticks.push(tick);
            }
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
        // Nobody is shown a field's past, which may be large.
        if !matches!(part, Part::Field(_)) {
            self.write(fact, after.clone());
        }
    }

    fn write(&mut self, fact: Fact, value: Value) {
        self.past.entry(fact).or_default().push(value);
    }
}
