//! Kicks, mutes and bans, as they fall on sessions.

use super::{Phase, Session};
use crate::{Gateway, access::Suspect, gateway::Seat};
use everzone_protocol::{
    access::{Penalty, Sanction, Update},
    link::ToZone,
};
use std::time::{Duration, UNIX_EPOCH};

/// With more changes than this, it is quicker to look every session up than to compare each.
const FEW_CHANGES: usize = 64;

impl Session {
    fn suspect(&self) -> Suspect {
        Suspect { account: self.account, address: self.visit.as_ref().map(|it| it.address) }
    }
}

fn explain(verdict: &str, sanction: &Sanction) -> String {
    let time = |ms| humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_millis(ms));
    let until = sanction.until_ms.map(|ms| format!(" until {}", time(ms))).unwrap_or_default();
    let colon = if sanction.reason.is_empty() { "" } else { ": " };
    format!("{verdict}{until}{colon}{}", sanction.reason)
}

impl Gateway {
    pub(crate) fn hear_access(&mut self, update: Update) {
        let is_first = self.access.is_none();
        let access = self.access.get_or_insert_default();
        let changed = access.apply(update);
        let kicks = changed.iter().filter(|(penalty, _)| *penalty == Penalty::Kick);
        let kicks = kicks.filter_map(|kick| Some((kick.1, access.sanctions.get(kick)?.clone())));
        let kicks = Vec::from_iter(kicks);
        for seat in self.all_seats() {
            let session = &self.sessions[seat];
            let (suspect, is_playing) =
                (session.suspect(), matches!(session.phase, Phase::Playing { .. }));
            if is_first {
                self.log_in(seat);
            } else if is_playing && let Some((_, kick)) = kicks.iter().find(|it| suspect.is(it.0)) {
                self.dismiss(seat, &explain("you were kicked", kick), false);
            } else if changed.len() > FEW_CHANGES || changed.iter().any(|it| suspect.is(it.1)) {
                self.judge(seat);
            }
        }
    }

    /// Holds a session to the bans and mutes that are in force. Returns whether it goes on.
    pub(super) fn judge(&mut self, seat: Seat) -> bool {
        let (Some(access), session) = (&self.access, &mut self.sessions[seat]) else { return true };
        if let Some(ban) = access.find(Penalty::Ban, session.suspect()) {
            self.dismiss(seat, &explain("you are banned", ban), false);
            return false;
        }
        let is_muted = access.find(Penalty::Mute, session.suspect()).is_some();
        if std::mem::replace(&mut session.is_muted, is_muted) != is_muted
            && let (Some(zone), socket) = (session.zone(), session.socket)
        {
            self.tell_zone(zone, ToZone::Mute { socket, is_muted });
        }
        true
    }
}
