//! What goes by mail: entities that cross a border, and tasks and messages for other zones.

use crate::{
    Zone,
    arrivals::Arrival,
    limits::{ERRAND_S, FOLLOWS, FOLLOWS_TICKS, TRANSIENT_HOPS},
};
use everzone_protocol::link::{Letter, Luggage, PlayerNews, Whereabouts};
use everzone_world::{
    Beyond, Blame, Entity, EntityId, Entry, Name, Presence, Random, Task, Timer, ZoneId,
    static_position,
};
use serde::{Deserialize, Serialize};

/// Zones that a message may visit in pursuit of its entity before it slows down.
const EAGER_HOPS: u32 = 4;

/// What a zone keeps of an entity that was born in it and is now elsewhere.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Emigrant {
    pub at: Whereabouts,
    pub bones: u8,
    transient: bool,
}

impl Emigrant {
    pub fn of(entity: &Entity, zone: ZoneId, crossings: u32) -> Self {
        Self {
            at: Whereabouts { zone, crossings },
            bones: entity.bones,
            transient: entity.transient,
        }
    }
}

impl Zone {
    pub(crate) fn registrar(&self, id: EntityId) -> Option<ZoneId> {
        self.world.plan().map.registrar(id)
    }

    /// Where an entity that was born here has gone.
    pub(crate) fn away(&self, id: EntityId) -> Option<Whereabouts> {
        self.emigrants.get(&id).map(|emigrant| emigrant.at)
    }

    /// The entities that have left, and that their new zone has not yet acknowledged.
    pub fn departed(&self) -> impl Iterator<Item = &Entity> {
        self.mail.unacknowledged().filter_map(|letter| match letter {
            Letter::Crossing { entity, .. } => Some(&**entity),
            _ => None,
        })
    }

    pub(crate) fn can_take(&self, zone: ZoneId, id: EntityId) -> bool {
        self.strip.is_open(zone, self.world.entity(id))
    }

    /// A restart there takes them without a word, so they are not tracked past a broken link.
    pub(crate) fn forget_transients_in(&mut self, zone: ZoneId) {
        let lost = self.emigrants.iter().filter(|(_, it)| it.transient && it.at.zone == zone);
        for id in lost.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.emigrants.remove(id);
        }
    }

    /// Sends a player to where their action must go on. The things that it had changed here go
    /// too, so that an action on things in several zones gathers them into one.
    pub(crate) fn make_detour(&mut self, player: EntityId, to: ZoneId) {
        let weight = self.world.held(player).map_or(0, Entity::weight);
        for id in self.world.take_handled() {
            let thing = self.world.entity(id).filter(|it| !it.is_mobile() && !id.is_static());
            if thing.is_some_and(|thing| self.strip.fits_beside(to, thing, weight)) {
                self.cross(id, to);
            }
        }
        self.standings.edit(player).detours += 1;
        self.cross(player, to);
    }

    /// Sends an entity to the zone that has what its `hook` must change. It goes in one tick of two, at
    /// random, or two that wanted each other would swap places for ever.
    pub(crate) fn follow(&mut self, id: EntityId, to: ZoneId, hook: &'static str) {
        let is_its_turn = Random::keyed([self.world.time(), id.0]).below(2) == 0;
        if !is_its_turn || self.world.entity(id).is_none() || !self.can_take(to, id) {
            return;
        }
        let follows = self.follows.entry(id).or_default();
        *follows += 1;
        if *follows == FOLLOWS {
            let advice =
                "it keeps changing things on both sides of a border at once; use Unit::send";
            self.world.report(hook, Some(id.into()), Err(advice.into()));
        }
        self.cross(id, to);
    }

    pub(crate) fn send_strays(&mut self) {
        if self.world.time().is_multiple_of(FOLLOWS_TICKS) {
            self.follows.clear();
        }
        self.errands.retain(|_, until| *until > self.world.time());
        self.world.strays().collect::<Vec<_>>().into_iter().for_each(|id| self.send_stray(id));
    }

    /// Sends an entity that is past the margin to the zone that it stands in, if that is open.
    pub(crate) fn send_stray(&mut self, id: EntityId) {
        if self.world.is_stray(id) && !self.errands.contains_key(&id) {
            self.send_to_owner(id);
        }
    }

    /// Whether an entity is past the margin and will not be here for long.
    pub(crate) fn is_passing(&self, id: EntityId) -> bool {
        self.world.is_stray(id) && (self.errands.contains_key(&id) || self.way_out(id).is_some())
    }

    /// The zone whose ground an entity stands on, if that is another, and open.
    fn way_out(&self, id: EntityId) -> Option<ZoneId> {
        let owner = self.world.plan().map.owner(self.world.held(id)?.transform.position.chunk());
        (owner != self.id() && self.can_take(owner, id)).then_some(owner)
    }

    pub(crate) fn send_to_owner(&mut self, id: EntityId) {
        if let Some(zone) = self.way_out(id) {
            if self.standings.contains_key(&id) {
                self.standings.edit(id).detours = 0;
            }
            self.cross(id, zone);
        }
    }

    /// Takes an entity out of the world and posts it, both in this tick's commit.
    pub(crate) fn cross(&mut self, id: EntityId, to: ZoneId) {
        let entity = Box::new(self.world.held(id).expect("only held entities cross").clone());
        let at = Whereabouts { zone: to, crossings: entity.crossings + 1 };
        // What is saved and no player was only waiting for a slot.
        let live = self.world.presence(id) == Presence::Live || entity.avatar.is_none();
        let blame = entity.origin.by(Name::new("crossing"));
        self.world.relocate(id, Presence::Zone(to), blame);
        self.errands.remove(&id);
        if live {
            self.strip.see_off(to, &entity);
        }

        let luggage = entity.avatar.is_some().then(|| {
            if let Some(seat) = self.seats.online.remove(&id).and_then(|online| online.seat) {
                self.seats.dismiss(seat, PlayerNews::Moved(Some(at)));
            }
            let standing = self.standings.remove(id).unwrap_or_default();
            Luggage { standing, answers: self.answers.take(id) }
        });
        match self.registrar(id) {
            Some(zone) if zone == self.id() => {
                self.emigrants.insert(id, Emigrant::of(&entity, to, at.crossings));
            }
            Some(zone) if zone != to => {
                self.mail.post(zone, Letter::Whereabouts { id, now: Some(at) })
            }
            _ => {}
        }
        self.post(to, Letter::Crossing { entity, live, blame, luggage });
    }

    /// Sends a letter with this tick's commit. One to this zone itself is admitted at once.
    pub(crate) fn post(&mut self, to: ZoneId, letter: Letter) {
        if to == self.id() { self.admit(to, letter) } else { self.mail.post(to, letter) }
    }

    /// Where to look next for an entity that is not here. None if it no longer exists.
    pub(crate) fn next_hop(&self, id: EntityId) -> Option<ZoneId> {
        let plan = self.world.plan();
        let next = match self.registrar(id) {
            None => Some(plan.map.owner(static_position(plan.seed, plan.map.size_m(), id).chunk())),
            Some(zone) if zone == plan.zone => self.away(id).map(|at| at.zone),
            Some(zone) => Some(zone).filter(|&zone| plan.map.has_zone(zone)),
        };
        next.filter(|&zone| zone != plan.zone)
    }

    /// Applies a letter. It runs no game code, and cannot fail.
    pub(crate) fn admit(&mut self, from: ZoneId, letter: Letter) {
        match letter {
            Letter::Crossing { entity, live, blame, luggage } => {
                self.admit_entity(from, entity, live, blame, luggage);
            }
            Letter::Undo(letter) => self.admit_undo(from, letter),
            Letter::Task { blame, .. } if self.undos.bans(&blame) => {}
            Letter::Task { delay, task, blame } => {
                self.take_in(Arrival::Task { delay, task, blame })
            }
            Letter::ForPlayer { player, parcel } => self.admit_parcel(from, player, parcel),
            Letter::Host(host) => self.set_host(host),
            Letter::Enter { id, player, avatar, luggage } => {
                self.admit_entrant(id, player, avatar, luggage)
            }
            Letter::Witness => {}
            Letter::Over => self.forget_match(from),
            Letter::Whereabouts { id, now: None } => _ = self.emigrants.remove(id),
            // Different zones' news may come in any order, even after the entity has come back.
            Letter::Whereabouts { id, now: Some(at) } => {
                if let Some(&known) =
                    self.emigrants.get(&id).filter(|it| it.at.crossings < at.crossings)
                {
                    self.emigrants.insert(id, Emigrant { at, ..known });
                }
            }
        }
    }

    fn admit_entity(
        &mut self,
        from: ZoneId,
        entity: Box<Entity>,
        live: bool,
        blame: Blame,
        luggage: Option<Luggage>,
    ) {
        let id = entity.id;
        // Something that cannot move arrives past the margin only when a detour has carried it.
        let is_carried = !entity.is_mobile()
            && !self.world.plan().map.keeps(self.id(), entity.transform.position);
        if is_carried || luggage.as_ref().is_some_and(|it| it.standing.detours > 0) {
            self.errands.insert(id, self.world.time() + ERRAND_S * self.hz());
        }
        self.strip.welcome(&entity);
        self.emigrants.remove(id);
        self.take_in(Arrival::Entity { entity, from, live, blame });
        if let Some(Luggage { standing, answers }) = luggage {
            if standing.online || live {
                self.seats.online.entry(id).or_default();
            }
            self.standings.insert(id, standing);
            self.answers.put(id, answers);
        }
    }

    /// Gives free slots to the arrivals that found none, oldest first.
    pub(crate) fn wake_waiting(&mut self) {
        while let Some(&id) = self.waiting.front() {
            if let Some(entity) = self.world.held(id).filter(|_| self.world.entity(id).is_none()) {
                if !self.world.has_room(entity.weight(), false) {
                    return;
                }
                self.world.relocate(id, Presence::Live, entity.origin.by(Name::new("crossing")));
            }
            self.waiting.pop_front();
        }
    }

    /// Sends a message after an entity that is not here, by way of the zone of its birth.
    pub(crate) fn forward(&mut self, Timer { task, blame, .. }: Timer) {
        let Task::Entity { id, event, hops } = task else { return };
        if hops >= TRANSIENT_HOPS && self.emigrants.get(&id).is_some_and(|it| it.transient) {
            self.emigrants.remove(id);
        }
        if let Some(zone) = self.next_hop(id) {
            if self.is_walled() {
                return self.world.add_timer(self.hz(), Task::Entity { id, event, hops }, blame);
            }
            // By then the entity is in the outbox of a zone that is down.
            let delay = if hops < EAGER_HOPS { 0 } else { self.hz() / 2 };
            let task = Task::Entity { id, event, hops: hops.saturating_add(1) };
            self.post(zone, Letter::Task { delay, task, blame });
        }
    }

    /// Posts the sealed tick's tasks for other zones, and news of entities that despawned abroad.
    pub(crate) fn post_from_log(&mut self) {
        let mut letters = Vec::new();
        for (_, span, entry) in self.world.log().notable() {
            match entry {
                Entry::Mail { to, delay, task, added } => {
                    let (delay, task) = (*delay, (**task).clone());
                    let letter = (*to, Letter::Task { delay, task, blame: span.blame });
                    if *added {
                        letters.push(letter);
                    } else if let Some(last) = letters.iter().rposition(|it| same_task(it, &letter))
                    {
                        letters.remove(last);
                    }
                }
                Entry::Entity { entity, after: Presence::Nowhere, .. } => {
                    match self.farewell(entity.id) {
                        Some(_) if self.is_walled() => self.farewells.insert(entity.id, ()),
                        letter => letters.extend(letter),
                    }
                }
                _ => {}
            }
        }
        letters.into_iter().for_each(|(to, letter)| self.mail.post(to, letter));
    }

    /// The news that an entity has despawned, if it was born in another zone.
    fn farewell(&self, id: EntityId) -> Option<(ZoneId, Letter)> {
        let is_other = |&zone: &ZoneId| zone != self.id() && self.world.plan().map.has_zone(zone);
        Some((self.registrar(id).filter(is_other)?, Letter::Whereabouts { id, now: None }))
    }

    /// Posts the news that was held back for as long as a rewind might bring the entities back.
    pub(crate) fn send_farewells(&mut self) {
        while let Some(&id) = self.farewells.keys().next().filter(|_| !self.is_walled()) {
            self.farewells.remove(id);
            let letter = self.farewell(id).filter(|_| self.world.held(id).is_none());
            letter.into_iter().for_each(|(to, letter)| self.mail.post(to, letter));
        }
    }

    /// Sends a new player's avatar to where it stands. In a walled zone it goes by mail even if that
    /// is here, so that it is an arrival, which no rewind can lose.
    pub(crate) fn send_newcomer(&mut self, player: EntityId) {
        let Some(entity) = self.world.held(player).filter(|_| self.is_walled()) else {
            return self.send_stray(player);
        };
        let owner = self.world.plan().map.owner(entity.transform.position.chunk());
        self.cross(player, if self.mail.has_room(owner) { owner } else { self.id() });
    }
}

fn same_task(a: &(ZoneId, Letter), b: &(ZoneId, Letter)) -> bool {
    matches!((&a.1, &b.1), (Letter::Task { task: x, .. }, Letter::Task { task: y, .. }) if x == y)
}
