//! Finds damage in a WAL, which SQLite takes for the WAL's end, dropping every commit after it.
//!
//! A power cut can tear only the last commit, because each is synced before the next begins.
//! So two or more past the end that SQLite found mean that acknowledged edits would be lost.

use crate::error::{Problem, Result};
use rusqlite::Connection;
use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
};

const HEADER_BYTES: u64 = 32;
const FRAME_HEADER_BYTES: u64 = 24;

pub(super) fn check(db: &Connection, path: &Path) -> Result<()> {
    let Ok(mut file) = File::open(path) else { return Ok(()) };
    let page_bytes: u64 = db.pragma_query_value(None, "page_size", |row| row.get(0))?;
    let accepted: i64 = db.query_row("PRAGMA wal_checkpoint(NOOP)", [], |row| row.get(1))?;
    let frame_bytes = FRAME_HEADER_BYTES + page_bytes;
    let frames = file.metadata()?.len().saturating_sub(HEADER_BYTES) / frame_bytes;
    let mut read = |offset| -> Result<[u8; 32]> {
        let mut bytes = [0; 32];
        file.seek(SeekFrom::Start(offset))?;
        Ok(file.read_exact(&mut bytes).map(|()| bytes)?)
    };
    let mut dropped = 0;
    for number in accepted.max(0) as u64..frames {
        let (header, frame) = (read(0)?, read(HEADER_BYTES + number * frame_bytes)?);
        // A commit gives the database's size. A salt unlike a sound header's is from an older WAL.
        let older = is_sound(&header) && frame[8..16] != header[16..24];
        dropped += u32::from(frame[4..8] != [0; 4] && !older);
    }
    if dropped > 1 {
        let how = format!("its -wal file fails a checksum, with {dropped} commits from there on");
        return Err(Problem::Damaged(how));
    }
    Ok(())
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
