//! The HTTP server, with a gateway actor on each of its threads.

use crate::{
    Certificate, Gateway, Pages, Policy, Quotas, Range, Settings,
    actor::GatewayActor,
    api,
    cluster::{Cluster, Statuses},
    connection::{Connection, take_turn},
    limits::{ACCEPT_BACKLOG, BUFFER_BYTES, DRAIN_S, FILES_KEPT, SPARE_CONNECTIONS},
    visitors::Visitors,
};
use actix_http::{HttpService, KeepAlive, Protocol, error::DispatchError};
use actix_service::{IntoServiceFactory, ServiceFactoryExt, fn_service, map_config};
use actix_web::{
    App,
    dev::{AppConfig, Server},
    middleware::from_fn,
    web::Data,
};
use everzone_protocol::transport::Route;
use everzone_world::Plan;
use std::{io, net::TcpListener, sync::Arc, time::Duration};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

pub struct Options {
    pub settings: Settings,
    /// Any zone's, for what is generated: terrain, and where static entities are.
    pub plan: Plan,
    /// To every zone, by id.
    pub routes: Vec<Route>,
    pub admin_token: String,
    pub threads: usize,
    /// The text of `cluster.toml`, for backups.
    pub config: String,
    /// The game's.
    pub pages: Pages,
}

/// What stands between a gateway and strangers.
pub struct Guard {
    pub policy: Policy,
    pub quotas: Quotas,
    /// How many files the process may have open.
    pub files: usize,
    /// Those whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<Range>,
    /// A second listener, which serves the same.
    pub tls: Option<(TcpListener, Certificate)>,
}

/// Serves until `stop` is cancelled and every socket has been drained, told and closed.
pub async fn serve(
    listener: TcpListener,
    options: Options,
    guard: Guard,
    stop: CancellationToken,
) -> io::Result<()> {
    let Options { settings, plan, routes, admin_token, threads, pages, config } = options;
    let config = Data::new(api::ConfigText(config));
    let (token, assets) = (Data::new(api::Token::new(&admin_token)), Data::new(api::Assets::new()));
    let (seed, atlas) = (plan.seed, Data::new(api::Atlas::new(plan)));
    let Guard { policy, mut quotas, files, trusted_proxies, tls } = guard;
    let most_connections = fit(&mut quotas, files);
    let visitors = Arc::new(Visitors::new(quotas, trusted_proxies));
    let statuses = Statuses::new(routes.len());
    let (stopping, died) = (stop.clone(), CancellationToken::new());
    let (alive, counted) = (died.clone(), Data::from(visitors.clone()));
    let app = move || {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).expect("the system has randomness");
        let gateway = Gateway::new(settings.clone(), secret).with_policy(policy.clone());
        let inlet = GatewayActor::launch(
            gateway,
            &routes,
            statuses.clone(),
            stopping.clone(),
            alive.clone(),
        );
        let gateway = inlet.actor.clone();
        let cluster =
            Cluster { gateway, map: settings.map.clone(), seed, statuses: statuses.clone() };
        let cluster = Data::new(cluster);
        let app = App::new().app_data(Data::new(api::Audit::start(cluster.clone())));
        let app = app.app_data(counted.clone()).app_data(cluster).app_data(Data::new(inlet));
        let app = app.app_data(Data::new(pages)).app_data(atlas.clone()).app_data(config.clone());
        let app = app.app_data(token.clone()).app_data(assets.clone());
        app.configure(api::routes).wrap(from_fn(take_turn))
    };
    let service = |tls: Option<TlsAcceptor>| {
        let (app, visitors, stop) = (app.clone(), visitors.clone(), stop.clone());
        move || {
            let (tls, visitors, stop) = (tls.clone(), visitors.clone(), stop.clone());
            let open = fn_service(move |stream: TcpStream| {
                let (tls, visitors, stop) = (tls.clone(), visitors.clone(), stop.clone());
                async move {
                    let peer = stream.peer_addr()?;
                    let opened = Connection::open(stream, peer.ip(), tls, visitors, stop).await?;
                    Ok::<_, DispatchError>((opened, Protocol::Http1, Some(peer)))
                }
            });
            // A connection keeps its own deadline. The library's would run while we are busy.
            let http = HttpService::build()
                .keep_alive(KeepAlive::Os)
                .client_request_timeout(Duration::ZERO)
                .client_disconnect_timeout(Duration::from_secs(1))
                .h1_write_buffer_size(BUFFER_BYTES)
                .on_connect_ext(|it: &Connection, data| _ = data.insert(it.line.clone()));
            let app = app().into_factory().map_err(|error| error.error_response());
            open.and_then(http.finish(map_config(app, |()| AppConfig::default())))
        }
    };
    let mut server = Server::build()
        .workers(threads)
        .max_concurrent_connections(most_connections.div_ceil(threads))
        .disable_signals()
        .shutdown_timeout(DRAIN_S + 1)
        .listen("plain", tune(listener)?, service(None))?;
    if let Some((listener, certificate)) = tls {
        tracing::info!("serving TLS on {}", listener.local_addr()?);
        server = server.listen("tls", tune(listener)?, service(Some(certificate.acceptor())))?;
    }
    let server = server.run();
    let handle = server.handle();
    // Not `shutdown_signal`, which stops the whole actix system, and so any zones in it.
    let supervise = async {
        let died = stop.run_until_cancelled(died.cancelled()).await.is_some();
        handle.stop(!died).await;
        died
    };
    match tokio::join!(server, supervise) {
        (_, true) => Err(io::Error::other("the gateway panicked; the log above has the cause")),
        (ended, false) => ended,
    }
}

/// How many connections may be open. Players give way if there are too few files for them all.
fn fit(quotas: &mut Quotas, files: usize) -> usize {
    let room = files - FILES_KEPT.min(files / 2);
    let players = room - SPARE_CONNECTIONS.min(room / 8);
    if players < quotas.connections as usize {
        tracing::info!("{files} open files (ulimit -n) leave room for {players} players");
        quotas.connections = players as u32;
    }
    room.min(quotas.connections as usize + SPARE_CONNECTIONS)
}

/// Each connection takes its options from its listener.
fn tune(listener: TcpListener) -> io::Result<TcpListener> {
    let socket = socket2::SockRef::from(&listener);
    socket.listen(ACCEPT_BACKLOG)?;
    #[cfg(target_os = "linux")]
    {
        socket.set_tcp_user_timeout(Some(crate::limits::DEAD_SOCKET))?;
        socket.set_tcp_notsent_lowat(crate::limits::UNSENT_BYTES)?;
    }
    Ok(listener)
}
