//! What a zone is asked for a map, and for a list of players.

use everzone_world::{Account, AssetId, ChunkPos, EntityId, Name, Position};
use serde::{Deserialize, Serialize};

/// One layer of a rectangle of chunks, from its first corner through its last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look(pub Layer, pub [ChunkPos; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Layer {
    /// What was built, leaving out this many of the zone's chunks there.
    Blocks(usize),
    Scenery,
    /// Dynamic ones, players first.
    Entities,
}

/// As much of a layer as one answer may cost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    /// The zone's chunks in order, each with the blocks that differ from its terrain.
    pub chunks: Vec<(ChunkPos, Vec<(u16, Name)>)>,
    pub figures: Vec<Figure>,
    pub has_more: bool,
}

/// An entity, as a map shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub id: EntityId,
    pub kind: Name,
    pub position: Position,
    pub player: Option<Name>,
    pub asset: Option<Box<AssetId>>,
}

/// A page of players, in the order of their accounts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Roll {
    /// What their names start with.
    pub prefix: Option<Account>,
    pub after: Option<Account>,
    /// Those who are online in the zone, rather than those whose home it is.
    pub online: bool,
    pub limit: usize,
}
