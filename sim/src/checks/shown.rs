//! Whatever a client is told must be committed already, and must be theirs to see.

use super::{Ledger, realm::Place, witness::SECRET};
use everzone_client::Session;
use everzone_protocol::{
    play::ServerMessage,
    view::{Change, ContentsView, EntityView, Of},
};
use everzone_world::{Audience, BlockPos, Data, Entity, EntityId, Holder, Name, Presence, ZoneId};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Block(BlockPos, Name),
    /// With its crossing count.
    Entity(EntityId, ZoneId, u32),
    Field(Holder, Name, String),
    Items(Holder, Name, u64),
}

/// Everything that has ever been committed, and who may be shown it.
#[derive(Clone, Default)]
pub(super) struct Facts(BTreeMap<Fact, Audience>);

impl Facts {
    pub fn add_block(&mut self, at: BlockPos, block: Name) {
        self.0.insert(Fact::Block(at, block), Audience::Public);
    }

    pub fn add_field(&mut self, holder: Holder, name: Name, audience: Audience, data: &Data) {
        self.0.insert(Fact::Field(holder, name, data.json().to_string()), audience);
    }

    pub fn add_items(&mut self, holder: Holder, item: Name, audience: Audience, count: u64) {
        self.0.insert(Fact::Items(holder, item, count), audience);
    }

    pub fn add_entity(&mut self, entity: &Entity, (zone, presence): Place) {
        if presence == Presence::Live {
            self.0.insert(Fact::Entity(entity.id, zone, entity.crossings), Audience::Public);
        }
        let (holder, contents) = (entity.id.into(), &entity.contents);
        for (&name, (audience, data)) in &contents.fields {
            self.add_field(holder, name, *audience, data);
        }
        for (&item, &count) in &contents.inventory {
            self.add_items(holder, item, contents.inventory_audience, count);
        }
    }

    fn check(&self, fact: Fact, shown_to: Audience) {
        match self.0.get(&fact) {
            None => panic!("P3: a client is shown {fact:?}, which is not committed"),
            Some(&it) => assert!(it <= shown_to, "P6: {shown_to:?} is shown {fact:?}, for {it:?}"),
        }
    }

    fn check_contents(&self, holder: Holder, contents: &ContentsView, shown_to: Audience) {
        for (&name, value) in &contents.fields {
            self.check(Fact::Field(holder, name, value.0.json().to_string()), shown_to);
        }
        for (&item, &count) in &contents.inventory {
            self.check(Fact::Items(holder, item, count), shown_to);
        }
    }

    fn check_entity(&self, zone: ZoneId, view: &EntityView) {
        self.check(Fact::Entity(view.id, zone, view.crossings), Audience::Public);
        self.check_contents(view.id.into(), &view.holds, Audience::Public);
    }

    fn check_change(&self, zone: ZoneId, change: &Change) {
        let holder = |of: Of| match of {
            Of::Block(at) => Holder::Block(at),
            Of::Entity(id) => Holder::Entity(id),
        };
        let fact = match *change {
            Change::Enter(ref view) => return self.check_entity(zone, view),
            Change::Block { at, block } => Fact::Block(at, block),
            Change::Items { of, item, count } => Fact::Items(holder(of), item, count),
            Change::Field { of, name, ref value } => {
                Fact::Field(holder(of), name, value.0.json().to_string())
            }
            _ => return,
        };
        self.check(fact, Audience::Public);
    }
}

impl Ledger {
    /// Call it before the session takes the message. `is_marked` says whether the game sees the
    /// action with an id.
    pub fn check_shown(
        &mut self,
        session: &Session,
        message: &ServerMessage,
        is_marked: impl Fn(u64) -> bool,
    ) {
        let player = || session.welcome().expect("a client is welcomed first").entity;
        let in_match = session.replica().in_match;
        let facts = |zone: ZoneId| {
            let is_theirs = in_match == zone.is_match().then_some(zone);
            assert!(is_theirs, "P6: a client in {in_match:?} is shown zone {zone}");
            &self.realm(zone).facts
        };
        match message {
            _ if self.is_off || session.closed().is_some() => {}
            ServerMessage::Welcome(welcome) => {
                let is_committed = self.open.entities.contains_key(&welcome.entity);
                assert!(is_committed, "P3: {} is welcomed, and is not committed", welcome.player);
            }
            &ServerMessage::Ack { id, tick } => {
                self.actions.check_answer(player(), id, Ok(tick), is_marked(id));
            }
            ServerMessage::Refused { id, reason } => {
                self.actions.check_answer(player(), *id, Err(reason.clone()), true);
            }
            ServerMessage::You(contents) => {
                let secret = contents.fields.get(&SECRET.name);
                let owner = secret.and_then(|secret| secret.0.decode::<Name>().ok());
                let own = self.open.entities[&player()].1.player();
                assert!(owner == own, "P6: {own:?} is sent the private state of {owner:?}");
                // A paused match parks a newcomer where the ledger cannot see.
                let realm = self.realm(in_match.unwrap_or(ZoneId(0)));
                if realm.entities.contains_key(&player())
                    || !in_match.is_some_and(|it| realm.has_paused(it))
                {
                    realm.facts.check_contents(player().into(), contents, Audience::Owner);
                }
            }
            ServerMessage::Chunk(chunk) => {
                let facts = facts(chunk.zone);
                chunk.statics.iter().for_each(|view| facts.check_entity(chunk.zone, view));
                for (at, contents) in &chunk.block_entities {
                    facts.check_contents((*at).into(), contents, Audience::Public);
                }
            }
            ServerMessage::Cell { zone, entities, .. } => {
                entities.iter().for_each(|view| facts(*zone).check_entity(*zone, view));
            }
            ServerMessage::Changes { zone, changes, .. } => {
                changes.iter().for_each(|change| facts(*zone).check_change(*zone, change));
            }
            _ => {}
        }
    }
}
