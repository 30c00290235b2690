//! The Compose file for a cluster of any size.

use crate::config::Config;
use anyhow::Result;
use clap::{Args, value_parser};
use std::io::{Write, stdout};

#[derive(Args)]
pub(crate) struct Options {
    /// Each is published on the next port from 8080 up
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=64))]
    gateways: u32,
    /// What to call the image
    #[arg(long, value_name = "NAME", default_value_t = program())]
    image: String,
}

/// A game's image is named after its program, so that two games do not share one.
fn program() -> String {
    let name = |path: std::path::PathBuf| Some(path.file_stem()?.to_str()?.to_lowercase());
    std::env::current_exe().ok().and_then(name).unwrap_or("everzone".into())
}

impl Options {
    pub fn print(&self, config: &Config) -> Result<()> {
        Ok(write!(stdout(), "{}", file(&self.image, config.zones.count, self.gateways))?)
    }
}

/// Runs `zones` zones and `gateways` gateways from `image`, which the Dockerfile beside the file
/// builds. All of them mount the `cluster.toml` beside it.
pub fn file(image: &str, zones: u32, gateways: u32) -> String {
    let list =
        |item: fn(u32) -> String, between| Vec::from_iter((0..zones).map(item)).join(between);
    let addresses = list(|id| format!("zone-{id}:7100"), ",");
    let names = list(|id| format!("zone-{id}"), ", ");
    let (services, volumes) = (list(zone, "\n"), list(|id| format!("  zone-{id}:\n"), ""));
    let gateways = Vec::from_iter((1..=gateways).map(gateway)).join("\n");
    let image = serde_json::Value::from(image);
    format!(
        r#"# Written by `everzone compose` from cluster.toml, for Compose 1.29 and later.
# Write it again when zones.count changes, and keep your own changes in docker-compose.override.yml.

x-process: &process
  image: {image}
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {{ max-size: 10m, max-file: "3" }}

# A variable with no value is passed on from the host, and only if it is set there.
x-environment: &environment
  EVERZONE_ZONE_ADDRESSES: {addresses}
  EVERZONE_SECRET:
  EVERZONE_LOG:
  EVERZONE_LOG_FORMAT:

x-health: &health
  interval: 5s
  timeout: 5s
  start_period: 30s

x-config: &config ./cluster.toml:/etc/everzone/cluster.toml:ro
x-secrets: &secrets secrets:/data/secrets

x-zone: &zone
  <<: *process
  environment:
    <<: *environment
    EVERZONE_LISTEN: 0.0.0.0:7100

x-gateway: &gateway
  <<: *process
  command: [gateway]
  # It therefore stops first, while the zones can still answer its last actions.
  depends_on: [{names}]
  environment:
    <<: *environment
    EVERZONE_ADMIN_TOKEN:
    EVERZONE_JWT_SECRET:
  volumes: [*secrets, *config]
  healthcheck:
    <<: *health
    test: [CMD, everzone, health]

services:
{services}
{gateways}
volumes:
  secrets:
{volumes}"#
    )
}

fn zone(id: u32) -> String {
    const BUILD: &str = "
    # All share one image, so only one builds it. Compose 1.29 needs that one to come first.
    build: .";
    let build = if id == 0 { BUILD } else { "" };
    format!(
        r#"  zone-{id}:
    <<: *zone{build}
    command: [zone, --id, "{id}"]
    volumes: ["zone-{id}:/data", *secrets, *config]
    healthcheck:
      <<: *health
      test: [CMD, everzone, health, --zone, "{id}"]
"#
    )
}

/// Gateways count from 1, and the first goes without its number.
pub(crate) fn suffix(mark: char, number: u32) -> String {
    if number == 1 { String::new() } else { format!("{mark}{number}") }
}

fn gateway(number: u32) -> String {
    let (name, variable, port) = (suffix('-', number), suffix('_', number), 8079 + number);
    format!(
        r#"  gateway{name}:
    <<: *gateway
    ports: ["127.0.0.1:${{EVERZONE_PORT{variable}:-{port}}}:8080"]
"#
    )
}
