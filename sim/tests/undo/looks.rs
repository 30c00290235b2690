//! A map of much building comes in bounded parts, and so do the places of its undo.

use crate::{harness::*, yard::*};
use everzone_protocol::{
    look::{Layer, Look},
    request::{Reply, Request},
};
use everzone_world::ChunkPos;

const DEPTH: i32 = 20;

/// The blocks in each answer, for all of zone 0.
fn answers(cluster: &mut Cluster) -> Vec<usize> {
    let (mut chunks, mut answers) = (Vec::new(), Vec::new());
    loop {
        let look = Look(Layer::Blocks(chunks.len()), [ChunkPos([0, 0]), ChunkPos([7, 7])]);
        let Some(Reply::Seen(seen)) = cluster.ask(ZoneId(0), Request::Look(look)) else { panic!() };
        answers.push(seen.chunks.iter().map(|(_, built)| built.len()).sum());
        chunks.extend(seen.chunks.iter().map(|(at, _)| *at));
        if !seen.has_more {
            assert!(chunks.into_iter().eq(ChunkPos([0, 0]).through(ChunkPos([3, 3]))));
            return answers;
        }
    }
}

#[test]
fn a_filled_zone_is_mapped_in_parts_from_memory_or_disk_and_its_undo_in_wider_squares() {
    let (mut cluster, ada, bob) = yard(Options::default());
    let layer = |y| Chore::Fill(BlockPos([0, y, 0]), BlockPos([63, y, 63]), STONE);
    cluster.play(ada, (10..10 + DEPTH).map(layer));
    let chunk = 16 * 16 * DEPTH as usize;
    assert_eq!(answers(&mut cluster), [7 * chunk, 7 * chunk, 2 * chunk]);

    [ada, bob].into_iter().for_each(|player| cluster.leave(player));
    cluster.run_until(|it| it.worlds().all(|world| world.loaded_chunks().is_empty()));
    let stored = answers(&mut cluster);
    assert!(stored.iter().all(|&blocks| blocks <= 7 * chunk), "{stored:?}");
    assert_eq!(stored.iter().sum::<usize>(), 16 * chunk);

    let places = cluster.run_job(Work::Undo(by("ada")), true).tally.places;
    let squares = (0..32 * 32).map(|nth| ([nth / 32 * 2, nth % 32 * 2], 4 * DEPTH as u64));
    assert_eq!(places.side(), 2);
    assert!(places.squares().eq(squares));
}
