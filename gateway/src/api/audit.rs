//! The audit log: noting what operators do, and reading it back.

use super::{Answer, Moderator, Operator, Problem, Route, access::identify, get, text::Time};
use crate::{
    cluster::Cluster,
    limits::{AUDIT_BACKLOG, AUDIT_TEXT_BYTES, AUDIT_WAIT, BODY_BYTES, UPLOAD_STALL},
    visitors::Visitors,
};
use actix_web::{
    Error, HttpMessage,
    body::BoxBody,
    dev::{Payload, ServiceRequest, ServiceResponse},
    http::StatusCode,
    middleware::Next,
    rt::spawn,
    web::{Data, Json, Query},
};
use bytes::BytesMut;
use everzone_protocol::{
    access::{Deed, DeedId, KEEPER, Petition, Ruling},
    request::{Reply, Request},
};
use everzone_world::Name;
use futures_util::{StreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::{
    net::IpAddr,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};
use tokio::{
    sync::mpsc,
    time::{sleep, timeout},
};

const RETRY: Duration = Duration::from_millis(100);
/// Entries on a page, unless fewer or more are asked for, and at the most.
const PAGE: usize = 100;
const LONGEST_PAGE: usize = 1000;

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Moderator, "/api/audit", page, "Read the audit log")
            .about("Every request but a GET that an operator's role allowed, newest first."),
    ]
}

pub(crate) struct Audit {
    cluster: Data<Cluster>,
    /// What zone 0 has yet to take.
    backlog: mpsc::Sender<(DeedId, Deed)>,
}

/// Returns whether they are durable.
async fn note(cluster: &Cluster, deeds: &[(DeedId, Deed)]) -> bool {
    let request = Request::Access(Petition::Note(deeds.into()));
    cluster.ask_once(KEEPER, request, AUDIT_WAIT).await == Ok(Reply::Done)
}

fn new_id() -> DeedId {
    static SERIALS: LazyLock<AtomicU64> =
        LazyLock::new(|| (getrandom::u64().expect("the system has randomness") >> 1).into());
    let time_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64;
    DeedId { time_ms, serial: SERIALS.fetch_add(1, Relaxed) }
}

/// As much of the start as is text, and is kept.
fn excerpt(bytes: &[u8]) -> String {
    let mut chunks = bytes[..bytes.len().min(AUDIT_TEXT_BYTES)].utf8_chunks();
    chunks.next().map_or("", |it| it.valid()).into()
}

/// Reads a JSON body whole, or the start of an upload, and leaves all of it to be read again.
async fn peek(request: &mut ServiceRequest) -> Result<String, Error> {
    let stalled = |_| {
        Problem::new(StatusCode::REQUEST_TIMEOUT, format!("no body came within {UPLOAD_STALL:?}"))
    };
    let (mut rest, mut start) = (request.take_payload().fuse(), BytesMut::new());
    while start.len() <= BODY_BYTES
        && let Some(piece) = timeout(UPLOAD_STALL, rest.next()).await.map_err(stalled)?
    {
        start.extend_from_slice(&piece.map_err(|it| Problem::bad_request(it.to_string()))?);
    }
    // Compact, so that padding cannot hide what was asked.
    let json = serde_json::from_slice::<serde_json::Value>(&start).map(|it| it.to_string());
    let text = excerpt(json.as_ref().map_or(&start[..], |it| it.as_bytes()));
    let payload = stream::iter([Ok(start.freeze())]).chain(rest).boxed_local();
    request.set_payload(Payload::Stream { payload });
    Ok(text)
}

impl Audit {
    pub fn start(cluster: Data<Cluster>) -> Self {
        let ((backlog, mut waiting), zones) = (mpsc::channel(AUDIT_BACKLOG), cluster.clone());
        spawn(async move {
            let mut deeds = Vec::new();
            while waiting.recv_many(&mut deeds, PAGE).await > 0 {
                while !note(&zones, &deeds).await {
                    sleep(RETRY).await;
                }
                deeds.clear();
            }
        });
        Self { cluster, backlog }
    }

    /// Notes a request while it is served, so that both are durable by its answer.
    pub(super) async fn witness(
        &self,
        Operator { name: operator, .. }: Operator,
        mut request: ServiceRequest,
        next: Next<BoxBody>,
    ) -> Result<ServiceResponse, Error> {
        let visitors = request.app_data::<Data<Visitors>>().expect("the server counts visitors");
        let address = visitors.address(request.request())?;
        let (method, body) = (request.method().to_string(), peek(&mut request).await?);
        // The token may have been revoked while the body came.
        identify(&request).await?;
        let path = excerpt(request.uri().path_and_query().map_or("", |it| it.as_str()).as_bytes());
        let place = self.backlog.clone().try_reserve_owned().map_err(|_| {
            Problem::unavailable("too many entries are waiting for the audit log in zone 0")
        })?;
        tracing::info!(%operator, %address, body, "{method} {path}");
        let (id, deed) = (new_id(), Deed { operator, address, method, path, body, status: None });

        let asked = [(id, deed.clone())];
        let (_, response) = tokio::join!(biased; note(&self.cluster, &asked), next.call(request));
        let status = response
            .as_ref()
            .map_or_else(|it| it.as_response_error().status_code(), |it| it.status());
        let (cluster, answered) =
            (self.cluster.clone(), [(id, Deed { status: Some(status.as_u16()), ..deed })]);
        spawn(async move {
            if !note(&cluster, &answered).await {
                let [entry] = answered;
                place.send(entry);
            }
        });
        response
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wanted {
    /// Only what this operator did.
    operator: Option<Name>,
    /// Entries on the page: 100 unless given. More than 1,000 counts as 1,000.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// The `next` of the page before.
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct AuditPage {
    entries: Vec<AuditEntry>,
    /// The cursor for older entries, if there are any.
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct AuditEntry {
    time: Time,
    operator: Name,
    address: IpAddr,
    method: String,
    path: String,
    /// Its first 512 bytes, as far as they are text. JSON is made compact first.
    body: String,
    /// Of the answer. Null while there is none, or if the gateway stopped first.
    status: Option<u16>,
}

fn read_cursor(text: &str) -> Option<DeedId> {
    let (time_ms, serial) = text.split_once('-')?;
    Some(DeedId { time_ms: time_ms.parse().ok()?, serial: serial.parse().ok()? })
}

async fn page(cluster: Data<Cluster>, Query(wanted): Query<Wanted>) -> Answer<AuditPage> {
    let unread = || Problem::bad_request("the cursor is not the `next` of a page");
    let before = wanted.cursor.map(|it| read_cursor(&it).ok_or_else(unread)).transpose()?;
    let limit = wanted.limit.unwrap_or(PAGE).min(LONGEST_PAGE);
    if limit == 0 {
        return Err(Problem::bad_request("a limit must be at least 1"));
    }
    let petition = Petition::Deeds { before, operator: wanted.operator, limit: limit + 1 };
    let deeds = match cluster.ask(KEEPER, Request::Access(petition)).await? {
        Reply::Access(Ruling::Deeds(deeds)) => deeds,
        other => return Err(Problem::unexpected(&other)),
    };
    let last = deeds.get(limit).map(|_| deeds[limit - 1].0);
    let entries = deeds.into_iter().take(limit).map(|(id, deed)| {
        let Deed { operator, address, method, path, body, status } = deed;
        AuditEntry { time: Time::at(id.time_ms), operator, address, method, path, body, status }
    });
    let next = last.map(|DeedId { time_ms, serial }| format!("{time_ms}-{serial}"));
    Ok(Json(AuditPage { entries: entries.collect(), next }))
}
