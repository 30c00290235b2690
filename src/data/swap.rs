//! Replaces the journals in a data folder, so that a crash leaves all the old ones or all the new.
//!
//! The new ones are written in a draft folder, with a list of the files that they replace.
//! Renaming that folder decides it. Whatever opens the data folder next does the steps that are left.

use super::{exists, manifest};
use anyhow::{Context, Result, ensure};
use everzone_journal::{sync_folder, sync_path};
use everzone_world::ZoneId;
use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

const DRAFT: &str = "incoming.draft";
const INCOMING: &str = "incoming";
const REPLACED: &str = "replaces.txt";

/// Holds the data folder against other swaps. Unless it is committed, it leaves no trace.
pub(super) struct Swap {
    data: PathBuf,
    pub draft: PathBuf,
    is_new: bool,
    _lock: File,
}

impl Swap {
    pub fn begin(data: &Path) -> Result<Self> {
        refuse_backup(data)?;
        let (draft, is_new) = (data.join(DRAFT), !exists(data)?);
        let begin = || -> io::Result<_> {
            fs::create_dir_all(data)?;
            let lock = lock_and_finish(data)?;
            fs::create_dir(&draft).map(|()| lock)
        };
        let _lock = begin().with_context(|| unwritable(data))?;
        Ok(Self { data: data.into(), draft, is_new, _lock })
    }

    /// The name of each file or folder that is a zone's or a match's, with the zone that runs it.
    fn journals(&self) -> Result<Vec<(String, ZoneId)>> {
        let names = names(&self.data).with_context(|| unwritable(&self.data))?.into_iter();
        Ok(names
            .filter_map(|name| Some((name.clone(), everzone_zone::owner_of_file(&name)?.maker())))
            .collect())
    }

    /// The zones that have files in the data folder.
    pub fn zones(&self) -> Result<BTreeSet<ZoneId>> {
        Ok(self.journals()?.into_iter().map(|(_, zone)| zone).collect())
    }

    /// Puts the draft in place of one zone's files, or of every zone's.
    pub fn commit(self, only: Option<ZoneId>) -> Result<()> {
        let replaced = self.journals()?.into_iter().filter(|it| only.is_none_or(|id| id == it.1));
        let list: Vec<String> = replaced.map(|(name, _)| name).collect();
        let decide = || {
            fs::write(self.draft.join(REPLACED), list.join("\n"))?;
            sync_all(&self.draft)?;
            // Or an old WAL, which is not listed because it was deleted, could come back.
            sync_path(&self.data)?;
            fs::rename(&self.draft, self.data.join(INCOMING))
        };
        decide().with_context(|| unwritable(&self.data))?;
        finish(&self.data).with_context(|| unfinished(&self.data))
    }
}

pub(super) fn unwritable(folder: &Path) -> String {
    format!("cannot write to {}", folder.display())
}

fn unfinished(data: &Path) -> String {
    let data = data.display();
    format!(
        "cannot finish a restore or reshard in {data}, so the next command there will try again"
    )
}

impl Drop for Swap {
    fn drop(&mut self) {
        _ = remove(&self.draft);
        self.is_new.then(|| fs::remove_dir(&self.data));
    }
}

/// Comes before any use of a data folder's journals. It waits for a swap that is running.
pub(crate) fn prepare(data: &Path) -> Result<()> {
    refuse_backup(data)?;
    if exists(&data.join(DRAFT))? || exists(&data.join(INCOMING))? {
        lock_and_finish(data).with_context(|| unfinished(data))?;
    }
    Ok(())
}

fn refuse_backup(data: &Path) -> Result<()> {
    ensure!(
        !exists(&data.join(manifest::FILE))?,
        "{0} is a backup, and this would change it. Use `restore --from {0}` with another --data",
        data.display()
    );
    Ok(())
}

fn lock_and_finish(data: &Path) -> io::Result<File> {
    let lock = File::open(data)?;
    if lock.try_lock().is_err() {
        tracing::info!("waiting for a restore or reshard of {} to end", data.display());
        lock.lock()?;
    }
    remove(&data.join(DRAFT))?;
    if data.join(INCOMING).try_exists()? {
        tracing::warn!("finishing a restore or reshard of {} that was cut short", data.display());
        finish(data)?;
    }
    Ok(lock)
}

fn finish(data: &Path) -> io::Result<()> {
    while step(data)? {}
    Ok(())
}

/// Makes one change towards the new journals. Returns whether any is left.
fn step(data: &Path) -> io::Result<bool> {
    let (incoming, list) = (data.join(INCOMING), data.join(INCOMING).join(REPLACED));
    // The change before must last, and the process that made it may not have lived to see to that.
    sync_folder(data)?;
    sync_folder(&incoming)?;
    if list.try_exists()? {
        let (replaced, present) = (fs::read_to_string(&list)?, names(data)?);
        let old = replaced.lines().find(|name| present.contains(*name));
        remove(&old.map_or(list, |name| data.join(name)))?;
    } else if let Some(name) = names(&incoming)?.first() {
        fs::rename(incoming.join(name), data.join(name))?;
    } else {
        fs::remove_dir(incoming)?;
        return sync_folder(data).map(|()| false);
    }
    Ok(true)
}

fn names(folder: &Path) -> io::Result<BTreeSet<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

/// A file or a folder, if it is there.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// A file, or a folder with all that is in it.
pub(super) fn sync_all(path: &Path) -> io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        return File::open(path)?.sync_all();
    }
    fs::read_dir(path)?.try_for_each(|entry| sync_all(&entry?.path()))?;
    sync_folder(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(folder: &Path, names: &[&str], text: &str) {
        fs::create_dir_all(folder).unwrap();
        names.iter().for_each(|name| fs::write(folder.join(name), text).unwrap());
    }

    fn contents(data: &Path) -> Vec<String> {
        let read = |name| format!("{name} {}", fs::read_to_string(data.join(&name)).unwrap());
        names(data).unwrap().into_iter().map(read).collect()
    }

    #[test]
    fn a_swap_that_is_cut_short_after_any_step_is_finished_by_the_next_start() {
        for steps in 0..=7 {
            let folder = tempfile::tempdir().unwrap();
            let data = folder.path();
            fill(data, &["0.db", "0.db-wal", "1.db", "other"], "old");
            fill(&data.join(INCOMING), &["0.db", "2.db"], "new");
            fill(&data.join(INCOMING), &[REPLACED], "0.db\n0.db-wal\n1.db");
            (1..=steps).for_each(|nth| assert_eq!(step(data).unwrap(), nth < 7));
            prepare(data).unwrap();
            assert_eq!(contents(data), ["0.db new", "2.db new", "other old"]);
        }
    }

    #[test]
    fn a_draft_that_was_never_committed_is_dropped() {
        let folder = tempfile::tempdir().unwrap();
        fill(folder.path(), &["0.db"], "old");
        fill(&folder.path().join(DRAFT), &["0.db", REPLACED], "0.db");
        prepare(folder.path()).unwrap();
        assert_eq!(contents(folder.path()), ["0.db old"]);
    }
}
