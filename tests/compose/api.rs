//! The gateway's HTTP API, as an operator uses it.

use crate::{PATIENCE, wait_until};
use serde_json::Value;
use ureq::{Agent, Body, http::Response};

pub struct Api {
    pub url: String,
    pub token: String,
    agent: Agent,
}

impl Api {
    pub fn new(port: u16) -> Self {
        let config = Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE));
        // A kept connection would be to a gateway that has since been killed.
        let agent = config.http_status_as_error(false).max_idle_connections(0).build().into();
        Self { url: format!("http://127.0.0.1:{port}"), token: String::new(), agent }
    }

    pub fn with_token(self, token: &str) -> Self {
        Self { token: token.into(), ..self }
    }

    /// The body of an answer of any status, from a path outside `/api`.
    pub fn text(&self, path: &str) -> String {
        let request = self.agent.get(format!("{}/{path}", self.url));
        let response = request.header("Authorization", self.bearer()).call();
        response.unwrap().body_mut().read_to_string().unwrap()
    }

    /// Not a number, if there is no such series.
    pub fn metric(&self, series: &str) -> f64 {
        let value = |line: &str| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok();
        self.text("metrics").lines().find_map(value).unwrap_or(f64::NAN)
    }

    pub fn wait_until_ready(&self) {
        let ask = || self.agent.get(format!("{}/readyz", self.url)).call();
        wait_until("the cluster is ready", || ask().is_ok_and(|it| it.status().is_success()));
    }

    pub fn try_get(&self, path: &str) -> Result<Value, String> {
        let request = self.agent.get(format!("{}/api/{path}", self.url));
        read(path, request.header("Authorization", self.bearer()).call())
    }

    pub fn get(&self, path: &str) -> Value {
        self.try_get(path).unwrap()
    }

    /// A 503 has changed nothing. A player who keeps crossing borders can cause one.
    pub fn post(&self, path: &str, body: Value) {
        wait_until(&format!("{path} is done"), || {
            let request = self.agent.post(format!("{}/api/{path}", self.url));
            match request.header("Authorization", self.bearer()).send_json(&body) {
                Ok(response) if response.status() == 503 => false,
                response => read(path, response).map(|_| true).unwrap(),
            }
        });
    }

    /// One field of each zone's status.
    pub fn of_zones(&self, field: &str) -> [Value; 4] {
        let list = self.get("zones");
        [0, 1, 2, 3].map(|zone| list["zones"][zone][field].clone())
    }

    fn bearer(&self) -> String {
        format!("Bearer {}", self.token)
    }
}

fn read(path: &str, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
    let failed = |error| format!("{path}: {error}");
    let mut response = response.map_err(failed)?;
    let body: Value = response.body_mut().read_json().map_err(failed)?;
    if response.status().is_success() { Ok(body) } else { Err(format!("{path}: {body}")) }
}
