//! The `restore` command.

use super::{
    count_zones, create_journal, journal_path,
    manifest::{self, Manifest},
    progress::Progress,
    swap::{Swap, unwritable},
};
use crate::config::Config;
use anyhow::{Context, Result, anyhow, ensure};
use everzone_journal::{Error, Found, Problem};
use everzone_world::ZoneId;
use std::{io::Write, path::Path};

pub(super) fn run(
    config: &Config,
    data: &Path,
    from: &Path,
    only: Option<ZoneId>,
    force: bool,
) -> Result<()> {
    let is_wanted = |zone: &ZoneId| only.is_none_or(|only| only == zone.maker());
    let (mut manifest, swap) = (Manifest::read(from)?, Swap::begin(data)?);
    manifest.journals.retain(|it| is_wanted(&it.zone));
    let present: Vec<_> = swap.zones()?.into_iter().filter(is_wanted).collect();
    let locks = present.iter().map(|&zone| everzone_journal::lock(data, zone));
    let _locks = locks.collect::<Result<Vec<_>, _>>()?;
    ensure!(
        force || present.is_empty(),
        "{} has a world in it. Name an empty folder with --data, or pass --force to replace that world for good",
        data.display()
    );

    let (mut progress, mut copied) = (Progress::new("Copied"), 0);
    for listed in &manifest.journals {
        let mut file = create_journal(&swap.draft, listed.zone)?;
        listed.check(from, |piece| {
            copied += piece.len() as u64;
            progress.show(copied, manifest.bytes());
            file.write_all(piece).with_context(|| unwritable(data))
        })?;
    }
    drop(progress);
    let plans = config.plans().into_iter().filter(|plan| is_wanted(&plan.zone));
    let find = |plan| Found::at_any_version(&swap.draft, &plan)?.existing();
    let found = plans.map(find).collect::<Result<Vec<_>, _>>();
    found
        .and_then(|found| everzone_zone::check_together(&found))
        .map_err(|it| explain(it, from))?;

    swap.commit(only)?;
    let zones = count_zones(manifest.journals.iter().map(|it| it.zone));
    println!("Restored {zones} to {}, as of {}", data.display(), manifest.taken);
    Ok(())
}

/// The error is about a draft, and its usual advice is to restore a backup.
fn explain(Error { zone, problem, .. }: Error, from: &Path) -> anyhow::Error {
    match problem {
        Problem::Mismatch { what, stored, given } => anyhow!(
            "the backup was made with {what} {stored}, but the config gives {given}. Its own is {}",
            from.join(manifest::CONFIG).display()
        ),
        Problem::Missing => anyhow!("{} lists no zone {zone}", from.join(manifest::FILE).display()),
        problem => Error { zone, path: journal_path(from, zone), problem }.into(),
    }
}
