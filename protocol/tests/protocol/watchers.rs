//! Who gets which piece of a frame.

use crate::harness::{EAST, WEST};
use everzone_protocol::{Piece, Watchers, link::*};
use everzone_world::ChunkPos;

/// Something walks from the west cell to the east one.
fn frame(watch_requests: u64, wholes: &[ChunkPos]) -> Frame {
    let changes = vec![
        CellChanges { cell: WEST, message: "changes".into(), from: None },
        CellChanges { cell: EAST, message: "arrival".into(), from: Some(WEST) },
    ];
    let (motion, sections) = ("motion".into(), vec![(WEST, 6)]);
    let wholes = wholes.iter().map(|&cell| (cell, vec!["whole".into()])).collect();
    Frame { watch_requests, changes, motion, sections, wholes, ..Frame::default() }
}

/// Each piece that was sent, as `piece:viewer`.
fn deliver(watchers: &mut Watchers<char>, frame: Frame) -> String {
    let mut sent = Vec::new();
    watchers.deliver(&frame, |piece, viewers| {
        let bytes: &[u8] = match piece {
            Piece::Changes(message) | Piece::Whole(message) => message,
            Piece::Motion(section) => section,
        };
        sent.extend(viewers.iter().map(|viewer| format!("{}:{viewer}", bytes.escape_ascii())));
    });
    sent.join(" ")
}

fn request(add: &[ChunkPos], drop: &[ChunkPos]) -> Option<ToZone> {
    Some(ToZone::Watch { add: add.into(), drop: drop.into() })
}

/// After one request, and its answer.
fn holding(cells: &[(ChunkPos, char)]) -> Watchers<char> {
    let mut watchers = Watchers::default();
    cells.iter().for_each(|&(cell, viewer)| watchers.watch(cell, viewer));
    watchers.take_request().unwrap();
    deliver(&mut watchers, frame(1, &[WEST, EAST]));
    watchers
}

#[test]
fn a_new_viewer_gets_nothing_but_the_whole_and_then_follows() {
    let mut watchers = holding(&[(WEST, 'b')]);
    watchers.watch(WEST, 'a');
    assert_eq!([watchers.take_request(), watchers.take_request()], [request(&[WEST], &[]), None]);
    assert_eq!(deliver(&mut watchers, frame(1, &[])), "changes:b motion:b");
    assert!(!watchers.holds(WEST, 'a'));
    assert_eq!(deliver(&mut watchers, frame(2, &[WEST])), "changes:b motion:b whole:a");
    assert!(watchers.holds(WEST, 'a'));
    assert_eq!(deliver(&mut watchers, frame(2, &[])), "changes:a changes:b motion:a motion:b");
}

#[test]
fn an_arrival_goes_only_to_those_who_do_not_hold_the_cell_that_it_left() {
    let mut watchers = holding(&[(WEST, 'a'), (EAST, 'a'), (EAST, 'b')]);
    assert_eq!(deliver(&mut watchers, frame(1, &[])), "changes:a arrival:b motion:a");
}

#[test]
fn a_whole_from_an_earlier_subscription_is_ignored() {
    let mut watchers = Watchers::default();
    watchers.watch(WEST, 'a');
    assert_eq!(watchers.take_request(), request(&[WEST], &[]));
    watchers.unwatch(WEST, 'a');
    assert_eq!(watchers.take_request(), request(&[], &[WEST]));
    assert!(watchers.is_empty());
    watchers.watch(WEST, 'a');
    assert_eq!(watchers.take_request(), request(&[WEST], &[]));
    assert_eq!(deliver(&mut watchers, frame(1, &[WEST])), "");
    assert_eq!(deliver(&mut watchers, frame(3, &[WEST])), "whole:a");
}

#[test]
fn after_a_reset_every_viewer_waits_for_the_whole_again() {
    let mut watchers = holding(&[(WEST, 'a')]);
    watchers.watch(EAST, 'b');
    watchers.take_request();
    watchers.reset();
    assert_eq!(watchers.take_request(), request(&[WEST, EAST], &[]));
    assert_eq!(deliver(&mut watchers, frame(0, &[])), "");
    assert_eq!(deliver(&mut watchers, frame(1, &[WEST, EAST])), "whole:a whole:b");
}

#[test]
fn watching_a_cell_again_never_doubles_its_motion() {
    let mut watchers = holding(&[(WEST, 'a'), (WEST, 'a')]);
    watchers.watch(WEST, 'a');
    assert_eq!(deliver(&mut watchers, frame(2, &[WEST])), "whole:a");
    assert_eq!(deliver(&mut watchers, frame(2, &[])), "changes:a motion:a");
}
