//! The shipped Compose file, running under a project name and port of its own.

use crate::api::Api;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    process::{Command, Stdio},
    thread,
};

pub const GATEWAY: &str = "gateway";
pub const ZONES: [&str; 4] = ["zone-0", "zone-1", "zone-2", "zone-3"];
pub const SERVICES: [&str; 5] = [ZONES[0], ZONES[1], ZONES[2], ZONES[3], GATEWAY];

/// Below the ephemeral ports, so that no outgoing socket takes ours while the gateway is dead.
const PORTS: Range<u16> = 20_000..32_000;

/// The command's output, or else an account of its failure.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

fn docker(args: &[&str]) -> Result<String, String> {
    run(Command::new("docker").args(args))
}

/// Removes its containers and volumes when dropped, and prints their logs if a test is failing.
struct Project {
    name: String,
    port: u16,
    /// `docker compose` or `docker-compose`.
    tool: &'static [&'static str],
}

impl Project {
    fn new() -> Self {
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        let id = getrandom::u32().expect("the system gives random bytes");
        let mut ports = PORTS.cycle().skip(id as usize % PORTS.len()).take(PORTS.len());
        let port = ports.find(is_free).expect("a port is free");
        let has_plugin = docker(&["compose", "version"]).is_ok();
        let tool = if has_plugin { &["docker", "compose"][..] } else { &["docker-compose"] };
        Self { name: format!("everzone-test-{id:08x}"), port, tool }
    }

    fn compose(&self, args: &[&str]) -> Result<String, String> {
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docker-compose.yml");
        run(Command::new(self.tool[0])
            .args(&self.tool[1..])
            .args(["--file", file, "--project-name", &self.name])
            .args(args)
            .env("EVERZONE_PORT", self.port.to_string())
            .env_remove("EVERZONE_ADMIN_TOKEN")
            .env_remove("EVERZONE_SECRET"))
    }

    fn start(&self) {
        self.compose(&["up", "--detach", "--no-build", "--no-recreate"]).unwrap();
    }

    fn container(&self, service: &str) -> String {
        let label = |key, value| format!("--filter=label=com.docker.compose.{key}={value}");
        let (project, service) = (label("project", &*self.name), label("service", service));
        docker(&["ps", "--all", "--quiet", &project, &service]).unwrap()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if thread::panicking() {
            let logs = self.compose(&["logs", "--no-color"]).unwrap_or_else(|failure| failure);
            println!("{logs}");
        }
        if let Err(failure) = self.compose(&["down", "--volumes"]) {
            eprintln!("{failure}");
        }
    }
}

pub struct Stack {
    project: Project,
    containers: BTreeMap<&'static str, String>,
    api: Api,
}

impl Stack {
    /// A new world, ready for play.
    pub fn up() -> Self {
        docker(&["image", "inspect", "everzone"])
            .expect("Docker is running, and docker/build-image has made the image");
        let project = Project::new();
        project.start();
        let containers = BTreeMap::from(SERVICES.map(|it| (it, project.container(it))));
        let mut api = Api::new(project.port);
        api.wait_until_ready();
        api.token = docker(&["exec", &containers[GATEWAY], "everzone", "token"]).unwrap();
        Self { project, containers, api }
    }

    /// Starts it again after a stop.
    pub fn start(&self) {
        self.project.start();
        self.api.wait_until_ready();
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    pub fn port(&self) -> u16 {
        self.project.port
    }

    pub fn compose(&self, args: &[&str]) -> String {
        self.project.compose(args).unwrap()
    }

    /// Runs a Docker command on a service's container.
    pub fn docker(&self, args: &[&str], service: &str) -> String {
        docker(&[args, &[&self.containers[service]]].concat()).unwrap()
    }

    pub fn inspect(&self, service: &str) -> Value {
        serde_json::from_str(&self.docker(&["inspect", "--format={{json .}}"], service)).unwrap()
    }
}
