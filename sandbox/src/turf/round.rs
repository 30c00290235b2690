//! The phases of a match, its result and its prize.

use super::{Bounds, Points, Teams, Turf, teams::Entrants};
use crate::names::GOLD;
use everzone_world::{Name, Outcome, Slice, Unit};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Seconds of the round for each gold that a winner gets, so that short rounds pay no faster.
const GOLD_S: u32 = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Until two teams have a player, or one has and there are drones.
    #[default]
    Waiting,
    Warmup,
    Playing,
    /// The result stands, unless the host rewinds.
    Over,
}

/// It changes only with the phase and when someone joins. Clients count down by themselves.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    pub phase: Phase,
    /// The game time at which this phase ends. Waiting has no end.
    pub ends_at: Option<u64>,
    /// The game time of the last change, when `(ends_at - as_of) / tick_hz` seconds were left.
    pub as_of: u64,
    pub tick_hz: u32,
    pub field: Bounds,
    /// None before the result, and in a draw.
    pub winner: Option<Name>,
    /// The winning team's players as the round ended.
    pub winners: BTreeSet<Name>,
}

impl Slice for Round {
    const ID: Name = Name::new("match-round");
}

/// Gives a newcomer a time to count down from.
pub(super) fn tell_time(unit: &mut Unit) -> Outcome {
    let now = unit.time();
    unit.slice_mut::<Round>().map(|round| round.as_of = now)
}

impl Turf {
    pub(super) fn show_round(&self, unit: &mut Unit) -> Outcome {
        let round = unit.slice_mut::<Round>()?;
        (round.tick_hz, round.field) = (self.sandbox.setup.tick_hz, self.bounds());
        unit.show::<Round>()
    }

    pub(super) fn keep_time(&self, unit: &mut Unit) -> Outcome {
        let (now, second) = (unit.time(), self.sandbox.ticks(1000));
        let &Round { phase, ends_at, .. } = unit.slice()?;
        let left = ends_at.and_then(|ends_at| ends_at.checked_sub(now));
        if phase == Phase::Playing && left.is_some_and(|left| left.is_multiple_of(second)) {
            self.score_second(unit)?;
        }
        match phase {
            _ if left.is_some_and(|left| left > 0) => Ok(()),
            Phase::Waiting => {
                let Teams(teams) = unit.slice()?;
                match teams.values().filter(|players| !players.is_empty()).count() {
                    0 => Ok(()),
                    1 if self.options.drones == 0 => Ok(()),
                    _ => {
                        self.launch_drones(unit)?;
                        self.begin(unit, Phase::Warmup, self.options.warmup_s)
                    }
                }
            }
            Phase::Warmup => self.begin(unit, Phase::Playing, self.options.round_s),
            Phase::Playing => {
                name_winner(unit)?;
                self.begin(unit, Phase::Over, self.options.linger_s)
            }
            Phase::Over => unit.end_match(),
        }
    }

    fn begin(&self, unit: &mut Unit, phase: Phase, seconds: u32) -> Outcome {
        let ends_at = unit.time() + self.sandbox.ticks(1000 * u64::from(seconds));
        let round = unit.slice_mut::<Round>()?;
        (round.phase, round.ends_at) = (phase, Some(ends_at));
        tell_time(unit)
    }

    pub(super) fn pay_winners(&self, unit: &mut Unit) -> Outcome {
        for name in unit.slice::<Round>()?.winners.clone() {
            // A drone is not an entrant.
            let Some(&player) = unit.slice::<Entrants>()?.0.get(&name) else { continue };
            unit.reward(player, GOLD, (self.options.round_s / GOLD_S).into())?;
        }
        Ok(())
    }
}

fn name_winner(unit: &mut Unit) -> Outcome {
    let Some(winner) = unit.slice::<Points>()?.leader() else { return Ok(()) };
    let winners = unit.slice::<Teams>()?.0[&winner].clone();
    let round = unit.slice_mut::<Round>()?;
    (round.winner, round.winners) = (Some(winner), winners);
    Ok(())
}
