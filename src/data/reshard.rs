//! The `reshard` command.

use super::{count_zones, swap::Swap, verify::describe};
use crate::config::Config;
use anyhow::{Result, ensure};
use everzone_world::{Plan, ZoneMap, limits::CHUNK_M};
use everzone_zone::Resharding;
use std::path::Path;

pub(super) struct Order {
    pub zones: u32,
    pub balance: bool,
    pub end_matches: bool,
    pub dry_run: bool,
}

/// The journals say how the world is divided now, so the config may have the old zones or the new.
pub(super) fn run(config: &Config, data: &Path, order: Order) -> Result<()> {
    let (Order { zones, .. }, size) = (&order, config.world.size);
    let chunks = (size / CHUNK_M as u32).pow(2);
    ensure!(*zones <= chunks, "a world of {chunks} chunks cannot have {zones} zones");
    let plans = |map: &ZoneMap| -> Vec<Plan> {
        map.zones().map(|zone| Plan { map: map.clone(), ..config.plan(zone) }).collect()
    };
    let swap = Swap::begin(data)?;
    let old = everzone_journal::stored_map(data)?;
    ensure!(
        old.size_m() == size,
        "the world has world.size {}, and the config {size}",
        old.size_m()
    );
    let mut world = Resharding::open(&plans(&old), data)?;
    let even = ZoneMap::even(size, *zones);
    let new = match order.balance {
        true => world.balance(*zones),
        false if config.zones.count == *zones => config.map.clone(),
        false => even.clone(),
    };
    let [before, after] = [&old, &new].map(|map| count_zones(map.zones()));
    if new == old {
        println!("The world is divided that way already");
    } else {
        let matches: Vec<_> = world.matches().iter().map(ToString::to_string).collect();
        ensure!(
            matches.is_empty() || order.end_matches,
            "matches cannot come along, and these are running: {}. Start the world and end them, or pass --end-matches",
            matches.join(", ")
        );
        tracing::info!("the world is sound; writing it out as {after}");
        world.write(&plans(&new), config.retention, &swap.draft)?;
        if !order.dry_run {
            swap.commit(None)?;
        }
        let verb = if order.dry_run { "Would move" } else { "Moved" };
        println!("{verb} the world from {before} to {after}\n{}", describe(&world.holdings));
    }
    if new != config.map {
        let starts = match (new == even, &config.zones.starts) {
            (false, _) => format!("\n  starts = {:?}", new.starts()),
            (true, Some(_)) => "\nand remove starts".into(),
            (true, None) => String::new(),
        };
        println!(
            "Before it starts, set this under [zones] in the config:\n  count = {zones}{starts}"
        );
    }
    Ok(())
}
