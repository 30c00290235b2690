//! Starts, shows and cancels undos, redos and purges.

use super::{
    GLANCE, Optional, Problem, check_names, filter::Keys, json, lookup::check_words, now_ms,
};
use crate::{Unreachable, api::Operator, cluster::Cluster, limits::ANSWER_WAIT};
use actix_web::web::{Data, Json, Path, ReqData};
use everzone_protocol::{
    history::{Inquiry, JobReport, Query, Report, Work},
    request::{Reply, Request},
};
use everzone_world::{
    Filter, Name, REWIND, ZoneId,
    mend::{JobId, REDO, UNDO},
};
use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{
    cmp::Reverse,
    time::{Duration, Instant},
};

/// Most dry runs end within this, and then their first answer is their last.
const PREVIEW_WAIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(25);

type Answer = super::Answer<json::Job>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(example = serde_json::json!({"filter": {"player": "ada", "since": "2h"}, "dry_run": true}))]
pub(super) struct Order {
    #[schemars(with = "Keys<[f64; 3]>")]
    filter: Query,
    /// Takes the same steps, and writes nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Redo {
    /// Takes the same steps, and writes nothing.
    dry_run: bool,
}

async fn read_filter(cluster: &Cluster, query: Query) -> Result<Filter, Problem> {
    if query.0.is_empty() {
        let advice = r#"the filter is empty; to select everything, send {"all": true}"#;
        return Err(Problem::bad_request(advice));
    }
    let now_ms = now_ms();
    let mut filter = query.filter(&cluster.map, now_ms).map_err(Problem::bad_request)?;
    if filter.since_ms.is_some_and(|since| since > now_ms) {
        let advice = "since is in the future; a time that ends in Z is UTC, and not local";
        return Err(Problem::bad_request(advice));
    }
    check_names(cluster, &mut filter).await.map(|()| filter)
}

fn no_job(id: impl std::fmt::Display) -> Problem {
    Problem::not_found(format!("there is no job {id}"))
}

/// The job, and its keeper.
fn read_id(cluster: &Cluster, text: &str) -> Result<(JobId, ZoneId), Problem> {
    let id = JobId(text.parse().map_err(|_| no_job(text))?);
    let keeper = id.keeper(&cluster.map).filter(|zone| zone.index() < cluster.map.count());
    Ok((id, keeper.ok_or_else(|| no_job(id))?))
}

async fn ask(cluster: &Cluster, zone: ZoneId, inquiry: Inquiry) -> Result<JobReport, Problem> {
    match (cluster.ask(zone, Request::History(inquiry.clone())).await?, inquiry) {
        (Reply::History(Report::Job(job)), _) => Ok(*job),
        (Reply::NotFound, Inquiry::Job(id) | Inquiry::Cancel(id)) => Err(no_job(id)),
        (Reply::NotFound, Inquiry::Start { work, .. }) if let Work::Redo(id) = *work => {
            Err(no_job(id))
        }
        (other, _) => Err(Problem::unexpected(&other)),
    }
}

async fn start(
    cluster: &Cluster,
    operator: Name,
    keeper: ZoneId,
    work: Work,
    dry_run: bool,
) -> Answer {
    let start = Inquiry::Start { operator, work: work.into(), dry_run };
    let mut job = ask(cluster, keeper, start).await?;
    let deadline = Instant::now() + PREVIEW_WAIT;
    while dry_run && !job.stage.is_over() && job.waiting.is_empty() && Instant::now() < deadline {
        tokio::time::sleep(POLL).await;
        job = ask(cluster, keeper, Inquiry::Job(job.id)).await.unwrap_or(job);
    }
    Ok(Json(json::job(&job)))
}

/// Any zone can keep a job, so one can be started while others are down.
async fn choose_keeper(cluster: &Cluster) -> ZoneId {
    for zone in cluster.map.zones() {
        let status = cluster.ask_once(zone, Request::Status, GLANCE).await;
        if matches!(status, Ok(Reply::Status(status)) if status.state == "running") {
            return zone;
        }
    }
    ZoneId(0)
}

pub(super) async fn undo(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    Json(order): Json<Order>,
) -> Answer {
    let filter = read_filter(&cluster, order.filter).await?;
    if let Some(cause) = filter.cause.filter(|cause| [UNDO, REDO, REWIND].contains(cause)) {
        let detail = format!("edits with the cause {cause} cannot be undone; redo reverses a job");
        return Err(Problem::refused(detail));
    }
    check_words(&cluster, &filter).await?;
    start(&cluster, by.name, choose_keeper(&cluster).await, Work::Undo(filter), order.dry_run).await
}

pub(super) async fn purge(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    Json(order): Json<Order>,
) -> Answer {
    let filter = read_filter(&cluster, order.filter).await?;
    check_words(&cluster, &filter).await?;
    start(&cluster, by.name, choose_keeper(&cluster).await, Work::Purge(filter), order.dry_run)
        .await
}

pub(super) async fn redo(
    cluster: Data<Cluster>,
    by: ReqData<Operator>,
    id: Path<String>,
    body: Optional<Redo>,
) -> Answer {
    let (id, keeper) = read_id(&cluster, &id)?;
    start(&cluster, by.name, keeper, Work::Redo(id), body.0.dry_run).await
}

pub(super) async fn show(cluster: Data<Cluster>, id: Path<String>) -> Answer {
    let (id, keeper) = read_id(&cluster, &id)?;
    Ok(Json(json::job(&ask(&cluster, keeper, Inquiry::Job(id)).await?)))
}

pub(super) async fn cancel(cluster: Data<Cluster>, id: Path<String>) -> Answer {
    let (id, keeper) = read_id(&cluster, &id)?;
    Ok(Json(json::job(&ask(&cluster, keeper, Inquiry::Cancel(id)).await?)))
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Jobs {
    /// Undos, redos and purges, newest first, without their `conflicts`.
    undos: Vec<json::Job>,
    /// Some zones did not answer.
    partial: bool,
    missing_zones: Vec<ZoneId>,
}

pub(super) async fn list(cluster: Data<Cluster>) -> Json<Jobs> {
    let ask = |zone| cluster.ask_once(zone, Request::History(Inquiry::Jobs), ANSWER_WAIT);
    let replies: Vec<Result<Reply, Unreachable>> = join_all(cluster.map.zones().map(ask)).await;
    let (mut jobs, mut missing) = (Vec::new(), Vec::new());
    for (zone, reply) in cluster.map.zones().zip(replies) {
        match reply {
            Ok(Reply::History(Report::Jobs(kept))) => jobs.extend(kept),
            _ => missing.push(zone),
        }
    }
    jobs.sort_by_key(|job| Reverse((job.started_ms, job.id)));
    let undos = jobs.iter().map(json::job).collect();
    Json(Jobs { undos, partial: !missing.is_empty(), missing_zones: missing })
}
