//! The tables, and the version that names their layout.

use crate::{
    Table,
    error::{Problem, Result},
};
use rusqlite::Connection;

/// Names the tables below and the encoding of every blob in them. A change to either
/// raises it, and adds a step from the version before to [`check`].
pub const FORMAT_VERSION: u32 = 1;

/// "EVZN", in the file's header.
const APPLICATION_ID: u32 = 0x4556_5a4e;

const TABLES: &str = "
    CREATE TABLE identity(what TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE clock(id INTEGER PRIMARY KEY, body BLOB NOT NULL);

    CREATE TABLE entity_mutations(seq INTEGER PRIMARY KEY, op TEXT NOT NULL,
        slot_idx INTEGER, global_id INTEGER NOT NULL, entity BLOB NOT NULL, ts INTEGER NOT NULL);
    CREATE TABLE entity_snapshots(id INTEGER PRIMARY KEY, last_mutation_seq INTEGER NOT NULL,
        slot_data BLOB NOT NULL, slot_count INTEGER NOT NULL, ts INTEGER NOT NULL);
    CREATE TABLE motion_checkpoint(last_mutation_seq INTEGER PRIMARY KEY, body BLOB NOT NULL);

    CREATE TABLE region_rosters(id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE chunks(id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE region_patches(id INTEGER PRIMARY KEY, region INTEGER NOT NULL,
        body BLOB NOT NULL);
    CREATE INDEX patches_by_region ON region_patches(region, id);
    CREATE TABLE block_entities(id INTEGER PRIMARY KEY, body BLOB NOT NULL);

    CREATE TABLE history_tail(id INTEGER PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE history_segments(id INTEGER PRIMARY KEY, spine BLOB NOT NULL, body BLOB NOT NULL);
    CREATE TABLE history_pages(id INTEGER PRIMARY KEY, body BLOB NOT NULL);

    CREATE TABLE assets(hash BLOB PRIMARY KEY, body BLOB NOT NULL);
";

pub(crate) fn create(db: &Connection) -> Result<()> {
    db.execute_batch(TABLES)?;
    for table in Table::ALL.map(Table::name) {
        let columns = "key BLOB PRIMARY KEY, body BLOB NOT NULL";
        db.execute_batch(&format!("CREATE TABLE {table}({columns}) WITHOUT ROWID"))?;
    }
    db.pragma_update(None, "application_id", APPLICATION_ID)?;
    Ok(db.pragma_update(None, "user_version", FORMAT_VERSION)?)
}

pub(crate) fn check(db: &Connection) -> Result<()> {
    let pragma = |name| db.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    match (pragma("application_id")?, pragma("user_version")?) {
        (APPLICATION_ID, FORMAT_VERSION) => Ok(()),
        (APPLICATION_ID, version) if version > FORMAT_VERSION => Err(Problem::Newer(version)),
        _ => Err(Problem::Damaged("it is empty, or is not an Everzone journal".into())),
    }
}
