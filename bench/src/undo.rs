//! `undo`: two million block edits undone while 200 bots play.

mod server;

use crate::{
    edits::Editor,
    report::{Target, figure, median, verdict},
    rows::{self, Body, INSERT, START_MS},
};
use anyhow::{Result, ensure};
use everzone_protocol::history::{Inquiry, Stage, Work};
use everzone_world::{Account, Author, Filter, Name};
use server::{Server, TICK};
use std::time::Instant;

const ROUNDS: usize = 3;
/// As many as Everzone mends in a tick.
const ROWS_PER_COMMIT: u64 = 45_000;

pub fn run(edits: u64, alone: bool) -> Result<()> {
    let (mut ours, mut theirs, mut ticks) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        theirs.extend((!alone).then(|| baseline(edits)).transpose()?);
        let (seconds, ticks_ms) = measure(edits)?;
        ours.push(seconds);
        ticks.extend(ticks_ms);
    }
    let ours = median(ours);
    figure("undo", "Everzone, seconds", ours);
    if let Some(theirs) = (!alone).then(|| median(theirs)) {
        figure("undo", "indexed rows, seconds", theirs);
        verdict("undo", "times faster", theirs / ours, Target::AtLeast(5.0));
    }
    let (slowest, half) = (ticks.iter().copied().fold(0.0, f64::max), TICK.as_secs_f64() * 500.0);
    let late = ticks.iter().filter(|&&ms| ms > half).count();
    figure("undo", &format!("ticks over half their budget, of {}", ticks.len()), late as f64);
    figure("undo", "median tick meanwhile, ms", median(ticks));
    verdict("undo", "slowest tick of all rounds, ms", slowest, Target::AtMost(half));
    Ok(())
}

/// Seconds from the request until the job is done, and the length of each tick meanwhile.
fn measure(edits: u64) -> Result<(f64, Vec<f64>)> {
    let (folder, griefer) =
        (tempfile::tempdir()?, "griefer".parse::<Account>().expect("a valid name"));
    let mut editor = Editor::new(folder.path())?;
    editor.authors.iter_mut().zip(0..).for_each(|(author, nth)| *author = (griefer, nth * edits));
    (0..edits / 1000).try_for_each(|_| editor.edit_blocks(1000))?;
    drop(editor);

    let mut server = Server::start(folder.path())?;
    let work = Work::Undo(Filter { author: Some(Author::Player(griefer)), ..Filter::default() });
    let start = Inquiry::Start { operator: Name::new("admin"), work: work.into(), dry_run: false };
    let began = Instant::now();
    server.ticks_ms.clear();
    let mut job = server.ask(start)?;
    while !job.stage.is_over() {
        job = server.ask(Inquiry::Job(job.id))?;
    }
    let (seconds, ticks_ms) = (began.elapsed().as_secs_f64(), std::mem::take(&mut server.ticks_ms));
    ensure!(
        (job.stage, job.tally.edits) == (Stage::Done, edits / 1000 * 1000),
        "the job is {job:?}"
    );
    server.check_only_bots_built()?;
    Ok((seconds, ticks_ms))
}

/// Selects each of an author's rows, marks it and logs its reverse. It has no world to change.
fn baseline(edits: u64) -> Result<f64> {
    let folder = tempfile::tempdir()?;
    let db = rows::fill(&folder.path().join("rows.db"), edits, 1)?;
    let mut select = db.prepare(
        "SELECT id, ts, chunk, body FROM edits WHERE author = 0 AND ts <= ? AND NOT undone
         ORDER BY ts DESC LIMIT ?",
    )?;
    let (mut mark, mut log) =
        (db.prepare("UPDATE edits SET undone = 1 WHERE id = ?")?, db.prepare(INSERT)?);
    let (began, now_ms, mut undone) = (Instant::now(), START_MS + edits, 0);
    let mut until_ms = now_ms;
    while undone < edits {
        let read = |row: &rusqlite::Row| <(u64, u64, u64, Body)>::try_from(row);
        let rows =
            select.query_map([until_ms, ROWS_PER_COMMIT], read)?.collect::<Result<Vec<_>, _>>()?;
        ensure!(!rows.is_empty(), "the baseline has lost rows");
        db.execute_batch("BEGIN")?;
        for (id, time_ms, chunk, body) in rows {
            mark.execute([id])?;
            log.execute((now_ms + undone / 1000, 1, chunk, "undo", body))?;
            (until_ms, undone) = (time_ms, undone + 1);
        }
        db.execute_batch("COMMIT")?;
    }
    Ok(began.elapsed().as_secs_f64())
}
