//! What an entity or block entity holds: the game's fields, and an inventory.

use crate::{BlockPos, Data, EntityId, Name};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{collections::BTreeMap, fmt, marker::PhantomData};

/// Who is sent a piece of state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Audience {
    /// Everyone who sees the holder.
    Public,
    /// The player whose avatar holds it.
    #[default]
    Owner,
    /// No client.
    Server,
}

/// The typed key of a game-defined field: `const FUSE: Field<u32> = Field::public("fuse");`
pub struct Field<T> {
    /// Its key, in storage and for clients.
    pub name: Name,
    /// Who is sent it.
    pub audience: Audience,
    value: PhantomData<fn() -> T>,
}

impl<T> Field<T> {
    const fn new(name: &str, audience: Audience) -> Self {
        Self { name: Name::new(name), audience, value: PhantomData }
    }

    /// One that is sent to everyone who sees its holder.
    pub const fn public(name: &str) -> Self {
        Self::new(name, Audience::Public)
    }

    /// One that is sent only to the player whose avatar holds it.
    pub const fn owner(name: &str) -> Self {
        Self::new(name, Audience::Owner)
    }

    /// One that no client is sent.
    pub const fn server(name: &str) -> Self {
        Self::new(name, Audience::Server)
    }
}

/// An entity's or block entity's fields and items.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    /// By name. [`get`](Self::get) reads one.
    pub fields: BTreeMap<Name, (Audience, Data)>,
    /// One slot for each kind of item held. No count is zero.
    pub inventory: BTreeMap<Name, u64>,
    /// Who is sent the inventory.
    pub inventory_audience: Audience,
}

impl Contents {
    /// The field's value, unless it is unset. It panics at a value of another type, as after a
    /// forgotten migration, so that the unit is undone rather than overwrite it.
    pub fn get<T: DeserializeOwned>(&self, field: Field<T>) -> Option<T> {
        let value = self.fields.get(&field.name)?.1.decode();
        Some(value.unwrap_or_else(|fault| panic!("field {}: {fault}", field.name)))
    }

    /// How many of an item it holds.
    pub fn count(&self, item: Name) -> u64 {
        self.inventory.get(&item).copied().unwrap_or(0)
    }

    /// Changes this copy. For the world, see [`Unit::mint`](crate::Unit::mint).
    pub fn set_count(&mut self, item: Name, count: u64) {
        match count {
            0 => self.inventory.remove(&item),
            _ => self.inventory.insert(item, count),
        };
    }

    /// About how much memory its fields and items take. A map's nodes may be half empty.
    pub(crate) fn bytes(&self) -> usize {
        let field =
            |(_, data): &(_, Data)| 2 * size_of::<(Name, Audience, Data)>() + data.bytes().len();
        let items = 2 * size_of::<(Name, u64)>() * self.inventory.len();
        items + self.fields.values().map(field).sum::<usize>()
    }

    /// The part that `audience` is sent.
    pub fn seen_by(&self, audience: Audience) -> Self {
        let mut seen = self.clone();
        seen.fields.retain(|_, (allowed, _)| *allowed <= audience);
        if self.inventory_audience > audience {
            seen.inventory.clear();
        }
        seen.inventory_audience = audience;
        seen
    }
}

/// An entity or a block entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    /// An entity.
    Entity(EntityId),
    /// The block entity at a place.
    Block(BlockPos),
}

impl From<EntityId> for Holder {
    fn from(id: EntityId) -> Self {
        Self::Entity(id)
    }
}

impl From<BlockPos> for Holder {
    fn from(at: BlockPos) -> Self {
        Self::Block(at)
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Entity(id) => write!(f, "entity {id}"),
            Self::Block(at) => write!(f, "the block at {at}"),
        }
    }
}

/// Counts of items over many inventories.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals(pub BTreeMap<Name, u128>);

impl Totals {
    /// Adds one inventory.
    pub fn count(&mut self, contents: &Contents) {
        for (&item, &count) in &contents.inventory {
            *self.0.entry(item).or_default() += u128::from(count);
        }
    }

    /// Adds other counts.
    pub fn add(&mut self, other: &Totals) {
        for (&item, &count) in &other.0 {
            *self.0.entry(item).or_default() += count;
        }
    }
}
