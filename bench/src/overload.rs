//! `overload`: polite players beside each kind of nuisance, on a fresh server for each.
//! The server has the first core to itself, and all the clients share the second.

mod nuisances;

use crate::{
    players::{Load, on_first_core, pin_self},
    server::{self, Server},
};
use anyhow::{Result, ensure};
use everzone::client::Client;
use futures_util::future::try_join_all;
use nuisances::Nuisance;
use serde_json::json;
use std::{net::TcpListener, path::Path, process::Command, thread, time::Duration};
use tokio::{
    runtime::{Builder, Runtime},
    time::{Instant, sleep},
};

const WALKERS: u64 = 20;
const ACTORS: usize = 10;
const LASTS: Duration = Duration::from_secs(6);
const TOKEN: &str = "the-benchmarks-admin-token";

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_all().build()?)
}

/// `NUISANCE` picks those whose names have its text.
pub fn run(scale: f64) -> Result<()> {
    let (binary, wanted) = (server::everzone()?, std::env::var("NUISANCE").unwrap_or_default());
    pin_self("1")?;
    println!("overload     {:<44} ticks/s  ack p99 ms  peak MiB  polite closed", "beside");
    for mut nuisance in nuisances::all().into_iter().filter(|it| it.name.contains(&wanted)) {
        nuisance.count = (nuisance.count as f64 * scale) as u64;
        measure(&binary, nuisance)?;
    }
    pin_self(&format!("0-{}", usize::BITS))
}

/// With the default limits, but that only 127.0.0.1 is shared.
fn start(binary: &Path, folder: &Path, size: u64, tls_port: u16) -> Result<Server> {
    let certify = "req -x509 -newkey ed25519 -nodes -subj /CN=bench -out tls.pem -keyout tls.key";
    let made = Command::new("openssl").args(certify.split(' ')).current_dir(folder).output()?;
    ensure!(made.status.success(), "openssl made no certificate");
    let (statics, zones) = (size * size * 100_000 / (1024 * 1024), if size > 16 { 4 } else { 1 });
    let config = format!(
        "world = {{ size = {size}, static_entities = {statics} }}
         zones = {{ count = {zones}, slots = 200000 }}
         limits.shared_addresses = ['127.0.0.1']
         tls = {{ listen = '127.0.0.1:{tls_port}', certificate = 'tls.pem', key = 'tls.key' }}"
    );
    let mut command = on_first_core(binary);
    command.args(server::up_args(folder, &config)?).current_dir(folder);
    Server::start(command.env("EVERZONE_ADMIN_TOKEN", TOKEN))
}

fn measure(binary: &Path, nuisance: Nuisance) -> Result<()> {
    let (folder, tls) = (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
    let server = start(binary, folder.path(), nuisance.world_m, tls.port())?;
    runtime()?.block_on(async {
        let (url, plain) = (server.url(), server.address);
        let walkers = Load::start(plain, WALKERS).await?;
        let join = async |nth| Client::join(&url, &format!("actor-{nth}")).await;
        let actors = try_join_all((0..ACTORS).map(join)).await?;
        nuisance.prepare(plain).await?;
        sleep(Duration::from_millis(500)).await;

        let (began, before) = (Instant::now(), walkers.received());
        // On a thread of its own, so that the polite players do not queue behind it here.
        let pest = thread::spawn(move || runtime().map(|it| it.block_on(nuisance.run(plain, tls))));
        let act = async |actor: &Client| {
            let mut waits = Vec::new();
            while began.elapsed() < LASTS {
                let sent = Instant::now();
                actor.act(&json!({"type": "say", "text": "hello"})).await?;
                waits.push(sent.elapsed());
                sleep(Duration::from_millis(37)).await;
            }
            anyhow::Ok(waits)
        };
        let count_ticks = async {
            sleep(LASTS).await;
            (walkers.received(), began.elapsed().as_secs_f64())
        };
        let (waits, (after, seconds)) =
            tokio::join!(try_join_all(actors.iter().map(act)), count_ticks);
        let mut waits = waits?.concat();
        waits.sort();
        let hz = (after.ticks - before.ticks) as f64 / WALKERS as f64 / seconds;
        let p99_ms = waits[waits.len() * 99 / 100].as_millis();
        let outcome = pest.join().expect("it does not panic")?;
        let (name, mib, closed) = (nuisance.name, server.peak_kib()? / 1024.0, after.closed);
        println!(
            "overload     {name:<44} {hz:>7.1} {p99_ms:>11} {mib:>9.0} {closed:>14}   {outcome}"
        );
        Ok(())
    })
}
