//! Carries out the chores whose holders are here, and sends the rest after theirs.

use super::limits::CHORE_LETTERS_PER_TICK;
use crate::Zone;
use everzone_protocol::history::{Message, UndoLetter};
use everzone_world::{
    Blame, Holder, Presence, ZoneId,
    mend::{Chore, Deed},
};
use std::collections::BTreeMap;

impl Zone {
    /// Letters are dealt with in order, so that an entity is back before it is paid.
    pub(super) fn do_chores(&mut self) {
        let letters = self.undos.chores.iter().take(CHORE_LETTERS_PER_TICK);
        let letters: Vec<_> = letters.map(|(&nth, letter)| (nth, letter.clone())).collect();
        let mut is_ready = true;
        for (nth, UndoLetter { job, message }) in letters {
            let Message::Chores(chores) = *message else { unreachable!("only chores are queued") };
            for chore in &chores {
                if let Holder::Block(at) = chore.holder()
                    && self.load_own(at.chunk())
                {
                    is_ready &= self.world.chunk(at.chunk()).is_some();
                }
            }
            if !is_ready {
                continue;
            }
            self.undos.chores.remove(nth);
            // Only a dry run that was cancelled has no part, and it only looks.
            let blame =
                self.undos.parts.get(&job).map_or(Blame::world("undo"), |it| it.stamp.blame);
            let (mut deeds, mut onward) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
            for chore in chores {
                match self.where_else(chore.holder()) {
                    Some(zone) => onward.entry(zone).or_default().push(chore),
                    None => deeds.push(self.do_chore(chore, &blame)),
                }
            }
            onward.into_iter().for_each(|(to, it)| self.write_about(job, to, Message::Chores(it)));
            if !deeds.is_empty() {
                self.tell_keeper(job, Message::Deeds(deeds));
            }
        }
    }

    /// None if the holder is here, or is an entity that this zone knows to be gone. So one comes
    /// back in the zone of its birth, which must know where it is, and crosses from there.
    fn where_else(&self, holder: Holder) -> Option<ZoneId> {
        match holder {
            Holder::Block(at) => Some(self.world.plan().map.owner(at.chunk())),
            Holder::Entity(id) if self.world.held(id).is_some() => None,
            Holder::Entity(id) => self.next_hop(id),
        }
        .filter(|&zone| zone != self.id())
    }

    fn do_chore(&mut self, chore: Chore, blame: &Blame) -> Deed {
        let deed = self.world.carry_out(chore, blame);
        if let Deed::Revived(id) = deed
            && self.world.presence(id) == Presence::Saved
        {
            self.waiting.push_back(id);
        }
        deed
    }
}
