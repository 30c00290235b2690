//! What a drill did and found.

use super::{cluster::Fault, footprint::Footprint};
use crate::operator::{table, text};
use everzone_client::bots::Report;
use serde::Serialize;
use serde_json::Value;
use std::{collections::BTreeMap, fmt, time::Duration};

/// Findings that are printed. `--json` has them all.
const FINDINGS: usize = 20;
/// Rows in the table of footprints.
const PERIODS: usize = 10;

/// In milliseconds.
#[derive(Clone, Copy, Serialize)]
pub(super) struct Times {
    count: usize,
    p50: u128,
    p99: u128,
    max: u128,
}

impl Times {
    pub fn of(mut times: Vec<Duration>) -> Option<Self> {
        times.sort();
        let count = times.len();
        let ms = |percent: usize| {
            Some(times.get((count * percent).div_ceil(100).checked_sub(1)?)?.as_millis())
        };
        Some(Self { count, p50: ms(50)?, p99: ms(99)?, max: ms(100)? })
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { count, p50, p99, max } = self;
        write!(f, "p50 {p50} ms, p99 {p99} ms, max {max} ms, of {count}")
    }
}

#[derive(Default, Serialize)]
pub(super) struct Verdict {
    pub passed: bool,
    pub findings: Vec<String>,
    pub seed: u64,
    /// That the faults went on.
    pub seconds: u64,
    pub faults: BTreeMap<Fault, u64>,
    pub bots: Report,
    pub teleports: u64,
    pub recordings: u64,
    pub undos: usize,
    /// In history.
    pub edits: u64,
    pub crossings: u64,
    /// Values that bots were shown, and that were looked for in history.
    pub shown: usize,
    /// Blocks and entities that were compared with their last edits.
    pub compared: usize,
    pub totals: Value,
    pub restart_to_first_ack_ms: Option<Times>,
    pub mended_to_ready_ms: Option<Times>,
    /// The most in each minute, counting from 1.
    pub footprints: BTreeMap<u64, Footprint>,
}

impl Verdict {
    pub fn count(&self, fault: Fault) -> u64 {
        self.faults.get(&fault).copied().unwrap_or(0)
    }

    pub fn note(&mut self, since_start: Duration, footprint: Option<Footprint>) {
        if let Some(footprint) = footprint {
            let most = self.footprints.entry(since_start.as_secs() / 60 + 1).or_default();
            *most = most.max(footprint);
        }
    }

    fn footprint_table(&self) -> String {
        let minutes = Vec::from_iter(&self.footprints);
        let row = |period: &[(&u64, &Footprint)]| {
            let most = period.iter().fold(Footprint::default(), |most, it| most.max(*it.1));
            let mib = |bytes| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
            let (minute, handles) =
                (period[period.len() - 1].0.to_string(), most.handles.to_string());
            [minute, mib(most.memory_bytes), handles, mib(most.wal_bytes), mib(most.journal_bytes)]
        };
        let periods = minutes.chunks(minutes.len().div_ceil(PERIODS));
        table(["to minute", "memory", "handles", "wal", "journals"], periods.map(row))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self {
            seed,
            seconds,
            teleports,
            recordings,
            undos,
            edits,
            crossings,
            shown,
            compared,
            ..
        } = self;
        let Report { joined, acked, refused, reconnects, .. } = &self.bots;
        let faults = self.faults.iter().map(|(fault, count)| format!("{} {count}", fault.name()));
        let totals = self.totals.as_object().into_iter().flatten();
        let totals = Vec::from_iter(totals.map(|(item, count)| format!("{} {item}", text(count))));
        writeln!(
            f,
            "faults     {} in {seconds} s, by seed {seed}",
            Vec::from_iter(faults).join(", ")
        )?;
        writeln!(
            f,
            "bots       {joined}, with {acked} acks, {refused} refusals and {reconnects} reconnections"
        )?;
        writeln!(
            f,
            "operator   {teleports} teleports, {recordings} recordings, {undos} undos and redos"
        )?;
        writeln!(
            f,
            "audited    {edits} edits with {crossings} crossings, {shown} values shown, {compared} blocks and entities"
        )?;
        if !totals.is_empty() {
            writeln!(f, "items      {}", totals.join(", "))?;
        }
        if let Some(times) = self.restart_to_first_ack_ms {
            writeln!(f, "first ack  {times} restarts of a killed zone")?;
        }
        if let Some(times) = self.mended_to_ready_ms {
            writeln!(f, "ready      {times} rounds")?;
        }
        if self.footprints.len() > 2 {
            write!(f, "\n{}", self.footprint_table())?;
        }
        if self.passed {
            return write!(f, "\nPASSED: nothing acknowledged was lost, repeated or doubled");
        }
        write!(f, "\nFAILED")?;
        self.findings
            .iter()
            .take(FINDINGS)
            .try_for_each(|finding| write!(f, "\n  {}", text(&finding.as_str().into())))?;
        match self.findings.len().saturating_sub(FINDINGS) {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more, which --json lists"),
        }
    }
}
