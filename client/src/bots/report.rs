//! What a run of bots measured.

use crate::{Answer, Traffic};
use hdrhistogram::Histogram;
use serde::Serialize;
use std::{collections::BTreeMap, fmt, time::Duration};

/// How a run went.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// Bots that were welcomed.
    pub joined: u64,
    /// Bots that never played, by reason.
    pub failed_joins: BTreeMap<String, u64>,
    /// Bots whose session ended before the run did, by reason.
    pub ended_early: BTreeMap<String, u64>,
    /// Actions that were applied.
    pub acked: u64,
    /// Actions that the game refused.
    pub refused: u64,
    /// Actions that had no answer when the run ended.
    pub unanswered: u64,
    /// Over all bots.
    pub reconnects: u64,
    /// From action to ack. None if nothing was acknowledged.
    pub ack_ms: Option<Latency>,
    /// Over all bots.
    pub bytes_received: u64,
}

/// Milliseconds, to three significant figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Latency {
    pub p50: f64,
    pub p99: f64,
    /// The slowest.
    pub max: f64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "joined       {}", self.joined)?;
        for (reason, count) in &self.failed_joins {
            writeln!(f, "not joined   {count}: {reason}")?;
        }
        for (reason, count) in &self.ended_early {
            writeln!(f, "ended early  {count}: {reason}")?;
        }
        writeln!(f, "acked        {}", self.acked)?;
        writeln!(f, "refused      {}", self.refused)?;
        writeln!(f, "unanswered   {}", self.unanswered)?;
        writeln!(f, "reconnects   {}", self.reconnects)?;
        if let Some(Latency { p50, p99, max }) = self.ack_ms {
            writeln!(f, "time to ack  p50 {p50:.1} ms, p99 {p99:.1} ms, max {max:.1} ms")?;
        }
        write!(f, "received     {} bytes", self.bytes_received)
    }
}

/// A report in the making.
pub(super) struct Tally {
    report: Report,
    ack_micros: Histogram<u64>,
}

impl Default for Tally {
    fn default() -> Self {
        let ack_micros = Histogram::new(3).expect("three figures are supported");
        Self { report: Report::default(), ack_micros }
    }
}

impl Tally {
    pub fn failed_to_join(&mut self, reason: String) {
        *self.report.failed_joins.entry(reason).or_default() += 1;
    }

    pub fn played(&mut self, traffic: Traffic, ended_early: Option<String>) {
        self.report.joined += 1;
        self.report.reconnects += traffic.connections - 1;
        self.report.bytes_received += traffic.bytes_received;
        if let Some(reason) = ended_early {
            *self.report.ended_early.entry(reason).or_default() += 1;
        }
    }

    pub fn answered(&mut self, answer: &Option<Answer>, took: Duration) {
        match answer {
            Some(Ok(_)) => {
                self.report.acked += 1;
                self.ack_micros.record(took.as_micros() as u64).expect("the histogram grows");
            }
            Some(Err(_)) => self.report.refused += 1,
            None => self.report.unanswered += 1,
        }
    }

    pub fn report(&self) -> Report {
        let ms = |quantile| self.ack_micros.value_at_quantile(quantile) as f64 / 1000.0;
        let latency = Latency { p50: ms(0.5), p99: ms(0.99), max: ms(1.0) };
        Report { ack_ms: (self.report.acked > 0).then_some(latency), ..self.report.clone() }
    }
}
