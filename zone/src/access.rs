//! Operators' tokens, sanctions and the audit log, which zone 0 keeps for every gateway.

use crate::{
    Effect, LinkId, Zone,
    limits::{DEEDS, KICK_KEPT_S, SANCTIONS, TOKENS},
};
use everzone_journal::{Batch, Problem, Rows, Table, Tracked};
use everzone_protocol::{
    access::{Charge, Deed, DeedId, Penalty, Petition, Ruling, Sanction, Token, Update},
    link::FromZone,
    request::Reply,
};
use everzone_world::Name;
use std::ops::Bound::{Excluded, Unbounded};

pub(crate) struct Access {
    sanctions: Tracked<Charge, Sanction>,
    tokens: Tracked<Name, Token>,
    deeds: Tracked<DeedId, Deed>,
    /// No sanction ends before this.
    next_end_ms: u64,
    /// What gateways have yet to be told.
    news: Update,
    followers: Vec<LinkId>,
}

impl Access {
    pub fn recover(rows: &mut Rows) -> Result<Self, Problem> {
        Ok(Self {
            sanctions: Tracked::recover(rows, Table::Sanctions)?,
            tokens: Tracked::recover(rows, Table::Tokens)?,
            deeds: Tracked::recover(rows, Table::Audit)?,
            next_end_ms: 0,
            news: Update::default(),
            followers: Vec::new(),
        })
    }

    pub fn write_to(&mut self, batch: &mut Batch) {
        self.sanctions.write_to(batch);
        self.tokens.write_to(batch);
        self.deeds.write_to(batch);
    }

    fn impose(&mut self, charge: Charge, sanction: Sanction) -> Reply {
        if self.sanctions.len() >= SANCTIONS && !self.sanctions.contains_key(&charge) {
            return Reply::Refused(format!("there are {SANCTIONS} sanctions; lift some first"));
        }
        self.next_end_ms = self.next_end_ms.min(end_ms(charge, &sanction));
        self.sanctions.insert(charge, sanction.clone());
        self.news.sanctions.insert(charge, Some(sanction.clone()));
        Reply::Access(Ruling::Sanction(charge, sanction))
    }

    fn lift(&mut self, charge: Charge) -> Option<Ruling> {
        self.news.sanctions.insert(charge, None);
        Some(Ruling::Sanction(charge, self.sanctions.remove(charge)?))
    }

    pub fn expire(&mut self, now_ms: u64) {
        if now_ms < self.next_end_ms {
            return;
        }
        let ends = self.sanctions.iter().map(|(&charge, it)| (charge, end_ms(charge, it)));
        let to_come = ends.clone().map(|(_, end)| end).filter(|&end| end > now_ms);
        self.next_end_ms = to_come.min().unwrap_or(u64::MAX);
        let over = Vec::from_iter(ends.filter(|&(_, end)| end <= now_ms));
        over.into_iter().for_each(|(charge, _)| _ = self.lift(charge));
    }

    fn grant(&mut self, name: Name, token: Token) -> Reply {
        match self.tokens.get(&name) {
            Some(&known) if known.proof == token.proof => Reply::Access(Ruling::Token(known)),
            Some(_) => Reply::Conflict(format!("{name} has a token; revoke it first")),
            None if self.tokens.len() >= TOKENS => {
                Reply::Refused(format!("there are {TOKENS} tokens; revoke some first"))
            }
            None => {
                self.tokens.insert(name, token);
                self.news.tokens.insert(name, Some(token));
                Reply::Access(Ruling::Token(token))
            }
        }
    }

    /// A deed comes twice, in either order: as it is asked for, and with its answer.
    fn note(&mut self, id: DeedId, deed: &Deed) {
        if deed.status.is_some() || !self.deeds.contains_key(&id) {
            self.deeds.insert(id, deed.clone());
        }
        if let Some(&oldest) = self.deeds.keys().next().filter(|_| self.deeds.len() > DEEDS) {
            self.deeds.remove(oldest);
        }
    }
}

/// A kick is kept for a gateway that is cut off just now.
fn end_ms((penalty, _): Charge, sanction: &Sanction) -> u64 {
    match penalty {
        Penalty::Kick => sanction.since_ms + 1000 * KICK_KEPT_S,
        Penalty::Mute | Penalty::Ban => sanction.until_ms.unwrap_or(u64::MAX),
    }
}

impl Zone {
    pub(crate) fn rule_on(&mut self, petition: &Petition, now_ms: u64) -> Reply {
        let access = &mut self.access;
        let ruling = match *petition {
            Petition::Impose { charge, ref reason, operator, lasts_ms } => {
                let (id, reason) = (self.world.unique_number(), reason.clone());
                let until_ms = lasts_ms.map(|ms| now_ms.saturating_add(ms));
                let sanction = Sanction { id, reason, operator, since_ms: now_ms, until_ms };
                return access.impose(charge, sanction);
            }
            Petition::Lift(id) => {
                let found = access.sanctions.iter().find(|(_, it)| it.id == id);
                found.map(|(&charge, _)| charge).and_then(|charge| access.lift(charge))
            }
            Petition::Grant { name, role, proof, operator } => {
                let token = Token { role, proof, made_by: operator, made_ms: now_ms };
                return access.grant(name, token);
            }
            Petition::Revoke(name) => {
                access.news.tokens.insert(name, None);
                access.tokens.remove(name).map(Ruling::Token)
            }
            Petition::Note(ref deeds) => {
                deeds.iter().for_each(|(id, deed)| access.note(*id, deed));
                return Reply::Done;
            }
            Petition::Deeds { before, operator, limit } => {
                let older = access.deeds.range((Unbounded, before.map_or(Unbounded, Excluded)));
                let theirs = older.filter(|(_, it)| operator.is_none_or(|by| by == it.operator));
                let page = theirs.rev().take(limit).map(|(&id, deed)| (id, deed.clone()));
                Some(Ruling::Deeds(page.collect()))
            }
        };
        ruling.map_or(Reply::NotFound, Reply::Access)
    }

    /// Sends a gateway all the tokens and sanctions, and from then on each change.
    pub(crate) fn add_follower(&mut self, link: LinkId) {
        let Access { sanctions, tokens, followers, .. } = &mut self.access;
        followers.retain(|link| self.links.contains_key(link));
        followers.push(link);
        let whole = Update {
            is_whole: true,
            sanctions: sanctions.iter().map(|(&charge, it)| (charge, Some(it.clone()))).collect(),
            tokens: tokens.iter().map(|(&name, &token)| (name, Some(token))).collect(),
        };
        self.gate.hold(Effect::ToCaller(link, vec![FromZone::Access(whole)]));
    }

    /// Call once the tick's batch has been handed over, and before its replies are.
    pub(crate) fn tell_followers(&mut self) {
        let news = std::mem::take(&mut self.access.news);
        if news != Update::default() {
            for &link in &self.access.followers {
                self.gate.hold(Effect::ToCaller(link, vec![FromZone::Access(news.clone())]));
            }
        }
    }
}
