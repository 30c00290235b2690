//! A route: who may call it, its handler, and what the OpenAPI document says of it.
//!
//! The handler's signature describes its parameters, body, answer and usual errors, so most
//! routes are one line:
//!
//! ```text
//! post(Moderator, "/api/players/{name}/give", give, "Give items")
//! ```
//!
//! It takes `Query<T>`, `Json<T>` or `Optional<T>` and answers `Json<T>`, where each `T` derives
//! `JsonSchema`. Doc comments on those types and their fields are shown to the API's users.

use super::{Access, Problem, access, monitoring::timed, openapi::Operation};
use crate::{cluster::Cluster, limits::BODY_BYTES};
use actix_web::{
    Error, FromRequest, Handler, HttpRequest, HttpResponse, Responder, dev,
    error::JsonPayloadError,
    http::Method,
    middleware::from_fn,
    web::{self, Data, Json, Path, Payload, Query, ReqData},
};
use futures_util::future::LocalBoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use std::any::TypeId;

type Remark = Box<dyn Fn(&mut Operation)>;

pub(crate) struct Route {
    pub access: Access,
    pub method: Method,
    pub path: &'static str,
    /// A few words, unlike any other route's. They also make its `operationId`.
    pub summary: &'static str,
    pub service: actix_web::Route,
    pub remarks: Vec<Remark>,
}

macro_rules! methods {
    ($($name:ident: $method:ident),*) => {$(
        pub(crate) fn $name<F, Args>(
            access: Access,
            path: &'static str,
            handler: F,
            summary: &'static str,
        ) -> Route
        where
            F: Handler<Args, Output: Responder + Describe + 'static>,
            Args: FromRequest + Describe + 'static,
        {
            let admit = from_fn(move |request, next| {
                timed(Method::$method, path, access::admit(access, request, next))
            });
            let (method, service) = (Method::$method, web::to(handler).wrap(admit));
            let route = Route { access, method, path, summary, service, remarks: Vec::new() };
            route.remark(Args::as_argument).remark(<F::Output>::as_answer)
        }
    )*};
}

methods!(get: GET, post: POST, delete: DELETE);

impl Route {
    fn remark(mut self, remark: impl Fn(&mut Operation) + 'static) -> Self {
        self.remarks.push(Box::new(remark));
        self
    }

    /// What the summary leaves out, in Markdown.
    pub fn about(self, text: &'static str) -> Self {
        self.remark(move |it| it.about(text))
    }

    /// An error that the signature does not imply, or a better account of one that it does.
    pub fn fails(self, status: u16, when: &'static str) -> Self {
        self.remark(move |it| it.fails(status, when))
    }

    /// For a handler that reads its own `Payload`.
    pub fn takes_bytes(self, what: &'static str) -> Self {
        self.remark(move |it| it.takes_bytes(what))
    }

    /// For a handler that builds its own `HttpResponse`.
    pub fn gives(self, status: u16, media: Option<&'static str>, what: &'static str) -> Self {
        self.remark(move |it| it.gives(status, media, what))
    }
}

/// A JSON body that may be left out.
pub(crate) struct Optional<T>(pub T);

impl<T: Default + DeserializeOwned> FromRequest for Optional<T> {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self, Error>>;

    fn from_request(request: &HttpRequest, payload: &mut dev::Payload) -> Self::Future {
        let payload = Payload::from_request(request, payload);
        Box::pin(async {
            let too_long = |_| Problem::bad_body(&JsonPayloadError::Overflow { limit: BODY_BYTES });
            let bytes = payload.await?.to_bytes_limited(BODY_BYTES).await.map_err(too_long)?;
            let bytes = bytes.map_err(|error| Problem::bad_request(error.to_string()))?;
            let text = Some(bytes.trim_ascii()).filter(|it| !it.is_empty()).unwrap_or(b"null");
            let body: Option<T> = serde_json::from_slice(text)
                .map_err(|it| Problem::bad_body(&JsonPayloadError::Deserialize(it)))?;
            Ok(Self(body.unwrap_or_default()))
        })
    }
}

/// A type in a handler's signature. One that callers never see needs only an empty `impl`.
pub(crate) trait Describe {
    fn as_argument(_: &mut Operation) {}
    fn as_answer(_: &mut Operation) {}
}

impl Describe for HttpRequest {}
impl Describe for HttpResponse {}
impl Describe for Payload {}
impl<T: Clone> Describe for ReqData<T> {}
/// Path parameters are described from the path itself.
impl<T> Describe for Path<T> {}

impl<T: 'static> Describe for Data<T> {
    fn as_argument(operation: &mut Operation) {
        operation.asks_zones |= TypeId::of::<T>() == TypeId::of::<Cluster>();
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn as_argument(operation: &mut Operation) {
        operation.takes_query::<T>();
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn as_argument(operation: &mut Operation) {
        operation.takes_json::<T>(true);
    }

    fn as_answer(operation: &mut Operation) {
        operation.gives_json::<T>();
    }
}

impl<T: JsonSchema> Describe for Optional<T> {
    fn as_argument(operation: &mut Operation) {
        operation.takes_json::<Option<T>>(false);
    }
}

impl Describe for &'static str {
    fn as_answer(operation: &mut Operation) {
        operation.gives(200, Some("text/plain"), "Success");
    }
}

impl<T: Describe> Describe for Result<T, Problem> {
    fn as_answer(operation: &mut Operation) {
        T::as_answer(operation);
        operation.may_fail();
    }
}

impl Describe for () {}

macro_rules! arguments {
    () => {};
    ($first:ident $($rest:ident)*) => {
        impl<$first: Describe, $($rest: Describe),*> Describe for ($first, $($rest),*) {
            fn as_argument(operation: &mut Operation) {
                $first::as_argument(operation);
                $($rest::as_argument(operation);)*
            }
        }
        arguments!($($rest)*);
    };
}

arguments!(A B C D E F G);
