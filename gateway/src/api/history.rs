//! Routes about history and undo.

use actix_web::Resource;

/// Relative to `/api`.
pub(super) fn routes() -> Vec<Resource> {
    Vec::new()
}
