//! A world, its scribe and its journal, driven as a zone drives them.

use crate::game::*;
use everzone_journal::*;
use everzone_world::*;
use fastrand::Rng;
use rusqlite::Connection;
use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};
use tempfile::TempDir;

pub const HZ: u64 = 20;
pub const TEST: Blame = Blame::world("test");

pub fn plan() -> Plan {
    Plan {
        rules: Arc::new(Meadow::<1>(0)),
        zone: ZoneId(0),
        map: ZoneMap::even(SIZE as u32, 1),
        seed: 1,
        tick_hz: HZ as u32,
        static_entities: STATICS,
        slots: Slots { total: 10_000, for_players: 1000 },
    }
}

/// A data folder.
pub struct Folder {
    path: PathBuf,
    _temporary: Option<TempDir>,
}

impl Folder {
    pub fn new() -> Self {
        let temporary = TempDir::new().unwrap();
        Self { path: temporary.path().into(), _temporary: Some(temporary) }
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), _temporary: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn journal(&self) -> PathBuf {
        path(self.path(), ZoneId(0))
    }

    pub fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let names = fs::read_dir(self.path()).unwrap().map(|it| it.unwrap().file_name());
        names.map(|name| (name.clone().into(), fs::read(self.path().join(name)).unwrap())).collect()
    }

    /// While its journal is open, this is what a kill would leave.
    pub fn copy(&self) -> Self {
        let copy = Self::new();
        for (name, bytes) in self.files() {
            fs::write(copy.path().join(name), bytes).unwrap();
        }
        copy
    }

    pub fn db(&self) -> Connection {
        Connection::open(self.journal()).unwrap()
    }
}

/// Unwinds with the error itself, so that a test can tell that from a panic.
fn named<T>(result: Result<T, Error>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("{error}");
        std::panic::resume_unwind(Box::new(error))
    })
}

pub struct Rig {
    pub world: World,
    pub scribe: Scribe,
    pub journal: Journal,
    /// Batches that the next commit takes.
    pub waiting: Vec<Job>,
    /// What the next tick's batch starts as.
    pub batch: Batch,
    pub now_ms: u64,
    /// Taken on opening, before time moved on.
    pub recovered: Census,
    pub folder: Folder,
}

impl Rig {
    pub fn new() -> Self {
        Self::open(Folder::new())
    }

    /// It is left within a tick, as every method leaves it.
    pub fn open(folder: Folder) -> Self {
        let (journal, recovered) =
            named(Found::in_folder(folder.path(), &plan()).and_then(Found::open));
        let mut rig = Self {
            now_ms: 1_700_000_000_000 + recovered.stored.time * 1000 / HZ,
            world: World::new(plan(), recovered.stored),
            scribe: Scribe::new(recovered.clock),
            journal,
            waiting: Vec::new(),
            batch: Batch::default(),
            recovered: Census::default(),
            folder,
        };
        rig.recovered = rig.census();
        rig.world.begin_tick();
        rig
    }

    /// What was not committed is lost.
    pub fn kill(self) -> Self {
        Self::open(self.folder.copy())
    }

    /// Gives the census at the last snapshot, too.
    pub fn stop(mut self) -> (Folder, Census) {
        self.write(true);
        let census = self.census();
        (self.folder, census)
    }

    pub fn restart(self) -> Self {
        Self::open(self.stop().0)
    }

    /// Runs a unit, loading the chunks that it needs.
    pub fn try_run<T>(
        &mut self,
        blame: Blame,
        work: impl Fn(&mut Unit) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        loop {
            match self.world.run(&Alone, blame, 0, &work) {
                Err(Fault::Needs(_)) => self.load_wanted(),
                outcome => return outcome,
            }
        }
    }

    pub fn run<T>(&mut self, work: impl Fn(&mut Unit) -> Result<T, Fault>) -> T {
        self.try_run(TEST, work).unwrap()
    }

    fn load_wanted(&mut self) {
        for at in self.world.take_wanted() {
            let Done::Chunk(at, stored) = self.read(Read::Chunk(at)) else { panic!() };
            self.world.load_chunk(at, stored);
        }
    }

    pub fn unload_all(&mut self) {
        self.world.loaded_chunks().into_iter().for_each(|at| _ = self.world.unload_chunk(at));
    }

    /// Sets random blocks, a unit each.
    pub fn scatter(&mut self, count: usize, blame: Blame, random: &mut Rng) {
        for _ in 0..count {
            let (at, block) = (any_block(random), BLOCKS[random.usize(..4)]);
            self.try_run(blame, |unit| unit.set_block(at, block)).unwrap();
        }
    }

    fn write(&mut self, last: bool) -> bool {
        self.world.seal();
        let batch =
            self.scribe.write(&self.world, std::mem::take(&mut self.batch), self.now_ms, last);
        batch.map(|batch| self.waiting.push(Job::Commit(batch.into()))).is_some()
    }

    /// Ends this tick and begins the next, committing nothing. Returns whether it made a batch.
    pub fn step(&mut self) -> bool {
        self.world.update_entities(&Alone);
        self.world.run_timers(&Alone);
        self.load_wanted();
        let wrote = self.write(false);
        self.now_ms += 1000 / HZ;
        self.world.begin_tick();
        wrote
    }

    pub fn commit(&mut self) -> Vec<Done> {
        named(self.journal.run(std::mem::take(&mut self.waiting)))
    }

    pub fn tick(&mut self) -> bool {
        let wrote = self.step();
        self.commit();
        wrote
    }

    /// Commits what is waiting, too.
    pub fn read(&mut self, read: Read) -> Done {
        self.waiting.push(Job::Read(read));
        self.commit().remove(0)
    }

    pub fn census(&mut self) -> Census {
        let read = Read::Census { ticket: 0, loaded: self.world.loaded_chunks() };
        let Done::Census(_, mut census) = self.read(read) else { panic!() };
        census.add(&self.world.census());
        census
    }

    pub fn rows(&self, table: &str) -> u64 {
        let sql = format!("SELECT count(*) FROM {table}");
        self.folder.db().query_row(&sql, [], |row| row.get(0)).unwrap()
    }

    /// The text in the first column of a query's rows.
    pub fn column(&self, sql: &str) -> Vec<String> {
        let db = self.folder.db();
        let mut select = db.prepare(sql).unwrap();
        select.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}
