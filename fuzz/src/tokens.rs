//! The JWT in a `join`.

use crate::traffic::SIZE_M;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use everzone_gateway::{Effect, Gateway, JwtKey, Policy, Settings};
use everzone_protocol::{link::SocketId, play::Encoding};
use everzone_world::ZoneMap;
use ring::hmac;
use serde_json::json;
use std::time::UNIX_EPOCH;

const SECRET: &str = "the secret that the backend signs with";
/// Stands for a time an hour from now, so that a seed never expires.
const SOON: &str = "SOON";

/// A header and claims, a line each.
pub fn tokens() -> Vec<Vec<u8>> {
    let claims = [r#""aud":["a","everzone"],"nbf":1.5"#, r#""aud":"everzone""#];
    let token = |more| {
        let header = json!({"alg": "HS256", "typ": "JWT"});
        format!("{header}\n{{\"sub\":\"7\",\"name\":\"Ada\",\"exp\":{SOON},{more}}}").into()
    };
    claims.map(token).into()
}

fn is_let_in(token: &str) -> bool {
    let settings = Settings { map: ZoneMap::even(SIZE_M, 1), tick_hz: 20, view_cells: 1 };
    let policy = Policy { guests: false, jwt_key: Some(JwtKey::new(SECRET)) };
    let (mut gateway, socket) = (Gateway::new(settings, [0; 32]).with_policy(policy), SocketId(1));
    gateway.opened(socket, Encoding::Json);
    let join = json!({"type": "join", "token": token}).to_string();
    gateway.hear_socket(socket, Encoding::Json, join.as_bytes());
    !gateway.effects().iter().any(|it| matches!(it, Effect::Close(_)))
}

/// The input is never taken as it is, or under another key. It may be once it has been signed.
pub fn join(bytes: &[u8]) -> bool {
    let soon = (UNIX_EPOCH.elapsed().unwrap().as_secs() + 3600).to_string();
    let text = String::from_utf8_lossy(bytes).replace(SOON, &soon);
    let signed = Vec::from_iter(text.lines().map(|part| BASE64.encode(part))).join(".");
    let sign = |secret: &str| {
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        format!("{signed}.{}", BASE64.encode(hmac::sign(&key, signed.as_bytes())))
    };
    assert!(!is_let_in(&text) && !is_let_in(&sign("another secret")), "a forgery was let in");
    is_let_in(&sign(SECRET))
}
