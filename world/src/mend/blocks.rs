//! Puts blocks, and their block entities, as history says they should be.

use crate::{Blame, BlockPos, Contents, Entry, Holder, Name, World};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mend {
    pub at: BlockPos,
    /// The block that history last saw there and the one that belongs, unless it saw none.
    pub block: Option<[Name; 2]>,
    /// The block entity that belongs there, without items.
    pub container: Option<Box<Contents>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mended {
    /// With whether there is a block entity now, if that has changed.
    Done(Option<bool>),
    /// The block entity would have to go, and holds items.
    Occupied,
    /// An edit that history has lost put another block there, or the chunk has no room for its kind.
    Refused,
}

impl World {
    /// Carries out mends in loaded chunks as one span, or without `blame` only says how they would go.
    pub fn mend(&mut self, mends: &[Mend], blame: Option<&Blame>) -> Vec<Mended> {
        let outcomes = mends.iter().map(|mend| self.mend_block(mend, blame.is_none())).collect();
        blame.inspect(|blame| self.log.close(blame));
        outcomes
    }

    pub(super) fn mend_block(&mut self, mend: &Mend, dry_run: bool) -> Mended {
        let Mend { at, block, ref container } = *mend;
        let chunk = self.chunk(at.chunk()).expect("a chunk is loaded before it is mended");
        let before = chunk.blocks.get(at.index());
        let [expected, after] = block.unwrap_or([before; 2]);
        if before != expected || !chunk.blocks.has_room_for(after) {
            return Mended::Refused;
        }
        let held = chunk.block_entities.get(&at);
        let stays = held.is_some() && container.is_some() && before == after;
        if !stays && held.is_some_and(|held| !held.inventory.is_empty()) {
            return Mended::Occupied;
        }
        let changed =
            (!stays && (held.is_some() || container.is_some())).then(|| container.is_some());
        if dry_run {
            return Mended::Done(changed);
        }

        let natural = chunk.blocks.natural(at.index());
        match (held.cloned(), container) {
            (Some(held), Some(wanted)) if stays => self.set_fields(at.into(), &held, wanted),
            (Some(held), _) => {
                self.write(Entry::BlockEntity { at, contents: held.into(), added: false });
            }
            (None, _) => {}
        }
        if before != after {
            let natural = [before == natural, after == natural];
            self.write(Entry::Block { at, before, after, natural });
        }
        if let Some(contents) = container.clone().filter(|_| !stays) {
            self.write(Entry::BlockEntity { at, contents, added: true });
        }
        Mended::Done(changed)
    }

    fn set_fields(&mut self, holder: Holder, held: &Contents, wanted: &Contents) {
        let mut fields = held.fields.clone();
        fields.extend(wanted.fields.clone());
        for (name, (audience, _)) in fields {
            let [before, after] = [held, wanted].map(|it| Some(it.fields.get(&name)?.1.clone()));
            if before != after {
                self.write(Entry::Field { holder, name, audience, before, after });
            }
        }
    }
}
