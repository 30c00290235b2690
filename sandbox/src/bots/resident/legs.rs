//! Heads for a goal, and sidesteps what is in the way.

use crate::Input;
use fastrand::Rng;
use glam::DVec2;

/// Less headway than this between two decisions means a wall.
const STUCK_M: f64 = 0.3;

#[derive(Default)]
pub(super) struct Legs {
    /// Where it was at the last decision, if it was walking.
    was_at: Option<DVec2>,
    /// The way round an obstacle, and the decisions left on it.
    detour: (DVec2, u8),
    held: Option<Input>,
}

impl Legs {
    /// The next input, if it differs from the last.
    pub fn steer(&mut self, at: DVec2, goal: Option<DVec2>, rng: &mut Rng) -> Option<Input> {
        let is_stuck = self.was_at.is_some_and(|was| was.distance(at) < STUCK_M);
        self.was_at = goal.map(|_| at);
        let ahead = goal.map_or(DVec2::ZERO, |goal| (goal - at).normalize_or_zero());
        self.detour = match self.detour {
            _ if goal.is_none() => (ahead, 0),
            _ if is_stuck => (ahead.perp() * if rng.bool() { 1.0 } else { -1.0 }, rng.u8(2..6)),
            (way, left @ 1..) => (way, left - 1),
            _ => (ahead, 0),
        };
        let input = Input { walk: self.detour.0.into() };
        (self.held.replace(input) != Some(input)).then_some(input)
    }
}
