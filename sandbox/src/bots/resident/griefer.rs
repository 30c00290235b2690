//! The griefer robs a house that is nearly built, and then blows it up or burns it.

use super::{Sight, Step, plot::Plot};
use crate::{
    Action,
    names::{TNT, WOOD},
};

/// Between two crimes, so that the builders keep ahead.
const LIE_LOW_S: u32 = 30;
const TAUNTS: [&str; 3] = ["Oops.", "Nice house. Was.", "You can't undo me!"];

pub(super) fn plan(sight: &mut Sight) -> Option<Vec<Step>> {
    let replica = sight.replica;
    let is_built = |plot: &Plot| {
        let blueprint = plot.blueprint(replica).unwrap_or_default();
        let standing = blueprint.iter().filter(|&&(at, block)| replica.block(at) == Some(block));
        4 * standing.count() > 3 * blueprint.len()
    };
    // The nearest to the square, where players will see it.
    let built = Plot::all(sight.size).into_iter().filter(is_built).take(4);
    let plot = sight.rng.choice(built.collect::<Vec<_>>())?;

    let mut steps = vec![Step::Go(plot.doorstep())];
    let chest = plot.beside_door(replica, 2.0)?;
    let loot = replica.block_entity(chest).into_iter().flat_map(|it| &it.inventory);
    steps.extend(loot.map(|(&item, &count)| Step::Do(Action::Take { at: chest, item, count })));
    if sight.rng.u8(..3) == 0 {
        let is_wood = |at| replica.block(at) == Some(WOOD);
        let (at, _) = plot.blueprint(replica)?.into_iter().find(|&(at, _)| is_wood(at))?;
        steps.push(Step::Do(Action::Ignite { at }));
    } else {
        let at = plot.beside_door(replica, -1.0)?.offset([0, 1, 0]);
        steps.extend([Action::Place { at, block: TNT }, Action::Ignite { at }].map(Step::Do));
    }
    steps.extend(sight.remark(1, &TAUNTS));
    steps.extend(sight.stroll(LIE_LOW_S));
    Some(steps)
}
