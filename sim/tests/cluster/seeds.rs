//! A quick batch of seeded runs. The binary runs as many as it is asked to.

use crate::aviary::*;
use everzone_sim::{
    Lie, Options, Report,
    seeded::{self, Storm},
};
use fastrand::Rng;

fn run(seeds: std::ops::Range<u64>) -> Report {
    let mut total = Report::default();
    seeds.for_each(|seed| total.add(seeded::run(seed, false).unwrap_or_else(|it| panic!("{it}"))));
    total
}

#[test]
fn the_promises_hold_through_a_batch_of_seeds() {
    let mut total = run(0..48);
    assert!([total.faults, total.actions, total.crossings].iter().all(|&count| count > 100));
    total.counts().iter().for_each(|(count, what)| assert!(**count > 0, "there were no {what}"));
}

#[test]
fn a_seed_always_gives_the_same_run() {
    assert_eq!(run(48..54), run(48..54));
}

#[test]
fn a_seed_catches_a_disk_that_answers_early_and_prints_its_replay_command() {
    // Not every seed cuts the power at the right moment, and any change of rules reshuffles them.
    let caught = (0..40).find_map(|seed| {
        let outcome = seeded::run_with(seed, false, |cluster| {
            cluster.map().zones().for_each(|zone| cluster.lie(zone, Some(Lie::EarlyDurable)));
        });
        Some((seed, outcome.err()?.to_string()))
    });
    let (seed, failure) = caught.expect("one of the seeds catches it");
    assert!(failure.starts_with(&format!("seed {seed} fails: P")), "{failure}");
    assert!(failure.ends_with(&format!("cargo run --release -p everzone-sim -- --seed {seed}")));
}

/// The sandbox has nothing that is active, transient or posed, and never moves its scenery.
#[test]
fn the_promises_hold_for_things_that_fly_through_a_storm() {
    for seed in 0..6 {
        println!("seed {seed}");
        let random = &mut Rng::with_seed(seed);
        let options = Options { seed, static_entities: 40, view_cells: 1, ..Options::default() };
        let (cluster, mut storm) = (&mut aviary_with(options), Storm::new(random, 10_000));
        let players = ["ada", "bob", "cyd"].map(|name| cluster.join(name));
        for _ in 0..1000 {
            let player = players[random.usize(..3)];
            let seen = cluster.replica(player).entities().map(|it| it.entity.id);
            let id = random.choice(seen.collect::<Vec<_>>()).unwrap_or(cluster.id_of(player));
            let [x, z] = [(); 2].map(|()| random.f64() - 0.5);
            let (place, velocity) =
                ([64.0 + 55.0 * x, 1.0, 64.0 + 55.0 * z], [3.0 * x, 0.0, 3.0 * z]);
            let deed = match random.u8(..40) {
                0 => Some(Deed::Aim(velocity)),
                1 => Some(Deed::Release { velocity, transient: random.bool() }),
                2 => Some(Deed::Litter(place)),
                3 | 4 => Some(Deed::Call(id)),
                5 => Some(Deed::Remove(id)),
                6 | 7 => Some(Deed::Throw(id, place)),
                _ => None,
            };
            deed.map(|deed| cluster.send(player, deed));
            cluster.input(player, random.u8(..8) > 0);
            storm.blow(cluster, random);
            cluster.run_ms(random.u64(1..20));
        }
        players.into_iter().for_each(|player| cluster.input(player, false));
        // Birds fly on, so the mail is drained only now and then.
        cluster.settle();
        cluster.run_until(|it| it.worlds().all(|world| world.timer_count() == 0));
        cluster.map().zones().for_each(|zone| cluster.kill(zone));
    }
}
