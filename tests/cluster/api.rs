//! One gateway's HTTP API, as an operator calls it.

use crate::harness::{PATIENCE, Port, TOKEN, assert_says, wait_for};
use serde_json::{Value, json};
use std::{env, fs::File, io::Write};
use ureq::{
    Agent,
    http::{HeaderMap, Request},
};

pub struct Api {
    pub address: String,
    pub token: Option<String>,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Response {
    /// For `tests/answers.py`, which holds every answer against the OpenAPI document.
    fn note(&self, route: &str, sent: &[u8]) {
        let Some(file) = env::var_os("EVERZONE_TEST_ANSWERS") else { return };
        let [sent, answer] = [sent, &self.body].map(|it| serde_json::from_slice::<Value>(it).ok());
        let media = self.headers.get("content-type").map_or("", |it| it.to_str().unwrap());
        let line = json!({
            "route": route, "sent": sent, "status": self.status, "media": media, "answer": answer,
        });
        let mut file = File::options().create(true).append(true).open(file).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", String::from_utf8_lossy(&self.body));
        assert_eq!(self.headers["content-type"], "application/json");
        serde_json::from_slice(&self.body).unwrap()
    }

    #[track_caller]
    pub fn is_problem(&self, status: u16, detail: &str) {
        assert_eq!(self.status, status, "{}", String::from_utf8_lossy(&self.body));
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_says(&serde_json::from_slice::<Value>(&self.body).unwrap()["detail"], detail);
    }
}

impl Api {
    pub fn at(port: &Port) -> Self {
        Self { address: port.address(), token: Some(TOKEN.into()) }
    }

    pub fn with_token(&self, token: Option<&str>) -> Self {
        Self { address: self.address.clone(), token: token.map(Into::into) }
    }

    /// Labels the body as a form, as `curl -d` does.
    fn send(&self, route: &str, body: &[u8]) -> Result<Response, ureq::Error> {
        let (method, path) = route.split_once(' ').unwrap();
        let mut request = Request::builder()
            .method(method)
            .uri(format!("http://{}{path}", self.address))
            .header("content-type", "application/x-www-form-urlencoded");
        if let Some(token) = &self.token {
            request = request.header("authorization", format!("Bearer {token}"));
        }
        let config = Agent::config_builder().proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
        let (head, answer) = agent.run(request.body(body)?)?.into_parts();
        let answer = answer.into_with_config().read_to_vec()?;
        let response =
            Response { status: head.status.as_u16(), headers: head.headers, body: answer };
        response.note(route, body);
        Ok(response)
    }

    /// `route` is a method and a path.
    #[track_caller]
    pub fn call(&self, route: &str, body: impl AsRef<[u8]>) -> Response {
        self.send(route, body.as_ref()).unwrap()
    }

    pub fn answers(&self, route: &str) -> bool {
        self.send(route, b"").is_ok_and(|response| response.status == 200)
    }

    pub fn is_ready(&self) -> bool {
        self.answers("GET /readyz")
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), "").ok()
    }

    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.call(&format!("POST {path}"), body.to_string()).ok()
    }

    #[track_caller]
    pub fn block(&self, [x, y, z]: [i32; 3]) -> Value {
        self.get(&format!("/api/blocks?x={x}&y={y}&z={z}"))
    }

    #[track_caller]
    pub fn give(&self, name: &str, item: &str, count: u64) {
        self.post(&format!("/api/players/{name}/give"), json!({"item": item, "count": count}));
    }

    #[track_caller]
    pub fn upload(&self, bytes: impl AsRef<[u8]>) -> String {
        self.call("POST /api/assets", bytes).ok()["asset"].as_str().unwrap().into()
    }

    /// One figure of each zone's. One that is slow to answer is listed with old figures.
    pub fn figures(&self, name: &str) -> Vec<u64> {
        wait_for("every zone to answer", || {
            let fresh =
                |zone: &Value| (zone["state"] == "running").then(|| zone[name].as_u64().unwrap());
            self.get("/api/zones")["zones"].as_array().unwrap().iter().map(fresh).collect()
        })
    }

    pub fn durable_digests(&self) -> [Value; 4] {
        [0, 1, 2, 3].map(|id| self.get(&format!("/api/zones/{id}/digest"))["durable_digest"].take())
    }

    /// Over all zones.
    pub fn score(&self, name: &str) -> u64 {
        let slices = (0..4).map(|id| self.get(&format!("/api/zones/{id}/slices")));
        slices.filter_map(|it| it["match-score"]["scores"][name].as_u64()).sum()
    }
}
