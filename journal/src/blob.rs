//! Stored bytes: postcard, then a checksum that also covers where they are stored.

use crate::error::{Problem, Result};
use serde::{Deserialize, Serialize};

/// Of a blake3. Damage passes it once in 2^64.
const CHECKSUM_BYTES: usize = 8;

/// The table and key that a blob belongs under, so that one in the wrong row is damage too.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a>(pub &'static str, pub Key<'a>);

#[derive(Clone, Copy)]
pub(crate) enum Key<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl Place<'_> {
    pub fn row(table: &'static str, number: u64) -> Self {
        Self(table, Key::Number(number))
    }

    /// Hashes the body followed by the place, in one call: for a small body that is much quicker.
    fn checksum(self, body: &mut Vec<u8>) -> [u8; CHECKSUM_BYTES] {
        let len = body.len();
        body.extend_from_slice(self.0.as_bytes());
        match self.1 {
            Key::Number(number) => body.extend(number.to_le_bytes()),
            Key::Bytes(bytes) => body.extend_from_slice(bytes),
        }
        let hash = blake3::hash(body);
        body.truncate(len);
        *hash.as_bytes().first_chunk().expect("a hash is longer")
    }

    pub fn seal(self, body: &mut Vec<u8>) {
        let checksum = self.checksum(body);
        body.extend(checksum);
    }

    pub fn unseal(self, mut blob: Vec<u8>) -> Result<Vec<u8>> {
        let stored = blob.last_chunk().copied();
        blob.truncate(blob.len().saturating_sub(CHECKSUM_BYTES));
        if stored != Some(self.checksum(&mut blob)) {
            return Err(self.damaged("fails its checksum"));
        }
        Ok(blob)
    }

    pub fn pack(self, value: &impl Serialize) -> Vec<u8> {
        let mut blob = encode(value);
        self.seal(&mut blob);
        blob
    }

    pub fn unpack<T: for<'de> Deserialize<'de>>(self, blob: Vec<u8>) -> Result<T> {
        self.decode(&self.unseal(blob)?)
    }

    pub fn decode<'de, T: Deserialize<'de>>(self, body: &'de [u8]) -> Result<T> {
        postcard::from_bytes(body).map_err(|_| self.damaged("cannot be read"))
    }

    pub fn damaged(self, how: &str) -> Problem {
        Problem::Damaged(match self.1 {
            Key::Number(number) => format!("row {number} of {} {how}", self.0),
            Key::Bytes(bytes) => format!("row {bytes:02x?} of {} {how}", self.0),
        })
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(64);
    append(&mut bytes, value);
    bytes
}

pub(crate) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    *bytes = postcard::to_extend(value, std::mem::take(bytes)).expect("state is plain data");
}
