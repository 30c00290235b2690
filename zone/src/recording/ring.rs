//! The ticks that a recording keeps, and the way from any one of them to any other.

use super::take::{self, Take};
use everzone_world::{BlockPos, Data, EntityId, Entry, Holder, Name, Passage, Tick};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// How much a ring may keep.
#[derive(Clone, Copy, Debug, Default)]
pub struct Capacity {
    pub(super) ticks: usize,
    pub(super) bytes: usize,
}

/// How much it does.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// The first and last tick.
    pub(super) ticks: Option<[Tick; 2]>,
    pub(super) bytes: usize,
    pub(super) slice_snapshots: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// A tick that was not played, because the zone was paused, is as the one before it.
    At(Tick),
    /// So many recorded ticks on, or as far as there are any.
    By(isize),
}

/// A slice's snapshots, oldest first. None is where a resume went back to before the first.
type Snapshots = VecDeque<(Tick, Option<Data>)>;

fn snapshot_bytes(data: &Option<Data>) -> usize {
    size_of::<(Tick, Option<Data>)>() + data.as_ref().map_or(0, |data| data.bytes().len())
}

/// Ticks are dropped from the front, from one keyframe up to the next.
#[derive(Default)]
pub(super) struct Ring {
    pub capacity: Capacity,
    takes: VecDeque<Take>,
    keyframes: VecDeque<Tick>,
    slices: BTreeMap<Name, Snapshots>,
    bytes: usize,
}

impl Ring {
    pub fn new(capacity: Capacity) -> Self {
        Self { capacity, ..Self::default() }
    }

    pub fn extent(&self) -> Extent {
        let ends = self.takes.front().zip(self.takes.back());
        Extent {
            ticks: ends.map(|(first, last)| [first.tick, last.tick]),
            bytes: self.bytes,
            slice_snapshots: self.slices.values().map(VecDeque::len).sum(),
        }
    }

    pub fn push(&mut self, mut take: Take) {
        self.keyframes.extend(take.is_keyframe.then_some(take.tick));
        if self.keyframes.is_empty() {
            return;
        }
        for (id, data) in std::mem::take(&mut take.slices) {
            let snapshots = self.slices.entry(id).or_default();
            if snapshots.back().is_none_or(|(_, last)| *last != data) {
                self.bytes += snapshot_bytes(&data);
                snapshots.push_back((take.tick, data));
            }
        }
        self.bytes += take.bytes();
        self.takes.push_back(take);
        while let Some(&next) = self.keyframes.get(1)
            && (self.bytes > self.capacity.bytes
                || self.takes.len() - self.index(next) > self.capacity.ticks)
        {
            self.drop_before(next);
        }
        if self.bytes > self.capacity.bytes {
            *self = Self::new(self.capacity);
        }
    }

    fn drop_before(&mut self, keyframe: Tick) {
        self.keyframes.pop_front();
        let dropped = self.takes.drain(..self.index(keyframe));
        self.bytes -= dropped.map(|take| take.bytes()).sum::<usize>();
        for snapshots in self.slices.values_mut() {
            let outdated = snapshots.partition_point(|(tick, _)| *tick <= keyframe).max(1) - 1;
            self.bytes -=
                snapshots.drain(..outdated).map(|it| snapshot_bytes(&it.1)).sum::<usize>();
        }
    }

    /// Of the take at or before a tick that is kept.
    fn index(&self, tick: Tick) -> usize {
        self.takes.partition_point(|take| take.tick <= tick) - 1
    }

    /// None if either end is not kept.
    pub fn passage(&self, from: Tick, to: Target) -> Option<Passage> {
        let [first, last] = self.extent().ticks?;
        let find = |tick| (first..=last).contains(&tick).then(|| self.index(tick));
        let from = find(from)?;
        let (to, tick) = match to {
            Target::At(tick) => (find(tick)?, tick),
            Target::By(steps) => {
                let to = from.saturating_add_signed(steps).min(self.takes.len() - 1);
                (to, self.takes[to].tick)
            }
        };
        let between = self.takes.range(from.min(to) + 1..from.max(to) + 1);
        let entries = match to < from {
            true => last_writes(between.flat_map(Take::edits).filter_map(|it| it.inverse())),
            false => last_writes(between.rev().flat_map(|take| take.edits().into_iter().rev())),
        };
        let keyframe = self.keyframes[self.keyframes.partition_point(|&key| key <= tick) - 1];
        let snapshot = |snapshots: &Snapshots| {
            let newest = snapshots.partition_point(|(at, _)| *at <= tick).checked_sub(1)?;
            snapshots[newest].1.clone()
        };
        Some(Passage {
            tick,
            time: self.takes[to].time,
            entries,
            motion: take::motion(self.takes.range(self.index(keyframe)..=to)),
            slices: self.slices.iter().filter_map(|(&id, it)| Some((id, snapshot(it)?))).collect(),
        })
    }
}

/// What an entry writes.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key {
    Block(BlockPos),
    Transform(EntityId),
    Field(Holder, Name),
    Items(Holder, Name),
    Whole(Holder),
    Timer(u64),
}

/// Takes entries last first. Returns them in order, without those that a later one overwrites.
fn last_writes(reversed: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let mut written = BTreeSet::new();
    let is_last = |entry: &Entry| match *entry {
        Entry::Block { at, .. } => written.insert(Key::Block(at)),
        Entry::Move { id, .. } => written.insert(Key::Transform(id)),
        Entry::Field { holder, name, .. } => written.insert(Key::Field(holder, name)),
        Entry::Items { item, from, to } => {
            let slots = from.into_iter().chain(to);
            slots.filter(|slot| written.insert(Key::Items(slot.holder, item))).count() > 0
        }
        Entry::Entity { ref entity, .. } => written.insert(Key::Whole(entity.id.into())),
        Entry::BlockEntity { at, .. } => written.insert(Key::Whole(at.into())),
        Entry::Timer { ref timer, .. } => written.insert(Key::Timer(timer.serial)),
        _ => false,
    };
    let mut entries: Vec<Entry> = reversed.filter(is_last).collect();
    entries.reverse();
    entries
}
