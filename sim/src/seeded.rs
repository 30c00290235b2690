//! One number chooses a sandbox world, what its players do, and what goes wrong.

mod director;
mod matchmaker;
mod moderator;
mod storm;
mod workload;

pub use storm::Storm;

use crate::{Cluster, Options, Report};
use everzone_protocol::play::Encoding;
use everzone_sandbox::{Config, Sandbox, Terrain};
use fastrand::Rng;
use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};
use workload::Workload;

/// One seed in this many is long.
const LONG: u32 = 1000;

/// A broken promise, or a panic in a zone or gateway.
#[derive(Clone, Debug)]
pub struct Failure {
    pub seed: u64,
    pub reason: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { seed, reason } = self;
        writeln!(f, "seed {seed} fails: {reason}")?;
        write!(f, "replay it with: cargo run --release -p everzone-sim -- --seed {seed}")
    }
}

/// With `trace`, it prints what happens to stdout.
pub fn run(seed: u64, trace: bool) -> Result<Report, Failure> {
    run_with(seed, trace, |_| {})
}

/// The same, after `prepare` has had its way with the new cluster.
pub fn run_with(
    seed: u64,
    trace: bool,
    prepare: impl FnOnce(&mut Cluster),
) -> Result<Report, Failure> {
    attempt(|| play(seed, trace, prepare)).map_err(|reason| Failure { seed, reason })
}

/// An error is the message of a panic.
pub(crate) fn attempt<T>(run: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(run)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic with no message").into()
    })
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn world(seed: u64, trace: bool, is_long: bool, random: &mut Rng) -> Cluster {
    let is_large = is_long || random.u8(..32) == 0;
    let terrain = if is_large && random.bool() { Terrain::Hills } else { Terrain::Flat };
    let config = Config { terrain, humanoid: random.bool() };
    let options = Options {
        seed,
        size_m: pick(random, if is_large { &[64, 96, 128] } else { &[32, 32, 32, 48] }),
        zones: pick(random, if is_large { &[2, 3, 4, 4] } else { &[2, 2, 2, 2, 3, 3, 4] }),
        gateways: random.usize(1..=2 + usize::from(is_large)),
        view_cells: if is_large { random.i32(1..=2) } else { 1 },
        logout_grace_s: random.u64(0..=if is_long { 3 } else { 1 }),
        encodings: if random.u8(..4) == 0 { &Encoding::ALL } else { &[Encoding::Cbor] },
        trace,
        ..Options::default()
    };
    let cluster = Cluster::new::<Sandbox>(config, options.clone());
    cluster.trace(format_args!("{config:?} {options:?}"));
    cluster
}

/// Each round is a storm of faults, then a calm in which the cluster must converge.
fn play(seed: u64, trace: bool, prepare: impl FnOnce(&mut Cluster)) -> Report {
    // The generator's first numbers are alike for seeds that are.
    let random = &mut Rng::with_seed(seed).fork();
    let is_long = random.u32(..LONG) == 0;
    let cluster = &mut world(seed, trace, is_long, random);
    prepare(cluster);
    let mut workload = Workload::new(cluster, random, is_long);
    let rounds = if is_long { 3 } else { pick(random, &[1, 1, 1, 1, 1, 1, 1, 2]) };
    for _ in 0..rounds {
        let length_ms = random.u64(if is_long { 5000..20_000 } else { 800..2000 });
        let (mut storm, end_ms) = (Storm::new(random, length_ms), cluster.now_ms() + length_ms);
        while cluster.now_ms() < end_ms {
            // Short and uneven, so that faults fall between any two steps of a commit or crossing.
            cluster.run_ms(random.u64(1..20));
            workload.play(cluster, random);
            storm.blow(cluster, random);
        }
        workload.rest(cluster);
        let rarity = if is_long { 4 } else { 16 };
        if random.u8(..rarity) == 0
            && let Err(refusal) = cluster.reshard(random.u32(2..=4 + u32::from(is_long)))
        {
            assert!(refusal.to_string().contains("is not over"), "{refusal}");
        }
        calm(cluster, &mut workload, random);
    }
    cluster.conclude()
}

fn calm(cluster: &mut Cluster, workload: &mut Workload, random: &mut Rng) {
    cluster.heal();
    director::wrap_up(cluster, random);
    workload.moderator.see_out(cluster, random);
    if random.u8(..4) > 0 {
        cluster.end_matches();
    }
    if random.u8(..4) == 0 {
        cluster.run_until(|it| it.worlds().all(|world| world.timer_count() == 0));
    }
    cluster.settle();
    cluster.totals();
}
