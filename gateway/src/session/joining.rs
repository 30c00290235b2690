//! From a socket's `join` to its home zone's answer.

use super::Phase;
use crate::{
    Gateway, Unreachable,
    gateway::{Asker, Seat},
};
use everzone_protocol::{
    play::Welcome,
    request::{Reply, Request},
};
use everzone_world::{Account, Name};

/// The account, the name if it is new, and the secret.
fn credentials(
    name: Option<String>,
    token: Option<String>,
    claim: String,
) -> Result<(Account, Option<Name>, String), String> {
    let (account, new, secret) = match (&name, &token) {
        (Some(name), None) => (name.parse()?, Some(name.parse()?), &*claim),
        (None, Some(token)) => {
            let parts =
                token.rsplit_once('.').and_then(|(name, it)| Some((name.parse().ok()?, it)));
            let (account, secret) = parts.ok_or("the token is not one of this world's")?;
            return Ok((account, None, secret.into()));
        }
        _ => return Err("join takes either a name or a token".into()),
    };
    if !(32..=128).contains(&secret.len()) || !secret.bytes().all(|c| c.is_ascii_alphanumeric()) {
        return Err("a claim is 32 to 128 random letters and digits".into());
    }
    Ok((account, new, secret.into()))
}

impl Gateway {
    pub(super) fn join(
        &mut self,
        seat: Seat,
        name: Option<String>,
        token: Option<String>,
        claim: Option<String>,
        version: Option<u32>,
    ) {
        match credentials(name, token, claim.unwrap_or_else(|| self.new_secret())) {
            Ok((account, name, secret)) => {
                self.sessions[seat].phase =
                    Phase::LoggingIn { account, name, secret, version, asked: false };
                self.log_in(seat);
            }
            Err(reason) => self.dismiss(seat, &reason, false),
        }
    }

    pub(super) fn log_in(&mut self, seat: Seat) {
        let session = &mut self.sessions[seat];
        if let Phase::LoggingIn { account, name, secret, version, asked: asked @ false } =
            &mut session.phase
        {
            *asked = true;
            let (account, name, proof) = (*account, *name, blake3::hash(secret.as_bytes()).into());
            let (asker, home) = (Asker::Login(session.socket), self.settings.map.home(account));
            let login = Request::Login { account, name, proof, version: *version };
            self.ask_for(asker, home, login);
        }
    }

    pub(crate) fn logged_in(&mut self, seat: Seat, reply: Result<Reply, Unreachable>) {
        let this = &mut self.sessions[seat];
        let Phase::LoggingIn { account, secret, asked, .. } = &mut this.phase else { return };
        match reply {
            Ok(Reply::LoggedIn { player, name, session, at, title: (game, version) }) => {
                this.welcome = Some(Welcome {
                    player: name,
                    token: format!("{account}.{secret}"),
                    last_id: 0,
                    entity: player,
                    tick_hz: self.settings.tick_hz,
                    size: self.settings.map.size_m(),
                    game,
                    version,
                });
                this.phase = Phase::Playing { player, session, at };
                self.attach(seat);
            }
            Ok(Reply::Refused(reason)) => self.dismiss(seat, &reason, false),
            _ => {
                *asked = false;
                self.set_waiting(seat, true);
            }
        }
    }
}
