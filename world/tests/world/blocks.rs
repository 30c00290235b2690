//! A chunk's blocks, and their form as runs.

use crate::{game::*, strategies::check};
use everzone_world::*;
use proptest::{collection::vec, prelude::*, sample::select};

#[test]
fn edited_blocks_round_trip_through_runs() {
    // Edits crowd the first columns, so that they touch each other, the floor and the ceiling.
    let index = prop_oneof![0..768u16, 254..258u16, any::<u16>(), Just(u16::MAX)];
    let edit = (index, select(&[Name::AIR, DIRT, STONE, GOLD][..]));
    check(12, vec(edit, 0..600), |edits| {
        let chunk = ChunkPos([3, 5]);
        let top = |x: i32, z: i32| (x * 37 + z * 11) % 300 - 80;
        let mut blocks = Blocks::generate(chunk, |x, z, column| column.fill_to(top(x, z), DIRT));
        let natural = |BlockPos([x, y, z])| if y <= top(x, z) { DIRT } else { Name::AIR };
        let mut model: Vec<_> = (0..=u16::MAX).map(|index| natural(chunk.block(index))).collect();
        for (index, block) in edits {
            assert_eq!(chunk.block(index).index(), index);
            blocks.set(index, block);
            model[usize::from(index)] = block;
        }
        let (palette, runs) = blocks.to_runs();
        let copy = Blocks::from_runs(palette.clone(), &runs).unwrap();
        assert!((0..=u16::MAX).map(|index| copy.get(index)).eq(model));
        assert_eq!(copy.to_runs(), (palette, runs));
    });
}

#[test]
fn runs_that_do_not_fill_a_chunk_exactly_are_refused() {
    let all_but_a_column = [256, 0].repeat(255);
    let with = |end: &[u16]| Blocks::from_runs(vec![DIRT], &[&all_but_a_column, end].concat());
    assert!(with(&[256, 0]).is_some());
    let ends: [&[u16]; 7] =
        [&[], &[255, 0], &[257, 0], &[256, 1], &[256, 0, 1], &[256, 0, 256, 0], &[1, 0, 65535, 0]];
    ends.into_iter().for_each(|end| assert!(with(end).is_none(), "{end:?}"));
}
