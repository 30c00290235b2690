//! A sample of the drills. The binary runs every step of each.

use everzone_sim::{Report, steps};

#[test]
fn each_work_survives_each_fault_of_each_party_at_a_sample_of_its_steps() {
    let mut total = Report::default();
    for (number, drill) in steps::drills().into_iter().enumerate() {
        // Neighbours share a work, so between them they take every step of it.
        total.add(drill.run(number % 13, 13).unwrap_or_else(|failure| panic!("{failure}")));
    }
    assert!(total.faults > 200 && total.failed_commits > 20, "{total}");
}
