//! `up --bots`.

use crate::harness::{Cluster, wait_until};

const UP: &str = "up --bots 3";

#[test]
fn bots_build_in_town_and_are_the_same_players_after_a_restart() {
    let mut cluster = Cluster::new("").with(&[UP]);
    let gifts = |cluster: &Cluster| cluster.get("/api/items")["totals"]["gem"].clone();
    wait_until("all to reach town", || gifts(&cluster) == 15);
    cluster.kill(UP);

    let mut cluster = cluster.with(&[UP]);
    let built = cluster.score("builder-0");
    wait_until("more building", || cluster.score("builder-0") > built);
    assert_eq!(gifts(&cluster), 15);
    // Their sockets do not hold the server up.
    cluster.stop(UP, "TERM");
}
