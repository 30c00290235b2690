//! Packed motion.

use crate::harness::*;
use everzone_protocol::{motion::*, play::*, view::EntityView};
use everzone_world::*;
use proptest::{array::uniform3, collection::vec, prelude::*, sample::select};

fn transform_within(reach: impl Strategy<Value = i32>) -> impl Strategy<Value = Transform> {
    // Around each length of a zigzag number, and around the wrap of an angle.
    let axis = prop_oneof![select(&[0, 1, 63, 64, -64, -65, 8191, 8192, -8193][..]), reach];
    let angle = prop_oneof![select(&[0, 1, 2047, 2048, 4095][..]), 0..Rotation::STEPS];
    (uniform3(axis), uniform3(angle))
        .prop_map(|(at, turn)| Transform { position: Position(at), rotation: Rotation(turn) })
}

#[test]
fn any_moves_round_trip_through_a_motion_message() {
    let transform = || transform_within(any::<i32>());
    let record =
        (prop_oneof![0..9u32, any::<u32>()], any::<Option<u8>>(), transform(), transform());
    check(300, (any::<u32>(), vec((any::<u32>(), vec(record, 0..6)), 0..4)), |(seq, sections)| {
        let (mut section, mut packed, mut moves) = (Section::default(), Vec::new(), Vec::new());
        for (zone, records) in sections {
            for (slot, bone, before, after) in records {
                section.push(slot, bone, &before, &before);
                section.push(slot, bone, &before, &after);
                moves.extend((before != after).then_some((before, (zone, slot, bone, after))));
            }
            section.finish(ZoneId(zone), &mut packed);
        }
        let mut message = Vec::new();
        header(seq, packed.len(), &mut message);
        message.extend(packed);
        let Ok(ServerMessage::Motion { data }) = Encoding::Cbor.decode(&message) else { panic!() };
        let (mut data, mut moves) = (&data[..], moves.into_iter());
        assert_eq!(take_unsigned(&mut data), Ok(seq));
        let read = read_sections(data, |step| {
            let (before, expected) = moves.next().unwrap();
            assert_eq!((step.zone.0, step.slot, step.bone, step.applied_to(before)), expected);
        });
        assert_eq!((read, moves.len()), (Ok(()), 0));
    });
}

#[test]
fn an_angle_that_wraps_goes_the_short_way() {
    let yaw = |steps| Transform { rotation: Rotation([steps, 0, 0]), ..Transform::default() };
    let (mut section, mut packed) = (Section::default(), Vec::new());
    section.push(1, None, &yaw(4095), &yaw(1));
    section.finish(ZoneId(3), &mut packed);
    assert_eq!(packed, [3, 1 << 3, 2, 4, 0]);
    assert!((1..packed.len()).all(|len| read_sections(&packed[..len], drop) == Err(Malformed)));
}

#[test]
fn a_transform_is_exact_in_a_view_in_both_encodings() {
    check(300, transform_within(-(1 << 26)..1 << 26), |transform| {
        let entity = Entity { transform, ..Spawn::new(Name::AIR, [0.0; 3]).build().unwrap() };
        for encoding in Encoding::ALL {
            let sent = encoding.encode(&EntityView::of(0, &entity));
            let view: EntityView = encoding.decode(&sent).unwrap();
            assert_eq!(view.into_entity().unwrap().transform, transform);
        }
    });
}

#[test]
fn random_motion_is_applied_or_refused_and_leaves_the_replica_in_order() {
    check(2000, (any::<u8>(), vec(prop_oneof![Just(0), any::<u8>()], 0..24)), |(mask, noise)| {
        // The second starts as a record for the wolf, so that the noise reaches it.
        for bytes in [noise.clone(), [&[0, mask, 0], &noise[..]].concat()] {
            let mut replica = replica();
            assert_eq!(replica.apply_motion(&bytes).is_ok(), read_sections(&bytes, drop).is_ok());
            for seen in replica.entities() {
                assert_eq!(replica.in_cell(seen.entity.transform.position.chunk()).count(), 1);
            }
        }
    });
}
