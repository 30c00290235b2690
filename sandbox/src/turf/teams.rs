//! Who plays for whom.

use super::Turf;
use crate::action::player_name;
use everzone_world::{EntityId, Field, Name, Outcome, Slice, Unit};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub(super) const COLOURS: [Name; 4] =
    [Name::new("red"), Name::new("blue"), Name::new("green"), Name::new("yellow")];

/// On each avatar, and on each block that a team holds. It goes with the block.
pub const TEAM: Field<Name> = Field::public("team");

/// Each team's drones, and its players who are online.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Teams(pub BTreeMap<Name, BTreeSet<Name>>);

impl Slice for Teams {
    const ID: Name = Name::new("match-teams");
}

/// Everyone who has played, so that a winner who has left can still be paid.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Entrants(pub BTreeMap<Name, EntityId>);

impl Slice for Entrants {
    const ID: Name = Name::new("match-entrants");
}

impl Turf {
    pub(super) fn colours(&self) -> impl Iterator<Item = Name> {
        COLOURS.into_iter().take(self.options.teams as usize)
    }

    pub(super) fn show_teams(&self, unit: &mut Unit) -> Outcome {
        let Teams(teams) = unit.slice_mut()?;
        self.colours().for_each(|team| _ = teams.entry(team).or_default());
        unit.show::<Teams>()
    }
}

pub(super) fn enlist(unit: &mut Unit, player: EntityId) -> Outcome {
    let name = player_name(unit, player)?;
    unit.slice_mut::<Entrants>()?.0.insert(name, player);
    assign(unit, player, name)
}

/// A player who was only offline has their team back. Anyone else joins the smallest.
pub(super) fn assign(unit: &mut Unit, member: EntityId, name: Name) -> Outcome {
    let own = unit.entity(member)?.get(TEAM);
    let Teams(teams) = unit.slice_mut()?;
    let playing = COLOURS.into_iter().filter(|team| teams.contains_key(team));
    let team = own.or(playing.min_by_key(|team| teams[team].len())).ok_or("there are no teams")?;
    teams.entry(team).or_default().insert(name);
    unit.set(member, TEAM, &team)
}

pub(super) fn dismiss(unit: &mut Unit, player: EntityId) -> Outcome {
    let name = player_name(unit, player)?;
    unit.slice_mut::<Teams>()?.0.values_mut().for_each(|players| _ = players.remove(&name));
    Ok(())
}
