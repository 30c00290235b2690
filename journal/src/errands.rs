//! What a zone asks of history. Each errand is one short step, so commits are not held up.

use crate::{Finding, Retention, Scan, chunks::Chunks, error::Result, history::History};
use everzone_world::{Filter, Tick};
use rusqlite::Connection;

#[derive(Debug)]
pub enum Errand {
    Scan(Box<Scan>),
    /// Removes the edits up to `last_tick` that match. `segment` starts at 0.
    Purge {
        filter: Box<Filter>,
        last_tick: Tick,
        segment: u64,
    },
    /// Applies retention, and gives free space back.
    Tidy {
        retention: Retention,
        now_ms: u64,
    },
}

/// What comes back from one step of an errand.
#[derive(Debug)]
pub struct Findings {
    pub ticket: u64,
    /// The time of the newest edit that history has lost.
    pub horizon_ms: Option<u64>,
    pub progress: Progress,
}

#[derive(Debug)]
pub enum Progress {
    /// Submit this to take the next step.
    Unfinished(Errand),
    Found(Finding),
    Purged,
    /// With the tick before which no edit is held, if any is.
    Tidied(Option<Tick>),
}

impl Errand {
    pub(crate) fn step(
        self,
        db: &Connection,
        history: &mut History,
        chunks: &mut Chunks,
    ) -> Result<Progress> {
        Ok(match self {
            Self::Scan(mut scan) => match history.step(db, &mut scan)? {
                Some(finding) => Progress::Found(finding),
                None => Progress::Unfinished(Self::Scan(scan)),
            },
            Self::Purge { filter, last_tick, segment } => {
                match history.purge(db, chunks, &filter, last_tick, segment)? {
                    Some(segment) => {
                        Progress::Unfinished(Self::Purge { filter, last_tick, segment })
                    }
                    None => Progress::Purged,
                }
            }
            Self::Tidy { retention, now_ms } => {
                match history.tidy(db, chunks, retention, now_ms)? {
                    true => Progress::Unfinished(self),
                    false => Progress::Tidied(history.first_tick(db)?),
                }
            }
        })
    }
}
