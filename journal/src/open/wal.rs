//! Finds damage in a WAL, which SQLite takes for the WAL's end, dropping every commit after it.
//!
//! A power cut can tear only the last commit, because each is synced before the next begins.
//! So two or more past the end that SQLite found mean that acknowledged edits would be lost.
//! That holds even when the power cut has left the lock file behind.

use crate::error::{Problem, Result};
use rusqlite::Connection;
use std::{
    fs::File,
    io::{ErrorKind, Read, Seek, SeekFrom, Write},
    ops::Range,
    path::Path,
};

const HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;
const SECTOR_BYTES: u64 = 512;

/// Returns where its last sound commit lies, unless the file is empty or absent.
pub(super) fn check(db: &Connection, path: &Path) -> Result<Option<Range<u64>>> {
    let page_bytes: u64 = db.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let accepted: i64 = db.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1))?;
    let mut file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        file => file?,
    };
    let (accepted, bytes) = (accepted.max(0) as u64, file.metadata()?.len());
    let frame_bytes = FRAME_HEADER_BYTES + page_bytes;
    let start = |frame: u64| HEADER_BYTES + frame * frame_bytes;
    let mut read = |offset| -> Result<[u8; 32]> {
        let mut bytes = [0; 32];
        file.seek(SeekFrom::Start(offset))?;
        Ok(file.read_exact(&mut bytes).map(|()| bytes)?)
    };
    // A commit gives the database's size.
    let is_commit = |frame: [u8; 32]| frame[4..8] != [0; 4];
    let mut dropped = 0;
    for at in (accepted..bytes.saturating_sub(HEADER_BYTES) / frame_bytes).map(start) {
        let (header, frame) = (read(0)?, read(at)?);
        // A salt unlike a sound header's is from an older WAL. So may be a size in another sector.
        let older = is_sound(&header) && frame[8..16] != header[16..24];
        dropped += u32::from(is_commit(frame) && !older && !(at + 8).is_multiple_of(SECTOR_BYTES));
    }
    if dropped > 1 {
        let how = format!("its -wal file fails a checksum, with {dropped} commits from there on");
        return Err(Problem::Damaged(how));
    }
    let mut first = accepted.saturating_sub(1);
    while first > 0 && !is_commit(read(start(first - 1))?) {
        first -= 1;
    }
    Ok((bytes > 0).then(|| if accepted == 0 { 0..0 } else { start(first)..start(accepted) }))
}

/// Writes the last commit again, and cuts off what follows, lest that be taken for damage later.
///
/// If its sync failed, the system still shows it, but will never store it. A power cut would then
/// take it, and every commit that had been built on it.
pub(super) fn settle(path: &Path, last_commit: Range<u64>) -> Result<()> {
    let mut file = File::options().read(true).write(true).open(path)?;
    let mut bytes = vec![0; (last_commit.end - last_commit.start) as usize];
    file.seek(SeekFrom::Start(last_commit.start))?;
    file.read_exact(&mut bytes)?;
    file.seek(SeekFrom::Start(last_commit.start))?;
    file.write_all(&bytes)?;
    file.set_len(last_commit.end)?;
    Ok(file.sync_all()?)
}

/// Whether the header's last two words are SQLite's checksum of the six before them.
fn is_sound(header: &[u8; 32]) -> bool {
    let words: &[[u8; 4]] = header.as_chunks().0;
    let word = if header[3] & 1 == 1 { u32::from_be_bytes } else { u32::from_le_bytes };
    let sums = words[..6].chunks(2).fold([0u32; 2], |[a, b], pair| {
        let a = a.wrapping_add(word(pair[0])).wrapping_add(b);
        [a, b.wrapping_add(word(pair[1])).wrapping_add(a)]
    });
    sums.map(u32::to_be_bytes) == words[6..]
}
