//! The change log: every change to a world, with the value before and the value after.

use crate::{
    Audience, Blame, BlockPos, ChunkPos, Contents, Data, Entity, EntityId, Holder, Name, Position,
    Slot, Task, Tick, Timer, Transform, ZoneId,
};
use serde::{Deserialize, Serialize};
use std::{iter, ops::Range};

/// Where an entity is, as one zone sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    /// Not yet spawned, or despawned.
    Nowhere,
    /// In a slot.
    Live,
    /// Offline, or waiting for a slot.
    Saved,
    /// Across a border.
    Zone(ZoneId),
}

/// One inventory slot's part in a mint, burn or transfer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotChange {
    pub holder: Holder,
    pub before: u64,
    pub after: u64,
}

/// How an entry is undone, if it can be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One value changed. The inverse writes the value before.
    Field,
    /// Something entered or left the store, in its saved form. The inverse goes the other way.
    Membership,
    /// A chunk entered or left. It has no inverse, because its content is an input.
    Chunk,
    /// Something happened that changed nothing. Undoing it writes nothing.
    Occurrence,
}

/// The journal stores entries by their order here: add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    Time {
        before: u64,
        after: u64,
    },
    /// An `edit` is journalled; any other move is motion.
    Move {
        id: EntityId,
        before: Transform,
        after: Transform,
        edit: bool,
    },
    Pose {
        id: EntityId,
        bone: u8,
        before: Transform,
        after: Transform,
    },
    /// `natural` says, for before and after, whether it is the generated block.
    Block {
        at: BlockPos,
        before: Name,
        after: Name,
        natural: [bool; 2],
    },
    Field {
        holder: Holder,
        name: Name,
        audience: Audience,
        before: Option<Data>,
        after: Option<Data>,
    },
    /// A mint has no `from` and a burn no `to`.
    Items {
        item: Name,
        from: Option<SlotChange>,
        to: Option<SlotChange>,
    },
    /// All that one tick's units did to a slice.
    Slice {
        id: Name,
        before: Option<Data>,
        after: Option<Data>,
    },
    Entity {
        entity: Box<Entity>,
        before: Presence,
        after: Presence,
    },
    BlockEntity {
        at: BlockPos,
        contents: Box<Contents>,
        added: bool,
    },
    Timer {
        timer: Box<Timer>,
        added: bool,
    },
    /// A task for another zone joins, or is withdrawn from, this tick's outgoing mail.
    Mail {
        to: ZoneId,
        delay: u64,
        task: Box<Task>,
        added: bool,
    },
    Chunk {
        at: ChunkPos,
        loaded: bool,
    },
    Occurrence {
        at: Position,
        name: Name,
        data: Data,
    },
}

impl Entry {
    pub fn kind(&self) -> Kind {
        use Entry::*;
        match self {
            Time { .. } | Move { .. } | Pose { .. } | Block { .. } => Kind::Field,
            Field { .. } | Items { .. } | Slice { .. } => Kind::Field,
            Entity { .. } | BlockEntity { .. } | Timer { .. } | Mail { .. } => Kind::Membership,
            Chunk { .. } => Kind::Chunk,
            Occurrence { .. } => Kind::Occurrence,
        }
    }

    /// The entry that takes this one back. None for chunk entries and occurrences.
    pub fn inverse(&self) -> Option<Entry> {
        use {Entry::*, std::mem::swap};
        let mut inverse = self.clone();
        match &mut inverse {
            Time { before, after } => swap(before, after),
            Move { before, after, .. } | Pose { before, after, .. } => swap(before, after),
            Block { before, after, natural, .. } => {
                swap(before, after);
                natural.reverse();
            }
            Field { before, after, .. } | Slice { before, after, .. } => swap(before, after),
            Items { from, to, .. } => {
                swap(from, to);
                from.iter_mut().chain(to).for_each(|slot| swap(&mut slot.before, &mut slot.after));
            }
            Entity { before, after, .. } => swap(before, after),
            BlockEntity { added, .. } | Timer { added, .. } | Mail { added, .. } => {
                *added = !*added
            }
            Chunk { .. } | Occurrence { .. } => return None,
        }
        Some(inverse)
    }

    /// Bytes that it holds on the heap.
    fn boxed_bytes(&self) -> usize {
        let len = |data: &Option<Data>| data.as_ref().map_or(0, |data| data.bytes().len());
        match self {
            Self::Field { before, after, .. } | Self::Slice { before, after, .. } => {
                len(before) + len(after)
            }
            Self::Entity { entity, .. } => size_of::<Entity>() + size_of_val(&entity.pose[..]),
            Self::BlockEntity { .. } => size_of::<Contents>(),
            Self::Timer { .. } => size_of::<Timer>(),
            Self::Mail { .. } => size_of::<Task>(),
            Self::Occurrence { data, .. } => data.bytes().len(),
            _ => 0,
        }
    }
}

/// An entry's place in a zone's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Address {
    pub tick: Tick,
    pub seq: u32,
}

/// The entries of one unit of work.
#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub blame: Blame,
    pub seqs: Range<u32>,
}

/// The slots in which some of a tick's moves were made, by sequence number.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints(Vec<(u32, Slot)>);

/// Slots are no part of history.
impl PartialEq for Hints {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// One tick of history. An entry's sequence number is its index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Log {
    pub(crate) tick: Tick,
    /// The next serial number once the tick was sealed, so that a replay gives no id twice.
    pub(crate) serial: u64,
    pub(crate) entries: Vec<Entry>,
    pub(crate) spans: Vec<Span>,
    /// The entries that are neither motion nor time, so that readers need not search for them.
    pub(crate) notable: Vec<u32>,
    pub(crate) hints: Hints,
    /// The entries that active entities' updates made.
    pub(crate) updates: Range<u32>,
}

impl Log {
    pub fn tick(&self) -> Tick {
        self.tick
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub fn entries_of(&self, span: &Span) -> &[Entry] {
        &self.entries[span.seqs.start as usize..span.seqs.end as usize]
    }

    /// Whether an active entity's update made a span, whatever cause the game has given it.
    pub fn is_update(&self, span: &Span) -> bool {
        self.updates.contains(&span.seqs.start)
    }

    /// Every entry but motion and the passing of time, with its sequence number and span.
    pub fn notable(&self) -> impl Iterator<Item = (u32, &Span, &Entry)> {
        let mut spans = &self.spans[..];
        self.notable.iter().map(move |&seq| {
            if spans[0].seqs.end <= seq {
                spans = &spans[spans.partition_point(|span| span.seqs.end <= seq)..];
            }
            (seq, &spans[0], &self.entries[seq as usize])
        })
    }

    /// Every entry, with its entity's slot at the time if that is known without a search.
    pub fn hinted(&self) -> impl Iterator<Item = (u32, &Entry, Option<Slot>)> {
        let mut hints = self.hints.0.iter().peekable();
        let mut hint = move |seq| hints.next_if(|hint| hint.0 == seq).map(|hint| hint.1);
        (0..).zip(&self.entries).map(move |(seq, entry)| (seq, entry, hint(seq)))
    }

    /// What the tick cost, in deltas.
    pub fn deltas(&self) -> usize {
        self.entries.len()
    }

    /// What the tick cost, in bytes of memory.
    pub fn bytes(&self) -> usize {
        let boxed = self.notable.iter().map(|&seq| self.entries[seq as usize].boxed_bytes());
        size_of_val(&self.entries[..]) + size_of_val(&self.spans[..]) + boxed.sum::<usize>()
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, entry: Entry) {
        if !matches!(
            entry,
            Entry::Move { edit: false, .. } | Entry::Pose { .. } | Entry::Time { .. }
        ) {
            self.notable.push(self.entries.len() as u32);
        }
        self.entries.push(entry);
    }

    /// Builds the entry in its place, for it is large and this is the commonest.
    #[inline(always)]
    pub(crate) fn push_motion(
        &mut self,
        id: EntityId,
        slot: Slot,
        before: Transform,
        after: Transform,
    ) {
        self.hints.0.push((self.entries.len() as u32, slot));
        self.entries.extend(iter::once_with(|| Entry::Move { id, before, after, edit: false }));
    }

    pub(crate) fn pop(&mut self) -> Option<Entry> {
        let entry = self.entries.pop();
        self.notable.pop_if(|seq| *seq as usize == self.entries.len());
        self.hints.0.pop_if(|(seq, _)| *seq as usize == self.entries.len());
        entry
    }

    /// Closes the span that holds every entry since the last one. An empty span is not kept.
    #[inline]
    pub(crate) fn close(&mut self, blame: &Blame) {
        let seqs = self.spans.last().map_or(0, |span| span.seqs.end)..self.entries.len() as u32;
        if !seqs.is_empty() {
            self.spans.push(Span { blame: *blame, seqs });
        }
    }

    /// Starts another tick, keeping the buffers.
    pub(crate) fn restart(&mut self, tick: Tick) {
        self.tick = tick;
        self.entries.clear();
        self.spans.clear();
        self.notable.clear();
        self.hints.0.clear();
        self.updates = 0..0;
    }

    fn addressed(&self) -> impl DoubleEndedIterator<Item = (Address, &Entry)> {
        let address = |seq: usize| Address { tick: self.tick, seq: seq as u32 };
        self.entries.iter().enumerate().map(move |(seq, entry)| (address(seq), entry))
    }
}

/// Reads consecutive ticks from `from` on.
pub fn forward(ticks: &[Log], from: Address) -> impl Iterator<Item = (Address, &Entry)> {
    let ticks = &ticks[ticks.partition_point(|log| log.tick < from.tick)..];
    ticks.iter().flat_map(Log::addressed).skip_while(move |(address, _)| *address < from)
}

/// Reads consecutive ticks from just before `from` back to, but not past, a chunk entry.
pub fn backward(ticks: &[Log], from: Address) -> impl Iterator<Item = (Address, &Entry)> {
    let ticks = &ticks[..ticks.partition_point(|log| log.tick <= from.tick)];
    let earlier = ticks.iter().flat_map(Log::addressed).rev();
    let earlier = earlier.skip_while(move |(address, _)| *address >= from);
    earlier.take_while(|(_, entry)| entry.kind() != Kind::Chunk)
}
