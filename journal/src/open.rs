//! Opens a journal in two steps, so that a start which is refused has changed no file.

mod wal;

use crate::{
    Error, Journal, Lock, Recovered,
    error::{Problem, Result},
    folders::{sync_folder, sync_path},
    identity,
    journal::{self, Caches},
    schema,
};
use everzone_world::{Plan, ZoneId, ZoneMap};
use rusqlite::{Connection, OpenFlags, config::DbConfig};
use std::{
    fs::{self, File},
    ops::Range,
    path::{Path, PathBuf},
};

/// A journal up to this size is verified whole at each start, which takes a few milliseconds.
/// In a larger one, blocks, history and assets are verified as they are read.
const VERIFIED_BYTES: u64 = 4 << 20;

/// `FULL` syncs the WAL at each commit. At `NORMAL`, a power cut could take acknowledged edits.
const SETTINGS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA wal_autocheckpoint = 4096;
    PRAGMA journal_size_limit = 67108864;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
";

const PREFIX: &str = "fabric_journal_";

pub fn path(data: &Path, zone: ZoneId) -> PathBuf {
    data.join(format!("{PREFIX}{zone}.db"))
}

/// The zone whose journal has a file of this name, be that its WAL or its lock.
pub fn owner_of_file(name: &str) -> Option<ZoneId> {
    let (zone, suffix) = name.strip_prefix(PREFIX)?.split_once(".db")?;
    let is_ours = ["", "-wal", "-shm", "-journal", ".lock", ".new"].contains(&suffix);
    zone.parse().ok().filter(|_| is_ours).map(ZoneId)
}

pub(crate) fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().expect("a journal is in a folder")
}

fn open_for_writing(path: &Path) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch(SETTINGS)?;
    // Reading makes the WAL. SQLite syncs its name too, but goes on if that fails.
    db.pragma_query_value(None, "user_version", |_| Ok(()))?;
    sync_folder(folder_of(path))?;
    Ok(db)
}

fn open_for_reading(path: &Path) -> Result<Connection> {
    if fs::metadata(path)?.len() == 0 {
        // SQLite would take it for a new database, and delete its WAL.
        return Err(Problem::Damaged("it is empty".into()));
    }
    // Without file locks and in exclusive mode, SQLite indexes the WAL in memory. Without a
    // checkpoint on closing, it leaves the WAL as it found it.
    let (vfs, wal) = (if cfg!(windows) { "win32-none" } else { "unix-none" }, beside(path, "-wal"));
    let db = Connection::open_with_flags_and_vfs(path, OpenFlags::SQLITE_OPEN_READ_WRITE, vfs)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wal.try_exists()?)?;
    db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON")?;
    Ok(db)
}

/// Keeps any process from a journal, whatever state that is in, until the result is dropped.
pub fn lock(data: &Path, zone: ZoneId) -> std::result::Result<Option<Lock>, Error> {
    let path = path(data, zone);
    Lock::take_if_used(&path).map_err(|problem| Error { zone, path, problem })
}

/// How the world in a folder is divided, as its first zone has it.
pub fn stored_map(data: &Path) -> std::result::Result<ZoneMap, Error> {
    let (zone, path) = (ZoneId(0), path(data, ZoneId(0)));
    let read = || {
        let _lock = Lock::take_if_used(&path)?;
        let db = if path.try_exists()? { open_for_reading(&path) } else { Err(Problem::Missing) }?;
        schema::check(&db).and_then(|()| identity::map(&db))
    };
    read().map_err(|problem| Error { zone, path, problem })
}

/// A journal that has been checked and read, or that does not exist yet.
pub struct Found {
    plan: Plan,
    path: PathBuf,
    lock: Option<Lock>,
    read: Option<(Caches, Recovered)>,
    /// Where that is in the WAL.
    last_commit: Option<Range<u64>>,
    /// Of the game that wrote it.
    version: u32,
    is_read_only: bool,
}

impl Found {
    pub fn in_folder(data: &Path, plan: &Plan) -> std::result::Result<Self, Error> {
        let found = Self::at_any_version(data, plan)?;
        match (found.version, plan.rules.title().1) {
            (stored, given) if stored < given => {
                Err(found.error()(Problem::Outdated { stored, given }))
            }
            _ if found.is_read_only => {
                Err(found.error()(Problem::Storage("it is read-only".into())))
            }
            _ => Ok(found),
        }
    }

    /// Also takes one that an older version of the game wrote, which only a migration may open.
    pub fn at_any_version(data: &Path, plan: &Plan) -> std::result::Result<Self, Error> {
        let (path, version) = (path(data, plan.zone), plan.rules.title().1);
        let (plan, (lock, read, last_commit, is_read_only)) = (plan.clone(), Default::default());
        let mut found = Self { plan, path, lock, read, last_commit, version, is_read_only };
        found.find().map_err(found.error())?;
        Ok(found)
    }

    /// Of the game that wrote it.
    pub fn version(&self) -> u32 {
        self.version
    }

    fn find(&mut self) -> Result<()> {
        self.lock = Lock::take_if_used(&self.path)?;
        if self.path.try_exists()? {
            self.read = Some(self.read()?);
        } else if self.has_left_traces()? {
            return Err(Problem::Missing);
        }
        Ok(())
    }

    /// Whether there was a journal here. A new one in its place would lose the zone silently.
    fn has_left_traces(&self) -> Result<bool> {
        let was_opened = self.lock.as_ref().map_or(Ok(false), Lock::is_marked)?;
        Ok(was_opened || beside(&self.path, "-wal").try_exists()?)
    }

    /// Whether a zone has ever ticked on it.
    pub fn has_run(&self) -> bool {
        self.read.as_ref().is_some_and(|(.., recovered)| recovered.clock.tick_limit.0 > 0)
    }

    pub fn exists(&self) -> bool {
        self.read.is_some()
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn recovered(&self) -> Option<&Recovered> {
        self.read.as_ref().map(|(_, recovered)| recovered)
    }

    /// Refuses one that does not exist.
    pub fn existing(self) -> std::result::Result<Self, Error> {
        if self.exists() { Ok(self) } else { Err(self.error()(Problem::Missing)) }
    }

    /// Opens it only for reading, which changes no file.
    pub fn inspect(mut self) -> std::result::Result<(Journal, Recovered), Error> {
        let (caches, recovered) = self.read.take().ok_or(Problem::Missing).map_err(self.error())?;
        let db = open_for_reading(&self.path).map_err(self.error())?;
        Ok((Journal::new(db, caches, self.plan.zone, self.path, self.lock), recovered))
    }

    /// Makes it and its lock file, unless they exist.
    pub fn make(&mut self) -> std::result::Result<(), Error> {
        if self.lock.is_none() || self.read.is_none() {
            self.create().map_err(self.error())?;
        }
        Ok(())
    }

    /// Opens it for writing, making it if need be.
    pub fn open(mut self) -> std::result::Result<(Journal, Recovered), Error> {
        self.make()?;
        let db = self.connect().map_err(self.error())?;
        let (caches, recovered) = self.read.expect("it has been made");
        Ok((Journal::new(db, caches, self.plan.zone, self.path, self.lock), recovered))
    }

    fn connect(&self) -> Result<Connection> {
        let (lock, (caches, _)) = self.lock.as_ref().zip(self.read.as_ref()).expect("it is made");
        if !lock.is_marked()? {
            sync_path(folder_of(&self.path))?;
        }
        if let Some(last_commit) = self.last_commit.clone() {
            wal::settle(&beside(&self.path, "-wal"), last_commit)?;
        }
        lock.mark(caches.mark())?;
        open_for_writing(&self.path)
    }

    pub fn error(&self) -> impl Fn(Problem) -> Error {
        |problem| Error { zone: self.plan.zone, path: self.path.clone(), problem }
    }

    fn read(&mut self) -> Result<(Caches, Recovered)> {
        let (wal, db) = (beside(&self.path, "-wal"), open_for_reading(&self.path)?);
        self.last_commit = wal::check(&db, &wal)?;
        self.is_read_only = db.is_readonly(rusqlite::MAIN_DB)?;
        let (mut caches, recovered) = journal::recover(&db, &self.plan)?;
        self.lock.iter().try_for_each(|lock| lock.check(caches.mark()))?;
        let (stored, given) = (identity::version(&db)?, self.plan.rules.title().1);
        if stored > given {
            return Err(Problem::Ahead { stored, given });
        }
        self.version = stored;
        if fs::metadata(&self.path)?.len() <= VERIFIED_BYTES {
            journal::verify(&db, &mut caches)?;
        }
        Ok((caches, recovered))
    }

    /// Builds it under another name, so that a journal either exists whole or not at all.
    fn create(&mut self) -> Result<()> {
        fs::create_dir_all(folder_of(&self.path))?;
        if self.lock.is_none() {
            self.lock = Some(Lock::take(&self.path)?);
        }
        if !self.path.try_exists()? {
            let draft = beside(&self.path, ".new");
            File::create(&draft)?;
            let db = Connection::open(&draft)?;
            db.execute_batch("PRAGMA journal_mode = OFF")?;
            journal::create(&db, &self.plan)?;
            drop(db);
            fs::rename(draft, &self.path)?;
            sync_folder(folder_of(&self.path))?;
        }
        // Even if it has been read before: that was without the lock.
        self.read = Some(self.read()?);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operators_own_copy_is_no_journals() {
        let names = ["fabric_journal_3.db-wal", "fabric_journal_3.db.bak"];
        assert_eq!(names.map(owner_of_file), [Some(ZoneId(3)), None]);
    }
}
