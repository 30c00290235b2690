//! The baseline for `history` and `undo`: one SQLite row for each edit, indexed by author and by
//! chunk, each with time.

use anyhow::Result;
use everzone_world::Random;
use rusqlite::Connection;
use std::path::Path;

/// When the first edit was made. There are 1,000 in each tick of 50 ms, as in the journal.
pub const START_MS: u64 = 1_800_000_000_000;
pub const INSERT: &str = "INSERT INTO edits VALUES (NULL, ?, ?, ?, ?, 0, ?)";
/// An edit's address, action id, place, and two names of up to 32 bytes.
pub type Body = [u8; 96];

/// The indexes are built last, which is quicker and leaves them smaller than use would.
pub fn fill(path: &Path, edits: u64, authors: u64) -> Result<Connection> {
    let db = Connection::open(path)?;
    db.execute_batch(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;
         CREATE TABLE edits(id INTEGER PRIMARY KEY, ts INTEGER, author INTEGER, chunk INTEGER,
             cause TEXT, undone INTEGER, body BLOB);
         BEGIN",
    )?;
    let (mut insert, mut random) = (db.prepare(INSERT)?, Random::keyed([7]));
    for n in 0..edits {
        let (author, chunk, body): (_, _, Body) =
            (random.below(authors), random.below(4096), [n as u8; 96]);
        insert.execute((START_MS + n / 1000 * 50, author, chunk, "place", body))?;
    }
    drop(insert);
    db.execute_batch(
        "CREATE INDEX by_author ON edits(author, ts); CREATE INDEX by_chunk ON edits(chunk, ts);
         COMMIT;
         PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 16000",
    )?;
    Ok(db)
}
