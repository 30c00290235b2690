//! Keeps another zone informed that this one has moved on.
//!
//! Zones compare their mail when they link. So a letter after each start, and after edits, makes an
//! older copy of a journal one that has forgotten mail, even if no player ever left its zone.

use crate::{Zone, limits::WITNESS_S};
use everzone_protocol::link::Letter;
use everzone_world::{Tick, ZoneId};

#[derive(Default)]
pub(crate) struct Witnessing {
    /// Nothing has been committed since the last letter.
    pub is_told: bool,
    next: Tick,
}

impl Zone {
    /// Runs just before a tick's commit. Returns whether it has posted a letter.
    pub(crate) fn tell_witness(&mut self) -> bool {
        let (tick, count) = (self.world.tick(), self.world.plan().map.count() as u32);
        if self.witnessing.is_told || tick < self.witnessing.next && !self.stopping {
            return false;
        }
        let mut others = (1..count).map(|ahead| ZoneId((self.id().0 + ahead) % count));
        let Some(witness) = others.find(|&zone| self.mail.is_open(zone)) else { return false };
        self.mail.post(witness, Letter::Witness);
        self.witnessing = Witnessing { is_told: true, next: Tick(tick.0 + WITNESS_S * self.hz()) };
        true
    }
}
