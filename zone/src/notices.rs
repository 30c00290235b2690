//! What players are told besides their view: the game's messages, shown slices and the recording.

use crate::Zone;
use bytes::Bytes;
use everzone_protocol::{
    link::{Letter, Notice, Parcel, PlayerNews},
    play::{Encoding, ServerMessage},
    view::Value,
};
use everzone_world::{Data, EntityId, Entry, Name, To};

fn cbor(message: &ServerMessage) -> Bytes {
    Encoding::Cbor.encode(message).into()
}

impl Zone {
    /// Goes with the next frames.
    pub(crate) fn notify(&mut self, message: &ServerMessage) {
        self.notices.push(Notice { message: cbor(message), is_worldwide: false });
    }

    pub(crate) fn tell(&mut self, to: To, name: Name, data: Data) {
        let message = cbor(&ServerMessage::Message { name, data: Value(data) });
        let is_worldwide = to == To::Everyone && !self.id().is_match();
        match to {
            To::Player(player) => self.tell_player(player, message),
            To::Zone | To::Everyone => self.notices.push(Notice { message, is_worldwide }),
        }
    }

    /// It follows the player by mail, but does not wait for a zone that is down.
    pub(crate) fn tell_player(&mut self, player: EntityId, message: Bytes) {
        let next = self.next_hop(player).filter(|&zone| self.mail.is_open(zone));
        match (self.find_held(player), next) {
            (Some(_), _) => self.seats.tell(player, message),
            (None, Some(zone)) => {
                self.mail
                    .post(zone, Letter::ForPlayer { player, parcel: Parcel::Message(message) });
            }
            (None, None) => {}
        }
    }

    pub(crate) fn show_slice(&mut self, id: Name) {
        if !self.public_slices.contains_key(&id) {
            self.public_slices.insert(id, ());
            self.notify(&self.slices_message([id], false));
        }
    }

    fn slices_message(&self, ids: impl IntoIterator<Item = Name>, whole: bool) -> ServerMessage {
        let snapshot = |id| (id, self.world.slices().get(&id).cloned().map(Value));
        ServerMessage::Slices { slices: ids.into_iter().map(snapshot).collect(), whole }
    }

    /// Reads the sealed tick, and tells those who were seated in it how things stand.
    pub(crate) fn take_notices(&mut self) -> Vec<Notice> {
        let changed = self.world.log().notable().filter_map(|(_, _, entry)| match entry {
            Entry::Slice { id, .. } if self.public_slices.contains_key(id) => Some(*id),
            _ => None,
        });
        let changed: Vec<Name> = changed.collect();
        if !changed.is_empty() {
            self.notify(&self.slices_message(changed, false));
        }
        // So that a seek bar grows.
        if self.is_walled()
            && self.paused_at().is_none()
            && self.world.time().is_multiple_of(self.hz())
        {
            self.notify(&self.recording_message());
        }
        if !self.seats.fresh.is_empty() {
            let slices = self.slices_message(self.public_slices.keys().copied(), true);
            let news = [slices, self.recording_message()].map(|it| PlayerNews::Message(cbor(&it)));
            for seat in self.seats.fresh.drain(..) {
                self.seats.news.extend(news.clone().map(|news| (seat, news)));
            }
        }
        std::mem::take(&mut self.notices)
    }
}
