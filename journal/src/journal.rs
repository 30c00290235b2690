//! An open journal: commits batches in groups, and answers reads in order with them.

mod stock;
mod successors;
mod upgrading;

pub use stock::Stock;
pub(crate) use stock::verify;
pub use successors::{Successors, Timeline};

use crate::{
    Batch, Clock, Copied, Copying, Edit, Errand, Error, Findings, Lock, Rows, Table, Tracked,
    assets::{self, Assets},
    blob::Place,
    chunks::{self, Built, Chunks},
    copies::Copies,
    counts::Counts,
    entities,
    error::{Problem, Result},
    history::History,
    identity,
    lock::Mark,
    minted::{self, Minted},
    rows, schema,
};
use bytes::Bytes;
use everzone_world::{
    Address, AssetId, Census, ChunkPos, Entry, Filter, Plan, Stored, StoredChunk, Timer, ZoneId,
};
use rusqlite::{Connection, TransactionState, backup::Backup, config::DbConfig};
use std::{collections::BTreeSet, path::PathBuf, time::Duration};

pub enum Job {
    Commit(Box<Batch>),
    /// Sees every batch submitted before it.
    Read(Read),
    /// About the copy for the backup with this id.
    Copy {
        ticket: u64,
        id: u64,
        copying: Copying,
    },
}

/// All but a chunk's carry a ticket, which comes back with the answer.
pub enum Read {
    Chunk(ChunkPos),
    /// Of every chunk that is not `loaded`.
    Census {
        ticket: u64,
        loaded: BTreeSet<ChunkPos>,
    },
    /// Of the first of these chunks, until it has gone through `budget` block writes.
    Built {
        ticket: u64,
        chunks: Vec<ChunkPos>,
        budget: usize,
    },
    /// In the order of their hashes.
    Assets {
        ticket: u64,
        after: Option<AssetId>,
        limit: usize,
    },
    /// Without `bytes`, an asset that exists is answered as empty.
    Asset {
        ticket: u64,
        id: AssetId,
        bytes: bool,
    },
    History {
        ticket: u64,
        errand: Errand,
    },
}

#[derive(Debug)]
pub enum Done {
    /// Every batch up to this number is on disk.
    Durable(u64),
    /// From the actor, after a commit: how long that was waited for, and the files' size.
    Measured(Duration, u64),
    Chunk(ChunkPos, StoredChunk),
    Census(u64, Census),
    Asset(u64, Option<Bytes>),
    Built(u64, Vec<Built>),
    /// With their sizes.
    Assets(u64, Vec<(AssetId, u64)>),
    History(Findings),
    Copy(u64, Copied),
}

/// What a zone starts from.
#[derive(Debug)]
pub struct Recovered {
    pub clock: Clock,
    pub stored: Stored,
    /// The tables that are the zone's own business rather than the world's.
    pub rows: Rows,
}

/// What is kept in memory beside the file.
pub(crate) struct Caches {
    history: History,
    chunks: Chunks,
    /// Of the keyed tables.
    counts: Counts,
    assets: Assets,
    minted: Minted,
    clock: Clock,
    /// Transactions that have changed the file, ever.
    commits: u64,
    /// The clock's row, as the file has it.
    written: Vec<u8>,
}

impl Caches {
    fn clock_row(&self) -> Vec<u8> {
        CLOCK.pack(&(&self.clock, &self.counts, &self.assets, self.commits))
    }

    /// Writes the clock, with what it vouches for, unless the transaction would change nothing.
    /// Returns whether it did.
    fn write_clock(&mut self, db: &Connection) -> Result<bool> {
        self.clock.history = self.history.shelf;
        let has_written = db.transaction_state(None::<&str>)? == TransactionState::Write;
        let is_due = has_written || self.clock_row() != self.written;
        if is_due {
            self.commits = self.commits.saturating_add(1);
            self.written = self.clock_row();
            db.prepare_cached("UPDATE clock SET body = ?")?.execute([&self.written])?;
        }
        Ok(is_due)
    }

    pub fn mark(&self) -> Mark {
        Mark { journal: self.clock.journal, commits: self.commits }
    }
}

pub struct Journal {
    copies: Copies,
    db: Connection,
    caches: Caches,
    batches: u64,
    zone: ZoneId,
    path: PathBuf,
    /// Declared last, so that it is released only once the database is closed.
    lock: Option<Lock>,
}

const CLOCK: Place = Place("clock", crate::blob::Key::Number(0));

pub(crate) fn create(db: &Connection, plan: &Plan) -> Result<()> {
    db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; BEGIN")?;
    schema::create(db)?;
    identity::record(db, plan)?;
    chunks::create(db)?;
    let journal = getrandom::u64().map_err(|error| Problem::Storage(error.to_string()))?;
    let row = (Clock { journal, ..Clock::default() }, Counts::default(), Assets::default(), 0u64);
    db.execute("INSERT INTO clock VALUES (0, ?)", [CLOCK.pack(&row)])?;
    Ok(db.execute_batch("COMMIT")?)
}

/// Reads only what a zone holds in memory, and the lists of segments and assets.
pub(crate) fn recover(db: &Connection, plan: &Plan) -> Result<(Caches, Recovered)> {
    schema::check(db)?;
    identity::check(db, plan)?;
    read_back(db, plan)
}

/// The same, for a journal that is known to be this plan's.
fn read_back(db: &Connection, plan: &Plan) -> Result<(Caches, Recovered)> {
    let written: Vec<u8> = db.query_row("SELECT body FROM clock", [], |row| row.get(0))?;
    let (clock, counts, assets, commits): (Clock, Counts, Assets, u64) =
        CLOCK.unpack(written.clone())?;
    counts.check(db)?;
    assets.check(db)?;
    let mut rows = Rows::read(db)?;
    let minted = Tracked::recover(&mut rows, Table::Minted)?;
    let stored = Stored {
        tick: clock.tick_limit,
        serial: clock.serial_limit,
        time: clock.time,
        live: entities::recover(db, &clock)?,
        saved: rows.take::<u64, _>(Table::SavedEntities)?.into_values().collect(),
        statics: rows.take(Table::StaticOverrides)?,
        timers: rows.take::<u64, Timer>(Table::Timers)?.into_values().collect(),
        slices: rows.take(Table::Slices)?,
    };
    entities::check(&stored, &plan.map)?;
    let mut chunks = Chunks::default();
    let set_block = |at, block| chunks.set_block(at, block);
    let history = History::recover(db, plan.map.clone(), plan.tick_hz, clock.history, set_block)?;
    Ok((
        Caches { history, chunks, counts, assets, minted, clock, commits, written },
        Recovered { clock, stored, rows },
    ))
}

impl Journal {
    pub(crate) fn new(
        db: Connection,
        caches: Caches,
        zone: ZoneId,
        path: PathBuf,
        lock: Option<Lock>,
    ) -> Self {
        db.set_prepared_statement_cache_capacity(160);
        // Otherwise SQLite plans a query on an index anew for each value that is bound to it.
        _ = db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true);
        Self { copies: Copies::default(), db, caches, batches: 0, zone, path, lock }
    }

    /// A journal with no file, for tests and simulations.
    pub fn in_memory(plan: &Plan) -> (Self, Recovered) {
        let db = Connection::open_in_memory().expect("memory opens");
        create(&db, plan).expect("memory can be written");
        let (caches, recovered) = read_back(&db, plan).expect("a new journal recovers");
        (Self::new(db, caches, plan.zone, "in memory".into(), None), recovered)
    }

    /// The same, with all that this one has committed.
    pub fn copy_to_memory(&self, plan: &Plan) -> std::result::Result<Self, Error> {
        let copy = || {
            let mut db = Connection::open_in_memory()?;
            Backup::new(&self.db, &mut db)?.step(-1)?;
            let (caches, _) = read_back(&db, plan)?;
            Ok(Self::new(db, caches, self.zone, "in memory".into(), None))
        };
        copy().map_err(|problem| self.error(problem))
    }

    /// Forgets all but what was committed, and reads that back as a restart would.
    pub fn restart(&mut self, plan: &Plan) -> std::result::Result<Recovered, Error> {
        let (caches, recovered) =
            read_back(&self.db, plan).map_err(|problem| self.error(problem))?;
        (self.caches, self.batches) = (caches, 0);
        Ok(recovered)
    }

    /// Of the file and its write-ahead log.
    pub(crate) fn bytes(&self) -> u64 {
        let files = [&self.path, &self.path.with_extension("db-wal")];
        files.iter().filter_map(|file| Some(file.metadata().ok()?.len())).sum()
    }

    pub fn error(&self, problem: Problem) -> Error {
        Error { zone: self.zone, path: self.path.clone(), problem }
    }

    /// Does the jobs in order, with one transaction for all their batches, and reports each
    /// result once that is durable. After an error the journal must be dropped and opened again.
    pub fn run(&mut self, jobs: Vec<Job>) -> std::result::Result<Vec<Done>, Error> {
        self.copies.drop_idle();
        let (mut jobs, mut done) = (jobs.into_iter().peekable(), Vec::new());
        while jobs.peek().is_some() {
            let is_copy = |job: &Job| matches!(job, Job::Copy { .. });
            if let Some(Job::Copy { ticket, id, copying }) = jobs.next_if(is_copy) {
                done.push(Done::Copy(ticket, self.copies.serve(&self.path, id, copying)));
            } else {
                let group = std::iter::from_fn(|| jobs.next_if(|job| !is_copy(job)));
                done.extend(self.transact(group).map_err(|problem| self.error(problem))?);
            }
        }
        Ok(done)
    }

    /// Up to `limit` matching edits, newest first, from before an address or from the end.
    pub fn history(
        &self,
        filter: &Filter,
        before: Option<Address>,
        limit: usize,
    ) -> std::result::Result<Vec<Edit>, Error> {
        let found = self.caches.history.lookup(&self.db, filter, before, limit);
        found.map_err(|problem| self.error(problem))
    }

    fn transact(&mut self, jobs: impl Iterator<Item = Job>) -> Result<Vec<Done>> {
        let (mut done, mut clock) = (Vec::new(), None);
        self.db.prepare_cached("BEGIN")?.execute([])?;
        for job in jobs {
            match job {
                Job::Commit(batch) => {
                    clock = Some(batch.clock);
                    self.write(*batch)?;
                }
                Job::Read(read) => done.push(self.read(read)?),
                Job::Copy { .. } => unreachable!("a copy is served between transactions"),
            }
        }
        done.extend(clock.map(|_| Done::Durable(self.batches)));
        self.caches.history.write_tail(&self.db)?;
        self.caches.clock = clock.unwrap_or(self.caches.clock);
        self.commit().map(|()| done)
    }

    fn commit(&mut self) -> Result<()> {
        let has_changed = self.caches.write_clock(&self.db)?;
        self.db.prepare_cached("COMMIT")?.execute([])?;
        let lock = self.lock.as_ref().filter(|_| has_changed);
        lock.map_or(Ok(()), |lock| lock.mark(self.caches.mark()))
    }

    fn write(&mut self, mut batch: Batch) -> Result<()> {
        let (db, Caches { history, chunks, counts, assets, minted, .. }) =
            (&self.db, &mut self.caches);
        self.batches += 1;
        assert_eq!(batch.number, self.batches, "batches come from one start, in order");
        entities::write(db, &mut batch)?;
        for (at, contents) in &batch.block_entities {
            chunks.set_block_entity(db, *at, contents.as_ref())?;
        }
        for (id, bytes) in &batch.assets {
            assets.write(db, *id, bytes)?;
        }
        for edit in &batch.edits {
            history.append(edit, None);
            minted::note(minted, edit);
            if let Entry::Block { at, after, natural: [_, natural], .. } = edit.entry {
                chunks.set_block(at, (!natural).then_some(after));
            }
        }
        batch.returned.iter().for_each(|contents| minted::add(minted, contents, 1));
        minted.write_to(&mut batch);
        rows::write(db, counts, batch.rows)?;
        if history.is_full() {
            history.seal(db, chunks)?;
        }
        Ok(())
    }

    fn read(&mut self, read: Read) -> Result<Done> {
        let (db, Caches { history, chunks, .. }) = (&self.db, &mut self.caches);
        Ok(match read {
            Read::History { ticket, errand } => {
                let progress = errand.step(db, history, chunks)?;
                Done::History(Findings { ticket, horizon_ms: history.horizon_ms(), progress })
            }
            Read::Chunk(at) => Done::Chunk(at, chunks.load(db, at)?),
            Read::Built { ticket, chunks: wanted, budget } => {
                Done::Built(ticket, chunks.built_within(db, &wanted, budget)?)
            }
            Read::Assets { ticket, after, limit } => {
                let sql =
                    "SELECT hash, length(body) FROM assets WHERE hash > ? ORDER BY hash LIMIT ?";
                let (mut select, after) = (db.prepare_cached(sql)?, after.map(|it| it.0.to_vec()));
                let sizes = select.query_and_then((after.unwrap_or_default(), limit), |row| {
                    Ok((AssetId(row.get(0)?), row.get(1)?))
                })?;
                Done::Assets(ticket, sizes.collect::<Result<_>>()?)
            }
            Read::Census { ticket, loaded } => Done::Census(ticket, chunks.census(db, &loaded)?),
            Read::Asset { ticket, id, bytes: true } => Done::Asset(ticket, assets::read(db, id)?),
            Read::Asset { ticket, id, bytes: false } => {
                let mut select = db.prepare_cached("SELECT 1 FROM assets WHERE hash = ?")?;
                Done::Asset(ticket, select.exists([id.0])?.then(Bytes::new))
            }
        })
    }
}
