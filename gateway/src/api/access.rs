//! Who may call a route.

use super::Problem;
use actix_web::{
    Error,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{StatusCode, header::AUTHORIZATION},
    middleware::Next,
    web::Data,
};
use serde::Serialize;

/// The least that a caller must be. Each role may do all that those before it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Access {
    /// Needs no token.
    Open,
    Viewer,
    Moderator,
    Admin,
}

/// Held as a hash, because hashes compare in constant time.
pub(crate) struct Token(blake3::Hash);

impl Token {
    pub fn new(token: &str) -> Self {
        Self(blake3::hash(token.as_bytes()))
    }
}

/// Every request to a route passes through here, before its body is read.
pub(super) async fn admit(
    needed: Access,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, Error> {
    if needed == Access::Open {
        return next.call(request).await;
    }
    let token = request.app_data::<Data<Token>>().expect("the server has a token");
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
