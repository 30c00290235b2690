//! One match: carry the other team's flag home three times without being touched.

use everzone::*;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const SIZE_M: u32 = 32;
pub const BASES: [DVec3; 2] = [DVec3::new(4.0, 1.0, 16.0), DVec3::new(28.0, 1.0, 16.0)];
pub const FLAG: Name = Name::new("flag");
pub const MEDAL: Name = Name::new("medal");
pub const CARRIER: Field<EntityId> = Field::public("carrier");
const TEAM: Field<usize> = Field::public("team");
const TOUCH_M: f64 = 1.5;
const TO_WIN: u32 = 3;

/// As a slice, it is shown to the players and goes back with a rewind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub captures: [u32; 2],
    teams: BTreeMap<EntityId, usize>,
}

impl Slice for Score {
    const ID: Name = Name::new("score");
}

impl Score {
    fn winner(&self) -> Option<usize> {
        self.captures.iter().position(|&captures| captures >= TO_WIN)
    }
}

/// The nearest player of a team who touches a place.
fn touching(unit: &Unit, at: DVec3, team: usize) -> Result<Option<EntityId>, Fault> {
    let near = unit.entities_near(at, TOUCH_M)?;
    Ok(near.iter().find(|it| it.player().is_some() && it.get(TEAM) == Some(team)).map(|it| it.id))
}

pub struct Round;

impl Game for Round {
    const NAME: &'static str = "flags round";
    type Config = ();
    type Action = ();
    type Input = [f64; 2];
    type Event = ();

    fn new((): (), _: Setup) -> Result<Self, String> {
        Ok(Self)
    }

    fn terrain(&self, x: i32, _: i32, column: &mut Column) {
        column.fill_to(0, Name::new(if x < SIZE_M as i32 / 2 { "red" } else { "blue" }));
    }

    fn start(&self, unit: &mut Unit) -> Outcome {
        // This also runs after a crash, when the flags are there already.
        if !unit.entities_near(BASES[0], 64.0)?.iter().any(|it| it.kind == FLAG) {
            for (team, base) in BASES.into_iter().enumerate() {
                unit.spawn(Spawn::new(FLAG, base).field(TEAM, &team).active())?;
            }
        }
        unit.show::<Score>()
    }

    fn join(&self, unit: &mut Unit, player: EntityId) -> Outcome {
        let teams = &mut unit.slice_mut::<Score>()?.teams;
        let smaller = teams.len() % 2;
        let team = *teams.entry(player).or_insert(smaller);
        unit.set(player, TEAM, &team)?;
        unit.teleport(player, BASES[team] + DVec3::Z * 4.0)
    }

    fn input(&self, unit: &mut Unit, player: EntityId, &way: &[f64; 2]) -> Outcome {
        crate::run(unit, player, way)
    }

    fn update(&self, unit: &mut Unit, flag: EntityId) -> Outcome {
        let entity = unit.entity(flag)?;
        let (own, carrier) = (entity.get(TEAM).ok_or("a flag has a team")?, entity.get(CARRIER));
        let Some(carrier) = carrier else {
            return touching(unit, BASES[own], 1 - own)?
                .map_or(Ok(()), |it| unit.set(flag, CARRIER, &it));
        };
        if let Ok(at) = unit.entity(carrier).map(Entity::position)
            && touching(unit, at, own)?.is_none()
        {
            if at.distance(BASES[1 - own]) > TOUCH_M {
                return unit.move_to(flag, at, Rotation::default());
            }
            let score = unit.slice_mut::<Score>()?;
            score.captures[1 - own] += u32::from(score.winner().is_none());
            if score.winner().is_some() {
                // Time for the host to call a replay.
                unit.after(unit.ticks(10.0), &())?;
            }
        }
        unit.unset(flag, CARRIER)?;
        unit.teleport(flag, BASES[own])
    }

    fn timer(&self, unit: &mut Unit, (): ()) -> Outcome {
        unit.end_match()
    }

    fn finish(&self, unit: &mut Unit) -> Outcome {
        let score = unit.slice::<Score>()?.clone();
        let mut winners = score.teams.iter().filter(|(_, team)| Some(**team) == score.winner());
        winners.try_for_each(|(&player, _)| unit.reward(player, MEDAL, 1))
    }
}
