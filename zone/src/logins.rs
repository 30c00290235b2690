//! Players coming online and going offline.

use crate::{Zone, limits::ATTACH_TICKS, seats::Call};
use everzone_protocol::link::{PlayerNews, Whereabouts};
use everzone_world::{Blame, EntityId, Fault, Name, Origin, Presence, Unit};

impl Zone {
    /// Seats each caller whose player is here, and sends on those who have waited long enough.
    pub(crate) fn answer_calls(&mut self) {
        for mut call in std::mem::take(&mut self.seats.calls) {
            if !self.seats.seats.contains_key(&call.seat) || self.try_seat(&call) {
                continue;
            }
            let away = self.away(call.player).filter(|away| away.crossings >= call.crossings);
            if away.is_some() || call.waited >= ATTACH_TICKS {
                // The wait is also for a player on their way back from the match.
                let in_match =
                    self.match_of(call.player).map(|zone| Whereabouts { zone, crossings: 0 });
                self.seats.dismiss(call.seat, PlayerNews::Moved(away.or(in_match)));
            } else {
                call.waited += 1;
                self.seats.calls.push(call);
            }
        }
    }

    /// Returns whether the call has been dealt with.
    fn try_seat(&mut self, call: &Call) -> bool {
        let player = call.player;
        let has_left = self.id().is_match() && !self.standings.contains_key(&player);
        if has_left || self.find_held(player).is_none() || self.match_of(player).is_some() {
            return false;
        }
        let standing = self.standings.get(&player).cloned().unwrap_or_default();
        if call.session < standing.session {
            self.seats.dismiss(call.seat, PlayerNews::Replaced);
            return true;
        }
        // In a pause they only watch, and come online when play goes on.
        if self.paused_at().is_none() && !self.bring_online(call, standing.online) {
            return false;
        }
        if standing.session != call.session {
            self.standings.edit(player).session = call.session;
        }
        if let Some(old) = self.seats.seat_of(player).filter(|&old| old != call.seat) {
            self.seats.dismiss(old, PlayerNews::Replaced);
        }
        let online = self.seats.online.entry(player).or_default();
        (online.seat, online.idle, online.was_seated) = (Some(call.seat), 0, true);
        let unheard = std::mem::take(&mut online.unheard);
        let last_id = self.answers.last_id(player);
        let size_m = self.world.plan().map.size_m();
        self.seats.news.push((call.seat, PlayerNews::Attached { last_id, size_m }));
        self.seats.fresh.push(call.seat);
        unheard.into_iter().for_each(|message| self.seats.tell(player, message));
        self.replication.show_private(player);
        self.load_around(player);
        true
    }

    /// Returns whether the player is live, and the game has seen them join.
    fn bring_online(&mut self, call: &Call, has_joined: bool) -> bool {
        let (player, blame) = (call.player, self.blame_player(call.player, "join"));
        if let Some(saved) = self.world.held(player).filter(|_| self.world.entity(player).is_none())
        {
            // Behind a wall it would never leave, so it plays where it is.
            if self.world.is_stray(player) && !self.is_walled() {
                return false;
            }
            if !self.world.has_room(saved.weight(), true) {
                self.seats.news.extend((call.waited == 0).then_some((call.seat, PlayerNews::Full)));
                return false;
            }
            self.world.relocate(player, Presence::Live, blame);
        }
        call.name.into_iter().for_each(|name| self.world.rename(player, name));
        self.seats.online.entry(player).or_default();
        if !has_joined {
            let join = |unit: &mut Unit| self.rules.join(unit, player);
            match self.world.run(&self.strip, blame, player.0, join) {
                Err(Fault::Needs(_)) => return false,
                outcome => self.world.report("join", Some(player.into()), outcome),
            };
            self.standings.edit(player).online = true;
        }
        true
    }

    /// Saves a player whose grace period is over, where they stand.
    pub(crate) fn log_out(&mut self, player: EntityId) {
        if self.world.presence(player) == Presence::Live {
            if !self.run_leave_hook(player) {
                return;
            }
            self.world.relocate(player, Presence::Saved, self.blame_player(player, "leave"));
        }
        self.standings.edit(player).online = false;
        self.seats.online.remove(&player);
    }

    /// Runs it for a player who is live. Returns false if it must wait for a chunk.
    pub(crate) fn run_leave_hook(&mut self, player: EntityId) -> bool {
        let (blame, is_live) =
            (self.blame_player(player, "leave"), self.world.entity(player).is_some());
        let leave = |unit: &mut Unit| if is_live { self.rules.leave(unit, player) } else { Ok(()) };
        let outcome = self.world.run(&self.strip, blame, player.0, leave);
        let must_wait = matches!(outcome, Err(Fault::Needs(_)));
        self.world.report("leave", Some(player.into()), outcome);
        !must_wait
    }

    /// A player's avatar has its own account as its origin.
    pub(crate) fn blame_player(&self, player: EntityId, cause: &str) -> Blame {
        let origin = self.world.held(player).map_or(Origin::default(), |entity| entity.origin);
        origin.by(Name::new(cause))
    }
}
