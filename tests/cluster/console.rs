//! The routes that the console draws from.

use crate::harness::{Cluster, wait_until};

#[test]
fn a_zone_reports_its_tick_time_and_its_journals_lag_and_size() {
    let cluster = Cluster::up("zones.count = 1");
    cluster.upload(vec![7; 1 << 20]);
    wait_until("the size of the journal's files", || {
        let files =
            ["db", "db-wal"].map(|end| cluster.path(&format!("data/fabric_journal_0.{end}")));
        let bytes: u64 = files.iter().map(|file| file.metadata().unwrap().len()).sum();
        bytes > 1 << 20 && cluster.figures("journal_bytes") == [bytes]
    });
    let zone = cluster.get("/api/zones")["zones"][0].take();
    let [mean, slowest, lag] =
        ["tick_ms", "slowest_tick_ms", "journal_lag_ms"].map(|it| zone[it].as_f64().unwrap());
    assert!(0.0 < mean && mean <= slowest && 0.0 < lag, "{zone}");
}
