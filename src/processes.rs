//! The three server processes: a whole cluster, one zone, and one gateway.
//!
//! Each does all that can refuse a start (ports, then journals) before it writes any file.

use crate::{
    config::{Config, Tls},
    console,
    residents::Residents,
    secrets::{ADMIN_TOKEN, LINK_SECRET, jwt_key},
};
use anyhow::{Context, Result, anyhow, bail};
use everzone_gateway::{Certificate, Guard, Options, Policy};
use everzone_journal::{Error, Found, Problem};
use everzone_protocol::{
    link::Caller,
    transport::{self, Credentials, Incoming, Route},
};
use everzone_world::ZoneId;
use everzone_zone::Supervisor;
use futures_util::future::join_all;
use std::{io::ErrorKind, net::TcpListener, path::Path, time::Duration};
use tokio::{sync::mpsc, time::sleep};
use tokio_util::sync::CancellationToken;

pub(crate) const DEFAULT_DATA: &str = "data";
/// Each player is a socket, and the usual soft limit is 1,024.
pub(crate) const OPEN_FILES: u64 = 1 << 20;
/// Docker kills a container ten seconds after asking it to stop.
const STOP_WITHIN: Duration = Duration::from_secs(9);

/// Runs `process` with a token that SIGTERM or SIGINT cancels.
pub(crate) async fn until_signal(
    process: impl AsyncFnOnce(CancellationToken) -> Result<()>,
) -> Result<()> {
    let (stop, signal) = (CancellationToken::new(), stop_signal()?);
    let overdue = async {
        stop.run_until_cancelled(signal).await;
        tracing::info!("stopping");
        stop.cancel();
        sleep(STOP_WITHIN).await;
    };
    tokio::select! {
        ended = process(stop.clone()) => ended,
        () = overdue => bail!("could not stop within {STOP_WITHIN:?}; all that was acknowledged is on disk"),
    }
}

/// Listens from the call on, not from the first poll.
#[cfg(unix)]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut term, mut int) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = term.recv() => {}, _ = int.recv() => {} }
    })
}

#[cfg(not(unix))]
pub(crate) fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

fn bind(address: &str, key: &str) -> Result<TcpListener> {
    TcpListener::bind(address).map_err(|error| {
        let advice = match error.kind() {
            ErrorKind::AddrInUse => "Stop what is using it, or choose another",
            _ => "Give a HOST:PORT of this machine",
        };
        anyhow!("cannot listen on {address}: {error}. {advice} with {key}")
    })
}

fn credentials(config: &Config, data: &Path) -> Result<Credentials> {
    Ok(Credentials::new(&LINK_SECRET.get(data)?, &config.describe()))
}

fn tcp_routes(addresses: Vec<String>, credentials: &Credentials) -> Vec<Route> {
    let route = |address| Route::Tcp { address, credentials: credentials.clone() };
    addresses.into_iter().map(route).collect()
}

fn supervisor(
    config: &Config,
    data: &Path,
    zone: ZoneId,
    routes: Vec<Route>,
    door: mpsc::Receiver<Incoming>,
) -> Supervisor {
    let (plan, settings) = (config.plan(zone), config.zone_settings());
    Supervisor { plan, settings, data: data.into(), routes, door }
}

fn gateway_options(config: &Config, data: &Path, routes: Vec<Route>) -> Result<Options> {
    Ok(Options {
        settings: config.gateway_settings(),
        plan: config.plan(ZoneId(0)),
        routes,
        admin_token: ADMIN_TOKEN.get(data)?,
        threads: config.gateway.threads,
        config: config.text.clone(),
        pages: config.pages,
    })
}

fn guard(config: &Config, data: &Path) -> Result<Guard> {
    let open = |Tls { listen, certificate, key }| {
        let certificate =
            Certificate::open(certificate, key).map_err(|it| anyhow!("[tls]: {it}"))?;
        anyhow::Ok((bind(&listen, "tls.listen")?, certificate))
    };
    let guests = config.gateway.guests;
    let files = rlimit::increase_nofile_limit(OPEN_FILES).unwrap_or(OPEN_FILES) as usize;
    Ok(Guard {
        policy: Policy { guests, jwt_key: jwt_key(data, guests)? },
        quotas: config.limits.quotas(),
        files,
        trusted_proxies: config.gateway.trusted_proxies.clone(),
        tls: config.tls.clone().map(open).transpose()?,
    })
}

fn banner(listener: &TcpListener, config: &Config, data: &Path) -> Result<String> {
    let address = listener.local_addr()?;
    // As it was called, so that the commands can be pasted even when it is not on the PATH.
    let program = std::env::args_os().next().unwrap_or("everzone".into());
    let program = program.display();
    let command = |name| match data == Path::new(DEFAULT_DATA) {
        true => format!("{program} {name}"),
        false => format!("{program} {name} --data '{}'", data.display()),
    };
    let token = format!("$({})", command("token"));
    let local = crate::config::reachable(&address.to_string());
    let console = console::invitation(&local, &ADMIN_TOKEN.get(data)?, &command("console"));
    Ok(format!(
        "Everzone is up at http://{address} with {} zones and its data in {}\n  \
         play     http://{address}/\n  \
         console  {console}\n  \
         operate  curl -H \"Authorization: Bearer {token}\" http://{address}/api/zones\n  \
         bots     {program} bots --url http://{address} --count 50",
        config.zones.count,
        data.display()
    ))
}

/// A world that has run is only whole with all of its journals.
fn find_journals(config: &Config, data: &Path) -> Result<Vec<Found>> {
    let find = |zone| Found::in_folder(data, &config.plan(zone));
    let found = config.map.zones().map(find).collect::<Result<Vec<_>, _>>()?;
    let missing = config.map.zones().find(|zone| !found[zone.index()].exists());
    if let Some(zone) = missing.filter(|_| found.iter().any(Found::has_run)) {
        bail!(Error { zone, path: everzone_journal::path(data, zone), problem: Problem::Missing });
    }
    everzone_zone::check_together(&found)?;
    Ok(found)
}

pub(crate) async fn up(
    config: &Config,
    data: &Path,
    residents: Residents,
    stop: CancellationToken,
) -> Result<()> {
    let listener = bind(&config.gateway.listen, "gateway.listen or --listen")?;
    let guard = guard(config, data)?;
    let mut found = find_journals(config, data)?;
    ADMIN_TOKEN.check(data)?;
    // Every journal exists before any is played on.
    found.iter_mut().try_for_each(Found::make)?;
    let (routes, doors): (Vec<_>, Vec<_>) = config
        .map
        .zones()
        .map(|_| transport::door())
        .map(|(door, rx)| (Route::Local(door), rx))
        .unzip();
    let (options, banner) =
        (gateway_options(config, data, routes.clone())?, banner(&listener, config, data)?);

    // The zones outlive the gateway, so that it can have its last actions answered.
    let stop_zones = CancellationToken::new();
    let zones = config.map.zones().zip(found).zip(doors).map(async |((zone, found), door)| {
        let _all_stop_with_it = stop.drop_guard_ref();
        supervisor(config, data, zone, routes.clone(), door).run(found, stop_zones.clone()).await
    });
    let gateway = async {
        let _zones_stop_after_it = stop_zones.drop_guard_ref();
        let calls = config.map.zones().map(|zone| routes[zone.index()].call(Caller::Gateway, zone));
        if join_all(calls).await.iter().any(Result::is_err) {
            return anyhow::Ok(());
        }
        println!("{banner}");
        let residents = residents.play(listener.local_addr()?, data);
        tokio::select! {
            served = everzone_gateway::serve(listener, options, guard, stop.clone()) => Ok(served?),
            failed = residents => failed,
        }
    };
    let (zones, gateway) = tokio::join!(join_all(zones), gateway);
    zones.into_iter().collect::<Result<(), _>>()?;
    gateway
}

pub(crate) async fn zone(
    config: &Config,
    data: &Path,
    zone: ZoneId,
    listen: Option<&str>,
    stop: CancellationToken,
) -> Result<()> {
    let addresses = config.addresses()?;
    let listener = bind(listen.unwrap_or(&addresses[zone.index()]), "zones.addresses or --listen")?;
    let found = Found::in_folder(data, &config.plan(zone))?;
    let (credentials, (door, calls)) = (credentials(config, data)?, transport::door());
    let routes = tcp_routes(addresses, &credentials);
    tracing::info!(zone = zone.0, "listening on {}", listener.local_addr()?);
    listener.set_nonblocking(true)?;
    tokio::spawn(transport::serve(listener.try_into()?, credentials, zone, door));
    Ok(supervisor(config, data, zone, routes, calls).run(found, stop).await?)
}

pub(crate) async fn gateway(config: &Config, data: &Path, stop: CancellationToken) -> Result<()> {
    let addresses = config.addresses()?;
    let listener = bind(&config.gateway.listen, "gateway.listen or --listen")?;
    let guard = guard(config, data)?;
    ADMIN_TOKEN.check(data)?;
    let options =
        gateway_options(config, data, tcp_routes(addresses, &credentials(config, data)?))?;
    println!("{}", banner(&listener, config, data)?);
    everzone_gateway::serve(listener, options, guard, stop).await.context("the gateway failed")
}
