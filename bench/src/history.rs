//! `history`: the size of 15 million edits, and the first page of a lookup in them.

use crate::{
    edits::{Editor, plan},
    report::{Target, figure, median, verdict},
    rows::{self, Body, START_MS},
};
use anyhow::{Result, bail, ensure};
use everzone_journal::{Done, Errand, Finding, Found, Hit, Job, Journal, Progress, Read, Scan};
use everzone_world::{Author, BlockPos, Filter, Random};
use std::time::Instant;

const PAGE: usize = 100;
const LOOKUPS: usize = 21;
const TICK_MS: f64 = 50.0;

pub fn run(edits: u64) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let mut editor = Editor::new(folder.path())?;
    (0..edits / 1000).try_for_each(|_| editor.edit_blocks(1000))?;
    let authors = std::mem::take(&mut editor.authors);
    drop(editor);
    let ours = everzone_journal::path(folder.path(), plan()?.zone);
    let history: u64 = rusqlite::Connection::open(&ours)?.query_row(
        "SELECT sum(pgsize) FROM dbstat WHERE name LIKE 'history%'",
        [],
        |row| row.get(0),
    )?;
    let theirs = folder.path().join("rows.db");
    let db = rows::fill(&theirs, edits, authors.len() as u64)?;
    let sizes = [ours.metadata()?.len(), history, theirs.metadata()?.len()];
    let [whole, history, rows] = sizes.map(|bytes| bytes as f64 / edits as f64);
    figure("history", "indexed rows, bytes an edit", rows);
    figure("history", "Everzone, bytes an edit in history's tables", history);
    figure("history", "Everzone, bytes an edit with the world's blocks too", whole);
    verdict("history", "times smaller, history alone", rows / history, Target::AtLeast(10.0));

    let (mut journal, _) = Found::in_folder(folder.path(), &plan()?)?.open()?;
    let (all, mut random) = (Filter::default, Random::keyed([3]));
    for kind in ["player", "place", "block", "time"] {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..LOOKUPS {
            let (author, chunk) = (random.below(authors.len() as u64), random.below(4096));
            let until_ms = START_MS + 5000 + random.below(edits / 20);
            let at = BlockPos([1024, 48, 1024].map(|limit| random.below(limit) as i32));
            let (filter, sql) = match kind {
                "player" => (
                    Filter { author: Some(Author::Player(authors[author as usize].0)), ..all() },
                    format!("author = {author} ORDER BY ts DESC LIMIT {PAGE}"),
                ),
                "place" => (
                    Filter { near: Some((at, 8)), ..all() },
                    format!("chunk = {chunk} ORDER BY ts DESC LIMIT {PAGE}"),
                ),
                // A block has less than a page of edits, so all of history is searched.
                "block" => (Filter { near: Some((at, 0)), ..all() }, format!("chunk = {chunk}")),
                // Rows are in order of time, so a row's id stands in for a third index.
                _ => (
                    Filter { until_ms: Some(until_ms), ..all() },
                    format!("id < {} ORDER BY id DESC LIMIT {PAGE}", (until_ms - START_MS) * 20),
                ),
            };
            let began = Instant::now();
            let hits = first_page(&mut journal, &filter)?;
            ours.push(began.elapsed().as_secs_f64() * 1e3);
            let fits = |(edit, _): &Hit| {
                filter.covers(edit.at)
                    && filter.overlaps(edit.time_ms, edit.time_ms)
                    && filter.author.is_none_or(|author| author == edit.blame.origin.author)
            };
            ensure!(hits.iter().all(fits), "a lookup by {kind} found the wrong edits");
            ensure!(hits.len() == PAGE || filter.near.is_some(), "a page by {kind} is short");

            let began = Instant::now();
            let mut select = db.prepare(&format!("SELECT body FROM edits WHERE {sql}"))?;
            select.query_map([], |row| row.get(0))?.collect::<Result<Vec<Body>, _>>()?;
            theirs.push(began.elapsed().as_secs_f64() * 1e3);
        }
        let slowest = ours.iter().copied().fold(0.0, f64::max);
        figure("history", &format!("indexed rows, median ms by {kind}"), median(theirs));
        figure("history", &format!("Everzone, median ms by {kind}"), median(ours));
        verdict("history", &format!("slowest ms by {kind}"), slowest, Target::AtMost(TICK_MS));
    }
    Ok(())
}

/// Step by step, as a zone asks for it.
fn first_page(journal: &mut Journal, filter: &Filter) -> Result<Vec<Hit>> {
    let mut errand =
        Errand::Scan(Scan::lookup(Default::default(), filter.clone(), None, PAGE).into());
    loop {
        let done = journal.run(vec![Job::Read(Read::History { ticket: 0, errand })])?.pop();
        let Some(Done::History(findings)) = done else { bail!("the journal did not answer") };
        match findings.progress {
            Progress::Unfinished(rest) => errand = rest,
            Progress::Found(Finding::Hits(hits)) => return Ok(hits),
            other => bail!("a lookup came back as {other:?}"),
        }
    }
}
