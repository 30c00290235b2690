//! An HTTP error, as `application/problem+json`.

use actix_web::{
    HttpRequest, HttpResponse, ResponseError,
    error::{JsonPayloadError, QueryPayloadError},
    http::{
        StatusCode,
        header::{ALLOW, RETRY_AFTER, WWW_AUTHENTICATE},
    },
};
use everzone_protocol::request::Reply;
use everzone_world::Fault;
use schemars::JsonSchema;
use serde::Serialize;

pub(super) const MEDIA: &str = "application/problem+json";

/// An error, as RFC 9457 has it.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Problem")]
pub(super) struct Body<'a> {
    title: &'static str,
    status: u16,
    /// Names the cause.
    detail: &'a str,
}

#[derive(Debug, thiserror::Error)]
#[error("{detail}")]
pub(crate) struct Problem {
    status: StatusCode,
    detail: String,
}

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self { status, detail: detail.into() }
    }

    pub fn bad_request(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail)
    }

    /// Refuses a parameter that is not from 1 to `most`.
    pub fn unless_within<T: Ord + From<u8> + std::fmt::Display>(
        name: &str,
        value: T,
        most: T,
    ) -> Result<T, Self> {
        match value >= T::from(1) && value <= most {
            true => Ok(value),
            false => {
                Err(Self::bad_request(format!("{name} is {value}, and must be from 1 to {most}")))
            }
        }
    }

    pub fn bad_body(error: &JsonPayloadError) -> Self {
        use JsonPayloadError::*;
        let detail = match error {
            Overflow { limit } | OverflowKnownLength { limit, .. } => {
                format!("a JSON body may be at most {} KiB", limit >> 10)
            }
            Deserialize(cause) => {
                format!("the body is not the JSON that this route takes: {cause}")
            }
            other => other.to_string(),
        };
        Self::new(error.status_code(), detail)
    }

    /// Quotes the query, because a cause such as "invalid digit" does not name its parameter.
    pub fn bad_query(error: &QueryPayloadError, request: &HttpRequest) -> Self {
        let cause = std::error::Error::source(error).unwrap_or(error);
        Self::bad_request(format!("the query {:?} cannot be read: {cause}", request.query_string()))
    }

    pub fn not_found(detail: String) -> Self {
        Self::new(StatusCode::NOT_FOUND, detail)
    }

    /// The request was understood, and the world or the game said no.
    pub fn refused(detail: String) -> Self {
        Self::new(StatusCode::UNPROCESSABLE_ENTITY, detail)
    }

    pub fn unavailable(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, detail)
    }

    pub fn conflict(detail: String) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    /// Not a 5xx, which clients retry by themselves: that could do a write twice.
    pub fn in_doubt(detail: String) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub fn unexpected(reply: &Reply) -> Self {
        tracing::error!("a zone gave an answer that does not fit the question: {reply:?}");
        Self::new(StatusCode::BAD_GATEWAY, "a zone gave an answer that does not fit the question")
    }

    pub fn wrong_method(allowed: &str) -> HttpResponse {
        let problem =
            Self::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route takes {allowed}"));
        let mut response = problem.error_response();
        response.headers_mut().insert(ALLOW, allowed.try_into().expect("methods are tokens"));
        response
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::bad_request(fault.to_string())
    }
}

impl ResponseError for Problem {
    fn status_code(&self) -> StatusCode {
        self.status
    }

    fn error_response(&self) -> HttpResponse {
        let Self { status, detail } = self;
        let mut response = HttpResponse::build(*status);
        match *status {
            StatusCode::UNAUTHORIZED => response.insert_header((WWW_AUTHENTICATE, "Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => response.insert_header((RETRY_AFTER, "1")),
            _ => &mut response,
        };
        let title = status.canonical_reason().unwrap_or_default();
        response.content_type(MEDIA).json(Body { title, status: status.as_u16(), detail })
    }
}
