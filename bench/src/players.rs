//! `players`: sandbox players on real WebSockets, beside bare sockets that move as many bytes.
//! Each server has the first core to itself, and the players have the second.

mod bare;
mod load;

pub use bare::serve as serve_bare;
pub use load::{Load, UPGRADE};

use crate::{
    report::{Target, figure, median, verdict},
    server::{self, Server},
};
use anyhow::{Result, ensure};
use everzone::client::Client;
use std::{
    path::Path,
    process::{Command, Stdio},
    time::Duration,
};
use tokio::time::{Instant, sleep};

const ROUNDS: usize = 3;
const WARM_UP: Duration = Duration::from_secs(4);
const SECONDS: usize = 8;
const NEIGHBOURS: f64 = 50.0;

struct Measured {
    /// For each player and tick.
    cpu_us: f64,
    bytes: f64,
    /// Ticks a second in which a player heard that a new input was applied.
    hz: f64,
    resident_kib: f64,
}

pub fn on_first_core(program: &Path) -> Command {
    let mut command = Command::new("taskset");
    command.args(["--cpu-list", "0"]).arg(program);
    command
}

pub fn pin_self(cores: &str) -> Result<()> {
    let mut taskset = Command::new("taskset");
    taskset.args(["--cpu-list", "--pid", cores, &std::process::id().to_string()]);
    ensure!(taskset.stdout(Stdio::null()).status()?.success(), "this needs taskset and two cores");
    Ok(())
}

pub fn run(players: u64) -> Result<()> {
    let binary = server::everzone()?;
    // A view is 144 m square, less where it meets the world's edge.
    let size = (((players as f64 / NEIGHBOURS).sqrt() * 144.0 - 36.0) / 16.0).round() as u64 * 16;
    let statics = size * size * 100_000 / (1024 * 1024);
    let config = format!(
        "world = {{ size = {size}, static_entities = {statics} }}\nzones.slots = {}",
        players * 56
    );

    pin_self("1")?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (mut ours, mut bare, mut neighbours) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let folder = tempfile::tempdir()?;
        let server =
            Server::start(on_first_core(&binary).args(server::up_args(folder.path(), &config)?))?;
        let measured = runtime.block_on(async {
            let (measured, _playing) = measure(&server, players).await?;
            neighbours.push(count_neighbours(&server).await?);
            anyhow::Ok(measured)
        })?;
        drop(server);
        let mut command = on_first_core(&std::env::current_exe()?);
        let server = Server::start(
            command.arg("bare-sockets").env(bare::BYTES, format!("{:.0}", measured.bytes)),
        )?;
        bare.push(runtime.block_on(measure(&server, players))?.0);
        ours.push(measured);
    }
    pin_self(&format!("0-{}", usize::BITS))?;

    let middle = |runs: &[Measured], part: fn(&Measured) -> f64| median(runs.iter().map(part));
    let (cpu_us, bare_us) = (middle(&ours, |it| it.cpu_us), middle(&bare, |it| it.cpu_us));
    figure("players", &format!("{players} players, others in each view"), median(neighbours));
    figure("players", "bytes sent to a player a tick", middle(&ours, |it| it.bytes));
    figure("players", "bare actix-ws, CPU µs a player a tick", bare_us);
    figure("players", "bare actix-ws, frames a second", middle(&bare, |it| it.hz));
    figure("players", "Everzone, CPU µs a player a tick", cpu_us);
    verdict(
        "players",
        "Everzone, ticks delivered a second",
        middle(&ours, |it| it.hz),
        Target::AtLeast(19.5),
    );
    verdict("players", "times the bare sockets' CPU", cpu_us / bare_us, Target::AtMost(1.4));
    verdict(
        "players",
        "KiB of memory a player",
        middle(&ours, |it| it.resident_kib),
        Target::AtMost(100.0),
    );
    Ok(())
}

async fn measure(server: &Server, players: u64) -> Result<(Measured, Load)> {
    sleep(Duration::from_millis(300)).await;
    let idle_kib = server.resident_kib()?;
    let load = Load::start(server.address, players).await?;
    sleep(WARM_UP).await;
    let (began, before, mut cpu_us) = (Instant::now(), load.received(), Vec::new());
    for _ in 0..SECONDS {
        let (began, cpu) = (Instant::now(), server.cpu_seconds()?);
        sleep(Duration::from_secs(1)).await;
        let player_ticks = began.elapsed().as_secs_f64() * 20.0 * players as f64;
        cpu_us.push((server.cpu_seconds()? - cpu) * 1e6 / player_ticks);
    }
    let (after, player_seconds) = (load.received(), began.elapsed().as_secs_f64() * players as f64);
    ensure!(after.closed == 0, "{} sockets were closed", after.closed);
    let measured = Measured {
        cpu_us: median(cpu_us),
        bytes: (after.bytes - before.bytes) as f64 / player_seconds / 20.0,
        hz: (after.ticks - before.ticks) as f64 / player_seconds,
        resident_kib: (server.resident_kib()? - idle_kib) / players as f64,
    };
    Ok((measured, load))
}

/// Joins a few real clients, and counts the other players that each sees.
async fn count_neighbours(server: &Server) -> Result<f64> {
    let (url, names) = (server.url(), (0..16).map(|n| format!("counter-{n}")));
    let joins = names.map(async |name| Client::join(&url, &name).await);
    let clients = futures_util::future::try_join_all(joins).await?;
    sleep(Duration::from_millis(500)).await;
    let count = |client: &Client| {
        client.replica(|it| it.entities().filter(|seen| seen.entity.avatar.is_some()).count())
    };
    Ok(clients.iter().map(count).sum::<usize>() as f64 / clients.len() as f64 - 1.0)
}
