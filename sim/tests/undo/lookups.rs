//! One lookup covers the cluster, and says what it cannot.

use crate::{harness::*, yard::*};
use everzone_journal::Retention;
use everzone_protocol::history::{Cursor, Row};
use everzone_world::Entry;
use std::collections::BTreeSet;

fn of_block(block: Name) -> Filter {
    Filter { block: Some(block), ..Filter::default() }
}

#[test]
fn a_radius_is_a_cube_that_includes_its_edge_and_crosses_borders() {
    let (mut cluster, ada, _) = sandbox();
    let centre = BlockPos([61, 1, 20]);
    let ring =
        |by: i32| [[by, 0, 0], [-by, 0, 0], [0, by, 0], [by, by, by]].map(|it| centre.offset(it));
    cluster.play(ada, [2, 3, 4].into_iter().flat_map(ring).map(|at| place(at, STONE)));
    let filter = Filter { near: Some((centre, 3)), ..of_block(STONE) };
    let found = cluster.history(filter.clone()).into_iter().map(|row| row.edit.at);
    assert_eq!(found.collect::<BTreeSet<_>>(), [2, 3].into_iter().flat_map(ring).collect());
    cluster.undo(filter);
    assert_eq!([2, 3, 4].map(|by| cluster.blocks(&ring(by))), [[AIR; 4], [AIR; 4], [STONE; 4]]);
}

/// Sets `count` blocks in each zone, in one row that no other `y` shares.
fn stripe(cluster: &mut Cluster, player: Player, y: i32, count: i32) {
    for [x, z] in [[56, 60], [56, 66], [66, 66], [66, 60]] {
        cluster.play(
            player,
            [Chore::Fill(BlockPos([x, y, z]), BlockPos([x + count - 1, y, z]), STONE)],
        );
    }
}

#[test]
fn pages_cover_every_zone_during_writes_with_no_gap_or_repeat_and_name_a_missing_zone() {
    let (mut cluster, ada, _) = yard(Options::default());
    cluster.teleport(ada, [63.5, 1.0, 63.5]);
    (0..6).for_each(|y| stripe(&mut cluster, ada, y, 3));
    let all = cluster.history(of_block(STONE));
    assert_eq!(all.len(), 72);
    assert!(all.is_sorted_by_key(|row| std::cmp::Reverse(row.edit.time_ms)));

    let (mut cursor, mut seen) = (Cursor::new(of_block(STONE), 0, 4), Vec::new());
    for y in 6.. {
        let page = cluster.page(&mut cursor, 5);
        seen.extend(page.rows.into_iter().map(|(_, row)| row));
        cursor = cursor.to_string().parse().unwrap();
        stripe(&mut cluster, ada, y, 1);
        if !page.has_more {
            break;
        }
    }
    assert_eq!(seen, all);

    let (all, mut cursor) =
        (cluster.history(of_block(STONE)).len(), Cursor::new(of_block(STONE), 0, 4));
    cluster.kill(ZoneId(2));
    cluster.run_ticks(2);
    let page = cluster.page(&mut cursor, all);
    assert_eq!((page.rows.len(), page.missing), (all / 4 * 3, vec![ZoneId(2)]));
    cluster.settle();
    assert_eq!(cluster.page(&mut cursor, all).rows.len(), all / 4);
}

#[test]
fn history_shows_where_gold_went_and_what_has_been_undone() {
    let (mut cluster, ada, bob) = sandbox();
    cluster.give(bob, GOLD, 5);
    cluster.play(bob, [place(SPOT, CHEST), put(SPOT, 5)]);
    cluster.play(ada, [take(SPOT, 5)]);
    let job = cluster.undo(by("ada"));
    let rows = cluster.history(Filter { item: Some(GOLD), ..Filter::default() });
    assert!(rows.iter().all(|row| matches!(row.edit.entry, Entry::Items { .. })));
    let gist = |row: &Row| (row.edit.blame.cause.to_string(), row.undone_by);
    let expected =
        [("undo", None), ("undo", None), ("take", Some(job.id)), ("put", None), ("give", None)];
    assert!(rows.iter().map(gist).eq(expected.map(|(cause, job)| (cause.into(), job))), "{rows:?}");
}

#[test]
fn a_purge_removes_exactly_its_dry_run_count_and_leaves_the_world_alone() {
    let (mut cluster, ada, bob) = yard(Options::default());
    [ada, bob].into_iter().for_each(|player| cluster.teleport(player, [63.5, 1.0, 63.5]));
    (0..6).for_each(|y| stripe(&mut cluster, [ada, bob][y as usize % 2], y, 3));
    cluster.settle();
    let (before, digests) = (cluster.history(Filter::default()), cluster.digests());
    let job = cluster.work(Work::Purge(Filter { author: author("ada"), ..of_block(STONE) }));
    cluster.restart_all();
    let is_kept = |row: &&Row| {
        Some(row.edit.blame.origin.author) != author("ada")
            || !matches!(row.edit.entry, Entry::Block { .. })
    };
    let after = cluster.history(Filter::default());
    assert!(after.iter().eq(before.iter().filter(is_kept)));
    assert_eq!((job.tally.edits, before.len() - after.len()), (36, 36));
    assert_eq!(cluster.digests(), digests);
    assert!(cluster.start_job(Work::Redo(job.id), false).unwrap_err().contains("a purge"));
}

#[test]
fn old_history_expires_and_a_request_that_reaches_past_the_horizon_is_told() {
    let retention = Retention { max_age_ms: 20_000, ..Retention::default() };
    let mut cluster = sandbox_with(Options { retention, ..Options::default() });
    let (ada, next) = (join_at(&mut cluster, "ada", BORDER), SPOT.offset([1, 0, 0]));
    cluster.play(ada, [place(SPOT, STONE)]);
    cluster.run_ms(15_000);
    assert_eq!(cluster.history(of_block(STONE)).len(), 1);
    let since_ms = Some(cluster.now_ms());
    cluster.play(ada, [place(next, STONE)]);
    cluster.run_ms(10_000);

    let job = cluster.undo(by("ada"));
    assert_eq!(cluster.blocks(&[SPOT, next]), [STONE, AIR]);
    let horizon_ms = cluster.page(&mut Cursor::new(by("ada"), 0, 4), 1).horizon_ms;
    assert_eq!(job.horizon_ms, horizon_ms);
    assert!(by("ada").reaches(horizon_ms) && !Filter { since_ms, ..by("ada") }.reaches(horizon_ms));
}

#[test]
fn a_redo_of_edits_that_have_been_purged_since_is_told() {
    let (mut cluster, ada, _) = sandbox();
    cluster.play(ada, [place(SPOT, STONE)]);
    let job = cluster.undo(by("ada"));
    cluster.work(Work::Purge(by("ada")));
    let redo = cluster.redo(&job);
    assert_eq!(cluster.block(SPOT), AIR);
    assert!(!job.filter.reaches(job.horizon_ms) && redo.filter.reaches(redo.horizon_ms));
}
