//! The committed state of the whole cluster: the open world, its matches, and players' actions.

use super::{
    actions::Actions,
    realm::{Flow, Realm},
    witness::{ACTIONS, MEDAL},
};
use crate::zones::ZoneHost;
use everzone_world::{
    Blame, Data, EntityId, Entry, Holder, Name, Plan, Rewards, Slice, Tick, Totals, World, ZoneId,
};
use everzone_zone::Zone;
use std::collections::{BTreeMap, BTreeSet};

/// What a zone keeps besides entities and chunks.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Rest {
    slices: BTreeMap<Name, Data>,
    timers: usize,
}

impl Rest {
    pub fn of(world: &World) -> Self {
        Self { slices: world.slices().clone(), timers: world.timer_count() }
    }
}

/// What one tick did, but for motion.
#[derive(Clone)]
pub(crate) struct Sealed {
    tick: Tick,
    /// How a resume began it, which only the journal is told.
    pub resume: Vec<Entry>,
    pub entries: Vec<(Blame, Entry)>,
    /// None in a pause, when the world shows another time.
    pub(super) rest: Option<Rest>,
    is_rewindable: bool,
}

impl Sealed {
    pub fn of(zone: &Zone) -> Self {
        let log = zone.world().log();
        let entries = log.notable().map(|(_, span, entry)| (span.blame, entry.clone()));
        Self {
            tick: log.tick(),
            resume: Vec::new(),
            entries: entries.collect(),
            rest: zone.paused_at().is_none().then(|| Rest::of(zone.world())),
            is_rewindable: zone.is_walled(),
        }
    }

    /// Those that took effect, by player and id.
    pub fn actions(&self) -> impl Iterator<Item = (EntityId, u64)> {
        self.entries.iter().filter_map(|(blame, entry)| match *entry {
            Entry::Field { holder: Holder::Entity(player), name, .. } if name == ACTIONS.name => {
                Some((player, blame.origin.action))
            }
            _ => None,
        })
    }
}

#[derive(Clone)]
pub(crate) enum Event {
    Commit(ZoneId, Sealed),
    MatchBegins(Plan),
    MatchEnds(ZoneId),
}

#[derive(Clone)]
struct Match {
    realm: Realm,
    /// One for each action. None once a rewind may have taken some back.
    earned: Option<u64>,
    is_over: bool,
}

#[derive(Clone)]
pub(crate) struct Ledger {
    pub is_off: bool,
    pub open: Realm,
    /// Those that are over too, since clients may still hear from them.
    matches: BTreeMap<ZoneId, Match>,
    pub(super) actions: Actions,
    /// What the matches that are over have sent home.
    pub medals: u64,
}

impl Ledger {
    /// Without `is_checked`, it stays empty.
    pub fn new(plans: &[Plan], is_checked: bool) -> Self {
        let mut open = Realm::new(&plans[0]);
        plans.iter().filter(|_| is_checked).for_each(|plan| open.populate(plan));
        let (matches, actions) = Default::default();
        Self { is_off: !is_checked, open, matches, actions, medals: 0 }
    }

    pub(super) fn realm(&self, zone: ZoneId) -> &Realm {
        if zone.is_match() { &self.matches[&zone].realm } else { &self.open }
    }

    pub(super) fn realm_mut(&mut self, zone: ZoneId) -> &mut Realm {
        self.matches.get_mut(&zone).map_or(&mut self.open, |it| &mut it.realm)
    }

    /// Those that are not over.
    pub fn matches(&self) -> BTreeSet<ZoneId> {
        self.matches.iter().filter(|(_, it)| !it.is_over).map(|(&id, _)| id).collect()
    }

    pub fn note(&mut self, event: Event) {
        match event {
            _ if self.is_off => {}
            Event::Commit(zone, sealed) => self.commit(zone, sealed),
            Event::MatchBegins(plan) => {
                let new = Match { realm: Realm::new(&plan), earned: Some(0), is_over: false };
                let old = self.matches.insert(plan.zone, new);
                assert!(old.is_none(), "P5: match {} begins for a second time", plan.zone);
            }
            Event::MatchEnds(id) => self.medals += self.close(id),
        }
    }

    fn commit(&mut self, zone: ZoneId, sealed: Sealed) {
        sealed.actions().for_each(|(player, id)| self.actions.apply(player, id, sealed.tick));
        if let Some(Match { earned, .. }) = self.matches.get_mut(&zone) {
            let more = sealed.actions().count() as u64;
            *earned = earned.filter(|_| !sealed.is_rewindable).map(|it| it + more);
        }
        self.realm_mut(zone).commit(zone, sealed);
    }

    /// Returns the medals that a match owes.
    fn close(&mut self, id: ZoneId) -> u64 {
        let Some(Match { realm, earned, is_over }) = self.matches.get_mut(&id) else { return 0 };
        let rewards = realm.rest.get(&id).and_then(|rest| rest.slices.get(&Rewards::ID));
        let Rewards(rewards) = rewards.map_or(Ok(Rewards::default()), Data::decode).expect("it is");
        let owed = rewards.values().filter_map(|items| items.get(&MEDAL)).sum();
        assert!(earned.is_none_or(|it| it == owed), "P5: match {id} owes {owed}, not {earned:?}");
        *is_over = true;
        owed
    }

    pub fn check_cut(&self, before: &Flow, cut: &Totals) {
        (!self.is_off).then(|| self.open.check_cut(before, cut));
    }

    /// The matches that it has `ended` pay nothing.
    pub fn follow_reshard(&mut self, zones: &mut [ZoneHost], ended: &[ZoneId]) {
        for id in self.matches() {
            let owed = self.close(id);
            self.medals += if ended.contains(&id) { 0 } else { owed };
        }
        (!self.is_off).then(|| self.open.follow_reshard(zones));
    }

    /// Whether the open world has each reward of each match that is over, once.
    pub(super) fn check_rewards(&self) -> Result<(), String> {
        match (self.open.flow.net(MEDAL), i128::from(self.medals)) {
            (paid, owed) if paid == owed || self.is_off => Ok(()),
            (paid, owed) => Err(format!("P5: matches owe {owed} rewards, and {paid} are paid")),
        }
    }
}
