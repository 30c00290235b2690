//! A zone's running count of each item: what it has minted, less what it has burnt.
//!
//! Over all zones it must equal what the world holds, however much history has been dropped.

use crate::{Edit, Tracked};
use everzone_world::{Contents, Entry, Name, Presence, mend::job_of};

pub(crate) type Minted = Tracked<Name, i128>;

pub(crate) fn add(minted: &mut Minted, contents: &Contents, sign: i128) {
    for (&item, &count) in &contents.inventory {
        *minted.edit(item) += sign * i128::from(count);
    }
}

#[inline]
pub(crate) fn note(minted: &mut Minted, edit: &Edit) {
    match &edit.entry {
        // What a job takes or gives only passes through its escrow.
        Entry::Items { item, from: None, to: Some(slot) }
        | Entry::Items { item, from: Some(slot), to: None }
            if job_of(&edit.blame).is_none() =>
        {
            *minted.edit(*item) += i128::from(slot.after) - i128::from(slot.before);
        }
        // Only a rewind makes or unmakes a holder with items in it.
        Entry::Entity { entity, before: Presence::Nowhere, .. } => add(minted, &entity.contents, 1),
        Entry::Entity { entity, after: Presence::Nowhere, .. } => add(minted, &entity.contents, -1),
        Entry::BlockEntity { contents, added, .. } => {
            add(minted, contents, if *added { 1 } else { -1 })
        }
        _ => {}
    }
}
