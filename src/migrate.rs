//! The `migrate` command.

use crate::config::Config;
use anyhow::{Result, ensure};
use everzone_world::ZoneId;
use everzone_zone::Migrated;
use std::path::Path;

/// Takes every journal in the data folder, or one zone's.
pub(crate) fn run(config: &Config, data: &Path, zone: Option<ZoneId>, dry_run: bool) -> Result<()> {
    let zones = config.map.zones().filter(|&id| zone.is_none_or(|zone| zone == id));
    let journals =
        everzone_zone::migrate(zones.map(|id| config.plan(id)).collect(), data, dry_run)?;
    ensure!(
        !journals.is_empty(),
        "there is no journal in {}; name the folder with --data",
        data.display()
    );
    let changed = journals.iter().filter(|it| it.versions[0] < it.versions[1]);
    let unmatched = changed.map(|it| it.unmatched.clone()).reduce(|a, b| &a & &b);
    for Migrated { zone, game, versions: [from, to], values, backup, .. } in journals {
        let subject = if zone.is_match() {
            format!("match {zone} of {game}")
        } else {
            format!("zone {zone}")
        };
        let change = match (from == to, dry_run) {
            (true, _) => format!("is at version {to} already"),
            (false, true) => {
                format!("would go from version {from} to {to}, changing {values} values")
            }
            (false, false) => format!("went from version {from} to {to}, changing {values} values"),
        };
        let backup = backup.map(|path| format!("; its backup is {}", path.display()));
        println!("{subject} {change}{}", backup.unwrap_or_default());
    }
    for name in unmatched.into_iter().flatten() {
        println!("nothing is called {name}, which has a rule; check its spelling");
    }
    Ok(())
}
