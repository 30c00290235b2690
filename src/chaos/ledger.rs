//! What the cluster has told the bots of any game: each answer, and each edit that they were shown.

use super::record::{Fact, Part};
use everzone_client::{
    Answer, Event, Replica, Welcome,
    bots::{AnyBot, Bot, Decision, Get},
};
use everzone_world::{Contents, EntityId, Holder, ZoneId};
use serde_json::{Value, json};
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

/// Bots near each other see the same blocks change, so only the first few write those down.
const WATCHERS_OF_BLOCKS: usize = 16;

/// One bot's part of the ledger.
#[derive(Default)]
pub(super) struct Page {
    pub name: String,
    /// Once it has joined.
    pub entity: Option<EntityId>,
    pub is_in_match: bool,
    /// None while it is crossing, or in a match.
    zone: Option<ZoneId>,
    pub asked: usize,
    /// The first is for action 1.
    pub answers: Vec<Answer>,
    /// The values that it was told each fact took, in order.
    pub shown: BTreeMap<Fact, Vec<Value>>,
}

impl Page {
    pub fn show(&mut self, fact: Fact, value: Value) {
        let values = self.shown.entry(fact).or_default();
        if values.last() != Some(&value) {
            values.push(value);
        }
    }

    fn show_own(&mut self, me: Holder, own: &Contents) {
        let once_held = self.shown.range((me, Part::Exists)..(me, Part::Arrival));
        let once_held = once_held
            .filter_map(|(fact, _)| if let Part::Item(item) = fact.1 { Some(item) } else { None });
        for item in BTreeSet::from_iter(once_held.chain(own.inventory.keys().copied())) {
            self.show((me, Part::Item(item)), json!(own.inventory.get(&item).unwrap_or(&0)));
        }
        for (&field, (_, data)) in &own.fields {
            self.show((me, Part::Field(field)), data.json());
        }
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    pub pages: Vec<Page>,
    /// Zones that have given no ack since they were started again, and when that was.
    pub restarted: BTreeMap<ZoneId, Instant>,
    /// From each such start to the first ack.
    pub first_acks: Vec<Duration>,
    pub teleports: u64,
}

#[derive(Clone)]
pub(super) struct SharedLedger(Arc<Mutex<Ledger>>);

impl Ledger {
    pub fn shared(names: impl Iterator<Item = String>) -> SharedLedger {
        let pages = names.map(|name| Page { name, ..Page::default() }).collect();
        SharedLedger(Arc::new(Mutex::new(Self { pages, ..Self::default() })))
    }
}

impl SharedLedger {
    pub fn lock(&self) -> MutexGuard<'_, Ledger> {
        self.0.lock().expect("no game code runs under the lock")
    }
}

/// A game's bot, with all that it is told written down.
pub(super) struct Witness {
    bot: AnyBot,
    index: usize,
    ledger: SharedLedger,
}

impl Witness {
    pub fn new(bot: AnyBot, index: usize, ledger: &SharedLedger) -> Self {
        Self { bot, index, ledger: ledger.clone() }
    }
}

impl Bot for Witness {
    type Action = Value;
    type Input = Value;

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Value, Value> {
        let decision = self.bot.decide(me, replica);
        let page = &mut self.ledger.lock().pages[self.index];
        page.asked += usize::from(decision.action.is_some());
        (page.entity, page.is_in_match) = (Some(me.entity), replica.in_match.is_some());
        let seen = replica.entity(me.entity).filter(|it| !it.is_leaving() && !page.is_in_match);
        page.zone = seen.map(|it| it.zone);
        // Its own state has come by the time that it sees itself.
        if seen.is_some() {
            page.show_own(me.entity.into(), &replica.you);
        }
        decision
    }

    fn answered(&mut self, action: Value, answer: Option<Answer>) {
        self.bot.answered(action, answer.clone());
        let Ledger { pages, restarted, first_acks, .. } = &mut *self.ledger.lock();
        let page = &mut pages[self.index];
        if let (Some(Ok(_)), Some(zone)) = (&answer, page.zone) {
            first_acks.extend(restarted.remove(&zone).map(|start| start.elapsed()));
        }
        page.answers.extend(answer);
    }

    fn heard(&mut self, event: &Event) {
        self.bot.heard(event);
        if let &Event::Block { at, block } = event
            && self.index < WATCHERS_OF_BLOCKS
        {
            self.ledger.lock().pages[self.index]
                .show((Holder::Block(at), Part::Block), json!(block));
        }
    }

    fn audit(&self, get: Get) -> Result<Vec<String>, String> {
        self.bot.audit(get)
    }
}
