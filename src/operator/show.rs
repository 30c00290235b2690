//! The API's answers as tables and sentences.

use serde_json::Value;

/// Conflicts that a job's summary lists.
const CONFLICTS: usize = 10;
const BAR: u64 = 30;

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A value without JSON's punctuation, and without what a terminal would obey.
pub(crate) fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.replace(char::is_control, "\u{fffd}"),
        Value::Array(parts) => parts.iter().map(text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

pub(crate) fn table<const N: usize>(
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = [heads.map(str::to_uppercase)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

pub(super) fn status(status: &Value) -> String {
    let zones = list(&status["zones"]);
    let heads = ["zone", "state", "tick", "players", "static", "dynamic", "chunks", "restarts"];
    let keys = [
        "id",
        "state",
        "tick",
        "players",
        "static_entities",
        "dynamic_entities",
        "loaded_chunks",
        "restarts",
    ];
    let mut out = table(heads, zones.iter().map(|zone| keys.map(|key| text(&zone[key]))));
    for zone in zones {
        let verb = if zone["state"] == "down" { "is down" } else { "says" };
        for problem in list(&zone["problems"]) {
            out += &format!("Zone {} {verb}: {}\n", zone["id"], text(problem));
        }
    }
    out.extend(zones.iter().filter(|zone| zone["state"] != "down").filter_map(recording));
    if !list(&status["undos"]).is_empty() {
        out = out + "\n" + &jobs(status);
    }
    out
}

/// Only one that holds its zone up.
fn recording(zone: &Value) -> Option<String> {
    let recording = &zone["recording"];
    let state = match &recording["paused_at"] {
        Value::Null => (recording["walled"] == true).then_some("walled".into())?,
        tick => format!("paused at tick {tick}"),
    };
    Some(format!("Zone {} is {state} by recording {}.\n", zone["id"], text(&recording["id"])))
}

/// With `more` of its keys, if they are given.
fn filter(filter: &Value, more: &[&str]) -> String {
    let keys = ["player", "operator", "at", "radius", "cause", "block", "item"];
    let given = keys.iter().chain(more).filter(|&&key| !filter[key].is_null());
    let parts: Vec<_> = given.map(|&key| format!("{key} {}", text(&filter[key]))).collect();
    if parts.is_empty() { "everything".into() } else { parts.join(", ") }
}

/// The filter with its time range, and a warning if history does not go back so far.
fn scope(answer: &Value) -> String {
    let end = |key, open: &str| answer["filter"][key].as_str().unwrap_or(open).to_owned();
    let (since, until) = (end("since", "the start of history"), end("until", "now"));
    let mut out = format!("{}, from {since} to {until} (UTC)\n", filter(&answer["filter"], &[]));
    if answer["past_horizon"] == true {
        let horizon = text(&answer["horizon"]);
        out +=
            &format!("History is incomplete up to {horizon}: edits have expired or been purged.\n");
    }
    out
}

fn missing(answer: &Value) -> String {
    let zones = text(&answer["missing_zones"]);
    if zones.is_empty() {
        zones
    } else {
        format!("This is partial: no answer from zone {zones}.\n")
    }
}

fn holder(holder: &Value) -> String {
    match (&holder["player"], &holder["entity"]) {
        (Value::Null, Value::Null) => format!("block {}", text(&holder["at"])),
        (Value::Null, entity) => format!("entity {}", text(entity)),
        (player, _) => text(player),
    }
}

fn change(entry: &Value) -> String {
    let [kind, before, after] = ["kind", "before", "after"].map(|key| text(&entry[key]));
    let side = |key, otherwise: &str| match &entry[key] {
        Value::Null => if entry["job"].is_null() { otherwise } else { "escrow" }.into(),
        slot => holder(slot),
    };
    let what = match &*kind {
        "block" => format!("{before} → {after}"),
        "block_entity" if entry["added"] == true => "block entity added".into(),
        "block_entity" => "block entity removed".into(),
        "items" => {
            let (from, to) = (side("from", "minted"), side("to", "burnt"));
            format!("{} {}: {from} → {to}", entry["count"], text(&entry["item"]))
        }
        "field" => {
            let (field, of) = (text(&entry["field"]), holder(entry));
            format!("{field} of {of}: {} → {}", entry["before"], entry["after"])
        }
        "move" => format!("{} moved from {before}", holder(entry)),
        _ => format!("{kind} {} {}", text(&entry["entity_kind"]), text(&entry["entity"])),
    };
    let notes = ["undone", "abandoned"].into_iter().filter(|note| entry[note] == true);
    notes.fold(what, |what, note| format!("{what} ({note})"))
}

pub(super) fn history(page: &Value) -> String {
    let entries = list(&page["entries"]);
    let row = |entry: &Value| {
        let [time, zone, author, cause, at] =
            ["time", "zone", "author", "cause", "at"].map(|key| text(&entry[key]));
        [time, zone, author, cause, at, change(entry)]
    };
    let mut out = format!("History of {}{}", scope(page), missing(page));
    out += &match entries {
        [] => "No edits match.\n".into(),
        _ => table(["time", "zone", "author", "cause", "at", "change"], entries.iter().map(row)),
    };
    if let Some(next) = page["next"].as_str() {
        out += &format!("There are more: raise --limit, or add --cursor {next}\n");
    }
    out
}

pub(super) fn jobs(answer: &Value) -> String {
    let row = |job: &Value| {
        let [id, started, kind, state, applied, skipped] =
            ["id", "started", "kind", "state", "applied", "skipped"].map(|key| text(&job[key]));
        let kind = if job["dry_run"] == true { kind + " (dry run)" } else { kind };
        let state = if job["reversed_by"].is_null() { state } else { "reversed".into() };
        [id, started, kind, state, applied, skipped, filter(&job["filter"], &["since", "until"])]
    };
    let heads = ["job", "started", "kind", "state", "applied", "skipped", "filter"];
    missing(answer)
        + &match list(&answer["undos"]) {
            [] => "There are no jobs.".into(),
            jobs => table(heads, jobs.iter().map(row)),
        }
}

pub(super) fn waiting(job: &Value) -> String {
    let reasons: Vec<_> = list(&job["waiting"]).iter().map(|it| text(&it["reason"])).collect();
    reasons.join("; ")
}

pub(super) fn progress(job: &Value) -> String {
    let [done, total] = ["edits", "total_edits"].map(|key| job[key].as_u64().unwrap_or(0));
    let bar = "#".repeat((done * BAR / total.max(done).max(1)) as usize);
    format!(
        "[{bar:.<width$}] {done} of {total} edits, {}",
        text(&job["stage"]),
        width = BAR as usize
    )
}

fn items(inventory: &Value) -> String {
    let slots = inventory.as_object().into_iter().flatten();
    slots.map(|(item, count)| format!("{count} {item}")).collect::<Vec<_>>().join(", ")
}

pub(super) fn job(job: &Value) -> String {
    let [id, kind, state] = ["id", "kind", "state"].map(|key| text(&job[key]));
    let (is_dry, is_purge) = (job["dry_run"] == true, kind == "purge");
    let title = if is_dry { "Dry run" } else { "Job" };
    let mut out = format!("{title} {id}: {kind} of {}", scope(job));
    let mut line = |label: &str, value: String| {
        if !value.is_empty() {
            out += &format!("  {label:12}{value}\n");
        }
    };
    line(
        "state",
        if super::jobs::is_over(job) { state } else { format!("{state} {}", progress(job)) },
    );
    line("waiting", waiting(job));
    line("error", text(&job["error"]));
    line("edits", text(&job["edits"]));
    if !is_purge {
        line("applied", text(&job["applied"]));
        line("skipped", text(&job["skipped"]));
    }
    let conflicts = list(&job["conflicts"]).iter().take(CONFLICTS);
    let more = job["skipped"].as_u64().unwrap_or(0).saturating_sub(conflicts.len() as u64);
    for conflict in conflicts {
        let why = match text(&conflict["by"]) {
            by if by.is_empty() => "holds items, or has changed since".into(),
            by => format!("has later work by {by}"),
        };
        line("", format!("{} {why}", holder(conflict)));
    }
    line("", if more > 0 { format!("and {more} more") } else { String::new() });
    ["repaid", "shortfall", "escrow"].into_iter().for_each(|key| line(key, items(&job[key])));
    line("reversed by", text(&job["reversed_by"]));
    if job["state"] == "done" && job["edits"] == 0 && job["applied"] == 0 {
        out += &format!("There is nothing to {kind}.\n");
    } else if !is_dry && !is_purge && job["state"] == "done" && job["reversed_by"].is_null() {
        out += &format!("To reverse it: everzone redo {id}\n");
    }
    out
}
