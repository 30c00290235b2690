//! The course of a drill: bots gather, faults come in rounds, and the world is audited.

use super::{
    Options, audit,
    chores::Chores,
    cluster::{Cluster, Fault, Process},
    ledger::{SharedLedger, Witness},
    record::LAG,
    verdict::{Times, Verdict},
};
use crate::operator::Remote;
use anyhow::{Context, Result, ensure};
use everzone_client::bots;
use fastrand::Rng;
use std::{
    thread::{self, sleep},
    time::{Duration, Instant, SystemTime},
};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// For a call that may have gone to a gateway which is paused or cut off.
const CALL_PATIENCE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);

struct Drill<'a> {
    options: &'a Options,
    cluster: &'a mut dyn Cluster,
    ledger: &'a SharedLedger,
    processes: Vec<Process>,
    /// Those that are not spared.
    victims: Vec<usize>,
    gateways: Vec<Remote>,
    random: Rng,
    /// A tick's period, once the cluster has said.
    tick: Duration,
    started: Instant,
    /// From each round's last mending until every gateway was ready.
    to_ready: Vec<Duration>,
    verdict: Verdict,
}

/// An error is a drill that could not be run. All that goes wrong later is a finding.
pub(super) fn run(
    options: &Options,
    cluster: &mut dyn Cluster,
    play: bots::Options,
    witnesses: Vec<Witness>,
    ledger: &SharedLedger,
    stop: &CancellationToken,
) -> Result<Verdict> {
    let (url, token) = (play.url.clone(), cluster.token());
    let mut drill = Drill::new(options, cluster, ledger);
    drill.wait_until_ready()?;
    let operator = Remote::with_patience(&url, &token, CALL_PATIENCE);
    let mut chores = Chores::new(operator, ledger, drill.random.fork())?;
    drill.tick = chores.tick();

    let (runtime, over, mut witnesses) =
        (Handle::current(), CancellationToken::new(), witnesses.into_iter());
    let witness = move |_| witnesses.next().expect("each seat has its bot");
    let playing = runtime.spawn(bots::run_until(play, witness, over.clone().cancelled_owned()));
    drill.gather(&chores, stop)?;
    let survived = thread::scope(|scope| {
        let _ends_chores_and_play = over.drop_guard_ref();
        scope.spawn(|| chores.work(options.undos, &over));
        drill.storm(stop)
    });
    drill.verdict.seconds = drill.started.elapsed().as_secs();
    let (report, mut bots) = runtime.block_on(playing).context("a bot panicked")?;
    let ended =
        report.ended_early.iter().map(|(why, count)| format!("{count} bots were cut off: {why}"));
    let unanswered = report.unanswered;
    drill.verdict.findings.extend(ended);
    drill
        .verdict
        .findings
        .extend((unanswered > 0).then(|| format!("{unanswered} actions were never answered")));
    // A cluster that did not recover may still answer, and show why.
    let audited = drill.audit(&mut chores, &mut bots, &url);
    for error in [survived.err(), audited.err()].into_iter().flatten() {
        drill.verdict.findings.extend(format!("{error:#}").lines().map(String::from));
    }

    let Drill { mut verdict, to_ready, .. } = drill;
    (verdict.teleports, verdict.recordings) = (ledger.lock().teleports, chores.recordings);
    (verdict.edits, verdict.crossings) = (chores.record.edits, chores.record.crossings);
    (verdict.undos, verdict.bots) = (chores.jobs.len(), report);
    verdict.restart_to_first_ack_ms = Times::of(ledger.lock().first_acks.clone());
    verdict.mended_to_ready_ms = Times::of(to_ready);
    if verdict.faults.is_empty() {
        verdict.findings.push("no fault was struck, so the drill shows nothing".into());
    } else if verdict.bots.acked == 0 {
        let advice = "Give the game bots that act, with App::bots";
        verdict
            .findings
            .push(format!("no action was acknowledged, so the drill shows nothing. {advice}"));
    }
    verdict.passed = verdict.findings.is_empty();
    Ok(verdict)
}

impl<'a> Drill<'a> {
    fn new(options: &'a Options, cluster: &'a mut dyn Cluster, ledger: &'a SharedLedger) -> Self {
        let processes = cluster.processes();
        let is_victim = |&it: &usize| !options.spare.contains(&processes[it].name);
        let victims = (0..processes.len()).filter(is_victim).collect();
        let remote = |at| Remote::with_patience(&format!("{at}"), &cluster.token(), CALL_PATIENCE);
        let gateways = processes.iter().filter_map(|it| it.gateway).map(remote).collect();
        Self {
            options,
            cluster,
            ledger,
            processes,
            victims,
            gateways,
            random: Rng::with_seed(options.seed),
            tick: Duration::MAX,
            started: Instant::now(),
            to_ready: Vec::new(),
            verdict: Verdict { seed: options.seed, ..Verdict::default() },
        }
    }

    /// Tries until it succeeds, a process ends by itself, or patience runs out.
    fn patiently<T>(&mut self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let (start, mut looked) = (Instant::now(), Instant::now());
        loop {
            let error = match attempt() {
                Ok(done) => return Ok(done),
                Err(error) => error,
            };
            if looked.elapsed() > Duration::from_secs(1) {
                self.cluster.check_alive()?;
                looked = Instant::now();
            }
            let patience = self.options.patience;
            ensure!(start.elapsed() < patience, "after {patience:?}, {error:#}");
            sleep(POLL);
        }
    }

    fn wait_until_ready(&mut self) -> Result<()> {
        let gateways = self.gateways.clone();
        self.patiently(|| gateways.iter().try_for_each(|it| it.download("/readyz", []).map(drop)))
    }

    fn wait_for_answers(&mut self) -> Result<()> {
        let ledger = self.ledger;
        let asked = Vec::from_iter(ledger.lock().pages.iter().map(|page| page.asked));
        self.patiently(|| {
            for (page, &asked) in ledger.lock().pages.iter().zip(&asked) {
                let next = page.answers.len() + 1;
                ensure!(next > asked, "action {next} of {} has no answer", page.name);
            }
            Ok(())
        })
    }

    /// Brings every bot to a border.
    fn gather(&mut self, chores: &Chores, stop: &CancellationToken) -> Result<()> {
        let (mut left, seed) = (Vec::from_iter(0..self.options.bots.into()), self.options.seed);
        eprintln!("{:7.1} s  gather {} bots", 0.0, left.len());
        self.patiently(|| {
            let bring = |&mut bot: &mut usize| {
                let brought =
                    (!stop.is_cancelled()).then(|| chores.teleport(bot, seed ^ bot as u64));
                Ok(Vec::from_iter(brought.and_then(Result::err).map(|error| (bot, error))))
            };
            let errors: Vec<_>;
            (left, errors) = audit::in_parallel(&mut left, bring)?.into_iter().unzip();
            errors.into_iter().next().map_or(Ok(()), Err)
        })
    }

    fn dither(&mut self, ms: std::ops::Range<u64>) {
        sleep(Duration::from_millis(self.random.u64(ms)));
    }

    /// A commit takes a fiftieth of a tick or less, so a fault at a random moment would seldom meet
    /// one. Ticks begin on multiples of their period.
    fn aim_at_a_commit(&mut self) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let (period, into_tick) =
            (self.tick.as_nanos(), Duration::from_micros(self.random.u64(..4000)));
        sleep(Duration::from_nanos((period - now % period) as u64) + into_tick);
    }

    fn storm(&mut self, stop: &CancellationToken) -> Result<()> {
        self.started = Instant::now();
        let Options { duration, kills, faults, .. } = self.options;
        while self.started.elapsed() < *duration
            && kills.is_none_or(|kills| self.verdict.count(Fault::Kill) < kills)
            && !stop.is_cancelled()
        {
            self.dither(0..1000);
            // Mostly one victim, and now and then any number.
            let count =
                if self.random.u8(..3) > 0 { 1 } else { self.random.usize(1..=self.victims.len()) };
            self.random.shuffle(&mut self.victims);
            let victims = self.victims[..count].iter();
            let blows =
                Vec::from_iter(victims.map(|&it| (it, faults[self.random.usize(..faults.len())])));
            self.round(&blows)?;
        }
        // So that the audit reads what was on disk.
        if faults.contains(&Fault::Kill) {
            self.round(&Vec::from_iter(self.victims.iter().map(|&it| (it, Fault::Kill))))?;
        }
        Ok(())
    }

    fn round(&mut self, blows: &[(usize, Fault)]) -> Result<()> {
        let told = blows
            .iter()
            .map(|&(it, fault)| format!("{} {}", fault.name(), self.processes[it].name));
        eprintln!(
            "{:7.1} s  {}",
            self.started.elapsed().as_secs_f64(),
            Vec::from_iter(told).join(", ")
        );
        // Half of the pauses and cuts outlast the silence that ends a link.
        let is_silent = blows.iter().any(|(_, fault)| matches!(fault, Fault::Pause | Fault::Cut));
        let held_ms = if is_silent && self.random.bool() { 5000..7000 } else { 200..600 };
        self.strike_and_mend(blows, held_ms)?;
        // A kill in four is followed by another, during the recovery.
        let again =
            blows.iter().filter(|(_, fault)| *fault == Fault::Kill && self.random.u8(..4) == 0);
        let again = Vec::from_iter(again.copied());
        if !again.is_empty() {
            self.dither(0..150);
            self.strike_and_mend(&again, 200..201)?;
        }

        let mended = Instant::now();
        self.wait_until_ready()?;
        self.to_ready.push(mended.elapsed());
        self.wait_for_answers()?;
        self.ledger.lock().restarted.clear();
        self.verdict.note(self.started.elapsed(), self.cluster.footprint());
        self.cluster.check_alive()
    }

    /// Mends all that it tried to strike, whatever fails.
    fn strike_and_mend(
        &mut self,
        blows: &[(usize, Fault)],
        held_ms: std::ops::Range<u64>,
    ) -> Result<()> {
        self.ledger.lock().restarted.clear();
        let mut results = Vec::new();
        for &(victim, fault) in blows {
            if self.random.bool() {
                self.aim_at_a_commit();
            }
            results.push(self.cluster.strike(victim, fault));
            *self.verdict.faults.entry(fault).or_default() += 1;
            self.dither(0..50);
        }
        self.dither(held_ms);
        // An ack would also wait for any other fault to be mended.
        let is_timed = blows
            .iter()
            .all(|&(it, fault)| fault == Fault::Kill && self.processes[it].zone.is_some());
        for &(victim, fault) in blows {
            let zone = self.processes[victim].zone.filter(|_| is_timed);
            self.ledger.lock().restarted.extend(zone.map(|zone| (zone, Instant::now())));
            results.push(self.cluster.mend(victim, fault));
        }
        results.into_iter().collect()
    }

    fn audit(&mut self, chores: &mut Chores, bots: &mut [Witness], url: &str) -> Result<()> {
        eprintln!("{:7.1} s  audit", self.started.elapsed().as_secs_f64());
        let (token, ledger) = (self.cluster.token(), self.ledger);
        let remote = &Remote::new(url, &token);
        self.patiently(|| chores.end_recording())?;
        self.patiently(|| chores.see_job_out())?;
        let record = &mut chores.record;
        sleep(LAG);
        self.patiently(|| record.catch_up(remote))?;
        let (edits, differences) = (record.edits, audit::history_against_world(record, remote)?);
        // The world may play on by itself, so what has been edited since is left out.
        sleep(LAG);
        self.patiently(|| record.catch_up(remote))?;
        let is_settled = |holder: &_| record.present[holder].0 <= edits;
        self.verdict.compared = record.present.keys().filter(|it| is_settled(it)).count();

        let left =
            self.patiently(|| record.count_again(remote))?.filter(|&left| left != record.edits);
        let findings = &mut self.verdict.findings;
        findings.extend(
            left.map(|left| format!("history had {} edits, and now has {left}", record.edits)),
        );
        findings.extend(differences.into_iter().filter(|it| is_settled(&it.0)).map(|it| it.1));
        findings.extend([&record.breaks, &chores.failed_jobs].into_iter().flatten().cloned());
        for page in &ledger.lock().pages {
            findings.extend(audit::ledger_against_history(page, record));
            self.verdict.shown += page.shown.values().map(Vec::len).sum::<usize>();
        }
        self.verdict.totals = audit::journals(url, &token)?;
        let is_answered = ledger.lock().pages.iter().all(|page| page.answers.len() == page.asked);
        if is_answered && !self.options.undos {
            self.verdict.findings.extend(audit::bots_against_world(bots, remote)?);
        }
        Ok(())
    }
}
