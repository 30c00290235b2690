//! Decides one block from its writes: it is as the newest that stands left it, or else as the
//! oldest found it.

use super::{judge::Verdict, record::Dictionary};
use crate::error::Result;
use everzone_world::{
    BlockPos, Contents, Entry, Name,
    mend::{Conflict, Mend},
};
use std::{collections::BTreeSet, sync::Arc};

pub(super) enum Change {
    /// Before and after, as indexes into a dictionary.
    Block([u32; 2]),
    /// Of the block entity: its coming or going, a field, or a deposit.
    Other(Box<Entry>),
}

pub(super) struct Write {
    pub at: BlockPos,
    pub dictionary: u32,
    pub author: u32,
    pub verdict: Verdict,
    pub change: Change,
}

impl Write {
    fn entry(&self) -> Option<&Entry> {
        if let Change::Other(entry) = &self.change { Some(entry) } else { None }
    }

    /// A block entity goes only with its block, so its going is no write of its own.
    fn is_removal(&self) -> bool {
        matches!(self.entry(), Some(Entry::BlockEntity { added: false, .. }))
    }

    fn is_deposit(&self) -> bool {
        matches!(self.entry(), Some(Entry::Items { .. }))
    }
}

/// `writes` is all that history has of one block, oldest first, and `container` reads its block
/// entity as it is now. None if the job has nothing to do with it.
pub(super) fn resolve(
    writes: &[Write],
    dictionaries: &[Arc<Dictionary>],
    container: impl FnOnce() -> Result<Option<Contents>>,
) -> Result<Option<std::result::Result<Mend, Conflict>>> {
    let newest = |wanted: fn(&Verdict) -> bool| {
        writes.iter().rposition(|write| wanted(&write.verdict) && !write.is_removal())
    };
    let Some(flipped) = newest(|verdict| verdict.flipped) else { return Ok(None) };
    let live = newest(Verdict::is_live);
    let oldest = || writes.iter().position(|write| write.verdict.counts).unwrap_or(flipped);
    // The writes from here on are taken back.
    let mut kept = live.map_or_else(oldest, |live| live + 1);
    let mut is_superseded = live > Some(flipped);
    let mut by = live.map(|live| &writes[live]);

    let mut block: Option<[Name; 2]> = None;
    for (index, write) in writes.iter().enumerate().skip(kept).rev() {
        let Change::Block(names) = write.change else { continue };
        let names = names.map(|name| dictionaries[write.dictionary as usize].names[name as usize]);
        match &mut block {
            // A write between the two has been purged. Whoever made it, it stands.
            Some([_, later]) if *later != names[1] => {
                (kept, is_superseded, by) = (index + 1, index >= flipped, None);
                break;
            }
            Some([_, wanted]) => *wanted = names[0],
            None => block = Some([names[1], names[0]]),
        }
    }
    let mut is_changed = block.is_some_and(|[now, wanted]| now != wanted);
    let mut wanted = None;
    if writes.iter().any(|write| write.entry().is_some()) {
        // A resume takes a block entity out with its items. A job must not make them anew.
        let emptied = |it| Contents { inventory: Default::default(), ..it };
        let now = container()?.map(emptied);
        wanted = wind_back(now.clone(), writes, kept).map(emptied);
        is_changed |= wanted != now;
    }

    let at = writes[0].at;
    let is_undoing = writes.iter().any(|write| write.verdict.flipped && !write.is_deposit());
    Ok(if is_changed || is_undoing && !is_superseded {
        Some(Ok(Mend { at, block, container: wanted.map(Box::new) }))
    } else {
        let by = by.map(|it| dictionaries[it.dictionary as usize].authors[it.author as usize]);
        is_undoing.then_some(Err(Conflict { subject: at.into(), by }))
    })
}

/// The block entity as it was after the `kept` writes, less what undone ones did to its fields.
fn wind_back(mut container: Option<Contents>, writes: &[Write], kept: usize) -> Option<Contents> {
    let set = |container: &mut Option<Contents>, entry: &Entry, forwards: bool| {
        if let (Some(contents), Entry::Field { name, audience, before, after, .. }) =
            (container, entry)
        {
            match if forwards { after } else { before } {
                Some(data) => contents.fields.insert(*name, (*audience, data.clone())),
                None => contents.fields.remove(name),
            };
        }
    };
    for entry in writes[kept..].iter().rev().filter_map(Write::entry) {
        match entry {
            Entry::BlockEntity { contents, added, .. } => {
                container = (!added).then(|| (**contents).clone());
            }
            entry => set(&mut container, entry, false),
        }
    }
    let is_birth = |it: &Write| it.verdict.counts && it.entry().is_none();
    let born = writes[..kept].iter().rposition(is_birth).unwrap_or(0);
    let mut seen = BTreeSet::new();
    for write in writes[born..kept].iter().filter(|write| write.verdict.counts) {
        if let Some(entry @ Entry::Field { name, .. }) = write.entry()
            && (seen.insert(name) || write.verdict.is_live())
        {
            set(&mut container, entry, write.verdict.is_live());
        }
    }
    container
}
