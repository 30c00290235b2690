//! Routes for orchestrators and Prometheus.

use super::{Open, Problem, Route, Viewer, get};
use crate::{cluster::Cluster, metrics::METRICS};
use actix_web::{Error, HttpResponse, dev::ServiceResponse, http::Method, web::Data};
use everzone_protocol::request::{Outage, Status};
use everzone_world::ZoneId;
use prometheus::{
    TEXT_FORMAT, TextEncoder,
    proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType},
};
use std::time::Instant;

/// A disk with less room is as good as full, though an idle zone has yet to find that out.
const FULL_BYTES: u64 = 1 << 20;

pub(super) fn routes() -> Vec<Route> {
    vec![
        get(Open, "/healthz", async || "ok\n", "Check liveness")
            .about("Succeeds while this gateway serves, whatever the zones do."),
        get(Open, "/readyz", ready, "Check readiness")
            .about("Succeeds while every zone ticks, can write, and is linked to every other.")
            .fails(503, "`detail` names a zone, and what is wrong with it"),
        get(Viewer, "/metrics", scrape, "Get the metrics").gives(
            200,
            Some("text/plain"),
            "In Prometheus's text format",
        ),
    ]
}

/// It is open to all, so it says little.
async fn ready(cluster: Data<Cluster>) -> Result<&'static str, Problem> {
    let zones: Vec<_> = cluster.map.zones().zip(cluster.statuses().await).collect();
    let unwell = zones.iter().find(|(_, status)| status.state != "running");
    let unlinked = || zones.iter().find(|(_, status)| !status.problems.is_empty());
    let is_full = |status: &Status| status.disk_free_bytes.is_some_and(|free| free < FULL_BYTES);
    let full = || zones.iter().find(|(_, status)| is_full(status));
    let Some((id, status)) = unwell.or_else(full).or_else(unlinked) else { return Ok("ready\n") };
    let what = match state(status) {
        "running" if is_full(status) => "is about to go down: its disk is full",
        "running" => "is not linked to all the others",
        "backlogged" => "is backlogged: its disk is not keeping up",
        "stale" => "is stale: its journal is an older copy, or has been replaced",
        "stalled" => "is down: its tick has stalled, or it is cut off",
        "unwritable" => "is down: its disk is full, or cannot be written",
        _ => "is down",
    };
    Err(Problem::unavailable(format!("zone {id} {what}")))
}

const STATES: [&str; 6] =
    ["running", "backlogged", "stale", "unreachable", "stalled", "unwritable"];

fn state(status: &Status) -> &str {
    match status.outage {
        None => &status.state,
        Some(Outage::Unreachable) => "unreachable",
        Some(Outage::Stalled) => "stalled",
        Some(Outage::Unwritable) => "unwritable",
    }
}

type Figure = (&'static str, &'static str, fn(&Status) -> f64);

/// Each is named after `everzone_zone_`.
const OF_A_ZONE: &[Figure] = &[
    ("restarts_total", "Starts that followed anything but a clean stop.", |it| it.restarts as _),
    ("busy_seconds_total", "Time spent playing ticks.", |it| it.busy_ms / 1e3),
    ("slow_ticks_total", "Ticks that took longer than their period.", |it| it.slow_ticks as _),
    ("tick_seconds", "The mean tick of the last second.", |it| it.tick_ms / 1e3),
    ("slowest_tick_seconds", "The longest tick of the last second.", |it| it.slowest_tick_ms / 1e3),
    ("players", "Players online.", |it| it.players as _),
    ("slots", "Slots for dynamic entities.", |it| it.slots as _),
    ("slots_used", "Slots taken, bones included.", |it| it.dynamic_entities as _),
    ("loaded_chunks", "Chunks in memory.", |it| it.loaded_chunks as _),
    ("scheduled_updates", "Timers that are waiting.", |it| it.scheduled_updates as _),
    ("tick_log_bytes", "The size of the last tick's log.", |it| it.bytes_per_tick as _),
    ("journal_lag_seconds", "How long an edit waits to be durable.", |it| it.journal_lag_ms / 1e3),
    ("journal_bytes", "The journal, with its write-ahead log.", |it| it.journal_bytes as _),
    ("journal_backlog", "Batches that are not yet durable.", |it| it.journal_backlog as _),
    ("disk_free_bytes", "Room left on the journal's disk.", |it| {
        it.disk_free_bytes.map_or(f64::NAN, |bytes| bytes as _)
    }),
    ("mail_backlog", "Letters that are not yet acknowledged.", |it| it.mail_backlog as _),
    ("link_problems", "Other zones that it is not linked to.", |it| it.problems.len() as _),
    ("quarantined_entities", "Entities whose updates kept failing.", |it| {
        it.quarantined.len() as _
    }),
    ("broken_slices", "Slices whose own code is failing.", |it| it.broken_slices.len() as _),
    ("recording_bytes", "What its recording holds.", |it| {
        it.recording.as_ref().map_or(0.0, |recording| recording.bytes as _)
    }),
];

type Sample = (Vec<(&'static str, String)>, f64);

/// A counter if its name ends in `_total`, and otherwise a gauge.
fn family(name: &str, help: &str, samples: impl IntoIterator<Item = Sample>) -> MetricFamily {
    let label = |(name, value): (&str, String)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value);
        pair
    };
    let metric = |(labels, value): Sample| {
        let mut metric = Metric::from_label(labels.into_iter().map(label).collect());
        let (mut counter, mut gauge) = (Counter::default(), Gauge::default());
        counter.set_value(value);
        gauge.set_value(value);
        metric.set_counter(counter);
        metric.set_gauge(gauge);
        metric
    };
    let mut family = MetricFamily::default();
    family.set_name(format!("everzone_{name}"));
    family.set_help(help.into());
    family.set_field_type(if name.ends_with("_total") {
        MetricType::COUNTER
    } else {
        MetricType::GAUGE
    });
    family.set_metric(samples.into_iter().map(metric).collect());
    family
}

/// A zone that is down has a state and no figures, since its last ones would look current.
/// Matches are summed, since each has a new id.
async fn scrape(cluster: Data<Cluster>) -> HttpResponse {
    let (statuses, (matches, _)) = tokio::join!(cluster.statuses(), cluster.matches());
    let zones = || cluster.map.zones().zip(&statuses);
    let zone = |id: ZoneId| ("zone", id.to_string());
    let states = zones().flat_map(|(id, status)| {
        STATES.map(|it| (vec![zone(id), ("state", it.into())], f64::from(it == state(status))))
    });
    let in_matches: usize = matches.values().map(|it| it.players.len()).sum();
    let mut families = vec![
        family("zone_state", "1 for the state that a zone is in.", states),
        family("matches", "Matches that are running.", [(vec![], matches.len() as f64)]),
        family(
            "match_players",
            "Players in matches, online or not.",
            [(vec![], in_matches as f64)],
        ),
    ];
    for (name, help, figure) in OF_A_ZONE {
        let answering = zones().filter(|(_, status)| status.outage.is_none());
        let samples = answering.map(|(id, status)| (vec![zone(id)], figure(status)));
        families.push(family(&format!("zone_{name}"), help, samples));
    }
    families.retain(|family| !family.get_metric().is_empty());
    families.extend(prometheus::gather());
    let text = TextEncoder.encode_to_string(&families).expect("each has a name and a sample");
    HttpResponse::Ok().content_type(TEXT_FORMAT).body(text)
}

/// Labels a request with its route's own method and path, so that no caller can add a series.
pub(super) async fn timed(
    method: Method,
    route: &str,
    answer: impl Future<Output = Result<ServiceResponse, Error>>,
) -> Result<ServiceResponse, Error> {
    let (requests, began) = (&METRICS.requests, Instant::now());
    let answer = answer.await;
    let status =
        answer.as_ref().map_or_else(|it| it.as_response_error().status_code(), |it| it.status());
    let series = requests.with_label_values(&[method.as_str(), route, status.as_str()]);
    series.observe(began.elapsed().as_secs_f64());
    answer
}
