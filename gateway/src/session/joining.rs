//! From a socket's `join` to its home zone's answer.

use super::Phase;
use crate::{
    Gateway, Unreachable,
    gateway::{Asker, Seat},
    jwt::Claims,
};
use everzone_protocol::{
    access::KEEPER,
    play::Welcome,
    request::{Login, Reply, Request},
};
use everzone_world::Account;
use std::time::SystemTime;

const NO_GUESTS: &str = "this world takes no guests; sign in through the game";
const NOT_OURS: &str = "the token is not one of this world's";

/// What to ask next. Each step is safe to repeat. A guest takes only the last.
#[derive(Clone, Copy)]
enum Step {
    /// Which account has this id at the backend?
    Recall {
        id: Account,
        name: Account,
    },
    /// With the id, if that has no account yet.
    ClaimName {
        name: Account,
        id: Option<Account>,
    },
    ClaimId(Account),
    LogIn,
}

pub(super) struct Joining {
    login: Login,
    /// For the welcome.
    token: String,
    step: Step,
    /// False while the zone that is to answer is down or busy.
    asked: bool,
}

impl Joining {
    fn guest(account: Account, name: Option<&str>, secret: &str) -> Result<Self, String> {
        let (name, proof) = (name.map(str::parse).transpose()?, blake3::hash(secret.as_bytes()));
        let (proof, token) = (proof.into(), format!("{account}.{secret}"));
        let login = Login { account, name, is_signed: false, proof, address: None, version: None };
        Ok(Self { login, token, step: Step::LogIn, asked: false })
    }

    fn signed(Claims { subject, name }: Claims, token: String) -> Result<Self, String> {
        let (account, name) = (name.parse()?, Some(name.parse()?));
        // No guest's secret has this kind of hash.
        let proof = blake3::derive_key("everzone: a player's id at a backend", subject.as_bytes());
        let login = Login { account, name, is_signed: true, proof, address: None, version: None };
        let step = Step::Recall { id: Account::of_subject(&subject), name: account };
        Ok(Self { login, token, step, asked: false })
    }

    /// With the key whose home zone is to answer it.
    fn request(&self) -> (Account, Request) {
        let Login { account, proof, .. } = self.login;
        match self.step {
            Step::Recall { id, .. } => (id, Request::Find(id)),
            Step::ClaimName { name: key, .. } | Step::ClaimId(key) => {
                (key, Request::Claim { key, account, proof })
            }
            Step::LogIn => (account, Request::Login(self.login)),
        }
    }

    /// `found` is the account that the last step's key stands for.
    fn advance(&mut self, found: Option<Account>) {
        if let (Some(account), Step::Recall { .. } | Step::ClaimId(_)) = (found, self.step) {
            self.login.account = account;
        }
        self.step = match self.step {
            Step::Recall { name, .. } if found == Some(name) => Step::LogIn,
            Step::Recall { id, name } => {
                Step::ClaimName { name, id: found.is_none().then_some(id) }
            }
            Step::ClaimName { id: Some(id), .. } => Step::ClaimId(id),
            Step::ClaimName { id: None, .. } | Step::ClaimId(_) | Step::LogIn => Step::LogIn,
        };
    }
}

impl Gateway {
    fn credentials(
        &mut self,
        name: Option<String>,
        token: Option<String>,
        claim: Option<String>,
    ) -> Result<Joining, String> {
        match (name, token) {
            (None, Some(token)) if token.matches('.').count() == 2 => {
                let key = self.policy.jwt_key.as_ref();
                let key = key.ok_or("this world has no secret to check a signed token with")?;
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
                Joining::signed(key.verify(&token, now.as_secs_f64())?, token)
            }
            (None, None) | (Some(_), Some(_)) => Err("join takes either a name or a token".into()),
            _ if !self.policy.guests => Err(NO_GUESTS.into()),
            (None, Some(token)) => {
                let (name, secret) = token.split_once('.').ok_or(NOT_OURS)?;
                Joining::guest(name.parse().map_err(|_| NOT_OURS)?, None, secret)
            }
            (Some(name), None) => {
                let (account, secret) = (name.parse()?, claim.unwrap_or_else(|| self.new_secret()));
                let is_plain = secret.bytes().all(|c| c.is_ascii_alphanumeric());
                if !(32..=128).contains(&secret.len()) || !is_plain {
                    return Err("a claim is 32 to 128 random letters and digits".into());
                }
                Joining::guest(account, Some(&name), &secret)
            }
        }
    }

    pub(super) fn join(
        &mut self,
        seat: Seat,
        name: Option<String>,
        token: Option<String>,
        claim: Option<String>,
        version: Option<u32>,
    ) {
        let (is_new_guest, visit) = (name.is_some(), self.sessions[seat].visit.clone());
        let joining = self.credentials(name, token, claim).and_then(|mut joining| {
            visit.iter().filter(|_| is_new_guest).try_for_each(|visit| visit.count_guest())?;
            (joining.login.address, joining.login.version) = (visit.map(|it| it.address), version);
            Ok(joining)
        });
        match joining {
            Ok(joining) => {
                self.sessions[seat].phase = Phase::LoggingIn(Box::new(joining));
                self.log_in(seat);
            }
            Err(reason) => self.dismiss(seat, &reason, false),
        }
    }

    pub(super) fn log_in(&mut self, seat: Seat) {
        let session = &mut self.sessions[seat];
        let Phase::LoggingIn(joining) = &mut session.phase else { return };
        if self.access.is_none() {
            // Nobody can be let in before it is known who is banned.
            return self.set_waiting(seat, !self.is_up(KEEPER));
        }
        if !std::mem::replace(&mut joining.asked, true) {
            let ((key, request), asker) = (joining.request(), Asker::Login(session.socket));
            if self.judge(seat) {
                self.ask_for(asker, self.settings.map.home(key), request);
            }
        }
    }

    pub(crate) fn logged_in(&mut self, seat: Seat, reply: Result<Reply, Unreachable>) {
        let this = &mut self.sessions[seat];
        let Phase::LoggingIn(joining) = &mut this.phase else { return };
        joining.asked = false;
        match reply {
            Ok(Reply::LoggedIn { player, name, session, at, title: (game, version) }) => {
                this.welcome = Some(Welcome {
                    player: name,
                    token: std::mem::take(&mut joining.token),
                    last_id: 0,
                    entity: player,
                    tick_hz: self.settings.tick_hz,
                    size: self.settings.map.size_m(),
                    game,
                    version,
                });
                this.account = Some(joining.login.account);
                if self.judge(seat) {
                    self.sessions[seat].phase = Phase::Playing { player, name, session, at };
                    self.attach(seat);
                }
            }
            Ok(Reply::Alias(account)) => {
                joining.advance(Some(account));
                this.account = Some(joining.login.account);
                self.log_in(seat);
            }
            Ok(Reply::NotFound) => {
                joining.advance(None);
                self.log_in(seat);
            }
            Ok(Reply::Refused(reason)) => self.dismiss(seat, &reason, false),
            _ => self.set_waiting(seat, true),
        }
    }
}
