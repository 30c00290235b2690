//! Compares three accounts that must agree: the bots' ledger, history, and the world itself.

use super::{
    ledger::{Page, Witness},
    programs::{output, this_program},
    record::{Part, Record, describe, hash},
};
use crate::operator::{Absent, Remote};
use anyhow::{Result, anyhow};
use everzone_client::bots::Bot;
use everzone_world::{BlockPos, Holder, ZoneId};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, thread};

/// A read waits for its zone's next tick, so many go at once.
const READERS: usize = 32;

pub(super) fn unless_absent(answer: Result<Value>) -> Result<Option<Value>> {
    match answer {
        Err(error) if error.is::<Absent>() => Ok(None),
        answer => answer.map(Some),
    }
}

pub(super) fn in_parallel<T: Send, U: Send>(
    things: &mut [T],
    check: impl Fn(&mut T) -> Result<Vec<U>> + Sync,
) -> Result<Vec<U>> {
    let (shares, check) = (things.chunks_mut(things.len().div_ceil(READERS).max(1)), &check);
    let found = thread::scope(|scope| {
        let readers =
            shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter_mut().map(check))));
        let readers = Vec::from_iter(readers).into_iter();
        readers
            .flat_map(|it| it.join().expect("an audit does not panic"))
            .collect::<Result<Vec<_>>>()
    });
    Ok(found?.into_iter().flatten().collect())
}

/// Every action took effect once if it was acknowledged, and never if it was refused. Every edit
/// that the bot was shown is in history, in that order.
pub(super) fn ledger_against_history(page: &Page, record: &Record) -> Vec<String> {
    let (name, mut findings) = (&page.name, Vec::new());
    let its_actions = record.actions.range((name.clone(), 0)..=(name.clone(), u64::MAX));
    for (&(_, id), effects) in its_actions {
        let ticks = Vec::from_iter(effects.iter().map(|[tick, _zone]| *tick));
        let answer = match page.answers.get(id as usize - 1) {
            Some(Ok(tick)) if ticks != [tick.0] => format!("acknowledged at tick {}", tick.0),
            Some(Err(_)) => "refused".into(),
            _ => continue,
        };
        findings.push(format!("action {id} of {name} was {answer}, but made edits at {ticks:?}"));
    }
    for (&fact, values) in &page.shown {
        let mut past = record.past.get(&fact).into_iter().flatten();
        // An avatar may be made with a field, which takes no edit.
        let mut values = values.iter().skip(usize::from(matches!(fact.1, Part::Field(_))));
        if let Some(lost) = values.find(|value| !past.any(|&it| it == hash(value))) {
            findings.push(format!(
                "{name} was shown {} as {lost}, which history has lost",
                describe(fact)
            ));
        }
    }
    findings
}

fn differences(holder: Holder, parts: &BTreeMap<Part, Value>, found: Option<Value>) -> Vec<String> {
    // A player in a match is shown with the avatar that they have there.
    if found
        .as_ref()
        .and_then(|it| ZoneId::deserialize(&it["zone"]).ok())
        .is_some_and(ZoneId::is_match)
    {
        return Vec::new();
    }
    let (exists, found) = (found.is_some(), found.unwrap_or_default());
    let differ = |(&part, expected): (&Part, &Value)| {
        let value = match part {
            Part::Exists => json!(exists),
            Part::Block => found["block"].clone(),
            Part::Item(item) => json!(found["inventory"][item.as_str()].as_u64().unwrap_or(0)),
            Part::Field(field) => found["fields"][field.as_str()].clone(),
            Part::Arrival => return None,
        };
        let what = describe((holder, part));
        (value != *expected)
            .then(|| format!("{what} is {value}, but its last edit left {expected}"))
    };
    parts.iter().filter_map(differ).collect()
}

/// Everything that was edited is as its last edit left it. A finding holds only if that is still
/// its holder's last edit, so each comes with its holder.
pub(super) fn history_against_world(
    record: &Record,
    remote: &Remote,
) -> Result<Vec<(Holder, String)>> {
    in_parallel(&mut Vec::from_iter(&record.present), |&mut (&holder, (_, parts))| {
        let path = match holder {
            Holder::Block(BlockPos([x, y, z])) => format!("/api/blocks?x={x}&y={y}&z={z}"),
            Holder::Entity(id) => format!("/api/entities/{id}"),
        };
        let found = unless_absent(remote.get(&path, &[]))?;
        Ok(differences(holder, parts, found).into_iter().map(|it| (holder, it)).collect())
    })
}

/// What each of the game's bots checks for itself.
pub(super) fn bots_against_world(bots: &mut [Witness], remote: &Remote) -> Result<Vec<String>> {
    let get = |path: &str| remote.get(path, &[]).map_err(|error| format!("{path}: {error}"));
    in_parallel(bots, |bot| bot.audit(&get).map_err(|error| anyhow!(error)))
}

/// Backs the world up and verifies that: one cut, in which every entity is in one place and each
/// item's total is what was minted less what was burnt. Gives the totals.
pub(super) fn journals(url: &str, token: &str) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    output(this_program(token)?.args(["backup", "--url", url, "--to"]).arg(folder.path()))?;
    let verified =
        output(this_program(token)?.args(["verify", "--json", "--data"]).arg(folder.path()))?;
    Ok(serde_json::from_str::<Value>(&verified)?["world"]["totals"].take())
}

#[cfg(test)]
mod tests {
    use super::*;
    use everzone_world::Tick;

    const AT: Holder = Holder::Block(BlockPos([1, 2, 3]));

    /// Of edits to one block, each as its action, tick, before and after.
    fn record(edits: &[(u64, u64, &str, &str)]) -> Record {
        let mut record = Record::default();
        for (action, tick, before, after) in edits {
            let entry = json!({
                "kind": "block", "at": [1, 2, 3], "zone": 0, "author": "ada",
                "consequence": *before == "fire", "action": action, "tick": tick, "before": before, "after": after,
            });
            record.enter(&entry).unwrap();
        }
        record
    }

    fn page(answers: &[Result<u64, &str>], shown: &[&str]) -> Page {
        let mut page = Page::default();
        page.name = "ada".into();
        page.answers = answers.iter().map(|it| it.map(Tick).map_err(String::from)).collect();
        shown.iter().for_each(|block| page.show((AT, Part::Block), json!(block)));
        page
    }

    #[test]
    fn each_broken_promise_is_a_finding() {
        let sound = record(&[(1, 5, "air", "tnt"), (2, 6, "tnt", "fire"), (2, 9, "fire", "air")]);
        let findings = |page, record| ledger_against_history(&page, record).join("; ");
        assert_eq!(findings(page(&[Ok(5), Ok(6)], &["tnt", "air"]), &sound), "");
        assert_eq!(
            findings(page(&[Ok(5), Ok(9)], &[]), &sound),
            "action 2 of ada was acknowledged at tick 9, but made edits at [6]"
        );
        assert_eq!(
            findings(page(&[Err("no")], &[]), &sound),
            "action 1 of ada was refused, but made edits at [5]"
        );
        assert_eq!(
            findings(page(&[], &["tnt", "air", "tnt"]), &sound),
            r#"ada was shown block [1, 2, 3] as "tnt", which history has lost"#
        );

        let twice = record(&[(1, 5, "air", "tnt"), (1, 8, "tnt", "air")]);
        assert_eq!(
            findings(page(&[Ok(5)], &[]), &twice),
            "action 1 of ada was acknowledged at tick 5, but made edits at [5, 8]"
        );

        assert_eq!(sound.breaks, [""; 0]);
        assert_eq!(
            record(&[(1, 5, "air", "tnt"), (2, 6, "air", "wood")]).breaks,
            [r#"block [1, 2, 3] was left as "tnt", but zone 0 found "air" at tick 6"#]
        );

        let world = |block| differences(AT, &sound.present[&AT].1, Some(json!({"block": block})));
        assert_eq!(world("air"), [""; 0]);
        assert_eq!(world("fire"), [r#"block [1, 2, 3] is "fire", but its last edit left "air""#]);
    }
}
