//! A Compose file, running under a project name and ports of its own.

use crate::api::Api;
use serde_json::Value;
use std::{
    collections::BTreeMap,
    fs,
    net::{Ipv4Addr, TcpListener},
    ops::Range,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
};
use tempfile::TempDir;

pub const GATEWAY: &str = "gateway";
pub const SECOND_GATEWAY: &str = "gateway-2";
pub const ZONES: [&str; 4] = ["zone-0", "zone-1", "zone-2", "zone-3"];
pub const SERVICES: [&str; 5] = [ZONES[0], ZONES[1], ZONES[2], ZONES[3], GATEWAY];

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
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
    /// Of the first gateway, and of any second.
    ports: [u16; 2],
    files: Vec<PathBuf>,
    /// Holds those that were written for the test.
    _folder: Option<TempDir>,
    /// `docker compose` or `docker-compose`.
    tool: &'static [&'static str],
}

impl Project {
    fn new(files: Vec<PathBuf>, _folder: Option<TempDir>) -> Self {
        let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
        let id = getrandom::u32().expect("the system gives random bytes");
        let mut ports = PORTS.cycle().skip(id as usize % PORTS.len()).take(PORTS.len());
        let ports = [(); 2].map(|()| ports.find(is_free).expect("a port is free"));
        let has_plugin = docker(&["compose", "version"]).is_ok();
        let tool = if has_plugin { &["docker", "compose"][..] } else { &["docker-compose"] };
        Self { name: format!("everzone-test-{id:08x}"), ports, files, _folder, tool }
    }

    fn compose(&self, args: &[&str]) -> Result<String, String> {
        run(Command::new(self.tool[0])
            .args(&self.tool[1..])
            .args(self.files.iter().map(|file| format!("--file={}", file.display())))
            .args(["--project-name", &self.name])
            .args(args)
            .env("EVERZONE_PORT", self.ports[0].to_string())
            .env("EVERZONE_PORT_2", self.ports[1].to_string())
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
    /// A new world from the shipped file, ready for play.
    pub fn up() -> Self {
        Self::of(Project::new(vec![Path::new(ROOT).join("docker-compose.yml")], None))
    }

    /// The same from a file written for this many gateways, with any overrides laid over it.
    pub fn written(gateways: u32, overrides: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::copy(Path::new(ROOT).join("cluster.toml"), folder.path().join("cluster.toml")).unwrap();
        let written = everzone::compose::file("everzone", ZONES.len() as u32, gateways);
        let texts = [("base.yml", &*written), ("overrides.yml", overrides)];
        let files = texts.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| {
            fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name)
        });
        Self::of(Project::new(files.collect(), Some(folder)))
    }

    fn of(project: Project) -> Self {
        docker(&["image", "inspect", "everzone"])
            .expect("Docker is running, and docker/build-image has made the image");
        project.start();
        let containers =
            SERVICES.into_iter().chain([SECOND_GATEWAY]).map(|it| (it, project.container(it)));
        let containers = BTreeMap::from_iter(containers);
        let mut api = Api::new(project.ports[0]);
        api.wait_until_ready();
        api.token = docker(&["exec", &containers[GATEWAY], "everzone", "token"]).unwrap();
        Self { project, containers, api }
    }

    /// Starts it again after a stop.
    pub fn start(&self) {
        self.project.start();
        self.api.wait_until_ready();
    }

    pub fn project(&self) -> &str {
        &self.project.name
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    pub fn ports(&self) -> [u16; 2] {
        self.project.ports
    }

    pub fn compose(&self, args: &[&str]) -> String {
        self.project.compose(args).unwrap()
    }

    /// Runs a Docker command on a service's container.
    pub fn docker(&self, args: &[&str], service: &str) -> String {
        docker(&[args, &[&self.containers[service]]].concat()).unwrap()
    }

    pub fn exec(&self, service: &str, command: &[&str]) -> Result<String, String> {
        docker(&[&["exec", &self.containers[service]], command].concat())
    }

    pub fn copy(&self, file: &Path, service: &str, to: &str) -> Result<String, String> {
        docker(&["cp", file.to_str().unwrap(), &format!("{}:{to}", self.containers[service])])
    }

    pub fn inspect(&self, service: &str) -> Value {
        serde_json::from_str(&self.docker(&["inspect", "--format={{json .}}"], service)).unwrap()
    }
}
