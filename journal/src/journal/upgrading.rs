//! The steps of a migration, which a caller takes for all of a world's journals together.

use super::Journal;
use crate::{Error, Tables, copies, error::Result, identity, sync_path};
use everzone_world::Upgrade;
use rusqlite::Connection;
use std::{fs, path::Path};

impl Journal {
    /// Writes a whole copy, which either exists complete or is as it was.
    pub fn back_up(&self, to: &Path) -> std::result::Result<(), Error> {
        let copy = || -> Result<()> {
            let (folder, draft) =
                (to.parent().expect("a file is in a folder"), to.with_extension("new"));
            fs::create_dir_all(folder)?;
            let file = fs::File::create(&draft)?;
            copies::fill(&file, Connection::open(&draft)?, &self.db, || true)?;
            file.sync_all()?;
            fs::rename(draft, to)?;
            Ok(sync_path(folder)?)
        };
        copy().map_err(|problem| Error { zone: self.zone, path: to.into(), problem })
    }

    /// Rewrites it for `version`, with `more` for the zone's own tables. Nothing of that lasts
    /// unless [`commit_upgrade`](Self::commit_upgrade) follows.
    pub fn upgrade(
        &mut self,
        upgrade: &Upgrade,
        version: u32,
        more: impl FnOnce(&Tables) -> Result<()>,
    ) -> std::result::Result<(), Error> {
        let (db, caches) = (&self.db, &mut self.caches);
        let rewrite = || -> Result<()> {
            db.execute_batch("BEGIN")?;
            more(&Tables(db))?;
            Tables(db).upgrade_world(upgrade)?;
            caches.history.upgrade(db, &mut caches.chunks, upgrade)?;
            caches.counts.recount(db)?;
            identity::set_version(db, version)
        };
        rewrite().map_err(|problem| self.error(problem))
    }

    pub fn commit_upgrade(mut self) -> std::result::Result<(), Error> {
        self.commit().map_err(|problem| self.error(problem))
    }
}
