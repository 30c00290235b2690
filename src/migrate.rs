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
    for Migrated { zone, versions: [from, to], values, backup } in journals {
        let kind = if zone.is_match() { "match" } else { "zone" };
        let change = match (from == to, dry_run) {
            (true, _) => format!("is at version {to} already"),
            (false, true) => {
                format!("would go from version {from} to {to}, changing {values} values")
            }
            (false, false) => format!("went from version {from} to {to}, changing {values} values"),
        };
        let backup = backup.map(|path| format!("; its backup is {}", path.display()));
        println!("{kind} {zone} {change}{}", backup.unwrap_or_default());
    }
    Ok(())
}
