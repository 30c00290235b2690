//! Opens a journal in two steps, so that a start which is refused has changed no file.

use crate::{
    Error, Journal, Recovered,
    error::{Problem, Result},
    journal::{self, Caches},
};
use everzone_world::{Plan, ZoneId};
use rusqlite::{Connection, OpenFlags, config::DbConfig};
use std::{
    fs::{self, File, TryLockError},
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
    PRAGMA journal_size_limit = 67108864;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
";

pub fn path(data: &Path, zone: ZoneId) -> PathBuf {
    data.join(format!("fabric_journal_{zone}.db"))
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// A journal that has been locked, checked and read, or that does not exist yet.
pub struct Found {
    plan: Plan,
    path: PathBuf,
    read: Option<(File, Caches, Recovered)>,
}

impl Found {
    pub fn in_folder(data: &Path, plan: &Plan) -> std::result::Result<Self, Error> {
        let mut found = Self { plan: plan.clone(), path: path(data, plan.zone), read: None };
        if found.path.exists() {
            found.read =
                Some(found.lock().and_then(|lock| found.read(lock)).map_err(found.error())?);
        }
        Ok(found)
    }

    /// Whether a zone has ever ticked on it.
    pub fn has_run(&self) -> bool {
        self.read.as_ref().is_some_and(|(.., recovered)| recovered.clock.tick_limit.0 > 0)
    }

    pub fn exists(&self) -> bool {
        self.read.is_some()
    }

    /// Makes it, unless it exists.
    pub fn make(&mut self) -> std::result::Result<(), Error> {
        if self.read.is_none() {
            self.read = Some(self.create().map_err(self.error())?);
        }
        Ok(())
    }

    /// Opens it for writing, making it if need be.
    pub fn open(mut self) -> std::result::Result<(Journal, Recovered), Error> {
        self.make()?;
        let (lock, caches, recovered) = self.read.take().expect("it has been made");
        let db =
            Connection::open(&self.path).and_then(|db| db.execute_batch(SETTINGS).map(|()| db));
        let db = db.map_err(Problem::from).map_err(self.error())?;
        Ok((Journal::new(db, caches, self.plan.zone, self.path, Some(lock)), recovered))
    }

    fn error(&self) -> impl Fn(Problem) -> Error {
        |problem| Error { zone: self.plan.zone, path: self.path.clone(), problem }
    }

    /// The lock is on a file of its own: closing any handle on the database drops SQLite's.
    fn lock(&self) -> Result<File> {
        let lock = File::options().create(true).append(true).open(beside(&self.path, ".lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => Err(Problem::Locked),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }

    fn read(&self, lock: File) -> Result<(File, Caches, Recovered)> {
        let (bytes, wal) = (fs::metadata(&self.path)?.len(), beside(&self.path, "-wal"));
        if bytes == 0 {
            // SQLite would take it for a new database, and delete its WAL.
            return Err(Problem::Damaged("it is empty".into()));
        }
        // Without file locks and in exclusive mode, SQLite indexes the WAL in memory. Without a
        // checkpoint on closing, it leaves the WAL as it found it.
        let vfs = if cfg!(windows) { "win32-none" } else { "unix-none" };
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
        let db = Connection::open_with_flags_and_vfs(&self.path, flags, vfs)?;
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wal.exists())?;
        if db.is_readonly(rusqlite::MAIN_DB)? {
            return Err(Problem::Storage("it is read-only".into()));
        }
        db.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA query_only = ON")?;
        let (mut caches, recovered) = journal::recover(&db, &self.plan)?;
        if bytes <= VERIFIED_BYTES {
            journal::verify(&db, &mut caches)?;
        }
        Ok((lock, caches, recovered))
    }

    /// Builds it under another name, so that a journal either exists whole or not at all.
    fn create(&self) -> Result<(File, Caches, Recovered)> {
        let folder = self.path.parent().expect("a journal is in a folder");
        fs::create_dir_all(folder)?;
        let lock = self.lock()?;
        if !self.path.exists() {
            if beside(&self.path, "-wal").exists() {
                return Err(Problem::Damaged(
                    "it is missing, though its -wal file is there".into(),
                ));
            }
            let draft = beside(&self.path, ".new");
            File::create(&draft)?;
            let db = Connection::open(&draft)?;
            db.execute_batch("PRAGMA journal_mode = OFF")?;
            journal::create(&db, &self.plan)?;
            drop(db);
            fs::rename(draft, &self.path)?;
            #[cfg(unix)]
            File::open(folder)?.sync_all()?;
        }
        self.read(lock)
    }
}
