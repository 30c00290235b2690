//! What the scribe works out for undo's sake while a tick's log is at hand.

use everzone_world::{
    Author, BlockPos, EntityId, Entry, Holder, Log, Presence, REWIND, Span, Tick,
    filter::{Edit, Role},
    mend::job_of,
};
use rustc_hash::FxHashMap;

#[inline]
pub(crate) fn of(
    log: &Log,
    span: &Span,
    entry: &Entry,
    is_player: impl Fn(EntityId) -> bool,
) -> Role {
    let is_fixed = match entry {
        Entry::Items { from, to, .. } => from.is_none() || to.is_none(),
        Entry::Entity { entity, before, after } => {
            entity.avatar.is_some() || ![*before, *after].contains(&Presence::Nowhere)
        }
        Entry::Field { holder: Holder::Entity(id), .. } | Entry::Move { id, .. } => is_player(*id),
        _ => false,
    };
    let (blame, entries) = (&span.blame, log.entries_of(span));
    let is_later =
        matches!(entries, [Entry::Timer { added: false, .. }, ..]) || log.is_update(span);
    match entries {
        _ if job_of(blame).is_some() || blame.cause == REWIND => Role::Fixed,
        _ if is_fixed && is_later => Role::FixedConsequence,
        _ if is_fixed => Role::Fixed,
        _ if is_later => Role::Consequence,
        [Entry::Entity { .. }] | [_, _, ..] => Role::Root,
        _ => Role::Lone,
    }
}

/// Who has written to each block lately. A plan that was made before such a write is out of date.
#[derive(Default)]
pub struct Overwrites(FxHashMap<BlockPos, (Tick, Author)>);

impl Overwrites {
    pub(crate) fn note(&mut self, edits: &[Edit]) {
        for edit in edits.iter().filter(|edit| !edit.role.is_fixed()) {
            if is_write(&edit.entry) {
                self.0.insert(edit.at, (edit.address.tick, edit.blame.origin.author));
            }
        }
    }

    #[inline]
    pub fn after(&self, tick: Tick, at: BlockPos) -> Option<Author> {
        self.0.get(&at).filter(|(written, _)| *written > tick).map(|&(_, author)| author)
    }

    pub fn forget_through(&mut self, tick: Tick) {
        self.0.retain(|_, (written, _)| *written > tick);
    }
}

/// Whether an entry changes the block that it is filed under, or puts something into it.
pub(crate) fn is_write(entry: &Entry) -> bool {
    match entry {
        Entry::Block { .. } | Entry::BlockEntity { .. } => true,
        Entry::Field { holder, .. } => matches!(holder, Holder::Block(_)),
        Entry::Items { to, .. } => to.is_some_and(|slot| matches!(slot.holder, Holder::Block(_))),
        _ => false,
    }
}
