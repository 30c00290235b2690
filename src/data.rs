//! The commands that work on stored data. Results go to stdout, and progress to stderr.

mod backup;
mod manifest;
mod progress;
mod reshard;
mod restore;
mod swap;
mod verify;

pub(crate) use backup::Backup;
pub(crate) use swap::prepare;

use crate::config::Config;
use anyhow::{Context, Result, anyhow};
use clap::{Subcommand, value_parser};
use everzone_world::ZoneId;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Puts a backup's journals in the data folder
    Restore {
        /// The backup's folder
        #[arg(long, value_name = "DIR")]
        from: PathBuf,
        /// Only this zone and its matches, for when each zone has its own folder
        #[arg(long, value_name = "ID")]
        zone: Option<u32>,
        /// Replaces the journals that are there, for good
        #[arg(long)]
        force: bool,
    },
    /// Checks a stopped world, or a backup, and names any damage
    Verify {
        /// Only this zone and its matches, for when each zone has its own folder
        #[arg(long, value_name = "ID")]
        zone: Option<u32>,
        /// Prints the findings as JSON
        #[arg(long)]
        json: bool,
    },
    /// Moves a stopped world to another number of zones, or to other ranges
    Reshard {
        /// How many zones it is to have
        #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=256))]
        zones: u32,
        /// Gives each zone an equal share of history's edits, instead of the ground
        #[arg(long)]
        balance: bool,
        /// Ends the matches that are running, with no rewards, instead of refusing
        #[arg(long)]
        end_matches: bool,
        /// Does all the work, and then drops it
        #[arg(long)]
        dry_run: bool,
    },
}

impl Command {
    /// The config to use unless another is named: a backup is checked against its own.
    pub fn own_config(&self, data: &Path) -> Result<Option<PathBuf>> {
        let has = |name| exists(&data.join(name));
        let is_own =
            matches!(self, Self::Verify { .. }) && has(manifest::FILE)? && has(manifest::CONFIG)?;
        Ok(is_own.then(|| data.join(manifest::CONFIG)))
    }

    pub fn run(&self, config: &Config, data: &Path) -> Result<()> {
        let only = |zone: Option<u32>| zone.map(|id| config.zone(id)).transpose();
        match *self {
            Self::Restore { ref from, zone, force } => {
                restore::run(config, data, from, only(zone)?, force)
            }
            Self::Verify { zone, json } => verify::run(config, data, only(zone)?, json),
            Self::Reshard { zones, balance, end_matches, dry_run } => {
                reshard::run(config, data, reshard::Order { zones, balance, end_matches, dry_run })
            }
        }
    }
}

/// Unlike [`Path::exists`], it does not take an error for a no.
pub(crate) fn exists(path: &Path) -> Result<bool> {
    path.try_exists().map_err(|error| {
        anyhow!(
            "cannot look for {}: {error}. Check the folder's permissions, or choose another with --data",
            path.display()
        )
    })
}

/// Where a zone's or a match's journal is, in a data folder or in a backup.
fn journal_path(folder: &Path, zone: ZoneId) -> PathBuf {
    everzone_journal::path(&everzone_zone::journal_folder(folder, zone), zone)
}

/// An empty file for one.
fn create_journal(folder: &Path, zone: ZoneId) -> Result<File> {
    let path = journal_path(folder, zone);
    fs::create_dir_all(path.parent().expect("a journal is in a folder"))
        .and_then(|()| File::create_new(&path))
        .with_context(|| format!("cannot make {}", path.display()))
}

/// As in "4 zones and 1 match".
fn count_zones(zones: impl Iterator<Item = ZoneId>) -> String {
    let (matches, zones): (Vec<_>, Vec<_>) = zones.partition(|zone| zone.is_match());
    let zones = format!("{} zone{}", zones.len(), if zones.len() == 1 { "" } else { "s" });
    match matches.len() {
        0 => zones,
        1 => format!("{zones} and 1 match"),
        more => format!("{zones} and {more} matches"),
    }
}

fn mib(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}
