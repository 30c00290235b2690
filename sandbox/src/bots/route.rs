//! Where a bot walks: curves of random length, bend and speed.

use crate::Input;
use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::f64::consts::TAU;

/// The most decisions that one curve lasts.
const LEG: u8 = 16;
/// The sharpest bend, in radians per decision.
const BEND: f64 = 0.4;
/// How near the world's edge a bot turns back.
const EDGE_M: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// The centre and radius of the circle that it keeps to.
    pub tether: Option<(DVec2, f64)>,
    heading: f64,
    bend: f64,
    /// As a share of full speed.
    pace: f64,
    decisions_left: u8,
    was_at: Option<DVec2>,
    held: Input,
}

impl Route {
    /// The next input, if it differs from the last.
    pub fn steer(&mut self, position: DVec3, size: u32, rng: &mut Rng) -> Option<Input> {
        let at = position.xz();
        let is_stuck = self.was_at.replace(at).is_none_or(|was| was.distance(at) < 0.05);
        if is_stuck || self.decisions_left == 0 {
            self.decisions_left = rng.u8(1..=LEG);
            self.bend = if rng.bool() { BEND * (2.0 * rng.f64() - 1.0) } else { 0.0 };
            self.pace = 0.3 + 0.7 * rng.f64();
        }
        self.decisions_left -= 1;
        if is_stuck {
            self.heading = TAU * rng.f64();
        } else if let Some(home) = self.way_home(at, size.into()) {
            (self.heading, self.pace) = ((home - at).to_angle(), 1.0);
        } else {
            self.heading += self.bend;
        }
        let input = Input { walk: (DVec2::from_angle(self.heading) * self.pace).into() };
        (std::mem::replace(&mut self.held, input) != input).then_some(input)
    }

    /// Where to head for, if it has strayed.
    fn way_home(&self, at: DVec2, size: f64) -> Option<DVec2> {
        let is_at_edge = at.min_element() < EDGE_M || at.max_element() > size - EDGE_M;
        match self.tether {
            Some((centre, radius)) => (at.distance(centre) > radius).then_some(centre),
            None => is_at_edge.then_some(DVec2::splat(size / 2.0)),
        }
    }
}
