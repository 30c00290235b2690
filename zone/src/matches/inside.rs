//! A match's own side: players come and go, and it ends.

use crate::{
    Zone,
    arrivals::Arrival,
    limits::{MATCH_IDLE_S, MATCH_RECORDING_MIB},
};
use everzone_protocol::{
    link::{Letter, Luggage, Parcel, PlayerNews, Stage},
    recording::Terms,
};
use everzone_world::{Account, Avatar, Blame, EntityId, Fault, Name, Rewards, Unit};

impl Zone {
    /// A zone of the open world is always running.
    pub(crate) fn stage(&self) -> Stage {
        self.matches.get(&self.id()).map_or(Stage::Running, |own| own.stage)
    }

    /// The player who controls this match's recordings, unless another is named.
    pub(crate) fn host(&self) -> Option<Account> {
        self.matches.get(&self.id())?.host
    }

    pub(crate) fn set_host(&mut self, host: Option<Account>) {
        self.matches.edit(self.id()).host = host;
    }

    /// Runs before each tick.
    pub(crate) fn tend_match(&mut self) {
        if !self.id().is_match() {
            return;
        }
        // A pause logs nobody out, so it is connections that count.
        let is_deserted = self.seats.online.values().all(|online| online.seat.is_none());
        self.deserted = if is_deserted { self.deserted + 1 } else { 0 };
        if self.deserted > MATCH_IDLE_S * self.hz() {
            self.begin_ending();
        }
        if self.stage() != Stage::Running {
            self.stop_recording();
        } else if self.host().is_some()
            && self.started
            && !std::mem::replace(&mut self.has_recorded, true)
        {
            let memory_mib = Some(MATCH_RECORDING_MIB);
            if self
                .start_recording(Terms { host: self.host(), memory_mib, ..Terms::default() })
                .is_ok()
            {
                self.recording.iter_mut().for_each(|recording| recording.is_automatic = true);
            }
        }
    }

    /// Once the match is over, its maker sends back those who come too late.
    pub(super) fn welcome(&mut self, player: EntityId, avatar: Avatar, luggage: Luggage) {
        if self.stage() == Stage::Over {
            return;
        }
        match self.world.stand_in(player, avatar) {
            Ok(entity) => {
                self.standings.insert(player, luggage.standing);
                self.answers.put(player, luggage.answers);
                let (from, blame) = (self.id().maker(), entity.origin.by(Name::new("join")));
                self.take_in(Arrival::Entity {
                    entity: Box::new(entity),
                    from,
                    live: false,
                    blame,
                });
            }
            Err(fault) => {
                self.world.report("avatar", Some(player.into()), Err(fault));
                self.send_parcel(player, Parcel::Return(None));
            }
        }
    }

    fn send_parcel(&mut self, player: EntityId, parcel: Parcel) {
        self.mail.post(self.id().maker(), Letter::ForPlayer { player, parcel });
    }

    pub(crate) fn send_home(&mut self, player: EntityId) {
        let Some(standing) = self.standings.remove(player) else { return };
        if let Some(seat) = self.seats.online.remove(&player).and_then(|online| online.seat) {
            self.seats.dismiss(seat, PlayerNews::Moved(None));
        }
        let luggage = Luggage { standing, answers: self.answers.take(player) };
        self.send_parcel(player, Parcel::Return(Some(luggage)));
        self.take_in(Arrival::Departure(player));
    }

    pub(crate) fn begin_ending(&mut self) {
        if self.stage() == Stage::Running {
            self.matches.edit(self.id()).stage = Stage::Ending;
        }
    }

    /// Runs last in each tick that is played.
    pub(crate) fn finish_match(&mut self) {
        if self.stage() != Stage::Ending
            || !self.run_hook("finish", |rules, unit| rules.finish(unit))
        {
            return;
        }
        let read = |unit: &mut Unit| -> Result<Rewards, Fault> { unit.slice().cloned() };
        let rewards = self.world.run(&self.strip, Blame::world("finish"), 0, read);
        for (player, items) in rewards.unwrap_or_default().0 {
            self.send_parcel(player, Parcel::Reward(items));
        }
        let players: Vec<EntityId> = self.standings.keys().copied().collect();
        players.into_iter().for_each(|player| self.send_home(player));
        self.mail.post(self.id().maker(), Letter::Over);
        self.matches.edit(self.id()).stage = Stage::Over;
    }
}
