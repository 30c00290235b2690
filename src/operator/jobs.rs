//! Previews a job, asks, starts it and follows it.

use super::{Manner, Order, Remote, remote::Away, show};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use std::{
    io::{IsTerminal, stderr, stdin},
    time::{Duration, Instant},
};

const POLL: Duration = Duration::from_millis(100);
/// How long a job is followed through a restart of its keeper or of the gateway.
const ABSENCE: Duration = Duration::from_secs(60);

pub(super) fn is_over(job: &Value) -> bool {
    ["done", "cancelled", "failed"].iter().any(|state| job["state"] == *state)
}

pub(super) fn order(remote: &Remote, path: &str, Order { filter, manner }: &Order) -> Result<()> {
    let filter: serde_json::Map<_, _> =
        filter.parts().into_iter().map(|(key, value)| (key, value.into())).collect();
    ensure!(!filter.is_empty(), "the filter is empty; give one, such as --player NAME, or --all");
    run(remote, path, json!({"filter": filter}), manner)
}

pub(super) fn run(remote: &Remote, path: &str, mut body: Value, manner: &Manner) -> Result<()> {
    if !manner.yes && !manner.dry_run {
        body["dry_run"] = true.into();
        let preview = follow(remote, remote.post(path, &body)?)?;
        eprintln!("{}", show::job(&preview));
        check(&preview)?;
        confirm()?;
        // An age such as 2h would have moved on while the preview was read.
        if let Some(filter) = body.get_mut("filter") {
            *filter = preview["filter"].clone();
        }
    }
    body["dry_run"] = manner.dry_run.into();
    let job = remote.post(path, &body)?;
    let job = if manner.no_wait { job } else { follow(remote, job)? };
    manner.target.print(&job, show::job)?;
    check(&job)
}

fn check(job: &Value) -> Result<()> {
    ensure!(job["state"] != "failed", "{}", show::text(&job["error"]));
    ensure!(job["state"] != "cancelled", "job {} was cancelled", show::text(&job["id"]));
    Ok(())
}

fn confirm() -> Result<()> {
    eprint!("Go ahead? [y/N] ");
    let mut answer = String::new();
    stdin().read_line(&mut answer)?;
    if !stdin().is_terminal() {
        eprintln!();
    }
    let agrees = ["y", "yes"].contains(&&*answer.trim().to_lowercase());
    ensure!(agrees, "nothing was changed. Answer y, or pass --yes");
    Ok(())
}

/// Shows a bar on a terminal. Anywhere else it says only what the job waits for.
fn follow(remote: &Remote, mut job: Value) -> Result<Value> {
    let (id, is_watched) = (show::text(&job["id"]), stderr().is_terminal());
    let (mut said, mut heard) = (String::new(), Instant::now());
    let erase = if is_watched { "\r\x1b[2K" } else { "" };
    while !is_over(&job) {
        let waiting = show::waiting(&job);
        if waiting != said && !waiting.is_empty() {
            eprintln!("{erase}Job {id} waits: {waiting}. It goes on without you if you leave.");
        }
        if is_watched {
            eprint!("{erase}{}", show::progress(&job));
        }
        said = waiting;
        std::thread::sleep(POLL);
        match remote.get(&format!("/api/undos/{id}"), &[]) {
            Err(error) if error.is::<Away>() && heard.elapsed() < ABSENCE => {}
            news => {
                let advice = || format!("lost sight of the job; see `everzone undos {id}`");
                (job, heard) = (news.with_context(advice)?, Instant::now());
            }
        }
    }
    eprint!("{erase}");
    Ok(job)
}
