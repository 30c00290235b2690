//! Brings stopped zones, and their matches, up to the game's version.
//!
//! Every journal is rewritten before any is committed, so a migration that fails changes none. One
//! that is killed between commits is finished by running it again.

use crate::{arrivals::Arrival, supervisor::match_folder, undo};
use everzone_journal::{Error, Found, Journal, Problem, Table, Tables, Tracked};
use everzone_protocol::link::{Letter, Match, Stage};
use everzone_world::{Fault, Name, Plan, Upgrade, ZoneId};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

/// What a migration did, or would do, to one journal.
#[derive(Debug)]
pub struct Migrated {
    pub zone: ZoneId,
    /// Its name. A match may be of another game than its maker.
    pub game: &'static str,
    /// What has a rule, and was not found.
    pub unmatched: BTreeSet<Name>,
    /// The game's version before, and after.
    pub versions: [u32; 2],
    /// Stored values that changed, history included.
    pub values: u64,
    /// None in a dry run, and for a journal that was up to date.
    pub backup: Option<PathBuf>,
}

fn upgrade_zone(tables: &Tables, upgrade: &Upgrade) -> Result<(), Problem> {
    undo::upgrade(tables, upgrade)?;
    tables.each(Table::Outbox, |letter| match letter {
        Letter::Crossing { entity, .. } => upgrade.entity(entity),
        Letter::Task { task, .. } => upgrade.task(task),
        _ => Ok(()),
    })?;
    tables.each(Table::Parked, |arrival| match arrival {
        Arrival::Entity { entity, .. } => upgrade.entity(entity),
        Arrival::Task { task, .. } => upgrade.task(task),
        Arrival::Reward { .. } | Arrival::Departure(_) => Ok(()),
    })
}

/// Journals that do not exist are passed over. Backups go in `backup_vN` in the data folder.
pub fn migrate(plans: Vec<Plan>, data: &Path, dry_run: bool) -> Result<Vec<Migrated>, Error> {
    let mut due: Vec<(Plan, PathBuf)> =
        plans.into_iter().rev().map(|it| (it, PathBuf::new())).collect();
    let (mut opened, mut backups): (Vec<(Journal, Migrated)>, Option<PathBuf>) = (Vec::new(), None);
    while let Some((plan, folder)) = due.pop() {
        let found = Found::at_any_version(&data.join(&folder), &plan)?;
        if !found.exists() {
            continue;
        }
        let (from, to) = (found.version(), plan.rules.title().1);
        let (mut journal, mut recovered) = found.open()?;
        let refused = |fault: Fault| journal.error(Problem::Migration(fault.to_string()));
        let matches = Tracked::<ZoneId, Match>::recover(&mut recovered.rows, Table::Matches);
        for (&id, made) in matches.map_err(|problem| journal.error(problem))?.iter() {
            if id != plan.zone && made.stage != Stage::Over {
                due.push((
                    plan.of_match(id, &made.options).map_err(refused)?,
                    match_folder(&folder, id),
                ));
            }
        }
        let upgrade = Upgrade::new(&*plan.rules, from).map_err(refused)?;
        // A zone's matches are backed up with it, since their mail must agree.
        let own = (from < to && !dry_run).then(|| data.join(format!("backup_v{from}")));
        backups = backups.filter(|_| plan.zone.is_match()).or(own);
        let backup =
            backups.as_ref().map(|it| everzone_journal::path(&it.join(&folder), plan.zone));
        backup.iter().try_for_each(|to| journal.back_up(to))?;
        if from < to {
            journal.upgrade(&upgrade, to, |tables| upgrade_zone(tables, &upgrade))?;
        }
        let (values, unmatched, game) =
            (upgrade.take_count(), upgrade.unmatched(), plan.rules.title().0);
        opened.push((
            journal,
            Migrated { zone: plan.zone, game, unmatched, versions: [from, to], values, backup },
        ));
    }
    // Makers go first, so that a second run never backs up a match that the first has changed.
    let commit = |(journal, migrated): (Journal, Migrated)| {
        let [from, to] = migrated.versions;
        (from < to && !dry_run).then(|| journal.commit_upgrade()).transpose().map(|_| migrated)
    };
    opened.into_iter().map(commit).collect()
}
