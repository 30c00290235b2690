//! What a job has done to one entity or container, in whichever zone that is.

use super::{Conflict, Mend, Mended};
use crate::{
    Audience, Blame, Contents, Data, Entity, EntityId, Entry, Holder, Name, Presence, SlotChange,
    Transform, World,
    limits::{ITEM_COUNT, KEYS},
};
use serde::{Deserialize, Serialize};

/// One thing about an entity that is undone by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Trait {
    Field(Name, Audience, Option<Data>),
    Place(Transform),
}

impl Trait {
    /// The field's name, or none for the place.
    pub fn key(&self) -> Option<Name> {
        if let Self::Field(name, ..) = self { Some(*name) } else { None }
    }

    /// The same trait, as an entity has it.
    pub fn read(&self, contents: &Contents, transform: Transform) -> Self {
        match *self {
            Self::Field(name, audience, _) => {
                Self::Field(name, audience, contents.fields.get(&name).map(|it| it.1.clone()))
            }
            Self::Place(_) => Self::Place(transform),
        }
    }

    pub fn put(self, entity: &mut Entity) {
        let fields = &mut entity.contents.fields;
        match self {
            Self::Field(name, audience, Some(data)) => _ = fields.insert(name, (audience, data)),
            Self::Field(name, _, None) => _ = fields.remove(&name),
            Self::Place(transform) => entity.transform = transform,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Chore {
    Look(Holder),
    /// Up to this many, into the job's escrow.
    Take(Holder, Name, u64),
    /// It carries the items.
    Give(Holder, Name, u64),
    Remove(EntityId),
    Revive(Box<Entity>),
    /// From one value to another.
    Set(EntityId, Box<[Trait; 2]>),
    /// A mend that had to wait for its container to be emptied.
    Clear(Mend),
}

impl Chore {
    pub fn holder(&self) -> Holder {
        match self {
            Self::Look(holder) | Self::Take(holder, ..) | Self::Give(holder, ..) => *holder,
            Self::Remove(id) | Self::Set(id, _) => (*id).into(),
            Self::Revive(entity) => entity.id.into(),
            Self::Clear(mend) => mend.at.into(),
        }
    }

    pub fn carries(&self) -> Option<(Name, u64)> {
        if let Self::Give(_, item, count) = *self { Some((item, count)) } else { None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sight {
    pub contents: Contents,
    pub transform: Transform,
    pub is_player: bool,
}

/// How a chore went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Deed {
    Saw(Holder, Option<Box<Sight>>),
    /// It carries the items.
    Took(Holder, Name, u64),
    Gave(Holder, Name, u64),
    /// The holder is gone or full, so it carries the items back.
    Returned(Name, u64),
    Removed(Box<Entity>),
    Revived(EntityId),
    Set(EntityId, Box<[Trait; 2]>),
    Cleared,
    Failed(Conflict),
}

impl Deed {
    pub fn carries(&self) -> Option<(Name, u64)> {
        match *self {
            Self::Took(_, item, count) | Self::Returned(item, count) => Some((item, count)),
            _ => None,
        }
    }
}

impl World {
    /// A block's chunk must be loaded. An entity that is not here is taken not to exist.
    pub fn carry_out(&mut self, chore: Chore, blame: &Blame) -> Deed {
        let subject = chore.holder();
        let deed = match chore {
            Chore::Look(holder) => Some(Deed::Saw(holder, self.look(holder).map(Box::new))),
            Chore::Take(holder, item, count) => Some(self.take(holder, item, count)),
            Chore::Give(holder, item, count) => Some(self.give(holder, item, count)),
            Chore::Remove(id) => self.remove(id),
            Chore::Revive(entity) => self.revive(entity),
            Chore::Set(id, change) => self.set(id, change),
            Chore::Clear(mend) => {
                matches!(self.mend_block(&mend, false), Mended::Done(_)).then_some(Deed::Cleared)
            }
        };
        self.log.close(blame);
        deed.unwrap_or(Deed::Failed(Conflict { subject, by: None }))
    }

    fn look(&self, holder: Holder) -> Option<Sight> {
        let mut sight = Sight { contents: self.contents(holder)?.clone(), ..Sight::default() };
        if let Holder::Entity(id) = holder {
            let entity = self.held(id)?;
            (sight.transform, sight.is_player) = (entity.transform, entity.avatar.is_some());
        }
        Some(sight)
    }

    fn take(&mut self, holder: Holder, item: Name, count: u64) -> Deed {
        let before = self.contents(holder).map_or(0, |contents| contents.count(item));
        let after = before.saturating_sub(count);
        if after < before {
            let from = Some(SlotChange { holder, before, after });
            self.write(Entry::Items { item, from, to: None });
        }
        Deed::Took(holder, item, before - after)
    }

    fn give(&mut self, holder: Holder, item: Name, count: u64) -> Deed {
        let has_slot = |it: &&Contents| it.inventory.len() < KEYS || it.count(item) > 0;
        let before = self.contents(holder).filter(has_slot).map(|contents| contents.count(item));
        let Some(before) = before.filter(|before| count <= ITEM_COUNT - before) else {
            return Deed::Returned(item, count);
        };
        let to = Some(SlotChange { holder, before, after: before + count });
        self.write(Entry::Items { item, from: None, to });
        Deed::Gave(holder, item, count)
    }

    fn remove(&mut self, id: EntityId) -> Option<Deed> {
        let is_free = |it: &&Entity| it.avatar.is_none() && it.contents.inventory.is_empty();
        let entity = Box::new(self.held(id).filter(is_free)?.clone());
        let before = self.presence(id);
        self.write(Entry::Entity { entity: entity.clone(), before, after: Presence::Nowhere });
        Some(Deed::Removed(entity))
    }

    /// What does not fit waits saved, as an arrival does.
    fn revive(&mut self, entity: Box<Entity>) -> Option<Deed> {
        let id = entity.id;
        self.held(id).is_none().then(|| {
            let fits = id.is_static() || self.has_room(entity.weight(), false);
            let after = if fits { Presence::Live } else { Presence::Saved };
            self.write(Entry::Entity { entity, before: Presence::Nowhere, after });
            Deed::Revived(id)
        })
    }

    fn set(&mut self, id: EntityId, change: Box<[Trait; 2]>) -> Option<Deed> {
        let entity = self.held(id)?;
        let now = change[0].read(&entity.contents, entity.transform);
        // What moves by itself is never where it was last seen.
        let has_wandered = now.key().is_none() && entity.is_mobile();
        let entry = match (now, change[1].clone()) {
            (now, _) if now != change[0] && !has_wandered => return None,
            (Trait::Field(name, audience, before), Trait::Field(_, _, after)) => {
                Entry::Field { holder: id.into(), name, audience, before, after }
            }
            (Trait::Place(before), Trait::Place(after)) => {
                Entry::Move { id, before, after, edit: true }
            }
            _ => return None,
        };
        self.write(entry);
        Some(Deed::Set(id, change))
    }
}
