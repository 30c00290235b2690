//! Runs each benchmark beside its peer or baseline, and prints the ratio beside its target.

mod data;
mod edits;
mod herd;
mod history;
mod journal;
mod overload;
mod players;
mod poses;
mod queries;
mod recover;
mod replication;
mod report;
mod rig;
mod rows;
mod seek;
mod server;
mod undo;
mod walk;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Benchmark {
    /// With crowd-bytes
    Crowd,
    Sparse,
    Players,
    Journal,
    Recover,
    Undo,
    History,
    Seek,
    /// Backup, restore, verify and reshard
    Data,
    Queries,
    Poses,
    /// Polite players beside floods, stalls and storms
    Overload,
    #[value(hide = true)]
    BareSockets,
}

#[derive(Parser)]
struct Args {
    /// All of them by default
    benchmarks: Vec<Benchmark>,
    /// Multiplies the size of the work, to show how cost grows with it
    #[arg(long, default_value_t = 1.0)]
    scale: f64,
    /// Leaves out bevy_replicon and the baseline of undo, as for profiling
    #[arg(long)]
    alone: bool,
}

fn main() -> Result<()> {
    use Benchmark::*;
    let Args { mut benchmarks, scale, alone } = Args::parse();
    if benchmarks.is_empty() {
        benchmarks = vec![
            Crowd, Sparse, Players, Journal, Recover, Seek, Undo, History, Data, Queries, Poses,
            Overload,
        ];
    }
    rlimit::increase_nofile_limit(1 << 20)?;
    let scaled = |size: u64| (size as f64 * scale).round() as u64;
    benchmarks.into_iter().try_for_each(|benchmark| match benchmark {
        Crowd => replication::crowd(scaled(1800), alone),
        Sparse => replication::sparse(scaled(2000), alone),
        Players => players::run(scaled(2000)),
        Journal => journal::run(scaled(1000)),
        Recover => recover::run(scaled(10_000_000)),
        Seek => seek::run(scaled(1800)),
        Undo => undo::run(scaled(2_000_000), alone),
        History => history::run(scaled(15_000_000)),
        Queries => queries::run(),
        Poses => poses::run(scaled(64)),
        Data => data::run(scaled(10_000_000)),
        Overload => overload::run(scale),
        BareSockets => players::serve_bare(),
    })
}
