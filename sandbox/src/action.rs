//! What players ask for and what the game schedules, and the checks that come before any read.

use crate::{
    names::{self, CHAT, ITEMS, PLACEABLE},
    turf::MatchOptions,
};
use everzone_world::{BlockPos, EntityId, Fault, Name, Outcome, Unit, ZoneId};
use serde::{Deserialize, Serialize};

/// From a player's position to the nearest point of a block, or to a pile.
pub const REACH_M: f64 = 8.0;
/// One line of chat, which everyone nearby is sent.
pub const CHAT_CHARS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum Action {
    /// Fills air or water, and scores a point.
    Place { at: BlockPos, block: Name },
    /// Leaves air. A chest spills its items.
    Break { at: BlockPos },
    /// From the player to a chest.
    Put { at: BlockPos, item: Name, count: u64 },
    /// From a chest to the player.
    Take { at: BlockPos, item: Name, count: u64 },
    /// From the player to a new pile.
    Drop { item: Name, count: u64 },
    /// Exactly `count` from the piles within reach, nearest first.
    Pickup { item: Name, count: u64 },
    /// Destroys items.
    Eat { item: Name, count: u64 },
    /// Chat to those nearby.
    Say { text: String },
    /// Lights TNT or wood.
    Ignite { at: BlockPos },
    /// To the middle of the open world. The first visit earns a gift.
    GoToTown {},
    /// Makes a match and enters it, as its host.
    StartMatch {
        #[serde(default)]
        options: MatchOptions,
    },
    /// Enters a match that is running.
    JoinMatch {
        #[serde(rename = "match")]
        id: ZoneId,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// A direction in x and z. Length 1 or more is full speed, and zero stops.
    pub walk: [f64; 2],
}

/// What `say` sends to those nearby.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chat {
    pub from: Name,
    pub text: String,
}

/// A consequence, scheduled at the block that it concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A fuse has burnt down.
    Detonate,
    /// This chunk's part of an explosion.
    Blast { centre: BlockPos },
    /// A fire reaches for its neighbours.
    Spread,
    /// A fire has reached this block.
    Catch,
    /// A fire has used up its fuel.
    BurnOut,
    /// This block was cleared, and there may be water beside it.
    Seep,
    /// Water has reached this block, and may go `range` blocks further.
    Flow { range: u8 },
}

impl Event {
    pub(crate) fn cause(self) -> Name {
        Name::new(match self {
            Self::Detonate | Self::Blast { .. } => "explosion",
            Self::Spread | Self::Catch | Self::BurnOut => "fire",
            Self::Seep | Self::Flow { .. } => "water",
        })
    }
}

impl Action {
    /// Its `type`, which is also its cause in history.
    pub fn name(&self) -> Name {
        Name::new(match self {
            Self::Place { .. } => "place",
            Self::Break { .. } => "break",
            Self::Put { .. } => "put",
            Self::Take { .. } => "take",
            Self::Drop { .. } => "drop",
            Self::Pickup { .. } => "pickup",
            Self::Eat { .. } => "eat",
            Self::Say { .. } => "say",
            Self::Ignite { .. } => "ignite",
            Self::GoToTown {} => "go_to_town",
            Self::StartMatch { .. } => "start_match",
            Self::JoinMatch { .. } => "join_match",
        })
    }

    /// Reads no block, so that a player cannot have far chunks loaded just by naming them.
    pub(crate) fn check(&self, unit: &Unit, player: EntityId) -> Outcome {
        match *self {
            Self::Place { at, block } => {
                names::check("a block that can be placed", block, &PLACEABLE)?;
                check_reach(unit, player, at)
            }
            Self::Break { at } | Self::Ignite { at } => check_reach(unit, player, at),
            Self::Put { at, item, count } | Self::Take { at, item, count } => {
                check_items(item, count)?;
                check_reach(unit, player, at)
            }
            Self::Drop { item, count }
            | Self::Pickup { item, count }
            | Self::Eat { item, count } => check_items(item, count),
            Self::Say { ref text } if text.trim().is_empty() => {
                Err("there is nothing to say".into())
            }
            Self::Say { ref text } if text.chars().count() > CHAT_CHARS => {
                Err(format!("a line of chat is at most {CHAT_CHARS} characters").into())
            }
            Self::Say { .. } | Self::GoToTown {} => Ok(()),
            Self::StartMatch { .. } | Self::JoinMatch { .. } => Ok(()),
        }
    }
}

fn check_items(item: Name, count: u64) -> Outcome {
    names::check("an item", item, &ITEMS)?;
    if count == 0 { Err("a count must be at least 1".into()) } else { Ok(()) }
}

fn check_reach(unit: &Unit, player: EntityId, at: BlockPos) -> Outcome {
    if !unit.contains(at) {
        return Err(format!("{at} is outside the world").into());
    }
    let from = unit.entity(player)?.position();
    let distance = from.distance(from.clamp(at.centre() - 0.5, at.centre() + 0.5));
    if distance > REACH_M {
        return Err(format!("{at} is {distance:.1} m away, and reach is {REACH_M} m").into());
    }
    Ok(())
}

pub(crate) fn player_name(unit: &Unit, player: EntityId) -> Result<Name, Fault> {
    Ok(unit.entity(player)?.avatar.as_ref().ok_or("only a player can act")?.name)
}

pub(crate) fn say(unit: &mut Unit, player: EntityId, text: String) -> Outcome {
    unit.may_speak()?;
    let chat = Chat { from: player_name(unit, player)?, text };
    unit.emit(unit.entity(player)?.position(), CHAT, &chat)
}
