//! The tokens that a game's backend signs for its players: JWTs, with HS256 and nothing else.

use crate::limits::{CLOCK_SKEW_S, JWT_LIFE_S, SUBJECT_BYTES};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use ring::hmac;
use serde_json::Value;

const AUDIENCE: &str = "everzone";

/// The secret that gateways share with the backend.
#[derive(Clone, Debug)]
pub struct JwtKey(hmac::Key);

#[derive(Debug, PartialEq)]
pub(crate) struct Claims {
    /// The backend's id for the player.
    pub subject: String,
    pub name: String,
}

fn read(part: &str) -> Result<Value, &'static str> {
    let json = BASE64.decode(part).ok().and_then(|it| serde_json::from_slice(&it).ok());
    json.filter(Value::is_object).ok_or("the token is not a JWT")
}

impl JwtKey {
    /// RFC 7518 asks for a key as long as the hash.
    pub const LEAST_BYTES: usize = 32;

    pub fn new(secret: &str) -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()))
    }

    pub(crate) fn verify(&self, token: &str, now_s: f64) -> Result<Claims, String> {
        let (signed, signature) = token.rsplit_once('.').unwrap_or_default();
        let (header, claims) = signed.split_once('.').unwrap_or_default();
        let header = read(header)?;
        if header["alg"] != "HS256" || !header["crit"].is_null() {
            return Err("the token must be signed with HS256, and have no `crit`".into());
        }
        hmac::verify(&self.0, signed.as_bytes(), &BASE64.decode(signature).unwrap_or_default())
            .map_err(|_| "the token's signature is wrong")?;

        let claims = read(claims)?;
        let time = |key: &str| {
            claims[key].as_f64().ok_or(format!("the token needs `{key}`, in seconds since 1970"))
        };
        let text = |key: &str| {
            let text = claims[key].as_str().filter(|it| (1..=SUBJECT_BYTES).contains(&it.len()));
            text.ok_or(format!("the token needs `{key}`, a string of 1 to {SUBJECT_BYTES} bytes"))
        };
        let is_for_us = match &claims["aud"] {
            Value::Array(audiences) => audiences.iter().any(|it| it == AUDIENCE),
            audience => audience.is_null() || audience == AUDIENCE,
        };
        if time("exp")? <= now_s {
            Err("the token has expired".into())
        } else if time("exp")? > now_s + JWT_LIFE_S {
            Err("the token's `exp` is over a year away; it counts seconds, not milliseconds".into())
        } else if !claims["nbf"].is_null() && time("nbf")? > now_s + CLOCK_SKEW_S {
            Err("the token is not valid yet".into())
        } else if !is_for_us {
            Err(format!("the token's `aud` is not {AUDIENCE:?}"))
        } else {
            Ok(Claims { subject: text("sub")?.into(), name: text("name")?.into() })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const NOW: f64 = 1.8e9;

    fn sign(secret: &str, header: &Value, claims: &Value) -> String {
        let signed = [header, claims].map(|it| BASE64.encode(it.to_string())).join(".");
        let signature = hmac::sign(&JwtKey::new(secret).0, signed.as_bytes());
        format!("{signed}.{}", BASE64.encode(signature))
    }

    #[test]
    fn each_fault_in_a_token_is_refused_by_name() {
        let (key, header) = (JwtKey::new("ours"), json!({"alg": "HS256"}));
        let good = json!({"sub": "7", "name": "Ada", "exp": NOW + 0.5, "aud": ["a", "everzone"]});
        let token = sign("ours", &header, &good);
        assert_eq!(key.verify(&token, NOW), Ok(Claims { subject: "7".into(), name: "Ada".into() }));

        let with = |claim: &str, value: Value| {
            let mut claims = good.clone();
            claims[claim] = value;
            sign("ours", &header, &claims)
        };
        let unsigned = |token: &str| token.rsplit_once('.').unwrap().0.to_owned();
        let signature = token.rsplit('.').next().unwrap();
        for (token, cause) in [
            (sign("theirs", &header, &good), "signature is wrong"),
            (format!("{}.{signature}", unsigned(&with("sub", json!("8")))), "signature is wrong"),
            (unsigned(&token) + ".", "signature is wrong"),
            (sign("ours", &json!({"alg": "none"}), &good), "HS256"),
            (sign("ours", &json!({"alg": "HS256", "crit": ["b64"]}), &good), "`crit`"),
            (sign("ours", &header, &json!([])), "not a JWT"),
            ("a.b.c".into(), "not a JWT"),
            (with("exp", json!(NOW)), "has expired"),
            (with("exp", json!(NOW * 1000.0)), "not milliseconds"),
            (with("exp", Value::Null), "needs `exp`"),
            (with("nbf", json!(NOW + 61.0)), "not valid yet"),
            (with("nbf", json!("soon")), "needs `nbf`"),
            (with("aud", json!("billing")), "`aud`"),
            (with("sub", json!(7)), "needs `sub`"),
            (with("sub", json!("")), "needs `sub`"),
            (with("name", Value::Null), "needs `name`"),
        ] {
            let refusal = key.verify(&token, NOW).unwrap_err();
            assert!(refusal.contains(cause), "expected {cause:?} in {refusal:?}");
        }
    }
}
