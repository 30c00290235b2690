//! What reaches a zone's world from outside, and so cannot be rewound away.
//!
//! While the zone is paused an arrival is parked, in the commit that admits its letter.

use crate::{Zone, seats::Call};
use everzone_world::{Blame, Entity, EntityId, Name, Presence, Task, Totals, Unit, ZoneId};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Arrival {
    Entity {
        entity: Box<Entity>,
        from: ZoneId,
        live: bool,
        blame: Blame,
    },
    Task {
        delay: u64,
        task: Task,
        blame: Blame,
    },
    Reward {
        player: EntityId,
        items: BTreeMap<Name, u64>,
    },
    /// A player has left this match.
    Departure(EntityId),
}

impl Arrival {
    pub fn entity(&self) -> Option<&Entity> {
        if let Self::Entity { entity, .. } = self { Some(entity) } else { None }
    }
}

impl Zone {
    pub(crate) fn take_in(&mut self, arrival: Arrival) {
        if self.paused_at().is_some() {
            let number = self.parked.keys().next_back().map_or(0, |last| last + 1);
            self.parked.insert(number, arrival);
        } else {
            self.note_arrival(&arrival);
            self.apply_arrival(arrival);
        }
    }

    pub(crate) fn apply_arrival(&mut self, arrival: Arrival) {
        match arrival {
            Arrival::Entity { entity, from, live, blame } => {
                let (id, is_player) = (entity.id, entity.avatar.is_some());
                self.world.admit(entity, from, live, blame);
                self.replication.show_private(id);
                if !is_player && self.world.presence(id) == Presence::Saved {
                    self.waiting.push_back(id);
                }
            }
            Arrival::Task { delay, task, blame } => self.world.add_timer(delay, task, blame),
            Arrival::Reward { player, items } => {
                for (item, count) in items {
                    let mint = |unit: &mut Unit| unit.mint(player, item, count);
                    let outcome = self.world.run(&self.strip, Blame::world("reward"), 0, mint);
                    self.world.report("reward", Some(player.into()), outcome);
                }
            }
            Arrival::Departure(player) => {
                self.run_leave_hook(player);
                let blame = self.blame_player(player, "leave");
                self.world.relocate(player, Presence::Nowhere, blame);
                // After a restart, every live avatar is taken to be online.
                self.seats.online.retain(|id, _| self.standings.contains_key(id));
            }
        }
    }

    fn parked_entities(&self) -> impl DoubleEndedIterator<Item = &Entity> {
        self.parked.values().filter_map(Arrival::entity)
    }

    /// An entity that this zone has, even if a pause hides it or it is parked.
    pub(crate) fn find_held(&self, id: EntityId) -> Option<&Entity> {
        let hidden = || self.present()?.entity(id);
        self.world
            .held(id)
            .or_else(hidden)
            .or_else(|| self.parked_entities().rfind(|it| it.id == id))
    }

    pub(crate) fn parked_items(&self) -> Totals {
        let mut items = Totals::default();
        self.parked_entities().for_each(|entity| items.count(&entity.contents));
        items
    }

    /// Runs first in the first tick that is played after a start or a pause. The world may have
    /// gone back, but who is connected has not.
    pub(crate) fn settle(&mut self) {
        while let Some(&number) = self.parked.keys().next() {
            self.parked.remove(number).into_iter().for_each(|arrival| self.take_in(arrival));
        }
        let things = self.world.saved_entities().filter(|entity| entity.avatar.is_none());
        self.waiting = things.map(|entity| entity.id).collect();
        let avatars = self.world.dynamic_entities().filter(|(_, entity)| entity.avatar.is_some());
        avatars.for_each(|(_, entity)| _ = self.seats.online.entry(entity.id).or_default());
        let poses = self.seats.seats.values_mut().filter_map(|seat| seat.pose.as_mut());
        poses.for_each(|(_, is_fresh)| *is_fresh = true);
        for (&player, online) in &mut self.seats.online {
            let is_live = self.world.presence(player) == Presence::Live;
            if self.standings.get(&player).is_none_or(|it| it.online != is_live) {
                self.standings.edit(player).online = is_live;
            }
            if let Some(seat) = online.seat.take_if(|_| !is_live) {
                let session = self.standings[&player].session;
                let call = Call { seat, player, name: None, session, crossings: 0, waited: 0 };
                self.seats.calls.push(call);
            }
        }
    }
}
