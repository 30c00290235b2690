//! The `verify` command.

use super::{
    count_zones, exists,
    manifest::{self, Manifest},
    swap,
};
use crate::config::Config;
use anyhow::{Result, ensure};
use everzone_world::ZoneId;
use everzone_zone::{Audit, Holdings};
use serde_json::json;
use std::path::Path;

pub(super) fn run(config: &Config, data: &Path, only: Option<ZoneId>, json: bool) -> Result<()> {
    ensure!(data.is_dir(), "there is no folder {}; name it with --data", data.display());
    let is_wanted = |zone: ZoneId| only.is_none_or(|only| only == zone.maker());
    let mut damage = Vec::new();
    if exists(&data.join(manifest::FILE))? {
        let listed = Manifest::read(data)?.journals.into_iter().filter(|it| is_wanted(it.zone));
        damage.extend(
            listed.filter_map(|it| Some(format!("{:#}", it.check(data, |_| Ok(())).err()?))),
        );
    } else {
        swap::prepare(data)?;
    }
    let plans: Vec<_> = config.plans().into_iter().filter(|plan| is_wanted(plan.zone)).collect();
    let Audit { sound, damage: more, holdings } = everzone_zone::verify(&plans, data);
    damage.extend(more);
    if json {
        let world = holdings.map(|Holdings { edits, players, entities, assets, items, .. }| {
            json!({"edits": edits, "players": players, "entities": entities, "assets": assets, "totals": items})
        });
        println!("{}", json!({"damage": damage, "read": sound, "world": world}));
    } else if damage.is_empty() {
        println!("No damage in {}", count_zones(sound.into_iter()));
        let alone = || "Mail, entities and item totals can be checked only with every zone".into();
        println!("{}", holdings.as_ref().map_or_else(alone, describe));
    }
    ensure!(damage.is_empty(), "{} does not pass:\n  {}", data.display(), damage.join("\n  "));
    Ok(())
}

pub(super) fn describe(
    Holdings { edits, players, entities, assets, items, .. }: &Holdings,
) -> String {
    let items: Vec<_> = items.0.iter().map(|(item, count)| format!("{count} {item}")).collect();
    let items = if items.is_empty() { "none".into() } else { items.join(", ") };
    format!(
        "  edits     {edits}\n  players   {players}\n  entities  {entities}\n  assets    {assets}\n  items     {items}"
    )
}
