//! The HTTP API. One table of routes is both served and described, so neither can lack one.

mod access;
mod assets;
mod audit;
mod backups;
mod history;
mod lists;
mod map;
mod matches;
mod monitoring;
mod openapi;
mod pages;
mod problem;
mod recordings;
mod route;
mod sanctions;
mod text;
mod tokens;
mod world;
mod zones;

pub(crate) use access::Token;
pub(crate) use assets::Assets;
pub(crate) use audit::Audit;
pub(crate) use backups::ConfigText;
pub(crate) use map::Atlas;
pub use pages::Pages;
pub(crate) use problem::Problem;

use crate::{limits::BODY_BYTES, socket};
use access::Access::{self, Admin, Moderator, Open, Viewer};
use access::Operator;
use actix_web::{
    HttpRequest, HttpResponse, Resource, guard,
    http::Method,
    web::{self, Json, JsonConfig, PathConfig, QueryConfig, ServiceConfig},
};
use route::{Optional, Route, delete, get, post};

type Answer<T> = Result<Json<T>, Problem>;

/// Every route, under its heading in the OpenAPI document. See [`route`] for how to write one.
fn sections() -> Vec<(&'static str, Vec<Route>)> {
    vec![
        ("Zones", zones::routes()),
        ("World", world::routes()),
        ("Map", map::routes()),
        ("Lists", lists::routes()),
        ("Assets", assets::routes()),
        ("History", history::routes()),
        ("Recordings", recordings::routes()),
        ("Matches", matches::routes()),
        ("Sanctions", sanctions::routes()),
        ("Tokens", tokens::routes()),
        ("Audit", audit::routes()),
        ("Monitoring", monitoring::routes()),
        ("Backups", backups::routes()),
        ("Gateway", gateway_routes()),
    ]
}

fn gateway_routes() -> Vec<Route> {
    vec![
        get(Open, "/openapi.json", openapi::serve, "Get this document").gives(
            200,
            Some("application/json"),
            "OpenAPI 3.1",
        ),
        get(Open, "/play", socket::play, "Open a player's WebSocket")
            .about("The subprotocol is `everzone.v1.json` or `everzone.v1.cbor`.")
            .gives(101, None, "The socket is open")
            .fails(400, "It is not a WebSocket handshake, or offers no known subprotocol")
            .fails(429, "This address has too many sockets, or opens them too often")
            .fails(503, "The gateway is full"),
        pages::route(),
    ]
}

async fn no_route(request: HttpRequest) -> Result<HttpResponse, Problem> {
    Err(Problem::not_found(format!("there is no route {}", request.path())))
}

/// One path's routes. It names their methods to any other. Monitors ask with HEAD for GET.
fn resource(path: &str, routes: Vec<Route>) -> Resource {
    let allowed = Vec::from_iter(routes.iter().map(|it| it.method.as_str())).join(", ");
    let wrong_method = move || std::future::ready(Problem::wrong_method(&allowed));
    let resource = web::resource(path).default_service(web::to(wrong_method));
    routes.into_iter().fold(resource, |resource, Route { method, service, .. }| {
        let head = if method == Method::GET { Method::HEAD } else { method.clone() };
        resource.route(service.guard(guard::Any(guard::Method(method)).or(guard::Method(head))))
    })
}

pub(crate) fn routes(config: &mut ServiceConfig) {
    let mut routes = Vec::from_iter(sections().into_iter().flat_map(|(_, routes)| routes));
    while let Some(&Route { path, .. }) = routes.first() {
        config.service(resource(path, routes.extract_if(.., |it| it.path == path).collect()));
    }
    // `curl -d` labels its body as a form, and is still sending JSON.
    let json = JsonConfig::default().limit(BODY_BYTES).content_type_required(false);
    config
        .app_data(json.error_handler(|error, _| Problem::bad_body(&error).into()))
        .app_data(QueryConfig::default().error_handler(|e, it| Problem::bad_query(&e, it).into()))
        .app_data(
            PathConfig::default().error_handler(|e, _| Problem::bad_request(e.to_string()).into()),
        )
        .service(web::scope("/api").default_service(get(Viewer, "", no_route, "").service))
        .default_service(web::to(pages::serve));
}
