//! `journal`: edits made durable and searchable, beside one autocommit insert for each.

use crate::{
    edits::{Editor, plan},
    report::{Target, figure, median, verdict},
};
use anyhow::{Context, Result, ensure};
use everzone_journal::{Done, Found, Job, Read};
use everzone_world::{Author, Filter, World};
use rusqlite::Connection;
use std::{collections::BTreeSet, time::Instant};

const ROUNDS: usize = 3;
/// Enough for many snapshots, sealed segments and folded regions to count.
const EDITS: u64 = 2_000_000;
const BASELINE_EDITS: u64 = 50_000;

type Edit = fn(&mut Editor, u64) -> Result<()>;

pub fn run(per_commit: u64) -> Result<()> {
    let kinds: [(&str, Edit); 2] =
        [("entity mutations", Editor::edit_entities), ("block edits", Editor::edit_blocks)];
    let (mut normal, mut full, mut ours) = (Vec::new(), Vec::new(), [Vec::new(), Vec::new()]);
    for _ in 0..ROUNDS {
        normal.push(baseline("NORMAL", BASELINE_EDITS)?);
        full.push(baseline("FULL", BASELINE_EDITS / 10)?);
        for (runs, (_, edit)) in ours.iter_mut().zip(kinds) {
            runs.push(measure(edit, per_commit)?);
        }
    }
    let normal = median(normal);
    figure("journal", "an insert for each at NORMAL, edits a second", normal);
    figure("journal", "an insert for each at FULL, edits a second", median(full));
    for (runs, (kind, _)) in ours.iter().zip(kinds) {
        let rate = median(runs.iter().map(|&(rate, _)| rate));
        figure("journal", &format!("Everzone at FULL, {kind} a second"), rate);
        figure("journal", &format!("Everzone, bytes on disk for each of the {kind}"), runs[0].1);
        verdict(
            "journal",
            &format!("times the NORMAL rate, {kind}"),
            rate / normal,
            Target::AtLeast(10.0),
        );
    }
    Ok(())
}

/// Edits a second by the wall clock, on one thread, and the file's bytes for each.
fn measure(edit: Edit, per_commit: u64) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let mut editor = Editor::new(folder.path())?;
    let (commits, began) = (EDITS / per_commit.max(1000), Instant::now());
    (0..commits).try_for_each(|_| edit(&mut editor, per_commit))?;
    let (edits, seconds) = ((commits * per_commit) as f64, began.elapsed().as_secs_f64());

    let (digest, (author, actions)) = (editor.world.census().durable_digest(), editor.authors[0]);
    drop(editor);
    let bytes = everzone_journal::path(folder.path(), plan()?.zone).metadata()?.len();
    let (mut journal, recovered) = Found::in_folder(folder.path(), &plan()?)?.open()?;
    let mut census = World::new(plan()?, recovered.stored).census();
    let read = Job::Read(Read::Census { ticket: 0, loaded: BTreeSet::new() });
    if let Done::Census(_, chunks) = journal.run(vec![read])?.pop().context("no census")? {
        census.add(&chunks);
    }
    ensure!(census.durable_digest() == digest, "the journal does not hold the world");
    let filter = Filter { author: Some(Author::Player(author)), ..Filter::default() };
    let found = journal.history(&filter, None, usize::MAX)?;
    ensure!(
        found.iter().rev().map(|it| it.blame.origin.action).eq(1..=actions),
        "history has gaps"
    );
    Ok((edits / seconds, bytes as f64 / edits))
}

/// The plain design: a row of state for each edit, with no history, index or checksum.
fn baseline(synchronous: &str, edits: u64) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let db = Connection::open(folder.path().join("plain.db"))?;
    db.execute_batch(&format!(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = {synchronous};
         CREATE TABLE entity_mutations(seq INTEGER PRIMARY KEY AUTOINCREMENT, op TEXT,
             slot_idx INTEGER, global_id INTEGER, entity BLOB, ts INTEGER)"
    ))?;
    let (sql, began) =
        ("INSERT INTO entity_mutations VALUES (NULL, ?, ?, ?, ?, ?)", Instant::now());
    for n in 0..edits {
        db.execute(sql, ("payload_update", n * 7 % 1800, n, [n as u8; 96], 1_800_000_000_000 + n))?;
    }
    Ok(edits as f64 / began.elapsed().as_secs_f64())
}
