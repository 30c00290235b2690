//! The open world's side of matches: making them, and sending players there and back.
//!
//! A match has mail only with the zone that made it, which passes letters on. A player's avatar
//! stays saved where it stood, marked with the match, and only their action numbers travel.

mod inside;

use crate::{Effect, Zone, arrivals::Arrival, limits::MATCHES};
use everzone_protocol::{
    link::{Letter, Luggage, Match, Parcel, PlayerNews, Stage, Standing, Whereabouts},
    request::Reply,
};
use everzone_world::{Account, Avatar, EntityId, MatchRoom, Wish, ZoneId};
use std::collections::BTreeMap;

impl Zone {
    /// The matches that this zone has made, and that are not over.
    pub(crate) fn running_matches(&self) -> impl Iterator<Item = (ZoneId, &Match)> {
        let made =
            self.matches.iter().filter(|(id, it)| **id != self.id() && it.stage != Stage::Over);
        made.map(|(&id, it)| (id, it))
    }

    /// The match that an avatar of this zone is waiting for.
    pub(crate) fn match_of(&self, player: EntityId) -> Option<ZoneId> {
        self.standings.get(&player)?.in_match
    }

    pub(crate) fn match_room(&self) -> MatchRoom {
        let last = self.matches.keys().next_back().copied().unwrap_or(self.id());
        MatchRoom { next: last.next_match(), free: MATCHES - self.running_matches().count() }
    }

    /// Game code makes no match in a zone that may be rewound, for that could not be called back.
    pub(crate) fn offer_match_room(&mut self) {
        let room = self.match_room();
        self.world.set_match_room(MatchRoom {
            free: if self.is_walled() { 0 } else { room.free },
            ..room
        });
    }

    pub(crate) fn grant_wishes(&mut self) {
        while let wishes = self.world.take_wishes()
            && !wishes.is_empty()
        {
            wishes.into_iter().for_each(|wish| match wish {
                Wish::StartMatch { id, host, options } => self.start_match(id, host, options),
                Wish::EnterMatch { player, id } => self.deliver(player, Parcel::Invitation(id)),
                Wish::LeaveMatch { player } => self.send_home(player),
                Wish::EndMatch => self.begin_ending(),
                Wish::ShowSlice(id) => self.show_slice(id),
                Wish::Follow { id, to, hook } => self.follow(id, to, hook),
                Wish::Tell { to, name, data } => self.tell(to, name, data),
            });
        }
    }

    /// For an operator.
    pub(crate) fn make_match(&mut self, host: Option<Account>, options: &str) -> Reply {
        self.grant_wishes();
        let MatchRoom { next: id, free } = self.match_room();
        if free == 0 || id.0 > ZoneId::LAST_MATCH {
            return Reply::Conflict(format!("zone {} has no room for another match", self.id()));
        }
        if let Err(fault) = self.world.plan().of_match(id, options) {
            return Reply::Refused(fault.to_string());
        }
        self.start_match(id, host, options.into());
        Reply::Matches(BTreeMap::from([(id, self.matches[&id].clone())]))
    }

    fn start_match(&mut self, id: ZoneId, host: Option<Account>, options: String) {
        // The newest match is kept even when it is over, so that no id is given twice.
        let newest = self.matches.iter().next_back().filter(|(_, it)| it.stage == Stage::Over);
        if let Some((&over, _)) = newest {
            self.matches.remove(over);
        }
        self.matches.insert(id, Match { options, host, ..Match::default() });
        self.mail.add_peer(id);
        self.mail.post(id, Letter::Host(host));
        self.matches_changed = true;
        self.offer_match_room();
    }

    /// Runs in a tick. Whoever the match has not sent home goes back with what their avatar kept.
    pub(crate) fn forget_match(&mut self, id: ZoneId) {
        let is_newest = self.matches.keys().next_back() == Some(&id);
        let Some(gone) = self.matches.remove(id) else { return };
        if is_newest {
            self.matches.insert(id, Match { stage: Stage::Over, ..Match::default() });
        }
        self.mail.remove_peer(id);
        self.matches_changed = true;
        gone.players.into_keys().for_each(|player| self.deliver(player, Parcel::Return(None)));
    }

    /// One of this zone's matches cannot be run. The next tick ends it.
    pub fn match_failed(&mut self, id: ZoneId) {
        self.failed_matches.push(id);
    }

    /// A match whose journal has been replaced could never be heard from again, so it goes too.
    pub(crate) fn forget_failed_matches(&mut self) {
        let mut failed = std::mem::take(&mut self.failed_matches);
        failed.extend(
            self.running_matches().map(|(id, _)| id).filter(|&id| self.mail.is_at_odds_with(id)),
        );
        failed.into_iter().for_each(|id| self.forget_match(id));
    }

    /// Runs after the tick's commit, so that a match's files come and go only once that is durable.
    pub(crate) fn list_matches(&mut self) {
        if std::mem::take(&mut self.matches_changed) && !self.id().is_match() {
            let running = self.running_matches().map(|(id, it)| (id, it.options.clone())).collect();
            self.gate.hold(Effect::Matches(running));
        }
    }

    /// Marks a player's avatar as waiting, and sends their action numbers to the match.
    pub(crate) fn invite(&mut self, player: EntityId, id: ZoneId) -> Reply {
        let avatar = self.find_held(player).and_then(|entity| entity.avatar.clone());
        let Some(avatar) = avatar.map(|avatar| *avatar) else { return Reply::NotFound };
        if let Some(other) = self.match_of(player) {
            return Reply::Conflict(format!("{} is already in match {other}", avatar.name));
        }
        let kept = self.standings.edit(player);
        (kept.in_match, kept.detours) = (Some(id), 0);
        let standing = Standing { session: kept.session, ..Standing::default() };
        if let Some(seat) = self.seats.unseat(player) {
            self.seats
                .dismiss(seat, PlayerNews::Moved(Some(Whereabouts { zone: id, crossings: 0 })));
        }
        let luggage = Luggage { standing, answers: self.answers.copy(player) };
        self.post(id.maker(), Letter::Enter { id, player, avatar, luggage });
        Reply::Done
    }

    pub(crate) fn admit_entrant(
        &mut self,
        id: ZoneId,
        player: EntityId,
        avatar: Avatar,
        luggage: Luggage,
    ) {
        if id == self.id() {
            self.welcome(player, avatar, luggage);
        } else if self.matches.get(&id).is_some_and(|it| it.stage != Stage::Over) {
            self.matches.edit(id).players.insert(player, avatar.name);
            self.mail.post(id, Letter::Enter { id, player, avatar, luggage });
        } else {
            self.deliver(player, Parcel::Return(None));
        }
    }

    pub(crate) fn admit_parcel(&mut self, from: ZoneId, player: EntityId, parcel: Parcel) {
        if matches!(parcel, Parcel::Return(_)) && self.matches.contains_key(&from) {
            self.matches.edit(from).players.remove(&player);
        }
        self.deliver(player, parcel);
    }

    /// Opens a parcel if the player's avatar is here, and otherwise sends it after them.
    fn deliver(&mut self, player: EntityId, parcel: Parcel) {
        match parcel {
            Parcel::Message(message) => self.tell_player(player, message),
            _ if self.find_held(player).is_none() => {
                if let Some(zone) = self.next_hop(player) {
                    self.mail.post(zone, Letter::ForPlayer { player, parcel });
                }
            }
            Parcel::Invitation(id) => _ = self.invite(player, id),
            Parcel::Reward(items) => self.take_in(Arrival::Reward { player, items }),
            Parcel::Return(luggage) => {
                let kept = self.standings.edit(player);
                kept.in_match = None;
                if let Some(Luggage { standing, answers }) = luggage {
                    kept.session = kept.session.max(standing.session);
                    self.answers.take(player);
                    self.answers.put(player, answers);
                }
            }
        }
    }
}
