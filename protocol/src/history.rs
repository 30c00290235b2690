//! What is asked and told about history and undo.

use everzone_world::Totals;
use serde::{Deserialize, Serialize};

/// From a gateway to a zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Inquiry {}

impl Inquiry {
    /// Whether it may be sent again when its answer is lost.
    pub fn is_repeatable(&self) -> bool {
        match *self {}
    }
}

/// A zone's answer to an [`Inquiry`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Report {}

/// Mail between the zones that work on an undo.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum UndoLetter {}

impl UndoLetter {
    /// The items that it carries.
    pub fn items(&self) -> Totals {
        match *self {}
    }
}
