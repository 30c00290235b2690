//! The whole program on a disk whose calls fail in turn, and whose power is then cut.

mod commands;
mod serving;

use crate::binary;
use clumsy::Deed;
use everzone::BlockPos;
use serde_json::Value;
use std::{fs, path::Path, process::Command};

/// Neither is in the disk's root, so the folders on the way must last too.
const WORLD: &str = "worlds/ours";
const BACKUP: &str = "backups/ours";
/// In each of two zones by turns, so that reaping them carries Ada and her items over the border.
const CROPS: [BlockPos; 4] =
    [BlockPos([14, 5, 8]), BlockPos([17, 5, 8]), BlockPos([14, 5, 9]), BlockPos([17, 5, 9])];

fn configure(root: &Path, file: &str, zones: u32) {
    let world = "world = { size = 32, static_entities = 0, tick_hz = 60 }";
    let config = format!("{world}\nzones.count = {zones}\ngateway.listen = '127.0.0.1:0'");
    fs::write(root.join(file), config).unwrap();
}

fn command(version: u32, args: &str) -> Command {
    binary::command(version, &format!("--data {WORLD} {args}"))
}

fn run(root: &Path, version: u32, args: &str) -> Result<String, String> {
    binary::run(root, version, &format!("--data {WORLD} {args}"))
}

/// What a folder holds, if that is a sound world.
fn verify(root: &Path, data: &str, config: &str) -> Result<Value, String> {
    let found = binary::run(root, 2, &format!("verify --json --data {data} --config {config}"))?;
    Ok(serde_json::from_str(&found).unwrap())
}

fn names_the_place(errors: &str) -> bool {
    let last_words = errors.lines().skip_while(|line| !line.starts_with("error: "));
    last_words.take(2).any(|line| [WORLD, BACKUP, ".toml"].iter().any(|it| line.contains(it)))
}

/// Two for each crop.
fn farming() -> impl Iterator<Item = Deed> {
    CROPS.into_iter().flat_map(|at| [Deed::Sow(vec![at]), Deed::Reap(at)])
}

/// None if it fails.
fn call(root: &Path, url: &str, method: &str, path: &str, body: &str) -> Option<Value> {
    let token = fs::read_to_string(root.join(WORLD).join("secrets/admin-token")).ok()?;
    let request = ureq::http::Request::builder().method(method).uri(format!("{url}{path}"));
    let request = request.header("authorization", format!("Bearer {}", token.trim()));
    let request = request.header("content-type", "application/json").body(body).unwrap();
    ureq::run(request).ok()?.body_mut().read_json().ok()
}

/// Returns its id once Ada is in it.
fn start_match(root: &Path, url: &str) -> Option<Value> {
    Some(call(root, url, "POST", "/api/matches", r#"{"players": ["ada"]}"#)?["zone"].take())
}
