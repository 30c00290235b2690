//! Files for browsers: the engine's own, and then the game's.

use super::{Open, Problem, Route, get, no_route};
use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::{
        Method,
        header::{self, ETag, EntityTag, IfNoneMatch},
    },
    web::{Bytes, Data},
};
use percent_encoding::percent_decode_str;
use rust_embed::{Embed, EmbeddedFile};
use std::borrow::Cow;

/// Nothing inline, and nothing from another origin, so that a stranger's text cannot become code.
const STRICT: &str = "default-src 'self'; img-src 'self' blob: data:; object-src 'none'; \
    base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "pages"]
struct Own;

// It is a link to `client/js`. Where Git makes no links, it leaves a file that holds the target.
const _: () = assert!(
    !matches!(include_bytes!("../../pages/everzone.js").as_slice(), [b'.', b'.', ..]),
    "check out with core.symlinks=true"
);

/// A folder of files to serve from `/`. A release build holds them, and a debug build reads them
/// from disk, so that a page can be edited while the server runs.
#[derive(Clone, Copy)]
pub struct Pages {
    get: fn(&str) -> Option<EmbeddedFile>,
    policy: &'static str,
}

impl Default for Pages {
    fn default() -> Self {
        Self { get: |_| None, policy: STRICT }
    }
}

impl Pages {
    /// The files of a type that derives `rust_embed::Embed`.
    pub fn of<Folder: Embed>() -> Self {
        Self { get: Folder::get, policy: STRICT }
    }

    /// Replaces the content security policy, which by default allows nothing inline and nothing
    /// from another origin.
    pub fn content_security_policy(self, policy: &'static str) -> Self {
        Self { policy, ..self }
    }

    /// Hidden files, such as an editor's, are not served.
    fn find(self, path: &str) -> Option<(EmbeddedFile, &'static str)> {
        let is_hidden = path.split(['/', '\\']).any(|part| part.starts_with('.'));
        let file = |pages: Self| Some(((pages.get)(path)?, pages.policy));
        [Self::of::<Own>(), self].into_iter().filter(|_| !is_hidden).find_map(file)
    }
}

/// The one file that programs ask for by name.
pub(super) fn route() -> Route {
    get(Open, "/everzone.js", serve, "Get the browser client")
        .gives(200, Some("text/javascript"), "An ES module")
        .gives(304, None, "The copy named by `If-None-Match` still stands")
}

/// Answers whatever no route has.
pub(super) async fn serve(
    request: HttpRequest,
    pages: Data<Pages>,
) -> Result<HttpResponse, Problem> {
    let path = percent_decode_str(request.path()).decode_utf8_lossy();
    let path = path.strip_prefix('/').unwrap_or_default();
    let is_folder = path.is_empty() || path.ends_with('/');
    let found = pages.find(&format!("{path}{}", if is_folder { "index.html" } else { "" }));
    let redirect = |to: &str| HttpResponse::Found().insert_header((header::LOCATION, to)).finish();
    match found {
        Some(_) if ![Method::GET, Method::HEAD].contains(request.method()) => {
            Ok(Problem::wrong_method("GET"))
        }
        Some((file, policy)) => Ok(respond(&request, file, policy)),
        None if path.is_empty() => Ok(redirect("console/")),
        None if pages.find(&format!("{path}/index.html")).is_some() => {
            Ok(redirect(&format!("./{}/", request.path().rsplit('/').next().unwrap_or_default())))
        }
        None => no_route(request).await,
    }
}

/// A browser asks each time whether its copy still stands, so an upgrade reaches it at once.
fn respond(request: &HttpRequest, file: EmbeddedFile, policy: &str) -> HttpResponse {
    let tag = EntityTag::new_strong(hex::encode(file.metadata.sha256_hash()));
    let is_held = match request.get_header() {
        Some(IfNoneMatch::Any) => true,
        Some(IfNoneMatch::Items(held)) => held.iter().any(|it| it.weak_eq(&tag)),
        None => false,
    };
    let mut response = if is_held { HttpResponse::NotModified() } else { HttpResponse::Ok() };
    response
        .insert_header(ETag(tag))
        .insert_header((header::CACHE_CONTROL, "no-cache"))
        .insert_header((header::CONTENT_SECURITY_POLICY, policy))
        .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .insert_header((header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"));
    if is_held {
        return response.finish();
    }
    let kind = file.metadata.mimetype();
    let charset = if kind.starts_with("text/") { "; charset=utf-8" } else { "" };
    response.content_type(format!("{kind}{charset}")).body(match file.data {
        Cow::Borrowed(bytes) => Bytes::from_static(bytes),
        Cow::Owned(bytes) => bytes.into(),
    })
}
