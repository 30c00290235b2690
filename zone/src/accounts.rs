//! What a home zone keeps of its players: who they are, and what else they are known by.
//!
//! An account is the first name that its player had. Each later name, and their id at the game's
//! backend, is an alias, kept by the zone that its own hash selects.

use crate::{
    Zone,
    limits::{ACCOUNTS, ALIASES, OFFLINE_BYTES_EACH},
};
use everzone_protocol::{
    link::{SessionId, Whereabouts},
    request::{Login, Reply},
};
use everzone_world::{Account, EntityId, Name};
use serde::{Deserialize, Serialize};
use std::net::IpAddr;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Registration {
    pub player: EntityId,
    /// As at their last login, as is the address.
    name: Name,
    /// The hash of a guest's secret, or of the id that a backend gives the player.
    proof: [u8; 32],
    address: Option<IpAddr>,
}

/// One that stands for itself holds a name for an account that is about to be made.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Alias {
    account: Account,
    proof: [u8; 32],
}

fn taken(name: Name) -> Reply {
    Reply::Refused(format!("the name {name} is taken"))
}

fn full() -> Reply {
    Reply::Refused("this world has no room for new players".into())
}

impl Zone {
    /// Whether its offline players take all the memory that they may.
    pub(crate) fn is_crowded(&self) -> bool {
        let (count, bytes) = self.world.saved_size();
        let charged = count as u64 * OFFLINE_BYTES_EACH + bytes as u64;
        self.settings.offline_bytes.is_some_and(|most| charged >= most)
    }

    /// A new player may come to rest in any zone, so each must have room.
    fn takes_newcomers(&self) -> bool {
        self.accounts.len() < ACCOUNTS && !self.is_crowded() && !self.strip.is_any_crowded()
    }

    /// Whether a name is someone else's than the one with this proof.
    fn is_taken(&self, key: Account, proof: [u8; 32]) -> bool {
        let registered = self.accounts.get(&key).map(|it| it.proof);
        let owner = registered.or(self.aliases.get(&key).map(|it| it.proof));
        // Hashes compare in constant time.
        owner.is_some_and(|owner| blake3::Hash::from(owner) != proof)
    }

    pub(crate) fn find_account(&self, key: Account) -> Reply {
        match (self.aliases.get(&key), self.accounts.get(&key)) {
            (Some(alias), _) if alias.account != key => Reply::Alias(alias.account),
            (_, Some(known)) => Reply::Found(known.player),
            (_, None) => Reply::NotFound,
        }
    }

    pub(crate) fn describe_account(&self, account: Account) -> Reply {
        let describe = |it: &Registration| Reply::Account { name: it.name, address: it.address };
        self.accounts.get(&account).map_or(Reply::NotFound, describe)
    }

    /// Answers with the account that `key` stands for, which the first claim decides.
    pub(crate) fn claim(&mut self, key: Account, account: Account, proof: [u8; 32]) -> Reply {
        match self.aliases.get(&key) {
            _ if self.is_taken(key, proof) => return taken(key.name()),
            Some(alias) if alias.account != key => return Reply::Alias(alias.account),
            None if self.accounts.contains_key(&key) => return Reply::Alias(key),
            None if self.aliases.len() >= ALIASES => return full(),
            _ => self.aliases.insert(key, Alias { account, proof }),
        }
        Reply::Alias(account)
    }

    pub(crate) fn log_in(&mut self, login: &Login) -> Reply {
        let &Login { account, name, is_signed, proof, address, version: wanted } = login;
        let (game, version) = self.rules.title();
        if let Some(wanted) = wanted.filter(|&wanted| wanted != version) {
            let advice =
                if wanted < version { "update or reload the client" } else { "update the server" };
            return Reply::Refused(format!(
                "this client is for version {wanted} of {game}, and the server runs version {version}; {advice}"
            ));
        }
        let known = self.accounts.get(&account).copied();
        let now = match (known, name, self.is_taken(account, proof)) {
            (Some(known), _, false) => {
                let name = name.filter(|_| is_signed).unwrap_or(known.name);
                Registration { name, address, ..known }
            }
            (_, None, _) => return Reply::Refused("the token is not one of this world's".into()),
            (_, Some(name), true) => return taken(name),
            (None, Some(_), false) if !self.takes_newcomers() => return full(),
            (None, Some(name), false) => match self.world.create_player(&self.strip, account, name)
            {
                Ok(player) => {
                    self.aliases.remove(account);
                    self.send_newcomer(player);
                    Registration { player, name, proof, address }
                }
                Err(fault) => return Reply::Refused(format!("the player cannot be made: {fault}")),
            },
        };
        if known != Some(now) {
            self.accounts.insert(account, now);
        }
        let Registration { player, name, .. } = now;
        // Since a reshard, another zone may be the one that knows where they are.
        let asked = self.next_hop(player).filter(|_| self.find_held(player).is_none());
        let here = Whereabouts { zone: asked.unwrap_or(self.id()), crossings: 0 };
        // These numbers only grow, through restarts too.
        let session = SessionId(self.world.unique_number());
        let (at, title) = (self.away(player).unwrap_or(here), (game.into(), version));
        Reply::LoggedIn { player, name, session, at, title }
    }
}
