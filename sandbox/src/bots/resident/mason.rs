//! A builder puts up a house on each of its plots, and keeps some savings in a chest by the door.

use super::{Sight, Step, plot::Plot};
use crate::{
    Action,
    names::{AIR, CHEST},
};
use glam::Vec3Swizzles;

/// Strolls between two rounds of its plots: some five minutes, in which damage stays to be undone.
const REST_STROLLS: u32 = 30;
const REMARKS: [&str; 3] = ["That one's done.", "Mind the roof.", "Not bad for a bot."];

pub(super) struct Mason {
    /// Its place among the builders, and how many they are.
    nth: usize,
    builders: usize,
    /// Plots seen to in this round.
    done: usize,
    strolls_left: u32,
}

impl Mason {
    pub fn new(nth: usize, builders: usize) -> Self {
        Self { nth, builders, done: 0, strolls_left: 0 }
    }

    pub fn plan(&mut self, sight: &mut Sight) -> Option<Vec<Step>> {
        if self.strolls_left > 0 {
            self.strolls_left -= 1;
            return Some(sight.stroll(8).into());
        }
        let Some(&plot) = Plot::all(sight.size).get(self.nth + self.done * self.builders) else {
            (self.done, self.strolls_left) = (0, REST_STROLLS);
            return None;
        };
        if plot.doorstep().distance(sight.at.xz()) > 3.0 {
            return Some(vec![Step::Go(plot.doorstep())]);
        }
        self.done += 1;
        let replica = sight.replica;
        let chest = plot.beside_door(replica, 2.0)?;
        let blocks = plot.blueprint(replica)?.into_iter().chain([(chest, CHEST)]);
        let missing = blocks.filter(|&(at, _)| replica.block(at) == Some(AIR));
        let mut steps: Vec<_> =
            missing.map(|(at, block)| Step::Do(Action::Place { at, block })).collect();
        if !steps.is_empty() {
            let savings = sight.handful(4);
            steps.extend(
                savings.map(|(item, count)| Step::Do(Action::Put { at: chest, item, count })),
            );
            steps.extend(sight.remark(3, &REMARKS));
        }
        Some(steps)
    }
}
