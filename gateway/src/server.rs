//! The HTTP server, with a gateway actor on each of its threads.

use crate::{
    Certificate, Gateway, Pages, Policy, Quotas, Range, Settings,
    actor::GatewayActor,
    api,
    cluster::{Cluster, Statuses},
    limits::SPARE_CONNECTIONS,
    visitors::Visitors,
};
use actix_web::{App, HttpServer, web::Data};
use everzone_protocol::transport::Route;
use everzone_world::Plan;
use std::{io, net::TcpListener};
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
    let Guard { policy, quotas, trusted_proxies, tls } = guard;
    let most_connections = quotas.connections as usize + SPARE_CONNECTIONS;
    let visitors = Data::new(Visitors::new(quotas, trusted_proxies));
    let statuses = Statuses::new(routes.len());
    let (stopping, died) = (stop.clone(), CancellationToken::new());
    let alive = died.clone();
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
        let app = app.app_data(visitors.clone()).app_data(cluster).app_data(Data::new(inlet));
        let app = app.app_data(Data::new(pages)).app_data(atlas.clone()).app_data(config.clone());
        app.app_data(token.clone()).app_data(assets.clone()).configure(api::routes)
    };
    let server = HttpServer::new(app)
        .workers(threads)
        .tcp_nodelay(true)
        .h1_write_buffer_size(crate::limits::BUFFER_BYTES)
        .max_connections(most_connections)
        .disable_signals()
        .shutdown_timeout(crate::limits::DRAIN_S + 1)
        .listen(drop_when_dead(listener)?)?;
    let server = match tls {
        Some((listener, certificate)) => {
            tracing::info!("serving TLS on {}", listener.local_addr()?);
            server.listen_rustls_0_23(drop_when_dead(listener)?, certificate.into_config())?.run()
        }
        None => server.run(),
    };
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

/// Each connection takes the option from its listener.
fn drop_when_dead(listener: TcpListener) -> io::Result<TcpListener> {
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&listener).set_tcp_user_timeout(Some(crate::limits::DEAD_SOCKET))?;
    Ok(listener)
}
