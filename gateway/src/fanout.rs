//! Subscribes to the cells around each player, and hands zones' frames out to them.

use crate::{
    Effect, Gateway,
    gateway::Seat,
    outgoing::{Outgoing, Relayed},
    session::Session,
};
use everzone_protocol::{
    Piece,
    link::{Frame, Notice},
    play::ServerMessage,
};
use everzone_world::{ChunkPos, ZoneId};
use slab::Slab;

/// Most sections are no longer, and a copy of fixed length is a few moves rather than a call.
const SHORT_SECTION: usize = 48;

#[inline]
fn listed<'a>(
    sessions: &'a mut Slab<Session>,
    list: &mut Vec<Seat>,
    seat: Seat,
) -> &'a mut Outgoing {
    let out = &mut sessions[seat].out;
    if !out.listed {
        out.listed = true;
        list.push(seat);
    }
    out
}

impl Gateway {
    /// A socket's output, which the next flush will write.
    pub(crate) fn out(&mut self, seat: Seat) -> &mut Outgoing {
        listed(&mut self.sessions, &mut self.unflushed, seat)
    }

    /// Centres a view on a cell, or ends it.
    pub(crate) fn move_view(&mut self, seat: Seat, to: Option<ChunkPos>) {
        let from = std::mem::replace(&mut self.sessions[seat].view, to);
        let map = self.sessions[seat].arena.as_ref().unwrap_or(&self.settings.map);
        let radius = self.settings.view_cells;
        let only_in = |view: Option<ChunkPos>, other: Option<ChunkPos>| {
            let cells = view.into_iter().flat_map(move |centre| centre.around(radius));
            let cells =
                cells.filter(move |&cell| other.is_none_or(|it| it.distance(cell) > radius));
            let cells = cells.filter(|&cell| map.has_chunk(cell));
            cells.flat_map(|cell| map.holders(cell).into_iter().map(move |zone| (zone, cell)))
        };
        only_in(from, to).for_each(|(zone, cell)| self.zones[zone].watchers.unwatch(cell, seat));
        only_in(to, from).for_each(|(zone, cell)| self.zones[zone].watchers.watch(cell, seat));
        self.urgent = true;
        if let Some(centre) = to.filter(|_| from != to) {
            self.out(seat).send(&ServerMessage::View { centre, radius });
        }
    }

    pub(crate) fn hear_frame(&mut self, zone: ZoneId, frame: Frame) {
        // A write has one place for changes and one for motion, so it holds one tick of a zone.
        if self.zones[zone].reported {
            self.flush();
        }
        let (link, sessions, list) =
            (&mut self.zones[zone], &mut self.sessions, &mut self.unflushed);
        link.reported = true;
        let mut motion = &frame.motion[..];
        link.watchers.deliver(&frame, |piece, seats| match piece {
            Piece::Motion(section) => {
                let (len, seats) = (section.len(), seats.iter());
                match motion.first_chunk::<SHORT_SECTION>().filter(|_| len <= SHORT_SECTION) {
                    Some(more) => {
                        seats.for_each(|&it| listed(sessions, list, it).motion(more, len))
                    }
                    None => seats.for_each(|&it| listed(sessions, list, it).motion(section, len)),
                }
                motion = &motion[len..];
            }
            Piece::Changes(message) => {
                let message = &mut Relayed::new(message);
                seats.iter().for_each(|&seat| listed(sessions, list, seat).changes(message));
            }
            Piece::Whole(message) => {
                let message = &mut Relayed::new(message);
                seats.iter().for_each(|&seat| listed(sessions, list, seat).relay(message));
            }
        });
        frame.notices.iter().for_each(|notice| self.relay_notice(zone, notice));
        for (socket, news) in frame.players {
            self.hear_about(zone, socket, news);
        }
        if self.zones.iter().all(|link| link.reported || !link.up || link.watchers.is_empty()) {
            self.flush();
        }
    }

    fn relay_notice(&mut self, zone: ZoneId, notice: &Notice) {
        let hears = |session: &Session| match notice.is_worldwide {
            true => session.view.is_some() && session.arena.is_none(),
            false => session.is_seated && session.zone() == Some(zone),
        };
        let seats = self.sessions.iter().filter(|(_, it)| hears(it)).map(|(seat, _)| seat);
        let (seats, message) = (Vec::from_iter(seats), &mut Relayed::new(&notice.message));
        seats.into_iter().for_each(|seat| self.out(seat).relay(message));
    }

    /// Whether a [`flush`](Self::flush) is owed, should the tick's other zones not report.
    pub fn has_output(&self) -> bool {
        !self.unflushed.is_empty()
    }

    /// Makes one write for each socket that has anything waiting.
    pub fn flush(&mut self) {
        self.zones.iter_mut().for_each(|(_, link)| link.reported = false);
        let mut scratch = Vec::new();
        for seat in self.unflushed.drain(..) {
            if let Some(session) = self.sessions.get_mut(seat).filter(|it| it.out.listed) {
                self.effects.push(Effect::Write(session.socket, session.out.take(&mut scratch)));
            }
        }
    }
}
