//! Ranges of addresses, and where a request really comes from.

use crate::api::Problem;
use actix_web::{HttpRequest, http::header::X_FORWARDED_FOR};
use ipnet::IpNet;
use serde::Deserialize;
use std::{
    fmt,
    net::{IpAddr, SocketAddr},
    str::FromStr,
};

/// One address, or many as in `10.0.0.0/8`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Range(pub(crate) IpNet);

impl FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let one = || text.parse().map(|it: IpAddr| it.to_canonical().into());
        let range = text.parse().map(|it: IpNet| it.trunc()).or_else(|_| one());
        range.map(Self).map_err(|_| {
            format!("{text:?} is not an address such as 192.0.2.7, or a range such as 192.0.2.0/24")
        })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.prefix_len() == self.0.max_prefix_len() {
            true => self.0.addr().fmt(f),
            false => self.0.fmt(f),
        }
    }
}

impl TryFrom<String> for Range {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

pub(crate) fn is_among(ranges: &[Range], address: IpAddr) -> bool {
    ranges.iter().any(|range| range.0.contains(&address))
}

/// The nearest hop that is not a trusted proxy. Those before it are only that hop's word.
pub(crate) fn client(request: &HttpRequest, proxies: &[Range]) -> Result<IpAddr, Problem> {
    let peer = request.peer_addr().ok_or(Problem::bad_request("the connection has closed"))?;
    let lines = Vec::from_iter(request.headers().get_all(X_FORWARDED_FOR));
    let mut hops = lines.iter().flat_map(|it| it.as_bytes().split(|&byte| byte == b',')).rev();
    let mut address = peer.ip().to_canonical();
    while is_among(proxies, address)
        && let Some(hop) = hops.next()
    {
        let hop = String::from_utf8_lossy(hop.trim_ascii());
        let parsed = hop.parse().or_else(|_| hop.parse().map(|it: SocketAddr| it.ip()));
        let unread =
            |_| Problem::bad_request(format!("X-Forwarded-For has {hop:?} for an address"));
        address = parsed.map_err(unread)?.to_canonical();
    }
    Ok(address)
}

#[cfg(test)]
mod tests {
    use super::*;
    use actix_web::test::TestRequest;

    #[test]
    fn only_a_trusted_proxy_is_believed() {
        let proxies = ["10.0.0.0/8", "::1"].map(|it| it.parse().unwrap());
        for (peer, lines, expected) in [
            ("192.0.2.1:1", &["198.51.100.1"][..], Some("192.0.2.1")),
            ("192.0.2.1:1", &["junk"], Some("192.0.2.1")),
            ("10.0.0.1:1", &[], Some("10.0.0.1")),
            ("10.0.0.1:1", &["junk, 10.0.0.9, 192.0.2.1"], Some("192.0.2.1")),
            ("[::1]:1", &["198.51.100.1", "192.0.2.1:5000,10.0.0.2"], Some("192.0.2.1")),
            ("[::ffff:10.0.0.1]:1", &["::ffff:192.0.2.1"], Some("192.0.2.1")),
            ("10.0.0.1:1", &["192.0.2.1, junk"], None),
        ] {
            let request = TestRequest::default().peer_addr(peer.parse().unwrap());
            let add =
                |request: TestRequest, line: &&str| request.append_header((X_FORWARDED_FOR, *line));
            let found = client(&lines.iter().fold(request, add).to_http_request(), &proxies);
            assert_eq!(found.ok(), expected.map(|it| it.parse().unwrap()), "{peer} {lines:?}");
        }
    }
}
