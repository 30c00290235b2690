//! Who is watching which of one zone's cells, and so who gets each piece of its frames.

use crate::link::{Frame, ToZone};
use bytes::Bytes;
use everzone_world::ChunkPos;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// Part of a frame. A viewer must apply one frame's pieces in the order of these variants.
#[derive(Clone, Copy, Debug)]
pub enum Piece<'a> {
    /// A CBOR message.
    Changes(&'a Bytes),
    /// One or more sections of packed motion.
    Motion(&'a [u8]),
    /// A CBOR message that replaces a cell, as of the end of the tick.
    Whole(&'a Bytes),
}

struct Watched<V> {
    /// The request that began this subscription. Frames from before it may have gaps.
    since: u64,
    /// Viewers who hold the cell, in order.
    live: Vec<V>,
    /// Viewers who wait for it whole.
    pending: Vec<V>,
}

impl<V: Copy + Ord> Watched<V> {
    fn remove(&mut self, viewer: V) {
        match self.live.binary_search(&viewer) {
            Ok(index) => _ = self.live.remove(index),
            Err(_) => self.pending.retain(|&other| other != viewer),
        }
    }
}

/// The viewers who share one link to a zone.
pub struct Watchers<V> {
    cells: FxHashMap<ChunkPos, Watched<V>>,
    /// Cells that the zone must be told about.
    changed: BTreeSet<ChunkPos>,
    requests: u64,
}

impl<V> Default for Watchers<V> {
    fn default() -> Self {
        Self { cells: FxHashMap::default(), changed: BTreeSet::new(), requests: 0 }
    }
}

impl<V: Copy + Ord> Watchers<V> {
    /// The viewer gets nothing of the cell until it comes whole, even if they held it.
    pub fn watch(&mut self, cell: ChunkPos, viewer: V) {
        let new = || Watched { since: self.requests + 1, live: Vec::new(), pending: Vec::new() };
        let watched = self.cells.entry(cell).or_insert_with(new);
        watched.remove(viewer);
        watched.pending.push(viewer);
        self.changed.insert(cell);
    }

    pub fn unwatch(&mut self, cell: ChunkPos, viewer: V) {
        let Some(watched) = self.cells.get_mut(&cell) else { return };
        watched.remove(viewer);
        if watched.live.is_empty() && watched.pending.is_empty() {
            self.cells.remove(&cell);
            self.changed.insert(cell);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    /// Whether the viewer has been sent the cell whole, and now follows its changes.
    pub fn holds(&self, cell: ChunkPos, viewer: V) -> bool {
        self.cells.get(&cell).is_some_and(|watched| watched.live.binary_search(&viewer).is_ok())
    }

    /// For a link that was lost: every viewer needs every cell whole again.
    pub fn reset(&mut self) {
        self.requests = 0;
        self.changed = self.cells.keys().copied().collect();
        for watched in self.cells.values_mut() {
            watched.since = 1;
            watched.pending.append(&mut watched.live);
        }
    }

    /// What to tell the zone, if anything changed. It must then be sent, or the link reset.
    pub fn take_request(&mut self) -> Option<ToZone> {
        if self.changed.is_empty() {
            return None;
        }
        self.requests += 1;
        let changed = std::mem::take(&mut self.changed).into_iter();
        let (add, drop) = changed.partition(|cell| self.cells.contains_key(cell));
        Some(ToZone::Watch { add, drop })
    }

    /// Calls `send` once for each piece, with all the viewers who need it.
    /// Every section of motion is given, in order, even if nobody does.
    pub fn deliver(&mut self, frame: &Frame, mut send: impl FnMut(Piece, &[V])) {
        let live = |cell: ChunkPos| match self.cells.get(&cell) {
            Some(watched) => &watched.live[..],
            None => &[],
        };
        let mut strangers = Vec::new();
        for changes in &frame.changes {
            // Those who hold the cell that an entity came from follow it in that cell's motion.
            let known = changes.from.map_or(&[][..], live);
            strangers.clear();
            strangers.extend(live(changes.cell).iter().filter(|v| known.binary_search(v).is_err()));
            send(Piece::Changes(&changes.message), &strangers);
        }
        // Sections in a row that have the same viewers make one piece.
        let mut runs: Vec<(&[V], usize)> = Vec::with_capacity(frame.sections.len());
        for &(cell, len) in &frame.sections {
            match (runs.last_mut(), live(cell)) {
                (Some((viewers, run)), next) if viewers.iter().eq(next) => *run += len as usize,
                (_, viewers) => runs.push((viewers, len as usize)),
            }
        }
        let mut motion = &frame.motion[..];
        for (viewers, len) in runs {
            let Some(sections) = motion.split_off(..len) else { break };
            send(Piece::Motion(sections), viewers);
        }
        for (cell, messages) in &frame.wholes {
            let watched = self.cells.get_mut(cell);
            let Some(watched) = watched.filter(|it| it.since <= frame.watch_requests) else {
                continue;
            };
            messages.iter().for_each(|message| send(Piece::Whole(message), &watched.pending));
            watched.live.append(&mut watched.pending);
            watched.live.sort();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sections_in_a_row_are_one_piece_only_for_the_same_viewers() {
        let (mut watchers, mut frame) = (Watchers::default(), Frame::default());
        for (x, viewers) in (0..).zip(["ab", "ab", "a", "", "a"]) {
            let cell = ChunkPos([x, 0]);
            viewers.chars().for_each(|viewer| watchers.watch(cell, viewer));
            frame.sections.push((cell, 1));
            frame.wholes.push((cell, Vec::new()));
        }
        (frame.motion, frame.watch_requests) = ("01234".into(), 1);
        watchers.deliver(&frame, |_, _| {});
        let mut sent = Vec::new();
        watchers.deliver(&frame, |piece, viewers| {
            let Piece::Motion(bytes) = piece else { panic!("{piece:?} is not motion") };
            sent.push(format!("{}:{}", bytes.escape_ascii(), String::from_iter(viewers)));
        });
        assert_eq!(sent, ["01:ab", "2:a", "3:", "4:a"]);
    }
}
