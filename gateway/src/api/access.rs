//! Who may call a route.

use super::{Audit, Problem};
use crate::{actor::Inlet, connection};
use actix_web::{
    Error, HttpMessage,
    body::BoxBody,
    dev::{ServiceRequest, ServiceResponse},
    http::{StatusCode, header::AUTHORIZATION},
    middleware::Next,
    web::Data,
};
use everzone_protocol::{access::Role, request::OPERATOR};
use everzone_world::Name;
use schemars::JsonSchema;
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

/// The admin token. It is held as a hash, because hashes compare in constant time.
pub(crate) struct Token(blake3::Hash);

impl Token {
    pub fn new(token: &str) -> Self {
        Self(blake3::hash(token.as_bytes()))
    }
}

/// Whoever has called a route that needs a token. A handler takes it as `ReqData<Operator>`.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub(crate) struct Operator {
    pub name: Name,
    pub role: Role,
}

pub(super) async fn identify(request: &ServiceRequest) -> Result<Operator, Problem> {
    let refusal = |detail| Problem::new(StatusCode::UNAUTHORIZED, detail);
    let header = request.headers().get(AUTHORIZATION).and_then(|header| header.to_str().ok());
    let Token(given) = match header.and_then(|header| header.split_once(' ')) {
        Some((scheme, given)) if scheme.eq_ignore_ascii_case("bearer") => Token::new(given.trim()),
        _ => return Err(refusal("send a token as `Authorization: Bearer TOKEN`")),
    };
    if given == request.app_data::<Data<Token>>().expect("the server has a token").0 {
        return Ok(Operator { name: OPERATOR, role: Role::Admin });
    }
    let inlet = request.app_data::<Data<Inlet>>().expect("the server has a gateway");
    let found = inlet.access(|access| {
        let (&name, token) = access.tokens.iter().find(|(_, token)| given == token.proof)?;
        Some(Operator { name, role: token.role })
    });
    found.await?.ok_or_else(|| refusal("the token is not this cluster's, or has been revoked"))
}

/// Every request to a route passes through here, before its body is read.
pub(super) async fn admit(
    needed: Access,
    request: ServiceRequest,
    next: Next<BoxBody>,
) -> Result<ServiceResponse, Error> {
    let needed = match needed {
        Access::Open => return next.call(request).await,
        Access::Viewer => Role::Viewer,
        Access::Moderator => Role::Moderator,
        Access::Admin => Role::Admin,
    };
    let operator @ Operator { name, role } = identify(&request).await?;
    if role < needed {
        tracing::info!(operator = %name, "refused {} {}", request.method(), request.path());
        let detail = format!("this needs the role {needed}, and {name} is a {role}");
        return Err(Problem::new(StatusCode::FORBIDDEN, detail).into());
    }
    request.extensions_mut().insert(operator);
    connection::receive_body(request.request());
    // A viewer changes nothing, and must not be able to crowd the audit log.
    if needed == Role::Viewer || request.method().is_safe() {
        return next.call(request).await;
    }
    let audit = request.app_data::<Data<Audit>>().expect("the server keeps an audit log").clone();
    audit.witness(operator, request, next).await
}
