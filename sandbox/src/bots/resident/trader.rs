//! A trader goes from stall to stall around the square, and swaps what it has for what is there.

use super::{
    SECOND, Sight, Step,
    plot::{block_at, ground},
};
use crate::{Action, names::CHEST, town};
use glam::DVec2;

/// From the middle of the square. Each is a chest.
const STALLS: [[f64; 2]; 4] = [[-5.0, -5.0], [5.0, -5.0], [5.0, 5.0], [-5.0, 5.0]];
const HANDFUL: u64 = 4;
const CRIES: [&str; 3] = ["Gems for gold!", "Fresh apples!", "A fair swap, every time."];

pub(super) fn plan(sight: &mut Sight) -> Option<Vec<Step>> {
    let by = DVec2::from(sight.rng.choice(STALLS)?);
    let column = town::centre(sight.size) + by;
    let at = block_at(column, ground(sight.replica, column)? + 1);
    let elbow_room = by.signum().perp() * (4.0 * sight.rng.f64() - 2.0);
    let mut steps = vec![Step::Go(column - by.signum() + elbow_room + 0.5)];
    let Some(stock) = sight.replica.block_entity(at) else {
        steps.extend([Step::Do(Action::Place { at, block: CHEST }), Step::Wait(SECOND)]);
        return Some(steps);
    };
    let offer = sight.handful(HANDFUL);
    steps.extend(offer.map(|(item, count)| Step::Do(Action::Put { at, item, count })));
    let others = stock.inventory.iter().filter(|(item, _)| offer.is_none_or(|it| it.0 != **item));
    if let Some((&item, &held)) = sight.rng.choice(others.collect::<Vec<_>>()) {
        steps.push(Step::Do(Action::Take { at, item, count: held.min(HANDFUL) }));
    }
    steps.extend(sight.remark(12, &CRIES));
    steps.push(Step::Wait(sight.rng.u32(2..6) * SECOND));
    Some(steps)
}
