//! A quick batch of seeded runs. The binary runs as many as it is asked to.

use everzone_sim::{
    Lie,
    seeded::{self, Report},
};

fn run(seeds: std::ops::Range<u64>) -> Report {
    let mut total = Report::default();
    seeds.for_each(|seed| total.add(seeded::run(seed, false).unwrap_or_else(|it| panic!("{it}"))));
    total
}

#[test]
fn the_promises_hold_through_a_batch_of_seeds() {
    let Report { faults, actions, crossings, cuts, .. } = run(0..8);
    assert!([faults, actions, crossings, cuts].iter().all(|&count| count > 100));
}

#[test]
fn a_seed_always_gives_the_same_run() {
    assert_eq!(run(8..9), run(8..9));
}

#[test]
fn a_seed_catches_a_disk_that_answers_early_and_prints_its_replay_command() {
    let failure = seeded::run_with(3, false, |cluster| {
        cluster.map().zones().for_each(|zone| cluster.lie(zone, Some(Lie::EarlyDurable)));
    });
    let failure = failure.unwrap_err().to_string();
    assert!(failure.starts_with("seed 3 fails: P"), "{failure}");
    assert!(failure.ends_with("cargo run --release -p everzone-sim -- --seed 3"));
}
