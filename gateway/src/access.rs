//! A gateway's copy of the tokens and sanctions that zone 0 keeps.

use crate::limits::WIDEST_PREFIX;
use everzone_protocol::access::{Charge, Penalty, Sanction, Target, Token, Update};
use everzone_world::{Account, Name};
use ipnet::IpNet;
use std::{collections::BTreeMap, iter::successors, net::IpAddr};

#[derive(Default)]
pub(crate) struct Access {
    pub sanctions: BTreeMap<Charge, Sanction>,
    pub tokens: BTreeMap<Name, Token>,
}

/// What a sanction can know a session by.
#[derive(Clone, Copy)]
pub(crate) struct Suspect {
    /// None until they have proved it.
    pub account: Option<Account>,
    pub address: Option<IpAddr>,
}

impl Suspect {
    pub fn is(self, target: Target) -> bool {
        match target {
            Target::Account(account) => self.account == Some(account),
            Target::Addresses(range) => self.address.is_some_and(|it| range.contains(&it)),
        }
    }

    /// Every target that they are.
    fn targets(self) -> impl Iterator<Item = Target> {
        let ranges = successors(self.address.map(IpNet::from), IpNet::supernet);
        let ranges = ranges.take_while(|range| range.prefix_len() >= WIDEST_PREFIX);
        self.account.map(Target::Account).into_iter().chain(ranges.map(Target::Addresses))
    }
}

impl Access {
    pub fn find(&self, penalty: Penalty, suspect: Suspect) -> Option<&Sanction> {
        suspect.targets().find_map(|target| self.sanctions.get(&(penalty, target)))
    }

    /// Returns the sanctions that are new to it, or gone.
    pub fn apply(&mut self, update: Update) -> Vec<Charge> {
        let Update { is_whole, mut sanctions, tokens } = update;
        if is_whole {
            self.tokens.clear();
            self.sanctions.keys().for_each(|&charge| _ = sanctions.entry(charge).or_default());
        }
        tokens.into_iter().for_each(|(name, token)| set(&mut self.tokens, name, token));
        sanctions.retain(|charge, sanction| self.sanctions.get(charge) != sanction.as_ref());
        let changed = sanctions.keys().copied().collect();
        sanctions.into_iter().for_each(|(charge, it)| set(&mut self.sanctions, charge, it));
        changed
    }
}

fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}
