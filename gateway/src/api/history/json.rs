//! Entries, filters and jobs as the API shows them.

use everzone_protocol::history::{JobReport, Row, Stage, Work};
use everzone_world::{
    Account, Author, Data, EntityId, Entry, Filter, Holder, Presence, SlotChange, Totals, ZoneId,
    mend::{Conflict, job_of},
};
use serde_json::{Value, json};
use std::{
    collections::BTreeMap,
    time::{Duration, UNIX_EPOCH},
};

/// RFC 3339, in UTC.
pub fn time(ms: u64) -> String {
    /// The end of the year 9999, past which it has no form.
    const LAST_MS: u64 = 253_402_300_799_999;
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(ms.min(LAST_MS)))
        .to_string()
}

/// A name, and whose kind of name it is.
fn author(author: Author) -> (String, &'static str) {
    match author {
        Author::World => ("world".into(), "world"),
        Author::Player(account) => (account.to_string(), "player"),
        Author::Operator(name) => (name.to_string(), "operator"),
    }
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(object), Value::Object(more)) = (&mut object, more) {
        object.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
    }
    object
}

fn holder(holder: Holder) -> Value {
    match holder {
        Holder::Block(at) => json!({"at": at}),
        Holder::Entity(id) => json!({"entity": id}),
    }
}

/// With its times resolved, so that sending it again selects the same.
pub fn filter(filter: &Filter) -> Value {
    let mut parts = json!({
        "since": filter.since_ms.map(time),
        "until": filter.until_ms.map(time),
        "at": filter.near.map(|(at, _)| at),
        "radius": filter.near.map(|(_, radius)| radius),
        "cause": filter.cause,
        "block": filter.block,
        "item": filter.item,
        "all": (*filter == Filter::default()).then_some(true),
    });
    if let Some((name, kind)) = filter.author.map(author) {
        parts[kind] = name.into();
    }
    merged(json!({}), parts)
}

pub fn entry(zone: ZoneId, row: &Row, avatars: &BTreeMap<EntityId, Account>) -> Value {
    let (edit, (name, kind)) = (&row.edit, author(row.edit.blame.origin.author));
    let job = job_of(&edit.blame);
    let common = json!({
        "zone": zone,
        "tick": edit.address.tick,
        "seq": edit.address.seq,
        "time": time(edit.time_ms),
        "author": name,
        "author_kind": kind,
        "cause": edit.blame.cause,
        "at": edit.at,
        "undone": row.undone_by.is_some(),
    });
    let sometimes = json!({
        "action": (kind == "player").then_some(edit.blame.origin.action).filter(|&id| id > 0),
        "job": job.map(|job| job.to_string()),
        "undone_by": row.undone_by.map(|job| job.to_string()),
        "abandoned": row.abandoned.then_some(true),
    });
    merged(merged(common, sometimes), change(&edit.entry, avatars))
}

fn change(entry: &Entry, avatars: &BTreeMap<EntityId, Account>) -> Value {
    let slot = |SlotChange { holder: it, before, after }| {
        let player = if let Holder::Entity(id) = it { avatars.get(&id) } else { None };
        merged(holder(it), json!({"player": player, "before": before, "after": after}))
    };
    match entry {
        Entry::Block { before, after, .. } => {
            json!({"kind": "block", "before": before, "after": after})
        }
        Entry::BlockEntity { added, .. } => json!({"kind": "block_entity", "added": added}),
        &Entry::Items { item, from, to } => {
            let count = from.or(to).map(|slot| slot.before.abs_diff(slot.after));
            json!({"kind": "items", "item": item, "count": count, "from": from.map(slot), "to": to.map(slot)})
        }
        Entry::Field { holder: it, name, before, after, .. } => {
            let [before, after] = [before, after].map(|value| value.as_ref().map(Data::json));
            merged(
                holder(*it),
                json!({"kind": "field", "field": name, "before": before, "after": after}),
            )
        }
        Entry::Move { id, before, after, .. } => {
            let [before, after] = [before, after].map(|it| it.position.metres().to_array());
            json!({"kind": "move", "entity": id, "before": before, "after": after})
        }
        Entry::Entity { entity, before, after } => {
            let kind = match (before, after) {
                (Presence::Nowhere, _) => "spawn",
                (_, Presence::Nowhere) => "despawn",
                (Presence::Zone(_), _) => "arrive",
                (_, Presence::Zone(_)) => "depart",
                (_, Presence::Live) => "wake",
                (_, Presence::Saved) => "save",
            };
            let asset = entity.asset.as_ref().map(ToString::to_string);
            json!({"kind": kind, "entity": entity.id, "entity_kind": entity.kind, "asset": asset})
        }
        _ => json!({}),
    }
}

/// A count past 64 bits has no JSON form here.
fn inventory(totals: &Totals) -> Value {
    totals
        .0
        .iter()
        .map(|(item, &count)| (item.as_str(), count.min(u64::MAX.into()) as u64))
        .collect()
}

pub fn job(job: &JobReport) -> Value {
    let (kind, reverses) = match job.work {
        Work::Undo(_) => ("undo", None),
        Work::Redo(of) => ("redo", Some(of.to_string())),
        Work::Purge(_) => ("purge", None),
    };
    let state = match job.stage {
        stage if stage.is_over() => json!(stage),
        _ if !job.waiting.is_empty() => "pending".into(),
        Stage::Queued => "queued".into(),
        _ => "running".into(),
    };
    let conflict =
        |it: &Conflict| merged(holder(it.subject), json!({"by": it.by.map(|by| author(by).0)}));
    let waiting = job.waiting.iter().map(|(zone, why)| json!({"zone": zone, "reason": why}));
    json!({
        "id": job.id.to_string(),
        "kind": kind,
        "dry_run": job.dry_run,
        "operator": job.operator,
        "started": time(job.started_ms),
        "filter": filter(&job.filter),
        "state": state,
        "stage": job.stage,
        "waiting": waiting.collect::<Value>(),
        "error": job.error,
        "edits": job.tally.edits,
        "total_edits": job.total,
        "applied": job.tally.applied,
        "skipped": job.tally.skipped,
        "conflicts": job.tally.conflicts.iter().map(conflict).collect::<Value>(),
        "repaid": inventory(&job.repaid),
        "shortfall": inventory(&job.shortfall),
        "escrow": inventory(&job.escrow),
        "horizon": job.horizon_ms.map(time),
        "past_horizon": job.filter.reaches(job.horizon_ms),
        "reverses": reverses,
        "reversed_by": job.reversed_by.map(|id| id.to_string()),
    })
}
