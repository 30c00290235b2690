//! One number chooses a sandbox world, what its players do, and what goes wrong.

mod moderator;
mod storm;
mod workload;

pub use storm::Storm;

use crate::{Cluster, Options};
use everzone_sandbox::{Config, Sandbox, Terrain};
use fastrand::Rng;
use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};
use workload::Workload;

/// Each round is a storm of faults, then a calm in which the cluster must converge.
const ROUNDS: u32 = 3;

/// What a run did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub virtual_s: u64,
    pub faults: u64,
    /// Those that took effect.
    pub actions: u64,
    pub crossings: u64,
    /// Counts of items that made one cut, and were checked.
    pub cuts: u64,
    /// Blocks, entities and inventory slots that undos and redos put right.
    pub mended: u64,
    pub fingerprint: u64,
}

impl Report {
    pub fn add(&mut self, other: Report) {
        self.virtual_s += other.virtual_s;
        self.faults += other.faults;
        self.actions += other.actions;
        self.crossings += other.crossings;
        self.cuts += other.cuts;
        self.mended += other.mended;
        self.fingerprint ^= other.fingerprint;
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { virtual_s, faults, actions, crossings, cuts, mended, fingerprint } = self;
        write!(
            f,
            "{virtual_s} virtual seconds, {faults} faults, {actions} actions, \
             {crossings} crossings, {cuts} item counts, {mended} things undone, \
             fingerprint {fingerprint:016x}"
        )
    }
}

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
    catch_unwind(AssertUnwindSafe(|| play(seed, trace, prepare))).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Failure { seed, reason: text.unwrap_or("a panic with no message").into() }
    })
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn play(seed: u64, trace: bool, prepare: impl FnOnce(&mut Cluster)) -> Report {
    let random = &mut Rng::with_seed(seed);
    let terrain = pick(random, &[Terrain::Flat, Terrain::Hills]);
    let config = Config { terrain, humanoid: random.bool() };
    let options = Options {
        seed,
        size_m: pick(random, &[64, 96, 128]),
        zones: pick(random, &[2, 3, 4, 4]),
        gateways: random.usize(1..=3),
        view_cells: random.i32(1..=2),
        logout_grace_s: random.u64(0..=3),
        trace,
        ..Options::default()
    };
    let cluster = &mut Cluster::new::<Sandbox>(config, options.clone());
    cluster.trace(format_args!("{config:?} {options:?}"));
    prepare(cluster);
    let mut workload = Workload::new(cluster, random);
    let mut faults = 0;
    for _ in 0..ROUNDS {
        let mut storm = Storm::new(random);
        let end_ms = cluster.now_ms() + random.u64(5000..20_000);
        while cluster.now_ms() < end_ms {
            // Short and uneven, so that faults fall between any two steps of a commit or crossing.
            cluster.run_ms(random.u64(1..20));
            workload.play(cluster, random);
            faults += storm.blow(cluster, random);
        }
        workload.rest(cluster);
        if seed % 4 == 1
            && let Err(refusal) = cluster.reshard(random.u32(2..=5))
        {
            assert!(refusal.to_string().contains("is not over"), "{refusal}");
        }
        cluster.heal();
        workload.moderator.see_out(cluster, random);
        cluster.run_until(|it| it.worlds().all(|world| world.timer_count() == 0));
        cluster.settle();
        cluster.totals();
    }
    let damage = cluster.verify().damage;
    assert!(damage.is_empty(), "P5: {damage:?}");
    Report {
        virtual_s: cluster.now_ms() / 1000,
        faults,
        actions: cluster.ledger.actions() as u64,
        crossings: cluster.ledger.crossings,
        cuts: cluster.operator.cuts,
        mended: workload.moderator.mended(),
        fingerprint: cluster.fingerprint(),
    }
}
