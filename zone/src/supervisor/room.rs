//! The room that is left on a journal's disk.

use crate::limits::TO_RESUME_BYTES;
use std::{path::Path, time::Duration};
use tokio::{task::spawn_blocking, time::sleep};

const LOOK_EVERY: Duration = Duration::from_secs(1);

async fn free_bytes(folder: &Path) -> Option<u64> {
    let folder = folder.to_owned();
    let disk = spawn_blocking(|| fs4::statvfs(folder)).await.ok()?.ok()?;
    // Some file systems give no figures, as zeros.
    (disk.total_space() > 0).then(|| disk.available_space())
}

/// If the room cannot be measured, trying to write will tell.
pub(super) async fn wait_for(folder: &Path) {
    while free_bytes(folder).await.is_some_and(|free| free < TO_RESUME_BYTES) {
        sleep(LOOK_EVERY).await;
    }
}

pub(super) async fn keep_telling(folder: &Path, tell: impl Fn(Option<u64>)) -> ! {
    loop {
        tell(free_bytes(folder).await);
        sleep(LOOK_EVERY).await;
    }
}
