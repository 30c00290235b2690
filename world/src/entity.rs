//! Entities, and the builder that a game describes a new one with.

use crate::{
    Account, AssetId, Audience, Contents, Data, EntityId, Fault, Field, Name, Origin, Position,
    Rotation, Transform,
    limits::{BONES, DATA_BYTES, KEYS},
};
use glam::DVec3;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// An entity, live or in its saved form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    /// Unique in the cluster, never reused, and kept across borders.
    pub id: EntityId,
    /// Where it is, and which way it is turned.
    pub transform: Transform,
    /// The game updates it every tick.
    pub active: bool,
    /// It is never journalled, and so can hold no item.
    pub transient: bool,
    /// Its bones are the entities with the next ids. They are held here, so that a body is
    /// spawned, saved and moved between zones whole.
    pub bones: u8,
    /// Each bone's transform, relative to the entity. Empty until a bone is posed.
    pub pose: Vec<Transform>,
    /// Borders crossed, which orders news of it that comes from different zones.
    pub crossings: u32,
    /// What the game calls its sort.
    pub kind: Name,
    /// Its fields and items.
    pub contents: Contents,
    /// The action that made it, which is blamed for what its updates do.
    pub origin: Origin,
    /// Set if it is a player's.
    pub avatar: Option<Box<Avatar>>,
    /// Set if it is an instance of one.
    pub asset: Option<Box<AssetId>>,
}

/// Each bone of a humanoid, relative to the entity. The default is the rest pose.
#[derive(Clone, Debug, PartialEq)]
pub struct Pose(pub [Transform; BONES as usize]);

impl Default for Pose {
    fn default() -> Self {
        Self([Transform::default(); BONES as usize])
    }
}

/// What makes an entity a player's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Avatar {
    /// It never changes.
    pub account: Account,
    /// As the player spelled it.
    pub name: Name,
}

impl Entity {
    /// The kind of an instance of an asset.
    pub const INSTANCE: Name = Name::new("instance");

    /// In metres.
    #[inline]
    pub fn position(&self) -> DVec3 {
        self.transform.position.metres()
    }

    /// The value of one of its fields, unless that is unset. Past a border, only public ones are set.
    pub fn get<T: DeserializeOwned>(&self, field: Field<T>) -> Option<T> {
        self.contents.get(field)
    }

    /// How many of an item it holds.
    pub fn count(&self, item: Name) -> u64 {
        self.contents.count(item)
    }

    /// Its player's name, if it is an avatar.
    pub fn player(&self) -> Option<Name> {
        self.avatar.as_ref().map(|avatar| avatar.name)
    }

    /// Slots that it takes, with its bones.
    pub fn weight(&self) -> u32 {
        1 + u32::from(self.bones)
    }

    /// Whether its moves are motion, which is checkpointed, rather than edits.
    #[inline]
    pub fn is_mobile(&self) -> bool {
        self.active || self.avatar.is_some()
    }

    pub(crate) fn differs_only_in_motion(&self, other: &Self) -> bool {
        let marks = |it: &Self| (it.active, it.transient, it.bones, it.crossings, it.kind);
        marks(self) == marks(other)
            && (&self.contents, &self.origin, &self.avatar, &self.asset)
                == (&other.contents, &other.origin, &other.avatar, &other.asset)
    }

    /// Relative to the entity.
    pub fn bone(&self, bone: u8) -> Transform {
        self.pose.get(usize::from(bone)).copied().unwrap_or_default()
    }

    /// Changes this copy. For the world, see [`Unit::pose`](crate::Unit::pose).
    pub fn set_bone(&mut self, bone: u8, transform: Transform) {
        self.pose.resize(self.bones.into(), Transform::default());
        self.pose[usize::from(bone)] = transform;
        // One form for the rest pose, so that undoing a pose leaves no trace.
        if self.pose.iter().all(|bone| *bone == Transform::default()) {
            self.pose.clear();
        }
    }
}

/// Describes an entity to be made: `Spawn::new(WOLF, [10.0, 1.0, 10.0]).active()`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Spawn(Result<Entity, Fault>);

impl Spawn {
    /// One that lasts, and is never updated. The position is in metres.
    pub fn new(kind: Name, position: impl Into<DVec3>) -> Self {
        Self(Position::from_metres(position).map(|position| Entity {
            id: EntityId(0),
            transform: position.into(),
            active: false,
            transient: false,
            bones: 0,
            pose: Vec::new(),
            crossings: 0,
            kind,
            contents: Contents::default(),
            origin: Origin::default(),
            avatar: None,
            asset: None,
        }))
    }

    fn with(self, change: impl FnOnce(&mut Entity)) -> Self {
        self.checked(Ok(()), |entity, ()| change(entity))
    }

    fn checked<T>(self, value: Result<T, Fault>, change: impl FnOnce(&mut Entity, T)) -> Self {
        Self(self.0.and_then(|mut entity| {
            change(&mut entity, value?);
            Ok(entity)
        }))
    }

    /// `[yaw, pitch, roll]` in degrees.
    pub fn rotation(self, degrees: [f64; 3]) -> Self {
        self.checked(Rotation::from_degrees(degrees), |e, to| e.transform.rotation = to)
    }

    /// Has [`Game::update`](crate::Game::update) run for it every tick.
    pub fn active(self) -> Self {
        self.with(|entity| entity.active = true)
    }

    /// Keeps it out of the journal: it costs no disk, and is gone after a restart.
    pub fn transient(self) -> Self {
        self.with(|entity| entity.transient = true)
    }

    /// Gives it 55 bones.
    pub fn humanoid(self) -> Self {
        self.with(|entity| entity.bones = BONES)
    }

    /// Shows its inventory to everyone who sees it.
    pub fn public_inventory(self) -> Self {
        self.with(|entity| entity.contents.inventory_audience = Audience::Public)
    }

    /// Makes it an instance of an uploaded asset.
    pub fn asset(self, asset: AssetId) -> Self {
        self.with(|entity| entity.asset = Some(Box::new(asset)))
    }

    /// Gives a field its first value.
    pub fn field<T: Serialize>(self, field: Field<T>, value: &T) -> Self {
        self.checked(Data::encode(value, DATA_BYTES), |entity, data| {
            entity.contents.fields.insert(field.name, (field.audience, data));
        })
    }

    /// The entity described, with no id yet, or the first thing that was wrong with it.
    pub fn build(self) -> Result<Entity, Fault> {
        match self.0? {
            entity if entity.contents.fields.len() <= KEYS => Ok(entity),
            _ => Err(format!("an entity has at most {KEYS} fields").into()),
        }
    }
}
