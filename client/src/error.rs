//! Why a client's request failed.

use crate::limits::QUEUED_ACTIONS;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The first connection could not be made.
    #[error("cannot connect to {url}: {cause}")]
    Connect { url: String, cause: String },
    /// The game said no, and nothing changed.
    #[error("refused: {0}")]
    Refused(String),
    /// The session has ended for good. An unanswered action may or may not have been applied.
    #[error("the session has ended: {0}")]
    Closed(String),
    /// The action or input has no JSON form, or is too long. It was not sent.
    #[error("cannot be sent: {0}")]
    Unsendable(String),
    /// The action was not sent.
    #[error("{QUEUED_ACTIONS} actions are already waiting for an answer")]
    Backlog,
}
