//! What is asked and told about history and undo.

mod letters;
mod paging;
mod query;

pub use letters::{Answer, Message, Order, Stamp, UndoLetter};
pub use paging::{Cursor, Page, Row};
pub use query::Query;

use everzone_world::{
    Address, Filter, Name, Totals, ZoneId,
    mend::{JobId, Tally},
};
use serde::{Deserialize, Serialize};

/// From a gateway to a zone. One about a job goes to that job's keeper.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Inquiry {
    /// Up to `limit` matching edits from before an address, or from the end.
    Lookup {
        filter: Box<Filter>,
        before: Option<Address>,
        limit: usize,
    },
    /// The zone that is asked becomes the keeper.
    Start {
        operator: Name,
        work: Box<Work>,
        dry_run: bool,
    },
    Cancel(JobId),
    Job(JobId),
    Jobs,
}

impl Inquiry {
    /// Whether it may be sent again when its answer is lost.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::Start { .. })
    }
}

/// A zone's answer to an [`Inquiry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {
    Page(Page),
    Job(Box<JobReport>),
    /// Without their conflicts and places.
    Jobs(Vec<JobReport>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Work {
    Undo(Filter),
    Redo(JobId),
    Purge(Filter),
}

/// The stages of a job, in order. It skips those in which it has nothing to do.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Jobs run one at a time, so that every zone sees them in one order.
    Queued,
    /// Finding what the filter matches.
    Surveying,
    Purging,
    /// Stopping what the matching actions set going.
    Banning,
    /// Putting blocks right, chunk by chunk.
    Sweeping,
    /// Searching history for where goods and entities went.
    Tracing,
    /// Seeing what they hold now.
    Looking,
    Collecting,
    Repaying,
    /// Handing back what could not be repaid.
    Refunding,
    Finishing,
    Done,
    Cancelled,
    Failed,
}

impl Stage {
    pub fn is_over(self) -> bool {
        self >= Self::Done
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JobReport {
    pub id: JobId,
    pub work: Work,
    /// For a redo, that of the undo with which its chain began.
    pub filter: Filter,
    pub operator: Name,
    pub dry_run: bool,
    /// Unix milliseconds.
    pub started_ms: u64,
    pub stage: Stage,
    pub tally: Tally,
    /// The edits that it has to get through, as far as is known yet.
    pub total: u64,
    pub repaid: Totals,
    pub shortfall: Totals,
    pub escrow: Totals,
    /// The time of the newest edit that any zone's history had lost.
    pub horizon_ms: Option<u64>,
    pub reversed_by: Option<JobId>,
    /// The zones that hold it up, and why.
    pub waiting: Vec<(ZoneId, String)>,
    /// Why it failed.
    pub error: Option<String>,
}
