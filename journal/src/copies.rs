//! Copies of a journal in use, for backups.
//!
//! A pin is a read transaction on a second connection, so commits go on beside it. The WAL cannot
//! start over while it lasts, so a thread copies it to a nameless file at once, and the backup
//! fetches that at its own pace.

use crate::error::{Problem, Result};
use bytes::Bytes;
use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// Copies that one journal keeps at a time. Each takes as much disk as the journal.
const COPIES: usize = 2;
/// A copy that nobody asks about for this long is dropped.
const IDLE: Duration = Duration::from_secs(60);
/// What one fetch reads, on the thread that commits.
const PIECE_BYTES: u64 = 1 << 20;
/// Pages that are copied between two looks at whether the copy is still wanted.
const STEP_PAGES: i32 = 1024;

#[derive(Clone, Copy, Debug)]
pub enum Copying {
    /// Holds every batch submitted before it, and none after.
    Pin,
    Fetch {
        offset: u64,
    },
    Release,
}

#[derive(Debug)]
pub enum Copied {
    /// To a fetch, this says that the copy is still being made.
    Done,
    /// With the whole copy's size and hash.
    Piece(Bytes, u64, [u8; 32]),
    Unknown,
    /// It does the journal no harm.
    Failed(String),
}

struct Made {
    file: File,
    bytes: u64,
    blake3: [u8; 32],
}

#[derive(Default)]
struct Shared {
    is_dropped: AtomicBool,
    made: OnceLock<Result<Made>>,
}

struct Copy {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
    asked: Instant,
}

impl Copy {
    /// Freeing a large file takes long enough to hold up a commit.
    fn discard(self) {
        _ = thread::Builder::new().spawn(|| drop(self));
    }
}

impl Drop for Copy {
    /// Its connection must not outlive the journal's lock.
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

#[derive(Default)]
pub(crate) struct Copies(BTreeMap<u64, Copy>);

impl Copies {
    pub fn drop_idle(&mut self) {
        self.0
            .extract_if(.., |_, copy| copy.asked.elapsed() >= IDLE)
            .for_each(|(_, it)| it.discard());
    }

    /// No transaction may be open.
    pub fn serve(&mut self, journal: &Path, id: u64, copying: Copying) -> Copied {
        let served = match copying {
            Copying::Pin if self.0.len() >= COPIES => {
                return Copied::Failed(format!("{COPIES} backups are under way already"));
            }
            Copying::Pin => self.pin(journal, id),
            Copying::Fetch { offset } => self.fetch(id, offset),
            Copying::Release => {
                Ok(self.0.remove(&id).map(Copy::discard).map_or(Copied::Unknown, |()| Copied::Done))
            }
        };
        served.unwrap_or_else(|problem| Copied::Failed(format!("its copy {problem}")))
    }

    fn pin(&mut self, journal: &Path, id: u64) -> Result<Copied> {
        let pinned = Connection::open_with_flags(journal, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        pinned.execute_batch("BEGIN")?;
        pinned.query_row("SELECT id FROM clock", [], |_| Ok(()))?;
        let (shared, path) = (Arc::<Shared>::default(), journal.with_extension(format!("{id}")));
        let ours = shared.clone();
        let work = move || _ = ours.made.set(copy(pinned, path, &ours.is_dropped));
        let thread = Some(thread::Builder::new().name("backup".into()).spawn(work)?);
        self.0.insert(id, Copy { shared, thread, asked: Instant::now() });
        Ok(Copied::Done)
    }

    fn fetch(&mut self, id: u64, offset: u64) -> Result<Copied> {
        let Some(copy) = self.0.get_mut(&id) else { return Ok(Copied::Unknown) };
        copy.asked = Instant::now();
        let made = match copy.shared.made.get() {
            None => return Ok(Copied::Done),
            Some(Err(problem)) => return Ok(Copied::Failed(format!("its copy {problem}"))),
            Some(Ok(made)) => made,
        };
        let (mut file, mut piece) = (&made.file, Vec::with_capacity(PIECE_BYTES as usize));
        file.seek(SeekFrom::Start(offset.min(made.bytes)))?;
        file.take(PIECE_BYTES).read_to_end(&mut piece)?;
        Ok(Copied::Piece(piece.into(), made.bytes, made.blake3))
    }
}

fn copy(pinned: Connection, path: PathBuf, is_dropped: &AtomicBool) -> Result<Made> {
    let mut file = File::create_new(&path)?;
    let opened = Connection::open(&path);
    // So that no kill leaves it behind.
    fs::remove_file(&path)?;
    fill(&file, opened?, &pinned, || !is_dropped.load(Ordering::Relaxed))?;
    drop(pinned);
    file.rewind()?;
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(&file)?;
    Ok(Made { file, bytes: hasher.count(), blake3: hasher.finalize().into() })
}

/// Copies a journal into an empty file, which `db` has open too. It syncs nothing.
pub(crate) fn fill(
    mut file: &File,
    mut db: Connection,
    journal: &Connection,
    is_wanted: impl Fn() -> bool,
) -> Result<()> {
    db.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    let backup = Backup::new(journal, &mut db)?;
    while backup.step(STEP_PAGES)? != StepResult::Done {
        if !is_wanted() {
            return Err(Problem::Storage("it was called off".into()));
        }
    }
    drop(backup);
    drop(db);
    // These two bytes of SQLite's header turn WAL mode off, so that reading makes no file.
    file.seek(SeekFrom::Start(18))?;
    Ok(file.write_all(&[1, 1])?)
}
