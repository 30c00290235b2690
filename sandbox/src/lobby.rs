//! Starting a match from the open world.

use crate::{Sandbox, action::player_name, names::INVITATION, turf::MatchOptions};
use everzone_world::{EntityId, Name, Outcome, Slice, To, Unit, ZoneId};
use serde::{Deserialize, Serialize};

/// Matches that one player may start in one zone within [`STARTS_WINDOW_S`].
pub const STARTS: usize = 3;
/// As long as a deserted match lives, so a player can leave only [`STARTS`] of them lying about.
pub const STARTS_WINDOW_S: u64 = 600;

/// What everyone in the open world is told when a player starts a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invitation {
    pub host: Name,
    #[serde(rename = "match")]
    pub id: ZoneId,
}

/// Who started a match lately, and when each start stops counting, oldest first.
/// It is the zone's and not the avatar's, because each zone has its own game time.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Starts(Vec<(Name, u64)>);

impl Slice for Starts {
    const ID: Name = Name::new("match-starts");
}

impl Sandbox {
    pub(crate) fn host_match(
        &self,
        unit: &mut Unit,
        player: EntityId,
        options: MatchOptions,
    ) -> Outcome {
        let (host, now) = (unit.author().ok_or("only a player can host")?, unit.time());
        let Starts(starts) = unit.slice_mut()?;
        starts.retain(|&(_, until)| until > now);
        let theirs = starts.iter().rev().filter(|(name, _)| *name == host.name());
        if let Some(until) = theirs.map(|&(_, until)| until).nth(STARTS - 1) {
            let wait_s = (until - now).div_ceil(self.setup.tick_hz.into());
            let reason = format!("you may start {STARTS} matches in {STARTS_WINDOW_S} s");
            return Err(format!("{reason}: try again in {wait_s} s").into());
        }
        starts.push((host.name(), now + self.ticks(1000 * STARTS_WINDOW_S)));
        let id = unit.start_match(Some(host), &options)?;
        unit.tell(To::Everyone, INVITATION, &Invitation { host: player_name(unit, player)?, id })?;
        unit.enter_match(player, id)
    }
}
