//! Whatever a client is told must be committed already, and must be theirs to see.

use super::{
    ledger::{Ledger, Place},
    witness::SECRET,
};
use everzone_client::Answer;
use everzone_protocol::{
    limits::ANSWERS_KEPT,
    play::ServerMessage,
    view::{Change, ContentsView, EntityView, Of},
};
use everzone_world::{Audience, BlockPos, Data, Entity, EntityId, Holder, Name, Presence, ZoneId};
use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    Block(BlockPos, Name),
    /// With its crossing count.
    Entity(EntityId, ZoneId, u32),
    Field(Holder, Name, String),
    Items(Holder, Name, u64),
}

/// Everything that has ever been committed, and who may be shown it.
#[derive(Default)]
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
    /// `player` is the client's entity, once it has been welcomed.
    pub fn check_shown(&mut self, player: Option<EntityId>, message: &ServerMessage) {
        let player = || player.expect("a client is welcomed before it hears of itself");
        match message {
            _ if self.is_off => {}
            ServerMessage::Welcome(welcome) => {
                let is_committed = self.entities.contains_key(&welcome.entity);
                assert!(is_committed, "P3: {} is welcomed, and is not committed", welcome.player);
            }
            ServerMessage::Ack { id, tick } => self.check_answer(player(), *id, Ok(*tick)),
            ServerMessage::Refused { id, reason } => {
                self.check_answer(player(), *id, Err(reason.clone()));
            }
            ServerMessage::You(contents) => {
                let secret = contents.fields.get(&SECRET.name);
                let owner = secret.and_then(|secret| secret.0.decode::<Name>().ok());
                let own = self.entities[&player()].1.avatar.as_ref().map(|avatar| avatar.name);
                assert!(owner == own, "P6: {own:?} is sent the private state of {owner:?}");
                self.facts.check_contents(player().into(), contents, Audience::Owner);
            }
            ServerMessage::Chunk(chunk) => {
                chunk.statics.iter().for_each(|view| self.facts.check_entity(chunk.zone, view));
                for (at, contents) in &chunk.block_entities {
                    self.facts.check_contents((*at).into(), contents, Audience::Public);
                }
            }
            ServerMessage::Cell { zone, entities, .. } => {
                entities.iter().for_each(|view| self.facts.check_entity(*zone, view));
            }
            ServerMessage::Changes { zone, changes, .. } => {
                changes.iter().for_each(|change| self.facts.check_change(*zone, change));
            }
            _ => {}
        }
    }

    fn check_answer(&mut self, player: EntityId, id: u64, answer: Answer) {
        let much_later = (player, id + ANSWERS_KEPT)..=(player, u64::MAX);
        if answer.is_err() && self.answers.range(much_later).next().is_some() {
            // It has expired.
            return;
        }
        let what = || format!("action {id} of player {player} is answered {answer:?}");
        let first = self.answers.entry((player, id)).or_insert_with(|| answer.clone());
        assert!(*first == answer, "P4: {}, after {first:?}", what());
        match (self.applied.get(&(player, id)), &answer) {
            (None, Ok(_)) => panic!("P3: {}, and is not committed", what()),
            (applied, _) => {
                assert!(applied == answer.as_ref().ok(), "P4: {}, and ran in {applied:?}", what());
            }
        }
    }
}
