//! Calls a gateway with an operator's token.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::Value;
use std::time::Duration;
use ureq::{
    Agent, Body,
    http::Response,
    tls::{Certificate, TlsConfig},
};

/// Longer than a gateway waits for any zone.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct Remote {
    agent: Agent,
    url: String,
    authorization: String,
}

/// The request may succeed if it is sent again.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Away(String);

/// What was asked for does not exist.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Absent(String);

/// Trusts the system's authorities, or those in the file that `SSL_CERT_FILE` names.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but is quick to build")]
fn tls() -> TlsConfig {
    let roots = rustls_native_certs::load_native_certs().certs;
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned());
    let provider = rustls::crypto::ring::default_provider().into();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots.into())
        .build()
}

impl Remote {
    pub fn new(url: &str, token: &str) -> Self {
        Self::with_patience(url, token, PATIENCE)
    }

    pub fn with_patience(url: &str, token: &str, patience: Duration) -> Self {
        let scheme = if url.contains("://") { "" } else { "http://" };
        // The token goes to the gateway that was named, and nowhere else.
        let config = Agent::config_builder().proxy(None).max_redirects(0);
        let config = config.timeout_global(Some(patience)).http_status_as_error(false);
        let config = if url.starts_with("https:") { config.tls_config(tls()) } else { config };
        Self {
            agent: config.build().new_agent(),
            url: format!("{scheme}{}", url.trim_end_matches('/')),
            authorization: format!("Bearer {token}"),
        }
    }

    pub fn get(&self, path: &str, query: &[(String, String)]) -> Result<Value> {
        let request = self.agent.get(format!("{}{path}", self.url));
        let request = request.query_pairs(query.iter().map(|(key, value)| (key, value)));
        self.read(request.header("authorization", &self.authorization).call())
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value> {
        let request = self.agent.post(format!("{}{path}", self.url));
        self.read(request.header("authorization", &self.authorization).send_json(body))
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        let request = self.agent.delete(format!("{}{path}", self.url));
        self.read(request.header("authorization", &self.authorization).call())
    }

    /// Raw bytes and some of their headers, or none if the gateway is not ready with them yet.
    pub fn download<const N: usize>(
        &self,
        path: &str,
        headers: [&str; N],
    ) -> Result<Option<(Vec<u8>, [String; N])>> {
        let request = self.agent.get(format!("{}{path}", self.url));
        match request.header("authorization", &self.authorization).call() {
            Ok(response) if response.status() == 202 => Ok(None),
            Ok(mut response) if response.status() == 200 => {
                let text = |name| response.headers().get(name)?.to_str().ok();
                let headers = headers.map(|name| text(name).unwrap_or_default().into());
                Ok(Some((response.body_mut().read_to_vec()?, headers)))
            }
            failed => self.read(failed).map(|_| None),
        }
    }

    fn read(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Value> {
        let url = &self.url;
        let mut response = response.map_err(|error| {
            Away(format!("no gateway answers at {url}: {error}. Start one, or name it with --url"))
        })?;
        let body: Value = (response.body_mut().with_config().read_json())
            .with_context(|| format!("{url} does not answer as an Everzone gateway"))?;
        let detail = super::show::text(&body["detail"]);
        match response.status().as_u16() {
            200 => Ok(body),
            401 => bail!("{detail}. Name its folder with --data, or set EVERZONE_ADMIN_TOKEN"),
            404 => Err(Absent(detail).into()),
            503 => Err(Away(detail).into()),
            _ => Err(anyhow!(detail)),
        }
    }
}
