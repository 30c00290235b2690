//! Tells players things that change no state.

use crate::{
    Data, EntityId, Entry, Fault, Name, Outcome, Position, Unit, Wish, limits::DATA_BYTES,
};
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// Who a message is for. Those who are offline never get it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum To {
    /// One player, wherever in this world or match they are.
    Player(EntityId),
    /// The players in the unit's own zone, which in a match is all of them.
    Zone,
    /// Every player in the open world; or, from a match, in that match.
    Everyone,
}

impl Unit<'_> {
    /// Refuses the action or input of a player whom a moderator has muted.
    /// Call it before anything that shows a player's own words to others.
    pub fn may_speak(&self) -> Outcome {
        if self.world.is_muted { Err("you are muted".into()) } else { Ok(()) }
    }

    /// Tells everyone who sees `at` of something, such as a sound or nearby chat.
    pub fn emit(&mut self, at: impl Into<DVec3>, name: Name, data: &impl Serialize) -> Outcome {
        let at = Position::from_metres(at)?;
        let plan = &self.world.plan;
        plan.map.check(at.block())?;
        if !plan.map.keeps(plan.zone, at) {
            return Err(self.interrupt(Fault::Foreign(plan.map.owner(at.chunk()))));
        }
        self.write(Entry::Occurrence { at, name, data: Data::encode(data, DATA_BYTES)? })
    }

    /// Sends players a `message`, once this unit's changes are durable. It comes at most once.
    pub fn tell(&mut self, to: To, name: Name, data: &impl Serialize) -> Outcome {
        self.wish(Wish::Tell { to, name, data: Data::encode(data, DATA_BYTES)? })
    }
}
