//! Seeded runs undo, redo, cancel and purge in the middle of their faults.

use everzone_sim::seeded;

#[test]
fn the_promises_hold_while_jobs_run_through_storms() {
    let run = |seed| seeded::run(seed, false).unwrap_or_else(|failure| panic!("{failure}"));
    assert!((20..24).map(|seed| run(seed).mended).sum::<u64>() > 100);
}
