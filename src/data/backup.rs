//! The `backup` command.

use super::{
    count_zones, create_journal, exists,
    manifest::{self, Listed, Manifest},
    mib,
    progress::Progress,
    swap::{self, sync_all, unwritable},
};
use crate::{config::Config, operator::Remote};
use anyhow::{Context, Result, ensure};
use clap::Args;
use everzone_journal::sync_path;
use everzone_world::ZoneId;
use serde::Deserialize;
use serde_json::json;
use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

/// Between two askings, while every zone that is left is still making its copy.
const POLL: Duration = Duration::from_millis(10);

#[derive(Args)]
pub(crate) struct Backup {
    /// A folder that is empty, or does not exist yet
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// A gateway [default: gateway.listen in the config]
    #[arg(long, env = "EVERZONE_URL")]
    pub url: Option<String>,
    /// Reads the data folder of a world that is not running, instead of asking a gateway
    #[arg(long)]
    pub stopped: bool,
    /// Prints backup.json
    #[arg(long)]
    json: bool,
}

/// The gateway's answer.
#[derive(Deserialize)]
struct Cut {
    id: String,
    journals: Vec<ZoneId>,
    config: String,
}

impl Backup {
    pub fn of_running(&self, remote: &Remote) -> Result<()> {
        self.write(|| {
            let Cut { id, journals, config } =
                Cut::deserialize(remote.post("/api/backups", &json!({}))?)?;
            let path = format!("/api/backups/{id}");
            let listed = download(remote, &path, &journals, &self.to);
            // Zones drop their copies in the end anyway.
            _ = remote.delete(&path);
            Ok((listed?, config))
        })
    }

    pub fn of_stopped(&self, config: &Config, data: &Path) -> Result<()> {
        swap::prepare(data)?;
        self.write(|| {
            let zones = everzone_zone::back_up(&config.plans(), data, &self.to)?;
            let listed = zones.into_iter().map(|zone| Listed::of(&self.to, zone, |_| Ok(())));
            Ok((listed.collect::<Result<_>>()?, config.text.clone()))
        })
    }

    /// `copy` writes the journals, and gives their list and the config. A failure leaves nothing.
    fn write(&self, copy: impl FnOnce() -> Result<(Vec<Listed>, String)>) -> Result<()> {
        let (to, existed) = (&self.to, exists(&self.to)?);
        let is_empty = make_folder(to).with_context(|| format!("cannot make {}", to.display()))?;
        ensure!(is_empty, "{} is not empty; name a new folder with --to", to.display());
        let taken = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
        let written = copy().and_then(|(journals, config)| {
            let manifest = Manifest { taken, journals };
            let text = serde_json::to_string_pretty(&manifest)?;
            let finish = || {
                for (name, text) in [(manifest::CONFIG, config), (manifest::FILE, text)] {
                    fs::write(to.join(name), text)?;
                    sync_all(to)?;
                }
                sync_path(to)
            };
            finish().with_context(|| unwritable(to)).map(|()| manifest)
        });
        let manifest = written.inspect_err(|_| {
            fs::read_dir(to)
                .into_iter()
                .flatten()
                .flatten()
                .for_each(|it| _ = swap::remove(&it.path()));
            (!existed).then(|| fs::remove_dir(to));
        })?;
        if self.json {
            println!("{}", serde_json::to_string(&manifest)?);
        } else {
            let zones = count_zones(manifest.journals.iter().map(|it| it.zone));
            println!("Backed up {zones} to {} ({})", to.display(), mib(manifest.bytes()));
        }
        Ok(())
    }
}

/// Only its owner may enter one that is new, since it holds every player's private state.
/// Returns whether it is empty.
fn make_folder(path: &Path) -> std::io::Result<bool> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    Ok(fs::read_dir(path)?.next().is_none())
}

/// Takes a piece of each journal in turn, so that no zone's copy is left idle.
fn download(remote: &Remote, backup: &str, zones: &[ZoneId], to: &Path) -> Result<Vec<Listed>> {
    let mut copies = Vec::new();
    for &zone in zones {
        copies.push((zone, create_journal(to, zone)?, blake3::Hasher::new(), None::<Listed>));
    }
    let (mut progress, mut fetched) = (Progress::new("Fetched"), 0);
    loop {
        let (before, mut is_whole) = (fetched, true);
        for (zone, file, hasher, listed) in &mut copies {
            if listed.as_ref().is_some_and(|it| hasher.count() >= it.bytes) {
                continue;
            }
            is_whole = false;
            let path = format!("{backup}/journals/{zone}?offset={}", hasher.count());
            let headers = ["journal-bytes", "journal-blake3"];
            if let Some((piece, [bytes, blake3])) = remote.download(&path, headers)? {
                ensure!(!piece.is_empty(), "zone {zone}'s copy ends early");
                file.write_all(&piece).with_context(|| unwritable(to))?;
                hasher.update(&piece);
                fetched += piece.len() as u64;
                *listed = Some(Listed { zone: *zone, bytes: bytes.parse()?, blake3 });
            }
        }
        let total: Option<u64> = copies.iter().map(|(.., it)| Some(it.as_ref()?.bytes)).sum();
        match total {
            _ if is_whole => break,
            _ if fetched == before => std::thread::sleep(POLL),
            Some(total) => progress.show(fetched, total),
            None => {}
        }
    }
    let checked = copies.into_iter().map(|(zone, _, hasher, listed)| {
        let listed = listed.filter(|it| it.blake3 == hasher.finalize().to_string());
        listed.with_context(|| format!("zone {zone}'s copy was damaged on its way here"))
    });
    checked.collect()
}
