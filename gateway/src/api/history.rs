//! Routes about history and undo.

mod filter;
mod jobs;
mod json;
mod lookup;

use super::{Admin, Answer, Moderator, Optional, Problem, Route, Viewer, get, post, text};
use crate::cluster::Cluster;
use everzone_protocol::request::{Reply, Request};
use everzone_world::{Author, Filter};
use std::time::{Duration, SystemTime};

/// How long a zone may take over a question that can go unanswered.
const GLANCE: Duration = Duration::from_secs(1);

pub(super) fn routes() -> Vec<Route> {
    let (job, no_player) =
        ("Answers once the job is durable. Poll it until it is over.", "There is no such player");
    vec![
        get(Viewer, "/api/history", lookup::page, "Look up history")
            .about("A page of the edits that match every key given, newest first.")
            .fails(404, no_player),
        get(Viewer, "/api/undos", jobs::list, "List the jobs"),
        post(Moderator, "/api/undos", jobs::undo, "Undo edits").about(job).fails(404, no_player),
        get(Viewer, "/api/undos/{id}", jobs::show, "Get a job"),
        post(Moderator, "/api/undos/{id}/redo", jobs::redo, "Reverse a job")
            .about("Starts a job that reverses an undo or a redo. Asked again, it gives the same."),
        post(Moderator, "/api/undos/{id}/cancel", jobs::cancel, "Cancel a job"),
        post(Admin, "/api/purges", jobs::purge, "Purge edits").about(job).fails(404, no_player),
    ]
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Refuses a player or an item that the world does not know, since that is more likely a slip
/// than a question. With a zone down it cannot be sure, and lets the filter match nothing.
async fn check_names(cluster: &Cluster, filter: &mut Filter) -> Result<(), Problem> {
    if let Some(Author::Player(account)) = filter.author {
        let home = cluster.map.home(account);
        match cluster.ask_once(home, Request::Find(account), GLANCE).await {
            Ok(Reply::NotFound) => {
                return Err(Problem::not_found(format!("there is no player {account}")));
            }
            // History knows a player by their first name.
            Ok(Reply::Alias(first)) => filter.author = Some(Author::Player(first)),
            _ => {}
        }
    }
    match filter.item {
        Some(item) => lookup::check_item(cluster, item).await,
        None => Ok(()),
    }
}
