//! Rewrites history for a newer version of the game, so that undo restores values that it can read.

use super::{
    History,
    record::{self, Record, What},
    segment::{Draft, Spine},
};
use crate::{blob, chunks::Chunks, error::Result, migration::refusal};
use everzone_world::Upgrade;
use rusqlite::Connection;

impl History {
    pub fn upgrade(
        &mut self,
        db: &Connection,
        chunks: &mut Chunks,
        upgrade: &Upgrade,
    ) -> Result<()> {
        self.seal(db, chunks)?;
        let mut from = 0;
        while let Some(spine) = Spine::seek(db, from, false)? {
            let (header, place) = (self.headers.get(db, &spine)?, spine.place());
            let (old, mut draft) = (spine.read(db, 0..header.pages.len())?, Draft::default());
            record::each(&old, &header.dictionary, place, |record, bytes| {
                if let What::Other(item, entry) = record.what {
                    let mut entry = place.decode(entry)?;
                    upgrade.entry(&mut entry).map_err(refusal("history"))?;
                    let entry = blob::encode(&entry);
                    let mut record: Record = *record;
                    record.what = What::Other(item, &entry);
                    blob::append(&mut draft.records, &record);
                } else {
                    draft.records.extend_from_slice(bytes);
                }
                draft.mark(record, &header.dictionary.base, &self.map);
                Ok(())
            })?;
            if draft.records != old {
                self.headers.remove(db, spine.id)?;
                self.shelf.bytes -= spine.bytes;
                self.shelf.bytes += draft.store(db, spine.id, (*header.dictionary).clone())?;
            }
            from = spine.id + 1;
        }
        Ok(())
    }
}
