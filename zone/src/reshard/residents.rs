//! Finds a new zone for every entity and scheduled update, and for what travels with a player.

use crate::{Zone, arrivals::Arrival, crossing::Emigrant};
use everzone_journal::{Problem, Rows, Successors, Table};
use everzone_protocol::link::{Answer, Letter, Luggage, Parcel, Standing};
use everzone_world::{
    Entity, EntityId, Plan, Stored, Task, Tick, Timer, ZoneId, ZoneMap, static_position,
};
use std::collections::BTreeMap;

pub(crate) struct Residents {
    map: ZoneMap,
    /// Beyond any that an old zone has used.
    tick: Tick,
    serial: u64,
    time: u64,
    live: Vec<Entity>,
    saved: Vec<Entity>,
    statics: Vec<(ZoneId, EntityId, Option<Entity>)>,
    /// Each with the heir of the zone that had it. A timer is due that many ticks from now.
    timers: Vec<(ZoneId, Timer)>,
    arrivals: Vec<(ZoneId, Arrival)>,
    /// The new zone of each entity, and where the static ones are.
    places: BTreeMap<EntityId, ZoneId>,
    seed: u64,
    standings: BTreeMap<EntityId, Standing>,
    answers: BTreeMap<(EntityId, u64), Vec<Answer>>,
    /// In the mail or in a match.
    luggage: Vec<(EntityId, Luggage)>,
}

impl Residents {
    pub fn new(plan: &Plan) -> Self {
        let (tick, serial, time, live, saved, statics, timers, arrivals) = Default::default();
        let (places, standings, answers, luggage) = Default::default();
        let (map, seed) = (plan.map.clone(), plan.seed);
        Self {
            map,
            tick,
            serial,
            time,
            live,
            saved,
            statics,
            timers,
            arrivals,
            places,
            seed,
            standings,
            answers,
            luggage,
        }
    }

    /// Takes a letter that the zone of `to` had yet to admit.
    pub fn deliver(&mut self, from: ZoneId, to: &Plan, letter: Letter) {
        let arrival = match letter {
            Letter::Crossing { entity, live, blame, luggage } => {
                self.luggage.extend(luggage.map(|luggage| (entity.id, luggage)));
                Arrival::Entity { entity, from, live, blame }
            }
            Letter::Task { delay, task, blame } => Arrival::Task { delay, task, blame },
            Letter::ForPlayer { player, parcel: Parcel::Reward(items) } => {
                Arrival::Reward { player, items }
            }
            Letter::ForPlayer { player, parcel: Parcel::Return(luggage) } => {
                return self.luggage.extend(luggage.map(|luggage| (player, luggage)));
            }
            // These are for players who are online, matches, jobs that are over, or the old zones.
            Letter::ForPlayer { parcel: Parcel::Invitation(_) | Parcel::Message(_), .. }
            | Letter::Enter { .. }
            | Letter::Host(_)
            | Letter::Over
            | Letter::Undo(_)
            | Letter::Whereabouts { .. }
            | Letter::Witness => return,
        };
        self.expect(to, arrival);
    }

    /// A match ends with no rewards, but the action ids that it has answered stay used.
    pub fn bring_home(&mut self, ended: &Zone) {
        for (&player, standing) in ended.standings.iter() {
            let (standing, answers) = (standing.clone(), ended.answers.copy(player));
            self.luggage.push((player, Luggage { standing, answers }));
        }
        for letter in ended.mail.unacknowledged() {
            if let Letter::ForPlayer { player, parcel: Parcel::Return(Some(luggage)) } = letter {
                self.luggage.push((*player, luggage.clone()));
            }
        }
    }

    fn expect(&mut self, old: &Plan, arrival: Arrival) {
        // A restart takes what is transient.
        if arrival.entity().is_none_or(|entity| !entity.transient) {
            arrival.entity().inspect(|entity| self.place(entity));
            self.arrivals.push((old.map.heir(old.zone, &self.map), arrival));
        }
    }

    fn place(&mut self, entity: &Entity) {
        self.places.insert(entity.id, self.map.owner(entity.transform.position.chunk()));
    }

    pub fn take(&mut self, old: &Plan, stored: Stored, rows: &mut Rows) -> Result<(), Problem> {
        let Stored { tick, serial, time, live, saved, statics, timers, slices: _ } = stored;
        (self.tick, self.serial) = (self.tick.max(tick), self.serial.max(serial));
        self.time = self.time.max(time);
        live.iter().chain(&saved).for_each(|entity| self.place(entity));
        self.live.extend(live);
        self.saved.extend(saved);
        for (id, entity) in statics {
            self.statics.push((self.zone_of(id).expect("a static entity has a place"), id, entity));
        }
        let heir = old.map.heir(old.zone, &self.map);
        let from_now =
            |timer: Timer| (heir, Timer { due: timer.due.saturating_sub(time), ..timer });
        self.timers.extend(timers.into_iter().map(from_now));
        for arrival in rows.take::<u64, Arrival>(Table::Parked)?.into_values() {
            self.expect(old, arrival);
        }
        self.standings.extend(rows.take(Table::Standings)?);
        self.answers.extend(rows.take(Table::Answers)?);
        Ok(())
    }

    /// None for one that is gone.
    fn zone_of(&self, id: EntityId) -> Option<ZoneId> {
        let generated = || static_position(self.seed, self.map.size_m(), id).chunk();
        if id.is_static() {
            Some(self.map.owner(generated()))
        } else {
            self.places.get(&id).copied()
        }
    }

    /// A task that has no place goes to the heir of the zone that had it.
    pub fn zone_for(&self, task: &Task, heir: ZoneId) -> ZoneId {
        match *task {
            Task::Block { at, .. } | Task::Write { at, .. } => self.map.owner(at.chunk()),
            Task::Entity { id, .. } => self.zone_of(id).unwrap_or(heir),
            Task::Timer { .. } => heir,
        }
    }

    /// Writes the zones' own rows, and returns their worlds.
    pub fn settle(mut self, plans: &[Plan], new: &mut Successors) -> Result<Vec<Stored>, String> {
        let Self { tick, serial, time, .. } = self;
        let mut worlds = vec![Stored { tick, serial, time, ..Stored::default() }; plans.len()];
        self.seat(plans, &mut worlds)?;
        for (zone, id, entity) in std::mem::take(&mut self.statics) {
            worlds[zone.index()].statics.insert(id, entity);
        }
        for (heir, timer) in std::mem::take(&mut self.timers) {
            let world = &mut worlds[self.zone_for(&timer.task, heir).index()];
            world.timers.push(Timer { due: time + timer.due, serial: world.serial, ..timer });
            world.serial += 1;
        }
        for (number, (heir, arrival)) in (0u64..).zip(&self.arrivals) {
            let zone = match arrival {
                Arrival::Entity { entity, .. } => self.places[&entity.id],
                Arrival::Task { task, .. } => self.zone_for(task, *heir),
                Arrival::Reward { player, .. } | Arrival::Departure(player) => self.places[player],
            };
            // Parked arrivals are taken in in order, and a reward needs its player.
            let is_for_later = arrival.entity().is_none();
            new.put(zone, Table::Parked, &(u64::from(is_for_later) << 32 | number), arrival);
        }
        let held = worlds.iter().flat_map(|world| world.live.iter().chain(&world.saved));
        let arriving = self.arrivals.iter().filter_map(|(_, arrival)| arrival.entity());
        for (entity, more) in held.map(|it| (it, 0)).chain(arriving.map(|it| (it, 1))) {
            let zone = self.places[&entity.id];
            if let Some(registrar) = self.map.registrar(entity.id).filter(|&it| it != zone) {
                let emigrant = Emigrant::of(entity, zone, entity.crossings + more);
                new.put(registrar, Table::Whereabouts, &entity.id, &emigrant);
            }
        }
        self.hand_over_luggage(new);
        Ok(worlds)
    }

    /// Players who find no slot are saved, as they would soon have been. Other things must fit.
    fn seat(&mut self, plans: &[Plan], worlds: &mut [Stored]) -> Result<(), String> {
        let (slots, mut taken) = (plans[0].slots, vec![0; plans.len()]);
        let (players, things): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.live).into_iter().partition(|it| it.avatar.is_some());
        things.iter().for_each(|it| taken[self.places[&it.id].index()] += it.weight());
        let room = slots.total - slots.for_players;
        if let Some((zone, taken)) = taken.iter().enumerate().find(|(_, taken)| **taken > room) {
            return Err(format!(
                "zone {zone} would need {taken} slots besides the players', and has {room}; raise zones.slots"
            ));
        }
        things.into_iter().for_each(|it| worlds[self.places[&it.id].index()].live.push(it));
        for player in players {
            let zone = self.places[&player.id].index();
            taken[zone] += player.weight();
            let Stored { live, saved, .. } = &mut worlds[zone];
            (if taken[zone] <= slots.total { live } else { saved }).push(player);
        }
        for entity in std::mem::take(&mut self.saved) {
            worlds[self.places[&entity.id].index()].saved.push(entity);
        }
        Ok(())
    }

    fn hand_over_luggage(mut self, new: &mut Successors) {
        for (player, Luggage { standing, answers }) in self.luggage {
            // After a match, only the answers are newer than what the avatar kept.
            self.standings.entry(player).or_insert(standing);
            let pages = (player, 0)..=(player, u64::MAX);
            let kept = self.answers.range(pages.clone()).next_back();
            if answers.last().map(|(page, it)| (*page, it.len()))
                > kept.map(|(&(_, page), it)| (page, it.len()))
            {
                self.answers.extract_if(pages, |_, _| true).for_each(drop);
                self.answers.extend(answers.into_iter().map(|(page, it)| ((player, page), it)));
            }
        }
        for (player, Standing { online, .. }) in self.standings {
            // A session is numbered by the player's home, which may now be another zone.
            let standing = Standing { online, ..Standing::default() };
            new.put(self.places[&player], Table::Standings, &player, &standing);
        }
        for (key, answers) in &self.answers {
            new.put(self.places[&key.0], Table::Answers, key, answers);
        }
    }
}
