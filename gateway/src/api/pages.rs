//! Files for browsers, which are part of the binary.

use super::{Open, Route, get};
use actix_web::{
    HttpMessage, HttpRequest, HttpResponse,
    http::header::{self, ETag, EntityTag, IfNoneMatch},
};
use std::{future::ready, sync::OnceLock};

/// A link to `client/js`, which `cargo package` turns into a copy.
static CLIENT: File =
    File::new("text/javascript; charset=utf-8", include_str!("../../pages/everzone.js"));

struct File {
    content_type: &'static str,
    text: &'static str,
    tag: OnceLock<EntityTag>,
}

impl File {
    const fn new(content_type: &'static str, text: &'static str) -> Self {
        // Where Git makes no symbolic links, it leaves a file that holds the link's target.
        assert!(!matches!(text.as_bytes(), [b'.', b'.', ..]), "check out with core.symlinks=true");
        Self { content_type, text, tag: OnceLock::new() }
    }

    /// A browser asks each time whether its copy still stands, so an upgrade reaches it at once.
    fn serve(&self, request: &HttpRequest) -> HttpResponse {
        let hash = || EntityTag::new_strong(blake3::hash(self.text.as_bytes()).to_string());
        let tag = self.tag.get_or_init(hash);
        let is_held = match request.get_header() {
            Some(IfNoneMatch::Any) => true,
            Some(IfNoneMatch::Items(held)) => held.iter().any(|it| it.weak_eq(tag)),
            None => false,
        };
        let mut response = if is_held { HttpResponse::NotModified() } else { HttpResponse::Ok() };
        response
            .insert_header(ETag(tag.clone()))
            .insert_header((header::CACHE_CONTROL, "no-cache"))
            .insert_header((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
            .insert_header((header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"));
        match is_held {
            true => response.finish(),
            false => response.content_type(self.content_type).body(self.text),
        }
    }
}

pub(super) fn route() -> Route {
    get(Open, "/everzone.js", |request| ready(CLIENT.serve(&request)), "Get the browser client")
        .gives(200, Some("text/javascript"), "An ES module")
        .gives(304, None, "The copy named by `If-None-Match` still stands")
}
