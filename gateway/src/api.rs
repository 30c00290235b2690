//! The HTTP API: its routes, and the token that guards them.

mod assets;
mod history;
mod matches;
mod pages;
mod problem;
mod recordings;
mod world;
mod zones;

pub(crate) use assets::Assets;
pub(crate) use problem::Problem;

use crate::{limits::BODY_BYTES, socket};
use actix_web::{
    Error, HttpRequest, HttpResponse, Resource, Route,
    body::MessageBody,
    dev::{ServiceRequest, ServiceResponse},
    error::JsonPayloadError,
    guard,
    http::{Method, StatusCode, header::AUTHORIZATION},
    middleware::{Next, from_fn},
    web::{self, Data, JsonConfig, PathConfig, Payload, QueryConfig, ServiceConfig},
};
use everzone_protocol::request::OPERATOR;
use serde::de::DeserializeOwned;

/// Held as a hash, because hashes compare in constant time.
pub(crate) struct Token(blake3::Hash);

impl Token {
    pub fn new(token: &str) -> Self {
        Self(blake3::hash(token.as_bytes()))
    }
}

async fn require_token(
    token: Data<Token>,
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> Result<ServiceResponse<impl MessageBody>, Error> {
    let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok());
    let detail = match header.and_then(|header| header.split_once(' ')) {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") => {
            if Token::new(given.trim()).0 == token.0 {
                return next.call(request).await;
            }
            "the token is not this cluster's admin token"
        }
        _ => "send the admin token as `Authorization: Bearer TOKEN`",
    };
    Err(Problem::new(StatusCode::UNAUTHORIZED, detail).into())
}

/// A path that takes these methods, and says so to any other. Monitors ask with HEAD for GET.
fn resource<const N: usize>(path: &str, routes: [(Method, Route); N]) -> Resource {
    let allowed = routes.each_ref().map(|(method, _)| method.as_str()).join(", ");
    let wrong_method = move || std::future::ready(Problem::wrong_method(&allowed));
    let resource = web::resource(path).default_service(web::to(wrong_method));
    routes.into_iter().fold(resource, |resource, (method, route)| {
        let head = if method == Method::GET { Method::HEAD } else { method.clone() };
        resource.route(route.guard(guard::Any(guard::Method(method)).or(guard::Method(head))))
    })
}

fn get(path: &str, route: Route) -> Resource {
    resource(path, [(Method::GET, route)])
}

fn post(path: &str, route: Route) -> Resource {
    resource(path, [(Method::POST, route)])
}

/// A JSON body that may be left out.
async fn optional_body<T: Default + DeserializeOwned>(body: Payload) -> Result<T, Problem> {
    let too_long = |_| Problem::bad_body(&JsonPayloadError::Overflow { limit: BODY_BYTES });
    let bytes = body.to_bytes_limited(BODY_BYTES).await.map_err(too_long)?;
    match bytes.map_err(|error| Problem::bad_request(error.to_string()))? {
        bytes if bytes.is_empty() => Ok(T::default()),
        bytes => serde_json::from_slice(&bytes)
            .map_err(|it| Problem::bad_body(&JsonPayloadError::Deserialize(it))),
    }
}

async fn no_route(request: HttpRequest) -> Result<HttpResponse, Problem> {
    Err(Problem::not_found(format!("there is no route {}", request.path())))
}

async fn index() -> &'static str {
    "Everzone. Players connect to the WebSocket at /play; operators use /api with the admin token.\n"
}

pub(crate) fn routes(config: &mut ServiceConfig) {
    let api = web::scope("/api")
        .wrap(from_fn(require_token))
        .service(get("/zones", web::to(zones::list)))
        .service(get("/zones/{id}/digest", web::to(zones::digest)))
        .service(get("/zones/{id}/slices", web::to(zones::slices)))
        .service(post("/zones/{id}/crash", web::to(zones::crash)))
        .service(get("/locate", web::to(world::locate)))
        .service(get("/blocks", web::to(world::block)))
        .service(get("/entities/{id}", web::to(world::entity)))
        .service(get("/players/{name}", web::to(world::player)))
        .service(post("/players/{name}/teleport", web::to(world::teleport)))
        .service(post("/players/{name}/give", web::to(world::give)))
        .service(get("/items", web::to(world::items)))
        .service(history::routes())
        .service(recordings::routes())
        .service(matches::routes())
        .service(post("/assets", web::to(assets::upload)))
        .service(post("/instances", web::to(assets::instance)));
    // `curl -d` labels its body as a form, and is still sending JSON.
    let json = JsonConfig::default().limit(BODY_BYTES).content_type_required(false);
    config
        .app_data(json.error_handler(|error, _| Problem::bad_body(&error).into()))
        .app_data(QueryConfig::default().error_handler(|e, it| Problem::bad_query(&e, it).into()))
        .app_data(
            PathConfig::default().error_handler(|e, _| Problem::bad_request(e.to_string()).into()),
        )
        .service(api)
        .service(get("/", web::to(index)))
        .service(pages::routes())
        .service(get("/healthz", web::to(async || "ok\n")))
        .service(get("/readyz", web::to(zones::ready)))
        .service(get("/assets/{hash}", web::to(assets::download)))
        .service(get("/play", web::to(socket::play)))
        .default_service(web::to(no_route));
}
