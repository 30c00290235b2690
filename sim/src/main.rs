//! Runs the simulator's seeds or its drills, or replays one seed.

use clap::Parser;
use everzone_sim::{Report, seeded, steps};
use std::{
    num::NonZero,
    ops::RangeInclusive,
    process::ExitCode,
    sync::{Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Between two lines of progress.
const PROGRESS: Duration = Duration::from_secs(10);

/// Runs a whole cluster on virtual time, with faults chosen by a seed, and checks its promises.
#[derive(Parser)]
struct Arguments {
    /// The seeds from A up to, but not including, B
    #[arg(long, value_name = "A..B", value_parser = range, default_value = "0..1000")]
    seeds: RangeInclusive<u64>,
    /// Replay one seed, and print all that happens
    #[arg(long, conflicts_with = "seeds")]
    seed: Option<u64>,
    /// Instead of seeds, fail every step of a crossing, an undo, a resume, a match and a backup
    #[arg(long, conflicts_with_all = ["seeds", "seed"])]
    steps: bool,
    /// How many to run at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZero<u8>>,
}

fn range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let parse =
        |(a, b): (&str, &str)| Some(a.parse().ok()?..=b.parse::<u64>().ok()?.checked_sub(1)?);
    let range = text.split_once("..").and_then(parse);
    range.filter(|range| !range.is_empty()).ok_or("give two rising numbers, such as 0..100")
}

fn main() -> ExitCode {
    let Arguments { seeds, seed, steps, jobs } = Arguments::parse();
    let jobs =
        jobs.map(Into::into).or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    if seed.is_none() {
        // A failure is printed with its cause, and some faults are panics.
        std::panic::set_hook(Box::new(|_| {}));
    }
    if steps {
        return run_all("drills", steps::drills().into_iter(), jobs, |drill| drill.run(0, 1));
    }
    let run = |each| seeded::run(each, seed.is_some()).map_err(|failure| failure.to_string());
    run_all("seeds", seed.map_or(seeds, |seed| seed..=seed), jobs, run)
}

/// Prints failures and progress to stderr, and the totals to stdout.
fn run_all<T>(
    what: &str,
    all: impl Iterator<Item = T> + Send,
    jobs: usize,
    run: impl Fn(T) -> Result<Report, String> + Sync,
) -> ExitCode {
    let (count, all, run) = (all.size_hint().0, &Mutex::new(all), &run);
    let next = || all.lock().expect("nothing panics with it").next();
    let (mut total, mut passes, mut failures) = (Report::default(), 0u64, 0u64);
    thread::scope(|scope| {
        let (sender, outcomes) = mpsc::channel();
        for sender in vec![sender; jobs] {
            scope.spawn(move || std::iter::from_fn(next).for_each(|it| _ = sender.send(run(it))));
        }
        let (began, mut due) = (Instant::now(), PROGRESS);
        for outcome in outcomes {
            match outcome {
                Ok(report) => {
                    total.add(report);
                    passes += 1;
                }
                Err(failure) => {
                    eprintln!("{failure}");
                    failures += 1;
                }
            }
            let elapsed = began.elapsed();
            if elapsed >= due {
                let (done, seconds) = (passes + failures, elapsed.as_secs());
                eprintln!("{done} of {count} {what} in {seconds} s, {failures} failed");
                due = elapsed + PROGRESS;
            }
        }
    });
    println!("{passes} {what} passed and {failures} failed: {total}");
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
