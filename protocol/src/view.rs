//! The world as a client is shown it: metres and degrees, and nothing private.

use everzone_world::{
    Audience, Avatar, BlockPos, Chunk, ChunkPos, Contents, Data, Entity, EntityId, Fault, Name,
    Origin, Position, Rotation, Slot, Transform, ZoneId,
};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use std::collections::BTreeMap;

/// A game's value, written in the message's own encoding.
#[derive(Clone, Debug, PartialEq)]
pub struct Value(pub Data);

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self.0.json().serialize(serializer),
            false => self.0.decode::<ciborium::Value>().ok().serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = ciborium::Value::deserialize(deserializer)?;
        Data::encode(&value, usize::MAX).map(Self).map_err(D::Error::custom)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ContentsView {
    #[serde(skip_serializing_if = "is_default")]
    pub fields: BTreeMap<Name, Value>,
    pub inventory: BTreeMap<Name, u64>,
}

impl ContentsView {
    pub fn of(contents: &Contents, audience: Audience) -> Self {
        let Contents { fields, inventory, .. } = contents.seen_by(audience);
        let fields = fields.into_iter().map(|(name, (_, data))| (name, Value(data))).collect();
        Self { fields, inventory }
    }
}

impl From<ContentsView> for Contents {
    fn from(ContentsView { fields, inventory }: ContentsView) -> Self {
        let public = Audience::Public;
        let fields = fields.into_iter().map(|(name, value)| (name, (public, value.0))).collect();
        Self { fields, inventory, inventory_audience: public }
    }
}

/// Position in metres, then rotation in degrees. Both are exact.
type Placement = [f64; 6];

fn placement(transform: &Transform) -> Placement {
    let ([x, y, z], [yaw, pitch, roll]) =
        (transform.position.metres().to_array(), transform.rotation.degrees());
    [x, y, z, yaw, pitch, roll]
}

fn transform([x, y, z, yaw, pitch, roll]: Placement) -> Result<Transform, Fault> {
    let rotation = Rotation::from_degrees([yaw, pitch, roll])?;
    Ok(Transform { position: Position::from_metres([x, y, z])?, rotation })
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntityView {
    pub id: EntityId,
    /// What its zone calls it in motion frames.
    pub slot: Slot,
    pub kind: Name,
    pub at: Placement,
    #[serde(default, skip_serializing_if = "is_default")]
    pub crossings: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub bones: u8,
    #[serde(default, skip_serializing_if = "is_default")]
    pub pose: Vec<Placement>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub player: Option<Name>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub asset: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub holds: ContentsView,
}

impl EntityView {
    pub fn of(slot: Slot, entity: &Entity) -> Self {
        Self {
            id: entity.id,
            slot,
            kind: entity.kind,
            at: placement(&entity.transform),
            crossings: entity.crossings,
            bones: entity.bones,
            pose: entity.pose.iter().map(placement).collect(),
            player: entity.avatar.as_ref().map(|avatar| avatar.name),
            asset: entity.asset.as_ref().map(|asset| asset.to_string()),
            holds: ContentsView::of(&entity.contents, Audience::Public),
        }
    }

    /// The entity's public part.
    pub fn into_entity(self) -> Result<Entity, Fault> {
        let avatar = |name: Name| name.as_str().parse().map(|account| Avatar { account, name });
        Ok(Entity {
            id: self.id,
            transform: transform(self.at)?,
            active: false,
            transient: false,
            bones: self.bones,
            pose: self.pose.into_iter().map(transform).collect::<Result<_, _>>()?,
            crossings: self.crossings,
            kind: self.kind,
            contents: self.holds.into(),
            origin: Origin::default(),
            avatar: self.player.map(avatar).transpose()?.map(Box::new),
            asset: self.asset.map(|hex| hex.parse()).transpose()?.map(Box::new),
        })
    }
}

/// A cell's blocks, block entities and static entities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChunkView {
    pub zone: ZoneId,
    pub cell: ChunkPos,
    pub palette: Vec<Name>,
    /// See [`Blocks::to_runs`](everzone_world::Blocks::to_runs).
    pub runs: Vec<u16>,
    pub block_entities: Vec<(BlockPos, ContentsView)>,
    pub statics: Vec<EntityView>,
}

impl ChunkView {
    pub fn of(zone: ZoneId, cell: ChunkPos, chunk: &Chunk, statics: Vec<EntityView>) -> Self {
        let (palette, runs) = chunk.blocks.to_runs();
        let public = |(&at, contents)| (at, ContentsView::of(contents, Audience::Public));
        let block_entities = chunk.block_entities.iter().map(public).collect();
        Self { zone, cell, palette, runs, block_entities, statics }
    }
}

/// An entity, by id, or a block entity, by position.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Of {
    Block(BlockPos),
    Entity(EntityId),
}

/// One thing that a tick did in a cell, other than motion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change {
    /// Adds an entity, or replaces a copy whose crossing count is no higher.
    Enter(Box<EntityView>),
    /// With `to`, it will enter that cell shortly, and a client that sees it keeps the copy.
    Leave {
        id: EntityId,
        crossings: u32,
        #[serde(default, skip_serializing_if = "is_default")]
        to: Option<ChunkPos>,
    },
    Block {
        at: BlockPos,
        block: Name,
    },
    /// Adds a block entity, or removes it if `holds` is null.
    BlockEntity {
        at: BlockPos,
        holds: Option<ContentsView>,
    },
    Field {
        of: Of,
        name: Name,
        value: Value,
    },
    Unset {
        of: Of,
        name: Name,
    },
    /// The new count in a public inventory.
    Items {
        of: Of,
        item: Name,
        count: u64,
    },
    /// Something happened that changed no state.
    Event {
        at: [f64; 3],
        name: Name,
        data: Value,
    },
}
