//! Syncing a file does not save its name. That is in its folder, whose own name is in the next.

use std::{
    fs::File,
    io::{self, ErrorKind::*},
    path::Path,
};

/// Makes the names in a folder survive a power cut.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // It is not ours to change, or its system has no such sync.
        Err(it) if [PermissionDenied, ReadOnlyFilesystem, InvalidInput].contains(&it.kind()) => {
            Ok(())
        }
        synced => synced,
    }
}

/// The same, and every name on the way to it. Even a folder that was there already may have been
/// made by a process that did not live to sync it.
pub fn sync_path(folder: &Path) -> io::Result<()> {
    folder.canonicalize()?.ancestors().try_for_each(sync_folder)
}
