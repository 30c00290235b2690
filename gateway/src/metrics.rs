//! What this gateway counts of itself, over all its threads.

use prometheus::{
    HistogramVec, IntCounter, IntGauge, register_histogram_vec, register_int_counter,
    register_int_gauge,
};
use std::sync::LazyLock;

pub(crate) struct Metrics {
    pub sockets: IntGauge,
    pub sockets_opened: IntCounter,
    pub slow_sockets: IntCounter,
    pub sent_bytes: IntCounter,
    pub unread_bytes: IntGauge,
    /// By method, route and status.
    pub requests: HistogramVec,
}

pub(crate) static METRICS: LazyLock<Metrics> =
    LazyLock::new(|| register().expect("the names are well formed, and are registered once"));

fn register() -> prometheus::Result<Metrics> {
    Ok(Metrics {
        sockets: register_int_gauge!("everzone_sockets", "Open WebSockets.")?,
        sockets_opened: register_int_counter!(
            "everzone_sockets_opened_total",
            "WebSockets opened."
        )?,
        slow_sockets: register_int_counter!(
            "everzone_slow_sockets_total",
            "WebSockets closed because their client did not read."
        )?,
        sent_bytes: register_int_counter!(
            "everzone_sent_bytes_total",
            "Bytes written to WebSockets."
        )?,
        unread_bytes: register_int_gauge!(
            "everzone_unread_bytes",
            "Bytes that wait for WebSockets' clients to read them."
        )?,
        requests: register_histogram_vec!(
            "everzone_http_request_duration_seconds",
            "Time until an answer begins.",
            &["method", "route", "status"],
            vec![0.01, 0.05, 0.25, 1.0, 5.0]
        )?,
    })
}
