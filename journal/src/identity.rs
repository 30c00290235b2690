//! What a journal was made for. It stores differences from a generated world, so under any
//! other seed, map or generator it would open as nonsense.

use crate::{
    blob,
    error::{Problem, Result},
};
use everzone_world::{Plan, fingerprint};
use rusqlite::{Connection, OptionalExtension};

/// Plain causes come first: another seed also changes the generator's fingerprint.
fn describe(plan: &Plan) -> [(&'static str, String); 9] {
    let (game, version) = plan.rules.title();
    [
        ("the game", game.into()),
        ("game version", version.to_string()),
        ("world.seed", plan.seed.to_string()),
        ("world.size", plan.map.size_m().to_string()),
        ("world.static_entities", plan.static_entities.to_string()),
        ("zones.count", plan.map.count().to_string()),
        ("zone id", plan.zone.to_string()),
        ("zone map", blake3::hash(&blob::encode(&plan.map)).to_hex()[..16].into()),
        ("terrain and scenery (see [game]) of fingerprint", fingerprint(plan)),
    ]
}

pub(crate) fn record(db: &Connection, plan: &Plan) -> Result<()> {
    for row in describe(plan) {
        db.execute("INSERT INTO identity VALUES (?, ?)", row)?;
    }
    Ok(())
}

pub(crate) fn check(db: &Connection, plan: &Plan) -> Result<()> {
    let mut select = db.prepare("SELECT value FROM identity WHERE what = ?")?;
    for (what, given) in describe(plan) {
        let stored: Option<String> = select.query_row([what], |row| row.get(0)).optional()?;
        let stored =
            stored.ok_or_else(|| Problem::Damaged(format!("it does not record {what}")))?;
        if stored != given {
            return Err(Problem::Mismatch { what: what.into(), stored, given });
        }
    }
    Ok(())
}
