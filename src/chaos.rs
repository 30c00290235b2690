//! The `chaos` command: a fault drill, with an audit and a verdict.

mod audit;
mod chores;
mod cluster;
mod docker;
mod drill;
mod footprint;
mod ledger;
mod local;
mod programs;
mod record;
mod relay;
mod verdict;

pub(crate) use local::tether;

use crate::{app::Bots, config::Config, processes::stop_signal};
use anyhow::{Result, bail, ensure};
use clap::{Args, value_parser};
use cluster::{Cluster, Fault, Process};
use docker::Docker;
use everzone_client::bots::{self, Purpose};
use everzone_protocol::duration;
use ledger::{Ledger, Witness};
use local::Local;
use std::time::Duration;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

/// Between a bot's decisions.
const THINK: Duration = Duration::from_millis(100);

#[derive(Args)]
pub(crate) struct Options {
    /// Drills this running Compose project, whose world keeps the bots and their edits
    /// [default: local processes, on a new world in a temporary folder]
    #[arg(long, value_name = "PROJECT")]
    compose: Option<String>,
    /// Chooses the faults, their victims and their moments, and seeds the bots
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long faults go on, such as 60s or 30m
    #[arg(long, default_value = "60s", value_parser = duration)]
    duration: Duration,
    /// Ends sooner, after this many kills
    #[arg(long, value_name = "N")]
    kills: Option<u64>,
    #[arg(
        long,
        value_name = "FAULT,…",
        value_delimiter = ',',
        default_value = "kill,stop,pause,cut"
    )]
    faults: Vec<Fault>,
    /// Leaves these alone, such as zone-0,gateway
    #[arg(long, value_name = "PROCESS,…", value_delimiter = ',')]
    spare: Vec<String>,
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = value_parser!(u16).range(1..=1000))]
    bots: u16,
    /// Local gateways to start
    #[arg(long, value_name = "N", default_value_t = 2, conflicts_with = "compose", value_parser = value_parser!(u32).range(1..=8))]
    gateways: u32,
    /// Also undoes and redoes bots' work. The bots' own audits are then left out
    #[arg(long)]
    undos: bool,
    /// The longest that a recovery may take
    #[arg(long, default_value = "60s", value_parser = duration)]
    patience: Duration,
    /// Prints the verdict as JSON
    #[arg(long)]
    json: bool,
}

/// SIGINT, SIGTERM, or a terminal that has closed.
fn any_signal() -> Result<impl Future<Output = ()>> {
    let stop = stop_signal()?;
    #[cfg(unix)]
    let stop = {
        let mut hang_up = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::hangup())?;
        async move {
            tokio::select! { () = stop => {}, _ = hang_up.recv() => {} }
        }
    };
    Ok(stop)
}

impl Options {
    fn check_spare(&self, processes: &[Process]) -> Result<()> {
        let names = Vec::from_iter(processes.iter().map(|it| it.name.clone()));
        if let Some(unknown) = self.spare.iter().find(|name| !names.contains(name)) {
            bail!("--spare names {unknown}, and the processes are {}", names.join(", "));
        }
        ensure!(
            names.iter().any(|it| !self.spare.contains(it)),
            "--spare leaves nothing to strike"
        );
        Ok(())
    }

    pub async fn run(self, config: &Config, make_bot: Bots) -> Result<()> {
        // A signal ends the faults early. The drill still mends what it broke, and audits.
        let (stop, signal) = (CancellationToken::new(), any_signal()?);
        let stopper = stop.clone();
        tokio::spawn(async move {
            signal.await;
            stopper.cancel();
        });
        let mut cluster: Box<dyn Cluster> = match &self.compose {
            Some(project) => Box::new(Docker::find(project)?),
            None => Box::new(Local::start(config, self.gateways)?),
        };
        self.check_spare(&cluster.processes())?;
        let gateways = cluster.processes().iter().filter_map(|it| it.gateway).collect();
        let url = format!("http://{}", relay::balance(gateways)?);
        let play = bots::Options {
            seed: self.seed,
            think: THINK,
            drain: self.patience,
            purpose: Purpose::Drill,
            ..bots::Options::new(url, self.bots.into(), Duration::MAX)
        };
        let seats = (0..play.count).map(|index| play.seat(index));
        let ledger = Ledger::shared(seats.clone().map(|seat| seat.name));
        let witnesses = Vec::from_iter(
            seats.map(make_bot).enumerate().map(|(index, bot)| Witness::new(bot, index, &ledger)),
        );
        let json = self.json;
        let verdict = spawn_blocking(move || {
            let verdict = drill::run(&self, &mut *cluster, play, witnesses, &ledger, &stop);
            if !verdict.as_ref().is_ok_and(|it| it.passed) {
                eprintln!("{}", cluster.keep_evidence());
            }
            verdict
        });
        let verdict = verdict.await??;
        match json {
            true => println!("{}", serde_json::to_string(&verdict)?),
            false => println!("{verdict}"),
        }
        ensure!(verdict.passed, "the drill failed");
        Ok(())
    }
}
