//! The town's people: builders, traders and one griefer.
//!
//! Each plans a few steps from what it sees, and remembers nothing that a restart could lose.

mod griefer;
mod legs;
mod mason;
mod plot;
mod trader;

use crate::{Action, Input, town};
use everzone_client::{
    Replica, Welcome,
    bots::{Bot, Decision, Seat},
};
use everzone_world::{BlockPos, Name};
use fastrand::Rng;
use glam::{DVec2, DVec3, Vec3Swizzles};
use legs::Legs;
use mason::Mason;
use std::collections::VecDeque;

/// Decisions in a second, at the runner's default pace.
const SECOND: u32 = 4;
/// A resident that has not arrived by then is walled in or down a hole.
const PATIENCE: u32 = 20 * SECOND;
/// A stride between two decisions is 1.25 m.
const ARRIVED_M: f64 = 1.5;
/// How near it goes to a block that it works on.
const WORK_M: f64 = 7.0;

enum Step {
    Go(DVec2),
    Do(Action),
    Wait(u32),
}

/// What a resident plans from.
struct Sight<'a> {
    replica: &'a Replica,
    at: DVec3,
    /// Of the world.
    size: u32,
    rng: &'a mut Rng,
}

impl Sight<'_> {
    /// To somewhere near the square, and a rest there.
    fn stroll(&mut self, seconds: u32) -> [Step; 2] {
        let by = DVec2::new(self.rng.f64(), self.rng.f64()) * 12.0 - 6.0;
        [Step::Go(town::centre(self.size) + by), Step::Wait(seconds * SECOND)]
    }

    /// One of these lines, one time in `odds`.
    fn remark(&mut self, odds: u8, lines: &[&str]) -> Option<Step> {
        let line = self.rng.choice(lines).filter(|_| self.rng.u8(..odds) == 0)?;
        Some(Step::Do(Action::Say { text: (*line).into() }))
    }

    /// Up to `most` of something that it holds.
    fn handful(&mut self, most: u64) -> Option<(Name, u64)> {
        let (&item, &held) = self.rng.choice(&self.replica.you.inventory)?;
        Some((item, self.rng.u64(1..=held.min(most))))
    }
}

enum Role {
    Builder(Mason),
    Trader,
    Griefer,
}

/// The second seat is the griefer's, and every third a trader's. The rest build.
pub struct Resident {
    role: Role,
    index: usize,
    rng: Rng,
    plan: VecDeque<Step>,
    /// Decisions spent on the first step.
    spent: u32,
    legs: Legs,
}

impl Resident {
    pub fn new(seat: &Seat) -> Self {
        let builders = |seats| (0..seats).filter(|&index| index != 1 && index % 3 != 2).count();
        let role = match seat.index {
            1 => Role::Griefer,
            index if index % 3 == 2 => Role::Trader,
            index => Role::Builder(Mason::new(builders(index), builders(seat.count))),
        };
        let (index, rng) = (seat.index, Rng::with_seed(seat.seed));
        Self { role, index, rng, plan: Self::way_to_town(), spent: 0, legs: Legs::default() }
    }

    fn way_to_town() -> VecDeque<Step> {
        [Step::Do(Action::GoToTown {}), Step::Wait(SECOND)].into()
    }

    fn think(&mut self, replica: &Replica, at: DVec3, size: u32) -> Vec<Step> {
        let sight = &mut Sight { replica, at, size, rng: &mut self.rng };
        let plan = match &mut self.role {
            Role::Builder(mason) => mason.plan(sight),
            Role::Trader => trader::plan(sight),
            Role::Griefer => griefer::plan(sight),
        };
        plan.unwrap_or_else(|| sight.stroll(3).into())
    }
}

fn target(action: &Action) -> Option<BlockPos> {
    match *action {
        Action::Place { at, .. } | Action::Ignite { at } => Some(at),
        Action::Put { at, .. } | Action::Take { at, .. } => Some(at),
        _ => None,
    }
}

impl Bot for Resident {
    type Action = Action;
    type Input = Input;

    fn name(&self) -> Option<String> {
        Some(match self.role {
            Role::Builder(_) => format!("builder-{}", self.index),
            Role::Trader => format!("trader-{}", self.index),
            Role::Griefer => "griefer".into(),
        })
    }

    fn decide(&mut self, me: &Welcome, replica: &Replica) -> Decision<Action, Input> {
        let Some(at) = replica.entity(me.entity).map(|seen| seen.entity.position()) else {
            return Decision { action: None, input: None };
        };
        if self.plan.is_empty() {
            self.plan = self.think(replica, at, me.size).into();
        }
        let is_far = |to: &DVec2| to.distance(at.xz()) > ARRIVED_M;
        let (goal, must_wait) = match self.plan.front() {
            Some(&Step::Go(to)) => (Some(to), false),
            Some(Step::Do(action)) => {
                let to = target(action).map(BlockPos::centre);
                (to.filter(|to| to.distance(at) > WORK_M).map(DVec3::xz), false)
            }
            Some(&Step::Wait(decisions)) => (None, self.spent < decisions),
            None => (None, false),
        };
        let (goal, mut action) = (goal.filter(is_far), None);
        self.spent += 1;
        if goal.is_some() && self.spent > PATIENCE {
            (self.plan, self.spent) = (Self::way_to_town(), 0);
        } else if goal.is_none() && !must_wait {
            self.spent = 0;
            if let Some(Step::Do(next)) = self.plan.pop_front() {
                action = Some(next);
            }
        }
        Decision { action, input: self.legs.steer(at.xz(), goal, &mut self.rng) }
    }
}
