//! Runs a zone's matches, each under a supervisor of its own and in a folder of its own.
//!
//! They go on through their maker's restarts.

use super::{Fatal, Supervisor};
use everzone_protocol::transport::{self, Door, Incoming};
use everzone_world::ZoneId;
use futures_util::{
    FutureExt, StreamExt,
    future::{LocalBoxFuture, pending},
    stream::FuturesUnordered,
};
use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

const PREFIX: &str = "match_";

pub(crate) fn folder(data: &Path, id: ZoneId) -> PathBuf {
    data.join(format!("{PREFIX}{id}"))
}

/// The folder that has a zone's or a match's journal.
pub fn journal_folder(data: &Path, zone: ZoneId) -> PathBuf {
    if zone.is_match() { folder(data, zone) } else { data.into() }
}

/// The zone or match that a file or folder in the data folder belongs to.
pub fn owner_of_file(name: &str) -> Option<ZoneId> {
    everzone_journal::owner_of_file(name).or(of_folder(name))
}

fn of_folder(name: &str) -> Option<ZoneId> {
    name.strip_prefix(PREFIX)?.parse().ok().map(ZoneId)
}

/// The matches that have files here.
fn stored(data: &Path) -> io::Result<Vec<ZoneId>> {
    let id = |entry: fs::DirEntry| of_folder(entry.file_name().to_str()?);
    Ok(fs::read_dir(data)?.flatten().filter_map(id).collect())
}

async fn delete(folder: PathBuf) {
    let deleted =
        spawn_blocking(move || fs::remove_dir_all(&folder).map_err(|it| (folder, it))).await;
    if let Ok(Err((folder, error))) = deleted
        && error.kind() != io::ErrorKind::NotFound
    {
        tracing::warn!("cannot delete {}, whose match is over: {error}", folder.display());
    }
}

struct Child {
    door: Door,
    stop: CancellationToken,
    is_over: bool,
}

#[derive(Default)]
pub(super) struct Matches {
    children: BTreeMap<ZoneId, Child>,
    runs: FuturesUnordered<LocalBoxFuture<'static, (ZoneId, Result<(), Fatal>)>>,
}

impl Matches {
    /// Starts those that are not running, and stops and deletes any that are not listed.
    pub async fn reconcile(&mut self, maker: &Supervisor, running: BTreeMap<ZoneId, String>) {
        for (_, child) in self.children.iter_mut().filter(|(id, _)| !running.contains_key(id)) {
            child.is_over = true;
            child.stop.cancel();
        }
        for id in stored(&maker.data).unwrap_or_default() {
            let is_known = running.contains_key(&id) || self.children.contains_key(&id);
            if id.is_match() && id.maker() == maker.plan.zone && !is_known {
                delete(folder(&maker.data, id)).await;
            }
        }
        for (id, options) in running {
            if !self.children.contains_key(&id) {
                self.start(maker, id, &options);
            }
        }
    }

    fn start(&mut self, maker: &Supervisor, id: ZoneId, options: &str) {
        let ((door, calls), stop) = (transport::door(), CancellationToken::new());
        self.children.insert(id, Child { door, stop: stop.clone(), is_over: false });
        let child = maker.plan.of_match(id, options).map(|plan| Supervisor {
            plan,
            settings: maker.settings,
            data: folder(&maker.data, id),
            routes: maker.routes.clone(),
            door: calls,
        });
        let run = actix::spawn(async move {
            child.map_err(|fault| Fatal::Arena(id, fault))?.supervise(None, stop).await
        });
        self.runs.push(
            run.map(move |ended| (id, ended.unwrap_or(Err(Fatal::Panics(id))))).boxed_local(),
        );
    }

    /// A call to a match that is not running is dropped.
    pub fn put_through(&self, incoming: Incoming) {
        self.children.get(&incoming.callee).map(|child| child.door.try_send(incoming));
    }

    /// Waits for a match's supervisor to end.
    pub async fn next_end(&mut self) -> (ZoneId, Result<(), Fatal>) {
        match self.runs.next().await {
            Some(ended) => ended,
            None => pending().await,
        }
    }

    /// Forgets a match whose supervisor has ended, and deletes it if it is over.
    pub async fn clear_up(&mut self, data: &Path, id: ZoneId) {
        if self.children.remove(&id).is_some_and(|child| child.is_over) {
            delete(folder(data, id)).await;
        }
    }

    /// Stops them all, to go on at the next start.
    pub async fn stop(mut self, data: &Path) {
        self.children.values().for_each(|child| child.stop.cancel());
        while let Some((id, _)) = self.runs.next().await {
            self.clear_up(data, id).await;
        }
    }
}
