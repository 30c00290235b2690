//! What a journal was made for. It stores differences from a generated world, so under any
//! other seed, map or generator it would open as nonsense.

use crate::error::{Problem, Result};
use everzone_world::{Plan, ZoneMap, fingerprint};
use rusqlite::{Connection, OptionalExtension};

const STARTS: &str = "zones.starts";
const VERSION: &str = "game version";

/// Plain causes come first: another seed also changes the generator's fingerprint.
fn describe(plan: &Plan) -> [(&'static str, String); 8] {
    [
        ("the game", plan.rules.title().0.into()),
        ("world.seed", plan.seed.to_string()),
        ("world.size", plan.map.size_m().to_string()),
        ("world.static_entities", plan.static_entities.to_string()),
        ("zones.count", plan.map.count().to_string()),
        ("zone id", plan.zone.to_string()),
        (STARTS, format!("{:?}", plan.map.starts())),
        ("terrain and scenery (see [game]) of fingerprint", fingerprint(plan)),
    ]
}

pub(crate) fn record(db: &Connection, plan: &Plan) -> Result<()> {
    for row in describe(plan) {
        db.execute("INSERT INTO identity VALUES (?, ?)", row)?;
    }
    set_version(db, plan.rules.title().1)
}

pub(crate) fn set_version(db: &Connection, version: u32) -> Result<()> {
    db.execute("REPLACE INTO identity VALUES (?, ?)", (VERSION, version.to_string()))?;
    Ok(())
}

fn stored(db: &Connection, what: &str) -> Result<String> {
    let mut select = db.prepare_cached("SELECT value FROM identity WHERE what = ?")?;
    let value = select.query_row([what], |row| row.get(0));
    value.optional()?.ok_or_else(|| Problem::Damaged(format!("it does not record {what}")))
}

/// Of the game that wrote it.
pub(crate) fn version(db: &Connection) -> Result<u32> {
    let unreadable = |_| Problem::Damaged(format!("its {VERSION} cannot be read"));
    stored(db, VERSION)?.parse().map_err(unreadable)
}

/// How its world was divided.
pub(crate) fn map(db: &Connection) -> Result<ZoneMap> {
    let (size, starts) = (stored(db, "world.size")?, stored(db, STARTS)?);
    let read = || {
        let starts = starts.trim_matches(['[', ']']).split(", ").map(|start| start.parse().ok());
        ZoneMap::starting_at(size.parse().ok()?, &starts.collect::<Option<Vec<_>>>()?).ok()
    };
    read().ok_or_else(|| Problem::Damaged(format!("its {STARTS} cannot be read")))
}

/// All but the game's version, which a migration can change.
pub(crate) fn check(db: &Connection, plan: &Plan) -> Result<()> {
    for (what, given) in describe(plan) {
        let stored = stored(db, what)?;
        if stored != given {
            return Err(Problem::Mismatch { what: what.into(), stored, given });
        }
    }
    Ok(())
}
