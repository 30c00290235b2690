//! Runs seeds of the simulator, or replays one.

use clap::Parser;
use everzone_sim::seeded::{self, Report};
use std::{ops::Range, process::ExitCode};

/// Runs a whole cluster on virtual time, with faults chosen by a seed, and checks its promises.
#[derive(Parser)]
struct Arguments {
    /// The seeds from A up to, but not including, B
    #[arg(long, value_name = "A..B", value_parser = range, default_value = "0..100")]
    seeds: Range<u64>,
    /// Replay one seed, and print all that happens
    #[arg(long, conflicts_with = "seeds")]
    seed: Option<u64>,
}

fn range(text: &str) -> Result<Range<u64>, &'static str> {
    let parse = |(a, b): (&str, &str)| Some(a.parse().ok()?..b.parse().ok()?);
    let range = text.split_once("..").and_then(parse);
    range.filter(|range| !range.is_empty()).ok_or("give two rising numbers, such as 0..100")
}

fn main() -> ExitCode {
    let Arguments { seeds, seed } = Arguments::parse();
    let (mut total, mut passes, mut failures) = (Report::default(), 0, 0);
    for each in seed.map_or(seeds.start..=seeds.end - 1, |seed| seed..=seed) {
        match seeded::run(each, seed.is_some()) {
            Ok(report) => {
                total.add(report);
                passes += 1;
            }
            Err(failure) => {
                eprintln!("{failure}");
                failures += 1;
            }
        }
    }
    println!("{passes} seeds passed and {failures} failed: {total}");
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
