//! Routes about history and undo.

mod jobs;
mod json;
mod lookup;

use super::{Problem, get, post, resource};
use crate::cluster::Cluster;
use actix_web::{Resource, http::Method, web};
use everzone_protocol::request::{Reply, Request};
use everzone_world::{Author, Filter};
use std::time::{Duration, SystemTime};

/// How long a zone may take over a question that can go unanswered.
const GLANCE: Duration = Duration::from_secs(1);

/// Relative to `/api`.
pub(super) fn routes() -> Vec<Resource> {
    vec![
        get("/history", web::to(lookup::page)),
        resource(
            "/undos",
            [(Method::GET, web::to(jobs::list)), (Method::POST, web::to(jobs::undo))],
        ),
        get("/undos/{id}", web::to(jobs::show)),
        post("/undos/{id}/redo", web::to(jobs::redo)),
        post("/undos/{id}/cancel", web::to(jobs::cancel)),
        post("/purges", web::to(jobs::purge)),
    ]
}

fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Refuses a player or an item that the world does not know, since that is more likely a slip
/// than a question. With a zone down it cannot be sure, and lets the filter match nothing.
async fn check_names(cluster: &Cluster, filter: &Filter) -> Result<(), Problem> {
    if let Some(Author::Player(account)) = filter.author {
        let home = cluster.map.home(account);
        if let Ok(Reply::NotFound) = cluster.ask_once(home, Request::Find(account), GLANCE).await {
            return Err(Problem::not_found(format!("there is no player {account}")));
        }
    }
    match filter.item {
        Some(item) => lookup::check_item(cluster, item).await,
        None => Ok(()),
    }
}
