//! A replica through crossings, in whichever order the zones' news comes.

use crate::harness::*;
use everzone_protocol::{Replica, motion::Section, play::ServerMessage, view::*};
use everzone_world::*;

fn leave(zone: u32, cell: ChunkPos, crossings: u32, to: Option<ChunkPos>) -> ServerMessage {
    changes(zone, cell, Change::Leave { id: WOLF, crossings, to })
}

/// The zone and the cell of each copy of the wolf.
fn copies(replica: &Replica) -> Vec<(u32, ChunkPos)> {
    let in_cell = |cell| replica.in_cell(cell).map(move |seen| (seen.zone.0, cell));
    replica.cells().flat_map(in_cell).collect()
}

fn walk(replica: &mut Replica, zone: u32, metres: f64) {
    let (mut section, mut packed) = (Section::default(), Vec::new());
    let to = Position::from_metres([metres, 0.0, 0.0]).unwrap();
    section.push(0, None, &Transform::default(), &to.into());
    section.finish(ZoneId(zone), &mut packed);
    replica.apply_motion(&packed).unwrap();
}

#[test]
fn a_crossing_shows_no_gap_and_no_double_in_either_order() {
    for to in [WEST, EAST] {
        let news = [leave(0, WEST, 0, Some(to)), enter(1, to, 1)];
        for order in [[0, 1], [1, 0]] {
            let mut replica = replica();
            for n in order {
                replica.apply(&news[n]).unwrap();
                assert_eq!(copies(&replica).len(), 1);
            }
            (0..9).for_each(|_| replica.expire());
            assert_eq!(copies(&replica), [(1, to)]);
            let before = replica.entity(WOLF).unwrap().entity.position();
            walk(&mut replica, 0, 1.0);
            walk(&mut replica, 1, 2.0);
            assert_eq!(replica.entity(WOLF).unwrap().entity.position() - before, DVec3::X * 2.0);
        }
    }
}

#[test]
fn a_crossing_and_its_return_may_overtake_the_other_zones_news() {
    let mut replica = replica();
    let (out, back) = (leave(0, WEST, 0, Some(EAST)), leave(1, EAST, 1, Some(WEST)));
    for news in [out, enter(0, WEST, 2), enter(1, EAST, 1), back] {
        replica.apply(&news).unwrap();
        assert_eq!(copies(&replica).len(), 1);
    }
    (0..9).for_each(|_| replica.expire());
    assert_eq!(copies(&replica), [(0, WEST)]);
}

#[test]
fn an_entity_whose_arrival_never_comes_expires() {
    let mut replica = replica();
    replica.apply(&leave(0, WEST, 0, Some(EAST))).unwrap();
    (0..4).for_each(|_| replica.expire());
    assert_eq!(copies(&replica), [(0, EAST)]);
    replica.expire();
    assert!(replica.entity(WOLF).is_none());
}

#[test]
fn an_entity_is_dropped_at_once_when_it_despawns_or_passes_out_of_view() {
    let far = ChunkPos([9, 9]);
    let emptied = ServerMessage::Cell { zone: ZoneId(0), cell: WEST, entities: vec![] };
    let looked_away = ServerMessage::View { centre: far, radius: 1 };
    for news in [leave(0, WEST, 0, None), leave(0, WEST, 0, Some(far)), emptied, looked_away] {
        let mut replica = replica();
        replica.apply(&news).unwrap();
        assert_eq!(replica.entities().count(), 0, "{news:?}");
    }
}

#[test]
fn motion_carries_an_entity_between_cells_and_out_of_view() {
    let mut replica = replica();
    walk(&mut replica, 0, 16.0);
    assert_eq!(copies(&replica), [(0, EAST)]);
    walk(&mut replica, 0, 16.0);
    assert!(replica.entity(WOLF).is_none());
}

#[test]
fn a_chunk_arrives_whole_and_then_follows_its_changes() {
    let (mut replica, at, stone) = (replica(), BlockPos([1, 2, 3]), Name::new("stone"));
    assert_eq!(replica.block(at), None);
    let (palette, runs) = Blocks::generate(WEST, |_, _, column| column.fill_to(2, stone)).to_runs();
    let (zone, block_entities, statics) = (ZoneId(0), vec![], vec![]);
    let chunk = ChunkView { zone, cell: WEST, palette, runs, block_entities, statics };
    replica.apply(&ServerMessage::Chunk(chunk)).unwrap();
    assert_eq!(
        [at, at.offset([0, 1, 0])].map(|at| replica.block(at)),
        [stone, Name::AIR].map(Some)
    );
    replica.apply(&changes(0, WEST, Change::Block { at, block: Name::AIR })).unwrap();
    assert_eq!(replica.block(at), Some(Name::AIR));
    assert_eq!(copies(&replica), [(0, WEST)]);
}
