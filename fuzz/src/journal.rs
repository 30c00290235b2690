//! A journal's blobs, forged so that they pass their checksums.
//!
//! An input is a byte that chooses a row of the stored format's fixture, and then a body for it.

use crate::traffic;
use everzone_journal::{
    Done, Errand, Error, FORMAT_VERSION, Finding, Found, Job, Journal, Problem, Progress, Read,
    Scan,
};
use everzone_world::{
    Author, Entity, EntityId, Field, Filter, Name, Plan, Slots, Spawn, Tick, ZoneId, ZoneMap,
    mend::{JobId, Marks, Rule, Selection, Trail},
};
use everzone_zone::{Settings, Zone};
use rusqlite::{Connection, types::Value};
use std::{cell::Cell, fs, path::Path, sync::Arc};
use tempfile::TempDir;

/// Of the fixture's world.
pub const SIZE_M: u32 = 128;
const CHECKSUM_BYTES: usize = 8;
const PAGES: &str = "history_pages";

struct Row {
    table: String,
    /// The columns of its key and its blob.
    columns: [String; 2],
    key: Value,
    /// Without its checksum.
    stored: Vec<u8>,
    /// It is a page, and the input is to be compressed for it.
    is_inflated: bool,
}

impl Row {
    fn body(&self) -> Vec<u8> {
        if self.is_inflated {
            zstd::decode_all(&self.stored[..]).unwrap()
        } else {
            self.stored.clone()
        }
    }

    /// Stores a body, with the checksum that it should have.
    fn write(&self, db: &Connection, body: &[u8]) {
        let body = if self.is_inflated { &zstd::bulk::compress(body, 1).unwrap() } else { body };
        let key = match &self.key {
            Value::Integer(number) => number.to_le_bytes().into(),
            Value::Blob(bytes) => bytes.clone(),
            other => panic!("{other:?} is no key"),
        };
        let hash = blake3::hash(&[body, self.table.as_bytes(), &key].concat());
        let blob = [body, &hash.as_bytes()[..CHECKSUM_BYTES]].concat();
        let Self { table, columns: [key, body], .. } = self;
        let sql = format!("UPDATE {table} SET {body} = ? WHERE {key} = ?");
        assert!(db.execute(&sql, (blob, &self.key)).unwrap() > 0);
    }
}

/// Of the kinds that the fixture lacks. Their checksums are left blank.
fn add_rows(db: &Connection) {
    let spawn = Spawn::new(Name::new("wolf"), [9.0; 3]).active().field(Field::public("hp"), &7);
    let wolf = Entity { id: EntityId::new(ZoneId(0), 1 << 20), ..spawn.build().unwrap() };
    let motion = vec![(wolf.id, wolf.transform, vec![wolf.transform])];
    let chunk = (vec!["stone"], vec![(70u32, 1u32), (256, 1)]);
    for (table, body) in [
        ("entity_snapshots VALUES (1, 0, ?, 1, 0)", postcard::to_stdvec(&vec![wolf])),
        ("motion_checkpoint VALUES (0, ?)", postcard::to_stdvec(&motion)),
        ("chunks VALUES (0, ?)", postcard::to_stdvec(&chunk)),
    ] {
        let blob = [body.unwrap(), vec![0; CHECKSUM_BYTES]].concat();
        db.execute(&format!("INSERT OR IGNORE INTO {table}"), [blob]).unwrap();
    }
    // A chunk's row is read only if its region's roster lists it.
    let sql = "SELECT body FROM region_rosters WHERE id = 0";
    let mut roster: Vec<u8> = db.query_row(sql, [], |row| row.get(0)).unwrap();
    let (_, lists) = postcard::take_from_bytes::<(Option<u64>, u64, u64)>(&roster).unwrap();
    let has_row = roster.len() - lists.len();
    roster[has_row] = 1;
    db.execute("UPDATE region_rosters SET body = ? WHERE id = 0", [roster]).unwrap();
}

/// Up to six of each table, so that no kind of blob crowds out the rest.
fn read_rows(db: &Connection) -> Vec<Row> {
    let sql = "SELECT t.name, c.name, (SELECT name FROM pragma_table_info(t.name)
            ORDER BY name IN ('region', 'last_mutation_seq') DESC, cid)
        FROM sqlite_schema t, pragma_table_info(t.name) c
        WHERE c.type = 'BLOB' AND c.pk = 0 AND t.name != 'assets' ORDER BY 1";
    let (mut tables, mut rows) = (db.prepare(sql).unwrap(), Vec::new());
    for table in tables.query_map([], |row| row.try_into()).unwrap() {
        let (table, body, key): (String, String, String) = table.unwrap();
        let sql = format!("SELECT {key}, {body} FROM {table} ORDER BY 1 LIMIT 6");
        for row in db.prepare(&sql).unwrap().query_map([], |row| row.try_into()).unwrap() {
            let (id, blob): (Value, Vec<u8>) = row.unwrap();
            for is_inflated in [false, true].into_iter().filter(|&it| !it || table == PAGES) {
                let (table, columns) = (table.clone(), [key.clone(), body.clone()]);
                rows.push(Row {
                    table,
                    columns,
                    key: id.clone(),
                    stored: blob[..blob.len() - CHECKSUM_BYTES].into(),
                    is_inflated,
                });
            }
        }
    }
    rows
}

fn plan() -> Plan {
    Plan {
        rules: traffic::sandbox(SIZE_M),
        zone: ZoneId(0),
        map: ZoneMap::even(SIZE_M, 2),
        seed: 1,
        tick_hz: 20,
        static_entities: 200,
        slots: Slots { total: 1800, for_players: 450 },
    }
}

/// An open copy of the fixture, and a second connection that changes it behind its back.
struct Forge {
    journal: Journal,
    db: Connection,
    rows: Vec<Row>,
    _folder: TempDir,
}

impl Forge {
    fn new() -> Self {
        let fixture = format!("../tests/fixtures/format-{FORMAT_VERSION}");
        let (fixture, folder) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join(fixture), TempDir::new().unwrap());
        let [from, to] = [&fixture, folder.path()].map(|it| everzone_journal::path(it, ZoneId(0)));
        fs::copy(from, &to).unwrap();
        let (journal, _) = Found::in_folder(folder.path(), &plan()).unwrap().open().unwrap();
        let db = Connection::open(to).unwrap();
        db.pragma_update(None, "synchronous", "OFF").unwrap();
        add_rows(&db);
        let rows = read_rows(&db);
        rows.iter().for_each(|row| row.write(&db, &row.body()));
        Self { journal, rows, db, _folder: folder }
    }

    /// Making one takes far longer than a check, so it is kept unless `work` says that it is spoilt.
    fn lend<T>(work: impl FnOnce(&mut Self) -> (T, bool)) -> T {
        thread_local!(static KEPT: Cell<Option<Forge>> = const { Cell::new(None) });
        let mut forge = KEPT.take().unwrap_or_else(Self::new);
        let (result, is_spoilt) = work(&mut forge);
        KEPT.set((!is_spoilt).then_some(forge));
        result
    }
}

/// The fixture as it is.
pub fn with<T>(read: impl FnOnce(&Journal) -> T) -> T {
    Forge::lend(|forge| (read(&forge.journal), false))
}

pub fn rows() -> Vec<Vec<u8>> {
    let seed = |(number, row): (u8, &Row)| [vec![number], row.body()].concat();
    Forge::lend(|forge| ((0..).zip(&forge.rows).map(seed).collect(), false))
}

/// The journal either starts a zone and is read to the end, or is refused as damaged.
pub fn read_row(bytes: &[u8]) -> bool {
    let [number, body @ ..] = bytes else { return false };
    Forge::lend(|Forge { journal, db, rows, .. }| {
        let row = &rows[usize::from(*number) % rows.len()];
        row.write(db, body);
        let read = read_all(journal);
        if let Err(problem) = &read {
            assert!(matches!(problem, Problem::Damaged(_)), "{problem:?} does not name damage");
        }
        let is_spoilt = read.is_ok() && undo_all(journal).is_err();
        if !is_spoilt {
            row.write(db, &row.body());
        }
        (read.is_ok(), is_spoilt)
    })
}

/// A large journal is not verified at its start, so the lookups come first.
fn read_all(journal: &mut Journal) -> Result<(), Problem> {
    let recovered = journal.restart(&plan()).map_err(|it| it.problem)?;
    Zone::new(plan(), Settings::default(), recovered)?;
    let ada = Some(Author::Player("ada".parse().unwrap()));
    for filter in [Filter { author: ada, ..Filter::default() }, Filter::default()] {
        journal.history(&filter, None, 1000).map_err(|it| it.problem)?;
    }
    journal.verify().map(drop).map_err(|it| it.problem)
}

/// The reads that an undo of everything makes.
fn undo_all(journal: &mut Journal) -> Result<(), Error> {
    let mut finish = |scan: Scan| {
        let mut errand = Errand::Scan(scan.into());
        loop {
            let done = journal.run(vec![Job::Read(Read::History { ticket: 0, errand })])?.pop();
            let Some(Done::History(findings)) = done else { panic!("{done:?}") };
            match findings.progress {
                Progress::Unfinished(next) => errand = next,
                Progress::Found(finding) => return Ok(finding),
                other => panic!("{other:?}"),
            }
        }
    };
    let (job, last, (filter, reach)) = (JobId(1), Tick(u64::MAX), Default::default());
    let all = Selection { filter, reach, surveyed: last, banned: last, halted_at: None };
    let marks = Arc::new(Marks::new(vec![(job, Rule::Mark(all.into()))], std::iter::empty()));
    finish(Scan::survey(Arc::default(), Filter::default(), last, false))?;
    let Finding::Located(chunks) = finish(Scan::locate(marks.clone(), job, 0))? else { panic!() };
    finish(Scan::plan(marks.clone(), job, chunks.iter().map(|&(code, _)| code).collect()))?;
    finish(Scan::trace(marks, job, Trail::default())).map(drop)
}
