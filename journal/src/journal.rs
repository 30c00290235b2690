//! An open journal: commits batches in groups, and answers reads in order with them.

mod upgrading;

use crate::{
    Batch, Clock, Edit, Errand, Error, Findings, Rows, Table,
    blob::Place,
    chunks::{Built, Chunks},
    entities,
    error::{Problem, Result},
    history::History,
    identity, rows, schema,
};
use bytes::Bytes;
use everzone_world::{
    Address, AssetId, Census, ChunkPos, Entry, Filter, Plan, Stored, StoredChunk, Timer, ZoneId,
};
use rusqlite::{Connection, OptionalExtension};
use std::{collections::BTreeSet, fs::File, path::PathBuf, time::Duration};

pub enum Job {
    Commit(Box<Batch>),
    /// Sees every batch submitted before it.
    Read(Read),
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
    /// As the file has it.
    clock: Clock,
}

pub struct Journal {
    db: Connection,
    caches: Caches,
    batches: u64,
    zone: ZoneId,
    path: PathBuf,
    /// Declared last, so that it is released only once the database is closed.
    _lock: Option<File>,
}

const CLOCK: Place = Place("clock", crate::blob::Key::Number(0));

pub(crate) fn create(db: &Connection, plan: &Plan) -> Result<()> {
    db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; BEGIN")?;
    schema::create(db)?;
    identity::record(db, plan)?;
    let journal = getrandom::u64().map_err(|error| Problem::Storage(error.to_string()))?;
    db.execute(
        "INSERT INTO clock VALUES (0, ?)",
        [CLOCK.pack(&Clock { journal, ..Clock::default() })],
    )?;
    Ok(db.execute_batch("COMMIT")?)
}

/// Reads only what a zone holds in memory, so its cost does not grow with history or blocks.
pub(crate) fn recover(db: &Connection, plan: &Plan) -> Result<(Caches, Recovered)> {
    schema::check(db)?;
    identity::check(db, plan)?;
    let clock: Clock =
        CLOCK.unpack(db.query_row("SELECT body FROM clock", [], |row| row.get(0))?)?;
    let mut rows = Rows::read(db)?;
    let stored = Stored {
        tick: clock.tick_limit,
        serial: clock.serial_limit,
        time: clock.time,
        live: entities::recover(db, clock.mutation_seq)?,
        saved: rows.take::<u64, _>(Table::SavedEntities)?.into_values().collect(),
        statics: rows.take(Table::StaticOverrides)?,
        timers: rows.take::<u64, Timer>(Table::Timers)?.into_values().collect(),
        slices: rows.take(Table::Slices)?,
    };
    let mut chunks = Chunks::default();
    let set_block = |at, block| chunks.set_block(at, block);
    let history = History::recover(db, plan.map.clone(), plan.tick_hz, clock.history, set_block)?;
    Ok((Caches { history, chunks, clock }, Recovered { clock, stored, rows }))
}

/// Reads everything that recovery leaves for later, to find damage in it now.
pub(crate) fn verify(db: &Connection, caches: &mut Caches) -> Result<()> {
    let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(Problem::Damaged(verdict.replace('\n', " ")));
    }
    caches.chunks.census(db, &BTreeSet::new())?;
    caches.history.lookup(db, &Filter::default(), None, usize::MAX)?;
    for hash in db.prepare("SELECT hash FROM assets")?.query_map([], |row| row.get(0))? {
        read_asset(db, AssetId(hash?))?;
    }
    Ok(())
}

fn read_asset(db: &Connection, id: AssetId) -> Result<Option<Bytes>> {
    let mut select = db.prepare_cached("SELECT body FROM assets WHERE hash = ?")?;
    match select.query_row([id.0], |row| row.get::<_, Vec<u8>>(0)).optional()? {
        Some(bytes) if AssetId::of(&bytes) != id => {
            Err(Problem::Damaged(format!("asset {id} does not match its hash")))
        }
        bytes => Ok(bytes.map(Bytes::from)),
    }
}

impl Journal {
    pub(crate) fn new(
        db: Connection,
        caches: Caches,
        zone: ZoneId,
        path: PathBuf,
        lock: Option<File>,
    ) -> Self {
        db.set_prepared_statement_cache_capacity(64);
        Self { db, caches, batches: 0, zone, path, _lock: lock }
    }

    /// A journal with no file, for tests and simulations.
    pub fn in_memory(plan: &Plan) -> (Self, Recovered) {
        let db = Connection::open_in_memory().expect("memory opens");
        create(&db, plan).expect("memory can be written");
        let (caches, recovered) = recover(&db, plan).expect("a new journal recovers");
        (Self::new(db, caches, plan.zone, "in memory".into(), None), recovered)
    }

    /// Forgets all but what was committed, and reads that back as a restart would.
    pub fn restart(&mut self, plan: &Plan) -> std::result::Result<Recovered, Error> {
        let (caches, recovered) = recover(&self.db, plan).map_err(|problem| self.error(problem))?;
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
        self.transact(jobs).map_err(|problem| self.error(problem))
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

    fn transact(&mut self, jobs: Vec<Job>) -> Result<Vec<Done>> {
        let (mut done, mut clock) = (Vec::new(), None);
        self.db.prepare_cached("BEGIN")?.execute([])?;
        for job in jobs {
            match job {
                Job::Commit(batch) => {
                    clock = Some(batch.clock);
                    self.write(*batch)?;
                }
                Job::Read(read) => done.push(self.read(read)?),
            }
        }
        done.extend(clock.map(|_| Done::Durable(self.batches)));
        let Caches { history, clock: stored, .. } = &mut self.caches;
        history.write_tail(&self.db)?;
        let clock = Clock { history: history.shelf, ..clock.unwrap_or(*stored) };
        if std::mem::replace(stored, clock) != clock {
            self.db.prepare_cached("UPDATE clock SET body = ?")?.execute([CLOCK.pack(&clock)])?;
        }
        self.db.prepare_cached("COMMIT")?.execute([])?;
        Ok(done)
    }

    fn write(&mut self, mut batch: Batch) -> Result<()> {
        let (db, Caches { history, chunks, .. }) = (&self.db, &mut self.caches);
        self.batches += 1;
        assert_eq!(batch.number, self.batches, "batches come from one start, in order");
        entities::write(db, &mut batch)?;
        rows::write(db, batch.rows)?;
        for (at, contents) in &batch.block_entities {
            chunks.set_block_entity(db, *at, contents.as_ref())?;
        }
        for (id, bytes) in &batch.assets {
            db.prepare_cached("INSERT OR IGNORE INTO assets VALUES (?, ?)")?
                .execute((id.0, &bytes[..]))?;
        }
        for edit in &batch.edits {
            history.append(edit);
            if let Entry::Block { at, after, natural: [_, natural], .. } = edit.entry {
                chunks.set_block(at, (!natural).then_some(after));
            }
        }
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
            Read::Asset { ticket, id, bytes: true } => Done::Asset(ticket, read_asset(db, id)?),
            Read::Asset { ticket, id, bytes: false } => {
                let mut select = db.prepare_cached("SELECT 1 FROM assets WHERE hash = ?")?;
                Done::Asset(ticket, select.exists([id.0])?.then(Bytes::new))
            }
        })
    }
}
