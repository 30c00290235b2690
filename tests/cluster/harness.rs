//! A cluster in a temporary folder. Its processes end with it, and a failed test shows their logs.

use crate::{api::Api, player::Player};
use serde_json::json;
use std::{
    collections::BTreeMap,
    fs::{self, File},
    ops::Deref,
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus},
    thread,
    time::{Duration, Instant},
};
use tempfile::TempDir;
use tokio::net::TcpSocket;

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
pub const TOKEN: &str = "the-tests-admin-token";
/// Each zone's middle, by id. Their borders are at 64.
pub const MIDDLES: [[i32; 2]; 4] = [[32, 32], [32, 96], [96, 96], [96, 32]];
pub const APART: [&str; 5] =
    ["zone --id 0", "zone --id 1", "zone --id 2", "zone --id 3", "gateway"];

const SMALL_WORLD: &str = "
    world = { size = 128, static_entities = 200, tick_hz = 40 }
    zones = { logout_grace_s = 3600 }
    gateway = { view_distance = 16 }
    game = { terrain = 'flat' }
";

#[track_caller]
pub fn wait_for<T>(what: &str, find: impl FnMut() -> Option<T>) -> T {
    wait_within(PATIENCE, what, find)
}

#[track_caller]
fn wait_within<T>(patience: Duration, what: &str, mut find: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + patience;
    loop {
        if let Some(found) = find() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

#[track_caller]
pub fn assert_says(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "expected {words:?} in: {text}");
}

/// A port that stays ours while its server is down. A socket that is bound, but does not listen,
/// keeps the system from giving the port away and still lets the server have it.
pub struct Port(TcpSocket);

impl Port {
    pub fn new() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([0, 0, 0, 0], 0).into()).unwrap();
        Self(socket)
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.0.local_addr().unwrap().port())
    }
}

/// It stands for its gateway's API, too.
pub struct Cluster {
    folder: TempDir,
    api: Api,
    /// The gateway's, then the zones'.
    pub ports: [Port; 5],
    /// By their arguments.
    running: BTreeMap<String, Child>,
    pub env: BTreeMap<&'static str, &'static str>,
}

impl Cluster {
    /// Starts nothing. `settings` is TOML that overrides a small flat world's.
    pub fn new(settings: &str) -> Self {
        let ports = [(); 5].map(|()| Port::new());
        let (folder, api) = (TempDir::new().unwrap(), Api::at(&ports[0]));
        let env = [("EVERZONE_ADMIN_TOKEN", TOKEN)].into();
        let cluster = Self { folder, api, ports, running: BTreeMap::new(), env };
        cluster.configure(settings);
        cluster
    }

    /// One process.
    pub fn up(settings: &str) -> Self {
        Self::new(settings).with(&["up"])
    }

    /// A process for each zone, and one for the gateway.
    pub fn apart(settings: &str) -> Self {
        Self::new(settings).with(&APART)
    }

    pub fn with(mut self, processes: &[&str]) -> Self {
        processes.iter().for_each(|args| self.start(args));
        self.wait_ready();
        self
    }

    pub fn configure(&self, settings: &str) {
        let [gateway, zones @ ..] = self.ports.each_ref().map(Port::address);
        let addresses = format!("gateway.listen = {gateway:?}\nzones.addresses = {zones:?}");
        let mut config = BTreeMap::<String, toml::Table>::new();
        for text in [SMALL_WORLD, &addresses, settings] {
            for (name, table) in toml::from_str::<BTreeMap<String, toml::Table>>(text).unwrap() {
                config.entry(name).or_default().extend(table);
            }
        }
        fs::write(self.path("cluster.toml"), toml::to_string(&config).unwrap()).unwrap();
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn log_path(&self, args: &str, stream: &str) -> PathBuf {
        self.path(&format!("{}.{stream}", args.replace('/', "_")))
    }

    /// What the last process with these arguments wrote to `stdout` or `stderr`.
    pub fn output(&self, args: &str, stream: &str) -> String {
        fs::read_to_string(self.log_path(args, stream)).unwrap()
    }

    pub fn start(&mut self, args: &str) {
        self.start_by(Command::new(env!("CARGO_BIN_EXE_everzone")), args);
    }

    /// `command` runs the binary.
    pub fn start_by(&mut self, mut command: Command, args: &str) {
        let log = |stream| File::create(self.log_path(args, stream)).unwrap();
        command.args(args.split(' ')).current_dir(&self.folder).env_clear().envs(&self.env);
        let child = command.stdout(log("stdout")).stderr(log("stderr")).spawn().unwrap();
        assert!(self.running.insert(args.into(), child).is_none(), "{args} is already running");
    }

    pub fn wait_ready(&mut self) {
        wait_until("the cluster to be ready", || {
            for (args, child) in &mut self.running {
                assert_eq!(child.try_wait().unwrap(), None, "{args} has exited");
            }
            self.api.is_ready()
        });
    }

    pub fn restart(&mut self, args: &str) {
        self.start(args);
        self.wait_ready();
    }

    pub fn exit_of(&mut self, args: &str) -> ExitStatus {
        let child = self.running.get_mut(args).unwrap();
        let patience = if args.starts_with("chaos") { 5 * PATIENCE } else { PATIENCE };
        let status = wait_within(patience, "the process to exit", || child.try_wait().unwrap());
        self.running.remove(args);
        status
    }

    pub fn kill(&mut self, args: &str) {
        self.running.get_mut(args).unwrap().kill().unwrap();
        self.exit_of(args);
    }

    pub fn signal(&self, args: &str, signal: &str) {
        let kill = format!("kill -{signal} {}", self.running[args].id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// The most memory that a process has had.
    pub fn peak_mib(&self, args: &str) -> u64 {
        let status =
            fs::read_to_string(format!("/proc/{}/status", self.running[args].id())).unwrap();
        let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kib.parse::<u64>().unwrap() >> 10
    }

    /// Sends `TERM` or `INT`, and requires exit code 0.
    pub fn stop(&mut self, args: &str, signal: &str) {
        self.signal(args, signal);
        assert_eq!(self.exit_of(args).code(), Some(0), "{args} did not stop cleanly");
    }

    /// Runs a command that must succeed, and gives its output.
    #[track_caller]
    pub fn run(&mut self, args: &str) -> String {
        self.start(args);
        assert!(self.exit_of(args).success(), "{args} failed");
        self.output(args, "stdout")
    }

    /// Runs a command that must fail, and say all of `words`.
    #[track_caller]
    pub fn fails(&mut self, args: &str, words: &[&str]) {
        self.start(args);
        assert_eq!(self.exit_of(args).code(), Some(1), "{args}");
        assert_eq!(self.output(args, "stdout"), "");
        words.iter().for_each(|words| assert_says(self.output(args, "stderr"), words));
    }

    /// As [`fails`](Self::fails), and it must leave the data folder as it was, or absent.
    #[track_caller]
    pub fn refuses(&mut self, args: &str, words: &[&str]) {
        let before = files(&self.path("data"));
        self.fails(args, words);
        let after = files(&self.path("data"));
        assert!(before.keys().eq(after.keys()), "{:?} became {:?}", before.keys(), after.keys());
        before.iter().for_each(|(path, bytes)| assert!(after[path] == *bytes, "{path:?} changed"));
    }

    /// A new player, standing on the ground at `x` and `z`.
    pub fn player_at(&self, name: &str, [x, z]: [i32; 2]) -> Player {
        let mut player = Player::join(self, name);
        self.post(&format!("/api/players/{name}/teleport"), json!({"position": [x, 1, z]}));
        player.see("their arrival", |it| it.position() == Some([x, 1, z].map(f64::from)));
        player
    }
}

/// Replaces `to`.
pub fn copy_folder(from: &Path, to: &Path) {
    _ = fs::remove_dir_all(to);
    for (path, bytes) in files(from) {
        let copy = to.join(path.strip_prefix(from).unwrap());
        if path.is_dir() { fs::create_dir_all(copy) } else { fs::write(copy, bytes) }.unwrap();
    }
}

fn files(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let inside = fs::read_dir(path).into_iter().flatten().flat_map(|it| files(&it.unwrap().path()));
    let itself = path.exists().then(|| (path.into(), fs::read(path).unwrap_or_default()));
    inside.chain(itself).collect()
}

impl Deref for Cluster {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for child in self.running.values_mut() {
            _ = child.kill().and_then(|()| child.wait());
        }
        for (path, bytes) in files(self.folder.path()) {
            if thread::panicking() && path.extension().is_some_and(|it| it == "stderr") {
                eprintln!("--- {}\n{}", path.display(), String::from_utf8_lossy(&bytes));
            }
        }
    }
}
